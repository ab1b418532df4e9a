//! The same system, learned again from halves of the sample.

use std::hash::{BuildHasher, Hash, Hasher};

use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id};
use crate::model::Model;
use crate::trace::{Ending, Trace, Traces};

/// The sample is split between traces unless one trace has more than this share of it.
const LARGEST_SHARE: f64 = 0.25;

/// What `learn` makes of each half of the traces, whatever their order.
///
/// A sample of a few long traces gives one rival, from the first half of each: a second half
/// would start in an unknown state.
pub fn rivals(
    traces: &Traces,
    learn: impl Fn(&Traces) -> Result<Model> + Sync,
) -> Result<Vec<Model>> {
    let longest = traces
        .iter()
        .map(|trace| trace.outputs.len())
        .max()
        .unwrap_or_default();
    if longest as f64 > LARGEST_SHARE * traces.symbol_count() as f64 {
        return Ok(vec![learn(&subsample(
            traces,
            traces.iter().map(first_half),
        ))?]);
    }
    let mut sides = vec![0; traces.len()];
    for (rank, index) in by_content(traces).enumerate() {
        sides[index] = (rank % 2) as u8;
    }
    let half = |side| {
        let part = traces.iter().zip(&sides).filter(|&(_, &its)| its == side);
        learn(&subsample(traces, part.map(|(trace, _)| trace)))
    };
    (0..2).into_par_iter().map(half).collect()
}

fn first_half(trace: Trace<'_>) -> Trace<'_> {
    let steps = trace.outputs.len() / 2;
    Trace {
        outputs: &trace.outputs[..=steps],
        inputs: trace.inputs.get(..steps).unwrap_or_default(),
        delays: trace.delays.get(..steps).unwrap_or_default(),
        ending: if steps + 1 == trace.outputs.len() {
            trace.ending
        } else {
            Ending::Cut
        },
    }
}

fn subsample<'a>(whole: &Traces, part: impl Iterator<Item = Trace<'a>>) -> Traces {
    let mut traces = Traces::new(whole.kind());
    traces.output_names = whole.output_names.clone();
    traces.input_names = whole.input_names.clone();
    part.for_each(|trace| traces.push(trace));
    traces
}

/// The positions of the traces, in an order that depends on their text alone.
fn by_content(traces: &Traces) -> impl Iterator<Item = usize> {
    fn hashes<I: Id>(names: &Alphabet<I>) -> Vec<u64> {
        names
            .iter()
            .map(|(_, name)| FxBuildHasher.hash_one(name))
            .collect()
    }
    let (outputs, inputs) = (hashes(&traces.output_names), hashes(&traces.input_names));
    let content = |trace: Trace<'_>| {
        let mut hasher = FxHasher::default();
        trace
            .outputs
            .iter()
            .for_each(|output| hasher.write_u64(outputs[output.index()]));
        trace
            .inputs
            .iter()
            .for_each(|input| hasher.write_u64(inputs[input.index()]));
        trace
            .delays
            .iter()
            .for_each(|delay| hasher.write_u64(delay.to_bits()));
        trace.ending.hash(&mut hasher);
        hasher.finish()
    };
    let indices = (0..traces.len()).into_par_iter();
    let mut keyed: Vec<_> = indices
        .map(|index| (content(traces.get(index)), index))
        .collect();
    keyed.par_sort_unstable();
    keyed.into_iter().map(|(_, index)| index)
}
