//! The fields of a line, quoted as in CSV.
//!
//! A line of traces may hold millions of symbols and be separated by runs of spaces, so its fields
//! are handed on one by one. Unlike the `csv` crate, this refuses a stray quote that would swallow
//! the lines below it.

use super::Separator;
use super::input::Input;
use crate::diagnostic::{Error, Result};

/// What it means if text follows the closing quote of a field, within one line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quotes {
    /// An error.
    Strict,
    /// The quotes are part of the text, as in the messages that tables carry along.
    Loose,
}

/// Calls `visit` on each field of the current line, without its quotes or the spaces around it.
/// Reads on where a quoted field holds a line end.
#[inline]
pub(super) fn split(
    input: &mut Input<'_>,
    separator: Separator,
    quotes: Quotes,
    mut visit: impl FnMut(&[u8]) -> Result<()>,
) -> Result<()> {
    let mark = separator as u8;
    let (other_mark, kept) = match separator {
        Separator::Space => (b'\t', 0),
        _ => (mark, mark),
    };
    let skip_padding = |text: &[u8], mut at: usize| {
        while text
            .get(at)
            .is_some_and(|&byte| byte.is_ascii_whitespace() && byte != kept)
        {
            at += 1;
        }
        at
    };
    let field_end = |text: &[u8], from: usize| {
        let size = match quotes {
            Quotes::Strict => memchr::memchr3(mark, other_mark, b'\r', &text[from..]),
            Quotes::Loose => memchr::memchr2(mark, other_mark, &text[from..]),
        };
        size.map_or(text.len(), |size| from + size)
    };
    let (mut at, mut field) = (skip_padding(&input.text, 0), Vec::new());
    while at < input.text.len() {
        if input.text[at] == b'"' {
            let (open, line) = (at, input.line());
            let end = quoted(input, open, &mut field)?;
            at = skip_padding(&input.text, end);
            match input.text.get(at) {
                Some(&next) if next == mark => at += 1,
                Some(_) if at == end || separator != Separator::Space => {
                    if quotes == Quotes::Strict || input.line() > line {
                        return Err(badly_quoted("text follows a closing quote"));
                    }
                    at = field_end(&input.text, at);
                    input.text[open..at].clone_into(&mut field);
                    at += 1;
                }
                _ => {}
            }
            visit(&field)?;
        } else {
            let end = field_end(&input.text, at);
            let (text, rest) = input.text.split_at(end);
            if rest.first() == Some(&b'\r') && !rest.trim_ascii_start().is_empty() {
                return Err(
                    Error::new("a carriage return stands in the middle of the line")
                        .help("give the file one kind of line end"),
                );
            }
            visit(text[at..].trim_ascii_end())?;
            at = end + 1;
        }
        at = skip_padding(&input.text, at);
    }
    Ok(())
}

/// Copies the text whose quote opens at `open`, and gives the position after its closing quote.
fn quoted(input: &mut Input<'_>, open: usize, field: &mut Vec<u8>) -> Result<usize> {
    let mut at = open + 1;
    field.clear();
    loop {
        let rest = &input.text[at..];
        let Some(size) = memchr::memchr(b'"', rest) else {
            field.extend_from_slice(rest);
            at = input.text.len();
            if !input.append_line()? {
                return Err(badly_quoted("a quote is never closed"));
            }
            continue;
        };
        field.extend_from_slice(&rest[..size]);
        if rest.get(size + 1) != Some(&b'"') {
            return Ok(at + size + 1);
        }
        field.push(b'"');
        at += size + 2;
    }
}

fn badly_quoted(what: &str) -> Error {
    Error::new(what).help(r#"put the whole text in quotes and double those inside: "say ""hi""""#)
}

/// A line from the head of a file, in fields.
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
pub(super) fn rows(head: &[u8], separator: Separator) -> Vec<Row> {
    const MOST_ROWS: usize = 200;
    const MOST_FIELDS: usize = 5_000;
    let (mut input, mut rows, mut field_count) = (Input::of(head), Vec::new(), 0);
    while rows.len() < MOST_ROWS && field_count < MOST_FIELDS && input.next_line().unwrap_or(false)
    {
        let (line, mut fields) = (input.line(), Vec::new());
        let read = split(&mut input, separator, Quotes::Loose, |field| {
            fields.push(String::from_utf8_lossy(field).into_owned());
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

/// A finite number. A comma is a decimal comma, unless it could also mark thousands.
pub(super) fn number(text: &[u8], separator: Separator) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    let with_comma = || {
        let (whole, fraction) = text.split_once(',')?;
        let may_be_thousands = fraction.len() == 3 && whole.len() <= 3 && whole != "0";
        if may_be_thousands && separator != Separator::Semicolon {
            return None;
        }
        format!("{whole}.{fraction}").parse().ok()
    };
    text.parse()
        .ok()
        .or_else(with_comma)
        .filter(|number: &f64| number.is_finite())
}
