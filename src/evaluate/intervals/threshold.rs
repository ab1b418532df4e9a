//! A property with a threshold is as sure as the interval of the number that it compares.

use crate::check::{Answer, check};
use crate::interval::Interval;
use crate::model::Model;
use crate::progress::Silent;
use crate::syntax::{BinaryOp, ExprKind, Optimum, Property};

/// The `>=0.5` of `P>=0.5 [ ... ]`.
pub(super) struct Threshold {
    comparison: BinaryOp,
    bound: f64,
    /// Whether the learned model meets it.
    holds: bool,
}

impl Threshold {
    /// Takes a property such as `P>=0.5 [ ... ]` apart: into `P=? [ ... ]` with its value on the
    /// model, and the threshold.
    pub(super) fn split(
        model: &Model,
        (property, value): &(Property, Answer),
    ) -> Option<((Property, Answer), Self)> {
        let mut number = property.clone();
        let ExprKind::Query(query) = &mut number.expr.kind else {
            return None;
        };
        let written = query.threshold.take()?;
        // It must hold under every scheduler, unless `min` or `max` is written.
        query.optimum.get_or_insert(match written.comparison {
            BinaryOp::Less | BinaryOp::LessOrEqual => Optimum::Max,
            _ => Optimum::Min,
        });
        let bound = model.valuations.scope().constant(&written.value).ok()?;
        let threshold = Self {
            comparison: written.comparison,
            bound: bound.number()?,
            holds: *value == Answer::Bool(true),
        };
        let value = check(model, std::slice::from_ref(&number), &Silent).pop()?;
        Some(((number, value.ok()?), threshold))
    }

    /// Whether it surely holds and whether it possibly does, if the number lies in this interval.
    pub(super) fn verdict(&self, number: Interval) -> Interval<bool> {
        let met = number.map(|end| match self.comparison {
            BinaryOp::Less => end < self.bound,
            BinaryOp::LessOrEqual => end <= self.bound,
            BinaryOp::Greater => end > self.bound,
            _ => end >= self.bound,
        });
        Interval {
            low: self.holds && met.low && met.high,
            high: self.holds || met.low || met.high,
        }
    }
}
