//! Builds conditions, and choices by them, in the form that is quickest to evaluate and to index.

use std::sync::Arc;

use super::guard::Index;
use super::node::{Cases, Node};
use super::packing::Field;
use crate::syntax::BinaryOp;

/// From this many terms on, a disjunction or a conditional gets an index.
const MANY_TERMS: usize = 12;
/// An inner conjunction or disjunction of at most this many terms is copied into an outer one.
const FEW_TERMS: usize = 32;

pub(super) fn not(node: Node) -> Node {
    match node {
        Node::Constant(value) => Node::Constant(value ^ 1),
        Node::Test(test) => Node::Test(test.negated()),
        Node::Not(operand) => Node::clone(&operand),
        Node::Fault(_) => node,
        _ => Node::Not(Arc::new(node)),
    }
}

/// A conjunction or disjunction. Tests go first: they are cheapest and never fault.
pub(super) fn junction(op: BinaryOp, terms: Vec<Node>) -> Node {
    let is_or = op == BinaryOp::Or;
    let mut kept = Vec::with_capacity(terms.len());
    for term in terms {
        match term {
            Node::Constant(value) if (value != 0) == is_or => return term,
            Node::Constant(_) => {}
            Node::Fault(_) if kept.is_empty() => return term,
            Node::All(inner) if !is_or && inner.len() <= FEW_TERMS => {
                kept.extend_from_slice(&inner)
            }
            Node::Any(inner) if is_or => kept.extend_from_slice(&inner),
            _ => kept.push(term),
        }
    }
    kept.sort_by_key(|term| !matches!(term, Node::Test(_)));
    // `x>=3 & x<=5` becomes one interval, under which an index can file it.
    kept.dedup_by(|later, earlier| match (later, earlier) {
        (Node::Test(later), Node::Test(earlier)) if !is_or => earlier
            .narrowed(*later)
            .map(|both| *earlier = both)
            .is_some(),
        _ => false,
    });
    match kept.len() {
        0 => Node::Constant((!is_or).into()),
        1 => kept.remove(0),
        _ if !is_or => Node::All(kept.into()),
        count if count < MANY_TERMS => Node::Any(kept.into()),
        _ => {
            let index = Arc::new(Index::new(&kept));
            Node::AnyOfMany(kept.into(), index)
        }
    }
}

/// The value of the first case whose condition holds.
pub(super) fn choice(cases: Vec<(Node, Node)>, mut otherwise: Node) -> Node {
    let (mut conditions, mut values) = (Vec::new(), Vec::new());
    for (condition, value) in cases {
        match condition {
            Node::Constant(0) => continue,
            Node::Constant(_) => otherwise = value,
            Node::Fault(_) => otherwise = condition,
            _ => {
                conditions.push(condition);
                values.push(value);
                continue;
            }
        }
        break;
    }
    if conditions.is_empty() {
        return otherwise;
    }
    values.push(otherwise);
    let index = (conditions.len() >= MANY_TERMS).then(|| Index::new(&conditions));
    Node::Choose(Arc::new(Cases {
        conditions,
        values,
        index,
    }))
}

/// The comparison with its sides swapped.
pub(super) fn mirrored(op: BinaryOp) -> BinaryOp {
    match op {
        BinaryOp::Less => BinaryOp::Greater,
        BinaryOp::LessOrEqual => BinaryOp::GreaterOrEqual,
        BinaryOp::Greater => BinaryOp::Less,
        BinaryOp::GreaterOrEqual => BinaryOp::LessOrEqual,
        _ => op,
    }
}

/// `field op value`, which is a constant where the range of the field decides it.
pub(super) fn test(field: &Field, op: BinaryOp, value: i64) -> Node {
    let (from, to) = match op {
        BinaryOp::Less => (i64::MIN.into(), i128::from(value) - 1),
        BinaryOp::LessOrEqual => (i64::MIN.into(), value.into()),
        BinaryOp::Greater => (i128::from(value) + 1, i64::MAX.into()),
        BinaryOp::GreaterOrEqual => (value.into(), i64::MAX.into()),
        BinaryOp::NotEqual => return not(test(field, BinaryOp::Equal, value)),
        _ => (value.into(), value.into()),
    };
    let range = (i128::from(field.low), i128::from(field.high));
    match (from.max(range.0), to.min(range.1)) {
        (from, to) if from > to => Node::Constant(0),
        common if common == range => Node::Constant(1),
        (from, to) => Node::Test(field.within(from as i64, to as i64)),
    }
}
