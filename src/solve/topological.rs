//! Solves the strongly connected components of a problem one by one, successors first.

use super::equations::Equations;
use super::{Ask, Solver, TOLERANCE, best, leaving};
use crate::diagnostic::Result;
use crate::graph::{Components, components_from};
use crate::ids::{Id, StateId, StateSet};
use crate::syntax::Optimum;

const OUTSIDE: u32 = u32::MAX;

/// The optimal sum of the rewards earned among the unknown states, and the value at which they
/// are left. Once the end components are collapsed, a scheduler that never leaves must be a bad
/// one that earns infinitely much: then the equations have one solution.
pub(super) struct Problem<'a> {
    pub unknown: &'a StateSet,
    /// For each row, or empty.
    pub rewards: &'a [f64],
    /// End components that count as one state each.
    pub collapsed: &'a Components,
    /// For each of those, the value of never leaving it. Empty where a scheduler must leave.
    pub value_of_staying: &'a [f64],
}

impl Problem<'_> {
    fn reward(&self, row: usize) -> f64 {
        self.rewards.get(row).copied().unwrap_or(0.0)
    }

    fn staying(&self, state: StateId) -> Option<f64> {
        let component = self.collapsed.of(state)?;
        self.value_of_staying.get(component).copied()
    }

    /// The states that count as one with `state`.
    fn group<'b>(&'b self, state: &'b StateId) -> &'b [StateId] {
        match self.collapsed.of(*state) {
            Some(component) => self.collapsed.members(component),
            None => std::slice::from_ref(state),
        }
    }
}

impl Solver<'_> {
    /// Fills in the unknown `values`.
    pub(super) fn solve(
        &self,
        problem: &Problem,
        mut values: Vec<f64>,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let order = components_from(self.matrix, problem.unknown, &self.wanted(ask));
        let tolerance = TOLERANCE / f64::from(self.cyclic_depth(&order));
        let mut local = Vec::new();
        for members in order.iter() {
            if let [state] = *members {
                values[state.index()] = self.solve_alone(problem, state, &values, ask.optimum);
                continue;
            }
            local.resize(values.len(), OUTSIDE);
            let equations = self.equations(problem, members, &values, &mut local);
            let solution = equations.solve(ask.optimum, tolerance, self.work_limit)?;
            for member in members {
                let unknown = std::mem::replace(&mut local[member.index()], OUTSIDE);
                values[member.index()] = solution[unknown as usize];
            }
        }
        Ok(values)
    }

    /// A bound on the components with several states along one path. Their errors add up.
    fn cyclic_depth(&self, order: &Components) -> u32 {
        let cyclic = order.iter().filter(|members| members.len() > 1).count();
        if cyclic <= 4 {
            return cyclic.max(1) as u32;
        }
        let mut depths = vec![0; self.matrix.state_count()];
        for members in order.iter() {
            let targets = members.iter().flat_map(|&s| self.matrix.successors(s));
            let below = targets.map(|target| depths[target.index()]).max();
            let depth = below.unwrap_or(0) + u32::from(members.len() > 1);
            members.iter().for_each(|s| depths[s.index()] = depth);
        }
        depths.into_iter().fold(1, u32::max)
    }

    fn solve_alone(
        &self,
        problem: &Problem,
        state: StateId,
        values: &[f64],
        optimum: Optimum,
    ) -> f64 {
        let of_rows = self.matrix.rows(state).filter_map(|row| {
            let (mut sum, mut total) = (problem.reward(row), 0.0);
            for (target, weight) in leaving(self.matrix, state, row) {
                sum += weight * values[target.index()];
                total += weight;
            }
            (total > 0.0).then(|| sum / total)
        });
        best(optimum, of_rows.chain(problem.staying(state)))
    }

    /// The equations of one component. `local` receives the unknown of each member.
    fn equations(
        &self,
        problem: &Problem,
        members: &[StateId],
        values: &[f64],
        local: &mut [u32],
    ) -> Equations {
        let mut leaders = Vec::with_capacity(members.len());
        for member in members {
            if local[member.index()] == OUTSIDE {
                for state in problem.group(member) {
                    local[state.index()] = leaders.len() as u32;
                }
                leaders.push(*member);
            }
        }
        let mut equations = Equations::default();
        let mut inner = Vec::new();
        for (unknown, leader) in leaders.iter().enumerate() {
            let group = problem.group(leader).iter();
            for row in group.flat_map(|&state| self.matrix.rows(state)) {
                let (mut gain, mut exit) = (problem.reward(row), 0.0);
                inner.clear();
                for (target, weight) in self.matrix.entries(row) {
                    match local[target.index()] {
                        OUTSIDE => {
                            gain += weight * values[target.index()];
                            exit += weight;
                        }
                        same if same as usize == unknown => {}
                        other => inner.push((StateId(other), weight)),
                    }
                }
                equations.push_row(&mut inner, exit, gain);
            }
            if let Some(value) = problem.staying(*leader) {
                equations.push_row(&mut [], 1.0, value);
            }
            equations.matrix.finish_state();
        }
        equations
    }
}
