//! Thresholds such as `>=0.5`, which a value often meets exactly.

use super::states::Checker;
use super::values::Wanted;
use crate::diagnostic::{Error, Result};
use crate::graph::set_where;
use crate::ids::{Id, StateSet};
use crate::solve::{PRECISION, Solver};
use crate::syntax::{BinaryOp, Quantity, Query};

/// A value this close to a threshold equals it, so that 0.1 + 0.2 is not above 0.3.
const ROUNDING: f64 = 1e-12;

/// The threshold of a query, evaluated.
#[derive(Clone, Copy)]
pub(super) struct Threshold {
    comparison: BinaryOp,
    pub bound: f64,
    /// The greatest value that the query can have.
    most: f64,
}

impl Checker<'_> {
    pub(super) fn threshold(&self, query: &Query) -> Result<Option<Threshold>> {
        let Some(written) = &query.threshold else {
            return Ok(None);
        };
        let bound = self.constant_number(&written.value)?;
        let (most, rule) = match query.quantity {
            Quantity::Reward(..) => (f64::INFINITY, "a reward bound must not be negative"),
            _ => (1.0, "a probability bound must be from 0 to 1"),
        };
        if !(0.0..=most).contains(&bound) {
            let message = format!("{rule}, but this is {bound}");
            return Err(Error::at(&written.value.span, message));
        }
        Ok(Some(Threshold {
            comparison: written.comparison,
            bound,
            most,
        }))
    }
}

impl Threshold {
    /// The wanted states whose value meets the threshold.
    ///
    /// If the solver's error leaves that open in some state, the values are computed again by
    /// elimination. Where that costs too much, equality is the likeliest cause.
    pub fn decide(
        self,
        solver: &Solver,
        wanted: Wanted,
        solve: impl Fn(&Solver) -> Result<Vec<f64>>,
    ) -> Result<StateSet> {
        let values = solve(solver)?;
        let tie = self.tie(ROUNDING);
        let open = tie..PRECISION * self.bound;
        let is_open = |value: f64| value != self.most && open.contains(&(value - self.bound).abs());
        let mut states = wanted.list(values.len()).into_iter();
        if !states.any(|state| is_open(values[state.index()])) {
            return Ok(self.met_by(&values, tie));
        }
        Ok(match solve(&solver.eliminating()) {
            Ok(values) => self.met_by(&values, tie),
            Err(_) => self.met_by(&values, self.tie(PRECISION)),
        })
    }

    /// A `relative` distance from the bound. It shrinks near 1, where all the digits are meant.
    fn tie(self, relative: f64) -> f64 {
        (relative * self.bound).min((self.most - self.bound) * 1e-3)
    }

    /// The states whose value meets the threshold, if one that is closer than `tie` equals it.
    pub fn met_by(self, values: &[f64], tie: f64) -> StateSet {
        set_where(values.len(), |state| {
            let value = values[state];
            let equal = value == self.bound || (value - self.bound).abs() < tie;
            match self.comparison {
                BinaryOp::Less => value < self.bound && !equal,
                BinaryOp::LessOrEqual => value < self.bound || equal,
                BinaryOp::Greater => value > self.bound && !equal,
                _ => value > self.bound || equal,
            }
        })
    }
}
