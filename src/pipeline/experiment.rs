//! Learning from a known model, to see how close the result is.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Engine, Outcome, Question, Subject, add_intervals};
use crate::check::Answer;
use crate::diagnostic::Result;
use crate::evaluate::rivals;
use crate::explore::ExploreOptions;
use crate::learn::{Method, learn};
use crate::model::{Label, Model};
use crate::observe::{Chosen, View, reinterpret};
use crate::progress::{Progress, Silent};
use crate::simulate::{Sampling, Simulator};
use crate::syntax::PropertyFile;
use crate::trace::Traces;

/// A true model, built and checked.
pub struct Truth<'a> {
    /// Where it comes from.
    pub subject: Subject<'a>,
    /// Its states.
    pub model: Cow<'a, Model>,
    /// What is asked of it.
    pub questions: Vec<Question>,
    /// The answer to each question.
    pub answers: Vec<Result<Answer>>,
    engine: &'a Engine,
}

impl<'a> Truth<'a> {
    /// Builds the model, and has `engine` check the properties.
    pub fn new(
        subject: Subject<'a>,
        properties: &PropertyFile,
        options: &ExploreOptions,
        engine: &'a Engine,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let questions = subject.questions(properties)?;
        let model = subject.build(options, progress)?;
        let answers = engine.answer(&model, Some(&subject), &questions, progress)?;
        Ok(Self {
            subject,
            model,
            questions,
            answers,
            engine,
        })
    }

    /// Checks another model, and sets its values beside the true ones.
    ///
    /// A model that was learned from simulated traces knows only their symbols. It gets the labels,
    /// variables and rewards that those stand for.
    pub fn compare(
        &self,
        other: &Subject<'_>,
        learned: &mut Model,
        progress: &dyn Progress,
    ) -> Result<Vec<Outcome>> {
        let mut questions = self.questions.clone();
        if let Some(view) = self.view_for(learned)? {
            if self
                .model
                .outputs
                .as_ref()
                .is_none_or(|outputs| outputs.end.is_none())
            {
                learned.rest_before_the_end();
            }
            view.dress(&self.model, learned);
            questions = self.questions_through(&view);
        } else if learned.outputs.is_some() {
            for name in self.model.labels.keys() {
                learned
                    .labels
                    .entry(name.clone())
                    .or_insert(Label::States(Vec::new()));
            }
        }
        let values = self
            .engine
            .answer(learned, Some(other), &questions, progress)?;
        Ok(self.outcomes(&questions, values))
    }

    /// The view through which `learned` saw this model, if it has nothing but those symbols.
    fn view_for(&self, learned: &Model) -> Result<Option<View>> {
        let Some(outputs) = &learned.outputs else {
            return Ok(None);
        };
        let is_bare = learned.rewards.is_empty()
            && learned
                .labels
                .keys()
                .all(|name| name == "deadlock" || outputs.names.find(name).is_some());
        let shown = outputs
            .of_state
            .iter()
            .unique()
            .filter(|&&output| outputs.end.as_ref().is_none_or(|end| end.symbol != output));
        let symbols = shown
            .map(|&output| outputs.names.name(output))
            .collect_vec();
        let observation = is_bare
            .then(|| reinterpret(&self.model, &symbols))
            .transpose()?
            .flatten();
        observation
            .map(|it| View::new(&self.model, &it, &Question::askable(&self.questions)))
            .transpose()
    }

    /// The questions, with an error in place of each that the view cannot answer.
    fn questions_through(&self, view: &View) -> Vec<Question> {
        let mut questions = self.questions.clone();
        for question in &mut questions {
            let objection = question
                .property
                .as_ref()
                .ok()
                .and_then(|it| view.objection(&self.model, it));
            if let Some(objection) = objection {
                question.property = Err(objection);
            }
        }
        questions
    }

    fn outcomes(&self, questions: &[Question], values: Vec<Result<Answer>>) -> Vec<Outcome> {
        let mut outcomes = Outcome::all(questions, values);
        for (outcome, truth) in outcomes.iter_mut().zip(&self.answers) {
            outcome.truth = Some(truth.clone());
        }
        outcomes
    }
}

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
pub struct Trial {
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
        let traces = self.simulator()?.sample(sampling, progress)?;
        let learned = self.learn(&traces, method, progress)?;
        let outcomes = self.check(&learned, progress)?;
        Ok(Trial {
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
        // The sample's own seed varies the result already.
        let seed = 1;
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
