//! `tracemark learn`

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;

use super::arguments::{CheckerOptions, MethodOptions, PropertyOptions, SeededIntervalOptions};
use super::results::{Format, Results, swept_cells};
use super::{outputs, values};
use crate::diagnostic::Result;
use crate::files;
use crate::pipeline::{Learned, Question, asks_about_choices};
use crate::progress::Progress;
use crate::trace::{self, ReadOptions};

/// The extensions that PRISM and Storm give to files of properties.
const PROPERTY_EXTENSIONS: [&str; 4] = ["props", "pctl", "csl", "prctl"];

/// Learn a model from traces or logs, and answer properties on it
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark learn log.csv --property 'P=? [ F \"failed\" ]' -o model.pm -o model.html
  tracemark learn traces.txt --kind mdp --ends cut --method alergia --epsilon 0.05 -o model.dot")]
pub(super) struct Arguments {
    /// Files of traces or events, perhaps compressed; - is standard input. A .props, .pctl or .csl
    /// file counts as --props
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the model, by extension: .pm .nm .sm .dot .tra .drn .json .svg .html; may be
    /// repeated [default: standard output, if nothing else goes there]
    #[arg(short, long = "output", value_name = "FILE", value_parser = values::model_path)]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten, next_help_heading = "Reading")]
    reading: ReadOptions,
    #[command(flatten)]
    checker: CheckerOptions,
    #[command(flatten)]
    intervals: SeededIntervalOptions,
}

impl Arguments {
    pub(super) fn execute(&self, format: Format, progress: &dyn Progress) -> Result<Results> {
        let (method, engine) = (self.method.method(), self.checker.engine()?);
        let inputs = self.traces.iter().map(PathBuf::as_path);
        outputs::protect(self.properties.paths(inputs), &self.outputs)?;
        let (props, logs): (Vec<_>, Vec<_>) = self.traces.iter().cloned().partition(|path| {
            self.reading.trace_format.is_none() && has_extension(path, &PROPERTY_EXTENSIONS)
        });
        let properties = self.properties.read(props.iter().map(PathBuf::as_path))?;
        let sweep = self.properties.sweep(&[], &properties)?;
        let options = ReadOptions {
            expects_choices: asks_about_choices(&properties)
                || self.outputs.iter().any(|path| has_extension(path, &["nm"])),
            ..self.reading.clone()
        };
        let (traces, reading) = trace::read(&logs, &options, progress)?;
        let learned = Learned::new(traces, method, progress)?;
        let (traces, model) = (learned.traces(), learned.model());
        let questions: Vec<_> = sweep
            .iter()
            .map(|constants| Question::all(&properties, constants, model.valuations.scope()))
            .flatten_ok()
            .try_collect()?;
        let outcomes = learned.answer(
            &questions,
            &engine,
            self.intervals.seed_if_wanted(),
            progress,
        )?;

        let mut results = Results::default();
        results.reading(&reading);
        results.field("symbols", traces.symbol_count());
        results.field("traces", traces.len());
        results.learning(method, "", model, traces);
        results.advice(model, &outcomes);
        let of_each = outcomes.chunks(properties.properties.len().max(1));
        for (constants, outcomes) in sweep.iter().zip(of_each) {
            results.add(&swept_cells(&sweep, constants), outcomes);
        }

        let mut paths = self.outputs.clone();
        if paths.is_empty() && outcomes.is_empty() && format != Format::Json {
            paths.push("-".into());
        }
        let title = logs.iter().map(|path| outputs::file_name(path)).join(", ");
        let asked = Question::askable(&questions);
        let written = outputs::write_model(&paths, &title, model, &asked, &mut results)?;
        outputs::mention(&written, &mut results);
        Ok(results)
    }
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    files::format_extension(path).is_some_and(|it| extensions.contains(&it.as_str()))
}
