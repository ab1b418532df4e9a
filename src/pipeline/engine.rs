//! Who checks the properties.

use super::{Question, Subject};
use crate::check::{Answer, check};
use crate::diagnostic::Result;
use crate::external::Checker;
use crate::model::Model;
use crate::progress::Progress;

/// The built-in checker, or another program.
#[derive(Debug, Default)]
pub enum Engine {
    /// [`check`].
    #[default]
    Builtin,
    /// PRISM or Storm.
    External(Checker),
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
        let answers = match self {
            _ if properties.is_empty() => Vec::new(),
            Self::Builtin => check(model, &properties, progress),
            Self::External(checker) => {
                progress.stage("waiting for the checker", None);
                let report = match origin.filter(|origin| origin.system().is_some()) {
                    Some(origin) => {
                        checker.check_file(origin.path(), origin.constants(), &properties)
                    }
                    None => checker.check_model(model, &properties),
                };
                report?.answers
            }
        };
        Ok(Question::spread(questions, answers))
    }
}
