//! Queries with a horizon, reduced to the states whose value changes with it.

use std::borrow::Cow;

use super::race::Effort;
use super::transient::Transient;
use super::{Ask, Earnings, Horizon, Solver, WORK_LIMIT, check_rewards, forward};
use crate::diagnostic::{Error, Result};
use crate::graph::{all_states, reachable, set_where, without};
use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// What is measured over the horizon.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Measure {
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

/// A query with a horizon on a whole model.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub matrix: &'a Matrix,
    /// For each state or, in a sum, each row.
    pub values: &'a [f64],
    /// The value of each state where it is absorbing. Few are distinct.
    pub constants: &'a [f64],
    /// A transition into one of these states stays where it is instead.
    pub walls: Option<&'a StateSet>,
    pub measure: Measure,
    pub horizon: Horizon,
    pub optimum: Optimum,
    pub work_limit: f64,
}

impl<'a> Query<'a> {
    /// The value of each `wanted` state, where all states but the `kept` ones are absorbing.
    pub fn solve_within(&self, kept: &StateSet, wanted: &StateSet) -> Result<Vec<f64>> {
        let (matrix, values) = self.restrict(kept);
        let is_wanted = |&(_, state): &(usize, usize)| wanted.contains(state);
        let local = kept.ones().enumerate().filter(is_wanted);
        let transient = Transient {
            matrix: &matrix,
            values: &values,
            wanted: &local.map(|(local, _)| local).collect::<Vec<_>>(),
            measure: self.measure,
            horizon: self.horizon,
            optimum: self.optimum,
            work_limit: self.work_limit,
        };
        transient.solve()
    }

    /// The part on `kept`, in order, followed by a sink for each constant value that it leads to.
    fn restrict(&self, kept: &StateSet) -> (Cow<'a, Matrix>, Cow<'a, [f64]>) {
        if kept.is_full() {
            return (Cow::Borrowed(self.matrix), Cow::Borrowed(self.values));
        }
        let size = kept.count_ones(..);
        let mut local = vec![None; kept.len()];
        for (index, state) in kept.ones().enumerate() {
            local[state] = Some(StateId::new(index));
        }
        let mut sinks = Vec::new();
        let mut sink = |value: f64| {
            let known = sinks.iter().position(|&sink| sink == value);
            StateId::new(
                size + known.unwrap_or_else(|| {
                    sinks.push(value);
                    sinks.len() - 1
                }),
            )
        };
        let (mut part, mut part_values) = (Matrix::default(), Vec::new());
        let mut entries = Vec::new();
        for state in kept.ones() {
            let rows = self.matrix.rows(StateId::new(state));
            match self.measure {
                Measure::AtEnd => part_values.push(self.values[state]),
                Measure::Sum => part_values.extend_from_slice(&self.values[rows.clone()]),
            }
            for row in rows {
                entries.clear();
                entries.extend(self.matrix.entries(row).map(|(target, weight)| {
                    let is_wall = self.walls.is_some_and(|w| w.contains(target.index()));
                    let target = if is_wall { state } else { target.index() };
                    (
                        local[target].unwrap_or_else(|| sink(self.constants[target])),
                        weight,
                    )
                }));
                part.push_row(&mut entries);
            }
            part.finish_state();
        }
        for value in sinks {
            part.push_row(&mut [(StateId::new(part.state_count()), 1.0)]);
            part.finish_state();
            part_values.push(value);
        }
        (Cow::Owned(part), Cow::Owned(part_values))
    }
}
