//! Writing traces, batch by batch.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;

use super::reading::quoted;
use super::{Format, Separator, Trace, Traces, WriteOptions};
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::{Alphabet, Id, ModelKind};

/// Turns batches of traces into the bytes of one format. Batches can be encoded in parallel.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    format: Format,
    separator: Separator,
    kind: ModelKind,
}

/// Encoded traces, ready for a [`Writer`].
#[derive(Clone, Debug)]
pub struct Batch {
    bytes: Vec<u8>,
    traces: usize,
    /// Only for the formats whose header counts them.
    symbols: Vec<String>,
}

impl Encoder {
    /// The encoder for the format that the options name, or else the extension of `path`.
    pub fn new(path: &Path, options: &WriteOptions, kind: ModelKind) -> Result<Self> {
        let by_extension = files::format_extension(path)
            .as_deref()
            .and_then(Format::of_extension);
        let format = options
            .trace_format
            .or(by_extension)
            .unwrap_or(Format::Lines);
        let (is_possible, separator) = match format {
            Format::PrismPath => (false, None),
            Format::Pairs | Format::Mealy => (kind == ModelKind::Mdp, None),
            Format::Abbadingo | Format::Pautomac => {
                (kind == ModelKind::Dtmc, Some(Separator::Space))
            }
            Format::Tsv => (true, Some(Separator::Tab)),
            _ => (true, None),
        };
        if !is_possible {
            return Err(Error::new(format!(
                "traces of kind {kind} cannot be written as {format}"
            ))
            .help("choose another extension or --trace-format"));
        }
        let separator = separator.or(options.separator).unwrap_or(Separator::Comma);
        Ok(Self {
            format,
            separator,
            kind,
        })
    }

    /// Encodes a batch, with `first` traces before it. Cases are numbered from 1.
    pub fn encode(&self, traces: &Traces, first: u64) -> Result<Batch> {
        if traces.kind() != self.kind {
            return Err(Error::new(format!("expected traces of kind {}", self.kind)));
        }
        let spellings = Spellings {
            outputs: self.spell_all(&traces.output_names)?,
            inputs: self.spell_all(&traces.input_names)?,
        };
        let mut bytes =
            Vec::with_capacity(traces.symbol_count() * spellings.room_a_step(self.kind));
        for (case, trace) in (first + 1..).zip(traces.iter()) {
            match self.format {
                Format::Csv | Format::Tsv => {
                    self.write_rows(case, trace, &spellings, &mut bytes)?
                }
                Format::Jsonl => self.write_objects(case, trace, &spellings, &mut bytes)?,
                Format::Xes => self.write_elements(case, trace, &spellings, &mut bytes)?,
                _ => self.write_line(trace, &spellings, &mut bytes)?,
            }
        }
        let symbols = if self.is_counted() {
            spellings.outputs
        } else {
            Vec::new()
        };
        Ok(Batch {
            bytes,
            traces: traces.len(),
            symbols,
        })
    }

    fn is_counted(&self) -> bool {
        matches!(self.format, Format::Abbadingo | Format::Pautomac)
    }

    fn spell_all<I: Id>(&self, names: &Alphabet<I>) -> Result<Vec<String>> {
        let spell = |(_, name): (I, &str)| {
            self.spell(name).ok_or_else(|| {
                Error::new(format!(
                    "the symbol {} cannot be written as {}",
                    quoted(name),
                    self.format
                ))
            })
        };
        names.iter().map(spell).collect()
    }

    /// A symbol as it stands in the file, if the format can hold it.
    fn spell(&self, name: &str) -> Option<String> {
        let is_padded = name.trim_ascii() != name || name.starts_with('\u{FEFF}');
        let in_quotes_if = |needed: bool, text: &str| {
            let is_mark = |byte: u8| b",;\t\r\n\"".contains(&byte) || byte == self.separator as u8;
            match needed || text.bytes().any(is_mark) {
                true => format!("\"{}\"", text.replace('"', "\"\"")),
                false => text.to_owned(),
            }
        };
        Some(match self.format {
            _ if name.is_empty() => return None,
            Format::Pairs if name.contains(['/', '"', ',', ';', '\t', '\r', '\n']) || is_padded => {
                return None;
            }
            Format::Pairs if name.as_bytes().contains(&(self.separator as u8)) => return None,
            Format::Pairs => name.to_owned(),
            Format::Jsonl => serde_json::Value::from(name).to_string(),
            Format::Xes if name.contains(|c| c < ' ' && !"\t\n\r".contains(c)) => return None,
            Format::Xes => quick_xml::escape::escape(name)
                .replace('\t', "&#9;")
                .replace('\n', "&#10;")
                .replace('\r', "&#13;"),
            // Cells are trimmed when they are read, but not inside quotes that follow a space.
            Format::Csv | Format::Tsv if is_padded => in_quotes_if(true, &format!(" \"{name}\"")),
            Format::Csv | Format::Tsv => in_quotes_if(false, &files::spreadsheet_text(name)),
            _ => {
                let looks_like_markup = [
                    "#", "//", "<", "{", "[{", "[[", "['", "```", "sep=", "digraph",
                ];
                in_quotes_if(
                    is_padded || looks_like_markup.iter().any(|mark| name.starts_with(mark)),
                    name,
                )
            }
        })
    }

