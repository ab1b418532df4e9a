//! A running logarithm of a likelihood ratio, which seldom needs to take one.

use std::f64::consts::LN_2;

use super::{DIRECT, ln_rising};

/// The number `logarithm + ln(ratio)`. It starts at 0.
pub(crate) struct LogRatio {
    logarithm: f64,
    ratio: f64,
}

impl Default for LogRatio {
    fn default() -> Self {
        Self {
            logarithm: 0.0,
            ratio: 1.0,
        }
    }
}

impl LogRatio {
    #[inline]
    pub fn add(&mut self, logarithm: f64) {
        self.logarithm += logarithm;
    }

    /// Adds `ln(factor)`.
    #[inline]
    pub fn multiply(&mut self, factor: f64) {
        self.ratio *= factor;
        if !(1e-100..1e100).contains(&self.ratio) {
            (self.logarithm, self.ratio) = (self.value(), 1.0);
        }
    }

    /// Adds `ln_rising(above, n) - ln_rising(below, n)`, to within `n` times 1e-7.
    #[inline(always)]
    pub fn add_rising(&mut self, above: f64, below: f64, n: u32) {
        if n > DIRECT {
            return self.add(long_rising_ratio(above, below, n));
        }
        let factors = (0..n).map(f64::from);
        let (top, bottom) = factors.fold((1.0, 1.0), |(top, bottom), i| {
            (top * (above + i), bottom * (below + i))
        });
        self.multiply(top / bottom);
    }

    #[inline]
    pub fn value(&self) -> f64 {
        self.logarithm + self.ratio.ln()
    }

    #[inline]
    pub fn is_below(&self, bound: f64) -> bool {
        self.rounded_down() < bound && self.value() < bound
    }

    #[inline]
    pub fn is_above(&self, bound: f64) -> bool {
        self.rounded_down() + LN_2 > bound && self.value() > bound
    }

    /// The value, with the ratio rounded down to a power of 2.
    #[inline]
    fn rounded_down(&self) -> f64 {
        let exponent =
            (self.ratio.to_bits() >> (f64::MANTISSA_DIGITS - 1)) as i32 - (f64::MAX_EXP - 1);
        self.logarithm + LN_2 * f64::from(exponent)
    }
}

fn long_rising_ratio(above: f64, below: f64, n: u32) -> f64 {
    let count = f64::from(n);
    if above.min(below) < 4.0 * count {
        return ln_rising(above, n) - ln_rising(below, n);
    }
    // The factors are close to their middle one, so a short series around it does.
    let (above, below) = (above + (count - 1.0) / 2.0, below + (count - 1.0) / 2.0);
    let shortfall = |middle: f64| {
        let (square, inverse) = (count * count, (middle * middle).recip());
        (square - 1.0) * inverse * (1.0 / 24.0 + (3.0 * square - 7.0) * inverse * (1.0 / 960.0))
    };
    count * ((above / below).ln() - shortfall(above) + shortfall(below))
}

#[cfg(test)]
mod tests {
    use itertools::iproduct;

    use super::*;

    #[test]
    fn it_follows_a_plain_sum_of_logarithms() {
        let starts = [1e-9, 0.4, 36.0, 200.0, 4000.0, 1e9];
        let (mut ratio, mut sum, mut factors) = (LogRatio::default(), 0.0, 0);
        for (above, below, n) in iproduct!(starts, starts, [0, 1, 7, 8, 8, 9, 50, 1000]) {
            let before = ratio.value();
            ratio.add_rising(above, below, n);
            let term: f64 = (0..n)
                .map(f64::from)
                .map(|i| ((above + i) / (below + i)).ln())
                .sum();
            assert!(
                (ratio.value() - before - term).abs() <= 1e-7 * f64::from(n.max(1)),
                "{above} {below} {n}"
            );
            (sum, factors) = (sum + term, factors + n);
            let slack = 1e-7 * f64::from(factors + 1);
            assert!(ratio.is_below(sum + slack) && !ratio.is_below(sum - slack));
            assert!(ratio.is_above(sum - slack) && !ratio.is_above(sum + slack));
        }
    }
}
