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
    /// `a ? b : c ? d : e`, as each condition with its value, and the value if none holds.
    Conditional(Vec<[Expr; 2]>, Box<Expr>),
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
    /// An operator that we do not check, such as `multi(...)`, so that its property fails alone.
    /// Resolved properties have none.
    Unsupported {
        /// What kind of thing it is, in the plural.
        feature: &'static str,
        /// As it was written.
        text: Box<str>,
    },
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

impl From<Value> for Expr {
    fn from(value: Value) -> Self {
        ExprKind::Literal(value).into()
    }
}

impl Expr {
    /// The variable, constant or formula called `name`.
    pub fn name(name: impl Into<String>) -> Self {
        ExprKind::Name(name.into()).into()
    }

    /// `self op right`
    pub fn binary(self, op: BinaryOp, right: Expr) -> Self {
        ExprKind::Chain(Box::new(self), vec![(op, right)]).into()
    }

    /// The operands with `op` between them, as one flat chain. `None` if there are none.
    pub fn join(op: BinaryOp, operands: impl IntoIterator<Item = Expr>) -> Option<Self> {
        let mut operands = operands.into_iter();
        let first = operands.next()?;
        let rest: Vec<_> = operands.map(|operand| (op, operand)).collect();
        Some(if rest.is_empty() {
            first
        } else {
            ExprKind::Chain(Box::new(first), rest).into()
        })
    }
}

impl Value {
    /// Its type.
    pub fn of_type(self) -> Type {
        match self {
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Double(_) => Type::Double,
        }
    }

    /// The number, unless it is a truth value.
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Bool(_) => None,
            Self::Int(value) => Some(value as f64),
            Self::Double(value) => Some(value),
        }
    }
}

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Precedence {
    Temporal,
    Conditional,
    Implies,
    Iff,
    Or,
    And,
    Not,
    Equality,
    Order,
    Sum,
    Product,
    Power,
    Negate,
    Atom,
}

impl BinaryOp {
    pub(super) fn precedence(self) -> Precedence {
        match self {
            Self::Power => Precedence::Power,
            Self::Times | Self::Divide => Precedence::Product,
            Self::Plus | Self::Minus => Precedence::Sum,
            Self::Less | Self::LessOrEqual | Self::Greater | Self::GreaterOrEqual => {
                Precedence::Order
            }
            Self::Equal | Self::NotEqual => Precedence::Equality,
            Self::And => Precedence::And,
            Self::Or => Precedence::Or,
            Self::Iff => Precedence::Iff,
            Self::Implies => Precedence::Implies,
        }
    }

    /// Whether both operands are Boolean.
    pub(crate) fn is_logical(self) -> bool {
        matches!(self, Self::And | Self::Or | Self::Iff | Self::Implies)
    }

    pub(super) fn groups_to_the_right(self) -> bool {
        matches!(self, Self::Power | Self::Implies)
    }
}

/// Gives the variants of an enum their spellings, for parser and printer alike.
macro_rules! spellings {
    ($name:ident { $($variant:ident = $text:literal $(| $other:literal)*),+ $(,)? }) => {
        impl $name {
            /// How it is written.
            pub fn spelling(self) -> &'static str {
                match self {
                    $(Self::$variant => $text),+
                }
            }

            /// The one that is written so.
            pub fn spelled(text: &str) -> Option<Self> {
                match text {
                    $($text $(| $other)* => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(self.spelling())
            }
        }
    };
}
pub(super) use spellings;

spellings!(Type { Bool = "bool", Int = "int", Double = "double" });
spellings!(UnaryOp { Negate = "-", Not = "!" });
spellings!(BinaryOp {
    Power = "^", Times = "*", Divide = "/", Plus = "+", Minus = "-",
    Less = "<", LessOrEqual = "<=", Greater = ">", GreaterOrEqual = ">=",
    Equal = "=", NotEqual = "!=", And = "&", Or = "|", Iff = "<=>", Implies = "=>",
});
spellings!(Function {
    Min = "min", Max = "max", Floor = "floor", Ceil = "ceil", Round = "round",
    Pow = "pow", Mod = "mod", Log = "log",
});
