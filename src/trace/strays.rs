//! Lines that are not traces, though any text would pass for one: titles, headers and footers.

use std::ops::Range;

use itertools::Itertools;

use super::Traces;
use super::reading::{Place, quoted};
use crate::diagnostic::Error;
use crate::ids::{Id, OutputId};

/// The longest title, in lines.
const MOST_TITLE_LINES: usize = 5;

/// Fewer lines say little of what is usual.
const FEW_LINES: usize = 4;

/// What is wrong with a file of lines, and the position of the trace that shows it.
pub(super) fn find(traces: &Traces, places: &[Place]) -> Option<(usize, Error)> {
    // Lines come before the cases of logs.
    let places = &places[..places.partition_point(|place| place.case.is_none())];
    let files = places
        .chunk_by(|a, b| a.file == b.file)
        .scan(0, |end, file| {
            Some(std::mem::replace(end, *end + file.len())..*end)
        });
    let files = files.filter(|file| file.len() > 2).collect_vec();
    let lines = Lines::new(traces, &files);
    files.into_iter().find_map(|file| {
        let (trace, what) = lines.stray(file)?;
        let start = quoted(lines.name(&lines.symbols(trace)[0]));
        let fault = format!(
            "the line that begins with {start} is unlike the traces, and seems to be {what}"
        );
        let help = "put `# ` before it, or say --trace-format lines if it is a trace";
        Some((trace, Error::new(fault).help(help)))
    })
}

/// An error if the lines were not split into the symbols that the user meant.
pub(super) fn badly_split(traces: &Traces) -> Option<Error> {
    const FEWEST_LINES: usize = 10;
    let name = |symbol: &OutputId| traces.output_names.name(*symbol);
    let is_list = |symbols: &[OutputId]| {
        let (first, last) = (name(&symbols[0]), name(&symbols[symbols.len() - 1]));
        let pairs = [('[', ']'), ('(', ')'), ('<', '>'), ('{', '}'), ('⟨', '⟩')];
        pairs.into_iter().any(|(open, close)| {
            first.starts_with(open)
                && last.ends_with(close)
                && (symbols.len() == 1 || !first.contains(close))
        })
    };
    if traces.symbol_count() > traces.len() {
        let error = Error::new("its traces are lists in brackets");
        let help =
            "remove the brackets, or say --trace-format lines if they are part of the symbols";
        traces
            .iter()
            .all(|trace| is_list(trace.outputs))
            .then(|| error.help(help))
    } else {
        let error = Error::new("no line has more than one symbol").help(
            "put commas between the symbols of a trace; say --activity 1 --case none if the \
             lines are the events of one trace, or --trace-format lines if each is a whole trace",
        );
        (traces.len() >= FEWEST_LINES && traces.output_names.len() > 1).then_some(error)
    }
}

struct Lines<'a> {
    traces: &'a Traces,
    /// For each symbol, whether other lines have it too, and whether other lines begin with it.
    is_shared: Vec<bool>,
    is_shared_start: Vec<bool>,
    /// The [`classes`] of the shared symbols.
    usual_classes: u8,
}

impl<'a> Lines<'a> {
    fn new(traces: &'a Traces, files: &[Range<usize>]) -> Self {
        let size = traces.output_names.len();
        let (mut lines, mut starts, mut last) = (vec![0; size], vec![0; size], vec![None; size]);
        for trace in files.iter().cloned().flatten() {
            let outputs = traces.get(trace).outputs;
            starts[outputs[0].index()] += 1;
            for at in outputs.iter().map(|output| output.index()) {
                lines[at] += usize::from(last[at].replace(trace) != Some(trace));
            }
        }
        // Each file may have the same title.
        let shared = |counts: Vec<usize>| counts.iter().map(|&n| n > files.len()).collect_vec();
        let is_shared = shared(lines);
        let names = traces.output_names.iter();
        let usual = names.filter(|(symbol, _)| is_shared[symbol.index()]);
        Self {
            traces,
            usual_classes: usual.fold(0, |all, (_, name)| all | classes(name)),
            is_shared,
            is_shared_start: shared(starts),
        }
    }

    fn symbols(&self, trace: usize) -> &'a [OutputId] {
        self.traces.get(trace).outputs
    }

    fn name(&self, symbol: &OutputId) -> &'a str {
        self.traces.output_names.name(*symbol)
    }

    /// Whether a line begins as no other does, and at least half of its symbols are its own.
    fn is_alone(&self, trace: usize) -> bool {
        let symbols = self.symbols(trace);
        let own = symbols.iter().filter(|at| !self.is_shared[at.index()]);
        !self.is_shared_start[symbols[0].index()] && own.count() * 2 >= symbols.len()
    }

    /// Whether a line has a kind of character that no shared symbol has.
    fn is_spelled_apart(&self, trace: usize) -> bool {
        let mut names = self.symbols(trace).iter().map(|symbol| self.name(symbol));
        names.any(|name| classes(name) & !self.usual_classes != 0)
    }

    fn stray(&self, file: Range<usize>) -> Option<(usize, &'static str)> {
        let (first, last) = (file.start, file.end - 1);
        let top = file.clone().take(MOST_TITLE_LINES);
        let body = first + top.take_while(|&line| self.is_alone(line)).count()..last;
        let is_rare = |odd: &dyn Fn(usize) -> bool| {
            !body.is_empty() && body.clone().filter(|&line| odd(line)).count() * 100 <= body.len()
        };
        let is_odd = |line| self.is_alone(line) && self.is_spelled_apart(line);
        let is_title = match body.len() {
            ..FEW_LINES => is_odd(first) && is_rare(&|line| self.is_alone(line)),
            _ if is_odd(first) => is_rare(&is_odd),
            _ => self.is_alone(first) && is_rare(&|line| self.is_alone(line)),
        };
        // People put a rare trace last, so a footer must read like one.
        let has_prose = self.symbols(last).iter().any(|at| is_prose(self.name(at)));
        if is_title {
            Some((first, "a title or a header"))
        } else if body.len() >= FEW_LINES && has_prose && is_odd(last) && is_rare(&is_odd) {
            Some((last, "a footer"))
        } else {
            Some((self.comment(file)?, "a comment"))
        }
    }

    /// The first of a few lines that begin with `#`, if no later symbol does.
    fn comment(&self, file: Range<usize>) -> Option<usize> {
        let has_hash = |symbol: &OutputId| self.name(symbol).starts_with('#');
        let begins_so = |&line: &usize| has_hash(&self.symbols(line)[0]);
        let marked = file.clone().filter(begins_so).collect_vec();
        let mut later = self.traces.iter().flat_map(|trace| &trace.outputs[1..]);
        ((1..file.len() / 4).contains(&marked.len()) && !later.any(has_hash)).then(|| marked[0])
    }
}

/// A bit for each class of character in `text`.
fn classes(text: &str) -> u8 {
    let class = |c: char| match c {
        _ if c.is_whitespace() => 1,
        _ if c.is_uppercase() => 2,
        _ if c.is_alphabetic() => 4,
        _ if c.is_numeric() => 8,
        _ => 16,
    };
    text.chars().fold(0, |all, c| all | class(c))
}

/// Whether `text` is like `Total: 12` or `(12 rows)`.
fn is_prose(text: &str) -> bool {
    text.contains(": ")
        || text.ends_with(':')
        || text.starts_with('(')
        || text.trim().matches(' ').count() > 1
}
