//! Properties in the part of the language that PRISM and Storm share.
//!
//! Storm 2.0 has no `W`, `R`, `<=>`, bounded `G`, `E` or `A`, no `=>` between formulas, and no
//! step bound from below alone. Each is replaced by an equal form where there is one.

use std::mem;

use crate::ids::ModelKind;
use crate::model::Model;
use crate::semantics::Scope;
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Quantity, Query, RewardName, Temporal, TemporalOp, Threshold,
    TimeBound, UnaryOp, Value,
};

/// The longest step bound that is spelled out as nested `X`.
const MOST_NESTED_STEPS: f64 = 100.0;

/// What the rewriting needs to know of a model.
pub(crate) struct Dialect<'a> {
    pub kind: ModelKind,
    pub scope: &'a Scope,
    /// The names of the reward structures, in order.
    pub rewards: Vec<Option<&'a str>>,
}

impl<'a> Dialect<'a> {
    pub fn of(model: &'a Model) -> Self {
        Self {
            kind: model.kind,
            scope: model.valuations.scope(),
            rewards: model.rewards.iter().map(|r| r.name.as_deref()).collect(),
        }
    }

    /// An equal property that both checkers read, as far as there is one.
    pub fn rewrite(&self, expr: &Expr) -> Expr {
        let mut expr = plain_logic(expr.clone());
        self.rewrite_in_place(&mut expr);
        expr
    }

    /// Which reward structure a name stands for, if any.
    pub fn reward_position(&self, name: &RewardName) -> Option<usize> {
        let position = match name {
            RewardName::First => Some(0),
            RewardName::Numbered(number) => match self.scope.constant(number) {
                Ok(Value::Int(number @ 1..)) => Some(number as usize - 1),
                _ => None,
            },
            RewardName::Named(name) => self.rewards.iter().position(|&own| own == Some(name)),
        };
        position.filter(|&position| position < self.rewards.len())
    }

    fn rewrite_in_place(&self, expr: &mut Expr) {
        expr.children_mut()
            .for_each(|child| self.rewrite_in_place(child));
        match &mut expr.kind {
            ExprKind::Temporal(temporal) => *expr = self.temporal((**temporal).clone()),
            ExprKind::Unary(UnaryOp::Not, operand) => *expr = negated((**operand).clone()),
            ExprKind::Query(query) => *expr = self.query((**query).clone()),
            _ => {}
        }
    }

    fn temporal(&self, mut temporal: Temporal) -> Expr {
        let dual = |mut temporal: Temporal, op, left: Option<Expr>, right| {
            (temporal.op, temporal.left, temporal.right) = (op, left, right);
            negated(self.temporal(temporal))
        };
        let is_bounded = temporal.lower.is_some() || temporal.upper.is_some();
        let not_left = temporal.left.clone().map(negated);
        let not_right = negated(temporal.right.clone());
        match (temporal.op, not_left) {
            (TemporalOp::Always, _) if is_bounded => {
                return dual(temporal, TemporalOp::Eventually, None, not_right);
            }
            (TemporalOp::Release, not_left) => {
                return dual(temporal, TemporalOp::Until, not_left, not_right);
            }
            (TemporalOp::WeakUntil, Some(not_left)) => {
                let neither = not_left.binary(BinaryOp::And, not_right.clone());
                return dual(temporal, TemporalOp::Until, Some(not_right), neither);
            }
            _ => {}
        }
        let number =
            |bound: &Option<TimeBound>| self.scope.constant(&bound.as_ref()?.value).ok()?.number();
        let (lower, upper) = (number(&temporal.lower), number(&temporal.upper));
        if upper == Some(0.0) && temporal.upper.as_ref().is_some_and(|bound| bound.strict) {
            // Nothing happens before time 0.
            (temporal.upper, temporal.right) = (None, Value::Bool(false).into());
        }
        if self.kind == ModelKind::Ctmc {
            temporal
                .lower
                .take_if(|bound| lower == Some(0.0) && !bound.strict);
            if upper == Some(0.0) && temporal.lower.is_none() {
                return temporal.right;
            }
            temporal
                .upper
                .iter_mut()
                .for_each(|bound| bound.strict = false);
            return ExprKind::Temporal(Box::new(temporal)).into();
        }
        for (bound, value, step) in [
            (&mut temporal.lower, lower, 1),
            (&mut temporal.upper, upper, -1),
        ] {
            if let Some((bound, value)) = bound.as_mut().zip(value)
                && value.fract() == 0.0
                && mem::take(&mut bound.strict)
            {
                bound.value = Value::Int((value as i64).saturating_add(step)).into();
            }
        }
        let wait = number(&temporal.lower).filter(|&steps| {
            temporal.upper.is_none()
                && steps.fract() == 0.0
                && (0.0..=MOST_NESTED_STEPS).contains(&steps)
        });
        temporal.lower.take_if(|_| wait.is_some());
        let meanwhile = temporal.left.clone();
        let last = Expr::from(ExprKind::Temporal(Box::new(temporal)));
        (0..wait.unwrap_or(0.0) as usize).fold(last, |later, _| {
            let next = unbounded(TemporalOp::Next, None, later);
            match meanwhile.clone() {
                Some(now) => now.binary(BinaryOp::And, next),
                None => next,
            }
        })
    }

