//! `tracemark pac`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::arguments::{CheckerOptions, KindOption, PropertyOptions};
use super::results::Results;
use super::values::{above_zero, below_one, count, model_path};
use super::{outputs, wrong_usage};
use crate::diagnostic::{Error, Result, counted};
use crate::files;
use crate::ids::ModelKind;
use crate::pac::{Certificate, Mode, Request};
use crate::pipeline::{Question, Subject, Truth};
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
    /// Where to write the learned model, by extension; may be repeated
    #[arg(short, long = "output", value_name = "FILE", value_parser = model_path)]
    outputs: Vec<PathBuf>,
    /// Where to write the interval model, in PRISM's language; implies --mode intervals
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
    kind: KindOption,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    checker: CheckerOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        let request = self.request();
        let inputs = self.properties.paths(self.props.as_deref());
        let all_outputs = self
            .outputs
            .iter()
            .chain(&self.intervals)
            .cloned()
            .collect_vec();
        outputs::protect(inputs.chain([&*self.model]), &all_outputs)?;
        let engine = self.checker.engine()?;
        let file = self.kind.open(&self.model, &engine)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self.properties.single(&[&file], &properties)?;
        let subject = Subject::new(&self.model, &file, &constants)?;
        let options = self.checker.explore();
        let truth = Truth::new(subject, &properties, &options, &engine, progress)?;
        if self.intervals.is_some() && truth.model.kind == ModelKind::Ctmc {
            return Err(Error::new("PRISM has no interval CTMCs").help("leave out --intervals"));
        }

        let certified = truth.certify(&self.observe, &request, progress)?;
        let certificate = certified.certificate;
        let mut results = Results::default();
        results.model("true model", "", &truth.model);
        summarise(&certificate, &request, &mut results);
        for text in certified.undecided {
            results.note(format!(
                "the threshold of {text} lies within its bounds, so the verdict is not guaranteed"
            ));
        }
        results.add(&[], &certified.outcomes);

        let title = format!("Learned from {}", outputs::file_name(&self.model));
        let mut written = outputs::write_model(
            &self.outputs,
            &title,
            &certificate.model,
            &Question::askable(&truth.questions),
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

fn summarise(certificate: &Certificate, request: &Request, results: &mut Results) {
    let Certificate {
        mode,
        events,
        runs,
        smoothing,
        guarantee,
        ..
    } = certificate;
    let states = certificate.reachable_states();
    let estimator = match smoothing {
        0.0 => "by frequencies".to_owned(),
        added => format!("by Laplace smoothing with {added:.2e}"),
    };
    results.fact(
        "learned model",
        format!("{}, {estimator}", counted(states, "state")),
    );
    results.fact("mode", mode);
    let seed = request.seed;
    let sample =
        [(*events, "event"), (*runs, "run")].map(|(count, noun)| counted(count as usize, noun));
    results.fact("sample", format!("{}, seed {seed}", sample.join(" in ")));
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
