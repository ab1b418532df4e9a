//! What separates the fields of lines, and what they stand for.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::input::is_comment;
use super::lines::Steps;
use super::rows::{Row, first_rows};
use super::{Format, ReadOptions, Separator, fields};
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;

/// How the lines of a file are made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub steps: Steps,
    /// Unknown while no line has had two symbols.
    pub separator: Option<Separator>,
    /// Whether no later line can call the separator into doubt.
    pub is_settled: bool,
}

impl Shape {
    pub fn of(
        body: &[u8],
        format: Option<Format>,
        given: Option<Separator>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let (separator, is_settled) = match given {
            Some(_) => (given, true),
            None => {
                let found = separator(body)?;
                (found, found.is_some_and(|found| found != Separator::Space))
            }
        };
        let rows = || {
            let mut rows = first_rows(body, separator.unwrap_or(Separator::Comma));
            rows.retain(|row| !is_comment(row.fields[0].as_bytes()));
            rows
        };
        let steps = match (format, options.kind) {
            (Some(Format::Pairs), None | Some(ModelKind::Mdp)) => Steps::Pairs,
            (Some(Format::Mealy), None | Some(ModelKind::Mdp)) => Steps::Mealy,
            (Some(format @ (Format::Pairs | Format::Mealy)), Some(kind)) => {
                return Err(Error::new(format!(
                    "the format {format} holds an mdp, not a {kind}"
                )));
            }
            (None, Some(ModelKind::Mdp)) if are_pairs(&rows()) => Steps::Pairs,
            (_, None) if are_timed(&rows(), separator) => Steps::Delays,
            (_, None) if options.expects_choices => with_choices(&rows())?,
            (_, kind) => Steps::of_kind(kind),
        };
        Ok(Self {
            steps,
            separator,
            is_settled,
        })
    }

    /// Looks at a line beyond the head, which may be the first to show the separator.
    pub fn reconsider(&mut self, line: &[u8]) -> Result<()> {
        let may_tell = match self.separator {
            Some(_) => memchr::memchr2(b',', b';', line).is_some(),
            None => line.trim_ascii().iter().any(|&byte| is_mark(byte)),
        };
        if !may_tell {
            return Ok(());
        }
        match (self.separator, separator(line)?) {
            (None, found) => {
                self.separator = found;
                self.is_settled = found.is_some_and(|found| found != Separator::Space);
            }
            (_, Some(rare @ (Separator::Comma | Separator::Semicolon))) => {
                return Err(unclear_separator(rare));
            }
            _ => {}
        }
        Ok(())
    }
}

/// What lines stand for if no kind is given, and an MDP is expected.
fn with_choices(rows: &[Row]) -> Result<Steps> {
    let from = |first: usize| -> FxHashSet<_> {
        let fields = rows
            .iter()
            .flat_map(|row| row.fields.iter().skip(first).step_by(2));
        fields.collect()
    };
    let alternates = from(0).is_disjoint(&from(1));
    let lengths = || rows.iter().map(|row| row.fields.len());
    let option = match lengths().map(|length| length % 2).all_equal_value() {
        _ if are_pairs(rows) => return Ok(Steps::Pairs),
        _ if lengths().all(|length| length <= 2) => return Ok(Steps::Outputs),
        Ok(1) if alternates => return Ok(Steps::Inputs),
        Ok(1) => "--kind mdp",
        Ok(_) if alternates => "--trace-format mealy",
        _ => return Ok(Steps::Outputs),
    };
    Err(Error::new(
        "the command line suggests an MDP, but it is unclear whether the lines have inputs",
    )
    .help(format!(
        "say {option} if every other field is an input, or else --kind dtmc"
    )))
}

/// Whether the lines of an MDP are `out,in/out`, and not `out,in,out` with slashes in the symbols.
fn are_pairs(rows: &[Row]) -> bool {
    let later = || rows.iter().flat_map(|row| &row.fields[1..]);
    let with_slash = later().filter(|field| field.contains('/')).count();
    let could_alternate = |row: &Row| row.fields.len() % 2 == 1 && row.fields[0].contains('/');
    let outputs_have_slashes = || {
        let mut outputs = rows
            .iter()
            .flat_map(|row| row.fields.iter().skip(2).step_by(2));
        outputs.all(|field| field.contains('/'))
    };
    let is_mostly_so = with_slash * 10 > later().count() * 9;
    let has_even_line = rows.iter().any(|row| row.fields.len() % 2 == 0);
    is_mostly_so && (has_even_line || outputs_have_slashes()) && !rows.iter().all(could_alternate)
}

