//! What follows from the shape of a matrix alone: components, and probabilities of 0 and 1.

mod components;
mod end_components;
mod predecessors;
mod pruning;
mod qualitative;

use std::sync::OnceLock;

pub use components::Components;
pub(crate) use components::{bottom_components, components, components_from};
pub(crate) use predecessors::Predecessors;

use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;

/// A set of rows, as one bit a row.
pub type RowSet = fixedbitset::FixedBitSet;

/// A matrix with its predecessors, which are listed on first use.
#[derive(Debug)]
pub struct Graph<'a> {
    matrix: &'a Matrix,
    predecessors: OnceLock<Predecessors>,
}

impl<'a> Graph<'a> {
    /// The graph of `matrix`.
    pub fn new(matrix: &'a Matrix) -> Self {
        Self {
            matrix,
            predecessors: OnceLock::new(),
        }
    }

    /// The matrix behind the graph.
    pub(crate) fn matrix(&self) -> &'a Matrix {
        self.matrix
    }

    pub(crate) fn predecessors(&self) -> &Predecessors {
        self.predecessors
            .get_or_init(|| Predecessors::new(self.matrix))
    }
}

/// The set of all states.
pub fn all_states(matrix: &Matrix) -> StateSet {
    complement(&StateSet::with_capacity(matrix.state_count()))
}

/// The states that are not in `states`.
pub fn complement(states: &StateSet) -> StateSet {
    let mut others = states.clone();
    others.toggle_range(..);
    others
}

/// The states of `states` that are not in `removed`.
pub(crate) fn without(states: &StateSet, removed: &StateSet) -> StateSet {
    let mut rest = states.clone();
    rest.difference_with(removed);
    rest
}

/// The listed states, as a set.
pub(crate) fn set_of(matrix: &Matrix, states: &[StateId]) -> StateSet {
    let mut set = StateSet::with_capacity(matrix.state_count());
    set.extend(states.iter().map(|state| state.index()));
    set
}

/// The numbers below `count` that pass `test`.
pub(crate) fn set_where(count: usize, mut test: impl FnMut(usize) -> bool) -> StateSet {
    let mut set = StateSet::with_capacity(count);
    set.extend((0..count).filter(|&index| test(index)));
    set
}

/// The states on paths that start in `from` and go on only from states in `through`.
pub(crate) fn reachable(matrix: &Matrix, from: &StateSet, through: &StateSet) -> StateSet {
    let mut found = from.clone();
    search(from.intersection(through), |state, queue| {
        for &target in matrix.successors(state) {
            if !found.put(target.index()) && through.contains(target.index()) {
                queue.push(target);
            }
        }
    });
    found
}

/// Visits `start` and all that `visit` adds to the queue, breadth first.
pub(crate) fn search(
    start: impl Iterator<Item = usize>,
    mut visit: impl FnMut(StateId, &mut Vec<StateId>),
) {
    let mut queue: Vec<StateId> = start.map(StateId::new).collect();
    let mut next = 0;
    while let Some(&state) = queue.get(next) {
        next += 1;
        visit(state, &mut queue);
    }
}
