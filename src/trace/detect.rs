//! Which format a file has, from its start, its extension and the options.

use itertools::Itertools;

use super::events::{self, Header};
use super::input::{Input, is_comment};
use super::rows::{Row, first_rows};
use super::shape::Shape;
use super::{Format, ReadOptions, Separator, prism_path};
use crate::diagnostic::{Error, Result};

/// A format, with what its reader needs.
pub(super) enum Layout {
    Lines(Shape),
    Counted { typed: bool },
    PrismPath(prism_path::Header),
    Table(Header),
    JsonLines,
    Xes,
}

/// The layout of a file, and the number of lines above its data.
pub(super) fn layout(input: &Input<'_>, options: &ReadOptions) -> Result<(Layout, u64)> {
    if options.trace_format.is_none() {
        refuse_other_files(input)?;
    }
    let (comments, body) = below_comments(&input.head);
    if body.is_empty() {
        return Err(Error::new("it holds no traces"));
    }
    let start = Start {
        head: &input.head,
        body,
        separator: options.separator.or(separator_for_excel(&input.head)),
        by_extension: Format::of_extension(&input.extension),
        options,
    };
    let named = options.trace_format.or(markup(body, start.by_extension));
    let layout = match named.or(options.names_columns().then_some(Format::Csv)) {
        Some(format) => start.read_as(format)?,
        None => start.guess()?,
    };
    let preamble = match &layout {
        Layout::PrismPath(header) => header.line - 1,
        Layout::Table(header) => header.row.line - 1,
        Layout::Xes => 0,
        _ => comments,
    };
    Ok((layout, preamble))
}

/// The start of a file, and what else is known of it.
struct Start<'a> {
    head: &'a [u8],
    /// The head without the comments at its top.
    body: &'a [u8],
    separator: Option<Separator>,
    by_extension: Option<Format>,
    options: &'a ReadOptions,
}

impl Start<'_> {
    fn read_as(&self, format: Format) -> Result<Layout> {
        let table = |separator| events::demand_header(self.head, separator, self.options);
        Ok(match format {
            Format::Xes => Layout::Xes,
            Format::Jsonl => Layout::JsonLines,
            Format::Lines | Format::Pairs | Format::Mealy => self.lines(Some(format))?,
            Format::Abbadingo => Layout::Counted { typed: true },
            Format::Pautomac => Layout::Counted { typed: false },
            Format::PrismPath => Layout::PrismPath(prism_path::Header::demand(self.head)?),
            Format::Csv => Layout::Table(table(self.separator)?),
            Format::Tsv => Layout::Table(table(self.separator.or(Some(Separator::Tab)))?),
        })
    }

    fn guess(&self) -> Result<Layout> {
        if let Some(typed) = counted(self.body, self.by_extension) {
            return Ok(Layout::Counted { typed });
        }
        if prism_path::is_path(self.head) {
            return self.read_as(Format::PrismPath);
        }
        let is_spreadsheet = matches!(self.by_extension, Some(Format::Csv | Format::Tsv));
        match events::find_header(self.head, self.separator, is_spreadsheet, self.options)? {
            Some(header) => Ok(Layout::Table(header)),
            None => self.lines(None),
        }
    }

    fn lines(&self, format: Option<Format>) -> Result<Layout> {
        Shape::of(self.body, format, self.separator, self.options).map(Layout::Lines)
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
        Error::new("it is full of NUL bytes, so it is not text")
            .help("save it as UTF-8, or as UTF-16 with a byte-order mark")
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
    let rows = first_rows(body, Separator::Space);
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
