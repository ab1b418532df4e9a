//! States and the edges between them, without probabilities.

use rustc_hash::FxHashMap;

use super::events::{Class, Step};
use super::sample::Sample;

/// A deterministic automaton whose state 0 is the one before the first observation.
///
/// It applies to any sample whose traces have the same alphabets, whatever steps occur in them.
#[derive(Clone, Debug)]
pub(crate) struct Structure {
    classes: Vec<Class>,
    targets: FxHashMap<(u32, Step), u32>,
    /// For each class: the state that the most steps led to. Unknown edges lead there.
    busiest: FxHashMap<Class, u32>,
}

/// An edge, with the number of steps that took it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub source: u32,
    pub event: u32,
    pub target: u32,
    pub count: u32,
}

/// The edges that a sample takes through a structure.
#[derive(Clone)]
pub(super) struct Usage {
    /// The class of each state. Some states may be unused.
    pub classes: Vec<Class>,
    /// In order of source and event.
    pub edges: Vec<Edge>,
    /// For each state: the mass of the steps out of it.
    pub masses: Vec<f64>,
}

impl Structure {
    pub(super) fn new(
        sample: &Sample,
        classes: Vec<Class>,
        edges: impl Iterator<Item = Edge>,
    ) -> Self {
        let mut arrivals = vec![0; classes.len()];
        let targets = edges
            .inspect(|edge| arrivals[edge.target as usize] += edge.count)
            .map(|edge| ((edge.source, sample.events.step(edge.event)), edge.target))
            .collect();
        let mut busiest = FxHashMap::default();
        for (state, &class) in (0..).zip(&classes) {
            let best = busiest.entry(class).or_insert(state);
            if arrivals[state as usize] > arrivals[*best as usize] {
                *best = state;
            }
        }
        Self {
            classes,
            targets,
            busiest,
        }
    }

    /// The prefix tree itself, but with one state for the end.
    pub(super) fn unmerged(sample: &Sample) -> Self {
        let classes = (0..sample.tree.len() as u32)
            .map(|node| sample.class(node))
            .collect();
        let mut edges = Vec::with_capacity(sample.tree.len());
        sample.tree.descend(0, |source, target, node| {
            if Some(sample.class(target).output()) != sample.end {
                edges.push(Edge {
                    source,
                    event: node.event,
                    target,
                    count: node.count,
                });
            }
            target
        });
        Self::new(sample, classes, edges.into_iter())
    }

    pub(super) fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Runs the sample through the structure. A class that has no state gets one.
    pub(super) fn usage(&self, sample: &Sample) -> Usage {
        let mut classes = self.classes.clone();
        let mut busiest = self.busiest.clone();
        let mut masses = vec![0.0; classes.len() + sample.events.class_count()];
        let mut taken: FxHashMap<(u32, u32), (u32, u32)> = FxHashMap::default();
        sample.tree.descend(0, |source, index, node| {
            let (target, count) = taken.entry((source, node.event)).or_insert_with(|| {
                let step = sample.events.step(node.event);
                let known = self.targets.get(&(source, step)).copied();
                let target = known.unwrap_or_else(|| {
                    *busiest.entry(step.to).or_insert_with(|| {
                        classes.push(step.to);
                        classes.len() as u32 - 1
                    })
                });
                (target, 0)
            });
            *count += node.count;
            masses[source as usize] += sample.tree.mass(index);
            *target
        });
        let mut edges: Vec<_> = taken
            .into_iter()
            .map(|((source, event), (target, count))| Edge {
                source,
                event,
                target,
                count,
            })
            .collect();
        edges.sort_unstable_by_key(|edge| (edge.source, edge.event));
        masses.truncate(classes.len());
        Usage {
            classes,
            edges,
            masses,
        }
    }
}

/// The number of steps that took some edges.
pub(super) fn total(edges: &[Edge]) -> f64 {
    edges.iter().map(|edge| f64::from(edge.count)).sum()
}

impl Usage {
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
