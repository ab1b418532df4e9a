//! A structure with the sample laid over it, whose edges can be redirected, priced and put back.
//!
//! The score is the log posterior: the likelihood of [`Prior`], and a Chinese-restaurant prior on
//! which state of the right class each edge leads to.

use std::ops::Range;

use super::bags::Bags;
use super::prior::Prior;
use crate::learn::events::Class;
use crate::learn::sample::Sample;
use crate::learn::structure::{self, Structure, Usage};

/// What a state costs, in nats, beyond its seat. Less lets chance outliers become states.
const STATE_PRICE: f64 = 2.5;

/// A state has an edge for every event of its class. Those with no count are not there yet.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub source: u32,
    pub event: u32,
    pub row: u32,
    pub count: u32,
    pub target: u32,
    /// Its place in the journal, if it changed in the present walk.
    entry: u32,
}

#[derive(Clone, Copy)]
pub(super) struct State {
    pub class: Class,
    /// Its edge for an event is this plus the event, wrapping.
    base: u32,
    pub steps: u32,
    pub mass: f64,
}

/// An edge before a walk, and the mass that the walk brought it.
#[derive(Clone, Copy)]
struct Entry {
    edge: u32,
    count: u32,
    target: u32,
    mass: f64,
}

/// A point that [`Fit::undo`] can return to, until the next [`Fit::commit`].
#[derive(Clone, Copy)]
pub(super) struct Mark {
    moves: usize,
    entries: usize,
    pub score: f64,
}

pub(super) struct Fit<'a> {
    pub sample: &'a Sample,
    pub prior: Prior,
    pub states: Vec<State>,
    pub edges: Vec<Edge>,
    /// The steps in each row of each state.
    pub totals: Vec<u32>,
    /// For each node of the tree: the edge that leads to it.
    pub edge_of: Vec<u32>,
    /// For each class: its states, in use or not.
    members: Vec<Vec<u32>>,
    /// For each class: the edges that lead into it.
    class_degrees: Vec<u32>,
    incoming: Bags,
    /// The nodes on each edge. Most walks are undone, so this lags behind until it is needed.
    nodes: Bags,
    filed: usize,
    /// Each node that moved, with its old and its new edge.
    moves: Vec<(u32, u32, u32)>,
    journal: Vec<Entry>,
    pending: Vec<(u32, u32)>,
    pub score: f64,
    /// Nodes and edges visited so far: the measure of time that budgets use.
    pub work: u64,
}

/// The number of edges, there or not, past which no more states are made. It bounds the memory.
pub(super) fn room(sample: &Sample) -> usize {
    sample.events.len() + 1_000_000 + sample.tree.len() / 8
}

impl<'a> Fit<'a> {
    /// It has a score, but takes no move before [`Fit::lay`].
    pub fn new(sample: &'a Sample, prior: Prior, usage: &Usage) -> Self {
        let classes = sample.events.class_count();
        let mut fit = Self {
            sample,
            prior,
            states: Vec::new(),
            edges: Vec::new(),
            totals: Vec::new(),
            edge_of: Vec::new(),
            members: vec![Vec::new(); classes],
            class_degrees: vec![0; classes],
            incoming: Bags::default(),
            nodes: Bags::default(),
            filed: 0,
            moves: Vec::new(),
            journal: Vec::new(),
            pending: Vec::new(),
            score: 0.0,
            work: 0,
        };
        for (&class, &mass) in usage.classes.iter().zip(&usage.masses) {
            let state = fit.add_state(class);
            fit.states[state as usize].mass = mass;
        }
        for used in &usage.edges {
            let edge = fit.edge_for(used.source, used.event);
            (
                fit.edges[edge as usize].count,
                fit.edges[edge as usize].target,
            ) = (used.count, used.target);
            fit.account(Entry {
                edge,
                count: 0,
                target: 0,
                mass: 0.0,
            });
        }
        fit.rescore();
        fit
    }

    /// Puts each node of the tree on its edge.
    pub fn lay(&mut self) {
        let tree = &self.sample.tree;
        self.edge_of = vec![0; tree.len()];
        self.nodes.grow(self.edges.len(), tree.len());
        tree.descend(0, |state, index, node| {
            let edge = self.edge_for(state, node.event);
            self.edge_of[index as usize] = edge;
            self.nodes.insert(edge, index);
            self.edge(edge).target
        });
    }

    pub fn structure(&self) -> Structure {
        let classes = self.states.iter().map(|state| state.class).collect();
        let edges = self.edges.iter().filter(|edge| edge.count > 0);
        let plain = |&Edge {
                         source,
                         event,
                         target,
                         count,
                         ..
                     }| structure::Edge {
            source,
            event,
            target,
            count,
        };
        Structure::new(self.sample, classes, edges.map(plain))
    }

