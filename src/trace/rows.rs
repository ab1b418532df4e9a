//! The rows of a table, split by the `csv` crate.

use std::io::{self, Chain, Read};

use csv::ByteRecord;
use memchr::{memchr_iter, memmem};

use super::Separator;
use super::fields::badly_quoted;
use super::input::{BUFFER_SIZE, BYTE_ORDER_MARK};
use crate::diagnostic::{Error, Result};
use crate::files;

/// A batch ends after so many rows or bytes.
const BATCH_ROWS: usize = 4096;
const BATCH_BYTES: u64 = 1 << 18;

/// A row as the `csv` crate splits it. [`cell`] gives the text of a field.
#[derive(Default)]
pub(super) struct Record {
    pub fields: ByteRecord,
    /// The line on which it begins, from 1.
    pub line: u64,
    /// Later than `line` if a field holds a line end.
    pub last_line: u64,
}

/// Some rows, in buffers that are used again.
#[derive(Default)]
struct Batch {
    records: Vec<Record>,
    filled: usize,
}

/// Reads rows, and knows the lines that each is on.
pub(super) struct RowReader<R> {
    csv: csv::Reader<Recorded<Chain<R, &'static [u8]>>>,
    separator: Separator,
    lines_above: u64,
    /// Where the row before ended.
    last_line: u64,
    /// In a row with just so many fields, two spaces have an empty field between them.
    pub width: Option<usize>,
}

impl<R: Read> RowReader<R> {
    pub fn new(text: R, separator: Separator, lines_above: u64) -> Self {
        let text = Recorded {
            // Thus every row ends in a line feed, and a quote that is never closed holds one.
            text: text.chain(&b"\n\n"[..]),
            tabs_are_spaces: separator == Separator::Space,
            bytes: Vec::new(),
            row_start: 0,
        };
        let csv = csv::ReaderBuilder::new()
            .delimiter(separator as u8)
            .terminator(csv::Terminator::Any(b'\n'))
            .has_headers(false)
            .flexible(true)
            .buffer_capacity(BUFFER_SIZE)
            .from_reader(text);
        Self {
            csv,
            separator,
            lines_above,
            last_line: lines_above,
            width: None,
        }
    }

    /// Calls `visit` on each row, while another thread splits the next ones. An error comes with
    /// the line of its row.
    pub fn for_each(
        mut self,
        mut visit: impl FnMut(&Record) -> Result<()> + Send,
    ) -> Result<(), (Error, u64)>
    where
        R: Send,
    {
        let (mut ready, mut next) = (Batch::default(), Batch::default());
        let mut filling = self.fill(&mut ready);
        loop {
            let mut visit_all = || {
                let mut records = ready.records[..ready.filled].iter();
                records.try_for_each(|record| visit(record).map_err(|error| (error, record.line)))
            };
            if filling.is_err() || ready.filled == 0 {
                return visit_all().and(filling);
            }
            let visited;
            (visited, filling) = rayon::join(visit_all, || self.fill(&mut next));
            visited?;
            std::mem::swap(&mut ready, &mut next);
        }
    }

    fn fill(&mut self, batch: &mut Batch) -> Result<(), (Error, u64)> {
        let end = self.csv.position().byte() + BATCH_BYTES;
        batch.filled = 0;
        while batch.filled < BATCH_ROWS && self.csv.position().byte() < end {
            if batch.filled == batch.records.len() {
                batch.records.push(Record::default());
            }
            let record = &mut batch.records[batch.filled];
            if !self.read(record).map_err(|error| (error, record.line))? {
                break;
            }
            batch.filled += 1;
        }
        Ok(())
    }

