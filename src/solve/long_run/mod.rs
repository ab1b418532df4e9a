//! Long-run averages: the gain of each end component, weighted by the chance to end there.

mod chain;
mod mdp;
mod policy;

use itertools::Itertools;

use crate::diagnostic::Result;
use crate::graph::{Components, all_states, bottom_components, reachable, without};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::unbounded::equations::Equations;
use crate::solve::unbounded::free_rows;
use crate::solve::unbounded::topological::Problem;
use crate::solve::{Ask, Earnings, Solver, best, leaving};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

impl Solver<'_> {
    /// The reward a step, or in a CTMC a unit of time, in the long run.
    pub fn long_run(&self, earnings: Earnings, ask: Ask) -> Result<Vec<f64>> {
        let rewards = self.row_rewards(earnings)?;
        let relevant = reachable(self.matrix, &self.wanted(ask), &all_states(self.matrix));
        if self.matrix.is_chain() {
            self.chain_long_run(&rewards, &relevant, ask)
        } else {
            self.choice_long_run(&rewards, &relevant, ask)
        }
    }

    fn chain_long_run(&self, rewards: &[f64], relevant: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        let mut values = vec![0.0; relevant.len()];
        let mut local = vec![StateId(0); relevant.len()];
        let bottom = bottom_components(self.matrix);
        let mut earning = StateSet::with_capacity(values.len());
        let ends = || bottom.iter().filter(|m| relevant.contains(m[0].index()));
        for members in ends() {
            let gain = self.chain_gain(members, &mut local, rewards)?;
            for member in members {
                values[member.index()] = gain;
                earning.set(member.index(), gain > 0.0);
            }
        }
        if let Ok(gain) = ends().map(|m| values[m[0].index()]).all_equal_value() {
            return Ok(vec![gain; values.len()]);
        }
        let transient = without(relevant, &bottom.states());
        let problem = Problem {
            unknown: &without(&self.graph.can_reach(&transient, &earning), &earning),
            rewards: &[],
            collapsed: &Components::none(values.len()),
            value_of_staying: &[],
        };
        self.solve(&problem, values, ask)
    }

    fn choice_long_run(&self, rewards: &[f64], relevant: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        let values = vec![0.0; relevant.len()];
        let mut local = vec![StateId(0); relevant.len()];
        let recurrent = self.graph.end_components(relevant, None);
        // A minimising scheduler that can stay somewhere for free has the gain 0.
        let idle = match ask.optimum {
            Optimum::Min => {
                let free = free_rows(rewards);
                self.graph.end_components(&recurrent.states(), Some(&free))
            }
            Optimum::Max => Components::none(values.len()),
        };
        let gains = recurrent.iter().map(|members| {
            if members.iter().any(|&member| idle.of(member).is_some()) {
                return Ok(0.0);
            }
            self.choice_gain(&recurrent, members, &mut local, rewards, ask.optimum)
        });
        let gains = gains.collect::<Result<Vec<f64>>>()?;
        if let Ok(&gain) = gains.iter().all_equal_value() {
            return Ok(vec![gain; values.len()]);
        }
        let problem = Problem {
            unknown: relevant,
            rewards: &[],
            collapsed: &recurrent,
            value_of_staying: &gains,
        };
        self.solve(&problem, values, ask)
    }

    fn chain_gain(
        &self,
        members: &[StateId],
        local: &mut [StateId],
        rewards: &[f64],
    ) -> Result<f64> {
        let first = rewards[members[0].index()];
        if members.iter().all(|state| rewards[state.index()] == first) {
            return Ok(first);
        }
        let members = &*self.sweep_order(members);
        number(members, local);
        let mut jumps = Matrix::default();
        let mut visits = Vec::with_capacity(members.len());
        let mut entries = Vec::new();
        for &state in members {
            entries.clear();
            entries.extend(leaving(self.matrix, state, state.index()));
            let rate: f64 = entries.iter().map(|entry| entry.1).sum();
            for (target, weight) in &mut entries {
                (*target, *weight) = (local[target.index()], *weight / rate);
            }
            jumps.push_row(&mut entries);
            jumps.finish_state();
            visits.push([rewards[state.index()] / rate, 1.0 / rate]);
        }
        chain::solve(&jumps, &visits, self.effort)
    }

    fn choice_gain(
        &self,
        recurrent: &Components,
        members: &[StateId],
        local: &mut [StateId],
        rewards: &[f64],
        optimum: Optimum,
    ) -> Result<f64> {
        let inner = |&state: &StateId| recurrent.inner_rows(self.matrix, state);
        let earned = || members.iter().flat_map(inner).map(|row| rewards[row]);
        if members.len() == 1 || best(Optimum::Min, earned()) == best(Optimum::Max, earned()) {
            return Ok(best(optimum, earned()));
        }
        let mut members = members.to_vec();
        if let Some(layout) = self.layout {
            layout.sort(&mut members);
        }
        number(&members, local);
        let mut component = Equations::default();
        let mut entries = Vec::new();
        for state in &members {
            for row in inner(state) {
                let renumber = |(target, weight): (StateId, f64)| (local[target.index()], weight);
                entries.clear();
                entries.extend(self.matrix.entries(row).map(renumber));
                component.push_row(&mut entries, 0.0, rewards[row]);
            }
            component.matrix.finish_state();
        }
        mdp::solve(&component, optimum, self.effort)
    }
}

/// Notes the place of each member.
fn number(members: &[StateId], local: &mut [StateId]) {
    for (index, member) in members.iter().enumerate() {
        local[member.index()] = StateId::new(index);
    }
}
