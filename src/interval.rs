//! The two ends between which a value lies.

use std::fmt;

/// The values from `low` to `high`, both included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval<T = f64> {
    /// The least.
    pub low: T,
    /// The greatest.
    pub high: T,
}

impl<T> Interval<T> {
    /// Converts both ends.
    pub fn map<U>(self, convert: impl Fn(T) -> U) -> Interval<U> {
        Interval {
            low: convert(self.low),
            high: convert(self.high),
        }
    }
}

impl Interval {
    /// Whether a number lies in it.
    pub fn contains(self, number: f64) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// The probabilities within `radius` of `centre`.
    pub(crate) fn around(centre: f64, radius: f64) -> Self {
        Self {
            low: (centre - radius).max(0.0),
            high: (centre + radius).min(1.0),
        }
    }

    /// Widened so that it reaches `low` and `high`.
    pub(crate) fn reaching(self, low: f64, high: f64) -> Self {
        Self {
            low: self.low.min(low),
            high: self.high.max(high),
        }
    }
}

impl<T: fmt::Display> fmt::Display for Interval<T> {
    /// `[low, high]`. A precision, as in `{:.3}`, applies to both.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[")?;
        self.low.fmt(f)?;
        f.write_str(", ")?;
        self.high.fmt(f)?;
        f.write_str("]")
    }
}
