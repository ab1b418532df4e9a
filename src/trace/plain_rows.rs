//! A short cut for the rows of a table whose fields can be used where they lie.
//!
//! As in Langdale and Lemire, "Parsing gigabytes of JSON per second" (2019), the marks of 64 bytes
//! are found at once. Quotes are followed one by one, not by a mask.

use super::Separator;
use crate::diagnostic::Result;

/// Calls `visit` on the fields of each line of `text`, up to the first that is incomplete or has a
/// quote other than those around a field. Gives the number of bytes before that line.
#[inline]
pub(super) fn split(
    text: &[u8],
    separator: Separator,
    mut visit: impl FnMut(&[&[u8]]) -> Result<()>,
) -> Result<usize> {
    let mark = separator as u8;
    let mut row = Vec::with_capacity(32);
    let (mut row_start, mut field_start) = (0, 0);
    let (mut is_quoted, mut closing_quote) = (false, None);
    for (index, block) in text.as_chunks().0.iter().enumerate() {
        let mut marks = marks(block, mark);
        while marks != 0 {
            let offset = marks.trailing_zeros() as usize % BLOCK;
            let (at, byte) = (index * BLOCK + offset, block[offset]);
            marks &= marks - 1;
            if byte == b'"' {
                if is_quoted {
                    closing_quote = Some(at);
                } else if at != field_start {
                    return Ok(row_start);
                }
                is_quoted = !is_quoted;
                continue;
            }
            if is_quoted {
                if byte == b'\n' {
                    return Ok(row_start);
                }
                continue;
            }
            row.push(match closing_quote.take() {
                Some(end) if matches!(text[end + 1..at], [] | [b'\r']) => {
                    &text[field_start + 1..end]
                }
                Some(_) => return Ok(row_start),
                None => &text[field_start..at],
            });
            field_start = at + 1;
            if byte == b'\n' {
                visit(&row)?;
                row.clear();
                row_start = field_start;
            }
        }
    }
    Ok(row_start)
}

const BLOCK: usize = u64::BITS as usize;

/// A bit for each separator, quote and line feed, in a form that compiles to vector instructions.
#[inline(always)]
fn marks(block: &[u8; BLOCK], mark: u8) -> u64 {
    /// Moves the lowest bits of eight bytes into the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; BLOCK];
    for (flag, &byte) in flags.iter_mut().zip(block) {
        *flag = u8::from((byte == mark) | (byte == b'"') | (byte == b'\n'));
    }
    let words = flags.as_chunks().0.iter().rev();
    words.fold(0, |marks, &word| {
        marks << 8 | u64::from_le_bytes(word).wrapping_mul(GATHER) >> 56
    })
}
