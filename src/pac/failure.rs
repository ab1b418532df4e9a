//! One time-to-failure property (Bazille et al., result 1, and theorem 1 of `docs/pac.md`).
//!
//! A run is reset as soon as it decides the property, which makes the runs Bernoulli trials. The
//! slides assume that every run decides; we also reset where the support leaves no way to the goal.

use std::ops::RangeInclusive;

use super::confidence::divergence;
use super::rule::Rule;
use super::sampler::{Endless, Sample, Sampler};
use crate::diagnostic::Result;
use crate::graph::{Graph, without};
use crate::ids::{Id, StateId, StateSet};
use crate::model::Model;

/// `stay U goal`, or `X (stay U goal)`.
#[derive(Clone, Debug)]
pub(super) struct Race {
    pub after_a_step: bool,
    pub stay: StateSet,
    pub goal: StateSet,
}

/// How many runs to take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Runs {
    /// The number of the slides, which suits any value.
    Okamoto,
    /// As many as the value seen so far asks for, which is never more.
    Sequential,
}

pub(super) struct Failure {
    runs: Runs,
    start: StateId,
    /// Whether the initial state leaves the property open.
    moves: bool,
    undecided: StateSet,
    goal: StateSet,
    epsilon: f64,
    /// ln(2 / delta)
    evidence: f64,
    hits: u64,
    trials: u64,
}

impl Failure {
    pub fn new(support: &Model, race: &Race, runs: Runs, epsilon: f64, delta: f64) -> Self {
        let possible = Graph::new(&support.transitions).can_reach(&race.stay, &race.goal);
        let undecided = without(&possible, &race.goal);
        let start = support.initial.states()[0];
        Self {
            runs,
            start,
            moves: race.after_a_step || undecided.contains(start.index()),
            undecided,
            goal: race.goal.clone(),
            epsilon,
            evidence: (2.0 / delta).ln(),
            hits: 0,
            trials: 0,
        }
    }

    /// The share of runs that met the property. It is also its value in the frequency estimate.
    pub fn share(&self) -> f64 {
        self.hits as f64 / self.trials as f64
    }

    fn trials_for(&self, share: f64) -> f64 {
        let okamoto = 2.0 * self.epsilon.powi(2);
        let rivals = [share - self.epsilon, share + self.epsilon].into_iter();
        let rivals = rivals.filter(|&rival| 0.0 < rival && rival < 1.0);
        let rate = match self.runs {
            Runs::Okamoto => okamoto,
            Runs::Sequential => rivals
                .map(|rival| divergence(share, rival).max(okamoto))
                .fold(f64::INFINITY, f64::min),
        };
        (self.evidence / rate).ceil()
    }
}

impl Rule for Failure {
    const GROWTH: RangeInclusive<f64> = 1.0..=1.05;

    fn fewest_events(&self) -> f64 {
        if self.moves {
            self.trials_for(0.0)
        } else {
            0.0
        }
    }

    fn round(&mut self, sampler: &mut Sampler) -> Result<(), Endless> {
        let last = match self.moves {
            true => sampler.run(self.start, |_, to| self.undecided.contains(to.index()))?,
            false => self.start,
        };
        self.hits += u64::from(self.goal.contains(last.index()));
        self.trials += 1;
        Ok(())
    }

    fn rounds_needed(&mut self, _: &Sample, _: f64) -> Result<f64> {
        Ok(match (self.moves, self.trials) {
            (_, 0) => f64::INFINITY,
            (false, _) => 0.0,
            (true, _) => self.trials_for(self.share()),
        })
    }
}
