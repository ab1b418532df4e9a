//! The PRISM language. One of our exports is built like any program, and then gets its names back.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;

use super::ModelFile;
use super::restore::restore;
use crate::diagnostic::{Result, Source};
use crate::explore::{ExploreOptions, explore};
use crate::export::Legend;
use crate::ids::StateId;
use crate::model::{Label, Model};
use crate::progress::Silent;
use crate::semantics::{Constants, System};
use crate::syntax::{BinaryOp, Expr, ExprKind, Value, parse_program};

pub(super) fn read(source: &Arc<Source>) -> Result<ModelFile> {
    let program = parse_program(source)?;
    let is_closed = program
        .constants
        .iter()
        .all(|constant| constant.value.is_some());
    let Some(legend) = Legend::read("//", &source.text).filter(|_| is_closed) else {
        return Ok(ModelFile::Program(program));
    };
    let system = System::new(&program, &Constants::default())?;
    let mut model = explore(&system, &ExploreOptions::default(), &Silent)?;
    list_labels(&mut model)?;
    restore(model, &legend).map(ModelFile::Explicit)
}

/// Turns each label into a list of states. Ranges of the first variable are looked up, since
/// trying every label in every state takes quadratic time.
fn list_labels(model: &mut Model) -> Result<()> {
    let valuations = &model.valuations;
    let location = valuations
        .variables()
        .first()
        .filter(|variable| !variable.is_bool);
    let numbered = location.iter().flat_map(|_| model.transitions.states());
    let numbered = numbered
        .map(|state| (valuations.value(state, 0), state))
        .sorted_unstable()
        .collect_vec();
    let within = |range: RangeInclusive<i64>| {
        let from = numbered.partition_point(|(number, _)| number < range.start());
        numbered[from..]
            .iter()
            .take_while(move |(number, _)| range.contains(number))
            .map(|&(_, state)| state)
    };
    let lists = model.labels.values().map(|label| match (label, location) {
        (Label::Condition(condition), Some(location))
            if let Some(ranges) = ranges(condition, &location.name) =>
        {
            Ok(ranges
                .into_iter()
                .flat_map(within)
                .sorted_unstable()
                .dedup()
                .collect())
        }
        _ => model.labelled(label),
    });
    let lists: Vec<Vec<StateId>> = lists.try_collect()?;
    for (label, states) in model.labels.values_mut().zip(lists) {
        *label = Label::States(states);
    }
    Ok(())
}

/// The values of `variable` that meet a condition, if it has the shape that we write.
fn ranges(condition: &Expr, variable: &str) -> Option<Vec<RangeInclusive<i64>>> {
    let compared = |expr: &Expr| match &expr.kind {
        ExprKind::Chain(left, rest) if **left == Expr::name(variable) => match &rest[..] {
            &[
                (
                    op,
                    Expr {
                        kind: ExprKind::Literal(Value::Int(number)),
                        ..
                    },
                ),
            ] => Some((op, number)),
            _ => None,
        },
        _ => None,
    };
    match (&condition.kind, compared(condition)) {
        (ExprKind::Literal(Value::Bool(false)), _) => Some(Vec::new()),
        (_, Some((BinaryOp::Equal, number))) => Some(vec![number..=number]),
        (ExprKind::Chain(first, rest), _) => match &rest[..] {
            [(BinaryOp::And, second)] => match (compared(first)?, compared(second)?) {
                ((BinaryOp::GreaterOrEqual, low), (BinaryOp::LessOrEqual, high)) => {
                    Some(vec![low..=high])
                }
                _ => None,
            },
            _ if rest.iter().all(|&(op, _)| op == BinaryOp::Or) => {
                let parts: Option<Vec<_>> = condition
                    .children()
                    .map(|part| ranges(part, variable))
                    .collect();
                Some(parts?.concat())
            }
            _ => None,
        },
        _ => None,
    }
}
