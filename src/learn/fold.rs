//! The prefix tree while it is being folded into an automaton.
//!
//! A subtree stays a reference into the sample's tree until something looks into it or changes it.

use itertools::Either;
use prefetch_index::prefetch_index;
use smallvec::SmallVec;

use super::sample::{Sample, Stay};
use super::tree::Tree;

/// A node of the graph, or an untouched subtree of the sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Link(u32);

impl Link {
    const SUBTREE: u32 = Tree::MAX_NODES as u32;

    pub fn subtree(node: u32) -> Self {
        Self(node | Self::SUBTREE)
    }

    /// The node of the graph, or else of the tree.
    #[inline]
    pub fn node(self) -> Result<u32, u32> {
        match self.0 & Self::SUBTREE {
            0 => Ok(self.0),
            _ => Err(self.0 ^ Self::SUBTREE),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Branch {
    pub event: u32,
    pub count: u32,
    pub child: Link,
}

/// The sum and the greatest of the counts of a node's branches under one input.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    id: u32,
    pub total: u32,
    pub peak: u32,
}

#[derive(Debug, Default)]
pub(super) struct Node {
    /// In order of event.
    pub branches: SmallVec<[Branch; 4]>,
    rows: SmallVec<[Row; 2]>,
    /// The steps out of it, and their mass.
    pub steps: u32,
    pub mass: f64,
    /// The node of the tree that it began as.
    pub origin: u32,
    /// Its number as a state, once it is red.
    pub state: Option<u32>,
}

impl Node {
    /// Where the branch for an event is, or would be.
    #[inline]
    pub fn position(&self, event: u32) -> Result<usize, usize> {
        self.branches
            .binary_search_by_key(&event, |branch| branch.event)
    }

    #[inline]
    pub fn count(&self, event: u32) -> u32 {
        self.position(event).map_or(0, |at| self.branches[at].count)
    }

    #[inline]
    pub fn row(&self, id: u32) -> Row {
        let found = self.rows.binary_search_by_key(&id, |row| row.id);
        found.map_or(Row::default(), |at| self.rows[at])
    }

    /// Adds a branch's counts. Returns the position of the branch that had its event already.
    #[inline(always)]
    fn add(&mut self, branch: Branch, id: u32) -> Option<usize> {
        let position = self.position(branch.event);
        let count = match position {
            Ok(at) => {
                self.branches[at].count += branch.count;
                self.branches[at].count
            }
            Err(at) => {
                self.branches.insert(at, branch);
                branch.count
            }
        };
        let at = self
            .rows
            .binary_search_by_key(&id, |row| row.id)
            .unwrap_or_else(|at| {
                self.rows.insert(
                    at,
                    Row {
                        id,
                        total: 0,
                        peak: 0,
                    },
                );
                at
            });
        let row = &mut self.rows[at];
        row.total += branch.count;
        row.peak = row.peak.max(count);
        self.steps += branch.count;
        position.ok()
    }
}

pub(super) struct Graph<'a> {
    pub sample: &'a Sample,
    pub nodes: Vec<Node>,
    free: Vec<u32>,
}

impl<'a> Graph<'a> {
    pub fn new(sample: &'a Sample) -> Self {
        Self {
            sample,
            nodes: Vec::new(),
            free: Vec::new(),
        }
    }

    #[inline]
    pub fn node(&self, node: u32) -> &Node {
        &self.nodes[node as usize]
    }

    /// The node of the tree that a link began as.
    pub fn origin(&self, link: Link) -> u32 {
        link.node()
            .map_or_else(|origin| origin, |node| self.node(node).origin)
    }

    /// The number of the red state that a link is, if it is one.
    #[inline]
    pub fn state(&self, link: Link) -> Option<u32> {
        self.node(link.node().ok()?).state
    }

    /// The branches below a link, in order of event.
    #[inline]
    pub fn branches(&self, link: Link) -> impl Iterator<Item = Branch> {
        match link.node() {
            Ok(node) => Either::Left(self.node(node).branches.iter().copied()),
            Err(node) => Either::Right(subtrees(&self.sample.tree, node)),
        }
    }

