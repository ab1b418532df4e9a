//! Properties for a PRISM export: with its identifiers, and unshifted by its extra start state.
//!
//! A rewritten property skips the states labelled `before_start` and adds `start_delay` to its
//! bounds. So it keeps its value when [`crate::import`] takes the state out and sets the delay to 0.
//!
//! In a CTMC the delay is random. Adding its mean `d` to a bound `t` leaves an error of
//! `f''(t) d² / 2`, where `f(t)` is the true value. [`Timing::Exact`] avoids even that.

use std::io::Write;

use super::dialect::{Dialect, negated, simple, unbounded};
use super::portable::{DEADLOCK, Start, shortest_sojourn};
use super::prism::PrismFile;
use crate::diagnostic::{Error, Result, Source};
use crate::ids::{ModelKind, StateId};
use crate::model::{Initial, Model};
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Filter, FilterOp, Property, Quantity, Query, RewardName, RewardQuery,
    TemporalOp, Threshold, Type, UnaryOp, Value, parse_expression,
};

/// The first line of a property file, which tells ours from the user's.
pub(super) const HEADER: &str =
    "// Written by tracemark, which replaces this file unless you delete this line.";

/// How many start delays the shortest time bound lasts, at least.
const DELAYS_IN_A_BOUND: f64 = 2000.0;

/// How a time bound of a CTMC allows for the extra start state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Timing {
    /// By adding the mean delay, which Storm can read too.
    Compensated,
    /// As a weighted sum of the values in the first states.
    Exact,
}

/// The start delay that suits these properties, if any of them has a time bound.
pub(super) fn longest_delay(model: &Model, properties: &[Property]) -> Option<f64> {
    let bounds = properties
        .iter()
        .flat_map(|property| time_bounds(&property.expr));
    let times = bounds.filter_map(|bound| model.valuations.scope().constant(bound).ok()?.number());
    let shortest = times.filter(|&time| time > 0.0).reduce(f64::min)?;
    Some((shortest / DELAYS_IN_A_BOUND).min(shortest_sojourn(model)))
}

fn time_bounds(expr: &Expr) -> impl Iterator<Item = &Expr> {
    let bounds = expr.descendants().flat_map(|part| match &part.kind {
        ExprKind::Temporal(t) => [&t.lower, &t.upper].map(|b| b.as_ref().map(|b| &b.value)),
        ExprKind::Query(query) => match &query.quantity {
            Quantity::Reward(
                _,
                RewardQuery::Cumulative(time) | RewardQuery::Instantaneous(time),
            ) => [Some(time), None],
            _ => [None, None],
        },
        _ => [None, None],
    });
    bounds.flatten()
}

