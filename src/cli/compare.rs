//! `tracemark compare`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{CheckerOptions, KindOption, PropertyOptions, SeededIntervalOptions};
use super::results::Results;
use crate::diagnostic::Result;
use crate::pipeline::{Subject, Truth, add_intervals, open_as};
use crate::progress::Progress;

/// Check a true and a learned model, and tabulate one against the other
#[derive(Args)]
#[command(after_help = "\
Example:
  tracemark simulate slot.nm slot.props --const r=3 -o traces.txt
  tracemark learn traces.txt --kind mdp -o learned.json
  tracemark compare slot.nm learned.json slot.props --const r=3")]
pub(super) struct Arguments {
    /// The true model
    #[arg(value_name = "TRUE")]
    truth: PathBuf,
    /// The learned model; a .json file has the counts that intervals need
    learned: PathBuf,
    /// A file of properties
    #[arg(required_unless_present_any = ["files", "texts"])]
    props: Option<PathBuf>,
    /// The labels and variables that the traces showed [default: as the learned symbols suggest]
    #[arg(long, value_name = "A,B")]
    observe: Vec<String>,
    #[command(flatten)]
    kind: KindOption,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    checker: CheckerOptions,
    #[command(flatten)]
    intervals: SeededIntervalOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        let engine = self.checker.engine()?;
        let true_file = self.kind.open(&self.truth, &engine)?;
        let learned_file = open_as(&self.learned, None, &engine)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self
            .properties
            .single(&[&true_file, &learned_file], &properties)?;
        let options = self.checker.explore();
        let subject = Subject::new(&self.truth, &true_file, &constants)?;
        let truth = Truth::new(subject, &properties, &options, &engine, progress)?;
        let other = Subject::new(&self.learned, &learned_file, &constants)?;
        let mut learned = other.build(&options, progress)?.into_owned();

        let mut results = Results::default();
        results.model("true model", "", &truth.model);
        results.model("learned model", "learned_", &learned);
        let comparison = truth.compare(&other, &mut learned, &self.observe, progress)?;
        for label in comparison.missing_labels {
            results.note(format!(
                "the learned model has no label \"{label}\", so it never holds there"
            ));
        }
        let mut outcomes = comparison.outcomes;
        if let Some(seed) = self.intervals.seed_if_wanted() {
            add_intervals(&mut outcomes, &learned, || Ok([]), seed, progress)?;
        }
        results.advice(&learned, &outcomes);
        results.errors(&outcomes);
        results.add(&[], &outcomes);
        Ok(results)
    }
}
