//! What is odd about a sample that was read without fault.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::reading::quoted;
use super::{Separator, Traces, fields};
use crate::ids::{Id, ModelKind};

/// Says so if the lines of a chain look very much like those of an MDP or a CTMC.
pub(super) fn other_kind(traces: &Traces) -> Option<String> {
    const FEWEST_STEPS: usize = 8;
    if traces.kind() != ModelKind::Dtmc || traces.symbol_count() < traces.len() + FEWEST_STEPS {
        return None;
    }
    let names = &traces.output_names;
    let advice = |looks, option| Some(format!("read as a chain, but {looks}; if so, say {option}"));
    let has_slash: Vec<bool> = names.iter().map(|(_, name)| name.contains('/')).collect();
    let is_paired = traces.iter().all(|trace| {
        let mut outputs = trace.outputs.iter().map(|output| has_slash[output.index()]);
        outputs.next() == Some(false) && outputs.all(|has_slash| has_slash)
    });
    if is_paired {
        return advice("the lines look like an MDP's out,in/out", "--kind mdp");
    }

    // Inputs and delays stand at every second place, and nowhere else.
    let mut is_second = vec![None; names.len()];
    let parity = traces.get(0).outputs.len() % 2;
    let alternates = traces.iter().all(|trace| {
        let keeps_place = |(position, output): (usize, &crate::ids::OutputId)| {
            *is_second[output.index()].get_or_insert(position % 2 == 1) == (position % 2 == 1)
        };
        trace.outputs.len() % 2 == parity && trace.outputs.iter().enumerate().all(keeps_place)
    });
    if !alternates || traces.iter().all(|trace| trace.outputs.len() <= 3) {
        return None;
    }
    let mut seconds = names
        .iter()
        .filter(|(symbol, _)| is_second[symbol.index()] == Some(true));
    if parity == 0 {
        advice(
            "the lines look like a Mealy machine's in,out,in,out",
            "--trace-format mealy",
        )
    } else if seconds
        .all(|(_, name)| fields::number(name.as_bytes(), Separator::Semicolon).is_some())
    {
        advice(
            "every second field may be a delay or an input",
            "--kind ctmc or --kind mdp",
        )
    } else {
        advice("the lines look like an MDP's out,in,out", "--kind mdp")
    }
}

/// Names symbols or cases that may be one and the same, typed in two ways.
pub(super) fn similar<'a>(
    names: impl ExactSizeIterator<Item = &'a str>,
    what: &str,
) -> Option<String> {
    /// Nobody types more different names than these.
    const MOST_TYPED: usize = 10_000;
    if names.len() > MOST_TYPED {
        return None;
    }
    let mut first_with = FxHashMap::default();
    let mut pairs = names.filter_map(|name| {
        let plain: String = name
            .nfkc()
            .filter(|c| !c.is_whitespace())
            .flat_map(char::to_lowercase)
            .collect();
        let plain = plain
            .replace('’', "'")
            .replace('–', "-")
            .trim_end_matches('.')
            .to_owned();
        let first = *first_with.entry(plain).or_insert(name);
        // Single letters such as `a` and `A` are meant to differ.
        (first != name && first.len().max(name.len()) > 1).then_some((first, name))
    });
    let (first, second) = pairs.next()?;
    let others = match pairs.count() {
        0 => String::new(),
        count => format!(", as do {count} more"),
    };
    Some(format!(
        "{} and {} differ only in letter case, width, spaces or \
                     punctuation{others}; they stay different {what}",
        quoted(first),
        quoted(second)
    ))
}
