//! Pushes the distribution of a large chain forwards from one state, and drops what is negligible,
//! after Didier, Henzinger, Mateescu and Wolf ("Fast adaptive uniformization", 2009), though at a
//! fixed rate. The mass that is dropped bounds the error.
//!
//! Where the distribution stops spreading long before the horizon, the query is solved on the
//! states that it has reached, and the chance to leave them bounds the error (Munsky and Khammash,
//! "The finite state projection algorithm", 2006).

use super::Measure;
use super::mixture::{Mixture, uniform_rate};
use super::query::Query;
use super::stepping::TRUNCATION;
use crate::graph::{Graph, components, set_of, without};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::race::{Budget, pass_work};
use crate::solve::{Horizon, MUCH_WORK, TOLERANCE, best, leaving};
use crate::syntax::Optimum;

/// Smaller chains gain nothing from this.
const LEAST_STATES: usize = 10_000;

/// One push over the whole matrix takes as long as this many steps backwards, and setting those up
/// as long as this many pushes.
const STEPS_A_PUSH: f64 = 16.0;
const SETUP_PUSHES: f64 = 8.0;

/// Longer horizons are never pushed to their end, but left to the methods that can skip steps.
const MOST_STEPS: f64 = 1e5;

/// While the horizon looks out of reach, pushing goes on in the hope that the distribution stops
/// spreading: for this share of the work of stepping backwards, and at most for this much.
const HOPEFUL_SHARE: f64 = 1.0 / 16.0;
const HOPEFUL_WORK: f64 = 2e9;

/// The spread is compared at each power of two from this step on.
const FIRST_LOOK: u64 = 64;

/// States with this many times the negligible mass are not at the fringe.
const CORE: f64 = 1e3;

/// Where more than this leaves the states reached, the distribution has only paused.
const HOPELESS_LOSS: f64 = 1e-4;

/// The value in `start`, unless the distribution spreads too far. The states that are not `moving`
/// are absorbing.
pub(super) fn from(start: usize, query: &Query, graph: &Graph, moving: &StateSet) -> Option<f64> {
    let Query {
        matrix, horizon, ..
    } = *query;
    let largest = best(Optimum::Max, query.values.iter().copied());
    if matrix.state_count() < LEAST_STATES || !matrix.is_chain() {
        return None;
    }
    let rate = uniform_rate(matrix, moving.ones().map(StateId::new), horizon);
    let steps = horizon.steps(rate);
    // Without a cycle, the distribution has nowhere to settle.
    if steps > MOST_STEPS && components(matrix, moving).len() == moving.count_ones(..) {
        return None;
    }
    let work = (SETUP_PUSHES + steps / STEPS_A_PUSH) * pass_work(matrix);
    let mut forward = Forward {
        query,
        graph,
        moving,
        rate,
        largest,
        may_settle: true,
        mixture: Mixture::new(query.measure, horizon, rate),
        budget: Budget::new(if steps > MOST_STEPS {
            work.min(HOPEFUL_WORK)
        } else {
            work
        }),
        hope: Budget::new(HOPEFUL_WORK.min(HOPEFUL_SHARE * work)),
    };
    let mut negligible = 1e-16 / (1.0 + steps / 100.0);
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
    query: &'a Query<'a>,
    graph: &'a Graph<'a>,
    moving: &'a StateSet,
    rate: f64,
    /// The greatest of the query's values.
    largest: f64,
    /// Whether to watch for the distribution to stop spreading.
    may_settle: bool,
    mixture: Mixture,
    /// No more than stepping backwards would take.
    budget: Budget,
    /// The part of it that may be spent while the horizon looks out of reach.
    hope: Budget,
}

