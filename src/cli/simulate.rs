//! `tracemark simulate`

use std::path::{Path, PathBuf};

use clap::Args;

use super::arguments::{PropertyOptions, SampleOptions};
use super::outputs;
use super::results::Results;
use crate::diagnostic::Result;
use crate::files;
use crate::import::open_model;
use crate::observe::Chosen;
use crate::pipeline::{Question, Subject};
use crate::progress::Progress;
use crate::simulate::{Sampling, Simulator};
use crate::trace::{Encoder, Traces, WriteOptions, Writer};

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
    properties: PropertyOptions,
    #[command(flatten)]
    sample: SampleOptions,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        outputs::protect(
            self.properties
                .paths(self.props.as_deref())
                .chain([&*self.model]),
            &self.outputs,
        )?;
        let file = open_model(&self.model)?;
        let properties = self.properties.read(self.props.as_deref())?;
        let subject = Subject::new(
            &self.model,
            &file,
            &self.properties.single(&[&file], &properties)?,
        )?;
        let asked = Question::askable(&subject.questions(&properties)?);
        subject.with_simulator(&self.sample.observe, &asked, |simulator, chosen| {
            self.write(simulator, chosen, progress)
        })
    }

    fn write(
        &self,
        simulator: &Simulator<'_>,
        chosen: &Chosen,
        progress: &dyn Progress,
    ) -> Result<Results> {
        let sampling = self.sample.sampling(simulator)?;
        let mut size = (0, 0);
        for path in &self.outputs {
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

/// Simulates straight into a file. Gives the number of traces and of symbols.
pub(super) fn write_sample(
    simulator: &Simulator<'_>,
    sampling: &Sampling,
    path: &Path,
    options: &WriteOptions,
    progress: &dyn Progress,
) -> Result<(usize, usize)> {
    let encoder = Encoder::new(path, options, simulator.kind())?;
    let mut size = (0, 0);
    files::write(path, |out| {
        let mut writer = Writer::new(encoder, out)?;
        let encode = |batch: Traces, first| {
            Ok((
                batch.len(),
                batch.symbol_count(),
                encoder.encode(&batch, first)?,
            ))
        };
        simulator.stream(sampling, progress, encode, |(traces, symbols, encoded)| {
            size = (size.0 + traces, size.1 + symbols);
            writer.push(&encoded)
        })?;
        writer.finish()
    })?;
    Ok(size)
}
