//! The one change that a [`Fit`] takes: edges get another target. It is priced, and can be undone.

use super::{Entry, Fit, STATE_PRICE};
use crate::learn::tree::AHEAD;

/// A point that [`Fit::undo`] can return to, until the next [`Fit::commit`].
#[derive(Clone, Copy)]
pub struct Mark {
    moves: usize,
    entries: usize,
    pub score: f64,
}

impl Fit<'_> {
    pub fn mark(&self) -> Mark {
        Mark {
            moves: self.moves.len(),
            entries: self.journal.len(),
            score: self.score,
        }
    }

    /// Points edges at a state, and moves the nodes below them whose state changes. An edge that is
    /// not there yet gets the target that its first node had before, which ends the walk there.
    pub fn redirect(&mut self, edges: &[u32], target: u32) {
        self.file();
        let start = self.mark();
        for &edge in edges {
            self.note(edge, start.entries);
            self.edges[edge as usize].target = target;
        }
        for &redirected in edges {
            for at in 0..self.nodes(redirected).len() {
                self.prefetch(self.nodes(redirected).get(at + AHEAD));
                let top = self.nodes(redirected)[at];
                if self.edge_of[top as usize] == redirected {
                    self.move_below(top, target, start.entries);
                }
            }
            self.work += self.nodes(redirected).len() as u64;
        }
        for at in start.entries..self.journal.len() {
            let entry = self.journal[at];
            self.score += self.price(entry);
            self.account(entry);
        }
        self.work += (2 * (self.moves.len() - start.moves)
            + 8 * (self.journal.len() - start.entries)) as u64;
    }

    /// Puts a node in a state, and the nodes below it on the edges that follow from that.
    #[inline]
    fn move_below(&mut self, top: u32, state: u32, first_entry: usize) {
        let tree = &self.sample.tree;
        let mut next = Some((top, state));
        while let Some((parent, state)) = next {
            for (child, node) in tree.children(parent) {
                let (old, new) = (
                    self.edge_of[child as usize],
                    self.edge_for(state, node.event),
                );
                if old == new {
                    break;
                }
                self.note(old, first_entry).mass -= tree.mass(child);
                self.note(new, first_entry).mass += tree.mass(child);
                self.edges[old as usize].count -= node.count;
                let before = self.edge(old).target;
                let edge = &mut self.edges[new as usize];
                if edge.count == 0 && self.journal[edge.entry as usize].count == 0 {
                    edge.target = before;
                }
                edge.count += node.count;
                self.pending.push((child, edge.target));
                self.edge_of[child as usize] = new;
                self.moves.push((child, old, new));
            }
            next = self.pending.pop();
        }
    }

    /// The entry of an edge among those from `first` on, which is made if there is none.
    #[inline]
    fn note(&mut self, index: u32, first: usize) -> &mut Entry {
        let edge = &mut self.edges[index as usize];
        let at = edge.entry as usize;
        if at < first || self.journal.get(at).is_none_or(|entry| entry.edge != index) {
            edge.entry = self.journal.len() as u32;
            self.journal.push(Entry {
                edge: index,
                count: edge.count,
                target: edge.target,
                mass: 0.0,
            });
        }
        &mut self.journal[edge.entry as usize]
    }

    /// What the change of an edge since its entry adds to the score. It is not yet accounted for.
    fn price(&self, was: Entry) -> f64 {
        let (edge, prior) = (self.edge(was.edge), &self.prior);
        let (state, total) = (self.state(edge.source), self.totals[edge.row as usize]);
        let change = edge.count.abs_diff(was.count);
        let mut gain = if edge.count >= was.count {
            prior.outcome(edge.event, was.count, change)
                + prior.row(total, change)
                + prior.stay(state.class, (state.steps, state.mass), (change, was.mass))
        } else {
            -prior.outcome(edge.event, edge.count, change)
                - prior.row(total - change, change)
                - prior.stay(
                    state.class,
                    (state.steps - change, state.mass + was.mass),
                    (change, -was.mass),
                )
        };
        gain += prior.fragility(was.count) - prior.fragility(edge.count);
        if (was.count > 0, was.target) != (edge.count > 0, edge.target) {
            let mut others = self.class_degrees[self.sample.events.step(edge.event).to.index()];
            let seat = |degree: u32, others: u32| {
                (f64::from(degree.max(1)) / f64::from(others + 1)).ln()
                    - if degree == 0 { STATE_PRICE } else { 0.0 }
            };
            if was.count > 0 {
                others -= 1;
                gain -= seat(self.degree(was.target) - 1, others);
            }
            if edge.count > 0 {
                gain += seat(self.degree(edge.target), others);
            }
        }
        gain
    }

    /// Carries the change of an edge since its entry into the sums over edges.
    pub(super) fn account(&mut self, was: Entry) {
        let edge = self.edge(was.edge);
        let (state, total) = (
            &mut self.states[edge.source as usize],
            &mut self.totals[edge.row as usize],
        );
        state.steps = state.steps - was.count + edge.count;
        state.mass += was.mass;
        *total = *total - was.count + edge.count;
        if (was.count > 0, was.target) != (edge.count > 0, edge.target) {
            let class = self.sample.events.step(edge.event).to.index();
            if was.count > 0 {
                self.incoming.remove(was.target, was.edge);
                self.class_degrees[class] -= 1;
            }
            if edge.count > 0 {
                self.incoming.insert(edge.target, was.edge);
                self.class_degrees[class] += 1;
            }
        }
    }

    pub fn undo(&mut self, mark: Mark) {
        for at in (mark.moves..self.moves.len()).rev() {
            let (node, old, new) = self.moves[at];
            self.edge_of[node as usize] = old;
            if at < self.filed {
                self.nodes.remove(new, node);
                self.nodes.insert(old, node);
            }
        }
        self.moves.truncate(mark.moves);
        self.filed = self.filed.min(mark.moves);
        for at in (mark.entries..self.journal.len()).rev() {
            let was = self.journal[at];
            let edge = &mut self.edges[was.edge as usize];
            let now = Entry {
                count: edge.count,
                target: edge.target,
                mass: -was.mass,
                ..was
            };
            (edge.count, edge.target) = (was.count, was.target);
            self.account(now);
        }
        self.journal.truncate(mark.entries);
        self.score = mark.score;
    }

    /// Keeps what was done since a mark if it raised the score, and undoes it otherwise.
    pub fn keep_if_better(&mut self, mark: Mark) -> bool {
        const ROUNDING: f64 = 1e-4;
        let better = self.score > mark.score + ROUNDING;
        if !better {
            self.undo(mark);
        }
        better
    }

    /// Forgets all marks.
    pub fn commit(&mut self) {
        self.file();
        self.moves.clear();
        self.journal.clear();
        self.filed = 0;
    }
}