impl Forward<'_> {
    /// The value, and a bound on the error that comes of what was dropped.
    fn run(&mut self, start: usize, negligible: f64) -> Option<(f64, f64)> {
        let Query { matrix, values, .. } = *self.query;
        let (largest, steps) = (self.largest, self.query.horizon.steps(self.rate));
        let (mut now, mut next) = (Front::new(values.len()), Front::new(values.len()));
        now.add(start, 1.0);
        let mut reached = StateSet::with_capacity(values.len());
        let (mut core, mut reached_before) = (reached.clone(), 0);
        let (mut value, mut error, mut absorbed) = (0.0, 0.0, 0.0);
        for step in 0u64.. {
            let (mut expected, mut dropped, mut work) = (0.0, 0.0, 0);
            for state in now.states.ones() {
                let mass = std::mem::take(&mut now.masses[state]);
                if !self.moving.contains(state) {
                    absorbed += mass * values[state];
                    continue;
                }
                expected += mass * values[state];
                if mass < negligible {
                    dropped += mass;
                    continue;
                }
                reached.insert(state);
                if mass >= CORE * negligible {
                    core.insert(state);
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
            let is_due = step >= FIRST_LOOK && step.is_power_of_two() && step as f64 <= steps / 8.0;
            if is_due && self.may_settle {
                let count = reached.count_ones(..);
                if count <= reached_before + reached_before / 8 {
                    // Dead ends at the fringe would keep the hazards from meeting.
                    let found = self.within(&self.graph.can_reach(&reached, &core), start);
                    if found.is_some() || steps > MOST_STEPS {
                        return found;
                    }
                    self.may_settle = false;
                }
                reached_before = count;
            }
            self.pay(work, steps - step as f64)?;
        }
        Some((value, error))
    }

    /// Accounts for a push, unless it is better not to go on.
    fn pay(&mut self, work: usize, steps_left: f64) -> Option<()> {
        // Each push also scans a set of all states.
        let work = (work + self.moving.len() / 64) as f64;
        self.budget.spend(work).ok()?;
        if self.budget.afford(work * steps_left).is_ok() {
            return Some(());
        }
        self.hope.spend(work).ok()?;
        (work <= pass_work(self.query.matrix) / 3.0).then_some(())
    }

    /// As [`Self::run`], where the runs that would leave `region` are in doubt.
    fn within(&self, region: &StateSet, start: usize) -> Option<(f64, f64)> {
        let start = set_of(self.query.matrix, &[StateId::new(start)]);
        let beyond = without(self.moving, region);
        // Walls, unlike a sink, leave the chain a distribution to settle in.
        let confined = Query {
            walls: Some(&beyond),
            work_limit: MUCH_WORK,
            ..*self.query
        };
        let value = confined.solve_within(region, &start).ok()?[0];
        let at_stake = self.mixture.tail(0) * self.largest;
        if value == 0.0 {
            // All that counts lies beyond: push on where that can be done, and else drop less.
            let is_far = self.query.horizon.steps(self.rate) > MOST_STEPS;
            return is_far.then_some((value, at_stake));
        }

        // A chance far below the tolerance would be slow to find, so a harmless floor is added.
        let mut constants = vec![TOLERANCE * value / at_stake / 4.0; beyond.len()];
        beyond.ones().for_each(|state| constants[state] = 1.0);
        let escape = Query {
            values: &constants,
            constants: &constants,
            measure: Measure::AtEnd,
            work_limit: MUCH_WORK,
            ..*self.query
        };
        let lost = escape.solve_within(region, &start).ok()?[0];
        (lost < HOPELESS_LOSS).then_some((value, lost * at_stake))
    }

    fn spread(&self, state: StateId, mass: f64, next: &mut Front) {
        let (matrix, row) = (self.query.matrix, state.index());
        if let Horizon::Steps(_) = self.query.horizon {
            let share = mass / matrix.row_sum(row);
            let entries = matrix.entries(row);
            return entries.for_each(|(target, weight)| next.add(target.index(), share * weight));
        }
        let (share, mut exit_rate) = (mass / self.rate, 0.0);
        for (target, weight) in leaving(matrix, state, row) {
            next.add(target.index(), share * weight);
            exit_rate += weight;
        }
        next.add(row, share * (self.rate - exit_rate));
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