    /// The mass of the steps out of a link.
    #[inline]
    pub fn mass(&self, link: Link) -> f64 {
        match link.node() {
            _ if self.sample.stay == Stay::Plain => 0.0,
            Ok(node) => self.node(node).mass,
            Err(node) => self.sample.tree.mass_below(node),
        }
    }

    /// Makes a node of the graph from one of the tree.
    pub fn copy(&mut self, origin: u32) -> u32 {
        let mut node = Node {
            origin,
            mass: self.mass(Link::subtree(origin)),
            ..Node::default()
        };
        for branch in subtrees(&self.sample.tree, origin) {
            node.add(branch, self.sample.events.row(branch.event));
        }
        let index = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.nodes.len() as u32 - 1
        });
        self.nodes[index as usize] = node;
        index
    }

    /// The child at a position of a node, as a node of the graph.
    #[inline]
    pub fn open(&mut self, node: u32, position: usize) -> u32 {
        self.node(node).branches[position]
            .child
            .node()
            .unwrap_or_else(|origin| {
                let child = self.copy(origin);
                self.nodes[node as usize].branches[position].child = Link(child);
                child
            })
    }

    /// Points a branch at the node `red`, and folds the subtree that hung there into it.
    /// Reports each branch from a red node to one that is not, as a node and an event, when it grows.
    pub fn fold(
        &mut self,
        parent: u32,
        position: usize,
        red: u32,
        mut grown: impl FnMut(u32, u32),
    ) {
        let sample = self.sample;
        let branch = &mut self.nodes[parent as usize].branches[position];
        let mut pending = vec![(red, std::mem::replace(&mut branch.child, Link(red)))];
        while let Some((into, from)) = pending.pop() {
            if let Err(top) = from.node()
                && sample.tree.node(top).count == 1
            {
                self.fold_tail(into, top, &mut grown);
                continue;
            }
            self.nodes[into as usize].mass += self.mass(from);
            let branches = match from.node() {
                Ok(node) => {
                    self.free.push(node);
                    Either::Left(
                        std::mem::take(&mut self.nodes[node as usize].branches).into_iter(),
                    )
                }
                Err(node) => Either::Right(subtrees(&sample.tree, node)),
            };
            let first = pending.len();
            for branch in branches {
                self.prefetch(branch.child);
                let child = self.absorb(into, branch, &mut grown);
                pending.extend(child.map(|child| (child, branch.child)));
            }
            pending[first..].reverse();
        }
    }

    /// Folds the steps below a node of one trace, which lie in a row. Most nodes are such.
    #[inline]
    fn fold_tail(&mut self, mut into: u32, top: u32, grown: &mut impl FnMut(u32, u32)) {
        let tree = &self.sample.tree;
        for node in top + 1..tree.node(top).end {
            self.nodes[into as usize].mass += tree.mass(node);
            let branch = Branch {
                event: tree.node(node).event,
                count: 1,
                child: Link::subtree(node),
            };
            match self.absorb(into, branch, grown) {
                Some(child) => into = child,
                None => break,
            }
        }
    }

    /// Adds a branch to a node. Gives the child that its subtree must fold into, if there is one.
    #[inline(always)]
    fn absorb(
        &mut self,
        into: u32,
        branch: Branch,
        grown: &mut impl FnMut(u32, u32),
    ) -> Option<u32> {
        let known = self.nodes[into as usize].add(branch, self.sample.events.row(branch.event));
        let child = known.map(|at| self.open(into, at));
        let is_red = |node| self.node(node).state.is_some();
        if is_red(into) && !child.is_some_and(is_red) {
            grown(into, branch.event);
        }
        child
    }

    #[inline]
    fn prefetch(&self, link: Link) {
        match link.node() {
            Ok(node) => prefetch_index(&self.nodes, node as usize),
            Err(node) => self.sample.tree.prefetch(node),
        }
    }
}

fn subtrees(tree: &Tree, node: u32) -> impl Iterator<Item = Branch> {
    tree.children(node).map(|(index, child)| Branch {
        event: child.event,
        count: child.count,
        child: Link::subtree(index),
    })
}
