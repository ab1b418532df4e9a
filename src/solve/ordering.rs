//! The order in which Gauss-Seidel sweeps visit the states of a chain.
//!
//! One sweep follows a path for as long as it goes to earlier states. So we always take next the
//! state that is likeliest to move to one already taken, or out of the component.

use std::borrow::Cow;

use super::queue::Queue;
use super::{Solver, leaving};
use crate::ids::{Id, StateId};

/// Smaller components are usually eliminated.
const LEAST_STATES: usize = 1000;

/// Chances are compared in this many grades.
const GRADES: f32 = 64.0;

/// A member of the component that is not yet in the order.
#[derive(Clone, Copy, Default)]
struct Waiting {
    /// 0 for all other states.
    rate: f32,
    rate_to_taken: f32,
}

impl Waiting {
    fn key(self) -> u16 {
        (GRADES * (1.0 - self.rate_to_taken / self.rate)) as u16
    }
}

impl Solver<'_> {
    /// The `members` of a strongly connected component, in a good order for sweeps.
    pub(super) fn sweep_order<'a>(&self, members: &'a [StateId]) -> Cow<'a, [StateId]> {
        let matrix = self.matrix;
        // The scratch space must not dwarf the component, or many components take quadratic time.
        let least = LEAST_STATES.max(matrix.state_count() / 256);
        if members.len() < least || !matrix.is_chain() {
            return Cow::Borrowed(members);
        }
        let moves = |state: StateId| leaving(matrix, state, state.index());
        let mut waiting = vec![Waiting::default(); matrix.state_count()];
        let mut ascending = members.to_vec();
        ascending.sort_unstable();
        for &state in &ascending {
            let rate = super::exit_rate(matrix, state) as f32;
            waiting[state.index()].rate = rate.max(f32::MIN_POSITIVE);
        }
        let mut queue = Queue::new(matrix.state_count());
        let mut is_closed = true;
        for &state in &ascending {
            let exits = moves(state).filter(|(target, _)| waiting[target.index()].rate == 0.0);
            if let Some(rate) = exits.map(|exit| exit.1).reduce(|a, b| a + b) {
                waiting[state.index()].rate_to_taken = rate as f32;
                queue.offer(state.index(), waiting[state.index()].key());
                is_closed = false;
            }
        }
        if is_closed {
            // The likeliest moves lead to where the chain spends its time.
            let likeliest =
                |&state: &StateId| Some(moves(state).max_by(|a, b| a.1.total_cmp(&b.1))?.0);
            let walk = std::iter::successors(Some(ascending[0]), likeliest);
            let centre = walk.take(members.len() / 16).last();
            queue.offer(centre.unwrap_or(members[0]).index(), 0);
        }

        let mut order = Vec::with_capacity(members.len());
        while let Some((taken, _)) = queue.pop() {
            waiting[taken].rate = 0.0;
            let taken = StateId::new(taken);
            order.push(taken);
            for (row, _) in self.graph.predecessors().of(taken) {
                if waiting[row].rate > 0.0 {
                    let before = matrix
                        .row_targets(row)
                        .partition_point(|&target| target < taken);
                    let position = matrix.positions(row).start + before;
                    waiting[row].rate_to_taken += matrix.weights()[position] as f32;
                    queue.offer(row, waiting[row].key());
                }
            }
        }
        Cow::Owned(order)
    }
}
