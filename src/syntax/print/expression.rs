//! Expressions and properties as text.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;

use super::Quoted;
use crate::syntax::expression::Precedence;
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Filter, Function, Property, Quantity, Query, RewardName, RewardQuery,
    Temporal, TimeBound, UnaryOp, Value,
};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => write!(f, "{value}"),
            Self::Int(value) => write!(f, "{value}"),
            // The language has no word for these.
            Self::Double(value) if value.is_nan() => f.write_str("(0/0)"),
            Self::Double(f64::INFINITY) => f.write_str("1e999"),
            Self::Double(f64::NEG_INFINITY) => f.write_str("-1e999"),
            // `Debug` keeps every digit, and always has a point or an exponent.
            Self::Double(value) => write!(f, "{value:?}"),
        }
    }
}

impl Display for Property {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(name) = &self.name {
            write!(f, "{}: ", Quoted(name))?;
        }
        self.expr.fmt(f)
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Literal(value) => value.fmt(f),
            ExprKind::Name(name) => f.write_str(name),
            ExprKind::Label(name) => Quoted(name).fmt(f),
            ExprKind::Unsupported { text, .. } => f.write_str(text),
            ExprKind::Unary(op, operand) => {
                // `-3` would be read as one literal.
                let is_literal = matches!(operand.kind, ExprKind::Literal(_));
                let wrapped = !is_atom(operand) || (*op == UnaryOp::Negate && is_literal);
                write!(f, "{op}{}", Wrapped(operand, wrapped))
            }
            ExprKind::Chain(first, rest) => chain(first, rest, f),
            ExprKind::Conditional(cases, otherwise) => {
                let part = |expr| above(expr, Precedence::Conditional);
                for [condition, then] in cases {
                    write!(f, "{} ? {} : ", part(condition), part(then))?;
                }
                part(otherwise).fmt(f)
            }
            ExprKind::Call(function, arguments) => {
                write!(f, "{function}({})", arguments.iter().format(", "))
            }
            ExprKind::Query(query) => query.fmt(f),
            ExprKind::Temporal(temporal) => temporal.fmt(f),
            ExprKind::Filter(filter) => filter.fmt(f),
        }
    }
}

/// An expression, in parentheses if the flag is set.
pub(super) struct Wrapped<'a>(&'a Expr, bool);

impl Display for Wrapped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.1 {
            write!(f, "({})", self.0)
        } else {
            self.0.fmt(f)
        }
    }
}

/// `expr`, in parentheses unless it binds more tightly than `level`.
pub(super) fn above(expr: &Expr, level: Precedence) -> Wrapped<'_> {
    Wrapped(expr, precedence(expr) <= level)
}

fn is_atom(expr: &Expr) -> bool {
    precedence(expr) == Precedence::Atom
}

fn precedence(expr: &Expr) -> Precedence {
    match &expr.kind {
        ExprKind::Literal(value) if value.number().is_some_and(f64::is_sign_negative) => {
            Precedence::Negate
        }
        ExprKind::Unary(UnaryOp::Negate, _) => Precedence::Negate,
        ExprKind::Unary(UnaryOp::Not, _) => Precedence::Not,
        ExprKind::Chain(first, rest) => rest
            .last()
            .map_or_else(|| precedence(first), |(op, _)| op.precedence()),
        ExprKind::Conditional(..) => Precedence::Conditional,
        ExprKind::Temporal(_) => Precedence::Temporal,
        _ => Precedence::Atom,
    }
}

fn starts_with_minus(mut expr: &Expr) -> bool {
    loop {
        expr = match &expr.kind {
            ExprKind::Chain(first, _) => first,
            ExprKind::Conditional(cases, _) => &cases[0][0],
            _ => return precedence(expr) == Precedence::Negate,
        };
    }
}

/// The tightest level that gets parentheses as an operand of `op`. It is tighter than `op`'s own
/// where Storm, or an older PRISM, would group differently.
fn operand_level(op: BinaryOp) -> Precedence {
    match op.precedence() {
        Precedence::Implies | Precedence::Iff => Precedence::Or,
        Precedence::Equality => Precedence::Order,
        Precedence::Power => Precedence::Negate,
        level => level,
    }
}

