//! The step of a chain or an MDP, laid out to be repeated.
//!
//! States are taken in *slices*. A *layer* has one row from each state of a slice, and is cut into
//! *columns* with at most one entry for each row, so that their sums proceed side by side. Where
//! neighbouring states move to neighbouring targets, as they do in a good
//! [`Layout`](super::Layout), a column reads one *stretch* of the vector.

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{Horizon, exit_rate, greater, leaving, lesser};
use crate::ids::{Id, StateId};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// The states of a slice.
const LANES: usize = 8;

/// A stretch with fewer entries costs more than gathering them does.
const LEAST_IN_STRETCH: usize = 3;

/// The slices that one thread takes at a time, and the fewest that are worth a second thread.
const SLICES_A_TASK: usize = 2048;
const LEAST_PARALLEL: usize = 16_384;

/// A number for each state of a slice.
type Lanes = [f64; LANES];

#[derive(Default)]
pub(super) struct Kernel {
    slice_count: usize,
    /// For each layer, and after the last: where it starts among the stretches and the gathers.
    starts: Vec<[u32; 2]>,
    /// Columns whose targets follow one another, each with the first and the place of its weights.
    stretches: Vec<(u32, u32)>,
    /// The other columns, each with its targets and the place of its weights.
    gathers: Vec<([u32; LANES], u32)>,
    /// Weights and gains, each kept once. A large step waits for memory, and most models have few.
    numbers: Vec<Lanes>,
    /// A chain has none, and one layer a slice.
    choices: Option<Choices>,
}

struct Choices {
    optimum: Optimum,
    /// For each slice, and after the last: its first layer.
    starts: Vec<u32>,
    /// For each layer: the place of its gains.
    gains: Vec<u32>,
}

impl Kernel {
    /// The step of a chain, which is uniformised at `rate` where time is continuous.
    pub fn new(matrix: &Matrix, horizon: Horizon, rate: f64) -> Self {
        let mut builder = Builder::new(matrix);
        for first in (0..matrix.state_count()).step_by(LANES) {
            for (lane, state) in slice(matrix, first) {
                match horizon {
                    Horizon::Steps(_) => builder.add_row(lane, state.index()),
                    Horizon::Time(_) => builder.add_uniformised(lane, state, rate),
                }
            }
            builder.finish_layer();
        }
        builder.finish(None)
    }

    /// The best step of an MDP, in which each row adds its gain, unless `gains` is empty.
    pub fn with_choices(matrix: &Matrix, gains: &[f64], optimum: Optimum) -> Self {
        let never_chosen = match optimum {
            Optimum::Min => f64::INFINITY,
            Optimum::Max => f64::NEG_INFINITY,
        };
        let mut builder = Builder::new(matrix);
        let mut choices = Choices {
            optimum,
            starts: vec![0],
            gains: Vec::new(),
        };
        for first in (0..matrix.state_count()).step_by(LANES) {
            let counts = slice(matrix, first).map(|(_, state)| matrix.rows(state).len());
            for choice in 0..counts.fold(1, usize::max) {
                let mut added = [0.0; LANES];
                for (lane, state) in slice(matrix, first) {
                    added[lane] = never_chosen;
                    if let Some(row) = matrix.rows(state).nth(choice) {
                        builder.add_row(lane, row);
                        added[lane] = gains.get(row).copied().unwrap_or(0.0);
                    }
                }
                builder.finish_layer();
                choices.gains.push(intern(&mut builder.numbers, &added));
            }
            choices.starts.push(choices.gains.len() as u32);
        }
        builder.finish(Some(choices))
    }

    /// `values`, padded to the length on which the kernel works.
    pub fn vector(&self, values: &[f64]) -> Vec<f64> {
        let mut padded = values.to_vec();
        padded.resize(self.slice_count * LANES, 0.0);
        padded
    }

