//! Expected rewards.

use std::borrow::Cow;

use super::problem::{Earned, Task};
use super::product::Product;
use super::states::Checker;
use super::values::Wanted;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::ltl::Fragment;
use crate::model::Rewards;
use crate::solve::{Ask, Horizon};
use crate::syntax::{Expr, ExprKind, RewardName, RewardQuery, TemporalOp};

impl<'a> Checker<'a> {
    /// The task of an `R`, and the product that it is on, if any.
    pub(super) fn reward(
        &self,
        name: &RewardName,
        asked: &RewardQuery,
        ask: Ask,
    ) -> Result<(Task<'a>, Option<Product>)> {
        let rewards = self.reward_structure(name)?;
        let earned = match asked {
            RewardQuery::Until(path) => return self.reward_until(rewards, path, ask),
            RewardQuery::Cumulative(time) => Earned::Cumulative(self.horizon(time)?),
            RewardQuery::Total => Earned::Total,
            RewardQuery::Instantaneous(time) => Earned::Instantaneous(self.horizon(time)?),
            RewardQuery::LongRun => Earned::LongRun,
        };
        Ok((Task::Reward(Cow::Borrowed(rewards), earned), None))
    }

    fn reward_structure(&self, name: &RewardName) -> Result<&'a Rewards> {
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
    fn reward_until(
        &self,
        rewards: &'a Rewards,
        path: &Expr,
        ask: Ask,
    ) -> Result<(Task<'a>, Option<Product>)> {
        if let ExprKind::Temporal(temporal) = &path.kind
            && temporal.op == TemporalOp::Eventually
            && (temporal.lower.is_none() && temporal.upper.is_none())
            && !temporal.right.is_path()
        {
            let goal = self.holding(&temporal.right, Wanted::Everywhere)?;
            return Ok((
                Task::Reward(Cow::Borrowed(rewards), Earned::Until(goal)),
                None,
            ));
        }
        let mut ltl = self.translate(path, false)?;
        if ltl.fragment != Fragment::CoSafe {
            let message = "a reward is earned until a co-safe formula holds, and this is not one";
            return Err(Error::at(&path.span, message).help("use only X, F and U, not negated"));
        }
        let matrix = &self.model.transitions;
        let product = ltl.product(matrix, ask.wanted)?;
        let rewards = product.lift_rewards(matrix, rewards);
        let task = Task::Reward(Cow::Owned(rewards), Earned::Until(product.accepted()));
        Ok((task, Some(product)))
    }
}
