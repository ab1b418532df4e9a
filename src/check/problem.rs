//! What a `P`, `R` or `S` comes down to, for the solvers here and for bounds on interval models.

use std::borrow::Cow;

use super::plan::Plan;
use super::product::{Product, solve_on};
use super::states::Checker;
use super::values::Wanted;
use crate::diagnostic::Result;
use crate::ids::StateSet;
use crate::model::{Model, Rewards};
use crate::solve::{Ask, Earnings, Horizon, Solver, indicator};
use crate::sparse::Matrix;
use crate::syntax::{Quantity, Query};

/// A task on a model, or on its product with an automaton. Only the support of the model shapes
/// it, unless an operand holds a query with a threshold.
pub(crate) struct Problem<'a> {
    pub task: Task<'a>,
    pub(super) product: Option<Product>,
    pub(super) ask: Ask<'a>,
}

/// What is to be computed.
pub(crate) enum Task<'a> {
    Path(Plan),
    Reward(Cow<'a, Rewards>, Earned),
}

/// When a reward counts.
pub(crate) enum Earned {
    Until(StateSet),
    Cumulative(Horizon),
    Total,
    Instantaneous(Horizon),
    LongRun,
}

/// The problem of a `P`, `R` or `S` in the wanted states, leaving its threshold aside.
pub(crate) fn problem<'a>(
    model: &'a Model,
    query: &Query,
    wanted: &'a StateSet,
) -> Result<Problem<'a>> {
    let checker = Checker::new(model);
    let ask = Ask {
        optimum: checker.optimum(query)?,
        wanted: Some(wanted),
    };
    checker.problem(&query.quantity, ask)
}

impl<'a> Checker<'a> {
    pub(super) fn problem<'b>(&self, quantity: &Quantity, ask: Ask<'b>) -> Result<Problem<'b>>
    where
        'a: 'b,
    {
        let (task, product) = match quantity {
            Quantity::Probability(path) => {
                let (plan, product) = self.reduce(path, false, &self.solver, ask)?;
                (Task::Path(plan), product)
            }
            Quantity::Reward(name, asked) => self.reward(name, asked, ask)?,
            Quantity::LongRun(states) => {
                let inside = Rewards {
                    of_state: indicator(&self.holding(states, Wanted::Everywhere)?),
                    of_row: Vec::new(),
                };
                (Task::Reward(Cow::Owned(inside), Earned::LongRun), None)
            }
            Quantity::Exists(_) | Quantity::ForAll(_) => unreachable!("E and A have no number"),
        };
        Ok(Problem { task, product, ask })
    }
}

impl Problem<'_> {
    /// The matrix of the product, if the task is on one.
    pub fn product(&self) -> Option<&Matrix> {
        self.product.as_ref().map(|product| &product.matrix)
    }

    /// Runs `solve` on the task's matrix, and gives its values in the states of the model, whose
    /// solver this is.
    pub fn solve_with(
        &self,
        solver: &Solver,
        solve: impl FnOnce(&Solver, Ask) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        solve_on(self.product.as_ref(), solver, self.ask, solve)
    }

    /// The values in the wanted states.
    pub fn solve(&self, solver: &Solver) -> Result<Vec<f64>> {
        self.solve_with(solver, |solver, ask| {
            let (rewards, earned) = match &self.task {
                Task::Path(plan) => return plan.values(solver, ask),
                Task::Reward(rewards, earned) => (rewards, earned),
            };
            let earnings = Earnings {
                of_state: &rewards.of_state,
                of_row: &rewards.of_row,
            };
            match earned {
                Earned::Until(goal) => solver.reach_reward(earnings, goal, ask),
                Earned::Cumulative(horizon) => solver.cumulative_reward(earnings, *horizon, ask),
                Earned::Total => solver.total_reward(earnings, ask),
                Earned::Instantaneous(at) => {
                    solver.instantaneous_reward(earnings.of_state, *at, ask)
                }
                Earned::LongRun => solver.long_run(earnings, ask),
            }
        })
    }
}
