//! Learning from a known model, to see how close the result is.

use super::{Outcome, Question, Truth, add_intervals};
use crate::diagnostic::{Error, Result};
use crate::evaluate::rivals;
use crate::learn::{Method, learn};
use crate::model::Model;
use crate::observe::{Chosen, View};
use crate::progress::{Progress, Silent};
use crate::simulate::{Sampling, Simulator, Size};
use crate::trace::Traces;

/// The learners take no larger sample, so it is refused before it fills the memory.
const LARGEST_SAMPLE: u64 = 1 << 31;

/// A true model and what its traces show, for any number of trials.
pub struct Experiment<'a> {
    /// The true model and its values.
    pub truth: Truth<'a>,
    /// What the traces show.
    pub chosen: Chosen,
    view: View,
    /// The questions as a learned model gets them.
    questions: Vec<Question>,
}

/// One sample, what was learned from it, and how close that is.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The seed of the sample and of the intervals.
    pub seed: u64,
    /// The sample.
    pub traces: Traces,
    /// The learned model, with the labels, variables and rewards of the true one.
    pub learned: Model,
    /// The results for each property.
    pub outcomes: Vec<Outcome>,
}

impl<'a> Experiment<'a> {
    /// Traces will show the labels and variables in `observe` or, if that is empty, the default.
    pub fn new(truth: Truth<'a>, observe: &[String]) -> Result<Self> {
        let properties = Question::askable(&truth.questions);
        let chosen = Chosen::new(&truth.model, observe, &properties)?;
        let view = View::new(&truth.model, &chosen.observation, &properties)?;
        Ok(Self {
            questions: truth.questions_through(&view),
            truth,
            chosen,
            view,
        })
    }

    /// The simulator of the true model.
    pub fn simulator(&self) -> Result<Simulator<'_>> {
        match self.truth.subject.system() {
            Some(system) => Simulator::of_program(system, &self.chosen.observation),
            None => Ok(Simulator::of_model(&self.truth.model, self.view.outputs())),
        }
    }

    /// Simulates, learns and checks.
    pub fn trial(
        &self,
        sampling: &Sampling,
        method: &Method,
        progress: &dyn Progress,
    ) -> Result<Trial> {
        let (Size::Symbols(size) | Size::Traces(size)) = sampling.size;
        if size >= LARGEST_SAMPLE {
            let message = format!("a sample of {size} is too large to learn from");
            return Err(Error::new(message).help("ask for at most 1g symbols"));
        }
        let traces = self.simulator()?.sample(sampling, progress)?;
        let learned = self.learn(&traces, method, progress)?;
        let outcomes = self.check(&learned, progress)?;
        Ok(Trial {
            seed: sampling.seed,
            traces,
            learned,
            outcomes,
        })
    }

    /// Gives the outcomes of a trial with this method their 95% intervals.
    pub fn add_intervals(
        &self,
        trial: &mut Trial,
        method: &Method,
        progress: &dyn Progress,
    ) -> Result<()> {
        // With one seed for all, a few draws that lie close would narrow every trial's interval.
        let seed = trial.seed;
        let rivals = || rivals(&trial.traces, |half| self.learn(half, method, &Silent));
        add_intervals(&mut trial.outcomes, &trial.learned, rivals, seed, progress)
    }

    /// Learns a model from the simulator's traces, on which the true model's properties run.
    pub fn learn(
        &self,
        traces: &Traces,
        method: &Method,
        progress: &dyn Progress,
    ) -> Result<Model> {
        let mut learned = learn(traces, method, progress)?;
        self.view.dress(&self.truth.model, &mut learned);
        Ok(learned)
    }

    /// The values of a model from [`Experiment::learn`], beside the true ones.
    pub fn check(&self, learned: &Model, progress: &dyn Progress) -> Result<Vec<Outcome>> {
        let values = self
            .truth
            .engine
            .answer(learned, None, &self.questions, progress)?;
        Ok(self.truth.outcomes(&self.questions, values))
    }
}
