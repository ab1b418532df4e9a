//! `tracemark run`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{
    CheckerOptions, IntervalOptions, MethodOptions, PropertyOptions, SampleOptions,
};
use super::outputs;
use super::results::{Format, Results};
use super::simulate::write_sample;
use crate::diagnostic::Result;
use crate::explore::WantedRewards;
use crate::export::prism_extension;
use crate::files;
use crate::import::open_model;
use crate::pipeline::{Experiment, Subject, Truth};
use crate::progress::Progress;
use crate::trace::WriteOptions;

/// Simulate a model, learn from the traces, and tabulate true against learned values
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark run retry.pm retry.props
  tracemark run slot.nm slot.props --const r=3 --symbols 500k --out results")]
pub(super) struct Arguments {
    /// The true model, in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// A file of properties
    #[arg(required_unless_present_any = ["files", "texts"])]
    props: Option<PathBuf>,
    /// A folder for the traces, the learned model, the results and a report
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Where else to write the learned model, by extension; may be repeated
    #[arg(short, long = "output", value_name = "FILE", value_parser = outputs::model_path)]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    sample: SampleOptions,
    #[command(flatten)]
    method: MethodOptions,
    #[command(flatten)]
    checker: CheckerOptions,
    #[command(flatten)]
    intervals: IntervalOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        let (method, engine) = (self.method.method(), self.checker.engine()?);
        let file = open_model(&self.model)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self.properties.single(&[&file], &properties)?;
        let subject = Subject::new(&self.model, &file, &constants)?;
        let truth = Truth::new(
            subject,
            &properties,
            &self.checker.explore(WantedRewards::All),
            &engine,
            progress,
        )?;
        let mut paths = self.outputs.clone();
        if let Some(folder) = &self.out {
            let prism = format!("learned.{}", prism_extension(truth.model.kind));
            paths.extend(
                [&prism, "learned.dot", "learned.json", "report.html"]
                    .map(|name| folder.join(name)),
            );
        }
        outputs::protect(
            self.properties
                .paths(self.props.as_deref())
                .chain([&*self.model]),
            &paths,
        )?;
        let experiment = Experiment::new(truth, &self.sample.observe)?;
        let simulator = experiment.simulator()?;
        let sampling = self.sample.sampling(&simulator)?;
        let mut trial = experiment.trial(&sampling, &method, progress)?;
        if self.intervals.are_wanted() {
            experiment.add_intervals(&mut trial, &method, progress)?;
        }

        let mut results = Results::default();
        results.field("model", self.model.display().to_string());
        results.field("constants", constants.to_string());
        results.model("true model", "", &experiment.truth.model);
        results.observation(&experiment.chosen);
        results.sample(&sampling, trial.traces.len(), trial.traces.symbol_count());
        results.fact("method", method);
        results.field("method", method.to_string());
        results.model("learned model", "learned_", &trial.learned);
        results.gaps(&trial.learned);
        results.fit(&trial.learned, &trial.traces);
        results.advice(&trial.learned, &trial.outcomes);
        results.errors(&trial.outcomes);
        results.add(&[], &trial.outcomes);

        let asked: Vec<_> = trial
            .outcomes
            .iter()
            .filter_map(|it| it.question.property.clone().ok())
            .collect();
        let title = format!(
            "Learning {} {constants}",
            self.model.file_name().unwrap_or_default().display()
        );
        let mut written = outputs::write_model(
            &paths,
            title.trim_end(),
            &trial.learned,
            &asked,
            &mut results,
        )?;
        if let Some(folder) = &self.out {
            write_sample(
                &simulator,
                &sampling,
                &folder.join("traces.txt"),
                &WriteOptions::default(),
                progress,
            )?;
            files::write(&folder.join("results.csv"), |out| {
                results.write(Format::Csv, out)
            })?;
            // This file comes last, so that it marks a finished run.
            files::write(&folder.join("results.json"), |out| {
                results.write(Format::Json, out)
            })?;
            written.retain(|path| !path.starts_with(folder));
            written.push(folder.clone());
        }
        outputs::mention(&written, &mut results);
        Ok(results)
    }
}
