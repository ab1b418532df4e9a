//! Strongly connected components, by Pearce's variant of Tarjan's algorithm ("A space-efficient
//! algorithm for finding strongly connected components", 2016), with an explicit stack.

use std::sync::OnceLock;

use super::all_states;
use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;

const NONE: u32 = u32::MAX;

/// Disjoint sets of states.
#[derive(Clone, Debug)]
pub struct Components {
    state_count: usize,
    starts: Vec<u32>,
    members: Vec<StateId>,
    of_state: OnceLock<Vec<u32>>,
}

impl Components {
    /// No components yet, among so many states.
    pub(crate) fn none(state_count: usize) -> Self {
        Self {
            state_count,
            starts: vec![0],
            members: Vec::new(),
            of_state: OnceLock::new(),
        }
    }

    pub(super) fn push(&mut self, members: &[StateId]) {
        self.members.extend_from_slice(members);
        self.starts.push(self.members.len() as u32);
    }

    /// The number of components.
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    /// The states of a component. As far as cycles allow, successors come first.
    pub fn members(&self, component: usize) -> &[StateId] {
        &self.members[self.starts[component] as usize..self.starts[component + 1] as usize]
    }

    /// The states of each component.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[StateId]> + ExactSizeIterator {
        (0..self.len()).map(|component| self.members(component))
    }

    /// The component that holds `state`, if any does.
    #[inline]
    pub fn of(&self, state: StateId) -> Option<usize> {
        if self.is_empty() {
            return None;
        }
        let of_state = self.of_state.get_or_init(|| {
            let mut of_state = vec![NONE; self.state_count];
            for (component, members) in self.iter().enumerate() {
                for member in members {
                    of_state[member.index()] = component as u32;
                }
            }
            of_state
        });
        let component = of_state[state.index()];
        (component != NONE).then_some(component as usize)
    }

    /// The rows of `state` that stay in its component.
    pub(crate) fn inner_rows(
        &self,
        matrix: &Matrix,
        state: StateId,
    ) -> impl Iterator<Item = usize> {
        let home = self.of(state);
        matrix.rows(state).filter(move |&row| {
            let mut targets = matrix.row_targets(row).iter();
            targets.all(|&target| self.of(target) == home)
        })
    }

    /// The states of all components together.
    pub fn states(&self) -> StateSet {
        let mut states = StateSet::with_capacity(self.state_count);
        states.extend(self.members.iter().map(|member| member.index()));
        states
    }
}

/// The strongly connected components of the graph on `within`, each after those that it reaches.
pub(crate) fn components(matrix: &Matrix, within: &StateSet) -> Components {
    components_from(matrix, within, within)
}

/// Those of [`components`] that can be reached from `roots` inside `within`.
pub(crate) fn components_from(matrix: &Matrix, within: &StateSet, roots: &StateSet) -> Components {
    let mut found = Components::none(matrix.state_count());
    let mut search = Search::new(matrix);
    search.admit(within.ones().map(StateId::new));
    let roots = roots.ones().map(StateId::new);
    search.run(roots, |_| true, |members| found.push(members));
    found
}

/// The strongly connected components that no transition leaves.
pub(crate) fn bottom_components(matrix: &Matrix) -> Components {
    let all = components(matrix, &all_states(matrix));
    let mut bottom = Components::none(matrix.state_count());
    for (component, members) in all.iter().enumerate() {
        let mut targets = members.iter().flat_map(|&state| matrix.successors(state));
        if targets.all(|&target| all.of(target) == Some(component)) {
            bottom.push(members);
        }
    }
    bottom
}

struct Frame {
    state: StateId,
    number: u32,
    next: u32,
    end: u32,
}

/// A depth-first search that can be run again on a part, at the cost of that part.
pub(super) struct Search<'a> {
    matrix: &'a Matrix,
    /// The least number known to be reachable; 0 before the visit, and `NONE` outside the search.
    lowest: Vec<u32>,
    path: Vec<Frame>,
    finished: Vec<StateId>,
}

impl<'a> Search<'a> {
    pub(super) fn new(matrix: &'a Matrix) -> Self {
        Self {
            matrix,
            lowest: vec![NONE; matrix.state_count()],
            path: Vec::new(),
            finished: Vec::new(),
        }
    }

    /// Lets the next run visit `states`.
    pub(super) fn admit(&mut self, states: impl Iterator<Item = StateId>) {
        states.for_each(|state| self.lowest[state.index()] = 0);
    }

    /// Reports each component, following only the entries whose position is `usable`.
    pub(super) fn run(
        &mut self,
        roots: impl Iterator<Item = StateId>,
        usable: impl Fn(usize) -> bool,
        mut report: impl FnMut(&[StateId]),
    ) {
        let targets = self.matrix.targets();
        let mut visits = 0;
        for root in roots {
            if self.lowest[root.index()] == 0 {
                self.enter(root, &mut visits);
            }
            'path: while let Some(frame) = self.path.last_mut() {
                let (state, number) = (frame.state, frame.number);
                let mut lowest = self.lowest[state.index()];
                for position in (frame.next..frame.end).filter(|&at| usable(at as usize)) {
                    let target = targets[position as usize];
                    if self.lowest[target.index()] == 0 {
                        // The entry is read again on return, for the target's result.
                        frame.next = position;
                        self.lowest[state.index()] = lowest;
                        self.enter(target, &mut visits);
                        continue 'path;
                    }
                    lowest = lowest.min(self.lowest[target.index()]);
                }
                self.lowest[state.index()] = lowest;
                self.path.pop();
                self.finished.push(state);
                if lowest == number {
                    self.close(number, &mut report);
                }
            }
        }
    }

    fn enter(&mut self, state: StateId, visits: &mut u32) {
        *visits += 1;
        self.lowest[state.index()] = *visits;
        let positions = self.matrix.state_positions(state);
        self.path.push(Frame {
            state,
            number: *visits,
            next: positions.start as u32,
            end: positions.end as u32,
        });
    }

    fn close(&mut self, root_number: u32, report: &mut impl FnMut(&[StateId])) {
        let older = |state: &StateId| self.lowest[state.index()] < root_number;
        let start = self.finished.iter().rposition(older).map_or(0, |at| at + 1);
        report(&self.finished[start..]);
        for member in self.finished.drain(start..) {
            self.lowest[member.index()] = NONE;
        }
    }
}
