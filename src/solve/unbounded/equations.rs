//! The equations of one strongly connected component.

use super::iteration::Iteration;
use super::leak::Leak;
use super::policy::PolicyIteration;
use crate::diagnostic::Result;
use crate::ids::StateId;
use crate::solve::imprecise;
use crate::solve::race::{Budget, Effort, Stop, race};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// `x[s]` is the best of `gains[row] + matrix[row] · x` over the rows of `s`.
///
/// Each row sums to 1 with its exit, which is kept because subtraction loses it where it is tiny.
#[derive(Default)]
pub struct Equations {
    pub matrix: Matrix,
    pub exits: Vec<f64>,
    pub gains: Vec<f64>,
}

impl Equations {
    /// Adds a row, scaled to sum to 1, unless it goes nowhere or costs infinitely much.
    pub fn push_row(&mut self, entries: &mut [(StateId, f64)], exit: f64, gain: f64) {
        let total = entries.iter().fold(exit, |sum, entry| sum + entry.1);
        if total > 0.0 && gain.is_finite() {
            entries.iter_mut().for_each(|entry| entry.1 /= total);
            self.matrix.push_row(entries);
            self.exits.push(exit / total);
            self.gains.push(gain / total);
        }
    }

    /// The solution, to a relative error of `tolerance`. No row may loop.
    pub fn solve(&self, optimum: Optimum, tolerance: f64, effort: Effort) -> Result<Vec<f64>> {
        let mut iteration = None;
        let mut iterate = |budget: &mut Budget| {
            iteration
                .get_or_insert_with(|| Iteration::new(self, optimum, tolerance))
                .run(budget)
        };
        let mut leak = None;
        let mut follow_leak = |budget: &mut Budget| {
            if !self.matrix.is_chain() {
                return Err(Stop::Unsuited);
            }
            let leak = leak.get_or_insert_with(|| Leak::new(self, tolerance));
            leak.run(budget)
        };
        let mut policies = None;
        let eliminate = |budget: &mut Budget| {
            policies
                .get_or_insert_with(|| PolicyIteration::new(self, optimum, tolerance))
                .run(budget)
        };
        let solution = race(
            &self.matrix,
            effort,
            [&mut iterate, &mut follow_leak],
            eliminate,
        )?;
        if solution.iter().all(|value| value.is_finite()) {
            Ok(solution)
        } else {
            Err(imprecise("it is finite, but above 1e308"))
        }
    }
}
