//! `tracemark score`

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::Args;
use indicatif::HumanCount;
use itertools::Itertools;

use super::arguments::PropertyOptions;
use super::results::Results;
use crate::diagnostic::{Error, Result, counted};
use crate::evaluate::{Obstacle, Score, score};
use crate::explore::{ExploreOptions, WantedRewards};
use crate::import::open_model;
use crate::model::{Model, Outputs};
use crate::observe::{Chosen, reinterpret};
use crate::pipeline::{Question, Subject};
use crate::progress::Progress;
use crate::report::Cell;
use crate::syntax::Property;
use crate::trace::{self, Ends, ReadOptions, Reading, Traces};

/// Give each trace's likelihood under a model, and its most surprising step
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark score normal.json today.csv --worst 20
  tracemark score cluster.sm traces.txt --const N=4 --observe left,right --format csv")]
pub(super) struct Arguments {
    /// A model in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// Files of traces or events, perhaps compressed; - is standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// List only the N least likely traces, the least likely first [default: all, in order]
    #[arg(long, value_name = "N")]
    worst: Option<NonZeroUsize>,
    /// The labels and variables that the traces show [default: as their symbols suggest]
    #[arg(long, value_name = "A,B")]
    observe: Vec<String>,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        let file = open_model(&self.model)?;
        let properties = self.properties.read(None)?;
        let subject = Subject::new(
            &self.model,
            &file,
            &self.properties.single(&[&file], &properties)?,
        )?;
        let options = ExploreOptions {
            rewards: WantedRewards::Only(Vec::new()),
            ..Default::default()
        };
        let mut model = subject.build(&options, progress)?;
        let (traces, reading) = self.read(&model, progress)?;

        let mut results = Results::default();
        results.model("model", "", &model);
        if model.outputs.is_none() || !self.observe.is_empty() {
            let asked = Question::askable(&subject.questions(&properties)?);
            let outputs = self.observed(&model, &asked, &traces, &mut results)?;
            model.to_mut().outputs = Some(outputs);
        }
        let scores =
            score(&model, &traces, progress).map_err(|error| error.in_file(&self.model))?;
        results.reading(&reading);
        summarise(&scores, &mut results);

        let mut listed = (0..scores.len()).collect_vec();
        if let Some(worst) = self.worst {
            listed.sort_by(|&a, &b| {
                scores[a]
                    .log_likelihood
                    .total_cmp(&scores[b].log_likelihood)
            });
            listed.truncate(worst.get());
        }
        for index in listed {
            results
                .table
                .push(row(index, &scores[index], &model, &traces, &reading));
        }
        Ok(results)
    }

    /// Reads the traces as being of the model's kind, with ends that are events if its own are.
    fn read(&self, model: &Model, progress: &dyn Progress) -> Result<(Traces, Reading)> {
        let has_end = model
            .outputs
            .as_ref()
            .is_some_and(|outputs| outputs.end.is_some());
        let ends = match (self.reading.ends, has_end) {
            (Ends::Final, false) => {
                let error = Error::new(
                    "the model has no end of a trace, so `--ends final` cannot be scored",
                );
                return Err(error
                    .in_file(&self.model)
                    .help("learn it with `--ends final`"));
            }
            (Ends::Cut, _) | (_, false) => Ends::Cut,
            (_, true) => Ends::Final,
        };
        let kind = self.reading.kind.or(Some(model.kind));
        let options = ReadOptions {
            kind,
            ends,
            keeps_odd_lines: true,
            ..self.reading.clone()
        };
        let (traces, mut reading) = trace::read(&self.traces, &options, progress)?;
        if self.reading.ends == Ends::Auto {
            reading.ends_reason = "as in the model";
        }
        Ok((traces, reading))
    }

    /// The symbols of the model's states: as `simulate` would choose them, unless the traces have
    /// others that the model's labels and variables explain.
    fn observed(
        &self,
        model: &Model,
        asked: &[Property],
        traces: &Traces,
        results: &mut Results,
    ) -> Result<Outputs> {
        let symbols = traces
            .output_names
            .iter()
            .map(|(_, name)| name)
            .collect_vec();
        let known = |outputs: &Outputs| {
            symbols
                .iter()
                .filter(|name| outputs.names.find(name).is_some())
                .count()
        };
        let mut observation = Chosen::new(model, &self.observe, asked)?.observation;
        let mut outputs = observation.outputs(model)?;
        if self.observe.is_empty()
            && known(&outputs) < symbols.len()
            && let Ok(Some(suggested)) = reinterpret(model, &symbols)
        {
            observation = suggested;
            outputs = observation.outputs(model)?;
        }
        if known(&outputs) == 0 {
            let (ours, theirs) = (
                outputs
                    .names
                    .iter()
                    .map(|(_, name)| name)
                    .take(3)
                    .join("`, `"),
                symbols[0].escape_debug(),
            );
            return Err(Error::new(format!(
                "its states show symbols such as `{ours}`, and none that the traces \
                     have, such as `{theirs}`"
            ))
            .in_file(&self.model)
            .help("say with `--observe` which labels and variables the traces show"));
        }
        results.fact("observed", &observation);
        results.field("observed", observation.names());
        Ok(outputs)
    }
}

