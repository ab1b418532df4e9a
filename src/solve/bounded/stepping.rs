//! Steps a chain backwards from the horizon, and stops as soon as the rest provably does not matter.

use super::Measure;
use super::mixture::Mixture;
use super::transient::Transient;
use crate::ids::ModelKind;
use crate::solve::kernel::Kernel;
use crate::solve::race::{Effort, pass_work};
use crate::solve::{Ask, Earnings, MUCH_WORK, Solver, TINY, TOLERANCE, best};
use crate::syntax::Optimum;

/// The share of a result that the steps left out may have.
pub(super) const TRUNCATION: f64 = 1e-10;

impl Transient<'_> {
    /// The wanted values of a chain, unless they take more than `most_steps`.
    pub fn by_steps(&self, rate: f64, most_steps: u64) -> Option<Vec<f64>> {
        let mixture = Mixture::new(self.measure, self.horizon, rate);
        let kernel = Kernel::new(self.matrix, self.horizon, rate);
        let mut now = kernel.vector(self.values);
        let mut before = now.clone();
        let largest = best(Optimum::Max, now.iter().copied());
        let mut sums = vec![0.0; self.wanted.len()];
        let least = |sums: &[f64]| best(Optimum::Min, sums.iter().copied());
        let mut limit = Limit::new(self, rate);
        for step in 0..=most_steps {
            let weight = mixture.weight(step);
            if weight > 0.0 {
                for (sum, &state) in sums.iter_mut().zip(self.wanted) {
                    *sum += weight * now[state];
                }
            }
            let rest = mixture.tail(step + 1);
            if rest <= TRUNCATION * mixture.tail(0) && rest * largest <= TRUNCATION * least(&sums) {
                return Some(sums);
            }
            if limit.is_due(step)
                && let Some(limits) = limit.reached(step, &before, &now, least(&sums) / rest)
            {
                let complete = |(sum, &state): (&f64, &usize)| sum + rest * limits[state];
                return Some(sums.iter().zip(self.wanted).map(complete).collect());
            }
            kernel.step(&mut now, &mut before);
        }
        None
    }
}

/// Tells when the values have come close to a fixed point of the step, computed soundly.
///
/// A step is monotone and homogeneous, so they then stay as close for ever. That the last step was
/// small only prompts the comparison.
pub(super) struct Limit<'a> {
    query: &'a Transient<'a>,
    steps: f64,
    next_look: u64,
    fixed_point: Option<Option<Vec<f64>>>,
}

impl<'a> Limit<'a> {
    pub fn new(query: &'a Transient<'a>, rate: f64) -> Self {
        Self {
            query,
            steps: query.horizon.steps(rate),
            next_look: 16,
            fixed_point: None,
        }
    }

    pub fn is_due(&self, step: u64) -> bool {
        step >= self.next_look
    }

    /// The fixed point, if `now` is close to it. The results have earned `credit` a remaining step.
    pub fn reached(
        &mut self,
        step: u64,
        before: &[f64],
        now: &[f64],
        credit: f64,
    ) -> Option<&[f64]> {
        self.next_look = step + 16 + step / 8;
        if self.fixed_point.is_none() {
            let changes = before.iter().zip(now).map(|(a, b)| (a - b).abs());
            let scale = best(Optimum::Max, now.iter().chain(self.query.values).copied());
            let worthwhile = self.steps > 1000.0 + 2.0 * step as f64;
            if !worthwhile || best(Optimum::Max, changes) > TOLERANCE * scale {
                return None;
            }
            self.fixed_point = Some(self.solve());
        }
        let limits = self.fixed_point.as_ref()?.as_deref()?;
        let wanted = self.query.wanted.iter().map(|&state| limits[state]);
        let absolute = TOLERANCE * (credit + best(Optimum::Min, wanted)) + TINY;
        let close = |(limit, value): (&f64, &f64)| {
            limit.is_finite() && (value - limit).abs() <= 4.0 * TOLERANCE * limit + absolute
        };
        limits.iter().zip(now).all(close).then_some(limits)
    }

    fn solve(&self) -> Option<Vec<f64>> {
        let query = self.query;
        // Rates need no other kind here, since no reward is per transition.
        let solver = Solver {
            effort: Effort::Race((self.steps * pass_work(query.matrix) / 4.0).min(MUCH_WORK)),
            ..Solver::new(query.matrix, ModelKind::Mdp)
        };
        let ask = Ask {
            optimum: query.optimum,
            wanted: None,
        };
        let mut earnings = Earnings::default();
        if query.measure == Measure::Sum && !query.matrix.is_chain() {
            earnings.of_row = query.values;
            return solver.total_reward(earnings, ask).ok();
        }
        earnings.of_state = query.values;
        solver.long_run(earnings, ask).ok()
    }
}
