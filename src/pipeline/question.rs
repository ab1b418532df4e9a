//! Properties, made ready for one model.

use crate::diagnostic::Result;
use crate::semantics::{Constants, Scope, resolve_properties};
use crate::syntax::{Property, PropertyFile};

/// One property as the user wrote it, and as a checker takes it.
#[derive(Clone, Debug)]
pub struct Question {
    /// The text as typed, on one line.
    pub text: String,
    /// The name in `"name": ...`.
    pub name: Option<String>,
    /// The resolved property, or why it cannot be asked.
    pub property: Result<Property>,
}

impl Question {
    /// The properties of a file, for a model with this scope.
    pub(crate) fn all(
        file: &PropertyFile,
        constants: &Constants,
        scope: &Scope,
    ) -> Result<Vec<Self>> {
        let resolved = resolve_properties(file, constants, scope)?;
        let question = |(written, property): (&Property, _)| {
            let text = match written.expr.span.text() {
                text if text.is_empty() || text.contains('\n') => written.expr.to_string(),
                text => text.to_owned(),
            };
            Self {
                text,
                name: written.name.clone(),
                property,
            }
        };
        Ok(file.properties.iter().zip(resolved).map(question).collect())
    }

    /// The properties that can be asked.
    #[doc(hidden)]
    pub fn askable(questions: &[Self]) -> Vec<Property> {
        questions
            .iter()
            .filter_map(|question| question.property.clone().ok())
            .collect()
    }

    /// Spreads results for [`Question::askable`] over all the questions.
    pub(crate) fn spread<T>(questions: &[Self], results: Vec<Result<T>>) -> Vec<Result<T>> {
        let mut results = results.into_iter();
        let result = |question: &Self| match &question.property {
            Ok(_) => results
                .next()
                .expect("one result for each askable question"),
            Err(error) => Err(error.clone()),
        };
        questions.iter().map(result).collect()
    }
}
