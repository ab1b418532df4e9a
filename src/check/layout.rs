//! An order of a model's states in which neighbours tend to move alike.

use crate::ids::StateId;
use crate::semantics::Valuations;
use crate::solve::Layout;

/// A variable with this many values is taken for a counter, whose values are mostly treated alike.
const LEAST_COUNTER: u64 = 24;

/// By the values of the variables, where the widest counter or else the last one varies fastest.
impl Layout for Valuations {
    fn sort(&self, states: &mut [StateId]) {
        let variables = self.variables();
        let width = |at: usize| {
            variables[at]
                .high
                .abs_diff(variables[at].low)
                .saturating_add(1)
        };
        let mut order = Vec::from_iter(0..variables.len());
        let counters = (0..variables.len()).filter(|&at| width(at) >= LEAST_COUNTER);
        if let Some(widest) = counters.max_by_key(|&at| width(at)) {
            order[widest..].rotate_left(1);
        }
        // A key that wraps around makes a worse order, but never a wrong result.
        states.sort_by_cached_key(|&state| {
            order.iter().fold(0u128, |key, &at| {
                let digit = self.value(state, at).abs_diff(variables[at].low);
                key.wrapping_mul(width(at).into())
                    .wrapping_add(digit.into())
            })
        });
    }
}
