//! Pushes the distribution of a large chain forwards from one state, and drops what is negligible,
//! after Didier, Henzinger, Mateescu and Wolf ("Fast adaptive uniformization", 2009), though at a
//! fixed rate. The mass that is dropped bounds the error.

use super::bounded::Measure;
use super::mixture::{Mixture, uniform_rate};
use super::race::{Budget, pass_work};
use super::stepping::TRUNCATION;
use super::{Horizon, TOLERANCE, best, exit_rate, leaving};
use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// Smaller chains gain nothing from this.
const LEAST_STATES: usize = 10_000;

/// Longer horizons are left to the methods that can skip steps.
const MOST_STEPS: f64 = 1e5;

/// The value in `start`, unless the distribution spreads too far. The states that are not `moving`
/// are absorbing.
pub(super) fn from(
    start: usize,
    matrix: &Matrix,
    moving: &StateSet,
    values: &[f64],
    measure: Measure,
    horizon: Horizon,
) -> Option<f64> {
    if matrix.state_count() < LEAST_STATES || !matrix.is_chain() {
        return None;
    }
    let rate = uniform_rate(matrix, moving.ones().map(StateId::new), horizon);
    let steps = horizon.steps(rate);
    if steps > MOST_STEPS {
        return None;
    }
    let mut forward = Forward {
        matrix,
        moving,
        values,
        horizon,
        rate,
        mixture: Mixture::new(measure, horizon, rate),
        // Pushing an entry costs several times as much as pulling it.
        budget: Budget((steps + 16.0) * pass_work(matrix) / 8.0),
    };
    let mut negligible = 1e-16;
    for _ in 0..3 {
        let (value, error) = forward.run(start, negligible)?;
        if error <= TOLERANCE * value {
            return Some(value);
        }
        negligible *= (0.01 * TOLERANCE * value / error).max(1e-16);
    }
    None
}

struct Forward<'a> {
    matrix: &'a Matrix,
    moving: &'a StateSet,
    values: &'a [f64],
    horizon: Horizon,
    rate: f64,
    mixture: Mixture,
    budget: Budget,
}

impl Forward<'_> {
    /// A lower bound on the value, and how much more it may be.
    fn run(&mut self, start: usize, negligible: f64) -> Option<(f64, f64)> {
        let matrix = self.matrix;
        let largest = best(Optimum::Max, self.values.iter().copied());
        let (mut now, mut next) = (Front::new(self.values.len()), Front::new(self.values.len()));
        now.add(start, 1.0);
        let (mut value, mut error, mut absorbed) = (0.0, 0.0, 0.0);
        for step in 0.. {
            let (mut expected, mut dropped, mut work) = (0.0, 0.0, 0);
            for state in now.states.ones() {
                let mass = std::mem::take(&mut now.masses[state]);
                if !self.moving.contains(state) {
                    absorbed += mass * self.values[state];
                    continue;
                }
                expected += mass * self.values[state];
                if mass < negligible {
                    dropped += mass;
                    continue;
                }
                work += matrix.positions(state).len() + 1;
                self.spread(StateId::new(state), mass, &mut next);
            }
            now.states.clear();
            std::mem::swap(&mut now, &mut next);

            let rest = self.mixture.tail(step + 1);
            value += self.mixture.weight(step) * (expected + absorbed);
            error += dropped * rest * largest;
            if work == 0 {
                return Some((value + rest * absorbed, error));
            }
            if rest * largest <= TRUNCATION * (value + error) {
                break;
            }
            if step > 32 && work as f64 > pass_work(matrix) / 3.0 {
                return None;
            }
            self.budget
                .spend((work + now.masses.len() / 64) as f64)
                .ok()?;
        }
        Some((value, error))
    }

    fn spread(&self, state: StateId, mass: f64, next: &mut Front) {
        let row = state.index();
        if let Horizon::Steps(_) = self.horizon {
            let share = mass / self.matrix.row_sum(row);
            let entries = self.matrix.entries(row);
            return entries.for_each(|(target, weight)| next.add(target.index(), share * weight));
        }
        let share = mass / self.rate;
        for (target, weight) in leaving(self.matrix, state, row) {
            next.add(target.index(), share * weight);
        }
        next.add(row, share * (self.rate - exit_rate(self.matrix, state)));
    }
}

/// A sparse distribution.
struct Front {
    states: StateSet,
    masses: Vec<f64>,
}

impl Front {
    fn new(size: usize) -> Self {
        Self {
            states: StateSet::with_capacity(size),
            masses: vec![0.0; size],
        }
    }

    #[inline]
    fn add(&mut self, state: usize, mass: f64) {
        self.states.insert(state);
        self.masses[state] += mass;
    }
}
