//! Lines that are not traces, though any text would pass for one: titles, headers and footers.

use itertools::Itertools;

use super::Traces;
use super::reading::Place;
use crate::ids::{Id, OutputId};

/// The longest title or footer, in lines.
const MOST_STRAYS: usize = 5;
const FEW_TRACES: usize = 4;

/// The position of a trace that seems to be none, and what it seems to be.
pub(super) fn find(traces: &Traces, places: &[Place]) -> Option<(usize, &'static str)> {
    // Lines come before the cases of logs.
    let lines = &places[..places.partition_point(|place| place.case.is_none())];
    let mut start = 0;
    let files = lines.chunk_by(|a, b| a.file == b.file).map(|file| {
        start += file.len();
        start - file.len()..start
    });
    let files = files.filter(|file| file.len() > 2).collect_vec();
    let outputs = |trace: usize| traces.get(trace).outputs;
    let name = |output: &OutputId| traces.output_names.name(*output);

    // In how many lines each symbol is, and in which it was last.
    let mut uses = vec![(0, usize::MAX); traces.output_names.len()];
    for trace in files.iter().cloned().flatten() {
        for output in outputs(trace) {
            let (count, last) = &mut uses[output.index()];
            *count += usize::from(std::mem::replace(last, trace) != trace);
        }
    }
    // Each file may have the same title.
    let is_own = |output: &OutputId| uses[output.index()].0 <= files.len();
    let is_alone = |&trace: &usize| {
        let outputs = outputs(trace);
        is_own(&outputs[0])
            && outputs.iter().filter(|output| is_own(output)).count() * 2 > outputs.len()
    };
    let shared = traces
        .output_names
        .iter()
        .filter(|(output, _)| !is_own(output));
    let usual_classes = shared.fold(0, |all, (_, name)| all | classes(name));
    let is_spelled_apart = |trace: usize| {
        outputs(trace)
            .iter()
            .any(|output| classes(name(output)) & !usual_classes != 0)
    };
    let hashes_are_symbols = || {
        let mut later = traces.iter().flat_map(|trace| &trace.outputs[1..]);
        later.any(|output| name(output).starts_with('#'))
    };

    let is_footer = |trace: usize| {
        outputs(trace).iter().all(is_own)
            && is_spelled_apart(trace)
            && outputs(trace).iter().any(|output| is_prose(name(output)))
    };

    files.iter().find_map(|file| {
        let (first, last) = (file.start, file.end - 1);
        let top = file.clone().take(MOST_STRAYS).take_while(is_alone).count();
        let body = first + top..last;
        let is_knit = !body.is_empty() && body.clone().filter(is_alone).count() * 100 <= body.len();
        let is_as_long = |trace| outputs(trace).len() == outputs(first).len();
        let signs = [is_spelled_apart(first), !body.clone().any(is_as_long)];
        // A few lines say little of what is usual.
        let is_title = match body.len() {
            ..FEW_TRACES => signs == [true; 2],
            _ => signs.contains(&true),
        };
        let has_hash = |&trace: &usize| name(&outputs(trace)[0]).starts_with('#');
        let with_hash = file.clone().filter(has_hash).collect_vec();
        if is_knit && top > 0 && is_title {
            Some((first, "a title or a header"))
        } else if is_knit && body.len() >= FEW_TRACES && is_footer(last) {
            Some((last, "a footer"))
        } else if (1..file.len() / 4).contains(&with_hash.len()) && !hashes_are_symbols() {
            Some((with_hash[0], "a comment"))
        } else {
            None
        }
    })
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
