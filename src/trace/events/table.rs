//! Event tables in CSV, with any separator.

use std::io::BufRead;

use itertools::Itertools;

use super::columns::{ROLES, Role};
use super::{Events, Header};
use crate::diagnostic::{Error, Result, counted};
use crate::files;
use crate::trace::fields::{self, Quotes};
use crate::trace::input::{BYTE_ORDER_MARK, Input, is_comment};
use crate::trace::sample::Sample;
use crate::trace::symbols::same;
use crate::trace::{Format, Separator, plain_rows};

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    header: &Header,
    events: &mut Events<'_>,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    input.skip_to_line(header.row.last_line)?;
    let (name, separator) = (input.name.clone(), header.separator);
    events.is_case_doubtful |= header.columns.is_case_doubtful;
    let mut table = Table {
        header,
        present: header.columns.present(),
        positions: header.columns.positions.map(|at| at.unwrap_or(usize::MAX)),
        events,
        comments: 0,
    };
    let (mut text, mut ends, mut long_rows) = (Vec::new(), Vec::new(), Vec::new());
    loop {
        if separator != Separator::Space {
            let mut line = input.line();
            let size = plain_rows::split(input.reader.fill_buf()?, separator, |row| {
                line += 1;
                table.add(row, line)
            });
            input.pass(size.map_err(|error| error.on_line(&name, line))?, line);
        }
        // The next row has awkward quotes, or goes on beyond the buffer.
        if !input.next_line()? {
            break;
        }
        // Its quotes need not be in pairs.
        if header.has_comments && is_comment(&input.text) {
            table.comments += 1;
            continue;
        }
        let line = input.line();
        text.clear();
        ends.clear();
        ends.push(0);
        fields::split(input, separator, Quotes::Loose, |field| {
            text.extend_from_slice(field);
            ends.push(text.len());
            Ok(())
        })
        .and_then(|()| {
            let fields = ends.array_windows().map(|&[from, to]| &text[from..to]);
            table.add(&fields.collect_vec(), line)
        })
        .map_err(|error| error.on_line(&name, line))?;
        long_rows.extend((input.line() > line).then_some(line));
    }

    input.comments += table.comments;
    if let Some(first) = long_rows.first() {
        let count = counted(long_rows.len(), "row");
        sample.note(format!(
            "{name}: quotes span several lines in {count}, first on line {first}"
        ));
    }
    let format = match separator {
        Separator::Tab => Format::Tsv,
        _ => Format::Csv,
    };
    let columns = header.columns.describe(&header.row.fields);
    Ok((
        format,
        format!("a {separator}-separated event table ({columns})"),
    ))
}

struct Table<'a, 'b> {
    header: &'a Header,
    present: [bool; ROLES.len()],
    /// Beyond every row for a role without a column.
    positions: [usize; ROLES.len()],
    events: &'a mut Events<'b>,
    comments: usize,
}

impl Table<'_, '_> {
    #[inline(always)]
    fn add(&mut self, row: &[&[u8]], line: u64) -> Result<()> {
        let names = &self.header.row.fields;
        let cell_at = |at: usize| row.get(at).map_or(&[][..], |field| cell(field));
        let [case, activity, time, date, input, stage] = self.positions;
        let cells = [
            cell_at(case),
            cell_at(activity),
            cell_at(time),
            cell_at(date),
            cell_at(input),
            cell_at(stage),
        ];
        let symbol = cells[Role::Activity as usize];
        let is_unusual = symbol.is_empty()
            || row.len() > names.len()
            || matches!(row[0], [b'#' | b'/', ..])
            || same(symbol, names[activity].as_bytes());
        if is_unusual && !self.is_event(row)? {
            return Ok(());
        }
        let known = self.events.activity_names.names.len();
        self.events
            .add_row(&cells, &self.present, line, self.header.separator)?;
        if self.events.activity_names.names.len() > known {
            self.refuse_other_header(row)?;
        }
        Ok(())
    }

    #[cold]
    fn refuse_other_header(&self, row: &[&[u8]]) -> Result<()> {
        let header = &self.header.row;
        let is_named = |name: &String| row.iter().any(|field| cell(field) == name.as_bytes());
        if header.last_line < header.line || !header.fields.iter().all(is_named) {
            return Ok(());
        }
        Err(
            Error::new("the row is a second header, with the columns in another order")
                .help("give the tables as separate files"),
        )
    }

    #[cold]
    fn is_event(&mut self, row: &[&[u8]]) -> Result<bool> {
        let header = &self.header.row;
        let is_blank = |fields: &[&[u8]]| fields.iter().all(|field| cell(field).is_empty());
        // Tables that were joined with `cat` repeat their header.
        let is_header = header.last_line >= header.line
            && row
                .iter()
                .zip(&header.fields)
                .all(|(field, name)| cell(field) == name.as_bytes());
        if is_blank(row) || is_header {
            return Ok(false);
        }
        if self.header.has_comments && is_comment(&row.join(&(self.header.separator as u8))) {
            self.comments += 1;
            return Ok(false);
        }
        // A field beyond the header means that a separator in some text has shifted the columns.
        let width = header.fields.len();
        if is_blank(row.get(width..).unwrap_or_default()) {
            return Ok(true);
        }
        let fault = format!(
            "the row has {} fields and the header names {width}",
            row.len()
        );
        Err(Error::new(fault)
            .help("put a text that holds the separator in quotes, and name every column"))
    }
}

/// The part of a field that is its text.
#[inline]
fn cell(field: &[u8]) -> &[u8] {
    match field {
        [b'('..=b'~', .., b'!'..=u8::MAX] | [b'('..=b'~'] => field,
        _ => unwrapped(field),
    }
}

fn unwrapped(field: &[u8]) -> &[u8] {
    match field.trim_ascii() {
        // This is how we write a symbol that has spaces around it.
        [b'"', inner @ .., b'"'] if field[0] == b' ' => inner,
        guarded @ [b'\'', ..] => str::from_utf8(guarded).map_or(guarded, |text| {
            files::from_spreadsheet_text(text).as_bytes()
        }),
        text => text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text),
    }
}
