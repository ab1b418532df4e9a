//! The rows of a table.

use std::ops::Range;

use super::Separator;
use super::fields::{self, Quotes};
use super::input::{Input, is_comment};
use super::symbols::Texts;
use crate::diagnostic::Result;
use crate::files;

/// The bytes of text that one thread splits while another stores those before.
const BATCH_SIZE: usize = 1 << 20;

/// A row of the table's body.
#[derive(Clone)]
pub(super) struct Record<'a> {
    texts: &'a Texts,
    fields: Range<u32>,
    /// The line on which it begins, from 1.
    pub line: u64,
    /// Whether a field holds a line end.
    pub is_long: bool,
}

impl<'a> Record<'a> {
    #[inline]
    pub fn len(&self) -> usize {
        self.fields.len()
    }

    /// The text of a field. It is empty beyond the last.
    #[inline]
    pub fn cell(&self, at: usize) -> &'a [u8] {
        match at < self.len() {
            true => cell(self.texts.get(self.fields.start + at as u32)),
            false => &[],
        }
    }

    pub fn cells(&self) -> impl Iterator<Item = &'a [u8]> + Clone {
        (0..self.len()).map(|at| self.cell(at))
    }
}

/// Two threads work on neighbouring batches, which must not share a cache line.
#[derive(Default)]
#[repr(align(128))]
struct Batch {
    texts: Texts,
    /// The fields of each row, its line, and whether it has several.
    rows: Vec<(Range<u32>, u64, bool)>,
}

/// Calls `visit` on each of the remaining rows, and places its errors on that row's line.
pub(super) fn for_each_row(
    input: &mut Input<'_>,
    separator: Separator,
    has_comments: bool,
    mut visit: impl FnMut(&Record<'_>) -> Result<()> + Send,
) -> Result<()> {
    let name = input.name.clone();
    let (mut ready, mut next) = (Batch::default(), Batch::default());
    let mut filling = ready.fill(input, separator, has_comments);
    loop {
        let mut visit_all = || {
            ready
                .rows
                .iter()
                .cloned()
                .try_for_each(|(fields, line, is_long)| {
                    let texts = &ready.texts;
                    visit(&Record {
                        texts,
                        fields,
                        line,
                        is_long,
                    })
                    .map_err(|error| error.on_line(&name, line))
                })
        };
        if filling.is_err() || ready.rows.is_empty() {
            return visit_all().and(filling);
        }
        let visited;
        (visited, filling) = rayon::join(visit_all, || next.fill(input, separator, has_comments));
        visited?;
        std::mem::swap(&mut ready, &mut next);
    }
}

impl Batch {
    /// After an error, it holds the rows before the faulty one.
    fn fill(
        &mut self,
        input: &mut Input<'_>,
        separator: Separator,
        has_comments: bool,
    ) -> Result<()> {
        self.texts.clear();
        self.rows.clear();
        let mut size = 0;
        while size < BATCH_SIZE && input.next_line()? {
            if has_comments && is_comment(&input.text) {
                input.comments += 1;
                continue;
            }
            let (line, first) = (input.line(), self.texts.len() as u32);
            fields::split(input, separator, Quotes::Loose, |field| {
                self.texts.push(field);
                Ok(())
            })
            .map_err(|error| error.on_line(&input.name, line))?;
            self.rows
                .push((first..self.texts.len() as u32, line, input.line() > line));
            size += input.text.len();
        }
        Ok(())
    }
}

/// The text of a field, without the spaces around it or a guard against spreadsheets.
#[inline]
fn cell(field: &[u8]) -> &[u8] {
    match field {
        // It begins with no space, quote or apostrophe, and ends in no space.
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
        text => text,
    }
}

/// A row from the head of a file.
#[derive(Clone, Debug)]
pub(super) struct Row {
    /// From 1.
    pub line: u64,
    /// Later than `line` if a field holds a line end.
    pub last_line: u64,
    /// Without the empty ones at the end.
    pub fields: Vec<String>,
}

/// The first rows of `head` that hold anything, as far as they can be read.
pub(super) fn first_rows(head: &[u8], separator: Separator) -> Vec<Row> {
    const MOST_ROWS: usize = 200;
    const MOST_FIELDS: usize = 5_000;
    let (mut input, mut rows, mut field_count) = (Input::of(head), Vec::new(), 0);
    while rows.len() < MOST_ROWS && field_count < MOST_FIELDS && input.next_line().unwrap_or(false)
    {
        let (line, mut fields) = (input.line(), Vec::new());
        let read = fields::split(&mut input, separator, Quotes::Loose, |field| {
            fields.push(String::from_utf8_lossy(cell(field)).into_owned());
            Ok(())
        });
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        field_count += fields.len();
        if read.is_ok() && !fields.is_empty() {
            rows.push(Row {
                line,
                last_line: input.line(),
                fields,
            });
        }
    }
    rows
}
