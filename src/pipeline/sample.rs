//! The defaults of a sample, and a sample that goes straight to a file.

use std::path::Path;

use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::ModelKind;
use crate::progress::Progress;
use crate::simulate::{Length, Sampling, Simulator, Size};
use crate::trace::{Encoder, Traces, WriteOptions, Writer};

/// The size of a sample where none is given.
pub(crate) fn default_size(kind: ModelKind) -> Size {
    match kind {
        // Its best and worst schedulers seek out what random inputs seldom reach.
        ModelKind::Mdp => Size::Symbols(5_000_000),
        ModelKind::Dtmc | ModelKind::Ctmc => Size::Symbols(1_000_000),
    }
}

/// Traces that are cut with the chance `stop` or, without one, as suits the model.
pub(crate) fn trace_length(simulator: &Simulator<'_>, stop: Option<f64>) -> Result<Length> {
    match stop {
        Some(stop @ 0.0..=1.0) => Ok(Length::geometric(stop)),
        Some(stop) => Err(Error::new(format!("{stop} is no chance of a cut"))),
        None => simulator.suitable_length(),
    }
}

/// Simulates straight into a file. Gives the number of traces and of symbols.
pub(crate) fn write_sample(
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
