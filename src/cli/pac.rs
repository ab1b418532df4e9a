//! `tracemark pac`

use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::arguments::{CheckerOptions, PropertyOptions, count};
use super::results::Results;
use super::{outputs, wrong_usage};
use crate::check::Answer;
use crate::diagnostic::{Error, Result, counted};
use crate::evaluate::Interval;
use crate::explore::WantedRewards;
use crate::files;
use crate::graph::{all_states, reachable, set_of};
use crate::ids::ModelKind;
use crate::import::open_model;
use crate::model::Model;
use crate::observe::Chosen;
use crate::pac::{Certificate, Estimate, Mode, Request, certify};
use crate::pipeline::{Outcome, Question, Subject, Truth};
use crate::progress::Progress;

/// Sample a model until the learned values are proved to be within epsilon of the true ones
#[derive(Args)]
#[command(after_help = "\
Example:
  tracemark pac retry.pm retry.props --epsilon 0.01 --delta 0.05 -o learned.pm")]
pub(super) struct Arguments {
    /// The true model. Its probabilities serve only to simulate it
    model: PathBuf,
    /// A file of properties; with none, a chain is learned for all of CTL
    props: Option<PathBuf>,
    /// The absolute error allowed
    #[arg(long, value_name = "E", value_parser = above_zero, default_value_t = 0.05)]
    epsilon: f64,
    /// The chance allowed that any part of the guarantee fails
    #[arg(long, value_name = "D", value_parser = below_one, default_value_t = 0.05)]
    delta: f64,
    /// What is guaranteed, and by which rule [default: suits the properties]
    #[arg(long, value_enum, ignore_case = true)]
    mode: Option<Mode>,
    /// Write the learned model, in the format of the extension; may be repeated
    #[arg(short, long = "output", value_name = "FILE", value_parser = outputs::model_path)]
    outputs: Vec<PathBuf>,
    /// Write the interval model in PRISM's language; implies --mode intervals
    #[arg(long, value_name = "FILE")]
    intervals: Option<PathBuf>,
    /// Refuse a guarantee that needs more observed transitions, such as 500m or 1e12
    #[arg(long, value_name = "N", value_parser = count, default_value_t = Request::MAX_EVENTS)]
    max_events: u64,
    /// The labels and variables that are seen; they must identify the state [default: every variable]
    #[arg(long, value_name = "A,B")]
    observe: Vec<String>,
    /// The seed, which alone fixes the result
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    checker: CheckerOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        let request = self.request();
        let inputs = self
            .properties
            .paths(self.props.as_deref())
            .chain([self.model.as_path()]);
        outputs::protect(
            inputs,
            &self
                .outputs
                .iter()
                .chain(&self.intervals)
                .cloned()
                .collect_vec(),
        )?;
        let engine = self.checker.engine()?;
        let file = open_model(&self.model)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self.properties.single(&[&file], &properties)?;
        let subject = Subject::new(&self.model, &file, &constants)?;
        let options = self.checker.explore(WantedRewards::All);
        let truth = Truth::new(subject, &properties, &options, &engine, progress)?;
        if !self.observe.is_empty() {
            refuse_hidden_states(&truth.model, &self.observe)?;
        }
        if self.intervals.is_some() && truth.model.kind == ModelKind::Ctmc {
            return Err(Error::new("PRISM has no interval CTMCs").help("leave out --intervals"));
        }

        let askable = Question::askable(&truth.questions);
        let certificate = certify(&truth.model, &askable, &request, progress)?;
        let mut results = Results::default();
        results.model("true model", "", &truth.model);
        summarise(&certificate, &request, &mut results);
        let estimates = Question::spread(&truth.questions, certificate.estimates);
        tabulate(&truth, estimates, &mut results);

