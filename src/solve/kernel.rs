//! The step of a chain, laid out for repeated products with a vector.

use indexmap::IndexSet;
use rayon::prelude::*;
use rustc_hash::FxBuildHasher;

use super::{Horizon, exit_rate, leaving};
use crate::ids::{Id, StateId};
use crate::sparse::Matrix;

/// Rows are padded to equal length in slices of this many, and interleaved, so that their sums
/// proceed side by side and short rows cost no mispredicted branch each.
const LANES: usize = 8;

/// The slices that one thread takes at a time.
const SLICES_A_TASK: usize = 2048;

/// The probabilities of one step from `state`: the uniformised ones where time is continuous.
///
/// The largest comes last, and is set so that they sum to exactly 1. That keeps constants constant.
fn step_from(
    matrix: &Matrix,
    state: StateId,
    horizon: Horizon,
    rate: f64,
    entries: &mut Vec<(StateId, f64)>,
) {
    let row = state.index();
    entries.clear();
    let total = match horizon {
        Horizon::Steps(_) => {
            entries.extend(matrix.entries(row));
            matrix.row_sum(row)
        }
        Horizon::Time(_) => {
            entries.extend(leaving(matrix, state, row));
            entries.push((state, rate - exit_rate(matrix, state)));
            rate
        }
    };
    entries.iter_mut().for_each(|entry| entry.1 /= total);
    let last = entries.len() - 1;
    let largest = (0..=last).max_by(|&a, &b| entries[a].1.total_cmp(&entries[b].1));
    entries.swap(largest.unwrap_or(last), last);
    entries[last].1 = 1.0 - entries[..last].iter().map(|entry| entry.1).sum::<f64>();
}

pub(super) struct Kernel {
    starts: Vec<usize>,
    targets: Vec<[u32; LANES]>,
    weights: Weights,
}

/// A large product waits for memory, and most models have few distinct weights.
enum Weights {
    Plain(Vec<[f64; LANES]>),
    Coded(Vec<[u8; LANES]>, Box<[f64; 256]>),
}

impl Weights {
    /// Appends columns. `codes` holds the bits of the weights in the table.
    fn extend(&mut self, columns: &[[f64; LANES]], codes: &mut IndexSet<u64, FxBuildHasher>) {
        if let Self::Coded(coded, table) = self {
            let kept = coded.len();
            coded.extend(columns.iter().map(|column| {
                column.map(|weight| {
                    let code = codes.insert_full(weight.to_bits()).0;
                    table
                        .get_mut(code)
                        .into_iter()
                        .for_each(|entry| *entry = weight);
                    code as u8
                })
            }));
            if codes.len() > table.len() {
                let decode = |column: &[u8; LANES]| column.map(|code| table[usize::from(code)]);
                *self = Self::Plain(coded[..kept].iter().map(decode).collect());
            }
        }
        if let Self::Plain(plain) = self {
            plain.extend_from_slice(columns);
        }
    }
}

impl Kernel {
    pub fn new(matrix: &Matrix, horizon: Horizon, rate: f64) -> Self {
        let mut kernel = Self {
            starts: vec![0],
            targets: Vec::new(),
            weights: match matrix.state_count() > LANES * SLICES_A_TASK {
                true => Weights::Coded(Vec::new(), Box::new([0.0; 256])),
                false => Weights::Plain(Vec::new()),
            },
        };
        let (mut entries, mut columns, mut codes) = (Vec::new(), Vec::new(), IndexSet::default());
        for first in (0..matrix.state_count()).step_by(LANES) {
            let start = kernel.targets.len();
            columns.clear();
            for (lane, state) in (first..matrix.state_count()).take(LANES).enumerate() {
                step_from(matrix, StateId::new(state), horizon, rate, &mut entries);
                columns.resize(columns.len().max(entries.len()), [0.0; LANES]);
                kernel
                    .targets
                    .resize(start + columns.len(), [first as u32; LANES]);
                for (column, (target, weight)) in entries.iter().enumerate() {
                    kernel.targets[start + column][lane] = target.0;
                    columns[column][lane] = *weight;
                }
            }
            kernel.weights.extend(&columns, &mut codes);
            kernel.starts.push(kernel.targets.len());
        }
        kernel
    }

    /// `values`, padded to the length on which the kernel works.
    pub fn vector(&self, values: &[f64]) -> Vec<f64> {
        let mut padded = values.to_vec();
        padded.resize((self.starts.len() - 1) * LANES, 0.0);
        padded
    }

    /// Replaces `values` by their expectation after one step, and leaves the old ones in `before`.
    pub fn step(&self, values: &mut Vec<f64>, before: &mut Vec<f64>) {
        std::mem::swap(values, before);
        let (values, slices) = (&before[..], values.as_chunks_mut().0);
        if slices.len() <= SLICES_A_TASK {
            return self.apply_from(0, values, slices);
        }
        let tasks = slices.par_chunks_mut(SLICES_A_TASK).enumerate();
        tasks.for_each(|(task, slices)| self.apply_from(task * SLICES_A_TASK, values, slices));
    }

    fn apply_from(&self, first: usize, values: &[f64], slices: &mut [[f64; LANES]]) {
        match &self.weights {
            Weights::Plain(weights) => self.multiply(first, values, slices, weights, |w| w),
            Weights::Coded(codes, table) => {
                self.multiply(first, values, slices, codes, |code| {
                    table[usize::from(code)]
                });
            }
        }
    }

    fn multiply<W: Copy>(
        &self,
        first: usize,
        values: &[f64],
        slices: &mut [[f64; LANES]],
        weights: &[[W; LANES]],
        decode: impl Fn(W) -> f64,
    ) {
        // No target is past the end, but saying so spares each entry a branch.
        let Some(last) = values.len().checked_sub(1) else {
            return;
        };
        for (results, ends) in slices.iter_mut().zip(self.starts[first..].windows(2)) {
            let columns = ends[0]..ends[1];
            let mut sums = [0.0; LANES];
            for (targets, weights) in self.targets[columns.clone()].iter().zip(&weights[columns]) {
                for lane in 0..LANES {
                    sums[lane] += decode(weights[lane]) * values[last.min(targets[lane] as usize)];
                }
            }
            *results = sums;
        }
    }
}
