//! Howard's policy iteration over elimination, with a proof of the result.
//!
//! A policy's value bounds the optimum on one side. For the other side we solve the problem again
//! with a little extra in each step, so that its solution is an inductive bound by more than
//! rounding can hide. In an ill-conditioned MDP that little adds up to too much, and choices that
//! matter look alike: then the numbers get more digits.

use super::elimination::{self, Row};
use super::equations::Equations;
use super::number::{Double, Number, Precision, widening};
use super::race::{Budget, Outcome, Stop, pass_work};
use crate::graph::{Predecessors, search, set_where};
use crate::ids::{Id, StateId};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// The solution of `equations`. For a chain this is one elimination.
pub(super) fn solve(
    equations: &Equations,
    optimum: Optimum,
    tolerance: f64,
    budget: &mut Budget,
) -> Outcome<Vec<f64>> {
    let mut search = Search {
        equations,
        optimum,
        tolerance,
        policy: leaving_policy(equations),
        budget,
    };
    widening(search.solve(Double), |bits| search.solve(bits))
}

/// A row for each state, such that all runs leave the component. Improvements keep that so.
fn leaving_policy(Equations { matrix, exits, .. }: &Equations) -> Vec<usize> {
    if matrix.is_chain() {
        return (0..matrix.row_count()).collect();
    }
    let exit = |state| matrix.rows(state).find(|&row| exits[row] > 0.0);
    complete(matrix, matrix.states().map(exit).collect())
}

/// Gives each state without a row one that leads towards the states that have one.
pub(super) fn complete(matrix: &Matrix, mut policy: Vec<Option<usize>>) -> Vec<usize> {
    let decided = set_where(policy.len(), |state| policy[state].is_some());
    let predecessors = Predecessors::new(matrix);
    search(decided.ones(), |target, queue| {
        for (row, state) in predecessors.of(target) {
            if policy[state.index()].is_none() {
                policy[state.index()] = Some(row);
                queue.push(state);
            }
        }
    });
    let chosen = |row: Option<usize>| row.expect("the matrix is strongly connected");
    policy.into_iter().map(chosen).collect()
}

struct Search<'a> {
    equations: &'a Equations,
    optimum: Optimum,
    tolerance: f64,
    policy: Vec<usize>,
    budget: &'a mut Budget,
}

impl Search<'_> {
    fn solve<P: Precision>(&mut self, precision: P) -> Outcome<Vec<f64>> {
        let lower = |values: &[P::Real]| values.iter().map(P::lower).collect();
        if self.equations.matrix.is_chain() {
            return Ok(lower(&self.evaluate(precision, |_, _| ())?));
        }
        let noise = precision.noise(&self.equations.matrix);
        let margin = precision.lift(1.0).plus(&noise);
        let values = self.optimise(precision, &margin, |_, _| ())?;

        let (optimum, extra) = (self.optimum, noise.times(&precision.lift(4.0)));
        let attained = self.policy.clone();
        let bound = self.optimise(precision, &margin, |state, row| match optimum {
            Optimum::Max => row.gain = row.gain.plus(&extra.times(&values[state])),
            Optimum::Min => row.exit = row.exit.plus(&extra),
        });
        self.policy = attained;
        let bound = bound?;

        let slack = precision.lift(1.0 + self.tolerance);
        let proved = self.equations.matrix.states().all(|state| {
            let (value, limit) = (&values[state.index()], &bound[state.index()]);
            let rows = self.equations.matrix.rows(state);
            let mut after = rows.map(|row| self.row(precision, row).value(&bound));
            match optimum {
                Optimum::Max => {
                    *limit <= value.times(&slack) && after.all(|x| x.times(&margin) <= *limit)
                }
                Optimum::Min => {
                    *value <= limit.times(&slack) && after.all(|x| limit.times(&margin) <= x)
                }
            }
        });
        proved.then(|| lower(&values)).ok_or(Stop::OutOfPrecision)
    }

    /// Improves the policy until no row is better by the factor `margin`, and returns its values.
    fn optimise<P: Precision>(
        &mut self,
        precision: P,
        margin: &P::Real,
        adjust: impl Fn(usize, &mut Row<P::Real>),
    ) -> Outcome<Vec<P::Real>> {
        let matrix = &self.equations.matrix;
        loop {
            let mut values = self.evaluate(precision, &adjust)?;
            self.budget
                .spend(8.0 * pass_work(matrix) * precision.cost())?;
            let mut improved = false;
            for state in 0..values.len() {
                for row in matrix.rows(StateId::new(state)) {
                    if row == self.policy[state] {
                        continue;
                    }
                    let mut equation = self.row(precision, row);
                    adjust(state, &mut equation);
                    let offer = equation.value(&values);
                    let better = match self.optimum {
                        Optimum::Max => offer > values[state].times(margin),
                        Optimum::Min => offer.times(margin) < values[state],
                    };
                    if better {
                        (self.policy[state], values[state]) = (row, offer);
                        improved = true;
                    }
                }
            }
            if !improved {
                return Ok(values);
            }
        }
    }

    fn evaluate<P: Precision>(
        &mut self,
        precision: P,
        adjust: impl Fn(usize, &mut Row<P::Real>),
    ) -> Outcome<Vec<P::Real>> {
        let rows = self.policy.iter().enumerate().map(|(state, &row)| {
            let mut equation = self.row(precision, row);
            adjust(state, &mut equation);
            equation
        });
        elimination::solve(rows.collect(), precision.cost(), self.budget)
    }

    fn row<P: Precision>(&self, precision: P, row: usize) -> Row<P::Real> {
        Row {
            exit: precision.lift(self.equations.exits[row]),
            gain: precision.lift(self.equations.gains[row]),
            ..Row::of(&self.equations.matrix, row, precision)
        }
    }
}
