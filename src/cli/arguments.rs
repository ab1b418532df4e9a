//! The options that several commands share.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::values::{constants, count, probability, sample_size, seeds};
use super::wrong_usage;
use crate::diagnostic::{Error, Result, Source};
use crate::explore::ExploreOptions;
use crate::external::{Checker, Tool};
use crate::files;
use crate::ids::ModelKind;
use crate::import::ModelFile;
use crate::learn::{Epsilon, Method};
use crate::pipeline::{Engine, check_declared, default_size, open_as, trace_length};
use crate::semantics::Constants;
use crate::simulate::{Sampling, Simulator, Size};
use crate::syntax::{PropertyFile, parse_properties};

#[derive(Args)]
pub(super) struct KindOption {
    /// Kind of model, where its file does not say [default: mdp, as in PRISM]
    #[arg(
        long,
        value_enum,
        ignore_case = true,
        hide_possible_values = true,
        value_name = "dtmc|mdp|ctmc"
    )]
    kind: Option<ModelKind>,
}

impl KindOption {
    pub(super) fn open(&self, model: &Path, engine: &Engine) -> Result<ModelFile> {
        open_as(model, self.kind, engine)
    }
}

#[derive(Args)]
pub(super) struct PropertyOptions {
    /// A file of properties in PRISM's language
    #[arg(long = "props", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A property, such as 'P=? [ F "failed" ]'; may be repeated
    #[arg(long = "property", value_name = "TEXT")]
    texts: Vec<String>,
    /// Values of undefined constants, such as N=4,p=0.5; N=2:2:10 sweeps a range
    #[arg(long = "const", value_name = "NAME=VALUE", value_parser = constants)]
    constants: Vec<String>,
}

impl PropertyOptions {
    /// The property files, starting with any that were given without an option.
    pub(super) fn paths<'a>(
        &'a self,
        first: impl IntoIterator<Item = &'a Path>,
    ) -> impl Iterator<Item = &'a Path> {
        first
            .into_iter()
            .chain(self.files.iter().map(PathBuf::as_path))
    }

    /// All properties, as one file.
    pub(super) fn read<'a>(
        &'a self,
        first: impl IntoIterator<Item = &'a Path>,
    ) -> Result<PropertyFile> {
        let typed = self
            .texts
            .iter()
            .map(|text| Ok(Source::new("--property", text)));
        let (mut all, mut last_name) = (PropertyFile::default(), None);
        for source in self.paths(first).map(read_properties).chain(typed) {
            let source = source?;
            all.append(parse_properties(&source)?);
            last_name = Some(source.name.clone());
        }
        match last_name {
            Some(name) if all.properties.is_empty() => {
                Err(Error::new("there is no property here").in_file(name))
            }
            _ => Ok(all),
        }
    }

    /// Each combination of values. Every constant must be one of the `models` or the `properties`.
    pub(super) fn sweep(
        &self,
        models: &[&ModelFile],
        properties: &PropertyFile,
    ) -> Result<Vec<Constants>> {
        let sweep = Constants::sweep(&self.constants)?;
        check_declared(&sweep[0], models, properties)?;
        Ok(sweep)
    }

    /// As [`Self::sweep`], for a command that makes one thing.
    pub(super) fn single(
        &self,
        models: &[&ModelFile],
        properties: &PropertyFile,
    ) -> Result<Constants> {
        Ok(only(
            self.sweep(models, properties)?,
            "value for each constant",
        ))
    }
}

fn read_properties(path: &Path) -> Result<Arc<Source>> {
    let is_property = !path.exists() && path.to_string_lossy().contains('[');
    files::read_source(path).map_err(|error| match is_property {
        true => error.help("a property goes after `--property`, and only a file of them goes here"),
        false => error,
    })
}

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub(super) struct SampleOptions {
    /// The labels and variables that a trace shows [default: the labels, the properties' atoms, and
    /// as few variables as make the model deterministic]
    #[arg(long, value_name = "A,B")]
    pub observe: Vec<String>,
    /// The number of outputs to simulate, such as 5000, 200k or 1m [default: 1m; for an MDP 5m]
    #[arg(long, value_name = "N", value_parser = sample_size, value_delimiter = ',')]
    symbols: Vec<u64>,
    /// The number of traces to simulate, in place of --symbols
    #[arg(long, value_name = "N", value_parser = sample_size, value_delimiter = ',', conflicts_with = "symbols")]
    traces: Vec<u64>,
    /// The chance that a trace is cut after each step [default: suits the model]
    #[arg(long, value_name = "P", value_parser = probability)]
    pub stop: Option<f64>,
    /// The seed, which alone fixes the sample
    #[arg(long, value_name = "S", value_parser = seeds, value_delimiter = ',', default_value = "1")]
    seed: Vec<RangeInclusive<u64>>,
}

impl SampleOptions {
    pub(super) fn sizes(&self, kind: ModelKind) -> Vec<Size> {
        match (&self.symbols[..], &self.traces[..]) {
            ([], []) => vec![default_size(kind)],
            ([], traces) => traces.iter().copied().map(Size::Traces).collect(),
            (symbols, _) => symbols.iter().copied().map(Size::Symbols).collect(),
        }
    }

    pub(super) fn seeds(&self) -> Vec<u64> {
        self.seed.iter().cloned().flatten().collect()
    }

