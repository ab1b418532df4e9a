//! Red-blue merging by Bayes factors on aggregated counts, the best-informed decision first.

use std::ops::Range;

use super::fit::room;
use super::prior::Prior;
use crate::diagnostic::Result;
use crate::learn::events::Class;
use crate::learn::fold::{Branch, Graph, Link, Node};
use crate::learn::red_blue::{Blue, Judge, red_blue};
use crate::learn::sample::Sample;
use crate::learn::structure::Structure;
use crate::progress::Progress;

/// How far below a blue node its subtree is compared.
const DEPTH: u32 = 12;
/// Nodes with this count are compared at any depth, as a clock shows only when it runs out.
const TRUNK: u32 = 8;
const MOST_PROBES: usize = 1500;
/// A node with less than this part of the blue node's count is not compared.
const THINNEST: u32 = 64;
/// The evidence against a merge, in nats, that a pair of nodes must exceed to count.
const NODE_PRICE: f64 = 0.2;
/// The evidence against a merge that rules it out.
const VETO: f64 = 1.0;
/// The evidence in one pair of nodes that does so, however well the path to it agrees.
const FLAGRANT: f64 = 12.0;

/// After `budget` steps of work, each class keeps the states that it has.
pub(super) fn merge(
    sample: &Sample,
    prior: &Prior,
    budget: u64,
    progress: &dyn Progress,
) -> Result<Structure> {
    let judge = Greedy {
        prior,
        reds: vec![Vec::new(); sample.events.class_count()],
        probes: Vec::new(),
        branches: Vec::new(),
        pairs: Vec::new(),
        budget,
        room: room(sample).saturating_sub(sample.events.len()),
    };
    red_blue(sample, judge, progress)
}

#[derive(Clone, Copy)]
struct Red {
    node: u32,
    edges_in: u32,
}

/// A node of the blue subtree.
struct Probe {
    link: Link,
    class: Class,
    event: u32,
    depth: u32,
    children: Range<usize>,
    branches: Range<usize>,
    steps: u32,
    mass: f64,
    /// Its log likelihood as a state of its own.
    alone: f64,
}

/// A probe, and the node on the red side that it would fold into.
struct Pair {
    probe: usize,
    node: u32,
    parent: usize,
    /// The evidence against the merge along the path to this pair.
    on_path: f64,
    /// The evidence against the merge in the worst connected subtree from this pair down.
    below: f64,
}

struct Greedy<'a> {
    prior: &'a Prior,
    reds: Vec<Vec<Red>>,
    probes: Vec<Probe>,
    branches: Vec<Branch>,
    pairs: Vec<Pair>,
    budget: u64,
    room: usize,
}

impl Judge for Greedy<'_> {
    fn priority(&self, _: &Graph<'_>, branch: Branch) -> u64 {
        branch.count.into()
    }

    fn choose(&mut self, graph: &mut Graph<'_>, blue: Blue) -> Result<Option<u32>> {
        let class = blue.class.index();
        if self.reds[class].is_empty() {
            return Ok(None);
        }
        let width = graph.sample.events.leaving(blue.class).len();
        let can_promote = self.budget > 0 && self.room >= width;
        let candidates = self.reds[class]
            .len()
            .min(if self.budget > 0 { usize::MAX } else { 4 });
        self.flatten(graph, blue);
        let mut best: Option<(f64, usize)> = None;
        for index in 0..candidates {
            let red = self.reds[class][index];
            if let Some(evidence) = self.evidence(graph, blue, red.node) {
                let score = evidence + f64::from(red.edges_in).ln();
                if best.is_none_or(|(best, _)| score > best) {
                    best = Some((score, index));
                }
            }
        }
        if best.is_none() && can_promote {
            self.room -= width;
            return Ok(None);
        }
        let red = &mut self.reds[class][best.map_or(0, |(_, index)| index)];
        red.edges_in += 1;
        Ok(Some(red.node))
    }

    fn promoted(&mut self, _: &Graph<'_>, blue: Blue, node: u32) {
        self.reds[blue.class.index()].push(Red { node, edges_in: 1 });
    }
}

