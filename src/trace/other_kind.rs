//! Lines that were read as a chain, for want of `--kind`, and look like something else.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::dependence::Fit;
use super::reading::quoted;
use super::{Separator, Traces, fields};
use crate::diagnostic::{Error, Result};
use crate::ids::{Id, OutputId};

/// Fewer steps show no pattern.
const FEWEST_STEPS: usize = 8;

/// More different numbers than a die or a list of status codes has.
const MANY_NUMBERS: usize = 13;

const ARROWS: [&str; 6] = ["->", "-->", "=>", ">", "→", "⇒"];

/// An error where a chain is the unlikely reading, and a note where it is only in doubt.
pub(super) fn check(traces: &Traces) -> Result<Option<String>> {
    if traces.symbol_count() < traces.len() + FEWEST_STEPS {
        return Ok(None);
    }
    if let Some(symbols) = symbols_with_slashes(traces) {
        let looks = "the lines look like an MDP's out,in/out";
        return doubt(looks, "--kind mdp", are_pairs(&symbols));
    }
    let Some(between) = symbols_between(traces) else {
        return Ok(None);
    };
    let first = traces.get(0).outputs;
    let is_number = |text: &&str| fields::number(text.as_bytes(), Separator::Semicolon).is_some();
    let are_numbers =
        between.iter().all(is_number) && !is_number(&traces.output_names.name(first[0]));
    let ends_between = first.len().is_multiple_of(2);
    let has_many_numbers = are_numbers && between.len() >= MANY_NUMBERS && !ends_between;
    if let [arrow] = between[..]
        && ARROWS.contains(&arrow)
    {
        let error = Error::new(format!("{} stands between all symbols", quoted(arrow)));
        Err(error.help("replace it by a comma, or say --kind dtmc if it is a symbol"))
    } else if !has_many_numbers && traces.iter().all(|trace| trace.outputs.len() <= 3) {
        Ok(None)
    } else if ends_between {
        let looks = "the lines look like a Mealy machine's in,out,in,out";
        doubt(looks, "--trace-format mealy", false)
    } else if are_numbers {
        let looks = "every second field may be a delay or an input";
        let is_likely = has_many_numbers || acts_as_mdp(traces);
        doubt(looks, "--kind ctmc or --kind mdp", is_likely)
    } else {
        let looks = "the lines look like an MDP's out,in,out";
        doubt(looks, "--kind mdp", acts_as_mdp(traces))
    }
}

fn doubt(looks: &str, options: &str, is_likely: bool) -> Result<Option<String>> {
    if is_likely {
        let help = format!("say {options}, or --kind dtmc if all fields are symbols of a chain");
        return Err(Error::new(looks).help(help));
    }
    Ok(Some(format!(
        "read as a chain, but {looks}; if so, say {options}"
    )))
}

/// The symbols after the first of each trace, if they and only they have a slash.
fn symbols_with_slashes(traces: &Traces) -> Option<Vec<&str>> {
    let names = || traces.output_names.iter().map(|(_, name)| name);
    let has_slash = names().map(|name| name.contains('/')).collect_vec();
    let is_so = traces.iter().all(|trace| {
        let mut outputs = trace.outputs.iter().map(|output| has_slash[output.index()]);
        outputs.next() == Some(false) && outputs.all(|has_slash| has_slash)
    });
    is_so.then(|| names().filter(|name| name.contains('/')).collect())
}

/// Whether each is `in/out`, and two inputs lead to one output. Paths such as `GET /a` are not.
fn are_pairs(symbols: &[&str]) -> bool {
    let is_word = |part: &str| !part.is_empty() && part.trim() == part;
    let outputs = symbols.iter().map(|symbol| {
        let (input, output) = symbol.split('/').collect_tuple()?;
        (is_word(input) && is_word(output)).then_some(output)
    });
    let outputs: Option<Vec<_>> = outputs.collect();
    outputs.is_some_and(|outputs| !outputs.iter().all_unique())
}

/// The symbols at every second place, if they stand nowhere else and all traces end alike: on one
/// of them, or after one.
fn symbols_between(traces: &Traces) -> Option<Vec<&str>> {
    let mut parities = vec![None; traces.output_names.len()];
    let end_parity = traces.get(0).outputs.len() % 2;
    let alternates = traces.iter().all(|trace| {
        let keeps_place = |(position, output): (usize, &OutputId)| {
            *parities[output.index()].get_or_insert(position % 2) == position % 2
        };
        trace.outputs.len() % 2 == end_parity && trace.outputs.iter().enumerate().all(keeps_place)
    });
    let symbols = traces.output_names.iter();
    let between = symbols.filter(|(symbol, _)| parities[symbol.index()] == Some(1));
    alternates.then(|| between.map(|(_, name)| name).collect())
}

/// Whether the symbols between act as inputs: there is a choice of them, they come again, and what
/// follows one depends on what came before it. A chain that alternates, such as a random walk, has
/// no such memory, and a process in fixed stages never comes back to a symbol.
fn acts_as_mdp(traces: &Traces) -> bool {
    /// The share of the uncertainty about the next output that the last one must remove.
    const LEAST_SHARE: f64 = 0.01;
    let steps = || {
        let of_traces = traces.iter().map(|trace| trace.outputs.array_windows());
        of_traces.flat_map(|steps| steps.step_by(2).copied().enumerate())
    };
    let has_choice =
        Fit::of(steps().map(|(_, [from, input, _])| (from, input))).log_likelihood < -1.0;
    let mut first_at = FxHashMap::default();
    let comes_again = steps().any(|(at, [_, input, _])| *first_at.entry(input).or_insert(at) != at);
    let forgetful = Fit::of(steps().map(|(_, [_, input, to])| (input, to)));
    let mindful = Fit::of(steps().map(|(_, [from, input, to])| ((from, input), to)));
    // By chance each further frequency gains a half, with a variance of a half (Wilks, 1938).
    let further = (mindful.pairs - forgetful.pairs) as f64;
    let by_chance = further / 2.0 + 3.0 * (further / 2.0).sqrt() + 1.0;
    let gain = mindful.log_likelihood - forgetful.log_likelihood;
    has_choice && comes_again && gain > by_chance.max(-LEAST_SHARE * forgetful.log_likelihood)
}
