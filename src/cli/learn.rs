//! `tracemark learn`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::arguments::{CheckerOptions, MethodOptions, PropertyOptions, SeededIntervalOptions};
use super::outputs;
use super::results::{Format, Results, swept_cells};
use crate::diagnostic::Result;
use crate::evaluate::rivals;
use crate::files;
use crate::learn::learn;
use crate::pipeline::{Outcome, Question, add_intervals};
use crate::progress::{Progress, Silent};
use crate::syntax::{Expr, ExprKind};
use crate::trace::{self, ReadOptions};

/// Learn a model from traces or logs, and answer properties on it
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark learn log.csv --property 'P=? [ F \"failed\" ]' -o model.pm -o model.html
  tracemark learn traces.txt --kind mdp --ends cut --method alergia --epsilon 0.05 -o model.dot")]
pub(super) struct Arguments {
    /// Files of traces or events, perhaps compressed; - is standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the model, by extension: .pm .nm .sm .dot .tra .drn .json .svg .html; may be
    /// repeated [default: standard output, if nothing else goes there]
    #[arg(short, long = "output", value_name = "FILE", value_parser = outputs::model_path)]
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
        outputs::protect(
            self.traces
                .iter()
                .map(PathBuf::as_path)
                .chain(self.properties.paths(None)),
            &self.outputs,
        )?;
        let properties = self.properties.read(None)?;
        let sweep = self.properties.sweep(&[], &properties)?;
        let options = ReadOptions {
            expects_choices: properties
                .properties
                .iter()
                .any(|property| optimises(&property.expr))
                || self.outputs.iter().any(|path| {
                    files::format_extension(path).is_some_and(|extension| extension == "nm")
                }),
            ..self.reading.clone()
        };
        let (traces, reading) = trace::read(&self.traces, &options, progress)?;
        let model = learn(&traces, &method, progress)?;

        let mut results = Results::default();
        results.reading(&reading);
        results.field("symbols", traces.symbol_count());
        results.field("traces", traces.len());
        results.fact("method", method);
        results.field("method", method.to_string());
        results.model("learned model", "", &model);
        results.gaps(&model);
        results.fit(&model, &traces);
        let questions = sweep
            .iter()
            .map(|constants| Question::all(&properties, constants, model.valuations.scope()));
        let questions: Vec<_> = questions.flatten_ok().try_collect()?;
        let mut outcomes = Outcome::all(
            &questions,
            engine.answer(&model, None, &questions, progress)?,
        );
        if let Some(seed) = self.intervals.seed_if_wanted() {
            let rivals = || rivals(&traces, |half| learn(half, &method, &Silent));
            add_intervals(&mut outcomes, &model, rivals, seed, progress)?;
        }
        results.advice(&model, &outcomes);
        for (constants, outcomes) in sweep
            .iter()
            .zip(outcomes.chunks(properties.properties.len().max(1)))
        {
            results.add(&swept_cells(&sweep, constants), outcomes);
        }

        let stdout = [PathBuf::from("-")];
        let is_all_there_is =
            self.outputs.is_empty() && properties.properties.is_empty() && format == Format::Table;
        let paths = if is_all_there_is {
            &stdout
        } else {
            &self.outputs[..]
        };
        let title = self
            .traces
            .iter()
            .map(|path| files::input_name(path.file_name().map_or(path, AsRef::as_ref)))
            .join(", ");
        let written = outputs::write_model(
            paths,
            &title,
            &model,
            &Question::askable(&questions),
            &mut results,
        )?;
        outputs::mention(&written, &mut results);
        Ok(results)
    }
}

/// Whether a property has `Pmin`, `Rmax` or the like.
fn optimises(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Query(query) if query.optimum.is_some())
        || expr.children().any(optimises)
}
