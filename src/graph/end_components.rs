//! Maximal end components (de Alfaro, "Formal verification of probabilistic systems", 1997).
//! Only a candidate that lost a row is searched again.

use fixedbitset::FixedBitSet;

use super::components::Search;
use super::pruning::Pruning;
use super::{Components, Graph, RowSet};
use crate::ids::{Id, StateId, StateSet};

impl Graph<'_> {
    /// The maximal end components inside `states` that use only `rows`: the largest sets in which
    /// a scheduler can stay for ever, and visit each state. In a chain they are bottom components.
    pub fn end_components(&self, states: &StateSet, rows: Option<&RowSet>) -> Components {
        let matrix = self.matrix;
        let allowed = |row| rows.is_none_or(|rows| rows.contains(row));
        let leaves = |row, inside: &StateSet| {
            let mut targets = matrix.row_targets(row).iter();
            targets.any(|target| !inside.contains(target.index()))
        };
        let mut left = Pruning::new(self, states.clone(), |row| {
            allowed(row) && !leaves(row, states)
        });

        let mut found = Components::none(matrix.state_count());
        let mut search = Search::new(matrix);
        let mut usable = FixedBitSet::with_capacity(matrix.entry_count());
        let mut inside = StateSet::with_capacity(matrix.state_count());
        let mut open: Vec<StateId> = left.states.ones().map(StateId::new).collect();
        while !open.is_empty() {
            for row in open.iter().flat_map(|&state| matrix.rows(state)) {
                usable.set_range(matrix.positions(row), left.rows.contains(row));
            }
            let mut candidates = Components::none(matrix.state_count());
            search.admit(open.iter().copied());
            search.run(
                open.drain(..),
                |position| usable.contains(position),
                |members| candidates.push(members),
            );
            // Predecessors first, so that a removal spreads only inside its own candidate.
            for members in candidates.iter().rev() {
                inside.extend(members.iter().map(|member| member.index()));
                let mut changed = false;
                for &member in members {
                    changed |= left.remove_rows(member, |row| leaves(row, &inside));
                }
                for member in members {
                    inside.remove(member.index());
                }
                if changed {
                    let remains = |member: &&StateId| left.states.contains(member.index());
                    open.extend(members.iter().filter(remains));
                } else {
                    found.push(members);
                }
            }
        }

        for state in states.difference(&left.states).map(StateId::new) {
            let loops = |row| allowed(row) && matrix.row_targets(row) == [state];
            if matrix.rows(state).any(loops) {
                found.push(&[state]);
            }
        }
        found
    }
}
