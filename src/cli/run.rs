//! `tracemark run`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{
    CheckerOptions, IntervalOptions, KindOption, MethodOptions, PropertyOptions, SampleOptions,
};
use super::results::{Format, Results};
use super::values::{MAX_CELLS, folder, model_path};
use super::{merge, outputs, wrong_usage};
use crate::diagnostic::{Error, Result};
use crate::export::prism_extension;
use crate::files;
use crate::ids::ModelKind;
use crate::pipeline::{Experiment, Subject, Trial, Truth, trace_length, write_sample};
use crate::progress::{Progress, Silent};
use crate::semantics::Constants;
use crate::simulate::Sampling;
use crate::study::{Common, Job, Point, Record, Runner};
use crate::trace::WriteOptions;

/// Simulate a model, learn from the traces, and tabulate true against learned values
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark run retry.pm retry.props
  tracemark run slot.nm slot.props --const r=3 --symbols 500k --out results

A study: --symbols, --traces, --seed, --method and --epsilon take lists, and --const ranges.
Each combination is a cell. With --out, the same command again computes only the missing cells.
  tracemark run slot.nm slot.props --const r=3:5 --symbols 20k,200k --seed 1:8 \\
      --method evidence,alergia --out study")]
pub(super) struct Arguments {
    /// The true model, in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// A file of properties; or else use --property
    #[arg(required_unless_present_any = ["files", "texts"])]
    props: Option<PathBuf>,
    /// A folder for the traces, the learned model, the results and a report
    #[arg(long, value_name = "DIR", value_parser = folder)]
    out: Option<PathBuf>,
    /// Keep a finished run in --out that has the same settings, as a study always does
    #[arg(long, requires = "out", conflicts_with = "outputs")]
    resume: bool,
    /// Where else to write the learned model, by extension; may be repeated
    #[arg(short, long = "output", value_name = "FILE", value_parser = model_path)]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    kind: KindOption,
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
    pub(super) fn execute(&self, format: Format, progress: &dyn Progress) -> Result<Results> {
        let (methods, engine) = (self.method.methods(), self.checker.engine()?);
        let file = self.kind.open(&self.model, &engine)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let sweep = self.properties.sweep(&[&file], &properties)?;
        let (sizes, seeds) = (self.sample.sizes(file.kind()), self.sample.seeds());
        let counts = [sweep.len(), sizes.len(), methods.len(), seeds.len()];
        if counts.into_iter().fold(1, usize::saturating_mul) > MAX_CELLS {
            wrong_usage(&format!("a study has at most {MAX_CELLS} cells"));
        }
        let points = Point::grid(&sizes, &methods, &seeds);
        let observe = &self.sample.observe;
        let common = Common {
            stop: self.sample.stop,
            checker: self.checker.name(),
            intervals: self.intervals.are_wanted(),
            ..Common::new(
                &outputs::file_name(&self.model),
                &file,
                &properties.to_string(),
                observe,
            )?
        };
        let prepare = |constants: &Constants| {
            let subject = Subject::new(&self.model, &file, constants)?;
            let options = self.checker.explore();
            let truth = Truth::new(subject, &properties, &options, &engine, progress)?;
            Experiment::new(truth, observe)
        };

        if let ([constants], &[point]) = (&sweep[..], &points[..]) {
            let job = Job::new(&common, constants, point, self.out.clone());
            if let Some(record) = self.resume.then(|| job.finished()).flatten() {
                return Ok(recalled(&record));
            }
            let experiment = prepare(constants)?;
            let results = self.cell(&experiment, &job, progress)?;
            job.finish(results.to_json())?;
            return Ok(results);
        }

        if !self.outputs.is_empty() {
            wrong_usage("-o takes one model, and a study learns many: use --out");
        }
        merge::protect_cell(self.out.as_deref())?;
        let mut runner = Runner::new(common, self.out.as_deref());
        for constants in &sweep {
            let measure = |experiment: &Experiment<'_>, job: &Job| {
                Ok(self.cell(experiment, job, &Silent)?.to_json())
            };
            runner.run(constants, &points, progress, || prepare(constants), measure)?;
        }
        merge::present(
            &runner.finish(),
            self.out.as_deref(),
            format,
            Results::default(),
        )
    }

    /// Computes one cell, and writes all its files but the last.
    fn cell(
        &self,
        experiment: &Experiment<'_>,
        job: &Job,
        progress: &dyn Progress,
    ) -> Result<Results> {
        let Point { size, method, seed } = job.point;
        let paths = self.model_paths(job, experiment.truth.model.kind);
        let inputs = self.properties.paths(self.props.as_deref());
        outputs::protect(inputs.chain([&*self.model]), &paths)?;
        let simulator = experiment.simulator()?;
        let length = trace_length(&simulator, self.sample.stop)?;
        let sampling = Sampling { size, length, seed };
        let mut trial = experiment.trial(&sampling, &method, progress)?;
        if self.intervals.are_wanted() {
            experiment.add_intervals(&mut trial, &method, progress)?;
        }
        let mut results = self.summarise(experiment, job, &sampling, &trial);

        let questions = trial.outcomes.iter().map(|outcome| &outcome.question);
        let asked: Vec<_> = questions.flat_map(|it| it.property.clone()).collect();
        let constants = experiment.truth.subject.constants();
        let title = format!("Learning {} {constants}", outputs::file_name(&self.model));
        job.mark_unfinished()?;
        let mut written = outputs::write_model(
            &paths,
            title.trim_end(),
            &trial.learned,
            &asked,
            &mut results,
        )?;
        if let Some(folder) = &job.folder {
            let (traces, options) = (folder.join("traces.txt"), WriteOptions::default());
            write_sample(&simulator, &sampling, &traces, &options, progress)?;
            files::write(&folder.join("results.csv"), |out| {
                results.write(Format::Csv, out)
            })?;
            written.retain(|path| !path.starts_with(folder));
            written.push(folder.clone());
        }
        outputs::mention(&written, &mut results);
        Ok(results)
    }

    /// Where the learned model of a cell goes.
    fn model_paths(&self, job: &Job, kind: ModelKind) -> Vec<PathBuf> {
        let prism = format!("learned.{}", prism_extension(kind));
        let names = [&prism, "learned.dot", "learned.json", "report.html"];
        let in_folder = job
            .folder
            .iter()
            .flat_map(|it| names.map(|name| it.join(name)));
        self.outputs.iter().cloned().chain(in_folder).collect()
    }

    fn summarise(
        &self,
        experiment: &Experiment<'_>,
        job: &Job,
        sampling: &Sampling,
        trial: &Trial,
    ) -> Results {
        let mut results = Results::default();
        results.field("model", self.model.display().to_string());
        results.field(
            "constants",
            experiment.truth.subject.constants().to_string(),
        );
        results.field("settings", &job.settings);
        results.model("true model", "", &experiment.truth.model);
        results.observation(&experiment.chosen);
        results.sample(sampling, trial.traces.len(), trial.traces.symbol_count());
        results.learning(job.point.method, "learned_", &trial.learned, &trial.traces);
        results.advice(&trial.learned, &trial.outcomes);
        results.errors(&trial.outcomes);
        results.add(&[], &trial.outcomes);
        results
    }
}

/// The results of a run that was finished earlier.
fn recalled(record: &Record) -> Results {
    let mut results = Results::default();
    results.fact("kept", "a finished run with the same settings");
    for (name, value) in &record.fields {
        if !["version", "notes", "results"].contains(&name.as_str()) {
            results.field(name, value);
        }
    }
    record.notes().for_each(|note| results.note(note));
    record.rows().for_each(|row| results.table.push(row));
    record.errors().for_each(|it| results.fail(Error::new(it)));
    results
}
