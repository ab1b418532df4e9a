//! Event tables in CSV, with any separator.

use std::io::{self, Read};
use std::ops::Range;

use csv::{ByteRecord, ReaderBuilder, Terminator};
use itertools::Itertools;

use super::columns::{ROLES, Role};
use super::{Cells, Events, Header};
use crate::diagnostic::{Error, Result, counted};
use crate::files;
use crate::trace::fields::badly_quoted;
use crate::trace::input::{BYTE_ORDER_MARK, Input};
use crate::trace::sample::Sample;
use crate::trace::symbols::same;
use crate::trace::{Format, Separator};

/// A row that we add at the end. The `csv` crate lets an open quote take the rest of the file,
/// and then takes this too.
const LAST_ROW: &[u8] = b"\n\0\n";

/// How much one thread splits into rows while another takes in the rows before.
const BATCH_ROWS: usize = 1 << 13;
const BATCH_BYTES: usize = 1 << 20;

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    header: &Header,
    events: &mut Events<'_>,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    input.skip_to_line(header.row.last_line)?;
    let Header {
        separator, columns, ..
    } = header;
    let (name, present) = (&input.name, columns.present());
    let used = ROLES
        .into_iter()
        .filter_map(|role| Some((role, columns.positions[role as usize]?)))
        .collect_vec();
    let mut rows = Rows {
        name,
        header,
        used: &used,
        lines_above: input.line(),
        previous_line: input.line(),
        reader: ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(*separator as u8)
            // With one byte for a line end, the reader's line numbers are exact.
            .terminator(Terminator::Any(b'\n'))
            .buffer_capacity(1 << 16)
            .from_reader(input.reader.by_ref().chain(LAST_ROW)),
        record: ByteRecord::new(),
        long_rows: Vec::new(),
    };
    let mut add = |batch: &Batch| {
        let mut cells = Cells::default();
        let mut spans = &batch.spans[..];
        for &line in &batch.lines {
            let row = spans.split_off(..used.len()).unwrap_or_default();
            for (&(role, _), span) in used.iter().zip(row) {
                cells[role as usize] = &batch.text[span.clone()];
            }
            events
                .add_row(&cells, &present, line, *separator)
                .map_err(|error| error.on_line(name, line))?;
        }
        Ok::<_, Error>(())
    };
    let (mut batch, mut next) = (Batch::default(), Batch::default());
    let mut filled = rows.fill(&mut batch);
    while matches!(filled, Ok(true)) {
        let added;
        (added, filled) = rayon::join(|| add(&batch), || rows.fill(&mut next));
        added?;
        std::mem::swap(&mut batch, &mut next);
    }
    // The rows above a faulty one may have faults of their own, which come first.
    add(&batch).and(filled)?;

    if let Some(first) = rows.long_rows.first() {
        let count = counted(rows.long_rows.len(), "row");
        sample.note(format!(
            "{name}: quotes span several lines in {count}, first on line {first}"
        ));
    }
    let format = if *separator == Separator::Tab {
        Format::Tsv
    } else {
        Format::Csv
    };
    let columns = columns.describe(&header.row.fields);
    Ok((
        format,
        format!("a {separator}-separated event table ({columns})"),
    ))
}

/// Rows that are events.
#[derive(Default)]
struct Batch {
    text: Vec<u8>,
    /// Row after row, where the cells of the used columns are in `text`.
    spans: Vec<Range<usize>>,
    lines: Vec<u64>,
}

/// The rows below a header.
struct Rows<'a, R> {
    name: &'a str,
    header: &'a Header,
    used: &'a [(Role, usize)],
    reader: csv::Reader<R>,
    record: ByteRecord,
    lines_above: u64,
    previous_line: u64,
    /// The lines on which rows of several lines begin.
    long_rows: Vec<u64>,
}

impl<R: Read> Rows<'_, R> {
    /// Replaces the batch by the next one, and says whether more may follow.
    fn fill(&mut self, batch: &mut Batch) -> Result<bool> {
        batch.text.clear();
        batch.spans.clear();
        batch.lines.clear();
        let names = &self.header.row.fields;
        // Tables that were joined with `cat` repeat their header.
        let has_header = self.header.row.last_line >= self.header.row.line;
        let first_name = names[self.used[0].1].as_bytes();
        while batch.lines.len() < BATCH_ROWS && batch.text.len() < BATCH_BYTES {
            if !self
                .reader
                .read_byte_record(&mut self.record)
                .map_err(io::Error::from)?
            {
                return Ok(false);
            }
            let line = self.first_line()?;
            let (record, text) = (&self.record, self.record.as_slice());
            let cell_at = |column| cell(record.get(column).unwrap_or(&text[..0]));
            let first = cell_at(self.used[0].1);
            let is_blank = || {
                record
                    .iter()
                    .all(|field| matches!(field.trim_ascii(), [] | [0]))
            };
            let is_header = || {
                has_header
                    && record
                        .iter()
                        .zip(names)
                        .all(|(field, name)| cell(field) == name.as_bytes())
            };
            if (matches!(first, [] | [0]) && is_blank()) || (same(first, first_name) && is_header())
            {
                continue;
            }
            if record.len() > names.len() {
                check_width(record, names.len()).map_err(|error| error.on_line(self.name, line))?;
            }
            let span = |cell: &[u8]| {
                let start = batch.text.len() + (cell.as_ptr().addr() - text.as_ptr().addr());
                start..start + cell.len()
            };
            batch.spans.push(span(first));
            for &(_, column) in &self.used[1..] {
                batch.spans.push(span(cell_at(column)));
            }
            batch.text.extend_from_slice(text);
            batch.lines.push(line);
        }
        Ok(true)
    }

    /// The line on which the record that was just read begins.
    #[inline]
    fn first_line(&mut self) -> Result<u64> {
        let last = self.lines_above + self.reader.position().line() - 1;
        if last <= std::mem::replace(&mut self.previous_line, last) + 1 {
            return Ok(last);
        }
        let text = self.record.as_slice();
        let first = last - memchr::memchr_iter(b'\n', text).count() as u64;
        if text.ends_with(LAST_ROW) {
            return Err(badly_quoted("a quote is never closed").on_line(self.name, first + 1));
        }
        self.long_rows.extend((first < last).then_some(first));
        Ok(first)
    }
}

/// A field beyond the header means that a separator in some text has shifted the columns.
fn check_width(record: &ByteRecord, width: usize) -> Result<()> {
    if record
        .iter()
        .skip(width)
        .all(|field| field.trim_ascii().is_empty())
    {
        return Ok(());
    }
    Err(Error::new(format!(
        "the row has {} fields and the header names {width}",
        record.len()
    ))
    .help(
        "put a text that holds the separator in quotes, with no space \
                     before them, and name every column",
    ))
}

/// The part of a field that is its text.
#[inline]
fn cell(field: &[u8]) -> &[u8] {
    match field {
        [b'('..=b'~', .., b'!'..=u8::MAX] => field,
        _ => unwrapped(field),
    }
}

fn unwrapped(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        // After a space, the `csv` crate takes quotes for text.
        [b'"', inner @ .., b'"'] if field[0] == b' ' => inner,
        guarded @ [b'\'', ..] => str::from_utf8(guarded).map_or(guarded, |text| {
            files::from_spreadsheet_text(text).as_bytes()
        }),
        text => text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text),
    }
}
