//! Models that the counts allow about as well as the learned one.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rustc_hash::FxHashMap;

use super::tally::{Tally, input_of, is_terminal};
use crate::ids::{Id, InputId, ModelKind, OutputId, StateId};
use crate::model::{Initial, Model};
use crate::sparse::Matrix;

/// A row with this many counts is taken to have shown all its successors. A leak from such rows
/// would make every unbounded property unknown.
const WELL_TRIED: u64 = 32;

/// Draws models around a learned one.
pub(super) struct Redrawer<'a> {
    tally: &'a Tally<'a>,
    model: &'a Model,
    /// The states of each output that traces were seen to leave.
    alike: Vec<Vec<StateId>>,
    /// For each output, its inputs with their rows in those states.
    alike_rows: Vec<Vec<(Option<InputId>, Vec<usize>)>>,
    /// By the logarithm of a row's count: the chance that its next step goes somewhere new.
    surprise: Vec<f64>,
}

impl<'a> Redrawer<'a> {
    pub(super) fn new(tally: &'a Tally<'a>) -> Self {
        let Tally { model, outputs, .. } = *tally;
        let matrix = &model.transitions;
        let mut alike = vec![Vec::new(); outputs.names.len()];
        let mut rows = FxHashMap::<(OutputId, Option<InputId>), Vec<usize>>::default();
        let mut singles_and_tries = vec![(0.5, 1.0); WELL_TRIED.ilog2() as usize];
        for state in matrix.states().filter(|&state| !is_terminal(model, state)) {
            let output = outputs.of_state[state.index()];
            alike[output.index()].push(state);
            for row in matrix.rows(state) {
                rows.entry((output, input_of(model, row)))
                    .or_default()
                    .push(row);
                if let tries @ 2..WELL_TRIED = tally.tries(row) {
                    let (singles, all) = &mut singles_and_tries[tries.ilog2() as usize];
                    let is_single = |&at: &usize| tally.counts.of_entry[at] == 1;
                    *singles += tally.outcomes(row).filter(is_single).count() as f64;
                    *all += tries as f64;
                }
            }
        }
        // A single try is always new, so it goes by the next size up.
        singles_and_tries[0] = singles_and_tries[1];
        let mut alike_rows = vec![Vec::new(); outputs.names.len()];
        for ((output, input), rows) in rows.into_iter().sorted_unstable() {
            alike_rows[output.index()].push((input, rows));
        }
        let surprise = singles_and_tries.iter().map(|(singles, all)| singles / all);
        Self {
            tally,
            model,
            alike,
            alike_rows,
            surprise: surprise.collect(),
        }
    }

    /// One of the models, which depends on its number alone.
    pub(super) fn draw(&self, number: u64) -> Model {
        let rng = &mut Random::seed_from_u64(number);
        let learned = &self.model.transitions;
        let (mut matrix, mut origins, mut entries) = (Matrix::default(), Vec::new(), Vec::new());
        for state in learned.states() {
            if is_terminal(self.model, state) {
                let row = learned.rows(state).start;
                let way_on = self.tally.is_unknown[state.index()]
                    .then(|| (self.any_state(rng), self.tally.mean_rate));
                matrix.push_row(&mut [way_on.unwrap_or((state, learned.row_sum(row)))]);
                origins.push(row);
            } else {
                let output = self.tally.outputs.of_state[state.index()];
                for row in learned.rows(state).chain(self.untried_rows(state, rng)) {
                    self.draw_row(output, row, rng, &mut entries);
                    matrix.push_row(&mut entries);
                    origins.push(row);
                }
            }
            matrix.finish_state();
        }
        let mut model = self.tally.with_transitions(matrix);
        let rewards = model.rewards.iter_mut().flat_map(|it| &mut it.values);
        for rewards in rewards.filter(|it| !it.of_row.is_empty()) {
            rewards.of_row = origins.iter().map(|&row| rewards.of_row[row]).collect();
        }
        if let Initial::Distribution(first) = &mut model.initial {
            first
                .iter_mut()
                .zip(&self.tally.counts.initial)
                .for_each(|((_, weight), &count)| *weight *= noise(count, rng));
            normalise(first);
        }
        model
    }

