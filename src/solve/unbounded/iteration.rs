//! Optimistic value iteration (Hartmanns and Kaminski, CAV 2020): guess bounds around an estimate,
//! then prove them.
//!
//! A Gauss-Seidel sweep is monotone and has one fixed point, so a vector that some sweeps do not
//! raise lies above it, and one that they do not lower lies below. Unlike the paper, we extrapolate
//! the estimate, so both bounds need proof; we compare with the guess, not with the sweep before;
//! and we round outwards, so that a sweep that merely stalls proves nothing.

use super::equations::Equations;
use crate::ids::Id;
use crate::solve::extrapolation::Extrapolation;
use crate::solve::race::{Budget, Outcome, Stop, pass_work};
use crate::solve::{TINY, add_row, greater, lesser, rounding};
use crate::syntax::Optimum;

pub(super) struct Iteration<'a> {
    equations: &'a Equations,
    optimum: Optimum,
    tolerance: f64,
    /// The guessed error at which a proof is tried.
    threshold: f64,
    estimate: Vec<f64>,
    extrapolation: Extrapolation,
}

impl<'a> Iteration<'a> {
    pub fn new(equations: &'a Equations, optimum: Optimum, tolerance: f64) -> Self {
        let size = equations.matrix.state_count();
        Self {
            equations,
            optimum,
            tolerance,
            // Further digits cost a small component little, and spare it failed proofs.
            threshold: (tolerance * if size < 1000 { 1e-3 } else { 0.5 }).max(1e-13),
            estimate: vec![0.0; size],
            extrapolation: Extrapolation::new(),
        }
    }

    pub fn run(&mut self, budget: &mut Budget) -> Outcome<Vec<f64>> {
        let (equations, optimum) = (self.equations, self.optimum);
        let pass = pass_work(&equations.matrix);
        let mut error = f64::INFINITY;
        loop {
            // An iteration that is well on its way gets a longer turn.
            let price = if error < 1e-2 { 0.25 } else { 1.0 };
            budget.spend(price * pass * self.extrapolation.block_length() as f64)?;
            error = self.extrapolation.advance(&mut self.estimate, |x, sweeps| {
                for _ in 0..sweeps {
                    sweep(equations, optimum, x.as_chunks_mut().0, [1.0]);
                }
            });
            budget.note_error(error);
            if error <= self.threshold {
                if self.prove(budget) {
                    return Ok(std::mem::take(&mut self.estimate));
                }
                if error == 0.0 && self.extrapolation.sweeps() > self.estimate.len() {
                    return Err(Stop::OutOfPrecision);
                }
                self.threshold = (self.threshold / 8.0).max(1e-13);
                self.extrapolation.restart();
            }
        }
    }

    /// Tries to prove that the estimate is within the tolerance, and improves it on the way.
    fn prove(&mut self, budget: &mut Budget) -> bool {
        let tolerance = self.tolerance;
        let guess = |value: f64| {
            let lower = (value * (1.0 - tolerance) - TINY).max(0.0);
            [lower, value * (1.0 + tolerance) + TINY]
        };
        let mut bounds: Vec<[f64; 2]> = self.estimate.iter().map(|&value| guess(value)).collect();
        let rounding = rounding(&self.equations.matrix);
        let outwards = [1.0 - rounding, 1.0 + rounding];
        for _ in 0..8 + self.extrapolation.sweeps() / 2 {
            budget.work -= pass_work(&self.equations.matrix);
            sweep(self.equations, self.optimum, &mut bounds, outwards);
            let mut pairs = bounds.iter().zip(&self.estimate);
            if pairs.all(|(now, &value)| now[0] >= guess(value)[0] && now[1] <= guess(value)[1]) {
                return true;
            }
        }
        for (value, [lower, upper]) in self.estimate.iter_mut().zip(bounds) {
            *value = if lower > 0.0 {
                lower.midpoint(upper)
            } else {
                0.0
            };
        }
        false
    }
}

/// One Gauss-Seidel sweep over several vectors at once, each scaled by its factor.
fn sweep<const N: usize>(
    equations: &Equations,
    optimum: Optimum,
    values: &mut [[f64; N]],
    factors: [f64; N],
) {
    match optimum {
        Optimum::Min => sweep_by(equations, values, factors, lesser),
        Optimum::Max => sweep_by(equations, values, factors, greater),
    }
}

fn sweep_by<const N: usize>(
    Equations { matrix, gains, .. }: &Equations,
    values: &mut [[f64; N]],
    factors: [f64; N],
    better: impl Fn(f64, f64) -> f64,
) {
    for state in matrix.states() {
        let rows = matrix.rows(state);
        let mut best = add_row([gains[rows.start]; N], matrix, rows.start, values);
        for row in rows.skip(1) {
            let other = add_row([gains[row]; N], matrix, row, values);
            best = std::array::from_fn(|lane| better(best[lane], other[lane]));
        }
        values[state.index()] = std::array::from_fn(|lane| best[lane] * factors[lane]);
    }
}
