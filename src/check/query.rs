//! The operators `P`, `S`, `R`, `E` and `A`.

use super::product::solve_on;
use super::states::Checker;
use super::values::{Values, Wanted};
use crate::diagnostic::{Error, Result};
use crate::graph::{all_states, complement, set_where};
use crate::ids::{Id, ModelKind, StateSet};
use crate::solve::{Ask, Solver, indicator};
use crate::sparse::Matrix;
use crate::syntax::{BinaryOp, Expr, Optimum, Quantity, Query, Type};

impl Checker<'_> {
    /// The value of a query in the wanted states.
    pub(super) fn query(&self, query: &Query, wanted: Wanted) -> Result<Values> {
        let optimum = self.optimum(query)?;
        let threshold = self.threshold(query)?;
        let ask = Ask {
            optimum,
            wanted: wanted.states(),
        };
        let is_reward = matches!(query.quantity, Quantity::Reward(..));
        match (&query.quantity, threshold) {
            (Quantity::Exists(path), _) => self.some_path(path, false, wanted).map(Values::Bools),
            (Quantity::ForAll(path), _) => {
                let violated = self.some_path(path, true, wanted)?;
                Ok(Values::Bools(complement(&violated)))
            }
            // A probability is 1 if that of the negation is 0. Any value between 0 and 1 stands
            // for all the others, so the graph decides these thresholds exactly.
            (_, Some(threshold)) if !is_reward && matches!(threshold.bound, 0.0 | 1.0) => {
                let possible = self.possible(&query.quantity, threshold.bound == 1.0, ask)?;
                let stand_in = |possible| if possible > 0.0 { 0.5 } else { threshold.bound };
                let values = Vec::from_iter(wanted.pool(possible).into_iter().map(stand_in));
                Ok(Values::Bools(threshold.met_by(&values, 0.0)))
            }
            _ => {
                let problem = self.problem(&query.quantity, ask)?;
                let solve = |solver: &Solver| {
                    let numbers = problem.solve(solver)?;
                    Ok(wanted.pool(if is_reward {
                        numbers
                    } else {
                        at_most_one(numbers)
                    }))
                };
                Ok(match threshold {
                    None => Values::Numbers(solve(&self.solver)?, Type::Double),
                    Some(it) => Values::Bools(it.decide(&self.solver, wanted, solve)?),
                })
            }
        }
    }

    /// On an MDP, a threshold must hold under all schedulers unless `min` or `max` is written.
    pub(super) fn optimum(&self, query: &Query) -> Result<Optimum> {
        let operator = match query.quantity {
            _ if self.model.kind != ModelKind::Mdp => return Ok(Optimum::Max),
            Quantity::Exists(_) | Quantity::ForAll(_) => return Ok(Optimum::Max),
            Quantity::Probability(_) => "P",
            Quantity::LongRun(_) => "S",
            Quantity::Reward(..) => "R",
        };
        match (query.optimum, &query.threshold) {
            (Some(optimum), _) => Ok(optimum),
            (None, Some(threshold)) => Ok(match threshold.comparison {
                BinaryOp::Less | BinaryOp::LessOrEqual => Optimum::Max,
                _ => Optimum::Min,
            }),
            (None, None) => Err(Error::new(format!(
                "{operator}=? has no single value on an MDP, as it depends on the choices"
            ))
            .help(format!("ask for {operator}min=? or {operator}max=?"))),
        }
    }

    /// 1 where the value of `P` or `S` is above 0, or if `negated` below 1, and 0 elsewhere.
    fn possible(&self, quantity: &Quantity, negated: bool, mut ask: Ask) -> Result<Vec<f64>> {
        if negated && self.model.kind == ModelKind::Mdp {
            ask.optimum = ask.optimum.opposite();
        }
        match quantity {
            Quantity::Probability(path) => self.possible_path(path, negated, &self.solver, ask),
            Quantity::LongRun(states) => {
                let mut states = self.holding(states, Wanted::Everywhere)?;
                if negated {
                    states.toggle_range(..);
                }
                Ok(indicator(&self.recurring(&states, ask.optimum)))
            }
            _ => unreachable!("only P and S are probabilities"),
        }
    }

    fn possible_path(
        &self,
        path: &Expr,
        negated: bool,
        solver: &Solver,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let (plan, product) = self.reduce(path, negated, solver, ask)?;
        solve_on(product.as_ref(), solver, ask, |solver, ask| {
            let positive = plan.positive(solver.graph(), ask.optimum);
            Ok(indicator(&positive))
        })
    }

    /// Where the long-run share of `states` is above 0.
    fn recurring(&self, states: &StateSet, optimum: Optimum) -> StateSet {
        let graph = self.solver.graph();
        let all = all_states(graph.matrix());
        match optimum {
            Optimum::Max => {
                let visited = graph.end_components(&all, None).states();
                graph.can_reach(&all, &(&visited & states))
            }
            Optimum::Min => {
                let avoiding = graph.end_components(&complement(states), None).states();
                complement(&graph.almost_sure(&all, &avoiding, Optimum::Max))
            }
        }
    }

    /// Where some path satisfies the formula, or its negation: where a scheduler that also
    /// chooses the outcome of each transition can satisfy it.
    fn some_path(&self, path: &Expr, negated: bool, wanted: Wanted) -> Result<StateSet> {
        let matrix = &self.model.transitions;
        let edges = Matrix::from_rows(matrix.states().map(|state| {
            let targets = matrix.successors(state).iter();
            targets.map(|target| [(target.index(), 1.0)])
        }));
        let ask = Ask {
            optimum: Optimum::Max,
            wanted: wanted.states(),
        };
        let solver = Solver::new(&edges, ModelKind::Mdp);
        let possible = wanted.pool(self.possible_path(path, negated, &solver, ask)?);
        Ok(set_where(possible.len(), |state| possible[state] > 0.0))
    }
}

fn at_most_one(mut probabilities: Vec<f64>) -> Vec<f64> {
    for probability in &mut probabilities {
        *probability = probability.min(1.0);
    }
    probabilities
}
