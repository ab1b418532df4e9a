//! Models that the counts allow about as well as the learned one.

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use rustc_hash::FxHashMap;

use crate::ids::{Id, InputId, ModelKind, OutputId, StateId};
use crate::model::{Counts, Initial, Model, Outputs};
use crate::sparse::Matrix;

/// A row with this many counts is taken to have shown all its successors. A leak from such rows
/// would make every unbounded property unknown.
const WELL_TRIED: u64 = 32;
/// A dead end is taken for a true end if so many cuts in one state have less chance than this.
const COINCIDENCE: f64 = 0.01;

/// A learned model, with what its counts say about each part.
pub(super) struct Redrawer<'a> {
    pub model: &'a Model,
    pub counts: &'a Counts,
    outputs: &'a Outputs,
    pub traces: f64,
    pub steps: f64,
    /// The steps in a unit of time, in a CTMC.
    pub mean_rate: f64,
    pub has_cut_traces: bool,
    /// How often a trace showed a symbol that no other did, or was cut where nothing is known.
    pub novelties: f64,
    /// The dead ends that the system may well leave.
    is_unknown: Vec<bool>,
    /// The states of each output that traces were seen to leave.
    alike: Vec<Vec<StateId>>,
    /// For each output, its inputs with their rows in those states.
    alike_rows: Vec<Vec<(Option<InputId>, Vec<usize>)>>,
    /// By the logarithm of a row's count: the chance that its next step goes somewhere new.
    surprise: Vec<f64>,
    /// The model without what checking does not need.
    template: Model,
}

