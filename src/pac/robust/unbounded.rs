//! Values with no horizon: each is a stopping problem, once end components are collapsed.

use super::{Robust, pick};
use crate::graph::{Components, all_states, complement, components_from, set_where, without};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::indicator;
use crate::syntax::Optimum;

/// Equations of which the true value is the least solution.
pub(super) struct Stopping<'a> {
    /// The states whose value is not known.
    pub open: StateSet,
    /// The values of the others.
    pub values: Vec<f64>,
    /// What each row earns, or nothing.
    pub earnings: &'a [f64],
    /// End components, each of which acts as one state.
    pub collapsed: Components,
    /// What it is worth to stay in each of them for ever.
    pub staying: Vec<f64>,
    /// No value is above this, which may be infinite.
    pub ceiling: f64,
}

/// States that share a value, with the rows that leave them.
struct Block {
    members: Vec<StateId>,
    rows: Vec<usize>,
    staying: Option<f64>,
}

impl Robust<'_> {
    pub(super) fn until(&self, stay: &StateSet, goal: &StateSet, wanted: &StateSet) -> Vec<f64> {
        let sure = self.graph.almost_sure(stay, goal, self.optimum);
        let open = without(&self.graph.positive(stay, goal, self.optimum), &sure);
        let collapsed = self.graph.end_components(&open, None);
        let problem = Stopping {
            open,
            values: indicator(&sure),
            earnings: &[],
            staying: vec![0.0; collapsed.len()],
            collapsed,
            ceiling: 1.0,
        };
        self.settle(problem, wanted)
    }

    pub(super) fn reach_reward(
        &self,
        earnings: &[f64],
        goal: &StateSet,
        wanted: &StateSet,
    ) -> Vec<f64> {
        let all = all_states(self.high);
        let finite = self.graph.almost_sure(&all, goal, self.optimum.opposite());
        let open = without(&finite, goal);
        self.settle(self.earning(earnings, &finite, open, f64::INFINITY), wanted)
    }

    pub(super) fn total_reward(&self, earnings: &[f64], wanted: &StateSet) -> Vec<f64> {
        let all = all_states(self.high);
        if self.optimum == Optimum::Min {
            return self.reach_reward(earnings, &self.idle(earnings, &all).states(), wanted);
        }
        let lasting = self.graph.end_components(&all, None);
        let earns_for_ever = set_where(all.len(), |state| {
            let state = StateId::new(state);
            let mut rows = self.high.rows(state);
            rows.any(|row| earnings[row] > 0.0 && self.stays_in(&lasting, state, row))
        });
        let finite = complement(&self.graph.can_reach(&all, &earns_for_ever));
        self.settle(self.earning(earnings, &finite, finite.clone(), 0.0), wanted)
    }

    /// The problem of what is earned in `open`, where idling for ever is worth `staying`.
    fn earning<'e>(
        &self,
        earnings: &'e [f64],
        finite: &StateSet,
        open: StateSet,
        staying: f64,
    ) -> Stopping<'e> {
        let earns = |state| {
            self.high
                .rows(StateId::new(state))
                .any(|row| earnings[row] > 0.0)
        };
        let earning = set_where(open.len(), |state| open.contains(state) && earns(state));
        let open = self.graph.can_reach(&open, &earning);
        let value = |state| {
            if finite.contains(state) {
                0.0
            } else {
                f64::INFINITY
            }
        };
        let collapsed = self.idle(earnings, &open);
        Stopping {
            values: (0..open.len()).map(value).collect(),
            open,
            earnings,
            staying: vec![staying; collapsed.len()],
            collapsed,
            ceiling: f64::INFINITY,
        }
    }

    /// The end components that earn nothing.
    fn idle(&self, earnings: &[f64], within: &StateSet) -> Components {
        let free = set_where(earnings.len(), |row| earnings[row] == 0.0);
        self.graph.end_components(within, Some(&free))
    }

    /// Whether `state` lies in one of `components`, and this row of it stays there.
    pub(super) fn stays_in(&self, components: &Components, state: StateId, row: usize) -> bool {
        let own = components.of(state);
        own.is_some()
            && self
                .high
                .row_targets(row)
                .iter()
                .all(|&to| components.of(to) == own)
    }

    /// Iterates up from 0 for a lower bound, and down from the ceiling for an upper one.
    ///
    /// With no ceiling, it iterates up from 0 and adds a little in each step. Once a sweep changes
    /// no value by more than that, the equations would raise none, so all lie above the solution.
    pub(super) fn settle(&self, problem: Stopping, wanted: &StateSet) -> Vec<f64> {
        let blocks = self.blocks(&problem, wanted);
        let Stopping {
            open,
            mut values,
            earnings,
            ceiling,
            ..
        } = problem;
        let (sweeps, tolerance) = self.sweeps();
        let overshoots = self.side == Optimum::Max && ceiling.is_infinite();
        let (start, direction) = match self.side {
            Optimum::Max if !overshoots => (ceiling, Optimum::Min),
            _ => (0.0, Optimum::Max),
        };
        let added = if overshoots { tolerance } else { 0.0 };
        open.ones().for_each(|state| values[state] = start);
        for _ in 0..sweeps {
            let mut change: f64 = 0.0;
            for block in &blocks {
                let of_row = |&row: &usize| {
                    earnings.get(row).unwrap_or(&0.0) + self.expectation(row, &values)
                };
                let options = block.rows.iter().map(of_row).chain(block.staying);
                let old = values[block.members[0].index()];
                let best = options
                    .reduce(|a, b| pick(self.optimum, a, b))
                    .unwrap_or(old);
                let new = pick(direction, old, best + added);
                change = change.max((new - old).abs());
                block
                    .members
                    .iter()
                    .for_each(|member| values[member.index()] = new);
            }
            if change <= tolerance {
                return values;
            }
        }
        if overshoots {
            open.ones().for_each(|state| values[state] = f64::INFINITY);
        }
        values
    }

    /// The blocks that `wanted` can reach, successors first as far as cycles allow.
    fn blocks(&self, problem: &Stopping, wanted: &StateSet) -> Vec<Block> {
        let Stopping {
            open,
            collapsed,
            staying,
            ..
        } = problem;
        let order = components_from(self.high, open, &(wanted & open));
        let block = |&state: &StateId| {
            let component = collapsed.of(state);
            let members =
                component.map_or(std::slice::from_ref(&state), |at| collapsed.members(at));
            let leaving = |&member: &StateId| {
                let rows = self.high.rows(member);
                rows.filter(move |&row| !self.stays_in(collapsed, member, row))
            };
            (members[0] == state).then(|| Block {
                members: members.to_vec(),
                rows: members.iter().flat_map(leaving).collect(),
                staying: component.map(|at| staying[at]),
            })
        };
        order.iter().flatten().filter_map(block).collect()
    }
}
