//! A part of an MDP that shrinks: a state goes with its last row, and a row with any target.

use super::{Graph, Predecessors, RowSet};
use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;

/// The states and rows that are left.
///
/// Rows that only loop are left out from the start. They lead nowhere, and would otherwise
/// stop each removal from spreading, which makes the callers quadratic.
pub(super) struct Pruning<'a> {
    matrix: &'a Matrix,
    predecessors: &'a Predecessors,
    pub(super) states: StateSet,
    pub(super) rows: RowSet,
    row_counts: Vec<u32>,
    removed: Vec<StateId>,
}

impl<'a> Pruning<'a> {
    /// Starts from `states`, with those of their rows that are `allowed`.
    pub(super) fn new(
        graph: &'a Graph<'_>,
        states: StateSet,
        allowed: impl Fn(usize) -> bool,
    ) -> Self {
        let matrix = graph.matrix();
        let mut rows = RowSet::with_capacity(matrix.row_count());
        let mut row_counts = vec![0; matrix.state_count()];
        let mut stuck = Vec::new();
        for state in states.ones().map(StateId::new) {
            for row in matrix.rows(state) {
                if allowed(row) && matrix.row_targets(row) != [state] {
                    rows.insert(row);
                    row_counts[state.index()] += 1;
                }
            }
            if row_counts[state.index()] == 0 {
                stuck.push(state);
            }
        }
        let mut pruning = Self {
            matrix,
            predecessors: graph.predecessors(),
            states,
            rows,
            row_counts,
            removed: stuck,
        };
        pruning.spread();
        pruning
    }

    /// Removes the rows of `state` that are `unfit`, and all that must go with them.
    /// Tells whether there were any.
    pub(super) fn remove_rows(&mut self, state: StateId, unfit: impl Fn(usize) -> bool) -> bool {
        let mut any = false;
        for row in self.matrix.rows(state) {
            if self.rows.contains(row) && unfit(row) {
                self.remove_row(row, state);
                any = true;
            }
        }
        self.spread();
        any
    }

    fn remove_row(&mut self, row: usize, owner: StateId) {
        self.rows.remove(row);
        self.row_counts[owner.index()] -= 1;
        if self.row_counts[owner.index()] == 0 {
            self.removed.push(owner);
        }
    }

    fn spread(&mut self) {
        while let Some(state) = self.removed.pop() {
            self.states.remove(state.index());
            for (row, owner) in self.predecessors.of(state) {
                if self.rows.contains(row) {
                    self.remove_row(row, owner);
                }
            }
        }
    }
}
