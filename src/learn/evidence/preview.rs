//! A quick estimate of a redirection's gain, which changes nothing and stops once the answer is clear.

use prefetch_index::prefetch_index;

use super::fit::{Edge, Fit};
use crate::learn::sample::Stay;
use crate::learn::tree::AHEAD;
use crate::stats::LogRatio;

/// A preview has seen enough when it has gained so many nats.
const CERTAIN: f64 = 60.0;

/// Each step is predicted from the counts of all others, in its old state and in its new.
pub(super) struct Preview<'a> {
    fit: &'a Fit<'a>,
    edges: &'a [u32],
    state: u32,
    pending: Vec<(u32, u32)>,
    pub work: u64,
}

impl<'a> Preview<'a> {
    /// For `edges`, which lead to `state` now.
    pub fn new(fit: &'a Fit<'a>, edges: &'a [u32], state: u32) -> Self {
        Self {
            fit,
            edges,
            state,
            pending: Vec::new(),
            work: 1,
        }
    }

    /// The gain of leading the edges to `target`, unless it falls below `-patience` on the way.
    pub fn gain(&mut self, target: u32, patience: f64) -> Option<f64> {
        let fit = self.fit;
        let all: usize = self.edges.iter().map(|&edge| fit.nodes(edge).len()).sum();
        let (mut gain, mut seen) = (LogRatio::default(), 0);
        for &edge in self.edges {
            let nodes = fit.nodes(edge);
            for [at, soon, later] in scattered(nodes.len()) {
                prefetch_index(nodes, later);
                fit.prefetch(nodes.get(soon));
                let mut next = Some((nodes[at], target));
                while let Some((node, state)) = next {
                    match fit.sample.tree.node(node).count {
                        1 => self.tail(node, state, target, &mut gain),
                        _ => self.step(node, state, target, &mut gain),
                    }
                    if gain.is_below(-patience) {
                        self.pending.clear();
                        return None;
                    }
                    next = self.pending.pop();
                }
                seen += 1;
                if gain.is_above(CERTAIN) {
                    return Some(gain.value() * all as f64 / f64::from(seen));
                }
            }
        }
        Some(gain.value())
    }

    /// Adds the gain of moving the steps out of one node to a state.
    #[inline]
    fn step(&mut self, parent: u32, state: u32, target: u32, gain: &mut LogRatio) {
        let fit = self.fit;
        let (tree, prior) = (&fit.sample.tree, &fit.prior);
        let mut children = tree.children(parent).peekable();
        let (mut tries, mut steps, mut mass, mut source) = (0, 0, 0.0, state);
        while let Some((child, node)) = children.next() {
            self.work += 3;
            let index = fit.edge_for(state, node.event);
            let (old, new) = (fit.edge(fit.edge_of[child as usize]), fit.edge(index));
            if old.source == state {
                return;
            }
            let next = self.next(index, target);
            if new.count > 0 && next != old.target {
                self.pending.push((child, next));
            }
            (source, steps, mass) = (old.source, steps + node.count, mass + tree.mass(child));
            tries += node.count;
            let (old_total, new_total) =
                (fit.totals[old.row as usize], fit.totals[new.row as usize]);
            let row_ends = children
                .peek()
                .is_none_or(|(_, next)| prior.row_of(next.event) != prior.row_of(node.event));
            let weight = |known| prior.weight(node.event, known);
            gain.add_rising(
                weight(new.count),
                weight(old.count - node.count),
                node.count,
            );
            if row_ends {
                let weight = |known| prior.strength + f64::from(known);
                gain.add_rising(weight(old_total - tries), weight(new_total), tries);
                tries = 0;
            }
        }
        gain.add(self.stay(source, state, (steps, mass)));
    }

    /// As [`Self::step`], for a node of one trace, and for some steps on. Most nodes are such.
    #[inline]
    fn tail(&mut self, top: u32, mut state: u32, target: u32, gain: &mut LogRatio) {
        const STEPS: u32 = 6;
        let fit = self.fit;
        let (tree, prior) = (&fit.sample.tree, &fit.prior);
        let mut ratio = 1.0;
        for child in top + 1..tree.node(top).end {
            self.work += 1;
            let event = tree.node(child).event;
            let index = fit.edge_for(state, event);
            let (old, new) = (fit.edge(fit.edge_of[child as usize]), fit.edge(index));
            let tries = |edge: Edge| prior.strength + f64::from(fit.totals[edge.row as usize]);
            if old.source == state {
                break;
            }
            ratio *= prior.weight(event, new.count) * (tries(old) - 1.0)
                / (prior.weight(event, old.count - 1) * tries(new));
            gain.add(self.stay(old.source, state, (1, tree.mass(child))));
            state = self.next(index, target);
            if new.count == 0 || state == old.target {
                break;
            }
            if child == top + STEPS || ratio < 1e-4 {
                self.pending.push((child, state));
                break;
            }
        }
        gain.multiply(ratio);
    }

    /// Where an edge would lead.
    #[inline]
    fn next(&self, edge: u32, target: u32) -> u32 {
        let now = self.fit.edge(edge).target;
        if now == self.state && (self.edges.len() > 1 || self.edges[0] == edge) {
            target
        } else {
            now
        }
    }

    /// The gain of moving steps and their mass from one state to another.
    #[inline]
    fn stay(&mut self, old: u32, new: u32, (steps, mass): (u32, f64)) -> f64 {
        if self.fit.sample.stay == Stay::Plain || steps == 0 {
            return 0.0;
        }
        self.work += 2;
        let (prior, old, new) = (&self.fit.prior, self.fit.state(old), self.fit.state(new));
        prior.stay(new.class, (new.steps, new.mass), (steps, mass))
            - prior.stay(
                old.class,
                (old.steps - steps, old.mass - mass),
                (steps, mass),
            )
    }
}

/// Each position of a bag, with two that come later. Neighbours in a bag have much the same history,
/// so this goes in strides of a large prime.
#[inline]
fn scattered(size: usize) -> impl Iterator<Item = [usize; 3]> {
    const STRIDE: u32 = 2_147_483_659;
    let stride = (STRIDE % size as u32) as usize;
    let add = move |a: usize, b: usize| if a + b >= size { a + b - size } else { a + b };
    let lead = (0..AHEAD.ilog2()).fold(stride, |lead, _| add(lead, lead));
    let mut at = 0;
    (0..size).map(move |_| {
        let soon = add(at, lead);
        let next = add(at, stride);
        [std::mem::replace(&mut at, next), soon, add(soon, lead)]
    })
}