impl<'a> Redrawer<'a> {
    pub(super) fn new(model: &'a Model) -> Option<Self> {
        let (counts, outputs, matrix) = (
            model.counts.as_ref()?,
            model.outputs.as_ref()?,
            &model.transitions,
        );
        let mut arrivals = vec![0; model.state_count()];
        let mut departures = vec![0; model.state_count()];
        for (state, count) in model.initial.states().iter().zip(&counts.initial) {
            arrivals[state.index()] += count;
        }
        let mut alike = vec![Vec::new(); outputs.names.len()];
        let mut rows = FxHashMap::<(OutputId, Option<InputId>), Vec<usize>>::default();
        let mut singles_and_tries = vec![(0.5, 1.0); WELL_TRIED.ilog2() as usize];
        for state in matrix.states().filter(|&state| !is_terminal(model, state)) {
            let output = outputs.of_state[state.index()];
            alike[output.index()].push(state);
            for (target, count) in steps_from(model, counts, state) {
                arrivals[target.index()] += count;
                departures[state.index()] += count;
            }
            for row in matrix.rows(state) {
                rows.entry((output, input_of(model, row)))
                    .or_default()
                    .push(row);
                let seen = &counts.of_entry[matrix.positions(row)];
                if let tries @ 2..WELL_TRIED = seen.iter().sum() {
                    let (singles, all) = &mut singles_and_tries[tries.ilog2() as usize];
                    *singles += seen.iter().filter(|&&count| count == 1).count() as f64;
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

        let steps = departures.iter().sum::<u64>() as f64;
        // The loop of a true end counts its arrivals. Any other count is of steps that were seen.
        let looping = matrix
            .states()
            .filter(|&state| is_terminal(model, state))
            .map(|state| {
                let count = counts.of_entry[matrix.state_positions(state).start];
                if count == arrivals[state.index()] {
                    0
                } else {
                    count
                }
            });
        let steps_in_place = looping.sum::<u64>() as f64;
        let going_on = alike
            .iter()
            .flatten()
            .map(|state| arrivals[state.index()])
            .sum::<u64>() as f64;
        let cut_chance = (1.0 - steps / going_on.max(1.0)).max(0.0);
        let is_unknown = matrix
            .states()
            .map(|state| {
                let is_dead_end = counts.of_entry[matrix.state_positions(state)]
                    .iter()
                    .all(|&count| count == 0);
                // With no cut anywhere else, the traces were cut by length, and that proves nothing.
                is_dead_end
                    && (cut_chance == 0.0
                        || cut_chance.powf(arrivals[state.index()] as f64 - 1.0) >= COINCIDENCE)
            })
            .collect_vec();
        let stranded: u64 = arrivals
            .iter()
            .zip(&is_unknown)
            .filter(|(_, unknown)| **unknown)
            .map(|(count, _)| count)
            .sum();
        let mut shown = vec![0; outputs.names.len()];
        outputs
            .of_state
            .iter()
            .zip(&arrivals)
            .for_each(|(output, count)| shown[output.index()] += count);
        let time: f64 = alike
            .iter()
            .flatten()
            .filter_map(|state| counts.time_in_state.get(state.index()))
            .sum();

        let mut template = Model {
            inputs: None,
            outputs: None,
            counts: None,
            ..model.clone()
        };
        template.transitions = Matrix::default();
        Some(Self {
            model,
            counts,
            outputs,
            traces: counts.initial.iter().sum::<u64>().max(1) as f64,
            steps: steps + steps_in_place,
            mean_rate: if time > 0.0 { steps / time } else { 1.0 },
            has_cut_traces: cut_chance > 0.0 || stranded > 0 || steps_in_place > 0.0,
            novelties: (shown.iter().filter(|&&count| count == 1).count() as u64 + stranded) as f64,
            is_unknown,
            alike,
            alike_rows,
            surprise: singles_and_tries
                .into_iter()
                .map(|(singles, tries)| singles / tries)
                .collect(),
            template,
        })
    }

    /// The model with other transitions, whose rows stand for these rows of the learned one.
    pub(super) fn with_transitions(&self, transitions: Matrix, origins: Option<&[usize]>) -> Model {
        let mut model = Model {
            transitions,
            ..self.template.clone()
        };
        let rewards = model
            .rewards
            .iter_mut()
            .flat_map(|structure| &mut structure.values);
        for (rewards, origins) in rewards
            .filter(|it| !it.of_row.is_empty())
            .zip(origins.into_iter().cycle())
        {
            rewards.of_row = origins.iter().map(|&row| rewards.of_row[row]).collect();
        }
        model
    }

    /// One of the models, which depends on its number alone.
    pub(super) fn draw(&self, number: u64) -> Model {
        let rng = &mut Random::seed_from_u64(number);
        let learned = &self.model.transitions;
        let (mut matrix, mut origins, mut entries) = (Matrix::default(), Vec::new(), Vec::new());
        for state in learned.states() {
            if is_terminal(self.model, state) {
                let row = learned.rows(state).start;
                let way_on = self.is_unknown[state.index()]
                    .then(|| (self.any_state(rng), self.unit_weight()));
                matrix.push_row(&mut [way_on.unwrap_or((state, learned.row_sum(row)))]);
                origins.push(row);
            } else {
                let output = self.outputs.of_state[state.index()];
                for row in learned.rows(state).chain(self.untried_rows(state, rng)) {
                    self.draw_row(output, row, rng, &mut entries);
                    matrix.push_row(&mut entries);
                    origins.push(row);
                }
            }
            matrix.finish_state();
        }
        let mut model = self.with_transitions(matrix, Some(&origins));
        if let Initial::Distribution(first) = &mut model.initial {
            first
                .iter_mut()
                .zip(&self.counts.initial)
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
        let seen = &self.counts.of_entry[matrix.positions(row)];
        entries.clear();
        for ((target, weight), &count) in matrix.entries(row).zip(seen) {
            entries.push((
                self.perhaps_redirected(target, count, rng),
                weight * noise(count, rng),
            ));
        }
        // The estimate of Good and Turing, from rows with about as many tries.
        if let tries @ 1..WELL_TRIED = seen.iter().sum::<u64>()
            && rng.random::<f64>() < self.surprise[tries.ilog2() as usize] * (tries + 1) as f64
        {
            entries.push((
                self.new_successor(output, row, rng),
                matrix.row_sum(row) / tries as f64 * noise(1, rng),
            ));
        }
        if self.model.kind != ModelKind::Ctmc {
            normalise(entries);
        }
    }

    /// A transition that was seldom taken may lead to another state that looks the same.
    fn perhaps_redirected(&self, target: StateId, count: u64, rng: &mut Random) -> StateId {
        let is_doubted = count < WELL_TRIED && rng.random_range(0..(count + 1).pow(2)) == 0;
        let others = &self.alike[self.outputs.of_state[target.index()].index()];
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
        let offered = &self.alike_rows[self.outputs.of_state[state.index()].index()];
        let tried = matrix.rows(state).len();
        if tried == offered.len() {
            return Vec::new();
        }
        let tries: u64 = self.counts.of_entry[matrix.state_positions(state)]
            .iter()
            .sum();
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

    fn unit_weight(&self) -> f64 {
        if self.model.kind == ModelKind::Ctmc {
            self.mean_rate
        } else {
            1.0
        }
    }
}

/// The target and the count of each step that traces took from a state.
fn steps_from(
    model: &Model,
    counts: &Counts,
    state: StateId,
) -> impl Iterator<Item = (StateId, u64)> {
    let matrix = &model.transitions;
    let end = model
        .outputs
        .as_ref()
        .and_then(|outputs| outputs.end.as_ref());
    // Each row of an MDP repeats the count of the end.
    let first_row = matrix.positions(matrix.rows(state).start);
    let is_repeat = move |position: &usize| {
        !first_row.contains(position)
            && end.is_some_and(|end| end.states.contains(matrix.targets()[*position].index()))
    };
    let positions = matrix
        .state_positions(state)
        .filter(move |position| !is_repeat(position));
    positions.map(|position| (matrix.targets()[position], counts.of_entry[position]))
}

fn input_of(model: &Model, row: usize) -> Option<InputId> {
    model.inputs.as_ref()?.of_row[row]
}

/// Whether a state has nothing but the loop of an end or a dead end.
pub(super) fn is_terminal(model: &Model, state: StateId) -> bool {
    model.is_absorbing(state) && input_of(model, model.transitions.rows(state).start).is_none()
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
