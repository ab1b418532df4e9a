//! `tracemark simulate`

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::arguments::{KindOption, PropertyOptions, SampleOptions};
use super::outputs;
use super::results::{Format, Results};
use crate::diagnostic::Result;
use crate::files;
use crate::observe::Chosen;
use crate::pipeline::{Engine, Question, Subject, write_sample};
use crate::progress::Progress;
use crate::simulate::Simulator;
use crate::trace::WriteOptions;

/// Write traces of a model
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark simulate retry.pm --traces 5
  tracemark simulate cluster.sm --const N=4 --observe left,right --stop 0.02 -o traces.txt.gz")]
pub(super) struct Arguments {
    /// A model in the PRISM language, or a .dot, .tra, .drn or .json file
    model: PathBuf,
    /// A file of properties, whose atoms the traces show too
    props: Option<PathBuf>,
    /// Where to write the traces, by extension; may be repeated
    #[arg(short, long = "output", value_name = "FILE", default_value = "-")]
    outputs: Vec<PathBuf>,
    #[command(flatten)]
    writing: WriteOptions,
    #[command(flatten)]
    kind: KindOption,
    #[command(flatten)]
    properties: PropertyOptions,
    #[command(flatten)]
    sample: SampleOptions,
}

impl Arguments {
    pub(super) fn execute(&self, format: Format, progress: &dyn Progress) -> Result<Results> {
        let inputs = self.properties.paths(self.props.as_deref());
        outputs::protect(inputs.chain([&*self.model]), &self.outputs)?;
        let file = self.kind.open(&self.model, &Engine::Builtin)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let constants = self.properties.single(&[&file], &properties)?;
        let subject = Subject::new(&self.model, &file, &constants)?;
        let questions = subject.questions(&properties)?;
        let write =
            |simulator: &Simulator<'_>, chosen: &Chosen| self.write(simulator, chosen, progress);
        let mut results =
            subject.with_simulator(&self.sample.observe, &Question::askable(&questions), write)?;
        for question in &questions {
            if let Err(error) = &question.property {
                results.note(format!(
                    "the traces show no atom of {}: {error}",
                    question.text
                ));
            }
        }
        if format == Format::Csv && self.writing.trace_format.is_none() && results.has_used_stdout {
            results.note("`--format` is for results; `--trace-format csv` writes an event table");
        }
        Ok(results)
    }

    fn write(
        &self,
        simulator: &Simulator<'_>,
        chosen: &Chosen,
        progress: &dyn Progress,
    ) -> Result<Results> {
        let sampling = self.sample.sampling(simulator)?;
        let mut size = (0, 0);
        for path in self.outputs.iter().unique() {
            size = write_sample(simulator, &sampling, path, &self.writing, progress)?;
        }

        let mut results = Results::default();
        results.field("kind", simulator.kind());
        results.observation(chosen);
        results.sample(&sampling, size.0, size.1);
        let (streams, written): (Vec<_>, Vec<_>) = self
            .outputs
            .iter()
            .cloned()
            .partition(|path| files::is_standard_stream(path));
        results.has_used_stdout = !streams.is_empty();
        outputs::mention(&written, &mut results);
        Ok(results)
    }
}
