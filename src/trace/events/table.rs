//! Event tables in CSV, with any separator.

use itertools::Itertools;

use super::columns::Role;
use super::header::is_rule;
use super::{Cells, Events, Header};
use crate::diagnostic::{Error, Result, counted};
use crate::trace::input::Input;
use crate::trace::rows::{Record, for_each_row};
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
    let separator = header.separator;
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
        decorations: 0,
        long_rows: Vec::new(),
    };
    for_each_row(input, separator, header.has_comments, |row| table.add(row))?;
    input.comments += table.decorations;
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
    /// The rows that [`is_decoration`] passed over.
    decorations: usize,
    /// The first line of each row that has several.
    long_rows: Vec<u64>,
}

impl Table<'_, '_> {
    #[inline(always)]
    fn add(&mut self, row: &Record<'_>) -> Result<()> {
        let mut cells = Cells::default();
        for &(role, at) in &self.columns {
            cells[role] = row.cell(at);
        }
        let activity = cells[Role::Activity as usize];
        let is_unusual = activity.is_empty()
            || row.len() > self.header.row.fields.len()
            || same(activity, self.activity_heading.as_bytes());
        if is_unusual && !self.is_event(row)? {
            return Ok(());
        }
        let known = self.events.activity_names.names.len();
        self.events
            .add_row(&cells, row.line, self.header.separator)?;
        if self.events.activity_names.names.len() > known {
            self.refuse_other_header(row)?;
        }
        if row.is_long {
            self.long_rows.push(row.line);
        }
        Ok(())
    }

    #[cold]
    fn refuse_other_header(&self, row: &Record<'_>) -> Result<()> {
        let is_in_row = |name: &String| row.cells().contains(name.as_bytes());
        if !(self.header.is_written() && self.header.row.fields.iter().all(is_in_row)) {
            return Ok(());
        }
        Err(
            Error::new("the row is a second header, with the columns in another order")
                .help("give the tables as separate files"),
        )
    }

    fn is_event(&mut self, row: &Record<'_>) -> Result<bool> {
        let names = &self.header.row.fields;
        let is_blank_from = |first| row.cells().skip(first).all(<[u8]>::is_empty);
        // Tables that were joined with `cat` repeat their header.
        let is_header = row
            .cells()
            .zip(names)
            .all(|(cell, name)| cell == name.as_bytes());
        if is_blank_from(0) || (is_header && self.header.is_written()) {
            return Ok(false);
        }
        if is_decoration(row) {
            self.decorations += 1;
            return Ok(false);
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
fn is_decoration(row: &Record<'_>) -> bool {
    let first = row.cell(0);
    is_rule(&row.cells().collect_vec().concat())
        || (row.len() == 1 && first.starts_with(b"(") && first.ends_with(b" rows)"))
}