    fn write_line(&self, trace: Trace<'_>, spellings: &Spellings, out: &mut Vec<u8>) -> Result<()> {
        let mark = self.separator as u8;
        let first = spellings.output(trace, 0);
        match self.format {
            Format::Abbadingo => write!(out, "1 {} {first}", trace.outputs.len())?,
            Format::Pautomac => write!(out, "{} {first}", trace.outputs.len())?,
            Format::Mealy => {}
            // With no other separator on the line, its spaces or pipes would pass for one.
            _ if trace.outputs.len() == 1
                && first.contains([' ', '|'])
                && !first.starts_with('"') =>
            {
                write!(out, "\"{first}\"")?;
            }
            _ => out.extend_from_slice(first.as_bytes()),
        }
        for step in 1..trace.outputs.len() {
            if step > 1 || self.format != Format::Mealy {
                out.push(mark);
            }
            if let Some(input) = spellings.input(trace, step) {
                out.extend_from_slice(input.as_bytes());
                out.push(if self.format == Format::Pairs {
                    b'/'
                } else {
                    mark
                });
            } else if let Some(delay) = trace.delays.get(step - 1) {
                write_number(delay, out)?;
                out.push(mark);
            }
            out.extend_from_slice(spellings.output(trace, step).as_bytes());
        }
        out.push(b'\n');
        Ok(())
    }

    fn write_rows(
        &self,
        case: u64,
        trace: Trace<'_>,
        spellings: &Spellings,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mark = self.separator as u8;
        let start = format!("{case}{}", char::from(mark));
        for (step, time) in times(trace).enumerate() {
            out.extend_from_slice(start.as_bytes());
            if self.kind == ModelKind::Mdp {
                out.extend_from_slice(spellings.input(trace, step).unwrap_or_default().as_bytes());
                out.push(mark);
            }
            out.extend_from_slice(spellings.output(trace, step).as_bytes());
            if self.kind == ModelKind::Ctmc {
                out.push(mark);
                write_number(&time, out)?;
            }
            out.push(b'\n');
        }
        Ok(())
    }

    fn write_objects(
        &self,
        case: u64,
        trace: Trace<'_>,
        spellings: &Spellings,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let start = format!("{{\"case\":{case},");
        for (step, time) in times(trace).enumerate() {
            out.extend_from_slice(start.as_bytes());
            if let Some(input) = spellings.input(trace, step) {
                write!(out, "\"input\":{input},")?;
            }
            write!(out, "\"activity\":{}", spellings.output(trace, step))?;
            if self.kind == ModelKind::Ctmc {
                out.extend_from_slice(b",\"time\":");
                write_number(&time, out)?;
            }
            out.extend_from_slice(b"}\n");
        }
        Ok(())
    }

    fn write_elements(
        &self,
        case: u64,
        trace: Trace<'_>,
        spellings: &Spellings,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        writeln!(
            out,
            r#"  <trace><string key="concept:name" value="{case}"/>"#
        )?;
        for (step, time) in times(trace).enumerate() {
            let activity = spellings.output(trace, step);
            write!(
                out,
                r#"    <event><string key="concept:name" value="{activity}"/>"#
            )?;
            if let Some(input) = spellings.input(trace, step) {
                write!(out, r#"<string key="input" value="{input}"/>"#)?;
            }
            if self.kind == ModelKind::Ctmc {
                let stamp = SignedDuration::try_from_secs_f64(time)
                    .and_then(Timestamp::from_duration)
                    .map_err(|_| {
                        Error::new(format!("{time} seconds is too late for a date in XES"))
                    })?;
                write!(out, r#"<date key="time:timestamp" value="{stamp}"/>"#)?;
            }
            out.extend_from_slice(b"</event>\n");
        }
        out.extend_from_slice(b"  </trace>\n");
        Ok(())
    }

    fn header(&self) -> String {
        let columns: &[&str] = match self.kind {
            ModelKind::Dtmc => &["case", "activity"],
            ModelKind::Mdp => &["case", "input", "activity"],
            ModelKind::Ctmc => &["case", "activity", "time"],
        };
        match self.format {
            Format::Csv | Format::Tsv => {
                columns.join(&char::from(self.separator as u8).to_string()) + "\n"
            }
            Format::Xes => XES_HEADER.to_owned(),
            _ => String::new(),
        }
    }
}

const XES_HEADER: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
  <extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
"#;

/// The symbols of a batch as they stand in the file.
struct Spellings {
    outputs: Vec<String>,
    inputs: Vec<String>,
}

impl Spellings {
    /// A generous guess at the bytes of a step, as a buffer that grows is copied.
    fn room_a_step(&self, kind: ModelKind) -> usize {
        let mean = |all: &[String]| all.iter().map(String::len).sum::<usize>() / all.len().max(1);
        let delay = if kind == ModelKind::Ctmc { 24 } else { 0 };
        mean(&self.outputs) + mean(&self.inputs) + delay + 16
    }

    fn output(&self, trace: Trace<'_>, step: usize) -> &str {
        &self.outputs[trace.outputs[step].index()]
    }

    /// The input that led to this step.
    fn input(&self, trace: Trace<'_>, step: usize) -> Option<&str> {
        Some(&self.inputs[trace.inputs.get(step.checked_sub(1)?)?.index()])
    }
}

/// The time of each output, which is 0 unless this is a CTMC.
fn times(trace: Trace<'_>) -> impl Iterator<Item = f64> {
    (0..trace.outputs.len()).scan(0.0, move |now, step| {
        let time = *now;
        *now += trace.delays.get(step).unwrap_or(&0.0);
        Some(time)
    })
}

/// The fewest digits that read back as the same number, several times faster than `write!`.
fn write_number(number: &f64, out: &mut Vec<u8>) -> io::Result<()> {
    Ok(serde_json::to_writer(out, number)?)
}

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
        } else if self.encoder.format == Format::Xes {
            self.out.write_all(b"</log>\n")?;
        }
        Ok(())
    }
}
