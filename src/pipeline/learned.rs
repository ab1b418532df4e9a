//! A model that was learned from a user's traces, and what can be asked of it.

use std::sync::OnceLock;

use super::shortcuts::question;
use super::{Engine, Outcome, Question, add_intervals};
use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::evaluate::rivals;
use crate::interval::Interval;
use crate::learn::{Method, learn};
use crate::model::Model;
use crate::progress::{Progress, Silent};
use crate::trace::Traces;

/// A learned model with the traces behind it, which its intervals need.
#[derive(Debug)]
pub struct Learned {
    traces: Traces,
    method: Method,
    model: Model,
    rivals: OnceLock<Vec<Model>>,
}

impl Learned {
    /// Learns a model, as [`learn`](fn@crate::learn) does, and keeps the traces.
    pub fn new(traces: Traces, method: Method, progress: &dyn Progress) -> Result<Self> {
        Ok(Self {
            model: learn(&traces, &method, progress)?,
            traces,
            method,
            rivals: OnceLock::new(),
        })
    }

    /// The model.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// What it was learned from.
    pub fn traces(&self) -> &Traces {
        &self.traces
    }

    /// The value of one numeric property, such as `P=? [ F "failed" ]`, and its estimated 95%
    /// interval. The first call learns again from each half of the traces.
    pub fn estimate(&self, property: &str) -> Result<(f64, Interval)> {
        let questions = [question(&self.model, property)?];
        let outcome = self
            .answer(&questions, &Engine::Builtin, Some(1), &Silent)?
            .remove(0);
        let ends = outcome.interval.map(|it| (it.low, it.high));
        match (outcome.value?, ends) {
            (Answer::Number(value), Some((Answer::Number(low), Answer::Number(high)))) => {
                Ok((value, Interval { low, high }))
            }
            (value, _) => Err(Error::new(format!(
                "the value of this property is {value}, and no interval of numbers lies around it"
            ))
            .help("ask for one number, as with `P=?`")),
        }
    }

    /// The outcome of each question, with an interval if there is a seed for those.
    pub(crate) fn answer(
        &self,
        questions: &[Question],
        engine: &Engine,
        interval_seed: Option<u64>,
        progress: &dyn Progress,
    ) -> Result<Vec<Outcome>> {
        let values = engine.answer(&self.model, None, questions, progress)?;
        let mut outcomes = Outcome::all(questions, values);
        if let Some(seed) = interval_seed {
            add_intervals(&mut outcomes, &self.model, || self.rivals(), seed, progress)?;
        }
        Ok(outcomes)
    }

    fn rivals(&self) -> Result<&[Model]> {
        if let Some(rivals) = self.rivals.get() {
            return Ok(rivals);
        }
        // Outside the lock, as a thread that waits for rayon may take up a task that comes here too.
        let rivals = rivals(&self.traces, |half| learn(half, &self.method, &Silent))?;
        Ok(self.rivals.get_or_init(|| rivals))
    }
}
