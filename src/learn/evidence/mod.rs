//! The evidence learner: a search for the structure with the greatest posterior probability.
//!
//! Red-blue merging gives a first structure ([`greedy`]), and local search repairs it ([`search`]).
//! `docs/learning.md` has the whole method.

mod bags;
mod calibrate;
mod choice;
mod fit;
mod greedy;
mod preview;
mod prior;
mod retarget;
mod scratch;
mod search;
mod split;
mod tally;
mod unfold;

use super::sample::{FEW_TRACES, Sample};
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

/// The first climb may use the costliest move in so many of its rounds.
const UNFOLDING_ROUNDS: u32 = 2;

/// So many kinds of step outgrow the processor's cache.
const VAST: usize = 100_000;

impl Budget {
    fn of(&self, sample: &Sample) -> u64 {
        let slowness = (1 + sample.events.len() / VAST).min(4) as u64;
        (self.fixed + self.per_node * sample.tree.len() as u64) / slowness
    }
}

pub(super) fn search(sample: &Sample, progress: &dyn Progress) -> Result<Structure> {
    let pooled = Structure::first_order(sample);
    if sample.events.len() > VAST.max(sample.tree.len() / 2) {
        // Most steps are the only ones of their kind, so a search would be long and find nothing.
        return Ok(pooled);
    }
    let prior = Prior::new(sample, &pooled);
    let mut start = Fit::new(sample, prior.clone(), &pooled);
    // Merging compares traces from their beginnings, so a few long ones tell it nothing.
    if sample.trace_count() > FEW_TRACES || sample.complete {
        let merged = greedy::merge(sample, &prior, MERGING.of(sample), progress)?;
        let merged = Fit::new(sample, prior, &merged);
        if merged.score > start.score {
            start = merged;
        }
    }
    progress.stage("repairing the structure", None);
    let mut search = Search::new(start, CLIMBING.of(sample), progress);
    search.climb(UNFOLDING_ROUNDS);
    let mut best = search.shake(SHAKING.of(sample));
    if sample.end.is_some() {
        best = search.coarsen(best);
    }
    calibrate::calibrate(sample, best)
}
