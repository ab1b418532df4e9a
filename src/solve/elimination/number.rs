//! The numbers on which elimination works.

use dashu_float::FBig;
use dashu_float::round::mode::HalfEven;
use num_complex::Complex64;

use crate::solve::rounding;
use crate::sparse::Matrix;

/// Arithmetic without subtraction. The default is 0.
pub trait Number: Clone + Default + PartialEq {
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn over(&self, other: &Self) -> Self;
    /// Whether a product of two such numbers can neither underflow nor overflow.
    fn is_moderate(&self) -> bool;
}

macro_rules! number {
    ($type:ty, $is_moderate:expr) => {
        impl Number for $type {
            #[inline]
            fn plus(&self, other: &Self) -> Self {
                self + other
            }

            #[inline]
            fn times(&self, other: &Self) -> Self {
                self * other
            }

            #[inline]
            fn over(&self, other: &Self) -> Self {
                self / other
            }

            #[inline]
            fn is_moderate(&self) -> bool {
                $is_moderate(self)
            }
        }
    };
}

/// A float of any precision, with an exponent that does not run out.
pub type Wide = FBig<HalfEven>;

number!(f64, |x: &f64| *x == 0.0 || (1e-140..1e140).contains(x));
number!(Wide, |_| true);
// Transforms are only asked for an absolute error, so they may underflow.
number!(Complex64, |_| true);

/// A kind of real number, with the precision to use.
pub trait Precision: Copy {
    type Real: Number + PartialOrd;
    fn lift(self, value: f64) -> Self::Real;
    fn lower(value: &Self::Real) -> f64;
    /// The spacing of numbers near 1.
    fn epsilon(self) -> Self::Real;
    /// The cost of an operation, in operations on `f64`.
    fn cost(self) -> f64;

    /// A relative difference that rounding in one row of `matrix` cannot come near.
    fn noise(self, matrix: &Matrix) -> Self::Real {
        let terms = rounding(matrix) / f64::EPSILON;
        self.epsilon().times(&self.lift(8.0 * terms))
    }
}

/// Plain `f64`.
#[derive(Clone, Copy)]
pub struct Double;

/// So many binary digits.
#[derive(Clone, Copy)]
pub struct Bits(pub usize);

impl Precision for Double {
    type Real = f64;

    fn lift(self, value: f64) -> f64 {
        value
    }

    fn lower(value: &f64) -> f64 {
        *value
    }

    fn epsilon(self) -> f64 {
        f64::EPSILON
    }

    fn cost(self) -> f64 {
        1.0
    }
}

impl Precision for Bits {
    type Real = Wide;

    fn lift(self, value: f64) -> Wide {
        let exact = Wide::try_from(value).expect("weights and rewards are finite");
        exact.with_precision(self.0).value()
    }

    fn lower(value: &Wide) -> f64 {
        value.to_f64().value()
    }

    fn epsilon(self) -> Wide {
        self.lift(2.0) >> self.0 as isize
    }

    fn cost(self) -> f64 {
        20.0 + (self.0 as f64 / 256.0).powi(2)
    }
}

/// Evaluates an attempt in `f64` and then, while it lacks range or digits, in ever wider numbers.
/// It is a macro because a closure cannot be generic.
macro_rules! widening {
    (|$precision:ident| $attempt:expr) => {{
        use $crate::solve::elimination::{number, scaled};
        use $crate::solve::race::Stop;
        let $precision = number::Double;
        let mut outcome = $attempt;
        if outcome == Err(Stop::OutOfPrecision) {
            let $precision = scaled::Unlimited;
            outcome = $attempt;
        }
        for $precision in [128, 512, 2048, 8192].map(number::Bits) {
            if outcome == Err(Stop::OutOfPrecision) {
                outcome = $attempt;
            }
        }
        outcome
    }};
}
pub(crate) use widening;
