//! Local search on the posterior: climbing by small moves, and shaking to leave a local optimum.

use std::cmp::Reverse;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::fit::Fit;
use super::retarget::{merge, retarget};
use super::split::{split, unfold};
use crate::learn::structure::Structure;
use crate::progress::Progress;

/// A gain of fewer nats is not worth another round.
const NEGLIGIBLE: f64 = 1.0;

pub(super) struct Search<'a> {
    pub fit: Fit<'a>,
    /// The work at which all moves stop.
    limit: u64,
    scratch: Vec<u32>,
    progress: &'a dyn Progress,
}

impl<'a> Search<'a> {
    pub fn new(fit: Fit<'a>, limit: u64, progress: &'a dyn Progress) -> Self {
        Self {
            fit,
            limit,
            scratch: Vec::new(),
            progress,
        }
    }

    /// Makes moves that raise the score until there are none. `deep` includes the costliest kind.
    pub fn climb(&mut self, deep: bool) {
        while self.fit.work < self.limit {
            let before = self.fit.score;
            self.each(self.edges(), |fit, edge, _| retarget(fit, edge));
            self.each(self.states(), |fit, state, _| merge(fit, state));
            self.each(self.states(), split);
            tune(&mut self.fit);
            if deep && self.fit.score < before + NEGLIGIBLE {
                self.each(self.edges(), unfold);
            }
            if self.fit.score < before + NEGLIGIBLE {
                break;
            }
        }
    }

    /// Doubles the states, lets the edges settle and climbs again, as long as that pays and the
    /// budget lasts. Returns the best structure met.
    ///
    /// The states of a hidden counter differ only by where they lead, so no single split pays until
    /// the next state is split too. With all split at once, each pair can find its use.
    pub fn shake(&mut self, budget: u64) -> Structure {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut best = (self.fit.score, self.fit.structure());
        let (mut failures, first) = (0, self.fit.work);
        for round in 0.. {
            if failures >= 4 || self.fit.work - first > budget || self.fit.work >= self.limit {
                break;
            }
            self.each(self.states(), |fit, state, _| {
                double(fit, state, round % 2 == 0, &mut rng)
            });
            for _ in 0..2 {
                // A state keeps its last edge, or the twins would merge before they could differ.
                self.each(self.edges(), |fit, edge, _| {
                    fit.degree(fit.edge(edge).target) > 1 && retarget(fit, edge)
                });
            }
            self.climb(false);
            failures = if self.fit.score > best.0 + NEGLIGIBLE {
                0
            } else {
                failures + 1
            };
            if self.fit.score > best.0 {
                best = (self.fit.score, self.fit.structure());
            }
        }
        best.1
    }

    fn each(
        &mut self,
        items: Vec<u32>,
        mut attempt: impl FnMut(&mut Fit<'a>, u32, &mut Vec<u32>) -> bool,
    ) {
        let before = self.fit.work;
        for item in items {
            if self.fit.work >= self.limit {
                break;
            }
            attempt(&mut self.fit, item, &mut self.scratch);
            self.fit.commit();
        }
        self.progress.advance(self.fit.work - before);
    }

    /// The edges in use, heaviest first.
    fn edges(&self) -> Vec<u32> {
        let count = |&edge: &u32| self.fit.edge(edge).count;
        let mut edges: Vec<_> = (0..self.fit.edges.len() as u32)
            .filter(|edge| count(edge) > 0)
            .collect();
        edges.sort_by_cached_key(|edge| Reverse(count(edge)));
        edges
    }

    fn states(&self) -> Vec<u32> {
        (0..self.fit.states.len() as u32)
            .filter(|&state| self.fit.degree(state) > 0)
            .collect()
    }
}

/// Splits a state whatever it costs: by one of its heaviest edges, or by a random half of them.
fn double(fit: &mut Fit<'_>, state: u32, single: bool, rng: &mut Xoshiro256PlusPlus) -> bool {
    const FEWEST_STEPS: u32 = 10;
    if !fit.can_split(state) || fit.state(state).steps < FEWEST_STEPS {
        return false;
    }
    let mut edges = fit.incoming(state).to_vec();
    edges.sort_by_key(|&edge| Reverse(fit.edge(edge).count));
    let leaving = if single {
        vec![edges[rng.random_range(0..edges.len().min(3))]]
    } else {
        let others = edges[2..].iter().copied().filter(|_| rng.random());
        others.chain([edges[1]]).collect()
    };
    let fresh = fit.fresh(fit.state(state).class);
    fit.redirect(&leaving, fresh);
    true
}

/// Fits the strength of the prior to the structure: small where rows are sparse, large where alike.
pub(super) fn tune(fit: &mut Fit<'_>) {
    const STEP: f64 = 1.4;
    for factor in [STEP, STEP.recip()] {
        loop {
            let (score, strength) = (fit.score, fit.prior.strength);
            fit.prior.strength = (strength * factor).clamp(0.02, 4.0);
            fit.rescore();
            if fit.score <= score + 1e-3 {
                (fit.score, fit.prior.strength) = (score, strength);
                break;
            }
        }
    }
}
