//! Bounds on a value over all models whose probabilities lie in given intervals, by robust value
//! iteration (Givan, Leach and Dean, "Bounded-parameter Markov decision processes", 2000).
//!
//! All those models have the same support, so graph analysis is exact. An iteration starts on the
//! safe side and stays there: one that is cut short gives a loose bound, never a wrong one.

mod long_run;
#[cfg(test)]
mod tests;
mod unbounded;

use smallvec::SmallVec;

use crate::check::{Earned, Plan, Rest, Task};
use crate::graph::{Graph, all_states, complement};
use crate::ids::{Id, StateId, StateSet};
use crate::model::Rewards;
use crate::solve::{Horizon, indicator};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// How long an unbounded iteration may go on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Effort {
    /// About the most entries that it reads.
    pub work: u64,
    /// It stops once the rest of that work could not gain this much.
    pub precision: f64,
}

/// One side of the bounds of an interval model.
#[derive(Clone, Copy)]
pub(super) struct Robust<'a> {
    /// The lower ends, which also give the support.
    pub graph: &'a Graph<'a>,
    /// The upper ends, in the same shape.
    pub high: &'a Matrix,
    /// How the scheduler chooses among rows.
    pub optimum: Optimum,
    /// How the probabilities are chosen: `Min` for a lower bound.
    pub side: Optimum,
    pub effort: Effort,
}

impl Robust<'_> {
    /// A bound in each state that `wanted` can reach.
    pub fn solve(&self, task: &Task, wanted: &StateSet) -> Vec<f64> {
        let (rewards, earned) = match task {
            Task::Path(plan) => return self.probability(plan, wanted),
            Task::Reward(rewards, earned) => (rewards, earned),
        };
        let earnings = self.earnings(rewards);
        let all = all_states(self.high);
        match earned {
            Earned::Until(goal) => self.reach_reward(&earnings, goal, wanted),
            Earned::Total => self.total_reward(&earnings, wanted),
            Earned::LongRun => self.long_run(&earnings, wanted),
            Earned::Cumulative(horizon) => {
                self.backwards(vec![0.0; all.len()], *horizon, |state, after| {
                    self.best(state, |row| earnings[row] + self.expectation(row, after))
                })
            }
            Earned::Instantaneous(horizon) => {
                let mut last = rewards.of_state.clone();
                last.resize(all.len(), 0.0);
                self.backwards(last, *horizon, |state, after| self.step(state, after))
            }
        }
    }

    fn probability(&self, plan: &Plan, wanted: &StateSet) -> Vec<f64> {
        let all = all_states(self.high);
        let wanted = if plan.phases.is_empty() { wanted } else { &all };
        let mut values = match &plan.rest {
            Rest::Now(states) => indicator(states),
            Rest::Until { stay, goal } => self.until(stay, goal, wanted),
            Rest::WeakUntil { stay, goal } => {
                let opposed = Self {
                    optimum: self.optimum.opposite(),
                    side: self.side.opposite(),
                    ..*self
                };
                let fails = opposed.until(&complement(goal), &complement(&(stay | goal)), wanted);
                fails.into_iter().map(|fails| 1.0 - fails).collect()
            }
        };
        for phase in plan.phases.iter().rev() {
            values = self.backwards(values, phase.horizon, |state, after| match state.index() {
                at if phase.goal.contains(at) => 1.0,
                at if phase.stay.contains(at) => self.step(state, after),
                _ => 0.0,
            });
        }
        values
    }

    /// Backward induction from the values at the horizon.
    fn backwards(
        &self,
        mut values: Vec<f64>,
        horizon: Horizon,
        before: impl Fn(StateId, &[f64]) -> f64,
    ) -> Vec<f64> {
        let Horizon::Steps(steps) = horizon else {
            unreachable!("there is no claim on a time bound");
        };
        for _ in 0..steps {
            let earlier = Vec::from_iter(self.high.states().map(|state| before(state, &values)));
            if earlier == values {
                break;
            }
            values = earlier;
        }
        values
    }

    /// What each row earns, with the reward of its state.
    fn earnings(&self, rewards: &Rewards) -> Vec<f64> {
        let or_zero = |values: &[f64], at: usize| values.get(at).copied().unwrap_or(0.0);
        let of_rows = |state: StateId| {
            let of_state = or_zero(&rewards.of_state, state.index());
            self.high
                .rows(state)
                .map(move |row| of_state + or_zero(&rewards.of_row, row))
        };
        self.high.states().flat_map(of_rows).collect()
    }

    fn step(&self, state: StateId, after: &[f64]) -> f64 {
        self.best(state, |row| self.expectation(row, after))
    }

    fn best(&self, state: StateId, of_row: impl Fn(usize) -> f64) -> f64 {
        let values = self.high.rows(state).map(of_row);
        values
            .reduce(|a, b| pick(self.optimum, a, b))
            .expect("every state has a row")
    }

    /// The extreme mean of `values` over the distributions that a row allows: each entry gets its
    /// lower end, and what is left goes to the most extreme values first.
    fn expectation(&self, row: usize, values: &[f64]) -> f64 {
        let (mut mean, mut spare) = (0.0, 1.0);
        let mut rooms = SmallVec::<[(f64, f64); 8]>::new();
        let ends = self.graph.matrix().entries(row).zip(self.high.entries(row));
        for ((target, low), (_, high)) in ends {
            let value = values[target.index()];
            if value.is_infinite() {
                return value;
            }
            mean += low * value;
            spare -= low;
            rooms.push((value, high - low));
        }
        match self.side {
            Optimum::Min => rooms.sort_unstable_by(|a, b| a.0.total_cmp(&b.0)),
            Optimum::Max => rooms.sort_unstable_by(|a, b| b.0.total_cmp(&a.0)),
        }
        for (value, room) in rooms {
            let share = room.min(spare).max(0.0);
            mean += share * value;
            spare -= share;
        }
        mean
    }

    /// The most sweeps of an iteration, and the change in one at which it may stop.
    fn sweeps(&self) -> (u64, f64) {
        const FEWEST: u64 = 100;
        let sweeps = (self.effort.work / self.high.entry_count() as u64).max(FEWEST);
        (sweeps, self.effort.precision / sweeps as f64)
    }
}

fn pick(optimum: Optimum, a: f64, b: f64) -> f64 {
    match optimum {
        Optimum::Min => a.min(b),
        Optimum::Max => a.max(b),
    }
}
