//! Where a few long traces started.
//!
//! One trace shows its start once, and look-alike states may explain that equally well. A model that
//! bets on the wrong one calls most other runs impossible. So it starts in an average of them, and
//! goes through further averages until the outputs have settled which state it is in.

use std::collections::{BTreeMap, VecDeque};

use rustc_hash::FxHashSet;

use super::sample::{FEW_TRACES, Sample};
use super::structure::{Edge, Structure, total};

/// An average is added only if it keeps this share of runs from being called impossible.
const WORTHWHILE: f64 = 0.001;
/// The most averages that are added.
const MOST_AVERAGES: usize = 48;
/// The most states that a start is averaged over.
const MOST_STARTS: usize = 12;
/// The most steps that are followed to compare two states.
const LOOKAHEAD: usize = 500;

/// States with their probabilities. If the sample's own path is among them, it is the first.
type Belief = Vec<(u32, f64)>;

/// An edge whose target is in doubt.
struct Doubt {
    edge: usize,
    /// The weights sum to the chance that a run takes the edge.
    belief: Belief,
    /// The node of the tree that it leads to, if the sample takes it.
    node: Option<u32>,
    /// The chance that a run takes it and then is in a state that its target cannot stand for.
    risk: f64,
}

pub(super) fn hedge_start(sample: &Sample, mut structure: Structure) -> Structure {
    if sample.trace_count() > FEW_TRACES {
        return structure;
    }
    let before = structure.clone();
    let known = Known {
        sample,
        structure: &before,
        leaving: before.by_source(),
    };
    let mut doubts = Vec::new();
    for (edge, (node, _)) in sample.tree.children(0).enumerate() {
        let belief = known.starts(structure.edges[edge].target, node);
        doubts.push(known.doubt(&mut structure, edge, belief, Some(node)));
    }
    for _ in 0..MOST_AVERAGES {
        doubts.sort_by(|a, b| a.risk.total_cmp(&b.risk));
        let Some(doubt) = doubts.pop_if(|doubt| doubt.risk > WORTHWHILE) else {
            break;
        };
        doubts.extend(known.average(&mut structure, &doubt));
    }
    structure
}

fn chance(belief: &Belief) -> f64 {
    belief.iter().map(|&(_, weight)| weight).sum()
}

struct Known<'a> {
    sample: &'a Sample,
    structure: &'a Structure,
    leaving: Vec<&'a [Edge]>,
}

