//! `tracemark compare`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{CheckerOptions, PropertyOptions, SeededIntervalOptions};
use super::results::Results;
use crate::diagnostic::{Error, Result};
use crate::explore::WantedRewards;
use crate::import::open_model;
use crate::pipeline::{Subject, Truth, add_intervals};
use crate::progress::Progress;

/// Check a true and a learned model, and tabulate one against the other
#[derive(Args)]
#[command(after_help = "\
Example:
  tracemark simulate slot.nm --const r=3 -o traces.txt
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
        let (true_file, learned_file) = (open_model(&self.truth)?, open_model(&self.learned)?);
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self
            .properties
            .single(&[&true_file, &learned_file], &properties)?;
        let options = self.checker.explore(WantedRewards::All);
        let subject = Subject::new(&self.truth, &true_file, &constants)?;
        let truth = Truth::new(subject, &properties, &options, &engine, progress)?;
        let other = Subject::new(&self.learned, &learned_file, &constants)?;
        let mut learned = other.build(&options, progress)?.into_owned();
        let (true_kind, learned_kind) = (truth.model.kind, learned.kind);
        if true_kind != learned_kind {
            let error = Error::new(format!(
                "this model's kind is {learned_kind}, but the true one's is {true_kind}"
            ));
            return Err(error
                .in_file(&self.learned)
                .help(format!("learn it with `--kind {true_kind}`")));
        }

        let mut results = Results::default();
        results.model("true model", "", &truth.model);
        results.model("learned model", "learned_", &learned);
        let mut outcomes = truth.compare(&other, &mut learned, progress)?;
        if let Some(seed) = self.intervals.seed_if_wanted() {
            add_intervals(&mut outcomes, &learned, || Ok(Vec::new()), seed, progress)?;
        }
        results.advice(&learned, &outcomes);
        results.errors(&outcomes);
        results.add(&[], &outcomes);
        Ok(results)
    }
}
