//! Which format a file has, from its start, its extension and the options.

use itertools::Itertools;

use super::events::{self, Header};
use super::fields::{self, Row};
use super::input::{Input, is_comment};
use super::shape::Shape;
use super::{Format, ReadOptions, Separator, prism_path};
use crate::diagnostic::{Error, Result};

/// A format, with what its reader needs. `preamble` counts the lines above the data.
pub(super) enum Layout {
    Lines {
        preamble: u64,
        shape: Shape,
    },
    Counted {
        preamble: u64,
        typed: bool,
    },
    PrismPath {
        preamble: u64,
        header: prism_path::Header,
    },
    Table {
        preamble: u64,
        header: Header,
    },
    JsonLines {
        preamble: u64,
    },
    Xes,
}

impl Layout {
    pub fn preamble(&self) -> u64 {
        match *self {
            Self::Lines { preamble, .. }
            | Self::Counted { preamble, .. }
            | Self::PrismPath { preamble, .. }
            | Self::Table { preamble, .. }
            | Self::JsonLines { preamble } => preamble,
            Self::Xes => 0,
        }
    }
}

pub(super) fn layout(input: &Input<'_>, options: &ReadOptions) -> Result<Layout> {
    let head = &input.head[..];
    if options.trace_format.is_none() {
        refuse_other_files(input)?;
    }
    let (preamble, body) = below_comments(head);
    if body.is_empty() {
        return Err(Error::new("it holds no traces"));
    }
    let given = options.separator.or(separator_for_excel(head));
    let by_extension = Format::of_extension(&input.extension);
    let lines = |format| {
        let shape = Shape::of(body, format, given, options)?;
        Ok(Layout::Lines { preamble, shape })
    };
    let table = |header: Header| Layout::Table {
        preamble: header.row.line - 1,
        header,
    };
    let path = || {
        let header = prism_path::Header::find(head)?;
        Some(Layout::PrismPath {
            preamble: header.line - 1,
            header,
        })
    };
    let no_header = || {
        Error::new(
            "the PRISM path lacks a header that names just its columns, such as `action step x y`",
        )
    };
    let format = options.trace_format.or(markup(body, by_extension));
    match format {
        Some(Format::Xes) => Ok(Layout::Xes),
        Some(Format::Jsonl) => Ok(Layout::JsonLines { preamble }),
        Some(Format::Lines | Format::Pairs | Format::Mealy) => lines(format),
        Some(Format::Abbadingo) => Ok(Layout::Counted {
            preamble,
            typed: true,
        }),
        Some(Format::Pautomac) => Ok(Layout::Counted {
            preamble,
            typed: false,
        }),
        Some(Format::PrismPath) => path().ok_or_else(no_header),
        Some(Format::Csv) => events::demand_header(head, given, options).map(table),
        Some(Format::Tsv) => {
            events::demand_header(head, given.or(Some(Separator::Tab)), options).map(table)
        }
        None if options.names_columns() => events::demand_header(head, given, options).map(table),
        None => {
            if let Some(typed) = counted(body, by_extension) {
                return Ok(Layout::Counted { preamble, typed });
            }
            if let Some(layout) = path() {
                return Ok(layout);
            }
            if prism_path::has_first_row(head) {
                return Err(no_header());
            }
            let is_spreadsheet = matches!(by_extension, Some(Format::Csv | Format::Tsv));
            match events::find_header(head, given, is_spreadsheet, options)? {
                Some(header) => Ok(table(header)),
                None => lines(None),
            }
        }
    }
}