        let title = format!("Learned from {}", self.model.display());
        let mut written = outputs::write_model(
            &self.outputs,
            &title,
            &certificate.model,
            &askable,
            &mut results,
        )?;
        if let Some((path, intervals)) = self.intervals.as_ref().zip(certificate.intervals) {
            files::write(path, |out| intervals.write_prism(out))?;
            match files::is_standard_stream(path) {
                true => results.has_used_stdout = true,
                false => written.push(path.clone()),
            }
        }
        outputs::mention(&written, &mut results);
        Ok(results)
    }

    fn request(&self) -> Request {
        let mode = match (self.mode, &self.intervals) {
            (mode, None) => mode,
            (None | Some(Mode::Intervals), Some(_)) => Some(Mode::Intervals),
            _ => wrong_usage("--intervals belongs to --mode intervals"),
        };
        if self
            .intervals
            .iter()
            .any(|path| self.outputs.contains(path))
        {
            wrong_usage("-o and --intervals name the same file");
        }
        Request {
            epsilon: self.epsilon,
            delta: self.delta,
            mode,
            seed: self.seed,
            max_events: self.max_events,
        }
    }
}

fn refuse_hidden_states(truth: &Model, names: &[String]) -> Result<()> {
    let outputs = Chosen::new(truth, names, &[])?.observation.outputs(truth)?;
    let mut showing = FxHashMap::default();
    for (state, output) in truth.transitions.states().zip(&outputs.of_state) {
        if let Some(earlier) = showing.insert(output, state) {
            let [earlier, state] = [earlier, state].map(|state| truth.valuations.describe(state));
            let message = format!(
                "there is no guarantee with hidden states: {earlier} and {state} look alike"
            );
            return Err(Error::new(message)
                .help("leave out --observe, or use `tracemark run` for estimated intervals"));
        }
    }
    Ok(())
}

fn summarise(certificate: &Certificate, request: &Request, results: &mut Results) {
    let Certificate {
        mode,
        events,
        runs,
        smoothing,
        model,
        guarantee,
        ..
    } = certificate;
    // The frequency estimate also lists the states that no run came to.
    let matrix = &model.transitions;
    let starts = set_of(matrix, &model.initial.states());
    let states = reachable(matrix, &starts, &all_states(matrix)).count_ones(..);
    let estimator = match smoothing {
        0.0 => "by frequencies".to_owned(),
        added => format!("by Laplace smoothing with {added:.2e}"),
    };
    results.fact(
        "learned model",
        format!("{}, {estimator}", counted(states, "state")),
    );
    results.fact("mode", mode);
    let (seed, shown) = (request.seed, [*events, *runs].map(HumanCount));
    results.fact(
        "events",
        format!("{} in {} runs, seed {seed}", shown[0], shown[1]),
    );
    results.fact("guarantee", guarantee.replace(". ", ".\n"));
    results.field("learned_states", states);
    results.field("mode", mode);
    results.field("epsilon", request.epsilon);
    results.field("delta", request.delta);
    results.field("events", events);
    results.field("runs", runs);
    results.field("seed", seed);
    results.field("smoothing", smoothing);
    results.field("guarantee", guarantee);
}

fn tabulate(truth: &Truth, estimates: Vec<Result<Estimate>>, results: &mut Results) {
    for ((question, answer), estimate) in truth.questions.iter().zip(&truth.answers).zip(estimates)
    {
        if estimate.iter().any(|estimate| estimate.is_undecided) {
            let text = &question.text;
            results.note(format!(
                "the threshold of {text} lies within its bounds, so the verdict is not guaranteed"
            ));
        }
        let bounds = estimate.iter().find_map(|estimate| estimate.bounds);
        let outcome = Outcome {
            question: question.clone(),
            truth: Some(answer.clone()),
            value: estimate.map(|estimate| estimate.learned),
            interval: bounds.map(|bounds| Interval {
                low: Answer::Number(bounds.low),
                high: Answer::Number(bounds.high),
            }),
        };
        results.add(&[], &[outcome]);
    }
}

fn above_zero(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok();
    number
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("expected a number above 0")
}

fn below_one(text: &str) -> Result<f64, &'static str> {
    above_zero(text)
        .ok()
        .filter(|&number| number < 1.0)
        .ok_or("expected a number above 0 and below 1")
}
