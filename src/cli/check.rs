//! `tracemark check`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{CheckerOptions, PropertyOptions};
use super::results::{Format, Results, swept_cells};
use crate::check::needs;
use crate::diagnostic::Result;
use crate::explore::WantedRewards;
use crate::import::open_model;
use crate::pipeline::{Outcome, Question, Subject};
use crate::progress::Progress;

/// Check properties of a model
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark check slot.nm slot.props --const r=3
  tracemark check cluster.sm --const N=2:2:10 --property 'P=? [ F<=2 !\"minimum\" ]'")]
pub(super) struct Arguments {
    /// A model in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// A file of properties; with none, the model's size is printed
    props: Option<PathBuf>,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    checker: CheckerOptions,
}

impl Arguments {
    pub(super) fn execute(&self, format: Format, progress: &dyn Progress) -> Result<Results> {
        let engine = self.checker.engine()?;
        let file = open_model(&self.model)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let sweep = self.properties.sweep(&[&file], &properties)?;
        let mut results = Results::default();
        let mut built = None;
        for constants in &sweep {
            let subject = Subject::new(&self.model, &file, constants)?;
            let questions = subject.questions(&properties)?;
            // A sweep over the properties' own constants needs the model only once.
            let key: Vec<_> = subject
                .scope()
                .constants()
                .map(|(_, value)| value)
                .collect();
            built.take_if(|(built_for, _)| *built_for != key);
            let (_, model) = match &mut built {
                Some(built) => built,
                missing => {
                    let rewards = Question::askable(&questions)
                        .iter()
                        .flat_map(|it| needs(it).rewards)
                        .collect();
                    let options = self.checker.explore(WantedRewards::Only(rewards));
                    missing.insert((key, subject.build(&options, progress)?))
                }
            };
            let mut leading = swept_cells(&sweep, constants);
            if constants == &sweep[0] {
                results.model(
                    if sweep.len() == 1 {
                        "model"
                    } else {
                        "first model"
                    },
                    "",
                    model,
                );
            }
            // With no properties the size is the result, which JSON has among its fields.
            let asks_size = questions.is_empty() && (sweep.len() > 1 || format != Format::Json);
            if sweep.len() > 1 || asks_size {
                leading.push(("states".to_owned(), model.state_count().into()));
                leading.push(("transitions".to_owned(), model.transition_count().into()));
            }
            if asks_size {
                results.table.push(leading.clone());
            }
            let answers = engine.answer(model, Some(&subject), &questions, progress)?;
            results.add(&leading, &Outcome::all(&questions, answers));
        }
        Ok(results)
    }
}
