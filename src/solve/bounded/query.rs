//! Cuts a query with a horizon down to some of the states.

use super::Measure;
use super::mixture::uniform_rate;
use super::transient::Transient;
use crate::diagnostic::Result;
use crate::ids::{Id, StateId, StateSet};
use crate::solve::{Horizon, Layout};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// Fewer steps than this do not pay for sorting the states.
const LEAST_STEPS_TO_SORT: f64 = 50.0;

/// A query with a horizon on a whole model.
#[derive(Clone, Copy)]
pub(super) struct Query<'a> {
    pub matrix: &'a Matrix,
    pub layout: Option<&'a dyn Layout>,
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

impl Query<'_> {
    /// The value of each `wanted` state, where all states but the `kept` ones are absorbing.
    pub fn solve_within(&self, kept: &StateSet, wanted: &StateSet) -> Result<Vec<f64>> {
        let solve = |matrix: &Matrix, values: &[f64], wanted: &[usize]| {
            let transient = Transient {
                matrix,
                values,
                wanted,
                measure: self.measure,
                horizon: self.horizon,
                optimum: self.optimum,
                work_limit: self.work_limit,
            };
            transient.solve()
        };
        let states = || kept.ones().map(StateId::new);
        let steps = self
            .horizon
            .steps(uniform_rate(self.matrix, states(), self.horizon));
        let layout = self.layout.filter(|_| steps >= LEAST_STEPS_TO_SORT);
        if kept.is_full() && layout.is_none() {
            return solve(self.matrix, self.values, &Vec::from_iter(wanted.ones()));
        }
        let mut order = Vec::from_iter(states());
        if let Some(layout) = layout {
            layout.sort(&mut order);
        }
        let mut places = vec![None; kept.len()];
        for (place, state) in order.iter().enumerate() {
            places[state.index()] = Some(StateId::new(place));
        }
        let (matrix, values) = self.restrict(&order, &places);
        let wanted = wanted.ones().filter_map(|state| places[state]);
        solve(&matrix, &values, &Vec::from_iter(wanted.map(Id::index)))
    }

    /// The matrix and values of the states in `order`, which have these `places` in it, followed by
    /// a sink for each constant value that they lead to.
    fn restrict(&self, order: &[StateId], places: &[Option<StateId>]) -> (Matrix, Vec<f64>) {
        let mut sinks = Vec::new();
        let mut sink = |value: f64| {
            let known = sinks.iter().position(|&sink| sink == value);
            let number = known.unwrap_or_else(|| {
                sinks.push(value);
                sinks.len() - 1
            });
            StateId::new(order.len() + number)
        };
        let (mut part, mut values) = (Matrix::default(), Vec::new());
        let mut entries = Vec::new();
        for &state in order {
            let rows = self.matrix.rows(state);
            match self.measure {
                Measure::AtEnd => values.push(self.values[state.index()]),
                Measure::Sum => values.extend_from_slice(&self.values[rows.clone()]),
            }
            for row in rows {
                entries.clear();
                entries.extend(self.matrix.entries(row).map(|(target, weight)| {
                    let is_wall = self.walls.is_some_and(|w| w.contains(target.index()));
                    let target = if is_wall { state } else { target }.index();
                    let place = places[target].unwrap_or_else(|| sink(self.constants[target]));
                    (place, weight)
                }));
                part.push_row(&mut entries);
            }
            part.finish_state();
        }
        for value in sinks {
            part.push_row(&mut [(StateId::new(part.state_count()), 1.0)]);
            part.finish_state();
            values.push(value);
        }
        (part, values)
    }
}
