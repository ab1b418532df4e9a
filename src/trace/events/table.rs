//! Event tables in CSV, with any separator.

use csv::ByteRecord;
use itertools::Itertools;

use super::columns::Role;
use super::header::is_rule;
use super::{Cells, Events, Header};
use crate::diagnostic::{Error, Result, counted};
use crate::trace::input::{Input, is_comment};
use crate::trace::rows::{Record, RowReader, cell};
use crate::trace::sample::Sample;
use crate::trace::symbols::same;
use crate::trace::{Format, Separator};

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    header: &Header,
    events: &mut Events<'_>,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    input.skip_to_line(header.row.last_line)?;
    events.use_columns(&header.columns);
    let (lines_above, separator) = (input.line(), header.separator);
    let mut rows = RowReader::new(&mut input.reader, separator, lines_above);
    rows.width = Some(header.row.fields.len());
    let positions = header.columns.positions;
    let mut table = Table {
        header,
        columns: (0..)
            .zip(positions)
            .filter_map(|(role, at)| Some((role, at?)))
            .collect(),
        activity_heading: positions[Role::Activity as usize]
            .map_or("", |at| &header.row.fields[at]),
        events,
        comments: &mut input.comments,
        long_rows: Vec::new(),
    };
    rows.for_each(|record| table.add(record))
        .map_err(|(error, line)| error.on_line(&input.name, line))?;
    if let Some(first) = table.long_rows.first() {
        let (name, count) = (&input.name, counted(table.long_rows.len(), "row"));
        sample.note(format!(
            "{name}: quotes span several lines in {count}, first on line {first}"
        ));
    }
    let format = match separator {
        Separator::Tab => Format::Tsv,
        _ => Format::Csv,
    };
    let columns = header.columns.describe(&header.row.fields);
    let details = format!("a {separator}-separated event table ({columns})");
    Ok((format, details))
}

struct Table<'a, 'b> {
    header: &'a Header,
    /// Each role that has a column, with its position.
    columns: Vec<(usize, usize)>,
    activity_heading: &'a str,
    events: &'a mut Events<'b>,
    comments: &'a mut usize,
    /// The first line of each row that has several.
    long_rows: Vec<u64>,
}

impl Table<'_, '_> {
    #[inline(always)]
    fn add(&mut self, record: &Record) -> Result<()> {
        let row = &record.fields;
        let mut cells = Cells::default();
        for &(role, at) in &self.columns {
            cells[role] = row.get(at).map_or(&[], cell);
        }
        let activity = cells[Role::Activity as usize];
        let is_unusual = activity.is_empty()
            || row.len() > self.header.row.fields.len()
            || matches!(row.as_slice(), [b'#' | b'/' | b' ', ..])
            || same(activity, self.activity_heading.as_bytes());
        if is_unusual && !self.is_event(row)? {
            return Ok(());
        }
        let known = self.events.activity_names.names.len();
        self.events
            .add_row(&cells, record.line, self.header.separator)?;
        if self.events.activity_names.names.len() > known {
            self.refuse_other_header(row)?;
        }
        if record.last_line > record.line {
            self.long_rows.push(record.line);
        }
        Ok(())
    }

    #[cold]
    fn refuse_other_header(&self, row: &ByteRecord) -> Result<()> {
        let is_in_row = |name: &String| row.iter().map(cell).contains(name.as_bytes());
        if !(self.header.is_written() && self.header.row.fields.iter().all(is_in_row)) {
            return Ok(());
        }
        Err(
            Error::new("the row is a second header, with the columns in another order")
                .help("give the tables as separate files"),
        )
    }

    fn is_event(&mut self, row: &ByteRecord) -> Result<bool> {
        let names = &self.header.row.fields;
        let is_blank_from = |first| row.iter().skip(first).all(|field| cell(field).is_empty());
        // Tables that were joined with `cat` repeat their header.
        let mut pairs = row.iter().zip(names);
        let is_header = pairs.all(|(field, name)| cell(field) == name.as_bytes());
        if is_blank_from(0) || (is_header && self.header.is_written()) {
            return Ok(false);
        }
        let line = || {
            row.iter()
                .collect_vec()
                .join(&(self.header.separator as u8))
        };
        if is_decoration(row) || (self.header.has_comments && is_comment(&line())) {
            *self.comments += 1;
            return Ok(false);
        }
        if row.len() > names.len() && row.iter().any(opens_quote_late) {
            return Err(Error::new(
                "a quote comes after a space, so it does not protect the separator in its text",
            )
            .help("remove the space before the quote"));
        }
        // A field beyond the header means that a separator in some text has shifted the columns.
        if is_blank_from(names.len()) {
            return Ok(true);
        }
        let (found, width) = (row.len(), names.len());
        let fault = format!("the row has {found} fields and the header names {width}");
        Err(Error::new(fault)
            .help("put a text that holds the separator in quotes, and name every column"))
    }
}

/// Whether the row is a rule, or the `(12 rows)` with which psql ends a table.
fn is_decoration(row: &ByteRecord) -> bool {
    let text = row.as_slice().trim_ascii();
    is_rule(text) || (row.len() == 1 && text.starts_with(b"(") && text.ends_with(b" rows)"))
}

/// Whether the field is like the ` "a` of `1, "a, b"`.
fn opens_quote_late(field: &[u8]) -> bool {
    field.starts_with(b" ") && matches!(field.trim_ascii(), [b'"', .., last] if *last != b'"')
}
