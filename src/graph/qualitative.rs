//! Where `stay U goal` has a probability above 0, or of 1 (Forejt, Kwiatkowska, Norman and Parker,
//! "Automated verification techniques for probabilistic systems", 2011).

use super::pruning::Pruning;
use super::{Graph, RowSet, complement, search, without};
use crate::ids::{Id, StateId, StateSet};
use crate::syntax::Optimum;

impl Graph<'_> {
    /// The states with a path that satisfies `stay U goal`.
    pub fn can_reach(&self, stay: &StateSet, goal: &StateSet) -> StateSet {
        self.backwards(goal, |_, state| stay.contains(state.index()))
    }

    /// The states in which the least or greatest probability of `stay U goal` is above 0.
    pub fn positive(&self, stay: &StateSet, goal: &StateSet, optimum: Optimum) -> StateSet {
        if optimum == Optimum::Max || self.matrix.is_chain() {
            return self.can_reach(stay, goal);
        }
        let mut leads_there = RowSet::with_capacity(self.matrix.row_count());
        let mut counts = vec![0u32; self.matrix.state_count()];
        self.backwards(goal, |row, state| {
            if !stay.contains(state.index()) || leads_there.put(row) {
                return false;
            }
            counts[state.index()] += 1;
            counts[state.index()] as usize == self.matrix.rows(state).len()
        })
    }

    /// The states in which the least or greatest probability of `stay U goal` is 1.
    pub fn almost_sure(&self, stay: &StateSet, goal: &StateSet, optimum: Optimum) -> StateSet {
        self.almost_sure_among(&self.positive(stay, goal, optimum), goal, optimum)
    }

    /// [`Self::almost_sure`], given the result of [`Self::positive`].
    pub(crate) fn almost_sure_among(
        &self,
        positive: &StateSet,
        goal: &StateSet,
        optimum: Optimum,
    ) -> StateSet {
        let open = without(positive, goal);
        if optimum == Optimum::Min || self.matrix.is_chain() {
            return complement(&self.can_reach(&open, &complement(positive)));
        }
        let mut left = Pruning::new(self, open, |row| {
            let mut targets = self.matrix.row_targets(row).iter();
            targets.all(|target| positive.contains(target.index()))
        });
        loop {
            let reaching = self.backwards(goal, |row, _| left.rows.contains(row));
            let cut_off = without(&left.states, &reaching);
            if cut_off.is_clear() {
                return reaching;
            }
            for state in cut_off.ones().map(StateId::new) {
                left.remove_rows(state, |_| true);
            }
        }
    }

    /// Grows `goal` by each state that `joins`, which is asked about each row into the set.
    fn backwards(
        &self,
        goal: &StateSet,
        mut joins: impl FnMut(usize, StateId) -> bool,
    ) -> StateSet {
        let mut found = goal.clone();
        search(goal.ones(), |target, queue| {
            for (row, state) in self.predecessors().of(target) {
                if !found.contains(state.index()) && joins(row, state) {
                    found.insert(state.index());
                    queue.push(state);
                }
            }
        });
        found
    }
}
