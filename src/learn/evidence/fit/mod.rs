//! A structure with the sample laid over it, and its score.
//!
//! The score is the log posterior: the likelihood of [`Prior`], and a Chinese-restaurant prior on
//! which state of the right class each edge leads to.

mod redirect;

use std::ops::Range;

use prefetch_index::prefetch_index;

use super::bags::Bags;
use super::prior::Prior;
use crate::learn::events::Class;
use crate::learn::sample::Sample;
use crate::learn::structure::{self, Structure};
use crate::learn::tree::{AHEAD, Node};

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
    pub fn new(sample: &'a Sample, prior: Prior, structure: &Structure) -> Self {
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
        for (&class, &mass) in structure.classes.iter().zip(&structure.masses) {
            let state = fit.add_state(class);
            fit.states[state as usize].mass = mass;
        }
        for used in &structure.edges {
            let edge = fit.edge_for(used.source, used.event);
            fit.edges[edge as usize].count = used.count;
            fit.edges[edge as usize].target = used.target;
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
        let plain = |edge: &Edge| structure::Edge {
            source: edge.source,
            event: edge.event,
            target: edge.target,
            count: edge.count,
        };
        // The states' own masses carry the rounding errors of every move.
        let mut masses = vec![0.0; self.states.len()];
        for (node, mass) in self.sample.tree.masses() {
            masses[self.edge(self.edge_of[node as usize]).source as usize] += mass;
        }
        Structure {
            classes: self.states.iter().map(|state| state.class).collect(),
            edges: self
                .edges
                .iter()
                .filter(|edge| edge.count > 0)
                .map(plain)
                .collect(),
            masses,
        }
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
        self.nodes.shift(&self.moves[self.filed..]);
        self.filed = self.moves.len();
    }

    /// The nodes that an edge leads to, as of the last [`Fit::file`].
    pub fn nodes(&self, edge: u32) -> &[u32] {
        self.nodes.get(edge)
    }

    /// Asks for the memory of a node that will soon be visited.
    #[inline]
    pub fn prefetch(&self, node: Option<&u32>) {
        if let Some(&node) = node {
            self.sample.tree.prefetch(node);
            prefetch_index(&self.edge_of, node as usize + 1);
        }
    }

    /// Visits the children of some nodes, each with the edge that leads to it.
    #[inline]
    pub fn each_child(&self, nodes: &[u32], mut visit: impl FnMut(u32, Node, u32)) {
        for (at, &parent) in nodes.iter().enumerate() {
            self.prefetch(nodes.get(at + 2 * AHEAD));
            for (child, node) in self.sample.tree.children(parent) {
                visit(child, node, self.edge_of[child as usize]);
            }
        }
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
}
