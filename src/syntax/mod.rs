//! The PRISM model and property languages: trees, parsers and printers.

mod expression;
mod property;

pub use expression::{BinaryOp, Expr, ExprKind, Function, Type, UnaryOp, Value};
pub use property::{
    Filter, FilterOp, Optimum, Property, Quantity, Query, RewardName, RewardQuery, Temporal,
    TemporalOp, Threshold, TimeBound,
};
