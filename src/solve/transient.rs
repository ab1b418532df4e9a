//! Chooses the cheapest method for a query with a horizon.

use super::bounded::Measure;
use super::inversion::Inversion;
use super::mixture::uniform_rate;
use super::race::pass_work;
use super::{Horizon, imprecise};
use crate::diagnostic::{Error, Result};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// Past this many steps, their rounding errors could add up to the tolerance.
pub(super) const STEP_LIMIT: f64 = 1e8;

/// Less work than this is not worth a method with a weaker guarantee.
const LITTLE_WORK: f64 = 1e7;

/// Some seconds' work.
pub(super) const MUCH_WORK: f64 = 1e10;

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
        let steps = self.horizon.steps(rate);
        let pass = pass_work(self.matrix);
        let stepping = steps * pass;
        let feasible = steps <= STEP_LIMIT && stepping <= self.work_limit;
        // Where the horizon is out of reach, the values may still settle long before it.
        let trial = STEP_LIMIT.min(MUCH_WORK / pass);
        if let (Horizon::Steps(count), false) = (self.horizon, self.matrix.is_chain()) {
            let most = if feasible { steps } else { trial / 4.0 };
            let values = self.by_choices(count, most as u64);
            return values.ok_or_else(|| self.too_long(steps));
        }

        let squaring = self.squaring_work(steps);
        let proved = squaring.min(if feasible { stepping } else { f64::INFINITY });
        let inversion = match self.horizon {
            Horizon::Time(time) if proved > LITTLE_WORK.max(2000.0 * pass) => {
                Some(Inversion::new(self, time, rate)).filter(|i| i.work() < proved / 4.0)
            }
            _ => None,
        };
        let shortcut = inversion.as_ref().map_or(squaring, Inversion::work);
        let trial = (shortcut / 8.0 / pass).min(if feasible { steps } else { trial });
        if let Some(values) = self.by_decay(rate, trial / 2.0) {
            return Ok(values);
        }
        if (shortcut < stepping || !feasible)
            && let Some(values) = self.by_steps(rate, trial as u64)
        {
            return Ok(values);
        }
        // Among the values of many states some are always tiny, and they are rarely what is printed.
        let is_lenient = self.wanted.len() > 1 && proved > MUCH_WORK / 4.0;
        if let Some(inversion) = inversion
            && let Some(values) = inversion.run(proved.min(self.work_limit) / 4.0, is_lenient)
        {
            return Ok(values);
        }
        if proved > self.work_limit {
            Err(self.too_long(steps))
        } else if proved == squaring {
            Ok(self.by_squaring(rate))
        } else {
            let values = self.by_steps(rate, u64::MAX);
            values.ok_or_else(|| self.too_long(steps))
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