    /// Replaces `values` by their expectation after one step, and leaves the old ones in `before`.
    pub fn step(&self, values: &mut Vec<f64>, before: &mut Vec<f64>) {
        std::mem::swap(values, before);
        let (values, slices) = (&before[..], values.as_chunks_mut().0);
        if slices.len() < LEAST_PARALLEL {
            return self.step_from(0, values, slices);
        }
        let tasks = slices.par_chunks_mut(SLICES_A_TASK).enumerate();
        tasks.for_each(|(task, slices)| self.step_from(task * SLICES_A_TASK, values, slices));
    }

    fn step_from(&self, first_slice: usize, values: &[f64], slices: &mut [Lanes]) {
        let slices = (first_slice..).zip(slices);
        let Some(choices) = &self.choices else {
            return slices
                .for_each(|(layer, sums)| *sums = self.add_layer([0.0; LANES], layer, values));
        };
        match choices.optimum {
            Optimum::Min => {
                slices.for_each(|(at, best)| *best = self.choose(choices, at, values, lesser))
            }
            Optimum::Max => {
                slices.for_each(|(at, best)| *best = self.choose(choices, at, values, greater))
            }
        }
    }

    #[inline(always)]
    fn choose(
        &self,
        choices: &Choices,
        slice: usize,
        values: &[f64],
        better: impl Fn(f64, f64) -> f64,
    ) -> Lanes {
        let [first, end] = [slice, slice + 1].map(|at| choices.starts[at] as usize);
        let gains = |layer: usize| self.numbers[choices.gains[layer] as usize];
        let mut best = self.add_layer(gains(first), first, values);
        for layer in first + 1..end {
            let other = self.add_layer(gains(layer), layer, values);
            for lane in 0..LANES {
                best[lane] = better(best[lane], other[lane]);
            }
        }
        best
    }

    /// Adds the products of a layer's rows and `values` to `sums`.
    #[inline(always)]
    fn add_layer(&self, mut sums: Lanes, layer: usize, values: &[f64]) -> Lanes {
        // No target is past the end, but saying so spares each entry a branch.
        let Some(last) = values.len().checked_sub(1) else {
            return sums;
        };
        let (start, end) = (self.starts[layer], self.starts[layer + 1]);
        for &(first, place) in &self.stretches[start[0] as usize..end[0] as usize] {
            let weights = &self.numbers[place as usize];
            let stretch = &values[first as usize..first as usize + LANES];
            for lane in 0..LANES {
                sums[lane] += weights[lane] * stretch[lane];
            }
        }
        for (targets, place) in &self.gathers[start[1] as usize..end[1] as usize] {
            let weights = &self.numbers[*place as usize];
            for lane in 0..LANES {
                sums[lane] += weights[lane] * values[last.min(targets[lane] as usize)];
            }
        }
        sums
    }
}

/// The lanes and states of the slice that starts at `first`.
fn slice(matrix: &Matrix, first: usize) -> impl Iterator<Item = (usize, StateId)> {
    let states = (first..matrix.state_count()).take(LANES);
    states.map(StateId::new).enumerate()
}

type Distinct = IndexSet<[u64; LANES], FxBuildHasher>;

fn intern(distinct: &mut Distinct, numbers: &Lanes) -> u32 {
    distinct.insert_full(numbers.map(f64::to_bits)).0 as u32
}

struct Entry {
    lane: usize,
    target: u32,
    chance: f64,
}

impl Entry {
    /// The first target of a stretch that holds this entry. It wraps where there is none.
    fn stretch(&self) -> u32 {
        self.target.wrapping_sub(self.lane as u32)
    }
}

struct Builder<'a> {
    matrix: &'a Matrix,
    kernel: Kernel,
    numbers: Distinct,
    /// Those of the layer at hand.
    entries: Vec<Entry>,
    /// Those of its stretches, then those of its gathers.
    weights: Vec<Lanes>,
}

impl<'a> Builder<'a> {
    fn new(matrix: &'a Matrix) -> Self {
        Self {
            matrix,
            kernel: Kernel {
                slice_count: matrix.state_count().div_ceil(LANES),
                starts: vec![[0; 2]],
                ..Kernel::default()
            },
            numbers: Distinct::default(),
            entries: Vec::new(),
            weights: Vec::new(),
        }
    }