fn summarise(scores: &[Score], results: &mut Results) {
    let possible = || scores.iter().filter(|score| score.obstacle.is_none());
    let impossible = scores.len() - possible().count();
    let share = 100.0 * impossible as f64 / scores.len() as f64;
    results.fact(
        "impossible",
        format!(
            "{} of {} ({share:.1}%)",
            HumanCount(impossible as u64),
            counted(scores.len(), "trace")
        ),
    );
    let total: f64 = possible().map(|score| score.log_likelihood).sum();
    let mean = (impossible < scores.len()).then(|| total / (scores.len() - impossible) as f64);
    if let Some(mean) = mean {
        results.fact(
            "log-likelihood",
            format!("{} on average over the possible traces", Cell::from(mean)),
        );
    }
    results.field("traces", scores.len());
    results.field("impossible", impossible);
    results.field("mean_log_likelihood", mean);
}

fn row(
    index: usize,
    score: &Score,
    model: &Model,
    traces: &Traces,
    reading: &Reading,
) -> [(&'static str, Cell); 12] {
    let (trace, origin) = (traces.get(index), reading.origin(index));
    let end = model
        .outputs
        .as_ref()
        .and_then(|outputs| Some(outputs.names.name(outputs.end.as_ref()?.symbol)));
    let symbol = trace
        .outputs
        .get(score.step)
        .map(|&output| traces.output_names.name(output));
    let before = score.step.checked_sub(1);
    let input = before.and_then(|before| trace.inputs.get(before));
    let cause = score.obstacle.map(|obstacle| match obstacle {
        Obstacle::UnknownOutput => "unknown symbol",
        Obstacle::MisplacedOutput => "symbol out of place",
        Obstacle::Input => "input not offered",
        Obstacle::End => "cannot end here",
    });
    [
        ("trace", (index + 1).into()),
        (
            "file",
            (reading.files.len() > 1).then_some(origin.file).into(),
        ),
        ("line", origin.line.into()),
        ("case", origin.case.map(Cow::into_owned).into()),
        ("length", trace.outputs.len().into()),
        ("log_likelihood", score.log_likelihood.into()),
        ("step", score.step.into()),
        (
            "input",
            input.map(|&input| traces.input_names.name(input)).into(),
        ),
        (
            "delay",
            before
                .and_then(|before| trace.delays.get(before))
                .copied()
                .into(),
        ),
        ("symbol", symbol.or(end).into()),
        ("step_probability", score.step_log_probability.exp().into()),
        ("impossible", cause.into()),
    ]
}
