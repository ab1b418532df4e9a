//! How files of traces were read, for the summary.

use std::borrow::Cow;

use indicatif::HumanCount;
use itertools::Itertools;
use serde::Serialize;

use super::symbols::Texts;
use super::{Ending, Format};
use crate::diagnostic::counted;
use crate::ids::ModelKind;

/// How the files were read, and every choice that was made on the way.
#[derive(Clone, Debug, Serialize)]
pub struct Reading {
    /// Each file, in order.
    pub files: Vec<FileReading>,
    /// The kind of model that the traces were taken to come from.
    pub kind: ModelKind,
    /// The number of traces.
    pub traces: usize,
    /// The number of outputs in them.
    pub symbols: usize,
    /// The number of different outputs.
    pub distinct_symbols: usize,
    /// What the ends of the traces were taken to mean.
    pub ends: Ending,
    /// Why.
    pub ends_reason: &'static str,
    /// What else a user should know: what was skipped, assumed or found odd.
    pub notes: Vec<String>,
    #[serde(skip)]
    pub(super) places: Vec<Place>,
    #[serde(skip)]
    pub(super) case_names: Texts,
}

/// How one file was read.
#[derive(Clone, Debug, Serialize)]
pub struct FileReading {
    /// Its path, or `standard input`.
    pub name: String,
    /// Its format.
    pub format: Format,
    /// The format in words, with the separator and columns.
    pub details: String,
}

/// Where a trace came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Origin<'a> {
    /// The file.
    pub file: &'a str,
    /// The line on which the trace, or its case, first appears.
    pub line: u64,
    /// The name of its case, in a case log.
    pub case: Option<Cow<'a, str>>,
}

/// An [`Origin`] by numbers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    pub line: u64,
    pub file: u32,
    pub case: Option<u32>,
}

impl Reading {
    /// Where the trace at this position came from.
    pub fn origin(&self, trace: usize) -> Origin<'_> {
        let Place { line, file, case } = self.places[trace];
        let case = case.map(|case| String::from_utf8_lossy(self.case_names.get(case)));
        Origin {
            file: &self.files[file as usize].name,
            line,
            case: case.filter(|name| !name.is_empty()),
        }
    }

    /// The summary for people, by topic. A text may have several lines.
    pub fn facts(&self) -> [(&'static str, String); 3] {
        let alike = self.files.chunk_by(|a, b| a.details == b.details);
        let mut files = alike.map(|files| {
            let names = match files {
                [first, _, _, _, ..] => format!("{} and {} more", first.name, files.len() - 1),
                _ => files.iter().map(|file| &file.name).join(", "),
            };
            format!("{names} as {}", files[0].details)
        });
        let size = format!(
            "{} ({}) with {}, {} distinct",
            counted(self.traces, "trace"),
            self.kind,
            counted(self.symbols, "symbol"),
            HumanCount(self.distinct_symbols as u64)
        );
        let ends = match self.ends {
            Ending::Cut => "cut",
            Ending::Final | Ending::Absorbed => "final",
        };
        [
            ("read", files.join("\n")),
            ("sample", size),
            ("ends", format!("{ends}: {}", self.ends_reason)),
        ]
    }
}

/// A user's text for a message: quoted, short, and unable to steer a terminal.
pub(super) fn quoted(text: impl AsRef<[u8]>) -> String {
    const LONGEST: usize = 60;
    let text = String::from_utf8_lossy(text.as_ref());
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
