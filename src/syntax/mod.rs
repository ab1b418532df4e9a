//! The PRISM model and property languages: trees, parsers and printers.
//!
//! `grammars/model.ebnf` and `grammars/property.ebnf` state what the parsers accept. Whatever
//! they return prints, through `Display`, as text that parses back to the same tree.

mod expression;
mod parse;
mod print;
mod program;
mod property;
mod walk;

pub use expression::{BinaryOp, Expr, ExprKind, Function, Type, UnaryOp, Value};
pub use parse::{
    MAX_NESTING, is_identifier, is_keyword, parse_expression, parse_program, parse_properties,
};
pub use program::{
    Assignment, Command, Composition, Constant, Declaration, Definition, Domain, Module,
    ModuleBody, Name, Program, RewardDefinition, RewardItem, SystemDefinition, Update,
};
pub use property::{
    Filter, FilterOp, Optimum, Property, PropertyFile, Quantity, Query, RewardName, RewardQuery,
    Temporal, TemporalOp, Threshold, TimeBound,
};

use crate::diagnostic::{Error, Span};

/// The error for a `feature`, named in the plural, that PRISM or Storm may have and we do not.
pub(crate) fn unsupported(feature: &str, span: &Span) -> Error {
    Error::at(span, format!("{feature} are not supported"))
}
