//! Runs of the true model, of which only the counts are kept.
//!
//! No other part of this module reads a true probability: the rules see a [`Sample`], whose
//! support has equal weights throughout.

use std::ops::Range;

use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Gamma;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::diagnostic::Error;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Counts, Model};
use crate::sparse::Matrix;

/// The model without its probabilities: all that the learner may know in advance.
pub(super) fn support_of(truth: &Model) -> Model {
    let no_data = vec![0; truth.transition_count()];
    let mut support = Model {
        transitions: estimate(&truth.transitions, &no_data, 1.0, |_| 1.0).0,
        counts: None,
        ..truth.clone()
    };
    if truth.kind == ModelKind::Ctmc {
        // The mean reward of a jump is weighted by the true rates.
        for structure in &mut support.rewards {
            if structure
                .values
                .iter()
                .any(|values| !values.of_row.is_empty())
            {
                let reason = "pac does not learn the transition rewards of a CTMC";
                structure.values = Err(Error::new(reason));
            }
        }
    }
    support
}

/// What has been seen so far.
pub(super) struct Sample<'a> {
    /// From [`support_of`].
    pub support: &'a Model,
    /// How often each entry of the support was taken.
    pub counts: Vec<u64>,
    /// The sum of the counts.
    pub events: u64,
    /// The runs that gave them.
    pub runs: u64,
}

impl Sample<'_> {
    /// How often a row was taken.
    pub fn trials(&self, row: usize) -> u64 {
        self.counts[self.support.transitions.positions(row)]
            .iter()
            .sum()
    }

    /// The Laplace estimate, or with a `smoothing` of 0 the frequencies. A CTMC gets exit rate 1.
    pub fn model(&self, smoothing: f64) -> Model {
        self.model_with_rates(smoothing, |_| 1.0)
    }

    fn model_with_rates(&self, smoothing: f64, exit_rate: impl Fn(usize) -> f64) -> Model {
        let support = &self.support.transitions;
        let (transitions, of_entry) = estimate(support, &self.counts, smoothing, exit_rate);
        let starts = self.support.initial.states().len();
        Model {
            transitions,
            counts: Some(Counts {
                initial: vec![self.runs / starts as u64; starts],
                of_entry,
                time_in_state: Vec::new(),
            }),
            ..self.support.clone()
        }
    }
}

/// The estimated matrix, and the counts of its entries. A row with no weight becomes a loop.
fn estimate(
    support: &Matrix,
    counts: &[u64],
    smoothing: f64,
    exit_rate: impl Fn(usize) -> f64,
) -> (Matrix, Vec<u64>) {
    let (mut matrix, mut kept, mut entries) = (Matrix::default(), Vec::new(), Vec::new());
    for state in support.states() {
        for row in support.rows(state) {
            let counts = &counts[support.positions(row)];
            let total = counts.iter().sum::<u64>() as f64 + smoothing * counts.len() as f64;
            entries.clear();
            for (&target, &count) in support.row_targets(row).iter().zip(counts) {
                if count > 0 || smoothing > 0.0 {
                    entries.push((target, (count as f64 + smoothing) / total * exit_rate(row)));
                    kept.push(count);
                }
            }
            if entries.is_empty() {
                entries.push((state, 1.0));
                kept.push(0);
            }
            matrix.push_row(&mut entries);
        }
        matrix.finish_state();
    }
    (matrix, kept)
}

/// A run was given up before its reset rule ended it.
pub(super) struct Endless;

/// The system under test. It can be reset to an initial state, and stepped.
pub(super) struct Sampler<'a> {
    /// All that it has shown.
    pub sample: Sample<'a>,
    truth: &'a Matrix,
    /// Among the entries of each row.
    outcomes: Lottery,
    /// Among the rows of each state.
    choices: Lottery,
    rng: Xoshiro256PlusPlus,
    longest_run: u64,
}

impl<'a> Sampler<'a> {
    pub fn new(truth: &'a Model, support: &'a Model, seed: u64, longest_run: u64) -> Self {
        let truth = &truth.transitions;
        let rows = (0..truth.row_count()).map(|row| truth.positions(row));
        Self {
            sample: Sample {
                support,
                counts: vec![0; truth.entry_count()],
                events: 0,
                runs: 0,
            },
            truth,
            outcomes: Lottery::new(truth.weights(), rows),
            choices: choices(truth, &vec![1.0; truth.row_count()]),
            rng: Xoshiro256PlusPlus::seed_from_u64(seed),
            longest_run,
        }
    }

    /// From now on, the rows of each state are chosen in proportion to these weights.
    pub fn steer(&mut self, weights: &[f64]) {
        self.choices = choices(self.truth, weights);
    }

    /// One run: takes a step from `start`, and another as long as `goes_on` says so of the last
    /// one. Returns the last state.
    #[inline]
    pub fn run(
        &mut self,
        start: StateId,
        mut goes_on: impl FnMut(StateId, StateId) -> bool,
    ) -> Result<StateId, Endless> {
        let (truth, is_chain) = (self.truth, self.truth.is_chain());
        let mut state = start;
        for steps in 1..=self.longest_run {
            let row = match is_chain {
                true => state.index(),
                false => self.choices.draw(truth.rows(state), &mut self.rng),
            };
            let taken = self.outcomes.draw(truth.positions(row), &mut self.rng);
            self.sample.counts[taken] += 1;
            let target = truth.targets()[taken];
            if !goes_on(state, target) {
                self.sample.events += steps;
                self.sample.runs += 1;
                return Ok(target);
            }
            state = target;
        }
        Err(Endless)
    }

    /// The learned model, with rates in a CTMC.
    ///
    /// No rule looks at the clock, so the time spent in a state is drawn here, all at once: a sum
    /// of exponential delays has a gamma distribution.
    pub fn learned(&mut self, smoothing: f64) -> Model {
        let sample = &self.sample;
        if sample.support.kind != ModelKind::Ctmc {
            return sample.model(smoothing);
        }
        let time_in = |row| {
            let delays = Gamma::new(sample.trials(row) as f64, self.truth.row_sum(row).recip());
            delays.map_or(0.0, |delays| self.rng.sample(delays))
        };
        let times: Vec<f64> = (0..self.truth.row_count()).map(time_in).collect();
        let mut model = sample.model_with_rates(smoothing, |row| match sample.trials(row) {
            0 => 1.0,
            jumps => jumps as f64 / times[row],
        });
        if let Some(counts) = &mut model.counts {
            counts.time_in_state = times;
        }
        model
    }
}

fn choices(matrix: &Matrix, weights: &[f64]) -> Lottery {
    Lottery::new(weights, matrix.states().map(|state| matrix.rows(state)))
}

/// Weighted draws within consecutive groups. For each member, it holds the share of its group up
/// to and including it, times 2^64.
struct Lottery(Vec<u64>);

impl Lottery {
    fn new(weights: &[f64], groups: impl Iterator<Item = Range<usize>>) -> Self {
        let thresholds = |group: Range<usize>| {
            let (total, mut so_far) = (weights[group.clone()].iter().sum::<f64>(), 0.0);
            weights[group].iter().map(move |weight| {
                so_far += weight;
                (so_far / total * u64::MAX as f64) as u64
            })
        };
        Self(groups.flat_map(thresholds).collect())
    }

    #[inline]
    fn draw(&self, group: Range<usize>, rng: &mut impl Rng) -> usize {
        let point = rng.next_u64();
        // The last member takes whatever rounding leaves over.
        let others = &self.0[group.start..group.end - 1];
        group.start + others.partition_point(|&threshold| threshold <= point)
    }
}