impl Greedy<'_> {
    /// Lists the blue subtree breadth first, once for all candidates.
    fn flatten(&mut self, graph: &Graph<'_>, blue: Blue) {
        let events = &graph.sample.events;
        let probe = |branch: Branch, depth| Probe {
            link: branch.child,
            class: events.step(branch.event).to,
            event: branch.event,
            depth,
            children: 0..0,
            branches: 0..0,
            steps: 0,
            mass: graph.mass(branch.child),
            alone: 0.0,
        };
        self.probes.clear();
        self.branches.clear();
        self.probes.push(probe(blue.branch, 0));
        let mut next = 0;
        while let Some(&Probe { link, depth, .. }) = self.probes.get(next) {
            let (first_branch, first_child) = (self.branches.len(), self.probes.len());
            self.branches.extend(graph.branches(link));
            let branches = &self.branches[first_branch..];
            let compared = |branch: &&Branch| {
                let is_trunk = branch.count >= TRUNK && next < MOST_PROBES;
                (depth < DEPTH || is_trunk) && branch.count > blue.branch.count / THINNEST
            };
            self.probes.extend(
                branches
                    .iter()
                    .filter(compared)
                    .map(|&branch| probe(branch, depth + 1)),
            );
            self.probes[next].children = first_child..self.probes.len();
            self.probes[next].branches = first_branch..self.branches.len();
            self.probes[next].steps = branches.iter().map(|branch| branch.count).sum();
            self.probes[next].alone = self.likelihood(graph, next, &Node::default());
            next += 1;
        }
    }

    /// The log likelihood of a probe's steps, given those of a node.
    fn likelihood(&self, graph: &Graph<'_>, probe: usize, node: &Node) -> f64 {
        let (prior, events, probe) = (self.prior, &graph.sample.events, &self.probes[probe]);
        let mut sum = prior.stay(
            probe.class,
            (node.steps, node.mass),
            (probe.steps, probe.mass),
        );
        let branches = &self.branches[probe.branches.clone()];
        for row in branches.chunk_by(|a, b| prior.row_of(a.event) == prior.row_of(b.event)) {
            let mut tries = 0;
            for branch in row {
                sum += prior.outcome(branch.event, node.count(branch.event), branch.count);
                tries += branch.count;
            }
            let known = if prior.choosy[probe.class.index()] {
                node.steps
            } else {
                node.row(events.row(row[0].event)).total
            };
            sum += prior.row(known, tries);
        }
        sum
    }

    /// The log Bayes factor for merging, unless some connected subtree rules the merge out.
    /// In a plain sum, a thousand agreeing leaves would outvote one clear difference.
    fn evidence(&mut self, graph: &mut Graph<'_>, blue: Blue, red: u32) -> Option<f64> {
        self.pairs.clear();
        self.pairs.push(Pair {
            probe: 0,
            node: red,
            parent: 0,
            on_path: 0.0,
            below: 0.0,
        });
        let (mut total, mut next) = (0.0, 0);
        while let Some(&Pair {
            probe,
            node,
            on_path,
            ..
        }) = self.pairs.get(next)
        {
            let local = self.likelihood(graph, probe, graph.node(node)) - self.probes[probe].alone;
            total += local;
            self.budget = self
                .budget
                .saturating_sub(2 + self.probes[probe].branches.len() as u64);
            let against = -local - NODE_PRICE;
            let on_path = on_path + against;
            if on_path >= VETO || against >= FLAGRANT {
                return None;
            }
            self.pairs[next].below = against;
            for probe in self.probes[probe].children.clone() {
                let event = self.probes[probe].event;
                if let Ok(at) = graph.node(node).position(event) {
                    let loops = (node, event) == (blue.parent, blue.branch.event);
                    let node = if loops { red } else { graph.open(node, at) };
                    self.pairs.push(Pair {
                        probe,
                        node,
                        parent: next,
                        on_path,
                        below: 0.0,
                    });
                }
            }
            next += 1;
        }
        for index in (1..self.pairs.len()).rev() {
            let Pair { parent, below, .. } = self.pairs[index];
            self.pairs[parent].below += below.max(0.0);
        }
        (self.pairs[0].below < VETO).then_some(total)
    }
}
