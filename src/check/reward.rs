//! Expected rewards.

use super::needs::is_path;
use super::states::Checker;
use super::values::Wanted;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::ltl::Fragment;
use crate::model::Rewards;
use crate::solve::{Ask, Earnings, Horizon, Solver};
use crate::syntax::{Expr, ExprKind, RewardName, RewardQuery, TemporalOp};

impl Checker<'_> {
    /// The expected reward in the states that are asked for.
    pub(super) fn reward(
        &self,
        name: &RewardName,
        asked: &RewardQuery,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let rewards = self.reward_structure(name)?;
        let solver = &self.solver;
        match asked {
            RewardQuery::Until(path) => self.reward_until(rewards, path, ask),
            RewardQuery::Cumulative(time) => {
                solver.cumulative_reward(earnings(rewards), self.horizon(time)?, ask)
            }
            RewardQuery::Total => solver.total_reward(earnings(rewards), ask),
            RewardQuery::Instantaneous(time) => {
                solver.instantaneous_reward(&rewards.of_state, self.horizon(time)?, ask)
            }
            RewardQuery::LongRun => solver.long_run(earnings(rewards), ask),
        }
    }

    fn reward_structure(&self, name: &RewardName) -> Result<&Rewards> {
        let structures = &self.model.rewards;
        let structure = match name {
            RewardName::First => (structures.first())
                .ok_or_else(|| Error::new("the model has no reward structure"))?,
            RewardName::Named(name) => {
                let named = structures.iter().find(|it| it.name.as_ref() == Some(name));
                named.ok_or_else(|| {
                    let names = structures.iter().filter_map(|it| it.name.as_deref());
                    Error::new(format!("the model has no reward structure \"{name}\""))
                        .suggest(name, names)
                })?
            }
            RewardName::Numbered(expr) => {
                let number = self.constant_count(expr, "the index of a reward structure")?;
                let count = structures.len();
                let numbered = structures.get((number as usize).wrapping_sub(1));
                numbered.ok_or_else(|| {
                    let message = format!("the model has no reward structure with index {number}");
                    Error::at(&expr.span, message).help(format!("it has {count}, counted from 1"))
                })?
            }
        };
        structure.values.as_ref().map_err(Error::clone)
    }

    fn horizon(&self, time: &Expr) -> Result<Horizon> {
        Ok(match self.model.kind {
            ModelKind::Ctmc => Horizon::Time(self.time(time)?),
            _ => Horizon::Steps(self.steps(time)?),
        })
    }

    /// The reward that is earned until a co-safe formula is settled.
    fn reward_until(&self, rewards: &Rewards, path: &Expr, ask: Ask) -> Result<Vec<f64>> {
        if let ExprKind::Temporal(temporal) = &path.kind
            && temporal.op == TemporalOp::Eventually
            && (temporal.lower.is_none() && temporal.upper.is_none())
            && !is_path(&temporal.right)
        {
            let goal = self.holding(&temporal.right, Wanted::Everywhere)?;
            return self.solver.reach_reward(earnings(rewards), &goal, ask);
        }
        let mut ltl = self.translate(path, false)?;
        if ltl.fragment != Fragment::CoSafe {
            let message = "a reward is earned until a co-safe formula holds, and this is not one";
            return Err(Error::at(&path.span, message).help("use only X, F and U, not negated"));
        }
        let matrix = &self.model.transitions;
        let product = ltl.product(matrix, ask.wanted)?;
        let rewards = product.lift_rewards(matrix, rewards);
        product.solve(self.model.kind, ask, |solver: &Solver, ask| {
            solver.reach_reward(earnings(&rewards), &product.accepted(), ask)
        })
    }
}

fn earnings(rewards: &Rewards) -> Earnings<'_> {
    Earnings {
        of_state: &rewards.of_state,
        of_row: &rewards.of_row,
    }
}