impl PrismFile<'_> {
    pub(super) fn write_properties(
        &self,
        properties: &[Property],
        out: &mut dyn Write,
    ) -> Result<()> {
        writeln!(out, "{HEADER}")?;
        let one_line = |text: String| text.replace(char::is_control, " ");
        let names = self.portable.property_names(properties);
        for (property, name) in properties.iter().zip(names) {
            let original = one_line(property.to_string());
            match self.translate(&property.expr, Timing::Compensated) {
                Ok(expr) => {
                    let written = Property { name, expr }.to_string();
                    if written != original {
                        writeln!(out, "// {original}")?;
                    }
                    writeln!(out, "{written};")?;
                }
                Err(error) => {
                    let cause = one_line(error.message().to_owned());
                    writeln!(out, "// {original} is left out: {cause}")?;
                }
            }
        }
        Ok(())
    }

    /// The property that has, on this file, the value that `expr` has on the model.
    pub(crate) fn translate(&self, expr: &Expr, timing: Timing) -> Result<Expr> {
        let dialect = Dialect::of(self.portable.model);
        let mut expr = dialect.rewrite(expr);
        self.rename(&mut expr, &dialect)?;
        if let Some((start, delay)) = self.portable.start.as_ref().zip(self.delay.as_ref()) {
            let shift = Shift {
                file: self,
                start,
                delay,
                timing,
            };
            shift.hide_from_filters(&mut expr);
            expr = shift.whole(expr)?;
        }
        self.rename_variables(&mut expr);
        Ok(expr)
    }

    /// Gives labels and reward structures their identifiers.
    fn rename(&self, expr: &mut Expr, dialect: &Dialect) -> Result<()> {
        expr.children_mut()
            .try_for_each(|child| self.rename(child, dialect))?;
        let portable = &self.portable;
        match &mut expr.kind {
            ExprKind::Label(name) => match portable.label_names.get(name.as_str()) {
                Some(identifier) => name.clone_from(identifier),
                None if name == "init" && portable.start.is_some() => {
                    *expr = self.holding_in(&portable.model.initial.states())?;
                }
                None if name == "init" || name == DEADLOCK => {}
                None => {
                    let error = Error::at(&expr.span, format!("the model has no label \"{name}\""));
                    return Err(
                        error.suggest(name, portable.model.labels.keys().map(String::as_str))
                    );
                }
            },
            ExprKind::Query(query) => {
                if let Quantity::Reward(name, _) = &mut query.quantity {
                    let position = dialect.reward_position(name).ok_or_else(|| {
                        Error::at(&expr.span, "the model has no such reward structure")
                    })?;
                    portable.model.rewards[position]
                        .values
                        .as_ref()
                        .map_err(Clone::clone)?;
                    *name = RewardName::Named(portable.rewards[position].0.clone());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn holding_in(&self, states: &[StateId]) -> Result<Expr> {
        parse_expression(&Source::new("a set of states", self.condition(states)))
    }
}

/// Rewrites properties so that they begin after the extra start state.
struct Shift<'a> {
    file: &'a PrismFile<'a>,
    start: &'a Start,
    delay: &'a str,
    timing: Timing,
}

impl Shift<'_> {
    fn before(&self) -> Expr {
        ExprKind::Label(self.start.label.clone()).into()
    }

    /// `states`, but not in the start state.
    fn excluding(&self, states: Expr) -> Expr {
        negated(self.before()).binary(BinaryOp::And, states)
    }

    /// `states`, and in the start state too.
    fn including(&self, states: Expr) -> Expr {
        self.before().binary(BinaryOp::Or, states)
    }

    fn later(&self, time: &mut Expr) {
        *time = time.clone().binary(BinaryOp::Plus, Expr::name(self.delay));
    }

    fn hide_from_filters(&self, expr: &mut Expr) {
        expr.children_mut()
            .for_each(|child| self.hide_from_filters(child));
        if let ExprKind::Filter(filter) = &mut expr.kind {
            let states = filter.states.take().map(|states| self.excluding(states));
            filter.states = states.or_else(|| Some(negated(self.before())));
        }
    }

    /// A whole property. In it a query stands for its mean over the first states, and a
    /// condition must hold in all of them.
    fn whole(&self, mut expr: Expr) -> Result<Expr> {
        if !self.reads_first_state(&expr) {
            self.queries(&mut expr)?;
            return Ok(expr);
        }
        if !has_query(&expr) {
            return self.in_first_states(expr);
        }
        if let ExprKind::Chain(first, rest) = &expr.kind {
            let op = rest.first().map_or(BinaryOp::And, |&(op, _)| op);
            let operands = rest
                .iter()
                .map(|(_, operand)| operand)
                .chain([&**first])
                .cloned();
            let (asking, plain): (Vec<_>, Vec<_>) = operands.partition(has_query);
            let separable = op == BinaryOp::And
                || (op == BinaryOp::Or && !asking.iter().any(|part| self.reads_first_state(part)));
            if separable && rest.iter().all(|&(other, _)| other == op) {
                let parts = Expr::join(op, plain).into_iter().chain(asking);
                let parts = parts
                    .map(|part| self.whole(part))
                    .collect::<Result<Vec<_>>>()?;
                return Ok(Expr::join(op, parts).unwrap_or(expr));
            }
        }
        let message = "PRISM cannot combine a query with the variables of several first states";
        Err(Error::at(&expr.span, message).help("ask for the two parts separately"))
    }

    /// Whether `expr` looks at a state outside its queries and filters.
    fn reads_first_state(&self, expr: &Expr) -> bool {
        match expr.kind {
            ExprKind::Label(_) => true,
            ExprKind::Name(_) => self
                .file
                .portable
                .model
                .valuations
                .scope()
                .constant(expr)
                .is_err(),
            ExprKind::Query(_) | ExprKind::Filter(_) => false,
            _ => expr.children().any(|child| self.reads_first_state(child)),
        }
    }

    fn in_first_states(&self, expr: Expr) -> Result<Expr> {
        let scope = self.file.portable.model.valuations.scope();
        if scope
            .compile(&expr)
            .is_ok_and(|compiled| compiled.of_type() != Type::Bool)
        {
            return self.weighted_sum(&expr);
        }
        let threshold = Some(Threshold {
            comparison: BinaryOp::GreaterOrEqual,
            value: Value::Int(1).into(),
        });
        let quantity = Quantity::Probability(self.path(expr));
        Ok(ExprKind::Query(Box::new(Query {
            quantity,
            optimum: None,
            threshold,
        }))
        .into())
    }

    /// Shifts the outermost queries.
    fn queries(&self, expr: &mut Expr) -> Result<()> {
        let is_timed =
            self.file.portable.model.kind == ModelKind::Ctmc && time_bounds(expr).next().is_some();
        match &mut expr.kind {
            ExprKind::Filter(_) => {}
            ExprKind::Query(query) if is_timed && self.timing == Timing::Exact => {
                let threshold = query.threshold.take();
                *expr = self.weighted_sum(expr)?;
                if let Some(Threshold { comparison, value }) = threshold {
                    *expr = expr.clone().binary(comparison, value);
                }
            }
            ExprKind::Query(query) => match &mut query.quantity {
                Quantity::Probability(path)
                | Quantity::Exists(path)
                | Quantity::ForAll(path)
                | Quantity::Reward(_, RewardQuery::Until(path)) => *path = self.path(path.clone()),
                Quantity::Reward(_, RewardQuery::Instantaneous(time))
                    if self.is_zero_time(time) =>
                {
                    *expr = self.weighted_sum(expr)?;
                }
                Quantity::Reward(_, RewardQuery::Cumulative(time)) if self.is_zero_time(time) => {}
                Quantity::Reward(
                    _,
                    RewardQuery::Cumulative(time) | RewardQuery::Instantaneous(time),
                ) => {
                    self.later(time);
                }
                Quantity::LongRun(_)
                | Quantity::Reward(_, RewardQuery::Total | RewardQuery::LongRun) => {}
            },
            _ => {
                return expr
                    .children_mut()
                    .try_for_each(|child| self.queries(child));
            }
        }
        Ok(())
    }

    /// No delay is short beside this bound.
    fn is_zero_time(&self, time: &Expr) -> bool {
        let model = self.file.portable.model;
        let value = model
            .valuations
            .scope()
            .constant(time)
            .ok()
            .and_then(Value::number);
        model.kind == ModelKind::Ctmc && value == Some(0.0)
    }

    /// A path formula. A single operator stays a single one, since neither checker has time
    /// bounds inside other formulas.
    fn path(&self, path: Expr) -> Expr {
        if let ExprKind::Unary(UnaryOp::Not, operand) = &path.kind
            && simple(operand).is_some()
        {
            return negated(self.path((**operand).clone()));
        }
        let Some(mut temporal) = simple(&path).filter(|t| t.op != TemporalOp::Next).cloned() else {
            return unbounded(TemporalOp::Until, Some(self.before()), self.excluding(path));
        };
        // The dialect has left no `W` or `R`.
        temporal.left = temporal.left.map(|stay| self.including(stay));
        temporal.right = match temporal.op {
            TemporalOp::Always => self.including(temporal.right),
            _ => self.excluding(temporal.right),
        };
        for bound in temporal.lower.iter_mut().chain(&mut temporal.upper) {
            self.later(&mut bound.value);
        }
        ExprKind::Temporal(Box::new(temporal)).into()
    }

    /// The mean of a number over the first states.
    fn weighted_sum(&self, value: &Expr) -> Result<Expr> {
        let mut terms = Vec::new();
        if let Initial::Distribution(first) = &self.file.portable.model.initial {
            for &(state, share) in first {
                let filter = Filter {
                    op: FilterOp::Max,
                    value: value.clone(),
                    states: Some(self.file.holding_in(&[state])?),
                };
                let filter = ExprKind::Filter(Box::new(filter)).into();
                terms.push(Expr::from(Value::Double(share)).binary(BinaryOp::Times, filter));
            }
        }
        Ok(Expr::join(BinaryOp::Plus, terms).unwrap_or_else(|| value.clone()))
    }
}

fn has_query(expr: &Expr) -> bool {
    expr.descendants()
        .any(|part| matches!(part.kind, ExprKind::Query(_) | ExprKind::Filter(_)))
}
