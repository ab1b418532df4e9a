//! Traces as the bytes of one format.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use jiff::{SignedDuration, Timestamp};

use super::spelling::Spellings;
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::ModelKind;
use crate::trace::{Format, Separator, Trace, Traces, WriteOptions};

/// Turns batches of traces into the bytes of one format. Batches can be encoded in parallel.
#[derive(Clone, Copy, Debug)]
pub struct Encoder {
    format: Format,
    separator: Separator,
    kind: ModelKind,
}

/// Encoded traces, ready for a [`Writer`](super::Writer).
#[derive(Clone, Debug)]
pub struct Batch {
    pub(super) bytes: Vec<u8>,
    pub(super) traces: usize,
    /// Only for the formats whose header counts them.
    pub(super) symbols: Vec<String>,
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
        let spellings = Spellings::new(traces, self.format, self.separator)?;
        // A generous guess, as a buffer that grows is copied.
        let delay_size = if self.kind == ModelKind::Ctmc { 24 } else { 0 };
        let mut bytes =
            Vec::with_capacity(traces.symbol_count() * (spellings.mean_size() + delay_size + 16));
        for (case, trace) in (first + 1..).zip(traces.iter()) {
            let events = self.events(trace, &spellings);
            match self.format {
                Format::Csv | Format::Tsv => self.write_rows(case, events, &mut bytes)?,
                Format::Jsonl => write_objects(case, events, &mut bytes)?,
                Format::Xes => write_elements(case, events, &mut bytes)?,
                _ => self.write_line(trace, &spellings, &mut bytes)?,
            }
        }
        let counted = spellings.outputs.into_iter().filter(|_| self.is_counted());
        Ok(Batch {
            bytes,
            traces: traces.len(),
            symbols: counted.map(Cow::into_owned).collect(),
        })
    }

    pub(super) fn is_counted(&self) -> bool {
        matches!(self.format, Format::Abbadingo | Format::Pautomac)
    }

    fn write_line(
        &self,
        trace: Trace<'_>,
        spellings: &Spellings<'_>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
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

    fn events<'a>(
        &self,
        trace: Trace<'a>,
        spellings: &'a Spellings<'a>,
    ) -> impl Iterator<Item = Event<'a>> {
        let mut now = (self.kind == ModelKind::Ctmc).then_some(0.0);
        (0..trace.outputs.len()).map(move |step| {
            let later = now
                .zip(trace.delays.get(step))
                .map(|(now, delay)| now + delay);
            Event {
                input: spellings.input(trace, step),
                activity: spellings.output(trace, step),
                time: std::mem::replace(&mut now, later),
            }
        })
    }

    fn write_rows<'a>(
        &self,
        case: u64,
        events: impl Iterator<Item = Event<'a>>,
        out: &mut Vec<u8>,
    ) -> Result<()> {
        let mark = self.separator as u8;
        let start = format!("{case}{}", char::from(mark));
        for event in events {
            out.extend_from_slice(start.as_bytes());
            if self.kind == ModelKind::Mdp {
                out.extend_from_slice(event.input.unwrap_or_default().as_bytes());
                out.push(mark);
            }
            out.extend_from_slice(event.activity.as_bytes());
            if let Some(time) = event.time {
                out.push(mark);
                write_number(&time, out)?;
            }
            out.push(b'\n');
        }
        Ok(())
    }

    pub(super) fn header(&self) -> String {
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

    pub(super) fn footer(&self) -> &'static str {
        if self.format == Format::Xes {
            "</log>\n"
        } else {
            ""
        }
    }
}

const XES_HEADER: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<log xes.version="1.0" xmlns="http://www.xes-standard.org/">
  <extension name="Concept" prefix="concept" uri="http://www.xes-standard.org/concept.xesext"/>
  <extension name="Time" prefix="time" uri="http://www.xes-standard.org/time.xesext"/>
"#;

/// One step of a trace, for the formats that list events.
struct Event<'a> {
    input: Option<&'a str>,
    activity: &'a str,
    /// Only in a CTMC.
    time: Option<f64>,
}

fn write_objects<'a>(
    case: u64,
    events: impl Iterator<Item = Event<'a>>,
    out: &mut Vec<u8>,
) -> Result<()> {
    let start = format!("{{\"case\":{case},");
    for event in events {
        out.extend_from_slice(start.as_bytes());
        if let Some(input) = event.input {
            write!(out, "\"input\":{input},")?;
        }
        write!(out, "\"activity\":{}", event.activity)?;
        if let Some(time) = event.time {
            out.extend_from_slice(b",\"time\":");
            write_number(&time, out)?;
        }
        out.extend_from_slice(b"}\n");
    }
    Ok(())
}

fn write_elements<'a>(
    case: u64,
    events: impl Iterator<Item = Event<'a>>,
    out: &mut Vec<u8>,
) -> Result<()> {
    writeln!(
        out,
        r#"  <trace><string key="concept:name" value="{case}"/>"#
    )?;
    for Event {
        input,
        activity,
        time,
    } in events
    {
        write!(
            out,
            r#"    <event><string key="concept:name" value="{activity}"/>"#
        )?;
        if let Some(input) = input {
            write!(out, r#"<string key="input" value="{input}"/>"#)?;
        }
        if let Some(time) = time {
            let stamp = SignedDuration::try_from_secs_f64(time)
                .and_then(Timestamp::from_duration)
                .map_err(|_| Error::new(format!("{time} seconds is too late for a date in XES")))?;
            write!(out, r#"<date key="time:timestamp" value="{stamp}"/>"#)?;
        }
        out.extend_from_slice(b"</event>\n");
    }
    out.extend_from_slice(b"  </trace>\n");
    Ok(())
}

/// The fewest digits that read back as the same number, several times faster than `write!`.
fn write_number(number: &f64, out: &mut Vec<u8>) -> io::Result<()> {
    Ok(serde_json::to_writer(out, number)?)
}
