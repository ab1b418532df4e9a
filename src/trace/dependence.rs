//! Whether one account of what comes next is clearly better than another.

use std::hash::Hash;

use itertools::Itertools;

/// More steps would take time and settle nothing.
pub(super) const MOST_STEPS: usize = 100_000;

/// How well contexts predict their outcomes, at the frequencies that fit best.
pub(super) struct Fit {
    pub log_likelihood: f64,
    /// The number of different pairs of a context and an outcome.
    pub pairs: usize,
}

impl Fit {
    pub fn of<C: Copy + Eq + Hash, O: Eq + Hash>(steps: impl Iterator<Item = (C, O)>) -> Self {
        let steps = steps.take(MOST_STEPS).collect_vec();
        let pairs = steps.iter().counts().into_values().collect_vec();
        let contexts = steps.iter().counts_by(|step| step.0).into_values();
        Self {
            pairs: pairs.len(),
            log_likelihood: sum_of_n_ln_n(pairs) - sum_of_n_ln_n(contexts.collect()),
        }
    }
}

/// In sorted order, so that rounding does not depend on that of a hash table.
fn sum_of_n_ln_n(mut counts: Vec<usize>) -> f64 {
    counts.sort_unstable();
    counts.iter().map(|&n| n as f64 * (n as f64).ln()).sum()
}
