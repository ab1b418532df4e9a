//! Ways to go over an expression.

use super::expression::{Expr, ExprKind};
use super::property::{
    Filter, Quantity, Query, RewardName, RewardQuery, Temporal, Threshold, TimeBound,
};

/// The operands of `$kind`, as shared or as mutable references, whichever `$kind` is.
macro_rules! operands {
    ($kind:expr, $($borrow:tt)+) => {{
        let mut found = Vec::new();
        match $kind {
            ExprKind::Literal(_)
            | ExprKind::Name(_)
            | ExprKind::Label(_)
            | ExprKind::Unsupported { .. } => {}
            ExprKind::Unary(_, operand) => found.push($($borrow)+ **operand),
            ExprKind::Chain(first, rest) => {
                found.push($($borrow)+ **first);
                for (_, operand) in rest {
                    found.push(operand);
                }
            }
            ExprKind::Conditional(cases, otherwise) => {
                found.extend(cases.into_iter().flatten());
                found.push($($borrow)+ **otherwise);
            }
            ExprKind::Call(_, arguments) => found.extend(arguments),
            ExprKind::Query(query) => {
                let Query { quantity, threshold, .. } = $($borrow)+ **query;
                if let Some(Threshold { value, .. }) = threshold {
                    found.push(value);
                }
                match quantity {
                    Quantity::Probability(operand)
                    | Quantity::LongRun(operand)
                    | Quantity::Exists(operand)
                    | Quantity::ForAll(operand) => found.push(operand),
                    Quantity::Reward(name, asked) => {
                        if let RewardName::Numbered(number) = name {
                            found.push(number);
                        }
                        if let RewardQuery::Until(operand)
                        | RewardQuery::Cumulative(operand)
                        | RewardQuery::Instantaneous(operand) = asked
                        {
                            found.push(operand);
                        }
                    }
                }
            }
            ExprKind::Temporal(temporal) => {
                let Temporal { left, right, lower, upper, .. } = $($borrow)+ **temporal;
                found.extend(left);
                for TimeBound { value, .. } in lower.into_iter().chain(upper) {
                    found.push(value);
                }
                found.push(right);
            }
            ExprKind::Filter(filter) => {
                let Filter { value, states, .. } = $($borrow)+ **filter;
                found.push(value);
                found.extend(states);
            }
        }
        found.into_iter()
    }};
}

impl Expr {
    /// The expressions directly inside this one, bounds and thresholds included.
    pub fn children(&self) -> std::vec::IntoIter<&Expr> {
        operands!(&self.kind, &)
    }

    /// As [`Expr::children`], to change them.
    pub fn children_mut(&mut self) -> std::vec::IntoIter<&mut Expr> {
        operands!(&mut self.kind, &mut)
    }

    /// This expression and all inside it, each before its children.
    pub fn descendants(&self) -> impl Iterator<Item = &Expr> {
        self.with_depths().map(|(expr, _)| expr)
    }

    /// The variables, constants and formulas that it names, with repeats.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.descendants().filter_map(|expr| match &expr.kind {
            ExprKind::Name(name) => Some(name.as_str()),
            _ => None,
        })
    }

    /// Whether this is a label, query, path or filter, which only a model checker can evaluate.
    pub(crate) fn is_result(&self) -> bool {
        use ExprKind::{Filter, Label, Query, Temporal};
        matches!(self.kind, Label(_) | Query(_) | Temporal(_) | Filter(_))
    }

    /// Whether the expression could stand in a model.
    pub(crate) fn is_plain(&self) -> bool {
        !self.descendants().any(Self::is_result)
    }

    /// Whether there is a temporal operator outside all queries and filters.
    pub(crate) fn is_path(&self) -> bool {
        matches!(self.kind, ExprKind::Temporal(_))
            || !self.is_result() && self.children().any(Self::is_path)
    }

    /// The number of levels of the tree.
    pub fn depth(&self) -> usize {
        self.with_depths()
            .map(|(_, depth)| depth)
            .fold(0, usize::max)
    }

    fn with_depths(&self) -> impl Iterator<Item = (&Expr, usize)> {
        let mut pending = vec![(self, 1)];
        std::iter::from_fn(move || {
            let (expr, depth) = pending.pop()?;
            pending.extend(expr.children().rev().map(|child| (child, depth + 1)));
            Some((expr, depth))
        })
    }
}
