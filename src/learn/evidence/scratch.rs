//! What the moves that make new states keep between attempts.

use std::hash::{Hash, Hasher};

use rustc_hash::{FxHashSet, FxHasher};

use super::fit::Fit;

#[derive(Default)]
pub(super) struct Scratch {
    /// A number for each edge. All zeros between uses.
    pub of_edge: Vec<u32>,
    /// Fingerprints of what was tried. Most states come out of a round as they went in.
    tried: FxHashSet<u64>,
}

impl Scratch {
    /// Whether a state with these counts was not yet tried, as a whole or for this edge into it.
    pub fn is_new(&mut self, fit: &Fit<'_>, state: u32, edge: Option<u32>) -> bool {
        let mut hasher = FxHasher::default();
        (
            fit.state(state).class,
            fit.state(state).steps,
            fit.degree(state),
        )
            .hash(&mut hasher);
        match edge.map(|edge| fit.edge(edge)) {
            Some(edge) => (edge.event, edge.count).hash(&mut hasher),
            None => fit
                .outgoing(state)
                .for_each(|edge| fit.edge(edge).count.hash(&mut hasher)),
        }
        self.tried.insert(hasher.finish())
    }
}
