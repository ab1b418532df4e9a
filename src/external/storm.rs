//! Properties that Storm cannot take whole: it gets their parts, and we do the arithmetic.

use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::export::{Dialect, simple};
use crate::ids::ModelKind;
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Filter, FilterOp, Optimum, Quantity, Query, UnaryOp, Value,
};

pub(super) struct Splitter<'a> {
    pub model: &'a Dialect<'a>,
    pub initial_count: usize,
    /// Storm's answer to a state formula, a query, or a filter of one.
    pub ask: &'a mut dyn FnMut(Expr) -> Result<Answer>,
}

impl Splitter<'_> {
    /// The value of a property that the [`Dialect`] has rewritten.
    pub fn answer(&mut self, expr: &Expr) -> Result<Answer> {
        let mut expr = expr.clone();
        self.prepare(&mut expr)?;
        self.evaluate(expr)
    }

    /// Turns `P>=p [ !bounded ]` into `P<=1-p [ bounded ]`, and avoids what Storm gets wrong.
    fn prepare(&self, expr: &mut Expr) -> Result<()> {
        expr.children_mut()
            .try_for_each(|child| self.prepare(child))?;
        let ExprKind::Query(query) = &mut expr.kind else {
            return Ok(());
        };
        if let Quantity::Probability(path) = &mut query.quantity
            && self.model.kind != ModelKind::Ctmc
            && may_succeed_too_early(path)
        {
            // As part of a larger formula it goes to Storm's LTL checker, which gets it right.
            *path = path.clone().binary(BinaryOp::Or, Value::Bool(false).into());
        }
        let flipped = complement(query);
        if let Quantity::Probability(path) = &flipped.as_ref().unwrap_or(query).quantity
            && self.model.kind == ModelKind::Ctmc
            && path.children().any(has_bound)
        {
            // Storm 2.0 would count jumps instead of time.
            return Err(Error::new(
                "Storm cannot check a time bound inside a larger path formula",
            ));
        }
        if let Some(mut flipped) = flipped
            && let Some(threshold) = &mut flipped.threshold
        {
            threshold.value =
                Expr::from(Value::Int(1)).binary(BinaryOp::Minus, threshold.value.clone());
            threshold.comparison = match threshold.comparison {
                BinaryOp::Less => BinaryOp::Greater,
                BinaryOp::LessOrEqual => BinaryOp::GreaterOrEqual,
                BinaryOp::Greater => BinaryOp::Less,
                _ => BinaryOp::LessOrEqual,
            };
            **query = flipped;
        }
        Ok(())
    }

    fn evaluate(&mut self, mut expr: Expr) -> Result<Answer> {
        match &expr.kind {
            ExprKind::Filter(filter) => return self.filter((**filter).clone()),
            ExprKind::Query(query)
                if is_number(&expr)
                    && let Some(flipped) = complement(query) =>
            {
                return (self.ask)(ExprKind::Query(Box::new(flipped)).into()).map(one_minus);
            }
            ExprKind::Query(_) => return (self.ask)(expr),
            _ => {}
        }
        let is_computed = |part: &Expr| is_number(part) || matches!(part.kind, ExprKind::Filter(_));
        if self.model.scope.constant(&expr).is_err() && !expr.descendants().any(is_computed) {
            return (self.ask)(expr);
        }
        for child in expr.children_mut() {
            if self.initial_count > 1 && self.reads_initial_state(child) {
                return Err(Error::new(
                    "Storm cannot compute with the values of several initial states",
                )
                .help("wrap each value in a filter"));
            }
            *child = match self.evaluate(child.clone())? {
                Answer::Number(number) => self
                    .model
                    .scope
                    .constant(child)
                    .unwrap_or(Value::Double(number))
                    .into(),
                Answer::Bool(holds) => Value::Bool(holds).into(),
                Answer::Range(..) => return Err(Error::new("a range cannot be computed with")),
            };
        }
        Ok(match self.model.scope.constant(&expr)? {
            Value::Bool(holds) => Answer::Bool(holds),
            Value::Int(number) => Answer::Number(number as f64),
            Value::Double(number) => Answer::Number(number),
        })
    }

    fn reads_initial_state(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Filter(_) => false,
            ExprKind::Query(_) | ExprKind::Label(_) | ExprKind::Name(_) => {
                self.model.scope.constant(expr).is_err()
            }
            _ => expr.children().any(|child| self.reads_initial_state(child)),
        }
    }

    fn filter(&mut self, mut filter: Filter) -> Result<Answer> {
        let states = filter
            .states
            .get_or_insert_with(|| Value::Bool(true).into())
            .clone();
        let with = |op| Filter {
            op,
            ..filter.clone()
        };
        match filter.op {
            FilterOp::Range => match (
                self.filter(with(FilterOp::Min))?,
                self.filter(with(FilterOp::Max))?,
            ) {
                (Answer::Number(low), Answer::Number(high)) => Ok(Answer::Range(low, high)),
                _ => Err(Error::new("a range needs numbers")),
            },
            FilterOp::State => {
                let op = if is_number(&filter.value) {
                    FilterOp::Max
                } else {
                    FilterOp::ForAll
                };
                match self.filter(Filter {
                    op: FilterOp::Count,
                    value: states,
                    states: None,
                })? {
                    Answer::Number(1.0) => self.filter(with(op)),
                    count => Err(Error::new(format!(
                        "this filter needs one state, but has {count}"
                    ))),
                }
            }
            FilterOp::Min | FilterOp::Max | FilterOp::Average
                if let ExprKind::Query(query) = &filter.value.kind
                    && let Some(flipped) = complement(query) =>
            {
                let op = match filter.op {
                    FilterOp::Min => FilterOp::Max,
                    FilterOp::Max => FilterOp::Min,
                    op => op,
                };
                let value = ExprKind::Query(Box::new(flipped)).into();
                self.filter(Filter {
                    op,
                    value,
                    states: Some(states),
                })
                .map(one_minus)
            }
            FilterOp::ArgMin
            | FilterOp::ArgMax
            | FilterOp::First
            | FilterOp::Print
            | FilterOp::PrintAll => Err(Error::new(format!("Storm has no filter `{}`", filter.op))),
            _ => (self.ask)(ExprKind::Filter(Box::new(filter)).into()),
        }
    }
}

