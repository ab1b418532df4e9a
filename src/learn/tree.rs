//! The frequency prefix tree, flat and in preorder, so that the unique tail of a trace is a slice.

use prefetch_index::prefetch_index;

/// How many visits ahead of time their memory is asked for. A large sample outgrows the processor's
/// cache, and waiting for it would take most of the learner's time.
pub(super) const AHEAD: usize = 8;

/// A prefix of some traces.
#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    /// Its last event.
    pub event: u32,
    /// How many traces have it.
    pub count: u32,
    /// The first node after its subtree.
    pub end: u32,
}

/// Node 0 is the empty prefix. Children are in order of event.
pub(super) struct Tree {
    nodes: Vec<Node>,
    masses: Vec<f64>,
}

impl Tree {
    /// The most nodes that a tree holds: the fold needs one bit of an index.
    pub const MAX_NODES: usize = 1 << 31;

    /// Builds the tree of sorted words. `mass(word, position)` is summed in each node, if given.
    pub fn new<'a>(
        words: impl Iterator<Item = &'a [u32]>,
        mass: Option<impl Fn(usize, usize) -> f64>,
    ) -> Self {
        let fresh = |event| Node {
            event,
            count: 0,
            end: 0,
        };
        let mut nodes = vec![fresh(0)];
        let mut masses = Vec::new();
        let mut path: Vec<u32> = Vec::new();
        let mut previous: &[u32] = &[];
        let close = |nodes: &mut [Node], open: std::vec::Drain<'_, u32>| {
            let end = nodes.len() as u32;
            open.for_each(|node| nodes[node as usize].end = end);
        };
        for (index, word) in words.enumerate() {
            let shared = word
                .iter()
                .zip(previous)
                .take_while(|(a, b)| a == b)
                .count();
            close(&mut nodes, path.drain(shared..));
            path.extend((nodes.len() as u32..).take(word.len() - shared));
            nodes.extend(word[shared..].iter().copied().map(fresh));
            nodes[0].count += 1;
            for &node in &path {
                nodes[node as usize].count += 1;
            }
            if let Some(mass) = &mass {
                masses.resize(nodes.len(), 0.0);
                for (position, &node) in path.iter().enumerate() {
                    masses[node as usize] += mass(index, position);
                }
            }
            previous = word;
        }
        path.push(0);
        close(&mut nodes, path.drain(..));
        Self { nodes, masses }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn node(&self, node: u32) -> Node {
        self.nodes[node as usize]
    }

    /// Asks for a node and the first steps below it.
    #[inline]
    pub fn prefetch(&self, node: u32) {
        prefetch_index(&self.nodes, node as usize);
        prefetch_index(&self.nodes, node as usize + 4);
        if !self.masses.is_empty() {
            prefetch_index(&self.masses, node as usize + 1);
        }
    }

    /// What the steps into a node add to their source's [`Stay`](super::sample::Stay).
    #[inline]
    pub fn mass(&self, node: u32) -> f64 {
        self.masses.get(node as usize).copied().unwrap_or(0.0)
    }

    /// Each node but the root with its mass, if steps have any.
    pub fn masses(&self) -> impl Iterator<Item = (u32, f64)> {
        (0..).zip(self.masses.iter().copied()).skip(1)
    }

    /// The mass of the steps out of a node.
    pub fn mass_below(&self, node: u32) -> f64 {
        self.children(node).map(|(child, _)| self.mass(child)).sum()
    }

    #[inline]
    pub fn children(&self, node: u32) -> impl Iterator<Item = (u32, Node)> + Clone {
        let (mut next, end) = (node + 1, self.node(node).end);
        std::iter::from_fn(move || {
            (next < end).then(|| {
                let child = self.node(next);
                (std::mem::replace(&mut next, child.end), child)
            })
        })
    }

    /// Visits all nodes but the root in preorder, and hands each what its parent's visit returned.
    #[inline]
    pub fn descend<T: Copy>(&self, root: T, mut visit: impl FnMut(T, u32, Node) -> T) {
        // Only ancestors with children still to come are kept, so a long tail needs no stack.
        let mut open = vec![(self.nodes[0].end, root)];
        for (index, &node) in (1..).zip(&self.nodes[1..]) {
            let (end, above) = open[open.len() - 1];
            if node.end == end {
                open.pop();
            }
            let value = visit(above, index, node);
            if node.end > index + 1 {
                open.push((node.end, value));
            }
        }
    }
}
