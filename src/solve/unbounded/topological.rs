//! Solves the strongly connected components of a problem one by one, successors first.

use rayon::prelude::*;

use super::equations::Equations;
use crate::diagnostic::Result;
use crate::graph::{Components, components_from};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::{Ask, Solver, TOLERANCE, best, leaving};
use crate::syntax::Optimum;

const OUTSIDE: u32 = u32::MAX;

/// Components with fewer states in all are not worth a second thread.
const LEAST_PARALLEL: usize = 2000;

/// The most components whose equations are held at once.
const MOST_AT_ONCE: usize = 4096;

/// The optimal sum of the rewards earned among the unknown states, and the value at which they
/// are left. Once the end components are collapsed, a scheduler that never leaves must be a bad
/// one that earns infinitely much: then the equations have one solution.
pub struct Problem<'a> {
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

/// The components with equally many cyclic ones on their longest path. Each level adds its error.
#[derive(Default)]
struct Level<'a> {
    /// These depend on lower levels alone.
    cyclic: Vec<&'a [StateId]>,
    /// Successors first.
    single: Vec<StateId>,
}

impl Solver<'_> {
    /// Fills in the unknown `values`.
    pub(in crate::solve) fn solve(
        &self,
        problem: &Problem,
        mut values: Vec<f64>,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let order = components_from(self.matrix, problem.unknown, &self.wanted(ask));
        let levels = self.levels(&order);
        let tolerance = TOLERANCE / levels.len() as f64;
        let mut local = Vec::new();
        for level in levels {
            for batch in level.cyclic.chunks(MOST_AT_ONCE) {
                local.resize(values.len(), OUTSIDE);
                let build = |members: &&[StateId]| {
                    self.equations(problem, &self.sweep_order(members), &values, &mut local)
                };
                let systems: Vec<_> = batch.iter().map(build).collect();
                let solve = |(equations, _): &(Equations, _)| {
                    equations.solve(ask.optimum, tolerance, self.effort)
                };
                let size: usize = batch.iter().map(|members| members.len()).sum();
                let solutions: Vec<_> = if batch.len() > 1 && size >= LEAST_PARALLEL {
                    systems.par_iter().map(solve).collect()
                } else {
                    systems.iter().map(solve).collect()
                };
                for ((_, leaders), solution) in systems.iter().zip(solutions) {
                    for (leader, value) in leaders.iter().zip(solution?) {
                        problem
                            .group(leader)
                            .iter()
                            .for_each(|s| values[s.index()] = value);
                    }
                }
            }
            for state in level.single {
                values[state.index()] = self.solve_alone(problem, state, &values, ask.optimum);
            }
        }
        Ok(values)
    }

    fn levels<'b>(&self, order: &'b Components) -> Vec<Level<'b>> {
        let mut levels = vec![Level::default()];
        let mut depths = vec![0; self.matrix.state_count()];
        for members in order.iter() {
            let mut depth = u32::from(members.len() > 1);
            if levels.len() > 1 {
                let targets = members.iter().flat_map(|&s| self.matrix.successors(s));
                depth += targets.fold(0, |most, target| most.max(depths[target.index()]));
            }
            members.iter().for_each(|s| depths[s.index()] = depth);
            if levels.len() == depth as usize {
                levels.push(Level::default());
            }
            match *members {
                [state] => levels[depth as usize].single.push(state),
                _ => levels[depth as usize].cyclic.push(members),
            }
        }
        levels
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

    /// The equations of one component, and a state for each unknown. `local` is scratch space.
    fn equations(
        &self,
        problem: &Problem,
        members: &[StateId],
        values: &[f64],
        local: &mut [u32],
    ) -> (Equations, Vec<StateId>) {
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
        members.iter().for_each(|s| local[s.index()] = OUTSIDE);
        (equations, leaders)
    }
}
