//! A true model with its values, and other models set beside it.

use std::borrow::Cow;

use itertools::Itertools;

use super::{Engine, Outcome, Question, Subject};
use crate::check::{Answer, needs};
use crate::diagnostic::{Error, Result};
use crate::explore::ExploreOptions;
use crate::model::{Label, Model};
use crate::observe::{Chosen, View, reinterpret};
use crate::progress::Progress;
use crate::syntax::PropertyFile;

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
    pub(super) engine: &'a Engine,
}

/// What [`Truth::compare`] finds.
pub(crate) struct Comparison {
    /// The results for each property.
    pub outcomes: Vec<Outcome>,
    /// The labels that properties name and the learned model lacks. They count as false.
    pub missing_labels: Vec<String>,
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

    /// Checks the model of `other`, and sets its values beside the true ones.
    ///
    /// A model that was learned from simulated traces knows only their symbols. It gets the labels,
    /// variables and rewards that those stand for. `observe` names what they show, or is empty.
    pub(crate) fn compare(
        &self,
        other: &Subject<'_>,
        learned: &mut Model,
        observe: &[String],
        progress: &dyn Progress,
    ) -> Result<Comparison> {
        let (true_kind, learned_kind) = (self.model.kind, learned.kind);
        if true_kind != learned_kind {
            let message =
                format!("this model's kind is {learned_kind}, but the true one's is {true_kind}");
            let error = Error::new(message).in_file(other.path());
            return Err(error.help(format!("learn it with `--kind {true_kind}`")));
        }
        let (mut questions, mut missing_labels) = (self.questions.clone(), Vec::new());
        if let Some(view) = self.view_for(learned, observe)? {
            if self.model.outputs.iter().all(|it| it.end.is_none()) {
                learned.rest_before_the_end();
            }
            view.dress(&self.model, learned);
            questions = self.questions_through(&view);
        } else if learned.outputs.is_some() {
            let asked = Question::askable(&questions);
            for name in asked.iter().flat_map(|property| needs(property).labels) {
                if self.model.labels.contains_key(&name) && !learned.labels.contains_key(&name) {
                    let nowhere = Label::States(Vec::new());
                    learned.labels.insert(name.clone(), nowhere);
                    missing_labels.push(name);
                }
            }
        }
        let values = self
            .engine
            .answer(learned, Some(other), &questions, progress)?;
        Ok(Comparison {
            outcomes: self.outcomes(&questions, values),
            missing_labels,
        })
    }

    /// The view through which `learned` saw this model, if it has nothing but those symbols.
    fn view_for(&self, learned: &Model, observe: &[String]) -> Result<Option<View>> {
        let Some(outputs) = &learned.outputs else {
            return Ok(None);
        };
        let is_symbol = |name: &String| name == "deadlock" || outputs.names.find(name).is_some();
        if !learned.rewards.is_empty() || !learned.labels.keys().all(is_symbol) {
            return Ok(None);
        }
        let symbols = outputs
            .of_state
            .iter()
            .unique()
            .filter(|&&output| outputs.end.as_ref().is_none_or(|end| end.symbol != output))
            .map(|&output| outputs.names.name(output))
            .collect_vec();
        let asked = Question::askable(&self.questions);
        if observe.is_empty() {
            let observation = reinterpret(&self.model, &symbols)?;
            let view = observation.map(|it| View::new(&self.model, &it, &asked));
            return view.transpose();
        }
        let observation = Chosen::new(&self.model, observe, &asked)?.observation;
        let view = View::new(&self.model, &observation, &asked)?;
        let shown = &view.outputs().names;
        match symbols.iter().find(|symbol| shown.find(symbol).is_none()) {
            Some(symbol) => Err(Error::new(format!(
                "with this `--observe`, no true state shows the learned symbol {symbol:?}"
            ))
            .help("give the `--observe` that made the traces, or none")),
            None => Ok(Some(view)),
        }
    }

    /// The questions, with an error in place of each that the view cannot answer.
    pub(super) fn questions_through(&self, view: &View) -> Vec<Question> {
        let mut questions = self.questions.clone();
        for question in &mut questions {
            if let Ok(property) = &question.property
                && let Some(objection) = view.objection(&self.model, property)
            {
                question.property = Err(objection);
            }
        }
        questions
    }

    /// The true answers, each beside the value that another model gives its question.
    pub(crate) fn outcomes(
        &self,
        questions: &[Question],
        values: Vec<Result<Answer>>,
    ) -> Vec<Outcome> {
        let mut outcomes = Outcome::all(questions, values);
        for (outcome, truth) in outcomes.iter_mut().zip(&self.answers) {
            outcome.truth = Some(truth.clone());
        }
        outcomes
    }
}
