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

impl Answer {
    /// The least and the greatest number, unless it is a Boolean.
    pub fn ends(self) -> Option<(f64, f64)> {
        match self {
            Self::Number(number) => Some((number, number)),
            Self::Range(low, high) => Some((low, high)),
            Self::Bool(_) => None,
        }
    }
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
