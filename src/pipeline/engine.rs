//! Who checks the properties.

use super::{Question, Subject};
use crate::check::{Answer, check};
use crate::diagnostic::Result;
use crate::model::Model;
use crate::progress::Progress;

/// The built-in checker, or another program.
#[derive(Debug, Default)]
pub enum Engine {
    /// [`check`].
    #[default]
    Builtin,
}

impl Engine {
    /// The answer to each question. Another program gets the file of `origin`, if that is in the
    /// PRISM language, and otherwise an export of `model`.
    pub fn answer(
        &self,
        model: &Model,
        origin: Option<&Subject<'_>>,
        questions: &[Question],
        progress: &dyn Progress,
    ) -> Result<Vec<Result<Answer>>> {
        let properties = Question::askable(questions);
        let _ = origin;
        let answers = match self {
            Self::Builtin => check(model, &properties, progress),
        };
        Ok(Question::spread(questions, answers))
    }
}
