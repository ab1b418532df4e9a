//! Solves a chain that mixes long before it is left, such as a dependable system before it fails.
//!
//! Value iteration would have to wait for the leak. Instead, Gauss-Seidel sweeps follow what a run
//! has earned so far, the chance that it has lasted, and what it gains and leaks in the next sweep.
//! Later sweeps only average those last two, so the value of a run that has lasted lies between
//! their least and greatest ratio, and those meet as fast as the chain mixes.
//!
//! This is sound value iteration (Quatmann and Katoen, CAV 2018), except that the paper takes the
//! ratios of the sums so far, which meet far later. Nothing is subtracted.

use super::equations::Equations;
use crate::solve::race::{Budget, Outcome, Stop, pass_work};
use crate::solve::{TINY, add_row, relative_gap, rounding};

/// Each state is given a loop with this chance, so that the ratios meet in a periodic chain too.
const LOOP: f64 = 1.0 / 16.0;

/// The sweeps between two looks at the ratios.
const SWEEPS_A_BLOCK: usize = 8;

/// The work of a sweep over four numbers a state, in passes.
const SWEEP_WORK: f64 = 3.0;

/// A chain that leaks more than this from every state is left to the faster value iteration.
const MOST_LEAKED: f64 = 1e-2;

pub(super) struct Leak<'a> {
    equations: &'a Equations,
    tolerance: f64,
    /// From each state: `[earned, lasted, next gain, next leak]`.
    runs: Vec<[f64; 4]>,
    sweeps: usize,
}

impl<'a> Leak<'a> {
    pub fn new(equations: &'a Equations, tolerance: f64) -> Self {
        let mut leak = Self {
            equations,
            tolerance,
            runs: vec![[0.0; 4]; equations.gains.len()],
            sweeps: 0,
        };
        leak.sweep(|state| [0.0, 0.0, equations.gains[state], equations.exits[state]]);
        leak.runs.iter_mut().for_each(|run| run[1] = 1.0);
        leak
    }

    pub fn run(&mut self, budget: &mut Budget) -> Outcome<Vec<f64>> {
        let Equations { matrix, gains, .. } = self.equations;
        let rounding = rounding(matrix);
        loop {
            budget.spend(SWEEPS_A_BLOCK as f64 * SWEEP_WORK * pass_work(matrix))?;
            (0..SWEEPS_A_BLOCK).for_each(|_| self.sweep(|state| [gains[state], 0.0, 0.0, 0.0]));
            if self.sweeps as f64 * rounding > self.tolerance / 4.0 {
                return Err(Stop::OutOfPrecision);
            }
            let (mut low, mut high, mut most_lasted) = (f64::INFINITY, 0f64, 0f64);
            for &[_, lasted, gain, leak] in &self.runs {
                low = low.min((gain - TINY).max(0.0) / (leak + TINY));
                high = high.max((gain + TINY) / (leak - TINY).max(0.0));
                most_lasted = most_lasted.max(lasted);
            }
            let gap = relative_gap(low, high);
            if gap <= self.tolerance {
                let value = |&[earned, lasted, ..]: &[f64; 4]| earned + lasted * low.midpoint(high);
                return Ok(self.runs.iter().map(value).collect());
            }
            if most_lasted < 1.0 - MOST_LEAKED {
                return Err(Stop::Unsuited);
            }
            budget.note_error(gap);
        }
    }

    /// The states are ordered towards the exits, and the chain drifts away from those. So this
    /// sweep goes backwards, to follow the drift.
    fn sweep(&mut self, own: impl Fn(usize) -> [f64; 4]) {
        for state in (0..self.runs.len()).rev() {
            let moved = add_row(own(state), &self.equations.matrix, state, &self.runs);
            for (number, moved) in self.runs[state].iter_mut().zip(moved) {
                *number = LOOP * *number + (1.0 - LOOP) * moved;
            }
        }
        self.sweeps += 1;
    }
}
