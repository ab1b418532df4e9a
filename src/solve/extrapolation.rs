//! Speeds up a fixed-point iteration by reduced rank extrapolation (Eddy, 1979; Mešina, 1977).
//!
//! It only proposes vectors. Whoever uses one must prove a bound on its error.

use super::TINY;

/// The blocks of sweeps between two extrapolations.
const BLOCKS: usize = 6;

pub(super) struct Extrapolation {
    /// What each block of this cycle added to the vector.
    changes: [Vec<f64>; BLOCKS],
    blocks_done: usize,
    sweeps: usize,
    sweeps_a_block: usize,
    /// The vector before the last jump, and how much its last block had changed it.
    before_jump: Vec<f64>,
    change_before_jump: f64,
    /// The distance to the limit, as a multiple of the change in one sweep.
    slowness: f64,
    /// The sweeps so far, each counted as often as jumps have multiplied its rounding errors.
    pub amplified_sweeps: f64,
}

impl Extrapolation {
    pub fn new() -> Self {
        Self {
            changes: Default::default(),
            blocks_done: 0,
            sweeps: 0,
            sweeps_a_block: 2,
            before_jump: Vec::new(),
            change_before_jump: f64::INFINITY,
            slowness: 1.0,
            amplified_sweeps: 0.0,
        }
    }

    /// The sweeps in the next block.
    pub fn block_length(&self) -> usize {
        self.sweeps_a_block
    }

    pub fn sweeps(&self) -> usize {
        self.sweeps
    }

    /// Forgets this cycle, after the caller has changed the vector.
    pub fn restart(&mut self) {
        self.blocks_done = 0;
        self.change_before_jump = f64::INFINITY;
    }

    /// Runs one block of sweeps, and returns a guess of the relative error that is left.
    pub fn advance(&mut self, values: &mut [f64], sweep: impl FnOnce(&mut [f64], usize)) -> f64 {
        let length = self.sweeps_a_block;
        let change = &mut self.changes[self.blocks_done];
        change.clear();
        change.extend_from_slice(values);
        sweep(values, length);
        self.sweeps += length;
        self.amplified_sweeps += length as f64;

        let (mut largest, mut squares) = (0f64, 0.0);
        for (change, value) in change.iter_mut().zip(&*values) {
            *change = value - *change;
            let relative = (*change / (value + TINY)).abs().min(1.0);
            largest = largest.max(relative);
            squares += relative * relative;
        }
        let (largest, typical) = (largest / length as f64, squares.sqrt() / length as f64);

        self.blocks_done += 1;
        if self.blocks_done == 1 && typical > 4.0 * self.change_before_jump {
            values.copy_from_slice(&self.before_jump);
            self.restart();
            return f64::INFINITY;
        }
        if self.blocks_done == BLOCKS {
            self.before_jump.clear();
            self.before_jump.extend_from_slice(values);
            self.change_before_jump = typical;
            if let Some(factors) = self.factors(values) {
                let distance = self.jump(values, factors);
                self.slowness = self.slowness.max(distance / (typical + TINY));
                let amplification: f64 = factors.iter().map(|factor| factor.abs()).sum();
                self.amplified_sweeps += amplification * (BLOCKS * length) as f64;
            }
            self.blocks_done = 0;
            // Longer blocks leave fewer slow modes to cancel.
            self.sweeps_a_block = 2 + self.sweeps / (4 * BLOCKS);
        }
        largest * self.slowness
    }

    /// The multiples of the changes that lead to the affine combination of this cycle's vectors
    /// with the least relative change.
    fn factors(&self, values: &[f64]) -> Option<[f64; BLOCKS]> {
        let mut products = [[0.0; BLOCKS]; BLOCKS];
        for (index, value) in values.iter().enumerate() {
            let scale = 1.0 / (value + self.changes[0][index].abs() + TINY);
            let scaled: [f64; BLOCKS] = std::array::from_fn(|i| self.changes[i][index] * scale);
            for (row, left) in products.iter_mut().zip(scaled) {
                for (product, right) in row.iter_mut().zip(scaled) {
                    *product += left * right;
                }
            }
        }
        let shares = solve_for_ones(products);
        let total: f64 = shares.iter().sum();
        let factors = std::array::from_fn(|i| -shares[..i].iter().sum::<f64>() / total);
        factors.iter().all(|f| f.abs() < 1e6).then_some(factors)
    }

    /// Goes as far along the combination as keeps all values positive, and returns how far.
    fn jump(&self, values: &mut [f64], factors: [f64; BLOCKS]) -> f64 {
        let step = |index: usize| -> f64 {
            let terms = factors.iter().zip(&self.changes);
            terms.map(|(factor, change)| factor * change[index]).sum()
        };
        let (mut deepest, mut squares) = (0f64, 0.0);
        for (index, value) in values.iter().enumerate() {
            let relative = step(index) / (value + TINY);
            deepest = deepest.max(-relative);
            squares += relative.abs().min(1.0).powi(2);
        }
        let share = (0.99 / deepest).min(1.0);
        for (index, value) in values.iter_mut().enumerate() {
            *value = (*value + share * step(index)).max(0.0);
        }
        share * squares.sqrt()
    }
}

/// Solves `matrix · x = 1` for a matrix of inner products, which may be nearly singular.
fn solve_for_ones(mut matrix: [[f64; BLOCKS]; BLOCKS]) -> [f64; BLOCKS] {
    let mut solution = [1.0; BLOCKS];
    (0..BLOCKS).for_each(|i| matrix[i][i] *= 1.0 + 1e-13);
    for pivot in 0..BLOCKS {
        let pivot_row = matrix[pivot];
        for row in (0..BLOCKS).filter(|&row| row != pivot) {
            let factor = matrix[row][pivot] / pivot_row[pivot];
            for (entry, above) in matrix[row].iter_mut().zip(pivot_row) {
                *entry -= factor * above;
            }
            solution[row] -= factor * solution[pivot];
        }
    }
    std::array::from_fn(|i| solution[i] / matrix[i][i])
}