    /// Reads the next row, and says if there was one.
    #[inline]
    fn read(&mut self, record: &mut Record) -> Result<bool> {
        let (start, earlier_line) = (self.csv.position().byte(), self.last_line);
        let found = self.csv.read_byte_record(&mut record.fields);
        self.last_line = self.lines_above + self.csv.position().line() - 1;
        (record.line, record.last_line) = (self.last_line, self.last_line);
        if !found.map_err(|cause| Error::new(cause.to_string()))? {
            return Ok(false);
        }
        let size = (self.csv.position().byte() - start) as usize;
        let written = self.csv.get_mut().take_row(size);
        if self.last_line > earlier_line + 1 {
            let blank_lines = written.iter().take_while(|&&byte| byte == b'\n').count();
            record.line = earlier_line + 1 + blank_lines as u64;
            check_line_ends(&record.fields, written)?;
        }
        if self.separator == Separator::Space && self.width != Some(record.fields.len()) {
            let words = record.fields.iter().filter(|field| !field.is_empty());
            record.fields = words.collect();
        }
        Ok(true)
    }
}

/// The `csv` crate takes any quoting, so a stray quote would swallow the rows below it. Only a field
/// that is quoted by the rules may hold a line end.
#[cold]
fn check_line_ends(fields: &ByteRecord, written: &[u8]) -> Result<()> {
    for field in fields.iter().filter(|field| field.contains(&b'\n')) {
        let parts: Vec<_> = field.trim_ascii_end().split(|&byte| byte == b'"').collect();
        let opened = [b"\"", &parts.join(&b"\"\""[..])[..]].concat();
        let is_closed = |at: usize| {
            let rest = &written[at + opened.len()..];
            rest.trim_ascii_start().starts_with(b"\"")
        };
        if !memmem::find_iter(written, &opened).any(is_closed) {
            return Err(badly_quoted(match memchr_iter(b'"', written).count() % 2 {
                1 => "a quote is never closed",
                _ => "text follows a closing quote",
            }));
        }
    }
    Ok(())
}

/// Keeps the bytes that were read, from the start of the current row.
struct Recorded<R> {
    text: R,
    tabs_are_spaces: bool,
    bytes: Vec<u8>,
    row_start: usize,
}

impl<R> Recorded<R> {
    #[inline]
    fn take_row(&mut self, size: usize) -> &[u8] {
        self.row_start += size;
        &self.bytes[self.row_start - size..self.row_start]
    }
}

impl<R: Read> Read for Recorded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.text.read(buffer)?;
        if self.tabs_are_spaces {
            let tabs = buffer[..size].iter_mut().filter(|byte| **byte == b'\t');
            tabs.for_each(|tab| *tab = b' ');
        }
        self.bytes.drain(..std::mem::take(&mut self.row_start));
        self.bytes.extend_from_slice(&buffer[..size]);
        Ok(size)
    }
}

/// The text of a field, without the spaces around it or a guard against spreadsheets.
#[inline]
pub(super) fn cell(field: &[u8]) -> &[u8] {
    match field {
        // It begins with no space, quote or apostrophe, and ends in no space.
        [b'('..=b'~', .., b'!'..=u8::MAX] | [b'('..=b'~'] => field,
        _ => unwrapped(field),
    }
}

fn unwrapped(field: &[u8]) -> &[u8] {
    let text = field.strip_prefix(BYTE_ORDER_MARK).unwrap_or(field);
    match text.trim_ascii() {
        // The `csv` crate leaves quotes that come after a space. We write padded symbols so.
        [b'"', inner @ .., b'"'] if field[0] != b'"' => inner,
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
    let (mut reader, mut record) = (RowReader::new(head, separator, 0), Record::default());
    let (mut rows, mut field_count) = (Vec::new(), 0);
    while rows.len() < MOST_ROWS
        && field_count < MOST_FIELDS
        && reader.read(&mut record).unwrap_or(false)
    {
        let text = |field| String::from_utf8_lossy(cell(field)).into_owned();
        let mut fields: Vec<_> = record.fields.iter().map(text).collect();
        while fields.pop_if(|field| field.is_empty()).is_some() {}
        field_count += fields.len();
        if !fields.is_empty() {
            rows.push(Row {
                line: record.line,
                last_line: record.last_line,
                fields,
            });
        }
    }
    rows
}