    /// A draw from the row's posterior: Dirichlet for probabilities, and gamma for rates.
    fn draw_row(
        &self,
        output: OutputId,
        row: usize,
        rng: &mut Random,
        entries: &mut Vec<(StateId, f64)>,
    ) {
        let matrix = &self.model.transitions;
        let seen = &self.tally.counts.of_entry[matrix.positions(row)];
        entries.clear();
        for ((target, weight), &count) in matrix.entries(row).zip(seen) {
            entries.push((
                self.perhaps_redirected(target, count, rng),
                weight * noise(count, rng),
            ));
        }
        // The estimate of Good and Turing, from rows with about as many tries.
        if let tries @ 1..WELL_TRIED = self.tally.tries(row)
            && rng.random::<f64>() < self.surprise[tries.ilog2() as usize] * (tries + 1) as f64
        {
            let weight: f64 = self
                .tally
                .outcomes(row)
                .map(|at| matrix.weights()[at])
                .sum();
            entries.push((
                self.new_successor(output, row, rng),
                weight / tries as f64 * noise(1, rng),
            ));
        }
        if self.model.kind != ModelKind::Ctmc {
            normalise(entries);
        }
    }

    /// A transition that was seldom taken may lead to another state that looks the same.
    fn perhaps_redirected(&self, target: StateId, count: u64, rng: &mut Random) -> StateId {
        let is_doubted = count < WELL_TRIED && rng.random_range(0..(count + 1).pow(2)) == 0;
        let others = &self.alike[self.tally.outputs.of_state[target.index()].index()];
        let other = (is_doubted && !is_terminal(self.model, target)).then(|| others.choose(rng));
        other.flatten().copied().unwrap_or(target)
    }

    /// Where a row that looks the same leads or, if there is none, any state.
    fn new_successor(&self, output: OutputId, row: usize, rng: &mut Random) -> StateId {
        let input = input_of(self.model, row);
        let alike = self.alike_rows[output.index()]
            .iter()
            .find(|(known, _)| *known == input);
        let other = alike
            .filter(|(_, rows)| rows.len() > 1)
            .and_then(|(_, rows)| rows.choose(rng));
        let target = other.and_then(|&other| self.model.transitions.row_targets(other).choose(rng));
        target.copied().unwrap_or_else(|| self.any_state(rng))
    }

    /// Rows of states that look the same, for inputs that chance alone may have left untried here.
    fn untried_rows(&self, state: StateId, rng: &mut Random) -> Vec<usize> {
        let matrix = &self.model.transitions;
        let offered = &self.alike_rows[self.tally.outputs.of_state[state.index()].index()];
        let tried = matrix.rows(state).len();
        if tried == offered.len() {
            return Vec::new();
        }
        // Where every trace ended, those ends are the evidence that no input is on offer.
        let tries = match matrix.rows(state).map(|row| self.tally.tries(row)).sum() {
            0 => self.tally.counts.of_entry[matrix.state_positions(state).start],
            tries => tries,
        };
        let missed = (tried as f64 / (tried + 1) as f64).powf(tries as f64);
        let untried = offered.iter().filter(|(input, _)| {
            matrix
                .rows(state)
                .all(|row| input_of(self.model, row) != *input)
        });
        untried
            .filter_map(|(_, rows)| rng.random_bool(missed).then(|| rows.choose(rng).copied())?)
            .collect()
    }

    fn any_state(&self, rng: &mut Random) -> StateId {
        StateId(rng.random_range(0..self.model.state_count() as u32))
    }
}

/// A factor with mean 1 and the relative variance of a count.
fn noise(count: u64, rng: &mut Random) -> f64 {
    let shape = count.max(1) as f64;
    rng.sample(Gamma::new(shape, 1.0 / shape).expect("the shape is positive"))
        .max(f64::MIN_POSITIVE)
}

pub(super) fn normalise(entries: &mut [(StateId, f64)]) {
    let sum: f64 = entries.iter().map(|&(_, weight)| weight).sum();
    entries.iter_mut().for_each(|(_, weight)| *weight /= sum);
}
