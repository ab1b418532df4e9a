//! Inverts the Laplace transform of a stiff CTMC, by the Euler method of Abate and Whitt
//! ("Numerical inversion of Laplace transforms of probability distributions", 1995).
//!
//! The cost does not grow with the rates: in an acyclic chain the transform at one point is one
//! pass over the matrix. The error of the discretisation is bounded. That of cutting off the series
//! is only estimated, from successive Euler sums, so this is the method of last resort.

use std::f64::consts::PI;

use num_complex::Complex64;

use super::Measure;
use super::transient::Transient;
use crate::graph::{Components, all_states, components};
use crate::ids::{Id, StateId};
use crate::solve::elimination::{self, Row};
use crate::solve::race::{Budget, Outcome, pass_work};
use crate::solve::{TOLERANCE, best, leaving};
use crate::syntax::Optimum;

/// Rounding errors are multiplied by `exp(DAMPING)`. With `n` points a term, the discretisation adds
/// `exp(-2 n DAMPING)` times the value at `2 n + 1` times the horizon.
const DAMPING: f64 = 11.5;

/// The points of a term in the first try, and in a second for tiny values. The paper takes one.
const POINTS: [usize; 2] = [2, 8];

/// The terms that one Euler sum averages over.
const TERMS_A_SUM: usize = 16;

/// Enough for the sharp rise of an Erlang distribution with a million stages.
const MOST_FURTHER_TERMS: usize = 4096;

/// The error accepted where a relative one is out of reach, as a share of the greatest value.
const ABSOLUTE: f64 = 1e-9;

/// The work of a complex operation, in real ones.
const COMPLEX_COST: f64 = 4.0;

/// The wanted values, each to a relative error or else to [`ABSOLUTE`].
struct Estimate {
    values: Vec<f64>,
    is_relative: bool,
}

pub(super) struct Inversion<'a> {
    query: &'a Transient<'a>,
    time: f64,
    order: Components,
    /// The place of each state in its component.
    places: Vec<u32>,
    least_terms: usize,
}

impl<'a> Inversion<'a> {
    pub fn new(query: &'a Transient<'a>, time: f64, rate: f64) -> Self {
        let order = components(query.matrix, &all_states(query.matrix));
        let mut places = vec![0; query.values.len()];
        for (place, member) in order.iter().flat_map(|members| (0..).zip(members)) {
            places[member.index()] = place;
        }
        // The series must pass each oscillation that has not decayed to exp(-25) by the horizon.
        // Its frequency is at most m / π times its decay in a component of m states (Dmitriev and
        // Dynkin, 1946), and it lies in the Gershgorin disc of the fastest state.
        let largest = order.iter().map(<[_]>::len).max().unwrap_or(0) as f64;
        let frequency = (25.0 * largest / PI).min((50.0 * rate * time).sqrt());
        Self {
            query,
            time,
            order,
            places,
            least_terms: (frequency / PI) as usize + 2 * TERMS_A_SUM,
        }
    }

    fn is_acyclic(&self) -> bool {
        self.order.len() == self.places.len()
    }

    /// The least work that [`Self::run`] takes.
    pub fn work(&self) -> f64 {
        let per_entry = if self.is_acyclic() { 1.0 } else { 8.0 };
        let points = POINTS[0] * (self.least_terms + TERMS_A_SUM);
        points as f64 * per_entry * COMPLEX_COST * pass_work(self.query.matrix)
    }

    /// The wanted values, within `work`. If `is_lenient`, those of an acyclic chain may have an
    /// absolute error.
    pub fn run(&self, work: f64, is_lenient: bool) -> Option<Vec<f64>> {
        let mut budget = Budget::new(work);
        for points in POINTS {
            let estimate = self.estimate(points, &mut budget)?;
            if estimate.is_relative || is_lenient && self.is_acyclic() {
                return Some(estimate.values);
            }
        }
        None
    }

