//! The rows that lead to each state.

use crate::ids::{Id, StateId};
use crate::sparse::Matrix;

/// The transposed pattern of a matrix.
#[derive(Debug)]
pub(crate) struct Predecessors {
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// The state of each row. Empty for a chain, where they have the same number.
    owners: Vec<StateId>,
}

impl Predecessors {
    pub(crate) fn new(matrix: &Matrix) -> Self {
        let mut starts = vec![0; matrix.state_count() + 2];
        for target in matrix.targets() {
            starts[target.index() + 2] += 1;
        }
        for state in 2..starts.len() {
            starts[state] += starts[state - 1];
        }
        // Filling moves each start one place down, to where it belongs.
        let mut rows = vec![0; matrix.entry_count()];
        for row in 0..matrix.row_count() {
            for target in matrix.row_targets(row) {
                let next = &mut starts[target.index() + 1];
                rows[*next as usize] = row as u32;
                *next += 1;
            }
        }
        let mut owners = Vec::new();
        if !matrix.is_chain() {
            owners.reserve_exact(matrix.row_count());
            for state in matrix.states() {
                owners.resize(matrix.rows(state).end, state);
            }
        }
        Self {
            starts,
            rows,
            owners,
        }
    }

    /// Each row with an entry for `target`, and the state that owns the row.
    #[inline]
    pub(crate) fn of(&self, target: StateId) -> impl Iterator<Item = (usize, StateId)> {
        let (start, end) = (self.starts[target.index()], self.starts[target.index() + 1]);
        self.rows[start as usize..end as usize].iter().map(|&row| {
            let owner = self.owners.get(row as usize).copied();
            (row as usize, owner.unwrap_or(StateId(row)))
        })
    }
}