impl Known<'_> {
    fn edge(&self, state: u32, event: u32) -> Option<Edge> {
        let edges = self.leaving[state as usize];
        Some(edges[edges.binary_search_by_key(&event, |edge| edge.event).ok()?])
    }

    /// The count of the row that an event is in.
    fn tries(&self, state: u32, event: u32) -> f64 {
        let (edges, events) = (self.leaving[state as usize], &self.sample.events);
        let before = |row: u32| edges.partition_point(|edge| events.row(edge.event) < row);
        total(&edges[before(events.row(event))..before(events.row(event) + 1)])
    }

    /// The states in which the traces below a first node may have started, and not only in `own`.
    fn starts(&self, own: u32, node: u32) -> Belief {
        let classes = &self.structure.classes;
        let rivals = (0..classes.len() as u32).filter(|&state| {
            state != own
                && classes[state as usize] == classes[own as usize]
                && !self.leaving[state as usize].is_empty()
        });
        let odds = rivals.filter_map(|rival| Some((rival, self.odds(own, rival, node)?)));
        let mut belief: Belief = [(own, 1.0)].into_iter().chain(odds).collect();
        let sum = chance(&belief);
        belief.iter_mut().for_each(|(_, weight)| *weight /= sum);
        belief.retain(|&(state, weight)| state == own || weight > WORTHWHILE);
        belief[1..].sort_by(|a, b| b.1.total_cmp(&a.1));
        belief.truncate(MOST_STARTS);
        belief
    }

    /// The likelihood of the steps below a node from `rival`, over that from `own`, if it is not 0.
    fn odds(&self, own: u32, rival: u32, node: u32) -> Option<f64> {
        let mut pending = VecDeque::from([(node, own, rival)]);
        let mut log_odds = 0.0;
        for _ in 0..LOOKAHEAD {
            let Some((node, own, rival)) = pending.pop_front() else {
                break;
            };
            for (index, child) in self.sample.tree.children(node) {
                let (ours, theirs) = (self.edge(own, child.event)?, self.edge(rival, child.event)?);
                // These very steps are among our counts, and must not speak for them.
                let count = f64::from(child.count);
                let our_chance = (f64::from(ours.count) - count + 0.5)
                    / (self.tries(own, child.event) - count + 1.0);
                let their_chance = f64::from(theirs.count) / self.tries(rival, child.event);
                log_odds += count * (their_chance / our_chance).ln();
                if ours.target != theirs.target {
                    pending.push_back((index, ours.target, theirs.target));
                }
            }
        }
        Some(log_odds.min(100.0).exp())
    }

    /// Whether every run from `other` is sure to be possible from `state`.
    fn covers(&self, state: u32, other: u32) -> bool {
        let mut pending = vec![(state, other)];
        let mut met = FxHashSet::default();
        while let Some((state, other)) = pending.pop() {
            if state == other || !met.insert((state, other)) {
                continue;
            }
            for theirs in self.leaving[other as usize] {
                match self.edge(state, theirs.event) {
                    Some(ours) if met.len() < LOOKAHEAD => {
                        pending.push((ours.target, theirs.target))
                    }
                    _ => return false,
                }
            }
        }
        true
    }

    /// Points an edge at the member of a belief that stands best for all.
    fn doubt(
        &self,
        structure: &mut Structure,
        edge: usize,
        belief: Belief,
        node: Option<u32>,
    ) -> Doubt {
        let risk = |state| -> f64 {
            let uncovered = belief
                .iter()
                .filter(|&&(other, _)| !self.covers(state, other));
            uncovered.map(|&(_, weight)| weight).sum()
        };
        // The sample itself must stay possible.
        let members = belief.iter().map(|&(state, _)| state);
        let allowed = members.filter(|&state| node.is_none() || self.covers(state, belief[0].0));
        let best = allowed
            .map(|state| (risk(state), state))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (risk, target) = best.expect("a state covers itself");
        structure.edges[edge].target = target;
        Doubt {
            edge,
            belief,
            node,
            risk,
        }
    }

    /// Gives an edge a new state, with as many steps as the thinnest state that it is made of.
    fn average(&self, structure: &mut Structure, doubt: &Doubt) -> Vec<Doubt> {
        let (source, first, whole) = (
            structure.classes.len() as u32,
            structure.edges.len(),
            chance(&doubt.belief),
        );
        let mut after: BTreeMap<u32, Belief> = BTreeMap::new();
        let mut mass = 0.0;
        for &(state, weight) in &doubt.belief {
            let edges = self.leaving[state as usize];
            let steps = total(edges).max(1.0);
            mass += weight / whole * self.structure.masses[state as usize] / steps;
            for edge in edges {
                let weight = weight * f64::from(edge.count) / steps;
                let next = after.entry(edge.event).or_default();
                match next.iter_mut().find(|(target, _)| *target == edge.target) {
                    Some((_, sum)) => *sum += weight,
                    None => next.push((edge.target, weight)),
                }
            }
        }
        let steps = doubt
            .belief
            .iter()
            .map(|&(state, _)| total(self.leaving[state as usize]));
        let thinnest = steps.fold(f64::MAX, f64::min).max(1.0);
        let mut doubts = Vec::new();
        for (event, next) in after {
            let count = (chance(&next) / whole * thinnest).ceil() as u32;
            structure.edges.push(Edge {
                source,
                event,
                target: 0,
                count,
            });
            let mut children = doubt
                .node
                .into_iter()
                .flat_map(|node| self.sample.tree.children(node));
            let node = children
                .find(|(_, child)| child.event == event)
                .map(|(node, _)| node);
            doubts.push(self.doubt(structure, structure.edges.len() - 1, next, node));
        }
        structure
            .classes
            .push(structure.classes[doubt.belief[0].0 as usize]);
        structure
            .masses
            .push(mass * total(&structure.edges[first..]));
        structure.edges[doubt.edge].target = source;
        doubts
    }
}
