//! Local search on the posterior: climbing by small moves, and shaking to leave a local optimum.

use std::cmp::Reverse;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::fit::{Edge, Fit};
use super::retarget::{merge, retarget};
use super::scratch::Scratch;
use super::split::split;
use super::unfold::{FEWEST, unfold};
use crate::learn::structure::Structure;
use crate::progress::Progress;

/// A round of shaking that gains this part of the score renews the budget.
const SUBSTANTIAL: f64 = 1e-3;
/// Shaking stops after so many rounds without a gain, or after so much work without one.
const FUTILE_ROUNDS: u32 = 6;
const FUTILE_WORK: u64 = 6_000_000;

pub(super) struct Search<'a> {
    fit: Fit<'a>,
    /// The work at which all moves stop.
    limit: u64,
    /// A gain of fewer nats is not worth another round.
    negligible: f64,
    scratch: Scratch,
    progress: &'a dyn Progress,
}

impl<'a> Search<'a> {
    pub fn new(mut fit: Fit<'a>, limit: u64, progress: &'a dyn Progress) -> Self {
        fit.lay();
        tune(&mut fit);
        let negligible = 1.0 + fit.sample.events.len() as f64 / 1000.0;
        Self {
            fit,
            limit,
            negligible,
            scratch: Scratch::default(),
            progress,
        }
    }

    /// Makes moves that raise the score until there are none. So many rounds may [`unfold`].
    pub fn climb(&mut self, mut unfolding_rounds: u32) {
        while self.fit.work < self.limit {
            let before = self.fit.score;
            self.each(self.contested(), |fit, edge, _| retarget(fit, edge));
            self.each(self.states(), |fit, state, _| merge(fit, state));
            self.each(self.states(), split);
            if unfolding_rounds > 0 && self.fit.score < before + self.negligible {
                unfolding_rounds -= 1;
                self.each(self.edges(|edge| edge.count >= FEWEST), unfold);
            }
            if self.fit.score < before + self.negligible {
                break;
            }
            tune(&mut self.fit);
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
        let (mut failures, mut last_gain) = (0, self.fit.work);
        let mut limit = self.limit.min(self.fit.work + budget);
        for round in 0.. {
            let futile = self.fit.work - last_gain;
            if failures >= FUTILE_ROUNDS || futile > FUTILE_WORK || self.fit.work >= limit {
                break;
            }
            self.each(self.states(), |fit, state, _| {
                double(fit, state, round % 2 == 0, &mut rng)
            });
            for _ in 0..2 {
                // A state keeps its last edge, or the twins would merge before they could differ.
                self.each(self.contested(), |fit, edge, _| {
                    fit.degree(fit.edge(edge).target) > 1 && retarget(fit, edge)
                });
            }
            self.climb(0);
            if self.fit.score - best.0 > SUBSTANTIAL * best.0.abs() {
                limit = self.limit.min(self.fit.work + budget);
            }
            failures += 1;
            if self.fit.score > best.0 + self.negligible {
                (failures, last_gain) = (0, self.fit.work);
            }
            if self.fit.score > best.0 + 1e-3 {
                best = (self.fit.score, self.fit.structure());
            }
        }
        best.1
    }

    /// Makes edges dearer while the model would call too many new traces impossible.
    ///
    /// In a log of whole cases new variants never stop coming, and no finite model is true. By Good and
    /// Turing's argument, about as many new cases take an unseen edge as there are edges taken once.
    pub fn coarsen(mut self, mut best: Structure) -> Structure {
        const TOLERATED: f64 = 0.01;
        let sample = self.fit.sample;
        for price in [5.0, 10.0, 15.0] {
            // An event that occurs only once has such an edge in any structure.
            let edges = &best.edges;
            let uses = edges.iter().counts_by(|edge| edge.event);
            let once = edges
                .iter()
                .filter(|edge| edge.count == 1 && uses[&edge.event] > 1)
                .count();
            if once as f64 <= TOLERATED * f64::from(sample.trace_count())
                || self.fit.work >= self.limit
            {
                break;
            }
            self.limit -= self.fit.work;
            self.fit.prior.edge_price = price;
            self.fit = Fit::new(sample, self.fit.prior.clone(), &best);
            self.fit.lay();
            self.scratch = Scratch::default();
            self.climb(0);
            best = self.fit.structure();
        }
        best
    }

    fn each(
        &mut self,
        items: Vec<u32>,
        mut attempt: impl FnMut(&mut Fit<'a>, u32, &mut Scratch) -> bool,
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

    /// Some of the edges in use, heaviest first.
    fn edges(&self, wanted: impl Fn(&Edge) -> bool) -> Vec<u32> {
        let edges = (0..)
            .zip(&self.fit.edges)
            .filter(|(_, edge)| edge.count > 0 && wanted(edge));
        let sorted = edges
            .map(|(index, edge)| (Reverse(edge.count), index))
            .sorted_unstable();
        sorted.map(|(_, index)| index).collect()
    }

    /// The edges that have a choice of target.
    fn contested(&self) -> Vec<u32> {
        let has_rival = |state| self.fit.rivals(state).next().is_some();
        let contested: Vec<_> = (0..self.fit.states.len() as u32).map(has_rival).collect();
        self.edges(|edge| contested[edge.target as usize])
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
    // Where few steps repeat an outcome, two halves cannot be told apart.
    let outcomes = fit
        .outgoing(state)
        .filter(|&edge| fit.edge(edge).count > 0)
        .count() as u32;
    if !fit.can_split(state) || fit.state(state).steps < FEWEST_STEPS.max(2 * outcomes) {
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
fn tune(fit: &mut Fit<'_>) {
    const STEP: f64 = 1.6;
    for factor in [STEP, STEP.recip()] {
        let start = fit.prior.strength;
        loop {
            let (score, strength) = (fit.score, fit.prior.strength);
            fit.prior.strength = (strength * factor).clamp(0.02, fit.prior.strongest);
            if fit.prior.strength != strength {
                fit.rescore();
            }
            if fit.score <= score + 1e-3 {
                (fit.score, fit.prior.strength) = (score, strength);
                break;
            }
        }
        if fit.prior.strength != start {
            break;
        }
    }
}
