//! Queries with a horizon, reduced to the states whose value changes with it.
//!
//! A large chain is first pushed [`forward`], if one state is wanted. All else is cut down to a
//! [`transient`] problem, which chooses among the other methods.

mod choices;
mod decay;
mod forward;
mod inversion;
mod mixture;
mod query;
mod squaring;
mod stepping;
mod transient;

use self::query::Query;
use crate::diagnostic::{Error, Result};
use crate::graph::{all_states, reachable, set_where, without};
use crate::ids::StateSet;
use crate::solve::race::Effort;
use crate::solve::{Ask, Earnings, Horizon, Solver, WORK_LIMIT, best, check_rewards};

/// What is measured over the horizon.
#[derive(Clone, Copy, PartialEq)]
enum Measure {
    /// The value of the state at its end.
    AtEnd,
    /// The sum of the values of the rows that are taken, or their integral over time.
    Sum,
}

impl Solver<'_> {
    /// The expectation of: 1 on entering `goal`, 0 on leaving `stay` before, and otherwise the
    /// `terminal` probability of the state at the horizon.
    ///
    /// With [`Horizon::Steps`] the last state counts by `terminal` alone, whatever sets it is in.
    pub fn bounded(
        &self,
        stay: &StateSet,
        goal: &StateSet,
        terminal: &[f64],
        horizon: Horizon,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let (mut values, horizon) = match horizon {
            Horizon::Steps(0) | Horizon::Time(0.0) => return Ok(terminal.to_vec()),
            Horizon::Steps(steps) => (self.next(terminal, ask), Horizon::Steps(steps - 1)),
            Horizon::Time(_) => (terminal.to_vec(), horizon),
        };
        let mut moving = without(stay, goal);
        for state in moving.zeroes() {
            values[state] = f64::from(goal.contains(state));
        }
        for constant in [0.0, 1.0] {
            let different = set_where(values.len(), |state| values[state] != constant);
            moving.intersect_with(&self.graph.can_reach(&moving, &different));
        }
        let mut values = self.evolve(values, &moving, Measure::AtEnd, horizon, ask)?;
        // In continuous time each path has some chance, so what changes at all is neither 0 nor 1.
        let (least, most) = match horizon {
            Horizon::Steps(_) => (0.0, 1.0),
            Horizon::Time(_) => (f64::MIN_POSITIVE, 1f64.next_down()),
        };
        for state in moving.ones() {
            values[state] = values[state].clamp(least, most);
        }
        Ok(values)
    }

    /// The expected reward of the state at the horizon.
    pub fn instantaneous_reward(
        &self,
        of_state: &[f64],
        horizon: Horizon,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        check_rewards(of_state)?;
        let mut values = of_state.to_vec();
        values.resize(self.matrix.state_count(), 0.0);
        let rewarded = set_where(values.len(), |state| values[state] > 0.0);
        let moving = self.graph.can_reach(&all_states(self.matrix), &rewarded);
        self.evolve(values, &moving, Measure::AtEnd, horizon, ask)
    }

    /// The expected reward up to the horizon, which in a CTMC is a time.
    pub fn cumulative_reward(
        &self,
        earnings: Earnings,
        horizon: Horizon,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let rewards = self.row_rewards(earnings)?;
        let everywhere = all_states(self.matrix);
        let moving = self.graph.can_reach(&everywhere, &self.rewarded(&rewards));
        self.evolve(rewards, &moving, Measure::Sum, horizon, ask)
    }

    /// The expected value after one transition.
    fn next(&self, values: &[f64], ask: Ask) -> Vec<f64> {
        let matrix = self.matrix;
        let after = |row| matrix.dot(row, values) / matrix.row_sum(row);
        let of_state = |state| best(ask.optimum, matrix.rows(state).map(after));
        matrix.states().map(of_state).collect()
    }

    /// Measures `values`, which belong to states or, for a sum, to rows. The states that are not
    /// `moving` are absorbing, with the value 0 or 1; in a sum, 0.
    fn evolve(
        &self,
        values: Vec<f64>,
        moving: &StateSet,
        measure: Measure,
        horizon: Horizon,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let mut results = match measure {
            Measure::AtEnd => values.clone(),
            Measure::Sum => vec![0.0; moving.len()],
        };
        let mut wanted = self.wanted(ask).into_owned();
        wanted.intersect_with(moving);
        match horizon {
            Horizon::Steps(0) | Horizon::Time(0.0) => return Ok(results),
            Horizon::Time(time) if !(0.0..f64::INFINITY).contains(&time) => {
                return Err(Error::new(format!("a time bound cannot be {time}")));
            }
            _ if wanted.is_clear() => return Ok(results),
            _ => {}
        }
        let query = Query {
            matrix: self.matrix,
            layout: self.layout,
            values: &values,
            constants: &results,
            walls: None,
            measure,
            horizon,
            optimum: ask.optimum,
            work_limit: match self.effort {
                Effort::Race(work_limit) => work_limit,
                Effort::Elimination => WORK_LIMIT,
            },
        };
        if let (1, Some(start)) = (wanted.count_ones(..), wanted.minimum())
            && let Some(result) = forward::from(start, &query, &self.graph, moving)
        {
            results[start] = result;
            return Ok(results);
        }
        let mut kept = reachable(self.matrix, &wanted, moving);
        kept.intersect_with(moving);
        for (state, result) in wanted.ones().zip(query.solve_within(&kept, &wanted)?) {
            results[state] = result;
        }
        Ok(results)
    }
}