    /// Computes the score afresh, as it must be after a change of prior.
    pub fn rescore(&mut self) {
        let prior = &self.prior;
        let outcomes = self
            .edges
            .iter()
            .map(|edge| prior.outcome(edge.event, 0, edge.count) - prior.fragility(edge.count));
        let rows = self.totals.iter().map(|&total| prior.row(0, total));
        let stays = self
            .states
            .iter()
            .map(|state| prior.stay(state.class, (0, 0.0), (state.steps, state.mass)));
        let factorial = |n: u32| crate::stats::ln_rising(1.0, n);
        let seated: f64 = (0..self.states.len() as u32)
            .map(|state| {
                self.degree(state)
                    .checked_sub(1)
                    .map_or(0.0, |more| factorial(more) - STATE_PRICE)
            })
            .sum();
        let orders: f64 = self
            .class_degrees
            .iter()
            .map(|&degree| factorial(degree))
            .sum();
        self.score = outcomes.chain(rows).chain(stays).sum::<f64>() + seated - orders;
        self.work += 2 * self.edges.len() as u64;
    }

    #[inline]
    pub fn edge(&self, edge: u32) -> Edge {
        self.edges[edge as usize]
    }

    #[inline]
    pub fn state(&self, state: u32) -> State {
        self.states[state as usize]
    }

    #[inline]
    pub fn edge_for(&self, state: u32, event: u32) -> u32 {
        self.states[state as usize].base.wrapping_add(event)
    }

    /// All edges of a state, with or without a count.
    pub fn outgoing(&self, state: u32) -> Range<u32> {
        let events = self.sample.events.leaving(self.state(state).class);
        self.edge_for(state, events.start)..self.edge_for(state, events.end)
    }

    pub fn incoming(&self, state: u32) -> &[u32] {
        self.incoming.get(state)
    }

    /// The number of edges into a state. Without any it is not in use.
    pub fn degree(&self, state: u32) -> u32 {
        self.incoming(state).len() as u32
    }

    /// The other states in use of a state's class.
    pub fn rivals(&self, state: u32) -> impl Iterator<Item = u32> {
        let members = self.members[self.state(state).class.index()]
            .iter()
            .copied();
        members.filter(move |&other| other != state && self.degree(other) > 0)
    }

    /// Brings [`Fit::nodes`] up to date.
    pub fn file(&mut self) {
        for &(node, old, new) in &self.moves[self.filed..] {
            self.nodes.remove(old, node);
            self.nodes.insert(new, node);
        }
        self.filed = self.moves.len();
    }

    /// The nodes that an edge leads to, as of the last [`Fit::file`].
    pub fn nodes(&self, edge: u32) -> &[u32] {
        self.nodes.get(edge)
    }

    /// Whether a state has edges in and steps out to divide, and there is room for another.
    pub fn can_split(&self, state: u32) -> bool {
        self.degree(state) > 1
            && self.state(state).steps > 1
            && self.edges.len() < room(self.sample)
    }

    /// A state of this class that is not in use.
    pub fn fresh(&mut self, class: Class) -> u32 {
        let mut members = self.members[class.index()].iter().copied();
        members
            .rfind(|&state| self.degree(state) == 0)
            .unwrap_or_else(|| self.add_state(class))
    }

    fn add_state(&mut self, class: Class) -> u32 {
        let (source, events) = (self.states.len() as u32, &self.sample.events);
        let leaving = events.leaving(class);
        let base = (self.edges.len() as u32).wrapping_sub(leaving.start);
        for event in leaving.clone() {
            if event == leaving.start || self.prior.row_of(event) != self.prior.row_of(event - 1) {
                self.totals.push(0);
            }
            let row = self.totals.len() as u32 - 1;
            self.edges.push(Edge {
                source,
                event,
                row,
                count: 0,
                target: 0,
                entry: 0,
            });
        }
        self.states.push(State {
            class,
            base,
            steps: 0,
            mass: 0.0,
        });
        self.members[class.index()].push(source);
        self.incoming.grow(self.states.len(), self.edges.len());
        self.nodes.grow(self.edges.len(), self.edge_of.len());
        self.work += leaving.len() as u64;
        source
    }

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
        let (tree, start) = (&self.sample.tree, self.mark());
        for &edge in edges {
            self.note(edge, start.entries);
            self.edges[edge as usize].target = target;
        }
        for &redirected in edges {
            for at in 0..self.nodes(redirected).len() {
                let top = self.nodes(redirected)[at];
                if self.edge_of[top as usize] == redirected {
                    self.pending.push((top, target));
                }
                while let Some((parent, state)) = self.pending.pop() {
                    for (child, node) in tree.children(parent) {
                        let (old, new) = (
                            self.edge_of[child as usize],
                            self.edge_for(state, node.event),
                        );
                        if old == new {
                            break;
                        }
                        self.note(old, start.entries).mass -= tree.mass(child);
                        self.note(new, start.entries).mass += tree.mass(child);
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
    fn account(&mut self, was: Entry) {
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