    fn estimate(&self, points: usize, budget: &mut Budget) -> Option<Estimate> {
        let Transient { wanted, values, .. } = *self.query;
        let largest = best(Optimum::Max, values.iter().copied())
            * if self.query.measure == Measure::Sum {
                self.time
            } else {
                1.0
            };
        let mut transform = vec![Complex64::ZERO; values.len()];
        let mut partial = vec![0.0; wanted.len()];
        let mut magnitudes = partial.clone();
        let mut previous = partial.clone();
        let mut settled_sums = 0;
        for first in (0..self.least_terms + MOST_FURTHER_TERMS).step_by(TERMS_A_SUM) {
            let mut averages = vec![0.0; wanted.len()];
            let mut binomial = 0.5f64.powi(TERMS_A_SUM as i32 - 1);
            for offset in 0..TERMS_A_SUM {
                for point in (points * (first + offset)..).take(points) {
                    let share = budget.work
                        / (points * self.least_terms).saturating_sub(point).max(1) as f64;
                    let mut of_point = Budget::new(share);
                    let angle = PI * point as f64 / points as f64;
                    self.evaluate(angle, &mut transform, &mut of_point).ok()?;
                    let factor = self.factor(point, points, angle);
                    budget.work -= share - of_point.work;
                    for (index, &state) in wanted.iter().enumerate() {
                        let term = factor * transform[state];
                        partial[index] += term.re;
                        magnitudes[index] = term.l1_norm().max(magnitudes[index]);
                    }
                }
                for (average, sum) in averages.iter_mut().zip(&partial) {
                    *average += binomial * sum;
                }
                binomial *= (TERMS_A_SUM - 1 - offset) as f64 / (offset + 1) as f64;
            }

            let aliasing =
                (2 * points + 1) as f64 * (-2.0 * points as f64 * DAMPING).exp() * largest;
            let error = |index: usize| {
                let rounding = 16.0 * f64::EPSILON * magnitudes[index];
                (averages[index] - previous[index]).abs() + rounding + aliasing
            };
            let is_relative = (0..wanted.len()).all(|i| error(i) <= TOLERANCE * averages[i]);
            let is_absolute = (0..wanted.len()).all(|i| error(i) <= ABSOLUTE * largest);
            settled_sums = if is_absolute { settled_sums + 1 } else { 0 };
            if first >= self.least_terms && (is_relative || settled_sums > 1) {
                return Some(Estimate {
                    values: averages.iter().map(|x| x.clamp(0.0, largest)).collect(),
                    is_relative,
                });
            }
            previous = averages;
        }
        None
    }

    /// Fills in the transform at a point of the contour.
    fn evaluate(
        &self,
        angle: f64,
        transform: &mut [Complex64],
        budget: &mut Budget,
    ) -> Outcome<()> {
        budget.spend(COMPLEX_COST * pass_work(self.query.matrix))?;
        let shift = self.shift(angle);
        for members in self.order.iter() {
            if let [state] = *members {
                let row = self.row(state, shift, transform, |_| false);
                transform[state.index()] = row.gain * row.exit.inv();
                continue;
            }
            let home = self.order.of(members[0]);
            let inside = |target| self.order.of(target) == home;
            let rows = members
                .iter()
                .map(|&s| self.row(s, shift, transform, inside));
            let solution = elimination::solve(rows.collect(), COMPLEX_COST, budget)?;
            for (member, value) in members.iter().zip(solution) {
                transform[member.index()] = value;
            }
        }
        Ok(())
    }

    fn shift(&self, angle: f64) -> Complex64 {
        Complex64::new(DAMPING, angle) / self.time
    }

    /// What the transform at a point is multiplied by in the series.
    fn factor(&self, point: usize, points: usize, angle: f64) -> Complex64 {
        let copies = if point == 0 { 1.0 } else { 2.0 };
        let scale = copies * DAMPING.exp() / (2.0 * points as f64 * self.time);
        let factor =
            Complex64::from_polar(scale, PI * (point % (2 * points)) as f64 / points as f64);
        match self.query.measure {
            Measure::AtEnd => factor,
            Measure::Sum => factor / self.shift(angle),
        }
    }

    /// The equation of a state: `(shift + exit rate) x = value + Σ rate · x[target]`.
    #[inline]
    fn row(
        &self,
        state: StateId,
        shift: Complex64,
        transform: &[Complex64],
        inside: impl Fn(StateId) -> bool,
    ) -> Row<Complex64> {
        let mut row = Row {
            exit: shift,
            gain: self.query.values[state.index()].into(),
            ..Row::default()
        };
        for (target, rate) in leaving(self.query.matrix, state, state.index()) {
            if inside(target) {
                row.entries.push((self.places[target.index()], rate.into()));
            } else {
                row.exit += rate;
                row.gain += rate * transform[target.index()];
            }
        }
        row
    }
}
