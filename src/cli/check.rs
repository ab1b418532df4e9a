//! `tracemark check`

use std::path::PathBuf;

use clap::Args;

use super::arguments::{CheckerOptions, KindOption, PropertyOptions};
use super::results::{Format, Results, swept_cells};
use super::{outputs, values, wrong_usage};
use crate::diagnostic::Result;
use crate::pipeline::{ModelCache, Outcome, Question, Subject};
use crate::progress::Progress;

/// Check properties of a model
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark check slot.nm slot.props --const r=3
  tracemark check cluster.sm --const N=2:2:10 --property 'P=? [ F<=2 !\"minimum\" ]'
  tracemark check retry.pm -o retry.html -o retry.drn")]
pub(super) struct Arguments {
    /// A model in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// A file of properties; with none, the model's size is printed
    props: Option<PathBuf>,
    /// Where to write the model with its states listed, by extension: .pm .nm .sm .dot .tra .drn
    /// .json .svg .html; may be repeated
    #[arg(short, long = "output", value_name = "FILE", value_parser = values::model_path)]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    kind: KindOption,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    checker: CheckerOptions,
}

impl Arguments {
    pub(super) fn execute(&self, format: Format, progress: &dyn Progress) -> Result<Results> {
        let inputs = self.properties.paths(self.props.as_deref());
        outputs::protect(inputs.chain([&*self.model]), &self.outputs)?;
        let engine = self.checker.engine()?;
        let file = self.kind.open(&self.model, &engine)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let sweep = self.properties.sweep(&[&file], &properties)?;
        let (is_sweep, writes_model) = (sweep.len() > 1, !self.outputs.is_empty());
        if is_sweep && writes_model {
            wrong_usage("-o takes one model, and a range of constants gives several");
        }
        // With no properties the size is the result, which JSON has among its fields.
        let asks_size = properties.properties.is_empty() && (is_sweep || format != Format::Json);

        let mut results = Results::default();
        let mut models = ModelCache::new(self.checker.explore(), writes_model);
        for (index, constants) in sweep.iter().enumerate() {
            let subject = Subject::new(&self.model, &file, constants)?;
            let questions = subject.questions(&properties)?;
            let model = models.model(&subject, &questions, progress)?;
            if index == 0 {
                results.model(if is_sweep { "first model" } else { "model" }, "", model);
            }
            let mut leading = swept_cells(&sweep, constants);
            if is_sweep || asks_size {
                leading.push(("states".to_owned(), model.state_count().into()));
                leading.push(("transitions".to_owned(), model.transition_count().into()));
            }
            if asks_size {
                results.table.push(leading.clone());
            }
            let answers = engine.answer(model, Some(&subject), &questions, progress)?;
            results.add(&leading, &Outcome::all(&questions, answers));
            if writes_model {
                let (title, asked) = (
                    outputs::file_name(&self.model),
                    Question::askable(&questions),
                );
                let written =
                    outputs::write_model(&self.outputs, &title, model, &asked, &mut results)?;
                outputs::mention(&written, &mut results);
            }
        }
        Ok(results)
    }
}
