//! Where a learned model rests on no data.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::ids::{Id, StateId};
use crate::model::Model;

/// The places in a model that no trace bears out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Gaps {
    /// States that no trace was seen to leave or to stay in. They loop on themselves.
    pub dead_ends: usize,
    /// Pairs of a state and an input that was tried after the same output, but never in that state.
    pub untried_inputs: usize,
}

/// Counts the gaps of a learned model. A model without counts has none.
pub fn gaps(model: &Model) -> Gaps {
    let (Some(counts), Some(outputs)) = (&model.counts, &model.outputs) else {
        return Gaps::default();
    };
    let matrix = &model.transitions;
    let unseen = |row| {
        counts.of_entry[matrix.positions(row)]
            .iter()
            .all(|&count| count == 0)
    };
    let dead_ends = matrix
        .states()
        .filter(|&state| matrix.rows(state).all(unseen))
        .count();
    let Some(inputs) = &model.inputs else {
        return Gaps {
            dead_ends,
            untried_inputs: 0,
        };
    };
    let tried = |state| inputs.of_row[matrix.rows(state)].iter().flatten();
    let output = |state: StateId| outputs.of_state[state.index()].index();
    let mut known = FxHashSet::default();
    let mut offered = vec![0; outputs.names.len()];
    for state in matrix.states() {
        offered[output(state)] += tried(state)
            .filter(|&&input| known.insert((output(state), input)))
            .count();
    }
    let untried_inputs = matrix
        .states()
        .filter(|&state| tried(state).next().is_some())
        .map(|state| offered[output(state)] - tried(state).count())
        .sum();
    Gaps {
        dead_ends,
        untried_inputs,
    }
}
