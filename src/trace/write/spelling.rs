//! Symbols as they stand in a file, so that they read back the same.

use std::borrow::Cow;

use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::{Alphabet, Id};
use crate::trace::reading::quoted;
use crate::trace::{Format, Separator, Trace, Traces};

/// A line that starts with one of these would not be read as a trace.
const MARKUP: [&str; 10] = [
    "#", "//", "<", "{", "[{", "[[", "['", "```", "sep=", "digraph",
];

/// The symbols of a batch.
pub(super) struct Spellings<'a> {
    pub outputs: Vec<Cow<'a, str>>,
    inputs: Vec<Cow<'a, str>>,
}

impl<'a> Spellings<'a> {
    pub fn new(traces: &'a Traces, format: Format, separator: Separator) -> Result<Self> {
        Ok(Self {
            outputs: spell_all(&traces.output_names, format, separator)?,
            inputs: spell_all(&traces.input_names, format, separator)?,
        })
    }

    /// The mean bytes of an output and an input.
    pub fn mean_size(&self) -> usize {
        let mean =
            |all: &[Cow<'_, str>]| all.iter().map(|it| it.len()).sum::<usize>() / all.len().max(1);
        mean(&self.outputs) + mean(&self.inputs)
    }

    #[inline]
    pub fn output(&self, trace: Trace<'_>, step: usize) -> &str {
        &self.outputs[trace.outputs[step].index()]
    }

    /// The input that led to this step.
    #[inline]
    pub fn input(&self, trace: Trace<'_>, step: usize) -> Option<&str> {
        Some(&self.inputs[trace.inputs.get(step.checked_sub(1)?)?.index()])
    }
}

fn spell_all<I: Id>(
    names: &Alphabet<I>,
    format: Format,
    separator: Separator,
) -> Result<Vec<Cow<'_, str>>> {
    let refusal = |name| {
        Error::new(format!(
            "the symbol {} cannot be written as {format}",
            quoted(name)
        ))
    };
    let spelled = names
        .iter()
        .map(|(_, name)| spell(name, format, separator).ok_or_else(|| refusal(name)));
    spelled.collect()
}

/// None if the format cannot hold the symbol.
fn spell(name: &str, format: Format, separator: Separator) -> Option<Cow<'_, str>> {
    let first = *name.as_bytes().first()?;
    let is_padded = name.trim_ascii().len() < name.len() || name.starts_with('\u{FEFF}');
    let is_mark = |byte| {
        (byte == separator as u8) | matches!(byte, b',' | b';' | b'\t' | b'\r' | b'\n' | b'"')
    };
    // With no early exit, this looks at many bytes at once.
    let has_mark = name
        .bytes()
        .fold(false, |found, byte| found | is_mark(byte));
    let is_markup = |start: &&str| start.as_bytes()[0] == first && name.starts_with(start);
    Some(match format {
        Format::Pairs if has_mark || is_padded || name.contains('/') => return None,
        Format::Pairs => name.into(),
        Format::Jsonl => serde_json::Value::from(name).to_string().into(),
        Format::Xes if name.contains(|c| c < ' ' && !"\t\n\r".contains(c)) => return None,
        Format::Xes => quick_xml::escape::escape(name)
            .replace('\t', "&#9;")
            .replace('\n', "&#10;")
            .replace('\r', "&#13;")
            .into(),
        // Cells are trimmed when they are read, but not inside quotes that follow a space.
        Format::Csv | Format::Tsv if is_padded => in_quotes(&format!(" \"{name}\"")),
        Format::Csv | Format::Tsv if has_mark => in_quotes(&files::spreadsheet_text(name)),
        Format::Csv | Format::Tsv => files::spreadsheet_text(name),
        _ if has_mark || is_padded || MARKUP.iter().any(is_markup) => in_quotes(name),
        _ => name.into(),
    })
}

fn in_quotes(text: &str) -> Cow<'static, str> {
    format!("\"{}\"", text.replace('"', "\"\"")).into()
}
