//! Floats that do not underflow, and cost little more than `f64`.
//!
//! Eliminating along a queue multiplies hundreds of small chances. That needs range, not digits.

use super::number::{Number, Precision};

/// 2^128. A power of two, so scaling by it is exact.
const HALF_UNIT: f64 = u128::MAX as f64;
const UNIT: f64 = HALF_UNIT * HALF_UNIT;

/// `fraction × UNIT^units`, not negative. Each number has one form, so the derived order is right.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Scaled {
    units: i64,
    fraction: f64,
}

impl Default for Scaled {
    fn default() -> Self {
        Self {
            units: i64::MIN / 4,
            fraction: 0.0,
        }
    }
}

impl Scaled {
    #[inline]
    fn new(mut fraction: f64, mut units: i64) -> Self {
        while fraction < 1.0 / HALF_UNIT {
            if fraction == 0.0 {
                return Self::default();
            }
            (fraction, units) = (fraction * UNIT, units - 1);
        }
        while (HALF_UNIT..f64::INFINITY).contains(&fraction) {
            (fraction, units) = (fraction / UNIT, units + 1);
        }
        Self { units, fraction }
    }
}

impl Number for Scaled {
    #[inline]
    fn plus(&self, other: &Self) -> Self {
        let (large, small) = if self.units < other.units {
            (other, self)
        } else {
            (self, other)
        };
        match large.units - small.units {
            0 => Self::new(large.fraction + small.fraction, large.units),
            1 => Self::new(large.fraction + small.fraction / UNIT, large.units),
            _ => *large,
        }
    }

    #[inline]
    fn times(&self, other: &Self) -> Self {
        Self::new(self.fraction * other.fraction, self.units + other.units)
    }

    #[inline]
    fn over(&self, other: &Self) -> Self {
        Self::new(self.fraction / other.fraction, self.units - other.units)
    }

    fn is_moderate(&self) -> bool {
        true
    }
}

/// The digits of `f64`, in any range.
#[derive(Clone, Copy)]
pub struct Unlimited;

impl Precision for Unlimited {
    type Real = Scaled;

    fn lift(self, value: f64) -> Scaled {
        Scaled::new(value, 0)
    }

    fn lower(value: &Scaled) -> f64 {
        let factor = if value.units < 0 { 1.0 / UNIT } else { UNIT };
        (0..value.units.abs().min(8)).fold(value.fraction, |number, _| number * factor)
    }

    fn epsilon(self) -> Scaled {
        self.lift(f64::EPSILON)
    }

    fn cost(self) -> f64 {
        1.5
    }
}
