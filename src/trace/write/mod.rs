//! Writing traces, batch by batch.

mod encode;
mod spelling;

use std::fs::File;
use std::io::{self, Seek, Write};

use rustc_hash::FxHashSet;

pub use encode::{Batch, Encoder};

use crate::diagnostic::Result;

/// Writes batches in order, with what the format puts around them.
pub struct Writer<'a> {
    encoder: Encoder,
    out: &'a mut dyn Write,
    /// Holds the traces back while the header that counts them is unknown.
    spool: Option<File>,
    traces: usize,
    symbols: FxHashSet<String>,
}

impl<'a> Writer<'a> {
    /// Begins a file.
    pub fn new(encoder: Encoder, out: &'a mut dyn Write) -> Result<Self> {
        out.write_all(encoder.header().as_bytes())?;
        let spool = encoder.is_counted().then(tempfile::tempfile).transpose()?;
        Ok(Self {
            encoder,
            out,
            spool,
            traces: 0,
            symbols: FxHashSet::default(),
        })
    }

    /// Adds the next batch.
    pub fn push(&mut self, batch: &Batch) -> Result<()> {
        self.traces += batch.traces;
        self.symbols.extend(batch.symbols.iter().cloned());
        match &mut self.spool {
            Some(spool) => spool.write_all(&batch.bytes)?,
            None => self.out.write_all(&batch.bytes)?,
        }
        Ok(())
    }

    /// Ends the file.
    pub fn finish(self) -> Result<()> {
        if let Some(mut spool) = self.spool {
            writeln!(self.out, "{} {}", self.traces, self.symbols.len())?;
            spool.rewind()?;
            io::copy(&mut spool, self.out)?;
        }
        Ok(self.out.write_all(self.encoder.footer().as_bytes())?)
    }
}
