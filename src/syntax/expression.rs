//! The expression tree that models and properties share.

use super::property::{Filter, Query, Temporal};
use crate::diagnostic::Span;

/// The type of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// `bool`
    Bool,
    /// `int`
    Int,
    /// `double`
    Double,
}

/// A literal, or the value of a constant or an expression.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value {
    /// `true` or `false`
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// A floating-point number.
    Double(f64),
}

/// An expression and where it was written. Parentheses leave no node.
#[derive(Clone, Debug, PartialEq)]
pub struct Expr {
    /// The operator and its operands.
    pub kind: ExprKind,
    /// Where it was written.
    pub span: Span,
}

/// The forms of expression. Those from [`ExprKind::Label`] on occur only in properties.
#[derive(Clone, Debug, PartialEq)]
pub enum ExprKind {
    /// `3`, `0.5`, `true`
    Literal(Value),
    /// A variable, constant or formula.
    Name(String),
    /// `-a`, `!a`
    Unary(UnaryOp, Box<Expr>),
    /// `a + b - c`, applied from left to right. A long run of one precedence stays flat.
    Chain(Box<Expr>, Vec<(BinaryOp, Expr)>),
    /// `condition ? then : otherwise`
    Conditional(Box<[Expr; 3]>),
    /// `min(a, b)`
    Call(Function, Vec<Expr>),
    /// `"name"`: a label, a symbol, or a named property.
    Label(String),
    /// `P`, `R`, `S`, `E` or `A`.
    Query(Box<Query>),
    /// `X`, `U`, `F`, `G`, `W` or `R`.
    Temporal(Box<Temporal>),
    /// `filter(max, value, states)`, or its older spelling in braces.
    Filter(Box<Filter>),
}

/// A prefix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// `-`
    Negate,
    /// `!`
    Not,
}

/// An infix operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BinaryOp {
    Power,
    Times,
    Divide,
    Plus,
    Minus,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
    And,
    Or,
    Iff,
    Implies,
}

/// A built-in function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Function {
    Min,
    Max,
    Floor,
    Ceil,
    Round,
    Pow,
    Mod,
    Log,
}

impl From<ExprKind> for Expr {
    fn from(kind: ExprKind) -> Self {
        Self {
            kind,
            span: Span::default(),
        }
    }
}