fn chain(first: &Expr, rest: &[(BinaryOp, Expr)], f: &mut Formatter<'_>) -> fmt::Result {
    let Some(&(first_op, _)) = rest.first() else {
        return first.fmt(f);
    };
    // A generated chain may mix levels, and is still applied from left to right.
    let closes =
        |a: BinaryOp, b: BinaryOp| a.precedence() != b.precedence() || b.groups_to_the_right();
    let groups = rest
        .windows(2)
        .filter(|pair| closes(pair[0].0, pair[1].0))
        .count();
    write!(
        f,
        "{}{}",
        "(".repeat(groups),
        above(first, operand_level(first_op))
    )?;
    for (index, &(op, ref operand)) in rest.iter().enumerate() {
        if index > 0 && closes(rest[index - 1].0, op) {
            f.write_str(")")?;
        }
        let mut operand = above(operand, operand_level(op));
        // PRISM reads `<-` as one token.
        operand.1 |= matches!(op, BinaryOp::Less | BinaryOp::Minus) && starts_with_minus(operand.0);
        let gap = if op.precedence() < Precedence::Not {
            " "
        } else {
            ""
        };
        write!(f, "{gap}{op}{gap}{operand}")?;
    }
    Ok(())
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (letter, operand): (_, &dyn Display) = match &self.quantity {
            Quantity::Exists(path) => return write!(f, "E [ {path} ]"),
            Quantity::ForAll(path) => return write!(f, "A [ {path} ]"),
            Quantity::Probability(path) => ("P", path),
            Quantity::LongRun(states) if self.optimum.is_some() && self.threshold.is_some() => {
                ("S ", states)
            }
            Quantity::LongRun(states) => ("S", states),
            Quantity::Reward(_, asked) => ("R", asked),
        };
        f.write_str(letter)?;
        match &self.quantity {
            Quantity::Reward(RewardName::Named(name), _) => write!(f, "{{{}}}", Quoted(name))?,
            Quantity::Reward(RewardName::Numbered(number), _) => write!(f, "{{{number}}}")?,
            _ => {}
        }
        if let Some(optimum) = self.optimum {
            optimum.fmt(f)?;
        }
        match &self.threshold {
            Some(threshold) => write!(f, "{}{}", threshold.comparison, simple(&threshold.value))?,
            None => f.write_str("=?")?,
        }
        write!(f, " [ {operand} ]")
    }
}

/// A bound, in parentheses unless it is one token.
fn simple(expr: &Expr) -> Wrapped<'_> {
    let reads_as_call = match &expr.kind {
        ExprKind::Call(..) => true,
        // A parenthesis may follow the bound.
        ExprKind::Name(name) => Function::spelled(name).is_some(),
        _ => false,
    };
    Wrapped(expr, !is_atom(expr) || reads_as_call)
}

impl Display for RewardQuery {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Until(path) => path.fmt(f),
            Self::Cumulative(time) => write!(f, "C<={}", simple(time)),
            Self::Total => f.write_str("C"),
            Self::Instantaneous(time) => write!(f, "I={}", simple(time)),
            Self::LongRun => f.write_str("S"),
        }
    }
}

impl Display for Temporal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(left) = &self.left {
            write!(f, "{} ", above(left, Precedence::Conditional))?;
        }
        self.op.fmt(f)?;
        let mut one_sided = |sign: &str, bound: &TimeBound| {
            let or_equal = if bound.strict { "" } else { "=" };
            write!(f, "{sign}{or_equal}{}", simple(&bound.value))
        };
        match (&self.lower, &self.upper) {
            (None, None) => {}
            (Some(lower), None) => one_sided(">", lower)?,
            (None, Some(upper)) => one_sided("<", upper)?,
            (Some(lower), Some(upper)) => write!(f, "[{},{}]", lower.value, upper.value)?,
        }
        let mut right = above(&self.right, Precedence::Conditional);
        // A minus would continue the bound, and PRISM would take an `R` there for release.
        right.1 |= self.lower.is_some() != self.upper.is_some()
            && (starts_with_minus(&self.right)
                || self
                    .right
                    .descendants()
                    .any(|part| matches!(part.kind, ExprKind::Query(_))));
        write!(f, " {right}")
    }
}

impl Display for Filter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "filter({}, {}", self.op, self.value)?;
        if let Some(states) = &self.states {
            write!(f, ", {states}")?;
        }
        f.write_str(")")
    }
}