    fn query(&self, mut query: Query) -> Expr {
        let never = |path: Expr| {
            let threshold = Some(Threshold {
                comparison: BinaryOp::LessOrEqual,
                value: Value::Int(0).into(),
            });
            let quantity = Quantity::Probability(path);
            Expr::from(ExprKind::Query(Box::new(Query {
                quantity,
                optimum: None,
                threshold,
            })))
        };
        match &mut query.quantity {
            // A finite path shows these, and each finite path has a positive probability.
            Quantity::Exists(path) if simple(path).is_some_and(|t| t.op != TemporalOp::Always) => {
                return negated(never(path.clone()));
            }
            Quantity::ForAll(path) => {
                match simple(path).map(|t| (t.op, negated(t.right.clone()))) {
                    Some((TemporalOp::Always, bad)) => {
                        return never(unbounded(TemporalOp::Eventually, None, bad));
                    }
                    Some((TemporalOp::Next, bad)) => {
                        return never(unbounded(TemporalOp::Next, None, bad));
                    }
                    _ => {}
                }
            }
            Quantity::Reward(name, _) => {
                if let Some(Some(text)) = self.reward_position(name).map(|at| self.rewards[at]) {
                    *name = RewardName::Named((*text).to_owned());
                }
            }
            Quantity::Probability(path) => {
                if let Some(stays) = as_staying(path) {
                    *path = stays;
                }
            }
            _ => {}
        }
        ExprKind::Query(Box::new(query)).into()
    }
}

/// `!(F<=k b)` as `!b U[k,k] !b`, since Storm takes no negated bounded formula.
fn as_staying(path: &Expr) -> Option<Expr> {
    let ExprKind::Unary(UnaryOp::Not, operand) = &path.kind else {
        return None;
    };
    let reaches =
        simple(operand).filter(|t| t.op == TemporalOp::Eventually && t.lower.is_none())?;
    let until = reaches.upper.clone().filter(|bound| !bound.strict)?;
    let stay = negated(reaches.right.clone());
    let temporal = Temporal {
        op: TemporalOp::Until,
        left: Some(stay.clone()),
        right: stay,
        lower: Some(until.clone()),
        upper: Some(until),
    };
    Some(ExprKind::Temporal(Box::new(temporal)).into())
}

/// The operator of a path formula whose operands are state formulas.
pub(crate) fn simple(path: &Expr) -> Option<&Temporal> {
    match &path.kind {
        ExprKind::Temporal(temporal) if !path.children().any(Expr::is_path) => Some(temporal),
        _ => None,
    }
}

pub(super) fn unbounded(op: TemporalOp, left: Option<Expr>, right: Expr) -> Expr {
    let temporal = Temporal {
        op,
        left,
        right,
        lower: None,
        upper: None,
    };
    ExprKind::Temporal(Box::new(temporal)).into()
}

/// `!expr`, with no double negation.
pub(super) fn negated(expr: Expr) -> Expr {
    match expr.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => *operand,
        _ => ExprKind::Unary(UnaryOp::Not, Box::new(expr)).into(),
    }
}

/// Spells `=>` and `<=>` with `!`, `&` and `|`.
pub(super) fn plain_logic(mut expr: Expr) -> Expr {
    for child in expr.children_mut() {
        *child = plain_logic(mem::replace(child, Value::Bool(true).into()));
    }
    let is_arrow = |(op, _): &(BinaryOp, Expr)| matches!(op, BinaryOp::Implies | BinaryOp::Iff);
    match expr.kind {
        ExprKind::Chain(first, rest) if rest.iter().any(is_arrow) => {
            rest.into_iter().fold(*first, |left, (op, right)| match op {
                BinaryOp::Implies => negated(left).binary(BinaryOp::Or, right),
                // Equality copies no operand, but Storm has it for plain expressions only.
                BinaryOp::Iff if left.is_plain() && right.is_plain() => {
                    left.binary(BinaryOp::Equal, right)
                }
                BinaryOp::Iff => {
                    let neither =
                        negated(left.clone()).binary(BinaryOp::And, negated(right.clone()));
                    left.binary(BinaryOp::And, right)
                        .binary(BinaryOp::Or, neither)
                }
                _ => left.binary(op, right),
            })
        }
        _ => expr,
    }
}