    /// For a command that makes one sample.
    pub(super) fn sampling(&self, simulator: &Simulator<'_>) -> Result<Sampling> {
        Ok(Sampling {
            size: only(self.sizes(simulator.kind()), "sample size"),
            seed: only(self.seeds(), "seed"),
            length: trace_length(simulator, self.stop)?,
        })
    }
}

fn only<T>(values: Vec<T>, what: &str) -> T {
    match <[_; 1]>::try_from(values) {
        Ok([value]) => value,
        Err(_) => wrong_usage(&format!("this command takes one {what}, not several")),
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum MethodName {
    /// The most probable structure; needs no tuning
    Evidence,
    /// ALERGIA, as Mao et al. give it
    Alergia,
    /// The prefix tree, with no merging
    Tree,
}

#[derive(Args)]
#[command(next_help_heading = "Learning")]
pub(super) struct MethodOptions {
    /// The learner [default: evidence, or alergia if one of its options is given]
    #[arg(long, value_enum, ignore_case = true, value_delimiter = ',')]
    method: Vec<MethodName>,
    /// ALERGIA's significance: a number up to 2, or c/N as in 10000/N [default: 0.5]
    #[arg(long, value_name = "E", value_delimiter = ',')]
    epsilon: Vec<Epsilon>,
    /// Let ALERGIA test on the counts of merged nodes
    #[arg(long)]
    aggregate: bool,
}

impl MethodOptions {
    /// Each method, and ALERGIA once for each epsilon.
    pub(super) fn methods(&self) -> Vec<Method> {
        let is_tuned = !self.epsilon.is_empty() || self.aggregate;
        let names = match &self.method[..] {
            [] if is_tuned => &[MethodName::Alergia],
            [] => &[MethodName::Evidence],
            names if is_tuned && !names.contains(&MethodName::Alergia) => {
                wrong_usage("--epsilon and --aggregate belong to --method alergia")
            }
            names => names,
        };
        let alergia = |&epsilon: &Epsilon| Method::Alergia {
            epsilon,
            aggregate: self.aggregate,
        };
        let methods = |name: &MethodName| match name {
            MethodName::Evidence => vec![Method::Evidence],
            MethodName::Tree => vec![Method::Tree],
            MethodName::Alergia if self.epsilon.is_empty() => vec![alergia(&Epsilon::default())],
            MethodName::Alergia => self.epsilon.iter().map(alergia).collect(),
        };
        names.iter().flat_map(methods).collect()
    }

    /// For a command that learns one model.
    pub(super) fn method(&self) -> Method {
        only(self.methods(), "method")
    }
}

#[derive(Args)]
pub(super) struct IntervalOptions {
    /// Leave out the 95% intervals
    #[arg(long, help_heading = "Checking")]
    no_intervals: bool,
}

impl IntervalOptions {
    pub(super) fn are_wanted(&self) -> bool {
        !self.no_intervals
    }
}

/// For a command that takes no sample, and so has no other use for a seed.
#[derive(Args)]
pub(super) struct SeededIntervalOptions {
    #[command(flatten)]
    intervals: IntervalOptions,
    /// The seed of the intervals; nothing else here is random
    #[arg(long, value_name = "S", default_value_t = 1, help_heading = "Checking")]
    seed: u64,
}

impl SeededIntervalOptions {
    pub(super) fn seed_if_wanted(&self) -> Option<u64> {
        self.intervals.are_wanted().then_some(self.seed)
    }
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum CheckerName {
    #[default]
    Builtin,
    Prism,
    Storm,
    Stormpy,
}

#[derive(Args)]
#[command(next_help_heading = "Checking")]
pub(super) struct CheckerOptions {
    /// Who checks the properties
    #[arg(long, value_enum, ignore_case = true, default_value_t)]
    checker: CheckerName,
    /// The checker's program, or for stormpy a Python [default: TRACEMARK_PRISM, TRACEMARK_STORM or
    /// TRACEMARK_PYTHON, or else on the PATH]
    #[arg(long, value_name = "PROGRAM")]
    checker_path: Option<PathBuf>,
    /// The seconds that another checker may take for one model
    #[arg(long, value_name = "SECONDS", value_parser = count, default_value_t = 3600)]
    time_limit: u64,
    /// Refuse to build a model with more states than this
    #[arg(long, value_name = "N", value_parser = count, default_value_t = ExploreOptions::DEFAULT_STATE_LIMIT as u64)]
    max_states: u64,
}

impl CheckerOptions {
    pub(super) fn name(&self) -> String {
        let value = self.checker.to_possible_value();
        value.expect("no checker is hidden").get_name().to_owned()
    }

    pub(super) fn engine(&self) -> Result<Engine> {
        let tool = match self.checker {
            CheckerName::Builtin if self.checker_path.is_some() => {
                wrong_usage("--checker-path needs --checker prism, storm or stormpy")
            }
            CheckerName::Builtin => return Ok(Engine::Builtin),
            CheckerName::Prism => Tool::Prism,
            CheckerName::Storm => Tool::Storm,
            CheckerName::Stormpy => Tool::Stormpy,
        };
        Checker::find(
            tool,
            self.checker_path.as_deref(),
            Duration::from_secs(self.time_limit),
        )
        .map(Engine::External)
    }

    pub(super) fn explore(&self) -> ExploreOptions {
        ExploreOptions {
            state_limit: self.max_states as usize,
            ..ExploreOptions::default()
        }
    }
}