    fn add_row(&mut self, lane: usize, row: usize) {
        self.add(lane, self.matrix.entries(row), self.matrix.row_sum(row));
    }

    fn add_uniformised(&mut self, lane: usize, state: StateId, rate: f64) {
        let staying = (state, rate - exit_rate(self.matrix, state));
        let moves = leaving(self.matrix, state, state.index());
        self.add(lane, moves.chain([staying]), rate);
    }

    fn add(&mut self, lane: usize, entries: impl Iterator<Item = (StateId, f64)>, total: f64) {
        self.entries.extend(entries.map(|(target, weight)| Entry {
            lane,
            target: target.0,
            chance: weight / total,
        }));
    }

    /// Cuts the rows that were added since the last call into columns.
    fn finish_layer(&mut self) {
        let Self {
            kernel, weights, ..
        } = self;
        let [first_stretch, first_gather] = [kernel.stretches.len(), kernel.gathers.len()];
        self.entries.sort_by_key(Entry::stretch);
        let alike = || self.entries.chunk_by(|a, b| a.stretch() == b.stretch());
        let size = self.matrix.state_count();
        let is_stretch = |alike: &&[Entry]| {
            alike.len() >= LEAST_IN_STRETCH && alike[0].stretch() as usize + LANES <= size
        };
        for entries in alike().filter(is_stretch) {
            let mut column = [0.0; LANES];
            entries.iter().for_each(|it| column[it.lane] = it.chance);
            kernel.stretches.push((entries[0].stretch(), 0));
            weights.push(column);
        }
        let (stretch_count, mut lengths) = (weights.len(), [0; LANES]);
        for entry in alike().filter(|entries| !is_stretch(entries)).flatten() {
            let column = lengths[entry.lane];
            if stretch_count + column == weights.len() {
                kernel.gathers.push(([entry.target; LANES], 0));
                weights.push([0.0; LANES]);
            }
            kernel.gathers[first_gather + column].0[entry.lane] = entry.target;
            weights[stretch_count + column][entry.lane] = entry.chance;
            lengths[entry.lane] += 1;
        }
        (0..LANES).for_each(|lane| make_whole(weights, lane));

        let of_stretches = kernel.stretches[first_stretch..]
            .iter_mut()
            .map(|it| &mut it.1);
        let of_gathers = kernel.gathers[first_gather..]
            .iter_mut()
            .map(|it| &mut it.1);
        for (place, column) in of_stretches.chain(of_gathers).zip(weights.drain(..)) {
            *place = intern(&mut self.numbers, &column);
        }
        let ends = [kernel.stretches.len(), kernel.gathers.len()];
        kernel
            .starts
            .push(ends.map(|end| u32::try_from(end).expect("so many columns fit in no memory")));
        self.entries.clear();
    }

    fn finish(self, choices: Option<Choices>) -> Kernel {
        let numbers = self
            .numbers
            .into_iter()
            .map(|bits| bits.map(f64::from_bits));
        Kernel {
            numbers: numbers.collect(),
            choices,
            ..self.kernel
        }
    }
}

/// Adjusts the largest chance of a lane's row, if it has one, so that their rounded sum is 1 or
/// else just above it. Then a probability of 1 never shrinks.
fn make_whole(columns: &mut [Lanes], lane: usize) {
    let missing = |columns: &[Lanes]| 1.0 - columns.iter().map(|it| it[lane]).sum::<f64>();
    if matches!(missing(columns), 0.0 | 1.0) {
        return;
    }
    let by_chance = |&a: &usize, &b: &usize| columns[a][lane].total_cmp(&columns[b][lane]);
    let largest = (0..columns.len()).max_by(by_chance).unwrap_or(0);
    columns[largest][lane] += missing(columns);
    while missing(columns) > 0.0 {
        columns[largest][lane] += missing(columns);
    }
}
