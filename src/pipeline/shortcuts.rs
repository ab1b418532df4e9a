//! The main jobs of the library, in one call each.

use std::path::Path;

use itertools::Itertools;

use super::{
    Engine, Experiment, Question, Subject, Trial, Truth, check_declared, default_size, trace_length,
};
use crate::check::Answer;
use crate::diagnostic::{Error, Result, Source};
use crate::explore::ExploreOptions;
use crate::import::open_model;
use crate::learn::Method;
use crate::model::Model;
use crate::progress::{Progress, Silent};
use crate::semantics::Constants;
use crate::simulate::{Sampling, Size};
use crate::syntax::{Property, PropertyFile, parse_properties};
use crate::trace::{ReadOptions, Traces};
use crate::{files, trace};

/// The traces in a log or a file of traces, in any format that `tracemark learn` reads.
///
/// [`trace::read`] takes options and several files, and says how it read them.
pub fn read_traces(path: impl AsRef<Path>) -> Result<Traces> {
    let paths = [path.as_ref().to_owned()];
    Ok(trace::read(&paths, &ReadOptions::default(), &Silent)?.0)
}

/// The model in a PRISM, `.dot`, `.tra`, `.drn` or `.json` file, with all its states built.
pub fn read_model(path: impl AsRef<Path>, constants: &Constants) -> Result<Model> {
    let file = open_model(path.as_ref())?;
    check_declared(constants, &[&file], &PropertyFile::default())?;
    let subject = Subject::new(path.as_ref(), &file, constants)?;
    Ok(subject
        .build(&ExploreOptions::default(), &Silent)?
        .into_owned())
}

/// Traces of the model in a file, with the default observation and length.
pub fn simulate_file(
    path: impl AsRef<Path>,
    constants: &Constants,
    size: Size,
    seed: u64,
) -> Result<Traces> {
    let file = open_model(path.as_ref())?;
    Subject::new(path.as_ref(), &file, constants)?.with_simulator(&[], &[], |simulator, _| {
        let length = simulator.suitable_length()?;
        simulator.sample(&Sampling { size, length, seed }, &Silent)
    })
}

/// The value of one property in PRISM's language, by the built-in checker.
pub fn ask(model: &Model, property: &str) -> Result<Answer> {
    let questions = [question(model, property)?];
    let mut answers = Engine::Builtin.answer(model, None, &questions, &Silent)?;
    answers.remove(0)
}

/// The properties in a text, resolved for a model, as [`pac::certify`](crate::pac::certify) and
/// [`evaluate`](crate::evaluate) take them.
pub fn properties(model: &Model, text: &str) -> Result<Vec<Property>> {
    let questions = questions(model, text)?.into_iter();
    questions.map(|question| question.property).collect()
}

fn questions(model: &Model, text: &str) -> Result<Vec<Question>> {
    let file = parse_properties(&Source::new("property", text))?;
    Question::all(&file, &Constants::default(), model.valuations.scope())
}

/// The one property in a text.
pub(super) fn question(model: &Model, text: &str) -> Result<Question> {
    let only = questions(model, text)?.into_iter().exactly_one();
    only.map_err(|all| Error::new(format!("expected one property, found {}", all.count())))
}

/// The options of [`run`]. The defaults are those of `tracemark run`.
#[derive(Clone, Debug)]
pub struct RunOptions {
    /// The values of undefined constants.
    pub constants: Constants,
    /// The labels and variables that a trace shows. If empty: the labels, the properties' atoms,
    /// and as few variables as make the model deterministic.
    pub observe: Vec<String>,
    /// How much to simulate. If none: 1m symbols, and 5m for an MDP.
    pub size: Option<Size>,
    /// The chance that a trace is cut after each step. If none, it suits the model.
    pub stop: Option<f64>,
    /// It alone fixes the sample.
    pub seed: u64,
    /// The learner.
    pub method: Method,
    /// Whether learned values get 95% intervals.
    pub intervals: bool,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self {
            constants: Constants::default(),
            observe: Vec::new(),
            size: None,
            stop: None,
            seed: 1,
            method: Method::default(),
            intervals: true,
        }
    }
}

/// Simulates the model in a file, learns from the traces, and checks a file of properties on both.
pub fn run(
    model: impl AsRef<Path>,
    properties: impl AsRef<Path>,
    options: &RunOptions,
    progress: &dyn Progress,
) -> Result<Trial> {
    let file = open_model(model.as_ref())?;
    let properties = parse_properties(&files::read_source(properties.as_ref())?)?;
    check_declared(&options.constants, &[&file], &properties)?;
    let subject = Subject::new(model.as_ref(), &file, &options.constants)?;
    let everything = ExploreOptions::default();
    let truth = Truth::new(
        subject,
        &properties,
        &everything,
        &Engine::Builtin,
        progress,
    )?;
    let experiment = Experiment::new(truth, &options.observe)?;
    let sampling = Sampling {
        size: options.size.unwrap_or(default_size(file.kind())),
        length: trace_length(&experiment.simulator()?, options.stop)?,
        seed: options.seed,
    };
    let mut trial = experiment.trial(&sampling, &options.method, progress)?;
    if options.intervals {
        experiment.add_intervals(&mut trial, &options.method, progress)?;
    }
    Ok(trial)
}
