//! Event tables in CSV, with any separator.

use std::io::{self, Read};

use csv::{ByteRecord, ReaderBuilder, Terminator};

use super::columns::Role;
use super::{Events, Header};
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::trace::fields::badly_quoted;
use crate::trace::input::{BYTE_ORDER_MARK, Input};
use crate::trace::reading::counted;
use crate::trace::sample::Sample;
use crate::trace::{Format, Separator};

/// A row that we add at the end. The `csv` crate lets an open quote take the rest of the file,
/// and then takes this too.
const LAST_ROW: &[u8] = b"\n\0\n";

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    header: &Header,
    events: &mut Events<'_>,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    input.skip_to_line(header.row.last_line)?;
    let lines_above = input.line();
    let Header {
        separator, columns, ..
    } = header;
    let (names, present) = (&header.row.fields, columns.present());
    let mut reader = ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .delimiter(*separator as u8)
        // With one byte for a line end, the reader's line numbers are exact.
        .terminator(Terminator::Any(b'\n'))
        .buffer_capacity(1 << 16)
        .from_reader(input.reader.by_ref().chain(LAST_ROW));
    // Tables that were joined with `cat` repeat their header.
    let has_header = header.row.last_line >= header.row.line;
    let activity_name = columns.positions[Role::Activity as usize]
        .filter(|_| has_header)
        .map(|at| names[at].as_bytes());
    let (mut record, mut previous_line, mut long_rows) =
        (ByteRecord::new(), lines_above, Vec::new());
    while reader
        .read_byte_record(&mut record)
        .map_err(io::Error::from)?
    {
        let last_line = lines_above + reader.position().line() - 1;
        let mut line = last_line;
        if last_line > previous_line + 1 {
            let text = record.as_slice();
            let is_open = text.ends_with(LAST_ROW);
            line -= (memchr::memchr_iter(b'\n', text).count() - usize::from(is_open)) as u64;
            if is_open {
                return Err(badly_quoted("a quote is never closed").on_line(&input.name, line));
            }
            long_rows.extend((line < last_line).then_some(line));
        }
        previous_line = last_line;

        let cells = columns
            .positions
            .map(|at| at.and_then(|at| record.get(at)).map_or(&[][..], cell));
        let activity = cells[Role::Activity as usize];
        let is_blank = || {
            record
                .iter()
                .all(|field| matches!(field.trim_ascii(), [] | [0]))
        };
        let is_header = || {
            record
                .iter()
                .zip(names)
                .all(|(field, name)| cell(field) == name.as_bytes())
        };
        if (matches!(activity, [] | [0]) && is_blank())
            || (Some(activity) == activity_name && is_header())
        {
            continue;
        }
        let added = if record.len() > names.len() {
            check_width(&record, names.len())
        } else {
            Ok(())
        };
        added
            .and_then(|()| events.add_row(&cells, &present, line, *separator))
            .map_err(|error| error.on_line(&input.name, line))?;
    }
    if let Some(first) = long_rows.first() {
        let rows = counted(long_rows.len(), "row");
        sample.note(format!(
            "{}: quotes span several lines in {rows}, first on line {first}",
            input.name
        ));
    }
    let format = if *separator == Separator::Tab {
        Format::Tsv
    } else {
        Format::Csv
    };
    Ok((
        format,
        format!(
            "a {separator}-separated event table ({})",
            columns.describe(names)
        ),
    ))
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
    Err(Error::new(format!("the row has {} fields and the header names {width}", record.len()))
        .help("put a text that holds the separator in quotes, with no space before them, and name every column"))
}

/// The text of a field.
#[inline]
fn cell(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        // After a space, the `csv` crate takes quotes for text.
        [b'"', inner @ .., b'"'] if field[0] == b' ' => inner,
        guarded @ [b'\'', ..] => str::from_utf8(guarded).map_or(guarded, |text| {
            files::from_spreadsheet_text(text).as_bytes()
        }),
        text => text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text),
    }
}
