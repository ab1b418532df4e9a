//! States and the edges between them, with counts but without probabilities.

use rustc_hash::FxHashMap;

use super::events::{Class, Step};
use super::sample::Sample;

/// A deterministic automaton, and how a sample runs through it. State 0 is the one before the first
/// observation.
#[derive(Clone)]
pub(super) struct Structure {
    /// The class of each state. Some states may be unused.
    pub classes: Vec<Class>,
    /// In order of source and event.
    pub edges: Vec<Edge>,
    /// For each state: the mass of the steps out of it.
    pub masses: Vec<f64>,
}

/// An edge, with the number of steps that took it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub source: u32,
    pub event: u32,
    pub target: u32,
    pub count: u32,
}

/// The number of steps that took some edges.
pub(super) fn total(edges: &[Edge]) -> f64 {
    edges.iter().map(|edge| f64::from(edge.count)).sum()
}

impl Structure {
    /// Runs the sample through states of these classes. `target` gives where a state and an event lead.
    pub fn traced(sample: &Sample, classes: Vec<Class>, target: impl Fn(u32, u32) -> u32) -> Self {
        let mut masses = vec![0.0; classes.len()];
        let mut taken = FxHashMap::default();
        sample.tree.descend(0, |source, index, node| {
            let edge = taken.entry((source, node.event)).or_insert_with(|| Edge {
                source,
                event: node.event,
                target: target(source, node.event),
                count: 0,
            });
            edge.count += node.count;
            masses[source as usize] += sample.tree.mass(index);
            edge.target
        });
        let mut edges: Vec<_> = taken.into_values().collect();
        edges.sort_unstable_by_key(|edge| (edge.source, edge.event));
        Self {
            classes,
            edges,
            masses,
        }
    }

    /// The prefix tree itself, but with one state for the end.
    pub fn unmerged(sample: &Sample) -> Self {
        let (tree, nodes) = (&sample.tree, 0..sample.tree.len() as u32);
        let classes: Vec<_> = nodes.clone().map(|node| sample.class(node)).collect();
        let is_end = |node: u32| Some(classes[node as usize].output()) == sample.end;
        let mut end = None;
        let mut edges = Vec::with_capacity(tree.len());
        for source in nodes.clone() {
            edges.extend(tree.children(source).map(|(child, node)| Edge {
                source,
                event: node.event,
                target: if is_end(child) {
                    *end.get_or_insert(child)
                } else {
                    child
                },
                count: node.count,
            }));
        }
        Self {
            masses: nodes.map(|node| tree.mass_below(node)).collect(),
            classes,
            edges,
        }
    }

    /// With one state for each class, and so one edge for each event.
    pub fn first_order(sample: &Sample) -> Self {
        let events = &sample.events;
        let steps = (0..events.len() as u32).map(|event| events.step(event));
        let mut classes = vec![Class::START];
        let mut states = vec![0; events.class_count()];
        for Step { to, .. } in steps.clone() {
            if states[to.index()] == 0 {
                states[to.index()] = 1;
                classes.push(to);
            }
        }
        classes.sort_unstable();
        for (state, class) in (0..).zip(&classes) {
            states[class.index()] = state;
        }
        let edge = |(event, step): (u32, Step)| Edge {
            source: states[step.from.index()],
            event,
            target: states[step.to.index()],
            count: 0,
        };
        let mut edges: Vec<_> = (0..).zip(steps).map(edge).collect();
        let mut masses = vec![0.0; classes.len()];
        for index in 1..sample.tree.len() as u32 {
            let node = sample.tree.node(index);
            let edge = &mut edges[node.event as usize];
            edge.count += node.count;
            masses[edge.source as usize] += sample.tree.mass(index);
        }
        Self {
            classes,
            edges,
            masses,
        }
    }

    /// The edges out of each state.
    pub fn by_source(&self) -> Vec<&[Edge]> {
        let mut leaving = vec![&self.edges[..0]; self.classes.len()];
        for edges in self.edges.chunk_by(|a, b| a.source == b.source) {
            leaving[edges[0].source as usize] = edges;
        }
        leaving
    }
}
