//! The common cases of the library, in one call each.

use std::path::Path;

use super::{Engine, Question, Subject};
use crate::check::Answer;
use crate::diagnostic::{Error, Result, Source};
use crate::import::open_model;
use crate::model::Model;
use crate::progress::Silent;
use crate::semantics::Constants;
use crate::simulate::{Sampling, Size};
use crate::syntax::parse_properties;
use crate::trace::Traces;

/// Traces of the model in a file, with the default observation and length.
pub fn simulate_file(
    path: impl AsRef<Path>,
    constants: &Constants,
    size: Size,
    seed: u64,
) -> Result<Traces> {
    let file = open_model(path.as_ref())?;
    Subject::new(path.as_ref(), &file, constants)?.with_simulator(&[], &[], |simulator, _| {
        simulator.sample(
            &Sampling {
                size,
                length: simulator.suitable_length()?,
                seed,
            },
            &Silent,
        )
    })
}

/// The value of one property in PRISM's language, by the built-in checker.
pub fn ask(model: &Model, property: &str) -> Result<Answer> {
    let file = parse_properties(&Source::new("property", property))?;
    let questions = Question::all(&file, &Constants::default(), model.valuations.scope())?;
    match <[_; 1]>::try_from(Engine::Builtin.answer(model, None, &questions, &Silent)?) {
        Ok([answer]) => answer,
        Err(answers) => Err(Error::new(format!(
            "expected one property, found {}",
            answers.len()
        ))),
    }
}
