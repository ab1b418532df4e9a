//! The fields of a line of traces or of a table, as `grammars/trace.ebnf` defines them.
//!
//! That is wider than what the `csv` crate reads. A line may hold millions of symbols, so they are
//! handed on one by one; spaces may pad or separate them; and a stray quote is an error, where CSV
//! lets it swallow the lines below.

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
    // In a table, a carriage return may be part of a text.
    let stray = if quotes == Quotes::Strict {
        b'\r'
    } else {
        mark
    };
    let field_end = |text: &[u8], from: usize| {
        first_of([mark, other_mark, stray], &text[from..]).map_or(text.len(), |size| from + size)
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

/// As `memchr3`. Most symbols are short, and a look at eight bytes at once costs less than that call.
#[inline(always)]
fn first_of(marks: [u8; 3], text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::from_ne_bytes([1; 8]);
    const SHORT: usize = 32;
    for at in (0..SHORT).step_by(8) {
        let Some(&word) = text[at..].first_chunk() else {
            return (at..text.len()).find(|&at| marks.map(|mark| mark == text[at]) != [false; 3]);
        };
        // The lowest byte whose top bit this sets is the first that equals the mark.
        let hits = |mark: u8| {
            let difference = u64::from_le_bytes(word) ^ (ONES * u64::from(mark));
            difference.wrapping_sub(ONES) & !difference & (ONES << 7)
        };
        let found = hits(marks[0]) | hits(marks[1]) | hits(marks[2]);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
    }
    memchr::memchr3(marks[0], marks[1], marks[2], text)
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