fn is_number(expr: &Expr) -> bool {
    matches!(&expr.kind, ExprKind::Query(query)
        if query.threshold.is_none() && !matches!(query.quantity, Quantity::Exists(_) | Quantity::ForAll(_)))
}

/// Whether a path formula has a bound outside every nested query.
fn has_bound(path: &Expr) -> bool {
    matches!(&path.kind, ExprKind::Temporal(temporal) if temporal.lower.is_some() || temporal.upper.is_some())
        || (path.is_path() && path.children().any(has_bound))
}

/// Where no `a` leads to a `b`, Storm 2.0 lets `a U[1,4] b` hold in the states with `b` alone.
fn may_succeed_too_early(path: &Expr) -> bool {
    match &path.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => may_succeed_too_early(operand),
        _ => simple(path).is_some_and(|until| {
            until.lower.is_some()
                && until
                    .left
                    .iter()
                    .any(|stay| !plainly_implies(&until.right, stay))
        }),
    }
}

/// Whether `a` is `b`, but for further conjuncts of `a` and further disjuncts of `b`.
fn plainly_implies(a: &Expr, b: &Expr) -> bool {
    let joins = |expr: &Expr, op| matches!(&expr.kind, ExprKind::Chain(_, rest) if rest.iter().all(|link| link.0 == op));
    a == b
        || (joins(a, BinaryOp::And) && a.children().any(|part| plainly_implies(part, b)))
        || (joins(b, BinaryOp::Or) && b.children().any(|part| plainly_implies(a, part)))
}

/// For `Pmax [ !bounded ]`, which Storm rejects, `Pmin [ bounded ]`.
fn complement(query: &Query) -> Option<Query> {
    let Quantity::Probability(Expr {
        kind: ExprKind::Unary(UnaryOp::Not, path),
        ..
    }) = &query.quantity
    else {
        return None;
    };
    (simple(path).is_some() && has_bound(path)).then(|| Query {
        quantity: Quantity::Probability((**path).clone()),
        optimum: query.optimum.map(|optimum| match optimum {
            Optimum::Min => Optimum::Max,
            Optimum::Max => Optimum::Min,
        }),
        threshold: query.threshold.clone(),
    })
}

fn one_minus(answer: Answer) -> Answer {
    match answer {
        Answer::Number(value) => Answer::Number((1.0 - value).max(0.0)),
        Answer::Range(low, high) => Answer::Range((1.0 - high).max(0.0), (1.0 - low).max(0.0)),
        Answer::Bool(_) => answer,
    }
}