/// Any text would pass for lines of symbols, so what is plainly something else stops here.
fn refuse_other_files(input: &Input<'_>) -> Result<()> {
    let head = &input.head;
    let start = head
        .trim_ascii_start()
        .iter()
        .take(20)
        .map(u8::to_ascii_lowercase)
        .collect_vec();
    let starts = |marks: &[&str]| marks.iter().any(|mark| start.starts_with(mark.as_bytes()));
    let refusal = if ["pm", "nm", "sm", "prism", "dot", "drn", "tra"].contains(&&*input.extension) {
        Error::new("by its extension, this is a model and not a file of traces")
            .help("name the --trace-format if it does hold traces")
    } else if memchr::memchr_iter(0, head).count() * 8 > head.len() {
        Error::new("it is full of NUL bytes, like UTF-16 without a byte-order mark")
            .help("save it as UTF-8")
    } else if starts(&["```"]) {
        Error::new("it starts with a Markdown code fence").help("remove the lines with ```")
    } else if starts(&["<!doctype html", "<html", "digraph "]) {
        Error::new("it is a web page or a graph, and not a file of traces")
    } else if starts(&["['", "[\"", "[["]) {
        Error::new("its traces are lists in brackets").help(
            "write one trace a line, as a,b,c; `jq -r '.[] | @csv'` makes that of a JSON array",
        )
    } else {
        return Ok(());
    };
    Err(refusal)
}

/// The text below the comments at the top, and the number of lines down to the last of them.
fn below_comments(head: &[u8]) -> (u64, &[u8]) {
    let (mut comments, mut rest) = (0, head);
    for (number, line) in (1..).zip(head.split_inclusive(|&byte| byte == b'\n')) {
        let text = line.trim_ascii();
        if is_comment(text) || separator_for_excel(line).is_some() {
            comments = number;
        } else if !text.is_empty() {
            break;
        }
        rest = &rest[line.len()..];
    }
    (comments, rest)
}

/// The separator that a first line such as `sep=;` announces.
fn separator_for_excel(head: &[u8]) -> Option<Separator> {
    let [mark, b'\r' | b'\n' | b' ', ..] = *head.trim_ascii_start().strip_prefix(b"sep=")? else {
        return None;
    };
    <Separator as clap::ValueEnum>::value_variants()
        .iter()
        .copied()
        .find(|&separator| separator as u8 == mark)
}

fn markup(body: &[u8], by_extension: Option<Format>) -> Option<Format> {
    let start: Vec<u8> = body
        .iter()
        .copied()
        .filter(|byte| !byte.is_ascii_whitespace())
        .take(200)
        .collect();
    let starts = |marks: &[&str]| marks.iter().any(|mark| start.starts_with(mark.as_bytes()));
    if starts(&["<?xml", "<!--", "<logxes", "<logxmlns", "<log><"]) {
        Some(Format::Xes)
    } else if starts(&["{\"", "[{\""]) && memchr::memmem::find(&start, b"\":").is_some() {
        Some(Format::Jsonl)
    } else {
        by_extension.filter(|format| matches!(format, Format::Xes | Format::Jsonl))
    }
}

/// If the lines state their lengths below a header of two numbers: whether a type comes first.
fn counted(body: &[u8], by_extension: Option<Format>) -> Option<bool> {
    let rows = fields::rows(body, Separator::Space);
    let (header, traces) = rows.split_first()?;
    let numbers = header
        .fields
        .iter()
        .map(|field| field.parse::<usize>().ok());
    let (count, _) = numbers
        .collect::<Option<Vec<_>>>()?
        .into_iter()
        .collect_tuple()?;
    // The head may end within a very long trace.
    let is_cut_short = body.len() > 10_000 && !body.ends_with(b"\n");
    let fitting = |position: usize| {
        let fits = |(index, row): &(usize, &Row)| {
            let stated = row
                .fields
                .get(position)
                .and_then(|field| field.parse::<usize>().ok());
            stated.is_some_and(|stated| {
                let found = row.fields.len() - position - 1;
                stated == found || (stated > found && is_cut_short && index + 1 == traces.len())
            })
        };
        traces.iter().enumerate().filter(fits).count()
    };
    let (typed, untyped) = (fitting(1), fitting(0));
    // Lines of numbered symbols can fit by chance, but hardly at several lengths.
    let is_varied = traces.iter().map(|row| row.fields.len()).unique().count() >= 3;
    let is_whole = count == traces.len() || (count > traces.len() && body.len() > 1_000);
    let mostly_fit = typed.max(untyped) * 2 >= traces.len().max(1);
    let is_named = matches!(by_extension, Some(Format::Abbadingo | Format::Pautomac));
    (mostly_fit && (is_varied || is_whole || is_named)).then_some(typed >= untyped)
}
