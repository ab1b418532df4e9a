//! Steers the runs of an MDP towards the rows with little data.
//!
//! Under equal chances, the states that a best scheduler passes can be exponentially rare. The
//! proofs allow any choice that depends only on the past, so this needs none of its own.

use super::sampler::Sample;
use crate::ids::Id;
use crate::sparse::Matrix;

/// How many steps ahead it looks, at least.
const SWEEPS: usize = 50;
/// Favours what is near, and keeps a cycle from counting for ever.
const DISCOUNT: f64 = 0.95;
/// The least weight of a row, against 1 for the best of its state.
const LEAST_WEIGHT: f64 = 1e-3;

/// A weight for each row, which grows with what there is to learn from it on.
pub(super) fn weights(sample: &Sample, learned: &Matrix) -> Vec<f64> {
    let novelty = |row| match learned.positions(row).len() {
        1 => 0.0,
        _ => ((sample.trials(row) + 1) as f64).recip(),
    };
    let novelty: Vec<f64> = (0..learned.row_count()).map(novelty).collect();
    let (mut of_row, mut of_state) = (novelty.clone(), vec![0.0; learned.state_count()]);
    for state in (0..SWEEPS).flat_map(|_| learned.states().rev()) {
        for row in learned.rows(state) {
            of_row[row] = novelty[row] + DISCOUNT * learned.dot(row, &of_state);
        }
        of_state[state.index()] = of_row[learned.rows(state)]
            .iter()
            .copied()
            .fold(0.0, f64::max);
    }
    for state in learned.states() {
        let best = of_state[state.index()].max(f64::MIN_POSITIVE);
        for worth in &mut of_row[learned.rows(state)] {
            *worth = (*worth / best).powi(2).max(LEAST_WEIGHT);
        }
    }
    of_row
}
