//! The options that several commands share.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::wrong_usage;
use crate::diagnostic::{Error, Result, Source};
use crate::explore::{ExploreOptions, WantedRewards};
use crate::external::{Checker, Tool};
use crate::files;
use crate::ids::ModelKind;
use crate::import::ModelFile;
use crate::learn::{Epsilon, Method};
use crate::pipeline::Engine;
use crate::semantics::Constants;
use crate::simulate::{Length, Sampling, Simulator, Size};
use crate::syntax::{PropertyFile, parse_properties};

/// The sample size where none is given.
const DEFAULT_SYMBOLS: u64 = 1_000_000;
/// The same for an MDP, whose best and worst schedulers seek out what random inputs seldom reach.
const DEFAULT_MDP_SYMBOLS: u64 = 5_000_000;
/// The most cells that one command takes on.
pub(super) const MAX_CELLS: usize = 100_000;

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
    /// The property files, starting with the one that was given without an option.
    pub(super) fn paths<'a>(&'a self, first: Option<&'a Path>) -> impl Iterator<Item = &'a Path> {
        first
            .into_iter()
            .chain(self.files.iter().map(PathBuf::as_path))
    }

    /// All properties, as one file.
    pub(super) fn read(&self, first: Option<&Path>) -> Result<PropertyFile> {
        let typed = self
            .texts
            .iter()
            .map(|text| Ok(Source::new("--property", text)));
        let (mut all, mut last_name) = (PropertyFile::default(), None);
        for source in self.paths(first).map(files::read_source).chain(typed) {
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
        let of_models = models.iter().flat_map(|model| match model {
            ModelFile::Program(program) => &program.constants[..],
            ModelFile::Explicit(_) => &[],
        });
        // A learned model has the values of the true model's constants built in.
        let is_built_in = |name: &str| {
            models.iter().any(|model| matches!(model, ModelFile::Explicit(it) if it.valuations.scope().constants().any(|(known, _)| known == name)))
        };
        let mut open = Constants::default();
        sweep[0]
            .iter()
            .filter(|(name, _)| !is_built_in(name))
            .for_each(|(name, value)| open.insert(name, value));
        open.check_declared(of_models.chain(&properties.constants))?;
        Ok(sweep)
    }

    /// As [`Self::sweep`], for a command that makes one thing.
    pub(super) fn single(
        &self,
        models: &[&ModelFile],
        properties: &PropertyFile,
    ) -> Result<Constants> {
        match <[_; 1]>::try_from(self.sweep(models, properties)?) {
            Ok([constants]) => Ok(constants),
            Err(_) => wrong_usage("this command takes one value for each constant, not a range"),
        }
    }
}

fn constants(text: &str) -> Result<String> {
    Constants::sweep(&[text.to_owned()]).map(|_| text.to_owned())
}

#[derive(Args)]
#[command(next_help_heading = "Sampling")]
pub(super) struct SampleOptions {
    /// The labels and variables that a trace shows [default: the labels, the properties' atoms, and
    /// as few variables as make the model deterministic]
    #[arg(long, value_name = "A,B")]
    pub observe: Vec<String>,
    /// The number of outputs to simulate, such as 5000, 200k or 1m [default: 1m; for an MDP 5m]
    #[arg(long, value_name = "N", value_parser = count, value_delimiter = ',')]
    symbols: Vec<u64>,
    /// The number of traces to simulate, in place of --symbols
    #[arg(long, value_name = "N", value_parser = count, value_delimiter = ',', conflicts_with = "symbols")]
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
            ([], []) if kind == ModelKind::Mdp => vec![Size::Symbols(DEFAULT_MDP_SYMBOLS)],
            ([], []) => vec![Size::Symbols(DEFAULT_SYMBOLS)],
            ([], traces) => traces.iter().copied().map(Size::Traces).collect(),
            (symbols, _) => symbols.iter().copied().map(Size::Symbols).collect(),
        }
    }

    pub(super) fn seeds(&self) -> Vec<u64> {
        self.seed.iter().cloned().flatten().collect()
    }

    pub(super) fn length(&self, simulator: &Simulator<'_>) -> Result<Length> {
        match self.stop {
            Some(stop) => Ok(Length::geometric(stop)),
            None => simulator.suitable_length(),
        }
    }

    /// For a command that makes one sample.
    pub(super) fn sampling(&self, simulator: &Simulator<'_>) -> Result<Sampling> {
        Ok(Sampling {
            size: only(self.sizes(simulator.kind()), "sample size"),
            seed: only(self.seeds(), "seed"),
            length: self.length(simulator)?,
        })
    }
}

fn only<T>(values: Vec<T>, what: &str) -> T {
    match <[_; 1]>::try_from(values) {
        Ok([value]) => value,
        Err(_) => wrong_usage(&format!(
            "this command takes one {what}; only `run` takes a list"
        )),
    }
}

/// One seed, or a range such as `1:8`.
fn seeds(text: &str) -> Result<RangeInclusive<u64>, String> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    match (first.trim().parse::<u64>(), last.trim().parse::<u64>()) {
        (Ok(first), Ok(last)) if first <= last && last - first < MAX_CELLS as u64 => {
            Ok(first..=last)
        }
        _ => Err(format!(
            "expected a whole number, or a rising range of at most {MAX_CELLS}, such as 1:8"
        )),
    }
}

/// A positive whole number, perhaps with `k`, `m` or `g` for thousands, millions or billions.
pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let suffixes = [('k', 1e3), ('m', 1e6), ('g', 1e9)];
    let scaled = suffixes
        .iter()
        .find_map(|&(suffix, scale)| Some((text.strip_suffix(suffix)?, scale)));
    let (digits, scale) = scaled.unwrap_or((&text, 1.0));
    let number = digits.parse::<f64>().map(|number| number * scale);
    match number {
        Ok(number) if (1.0..=1e15).contains(&number) && (number - number.round()).abs() < 1e-6 => {
            Ok(number.round() as u64)
        }
        _ => Err("expected a positive whole number, such as 5000, 200k or 1.5m"),
    }
}

pub(super) fn probability(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a number from 0 to 1")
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

    pub(super) fn explore(&self, rewards: WantedRewards) -> ExploreOptions {
        ExploreOptions {
            state_limit: self.max_states as usize,
            rewards,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_take_suffixes() {
        let counts = ["7", "200k", "1.1M", "1e6", "2_000"].map(|text| count(text).unwrap());
        assert_eq!(counts, [7, 200_000, 1_100_000, 1_000_000, 2000]);
        assert!(
            ["0", "-1", "1.5", "k", "nan", "inf", "1,000"]
                .iter()
                .all(|text| count(text).is_err())
        );
    }
}
