//! The value of a state formula in each state.

use crate::diagnostic::{Error, Result, Span};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::indicator;
use crate::syntax::{Type, Value};

/// The states whose values will be read. The values of the others are unspecified.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wanted<'a> {
    Everywhere,
    In(&'a StateSet),
    /// The states of an initial distribution, in which a query stands for its mean.
    Mean(&'a StateSet, &'a [(StateId, f64)]),
}

impl<'a> Wanted<'a> {
    /// The states, unless all are wanted.
    pub fn states(self) -> Option<&'a StateSet> {
        match self {
            Self::Everywhere => None,
            Self::In(states) | Self::Mean(states, _) => Some(states),
        }
    }

    /// The wanted states among so many, in order.
    pub fn list(self, state_count: usize) -> Vec<StateId> {
        match self.states() {
            Some(states) => states.ones().map(StateId::new).collect(),
            None => (0..state_count).map(StateId::new).collect(),
        }
    }

    /// Replaces the values of an initial distribution's states with their mean.
    pub fn pool(self, mut values: Vec<f64>) -> Vec<f64> {
        if let Self::Mean(_, distribution) = self {
            let mean = mean(&values, distribution);
            for (state, _) in distribution {
                values[state.index()] = mean;
            }
        }
        values
    }
}

/// The weighted mean, which is exact where all values are equal.
pub(super) fn mean(values: &[f64], distribution: &[(StateId, f64)]) -> f64 {
    let possible = distribution.iter().filter(|&&(_, weight)| weight > 0.0);
    let weighted = possible.map(|&(state, weight)| (values[state.index()], weight));
    let (low, high) = extremes(weighted.clone().map(|(value, _)| value));
    if low == high {
        return low;
    }
    weighted.map(|(value, weight)| value * weight).sum()
}

/// The least and the greatest value. Both are NaN if any value is.
pub(super) fn extremes(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let none = (f64::INFINITY, f64::NEG_INFINITY);
    let widen = |(low, high): (f64, f64), value: f64| {
        (!value.is_nan()).then(|| (low.min(value), high.max(value)))
    };
    let found = values.into_iter().try_fold(none, widen);
    found.unwrap_or((f64::NAN, f64::NAN))
}

/// A value for each state, all of one type.
#[derive(Clone, Debug)]
pub(super) enum Values {
    Bools(StateSet),
    /// Of type `int` or `double`.
    Numbers(Vec<f64>, Type),
}

impl Values {
    /// The same value in each of so many states.
    pub fn constant(value: Value, state_count: usize) -> Self {
        match value {
            Value::Bool(holds) => {
                let mut holding = StateSet::with_capacity(state_count);
                holding.set_range(.., holds);
                Self::Bools(holding)
            }
            Value::Int(number) => Self::Numbers(vec![number as f64; state_count], Type::Int),
            Value::Double(number) => Self::Numbers(vec![number; state_count], Type::Double),
        }
    }

    pub fn get(&self, state: StateId) -> Value {
        match self {
            Self::Bools(holding) => Value::Bool(holding.contains(state.index())),
            Self::Numbers(numbers, ty) => typed(numbers[state.index()], *ty),
        }
    }

    /// Sets a state's value, which must be of the same type as the others.
    pub fn set(&mut self, state: StateId, value: Value) {
        match (self, value) {
            (Self::Bools(holding), _) => holding.set(state.index(), value == Value::Bool(true)),
            (Self::Numbers(numbers, _), _) => {
                numbers[state.index()] = value.number().unwrap_or(f64::NAN);
            }
        }
    }

    /// The states in which the expression at `span` holds.
    pub fn bools(self, span: &Span) -> Result<StateSet> {
        match self {
            Self::Bools(holding) => Ok(holding),
            Self::Numbers(..) => Err(Error::at(span, "expected a Boolean, but this is a number")
                .help("compare it with something, as in x>0 or P>0.5 [ ... ]")),
        }
    }

    /// The numbers that the expression at `span` takes, and their type.
    pub fn numbers(self, span: &Span) -> Result<(Vec<f64>, Type)> {
        match self {
            Self::Bools(_) => Err(not_a_number(span)),
            Self::Numbers(numbers, ty) => Ok((numbers, ty)),
        }
    }

    pub fn into_numbers(self) -> Vec<f64> {
        match self {
            Self::Bools(holding) => indicator(&holding),
            Self::Numbers(numbers, _) => numbers,
        }
    }
}

/// A number as a value of type `int` or `double`.
pub(super) fn typed(number: f64, ty: Type) -> Value {
    match ty {
        Type::Int => Value::Int(number as i64),
        _ => Value::Double(number),
    }
}

pub(super) fn not_a_number(span: &Span) -> Error {
    Error::at(span, "expected a number, but this is a Boolean")
}
