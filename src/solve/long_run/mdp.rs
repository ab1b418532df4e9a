//! The best long-run average reward of an end component.
//!
//! Whatever biases the states are given, the gain lies between the least and the greatest change
//! that one step makes to them (Odoni, 1969). Value iteration and policy iteration both look for
//! biases that make those two meet.

use std::cell::RefCell;

use super::policy::PolicyIteration;
use crate::diagnostic::Result;
use crate::solve::elimination::number::widening;
use crate::solve::kernel::Kernel;
use crate::solve::race::{Budget, Effort, Outcome, pass_work, race};
use crate::solve::unbounded::equations::Equations;
use crate::solve::{TOLERANCE, best, relative_gap, rounding};
use crate::syntax::Optimum;

/// The steps between two looks at the bounds, and their work in passes.
const STEPS_A_BLOCK: usize = 32;
const BLOCK_WORK: f64 = 12.0;

/// Part of a step converges even where the component is periodic.
const STEP_SHARE: f64 = 0.75;

/// The gain, which must not be 0. The rows of `component` have no exits, and may loop.
pub(super) fn solve(component: &Equations, optimum: Optimum, effort: Effort) -> Result<f64> {
    let iteration = RefCell::new(ValueIteration::new(component, optimum));
    let mut policies = PolicyIteration::new(component, optimum, &iteration);
    let mut iterate = |budget: &mut Budget| iteration.borrow_mut().run(budget);
    race(&component.matrix, effort, [&mut iterate], |budget| {
        widening!(|precision| policies.run(precision, budget))
    })
}

/// Relative value iteration.
pub(super) struct ValueIteration<'a> {
    component: &'a Equations,
    optimum: Optimum,
    kernel: Kernel,
    /// Padded for the kernel.
    pub biases: Vec<f64>,
    before: Vec<f64>,
}

impl<'a> ValueIteration<'a> {
    fn new(component: &'a Equations, optimum: Optimum) -> Self {
        let kernel = Kernel::with_choices(&component.matrix, &component.gains, optimum);
        Self {
            component,
            optimum,
            biases: kernel.vector(&[]),
            before: kernel.vector(&[]),
            kernel,
        }
    }

    fn run(&mut self, budget: &mut Budget) -> Outcome<f64> {
        loop {
            budget.spend(self.block_work())?;
            self.take_block();
            let (low, high) = self.bounds();
            if high - low <= 2.0 * TOLERANCE * low {
                return Ok(low.midpoint(high));
            }
            budget.note_error(relative_gap(low, high));
        }
    }

    /// Starts again from these `biases`, and takes about so much `work`.
    pub fn step_from(&mut self, biases: &[f64], work: f64) {
        self.biases = self.kernel.vector(biases);
        (0..(work / self.block_work()).ceil() as usize).for_each(|_| self.take_block());
    }

    fn block_work(&self) -> f64 {
        BLOCK_WORK * pass_work(&self.component.matrix)
    }

    /// Takes some steps, and leaves the least bias at 0.
    fn take_block(&mut self) {
        for _ in 0..STEPS_A_BLOCK {
            self.kernel.step(&mut self.biases, &mut self.before);
            for (bias, before) in self.biases.iter_mut().zip(&self.before) {
                *bias = before + STEP_SHARE * (*bias - before);
            }
        }
        let biases = &mut self.biases[..self.component.matrix.state_count()];
        let least = best(Optimum::Min, biases.iter().copied());
        biases.iter_mut().for_each(|bias| *bias -= least);
    }

    /// Odoni's bounds on the gain.
    fn bounds(&self) -> (f64, f64) {
        let Equations { matrix, gains, .. } = self.component;
        let rounding = rounding(matrix);
        let (mut low, mut high) = (f64::INFINITY, 0f64);
        for (state, bias) in matrix.states().zip(&self.biases) {
            let after = |row| gains[row] + matrix.dot(row, &self.biases);
            let next = best(self.optimum, matrix.rows(state).map(after));
            low = low.min(next - bias - next * rounding);
            high = high.max(next - bias + next * rounding);
        }
        (low, high)
    }
}
