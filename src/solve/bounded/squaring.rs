//! Reaches a far horizon in a small chain by squaring its dense matrix.
//!
//! Nothing is subtracted, and each square has its rows scaled back to a sum of 1, so rounding
//! errors do not double with the horizon.

use rayon::prelude::*;

use super::Measure;
use super::mixture::Mixture;
use super::transient::Transient;
use crate::ids::Id;
use crate::solve::Horizon;
use crate::solve::kernel::Kernel;
use crate::solve::race::pass_work;

/// Two dense matrices of this size take 256 MB.
const MOST_STATES: usize = 4000;

/// The terms of the first slice of time, in which one step is expected at most. The chance of more
/// is under 1e-80.
const TERMS: u64 = 60;

/// Keeps the error of cutting off those terms, in all slices together, under 1e-50.
const MOST_STEPS: f64 = 1e30;

/// The rows that share each pass over the matrix.
const ROWS_A_TASK: usize = 16;

/// What happens over some stretch: where the chain goes, and what it earns on the way.
struct Stretch {
    /// Row by row.
    chances: Vec<f64>,
    earned: Vec<f64>,
}

impl Transient<'_> {
    /// The work of [`Self::by_squaring`], in entries of a sparse product.
    pub fn squaring_work(&self, steps: f64) -> f64 {
        let size = self.matrix.state_count();
        if size > MOST_STATES || steps > MOST_STEPS {
            return f64::INFINITY;
        }
        let size = size as f64;
        size.powi(3) / 3.0 * (steps + 2.0).log2() + TERMS as f64 * size * pass_work(self.matrix)
    }

    /// The wanted values of a chain.
    pub fn by_squaring(&self, rate: f64) -> Vec<f64> {
        let (slice, mut count, halvings) = match self.horizon {
            Horizon::Steps(steps) => (Horizon::Steps(1), steps, 0),
            Horizon::Time(time) => {
                let halvings = (rate.log2() + time.log2()).ceil().max(0.0) as u32;
                let length = (0..halvings).fold(time, |length, _| length / 2.0);
                (Horizon::Time(length), 1, halvings)
            }
        };
        let mut stretch = self.first_stretch(slice, rate);
        (0..halvings).for_each(|_| stretch = stretch.doubled());
        let mut results = match self.measure {
            Measure::AtEnd => self.values.to_vec(),
            Measure::Sum => vec![0.0; self.values.len()],
        };
        while count > 0 {
            if count % 2 == 1 {
                results = stretch.followed_by(&results);
            }
            count /= 2;
            if count > 0 {
                stretch = stretch.doubled();
            }
        }
        self.wanted.iter().map(|&state| results[state]).collect()
    }

    fn first_stretch(&self, slice: Horizon, rate: f64) -> Stretch {
        let size = self.values.len();
        let kernel = Kernel::new(self.matrix, slice, rate);
        let mix = |mixture: &Mixture, values: &[f64]| {
            let mut now = kernel.vector(values);
            let (mut before, mut sums) = (now.clone(), vec![0.0; size]);
            for step in (0..TERMS).take_while(|&step| mixture.tail(step) > 0.0) {
                let weight = mixture.weight(step);
                sums.iter_mut()
                    .zip(&now)
                    .for_each(|(s, x)| *s += weight * x);
                kernel.step(&mut now, &mut before);
            }
            sums
        };
        let at_end = Mixture::new(Measure::AtEnd, slice, rate);
        let mut chances = vec![0.0; size * size];
        for target in self.matrix.states().map(Id::index) {
            let unit: Vec<f64> = (0..size).map(|state| f64::from(state == target)).collect();
            for (row, chance) in chances.chunks_mut(size).zip(mix(&at_end, &unit)) {
                row[target] = chance;
            }
        }
        let earned = match self.measure {
            Measure::AtEnd => vec![0.0; size],
            Measure::Sum => mix(&Mixture::new(Measure::Sum, slice, rate), self.values),
        };
        Stretch { chances, earned }
    }
}

impl Stretch {
    /// What is earned in this stretch, plus the expectation of `values` after it.
    fn followed_by(&self, values: &[f64]) -> Vec<f64> {
        let of_row = |(row, earned): (&[f64], &f64)| {
            let sum: f64 = row.iter().zip(values).map(|(p, value)| p * value).sum();
            earned + sum / row.iter().sum::<f64>()
        };
        let rows = self.chances.chunks(values.len());
        rows.zip(&self.earned).map(of_row).collect()
    }

    fn doubled(&self) -> Self {
        let size = self.earned.len();
        let square = |(results, rows): (&mut [f64], &[f64])| {
            for (middle, onwards) in self.chances.chunks(size).enumerate() {
                for (result, row) in results.chunks_mut(size).zip(rows.chunks(size)) {
                    let chance = row[middle];
                    if chance > 0.0 {
                        result
                            .iter_mut()
                            .zip(onwards)
                            .for_each(|(r, p)| *r += chance * p);
                    }
                }
            }
            for result in results.chunks_mut(size) {
                let total: f64 = result.iter().sum();
                result.iter_mut().for_each(|chance| *chance /= total);
            }
        };
        let mut chances = vec![0.0; size * size];
        if size <= 4 * ROWS_A_TASK {
            square((&mut chances, &self.chances));
        } else {
            let tasks = chances.par_chunks_mut(size * ROWS_A_TASK);
            tasks
                .zip(self.chances.par_chunks(size * ROWS_A_TASK))
                .for_each(square);
        }
        Self {
            chances,
            earned: self.followed_by(&self.earned),
        }
    }
}
