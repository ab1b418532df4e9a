//! The move that makes new states along a path from one edge.

use super::fit::Fit;
use super::retarget::retarget;
use super::scratch::Scratch;
use super::tally::Tally;

/// A path that fewer steps take is not followed.
pub(super) const FEWEST: u32 = 4;
/// Nor is one with less than this part of its first edge's steps.
const THINNEST: u32 = 64;
/// The most edges in a path.
const LONGEST: usize = 8;

/// Gives an edge a path of new states, if the steps that follow it show a difference only later.
pub(super) fn unfold(fit: &mut Fit<'_>, edge: u32, scratch: &mut Scratch) -> bool {
    let target = fit.edge(edge).target;
    if fit.edge(edge).count < FEWEST
        || !fit.can_split(target)
        || !scratch.is_new(fit, target, Some(edge))
    {
        return false;
    }
    let path = most_distinct_path(fit, edge, scratch);
    let mark = fit.mark();
    let mut source = fit.edge(edge).source;
    let mut made = Vec::new();
    for step in path {
        let step = fit.edge_for(source, fit.edge(step).event);
        if fit.edge(step).count == 0 {
            break;
        }
        source = fit.fresh(fit.state(fit.edge(step).target).class);
        fit.redirect(&[step], source);
        made.push(source);
    }
    if fit.score <= mark.score {
        for state in made {
            for edge in fit.outgoing(state) {
                retarget(fit, edge);
            }
        }
    }
    fit.keep_if_better(mark)
}

/// The edges from `first` on whose steps gain most by having states of their own. Empty if none do.
fn most_distinct_path(fit: &mut Fit<'_>, first: u32, scratch: &mut Scratch) -> Vec<u32> {
    fit.file();
    let fewest = FEWEST.max(fit.edge(first).count / THINNEST);
    let mut best = (0.0, Vec::new());
    let mut pending = vec![(vec![first], fit.nodes(first).to_vec(), 0.0)];
    while let Some((path, nodes, before)) = pending.pop() {
        let state = fit.edge(path[path.len() - 1]).target;
        let tally = Tally::new(fit, &nodes, scratch);
        fit.work += (2 * nodes.len() + 8 * tally.counts.len()) as u64;
        let rivals = fit.rivals(state).count() as f64;
        // Only a part of what the new edges will cost, as redirecting them may gain more.
        let price = (tally.counts.len() + 1) as f64 * (rivals + 2.0).ln() * 0.2;
        let gain = before + tally.apart(fit, state) - price;
        let is_followed = |&&(_, count): &&(u32, u32)| count >= fewest && path.len() < LONGEST;
        let next: Vec<_> = tally
            .counts
            .iter()
            .filter(is_followed)
            .map(|it| it.0)
            .collect();
        for (&edge, nodes) in next
            .iter()
            .zip(children_by_edge(fit, &nodes, &next, scratch))
        {
            pending.push(([&path[..], &[edge]].concat(), nodes, gain));
        }
        if gain > best.0 {
            best = (gain, path);
        }
    }
    best.1
}

/// For each of some edges: the children of `nodes` that it leads to.
fn children_by_edge(
    fit: &Fit<'_>,
    nodes: &[u32],
    edges: &[u32],
    scratch: &mut Scratch,
) -> Vec<Vec<u32>> {
    let mut children = vec![Vec::new(); edges.len()];
    if edges.is_empty() {
        return children;
    }
    for (number, &edge) in (1..).zip(edges) {
        scratch.of_edge[edge as usize] = number;
    }
    fit.each_child(nodes, |child, _, edge| {
        if let Some(at) = scratch.of_edge[edge as usize].checked_sub(1) {
            children[at as usize].push(child);
        }
    });
    for &edge in edges {
        scratch.of_edge[edge as usize] = 0;
    }
    children
}
