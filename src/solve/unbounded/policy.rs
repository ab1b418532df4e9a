//! Howard's policy iteration over elimination, with a proof of the result.
//!
//! A policy's value bounds the optimum on one side. For the other side we solve the problem again
//! with a little extra in each step, so that its solution is an inductive bound by more than
//! rounding can hide. In an ill-conditioned MDP that little adds up to too much, and choices that
//! matter look alike: then the numbers get more digits.

use super::equations::Equations;
use crate::graph::{Predecessors, search, set_where};
use crate::ids::{Id, StateId};
use crate::solve::elimination::number::{Number, Precision, widening};
use crate::solve::elimination::{self, Row, lifted};
use crate::solve::race::{Budget, Outcome, Stop, pass_work};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// A row for each state, such that all runs leave the component. Improvements keep that so.
fn leaving_policy(Equations { matrix, exits, .. }: &Equations) -> Vec<usize> {
    if matrix.is_chain() {
        return (0..matrix.row_count()).collect();
    }
    let exit = |state| matrix.rows(state).find(|&row| exits[row] > 0.0);
    complete(matrix, matrix.states().map(exit).collect())
}

/// Gives each state without a row one that leads towards the states that have one.
pub fn complete(matrix: &Matrix, mut policy: Vec<Option<usize>>) -> Vec<usize> {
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

/// For a chain this is one elimination.
pub(super) struct PolicyIteration<'a> {
    equations: &'a Equations,
    optimum: Optimum,
    tolerance: f64,
    policy: Vec<usize>,
    /// How many times the rounding of a row it takes for a difference to count.
    caution: f64,
}

impl<'a> PolicyIteration<'a> {
    pub fn new(equations: &'a Equations, optimum: Optimum, tolerance: f64) -> Self {
        Self {
            equations,
            optimum,
            tolerance,
            policy: leaving_policy(equations),
            caution: 1.0,
        }
    }

    /// Goes on from the best policy so far.
    pub fn run(&mut self, budget: &mut Budget) -> Outcome<Vec<f64>> {
        widening!(|precision| self.solve(precision, budget))
    }

    fn solve<P: Precision>(&mut self, precision: P, budget: &mut Budget) -> Outcome<Vec<f64>> {
        let lower = |values: &[P::Real]| values.iter().map(P::lower).collect();
        if self.equations.matrix.is_chain() {
            return Ok(lower(&self.evaluate(precision, budget, |_, _| ())?));
        }
        let values = self.optimise(precision, budget, |_, _, _| ())?;
        let optimum = self.optimum;
        let attained = self.policy.clone();
        let bound = self.optimise(precision, budget, |state, row, noise| {
            let extra = noise.times(&precision.lift(4.0));
            match optimum {
                Optimum::Max => row.gain = row.gain.plus(&extra.times(&values[state])),
                Optimum::Min => row.exit = row.exit.plus(&extra),
            }
        });
        self.policy = attained;
        let bound = bound?;

        let margin = precision
            .lift(1.0)
            .plus(&precision.noise(&self.equations.matrix));
        let slack = precision.lift(1.0 + self.tolerance);
        let proved = self.equations.matrix.states().all(|state| {
            let (value, limit) = (&values[state.index()], &bound[state.index()]);
            let rows = self.equations.matrix.rows(state);
            let mut after = rows.map(|row| {
                self.ends(precision, row)
                    .value_with(lifted(&self.equations.matrix, row, precision), &bound)
            });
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

    /// Improves the policy until no row is better by more than noise, and returns its values.
    /// `adjust` may change the row of a state, by an amount that depends on the noise.
    fn optimise<P: Precision>(
        &mut self,
        precision: P,
        budget: &mut Budget,
        adjust: impl Fn(usize, &mut Row<P::Real>, &P::Real),
    ) -> Outcome<Vec<P::Real>> {
        let matrix = &self.equations.matrix;
        let rounding = precision.noise(matrix);
        let mut idle_rounds = 0;
        loop {
            let noise = rounding.times(&precision.lift(self.caution));
            let adjust = |state, row: &mut Row<P::Real>| adjust(state, row, &noise);
            let [margin, clear_margin] = [1.0, 1024.0].map(|times| {
                precision
                    .lift(1.0)
                    .plus(&noise.times(&precision.lift(times)))
            });
            let is_better = |offer: &P::Real, value: &P::Real, margin| match self.optimum {
                Optimum::Max => *offer > value.times(margin),
                Optimum::Min => offer.times(margin) < *value,
            };

            let evaluated = self.evaluate(precision, budget, adjust);
            if evaluated.as_ref().err() == Some(&Stop::OutOfPrecision) {
                // Rounding may have led it to a policy that never leaves.
                self.policy = leaving_policy(self.equations);
            }
            let mut values = evaluated?;
            budget.spend(8.0 * pass_work(matrix) * precision.cost())?;
            let (mut improved, mut clearly) = (false, false);
            for state in 0..values.len() {
                let current = self.policy[state];
                for row in matrix
                    .rows(StateId::new(state))
                    .filter(|&row| row != current)
                {
                    let mut equation = self.ends(precision, row);
                    adjust(state, &mut equation);
                    let offer = equation.value_with(lifted(matrix, row, precision), &values);
                    if is_better(&offer, &values[state], &margin) {
                        improved = true;
                        clearly |= is_better(&offer, &values[state], &clear_margin);
                        (self.policy[state], values[state]) = (row, offer);
                    }
                }
            }
            if !improved {
                return Ok(values);
            }
            // The errors of a large elimination can make equal choices take turns for ever.
            idle_rounds = if clearly { 0 } else { idle_rounds + 1 };
            if idle_rounds > 4 {
                self.caution *= 2.0;
            }
        }
    }

    fn evaluate<P: Precision>(
        &self,
        precision: P,
        budget: &mut Budget,
        adjust: impl Fn(usize, &mut Row<P::Real>),
    ) -> Outcome<Vec<P::Real>> {
        let rows = self.policy.iter().enumerate().map(|(state, &row)| {
            let mut equation = self.ends(precision, row);
            equation
                .entries
                .extend(lifted(&self.equations.matrix, row, precision));
            adjust(state, &mut equation);
            equation
        });
        elimination::solve(rows.collect(), precision.cost(), budget)
    }

    /// A row without its entries.
    #[inline]
    fn ends<P: Precision>(&self, precision: P, row: usize) -> Row<P::Real> {
        Row {
            exit: precision.lift(self.equations.exits[row]),
            gain: precision.lift(self.equations.gains[row]),
            ..Row::default()
        }
    }
}
