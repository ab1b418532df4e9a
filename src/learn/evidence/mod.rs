//! The evidence learner: a search for the structure with the greatest posterior probability.
//!
//! Red-blue merging gives a first structure ([`greedy`]), and local search repairs it ([`search`]).
//! `docs/learning.md` has the whole method.

mod bags;
mod calibrate;
mod fit;
mod greedy;
mod prior;
mod retarget;
mod search;
mod split;

use super::sample::Sample;
use super::structure::Structure;
use crate::diagnostic::Result;
use crate::progress::Progress;
use fit::Fit;
use prior::Prior;
use search::Search;

/// An amount of work, in visits to nodes and edges, of which some 50 million take a second.
/// Budgets never look at the clock, so that results are the same on every machine.
struct Budget {
    fixed: u64,
    per_node: u64,
}

const MERGING: Budget = Budget {
    fixed: 30_000_000,
    per_node: 30,
};
const CLIMBING: Budget = Budget {
    fixed: 50_000_000,
    per_node: 50,
};
const SHAKING: Budget = Budget {
    fixed: 20_000_000,
    per_node: 5,
};

impl Budget {
    fn of(&self, sample: &Sample) -> u64 {
        self.fixed + self.per_node * sample.tree.len() as u64
    }
}

pub(super) fn search(sample: &Sample, progress: &dyn Progress) -> Result<Structure> {
    let prior = Prior::new(sample);
    let start = greedy::merge(sample, &prior, MERGING.of(sample), progress)?;
    progress.stage("repairing the structure", None);
    let mut search = Search::new(
        Fit::new(sample, prior, &start),
        CLIMBING.of(sample),
        progress,
    );
    search.climb(true);
    let mut best = search.shake(SHAKING.of(sample));
    if sample.end.is_some() {
        best = search.coarsen(best);
    }
    calibrate::calibrate(sample, best)
}
