//! One compressed sparse matrix for chains and MDPs.

use std::ops::Range;

use crate::ids::{Id, StateId};

/// Compressed rows, grouped by state. A row is a *choice*; a chain has one row a state.
///
/// The entries of a row are sorted by target, distinct and positive.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    state_starts: Vec<u32>,
    row_starts: Vec<u32>,
    targets: Vec<StateId>,
    weights: Vec<f64>,
}

impl Default for Matrix {
    fn default() -> Self {
        Self {
            state_starts: vec![0],
            row_starts: vec![0],
            targets: Vec::new(),
            weights: Vec::new(),
        }
    }
}

impl Matrix {
    /// The most entries that a matrix holds. Builders refuse more.
    pub const MAX_ENTRIES: usize = u32::MAX as usize;

    /// A matrix from nested lists: states, their rows, and `(target, weight)` entries.
    pub fn from_rows<S, R>(states: impl IntoIterator<Item = S>) -> Self
    where
        S: IntoIterator<Item = R>,
        R: IntoIterator<Item = (usize, f64)>,
    {
        let mut matrix = Self::default();
        for rows in states {
            for row in rows {
                let entries = row
                    .into_iter()
                    .map(|(target, weight)| (StateId::new(target), weight));
                matrix.push_row(&mut entries.collect::<Vec<_>>());
            }
            matrix.finish_state();
        }
        matrix
    }

    /// Adds a row to the state being built. Sorts it, sums repeated targets and drops zeros.
    pub fn push_row(&mut self, entries: &mut [(StateId, f64)]) {
        entries.sort_by_key(|&(target, _)| target);
        for same_target in entries.chunk_by(|a, b| a.0 == b.0) {
            let weight: f64 = same_target.iter().map(|&(_, weight)| weight).sum();
            if weight > 0.0 {
                self.targets.push(same_target[0].0);
                self.weights.push(weight);
            }
        }
        self.row_starts.push(offset(self.targets.len()));
    }

    /// Closes the state being built: it owns the rows pushed since the last call.
    pub fn finish_state(&mut self) {
        self.state_starts.push(offset(self.row_count()));
    }

    /// The number of states.
    #[inline]
    pub fn state_count(&self) -> usize {
        self.state_starts.len() - 1
    }

    /// The number of rows.
    #[inline]
    pub fn row_count(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The number of entries.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.targets.len()
    }

    /// All states, in order.
    pub fn states(&self) -> impl DoubleEndedIterator<Item = StateId> + ExactSizeIterator + use<> {
        (0..offset(self.state_count())).map(StateId)
    }

    /// The rows of a state.
    #[inline]
    pub fn rows(&self, state: StateId) -> Range<usize> {
        self.state_starts[state.index()] as usize..self.state_starts[state.index() + 1] as usize
    }

    /// The positions of a row's entries, in [`Self::targets`] and [`Self::weights`].
    #[inline]
    pub fn positions(&self, row: usize) -> Range<usize> {
        self.row_starts[row] as usize..self.row_starts[row + 1] as usize
    }

    /// The `(target, weight)` entries of a row.
    #[inline]
    pub fn entries(&self, row: usize) -> impl ExactSizeIterator<Item = (StateId, f64)> + Clone {
        let positions = self.positions(row);
        let targets = self.targets[positions.clone()].iter().copied();
        targets.zip(self.weights[positions].iter().copied())
    }

    /// The targets of all rows of a state, with repeats.
    #[inline]
    pub fn successors(&self, state: StateId) -> &[StateId] {
        &self.targets[self.state_positions(state)]
    }

    /// The positions of the entries of all rows of a state.
    #[inline]
    pub fn state_positions(&self, state: StateId) -> Range<usize> {
        let rows = self.rows(state);
        self.row_starts[rows.start] as usize..self.row_starts[rows.end] as usize
    }

    /// The targets of a row.
    #[inline]
    pub fn row_targets(&self, row: usize) -> &[StateId] {
        &self.targets[self.positions(row)]
    }

    /// The sum of a row's weights.
    #[inline]
    pub fn row_sum(&self, row: usize) -> f64 {
        self.weights[self.positions(row)].iter().sum()
    }

    /// The sum of a row's weights, each times the value of its target.
    #[inline]
    pub fn dot(&self, row: usize, values: &[f64]) -> f64 {
        self.entries(row)
            .map(|(target, weight)| weight * values[target.index()])
            .sum()
    }

    /// Whether no state has a choice, given that each has a row.
    #[inline]
    pub fn is_chain(&self) -> bool {
        self.row_count() == self.state_count()
    }

    /// The target of every entry.
    #[inline]
    pub fn targets(&self) -> &[StateId] {
        &self.targets
    }

    /// The weight of every entry.
    #[inline]
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }
}

fn offset(count: usize) -> u32 {
    u32::try_from(count).expect("builders stay within Matrix::MAX_ENTRIES")
}
