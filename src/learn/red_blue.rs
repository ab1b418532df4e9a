//! The red-blue loop: Algorithm 1 of Mao et al., with the order and the test left open.

use std::collections::BTreeSet;

use super::events::Class;
use super::fold::{Branch, Graph};
use super::sample::Sample;
use super::structure::{Edge, Structure};
use crate::diagnostic::Result;
use crate::progress::Progress;

/// A node that is not red, as the branch of a red node that leads to it.
#[derive(Clone, Copy)]
pub(super) struct Blue {
    pub parent: u32,
    pub branch: Branch,
    pub class: Class,
}

/// The decisions of a method.
pub(super) trait Judge {
    /// The blue node with the greatest goes first. It may grow as subtrees fold in.
    fn priority(&self, graph: &Graph<'_>, branch: Branch) -> u64;
    /// The red node to merge a blue one into, or none to promote it.
    fn choose(&mut self, graph: &mut Graph<'_>, blue: Blue) -> Result<Option<u32>>;
    /// The blue node is now this red one.
    fn promoted(&mut self, graph: &Graph<'_>, blue: Blue, red: u32);
}

pub(super) fn red_blue(
    sample: &Sample,
    mut judge: impl Judge,
    progress: &dyn Progress,
) -> Result<Structure> {
    progress.stage("merging states", None);
    let mut graph = Graph::new(sample);
    let mut reds = Vec::new();
    // Unlike a heap, a set does not grow when a node's priority is renewed unchanged.
    let mut blues = BTreeSet::new();
    let mut changed = Vec::new();
    let root = graph.copy(0);
    promote(&mut graph, root, &mut reds, &mut changed);
    for decisions in 1_u64.. {
        changed.sort_unstable();
        changed.dedup();
        blues.extend(changed.drain(..).map(|(parent, event)| {
            (
                judge.priority(&graph, locate(&graph, parent, event).1),
                parent,
                event,
            )
        }));
        let Some((_, parent, event)) = blues.pop_last() else {
            break;
        };
        if decisions.is_multiple_of(4096) {
            progress.advance(4096);
        }
        let (position, branch) = locate(&graph, parent, event);
        if graph.state(branch.child).is_some() {
            continue; // Decided already, under a greater priority.
        }
        let blue = Blue {
            parent,
            branch,
            class: sample.events.step(event).to,
        };
        if let Some(red) = judge.choose(&mut graph, blue)? {
            graph.fold(parent, position, red, |node, event| {
                changed.push((node, event))
            });
        } else {
            let red = graph.open(parent, position);
            promote(&mut graph, red, &mut reds, &mut changed);
            judge.promoted(&graph, blue, red);
        }
    }
    Ok(structure(&graph, &reds))
}

fn structure(graph: &Graph<'_>, reds: &[u32]) -> Structure {
    let nodes = reds.iter().map(|&red| graph.node(red));
    let edges = (0..).zip(nodes.clone()).flat_map(|(source, node)| {
        node.branches.iter().map(move |branch| Edge {
            source,
            event: branch.event,
            target: graph.state(branch.child).expect("no blue node is left"),
            count: branch.count,
        })
    });
    Structure {
        edges: edges.collect(),
        classes: nodes
            .clone()
            .map(|node| graph.sample.class(node.origin))
            .collect(),
        masses: nodes.map(|node| node.mass).collect(),
    }
}

fn promote(graph: &mut Graph<'_>, red: u32, reds: &mut Vec<u32>, changed: &mut Vec<(u32, u32)>) {
    let node = &mut graph.nodes[red as usize];
    node.state = Some(reds.len() as u32);
    reds.push(red);
    changed.extend(node.branches.iter().map(|branch| (red, branch.event)));
}

fn locate(graph: &Graph<'_>, parent: u32, event: u32) -> (usize, Branch) {
    let node = graph.node(parent);
    let position = node.position(event).expect("a red node keeps its branches");
    (position, node.branches[position])
}
