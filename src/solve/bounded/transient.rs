//! Chooses the cheapest method for a query with a horizon.
//!
//! The work of stepping, squaring and inversion is known beforehand. Geometric decay, and stepping
//! until the values settle, may be far cheaper or fail, so they first get a share of that work.

use super::Measure;
use super::inversion::Inversion;
use super::mixture::uniform_rate;
use crate::diagnostic::{Error, Result};
use crate::solve::race::pass_work;
use crate::solve::{Horizon, MUCH_WORK, best, imprecise};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// Past this many steps, their rounding errors could add up to the tolerance.
pub(super) const STEP_LIMIT: f64 = 1e8;

/// Less work than this is not worth a method with a weaker guarantee.
const LITTLE_WORK: f64 = 1e7;

/// A query with a horizon that is not 0.
pub(super) struct Transient<'a> {
    pub matrix: &'a Matrix,
    /// For each state or, in a sum, each row.
    pub values: &'a [f64],
    pub wanted: &'a [usize],
    pub measure: Measure,
    pub horizon: Horizon,
    pub optimum: Optimum,
    pub work_limit: f64,
}

impl Transient<'_> {
    /// The value of each wanted state.
    pub fn solve(&self) -> Result<Vec<f64>> {
        let rate = uniform_rate(self.matrix, self.matrix.states(), self.horizon);
        let (steps, pass) = (self.horizon.steps(rate), pass_work(self.matrix));
        // Stepping multiplies some values by a weight of 0, so none may become infinite.
        let largest = best(Optimum::Max, self.values.iter().copied());
        if matches!(self.measure, Measure::Sum) && (largest * self.horizon.steps(1.0)).is_infinite()
        {
            return Err(imprecise("its rewards could add up to more than 1e308"));
        }
        let is_in_reach = steps <= STEP_LIMIT && steps * pass <= self.work_limit;
        // Where the horizon is out of reach, the values may still settle long before it.
        let (stepping, most_steps) = match is_in_reach {
            true => (steps * pass, steps),
            false => (f64::INFINITY, STEP_LIMIT.min(MUCH_WORK / pass)),
        };
        let values = match self.horizon {
            Horizon::Steps(count) if !self.matrix.is_chain() => {
                self.by_choices(count, most_steps as u64)
            }
            _ => self.solve_chain(rate, stepping, most_steps),
        };
        values.ok_or_else(|| self.too_long(steps))
    }

    /// `stepping` is the work of going all the way to the horizon. No trial exceeds `most_steps`.
    fn solve_chain(&self, rate: f64, stepping: f64, most_steps: f64) -> Option<Vec<f64>> {
        let pass = pass_work(self.matrix);
        let squaring = self.squaring_work(self.horizon.steps(rate));
        let proved = squaring.min(stepping);
        // The error of inversion is in part estimated, so it must save much.
        let inversion = match self.horizon {
            Horizon::Time(time) if proved > LITTLE_WORK.max(2000.0 * pass) => {
                Some(Inversion::new(self, time, rate)).filter(|it| it.work() < proved / 4.0)
            }
            _ => None,
        };
        let skipping = inversion.as_ref().map_or(squaring, Inversion::work);

        let trial_steps = most_steps.min(skipping / 8.0 / pass);
        if let Some(values) = self.by_decay(rate, trial_steps / 2.0) {
            return Some(values);
        }
        let will_step_anyway = stepping <= skipping && stepping.is_finite();
        if !will_step_anyway && let Some(values) = self.by_steps(rate, trial_steps as u64) {
            return Some(values);
        }
        // Among the values of many states some are always tiny, and they are rarely what is printed.
        let is_lenient = self.wanted.len() > 1 && proved > MUCH_WORK / 4.0;
        if let Some(inversion) = inversion
            && let Some(values) = inversion.run(proved.min(self.work_limit) / 4.0, is_lenient)
        {
            return Some(values);
        }
        if proved > self.work_limit {
            None
        } else if squaring <= stepping {
            Some(self.by_squaring(rate))
        } else {
            self.by_steps(rate, u64::MAX)
        }
    }

    fn too_long(&self, steps: f64) -> Error {
        let states = self.matrix.state_count();
        imprecise(format!(
            "it takes {steps:.1e} steps on {states} states, and does not settle before"
        ))
        .help("try a shorter bound, or none")
    }
}