/// Whether every second field is a measured time, which no chain would have as its symbols.
fn are_timed(rows: &[Row], separator: Option<Separator>) -> bool {
    const FEWEST_DELAYS: usize = 20;
    let separator = separator.unwrap_or(Separator::Comma);
    let is_fraction = |field: &&String| {
        fields::number(field.as_bytes(), separator).is_some_and(|number| number.fract() > 0.0)
    };
    let from = |first| {
        rows.iter()
            .flat_map(move |row| row.fields.iter().skip(first).step_by(2))
    };
    let (delays, measured) = (
        from(1).count(),
        from(1).filter(is_fraction).unique().count(),
    );
    let is_number = |field: &String| fields::number(field.as_bytes(), separator).is_some();
    let is_flawless = from(1).all(is_number) && rows.iter().all(|row| row.fields.len() % 2 == 1);
    let is_mostly_so = measured >= FEWEST_DELAYS && measured * 2 > delays;
    (is_mostly_so || (is_flawless && measured >= 2)) && !from(0).any(|field| is_fraction(&field))
}

/// What separates the symbols of these lines, if any line has two.
fn separator(text: &[u8]) -> Result<Option<Separator>> {
    use Separator::{Comma, Pipe, Semicolon, Space, Tab};
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    let lines = lines.filter(|line| !line.is_empty() && !is_comment(line));
    let lines = lines.map(marks).collect_vec();
    let lines_with = |mark: Separator| {
        lines
            .iter()
            .filter(|line| line.contains(&(mark as u8)))
            .count()
    };
    let total = |mark: Separator| {
        lines
            .iter()
            .flatten()
            .filter(|&&byte| byte == mark as u8)
            .count()
    };
    let (spaced, piped) = (lines_with(Space), lines_with(Pipe));
    // Symbols often hold spaces, sometimes commas, and hardly ever tabs. Of equals, the last wins.
    let best = [Semicolon, Comma, Tab]
        .into_iter()
        .filter(|&mark| lines_with(mark) > 0)
        .max_by_key(|&mark| (lines_with(mark), mark == Tab, total(mark)));
    // One line with a comma may be the title of a small file.
    let is_rare = |mark| lines_with(mark) * 10 < spaced || (lines_with(mark) == 1 && spaced > 2);
    match best {
        // Tabs among spaces are more white space.
        Some(Tab) if lines_with(Tab) * 2 < spaced && total(Space) > spaced * 3 => Ok(Some(Space)),
        Some(best) if is_rare(best) => Err(unclear_separator(best)),
        Some(best) => Ok(Some(best)),
        None if piped >= spaced && piped > 1 && piped * 2 >= lines.len() => Ok(Some(Pipe)),
        None => Ok((spaced > 0).then_some(Space)),
    }
}

fn is_mark(byte: u8) -> bool {
    b" \t,;|".contains(&byte)
}

/// What could be separators in a line: the marks outside quotes, less the spaces after a mark.
fn marks(line: &[u8]) -> Vec<u8> {
    let (mut marks, mut in_quotes, mut previous) = (Vec::new(), false, b' ');
    for &byte in line {
        let is_padding = is_mark(previous) && byte.is_ascii_whitespace();
        if byte == b'"' && (in_quotes || is_mark(previous) || previous == b'"') {
            in_quotes = !in_quotes;
        } else if is_mark(byte) && !in_quotes && !is_padding {
            marks.push(byte);
        }
        previous = byte;
    }
    marks
}

fn unclear_separator(rare: Separator) -> Error {
    Error::new(format!(
        "most lines have spaces and a few have a {rare}, so it is unclear what separates the symbols"
    ))
    .help(format!("say --separator space or --separator {rare}"))
}
