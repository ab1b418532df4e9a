//! The value of a property.

use std::fmt;

/// What a property comes to in the initial states of a model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    /// A probability, an expected reward (which may be infinite), or any other number.
    Number(f64),
    /// Whether the property holds in every initial state.
    Bool(bool),
    /// The least and the greatest value, from several initial states or `filter(range, ...)`.
    Range(f64, f64),
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(value) => write!(f, "{value}"),
            Self::Bool(holds) => write!(f, "{holds}"),
            Self::Range(low, high) => write!(f, "[{low}, {high}]"),
        }
    }
}
