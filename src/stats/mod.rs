//! Statistical tests and special functions.

mod log_ratio;

pub(crate) use log_ratio::LogRatio;

/// The margin of Algorithm 3 of Mao et al. for samples of these sizes: two frequencies pass the
/// Hoeffding test if they differ by less. `scale` is [`hoeffding_scale`] of the significance.
#[inline]
pub(crate) fn hoeffding_margin(first: f64, second: f64, scale: f64) -> f64 {
    (first.recip().sqrt() + second.recip().sqrt()) * scale
}

/// The factor of [`hoeffding_margin`] that depends on the significance, which lies in (0, 2].
pub(crate) fn hoeffding_scale(epsilon: f64) -> f64 {
    (0.5 * (2.0 / epsilon).ln()).sqrt()
}

/// Algorithm 4 of Mao et al.: whether two samples of exponential delays, each given as its size
/// and its sum, may share a rate.
pub(crate) fn f_test(
    (red, red_sum): (f64, f64),
    (blue, blue_sum): (f64, f64),
    epsilon: f64,
) -> bool {
    if red <= 1.0 || blue <= 2.0 || red_sum + blue_sum == 0.0 {
        return true;
    }
    let mean = blue / (blue - 1.0);
    let deviation = mean * ((red + blue - 1.0) / (red * (blue - 2.0))).sqrt();
    let ratio = (red_sum / red) / (blue_sum / blue);
    (ratio - mean).abs() <= deviation / epsilon.sqrt()
}

/// So many factors are multiplied out, where more take Stirling's series.
const DIRECT: u32 = 8;

/// ln(x (x + 1) ... (x + n - 1)), that is lnΓ(x + n) - lnΓ(x), for x > 0.
///
/// The learner's inner loop. Most `n` are small, and then this costs one logarithm, where two calls
/// of a general log-gamma cost ten times as much and cancel each other's digits.
#[inline]
pub(crate) fn ln_rising(x: f64, n: u32) -> f64 {
    let product = |n: u32| (0..n).fold(1.0, |product, i| product * (x + f64::from(i)));
    if n <= DIRECT {
        return if n == 0 { 0.0 } else { product(n).ln() };
    }
    // Stirling's series, from an argument at which three terms give ten digits.
    let series = |z: f64| {
        let inverse = z.recip();
        let square = inverse * inverse;
        inverse * (1.0 / 12.0 - square * (1.0 / 360.0 - square * (1.0 / 1260.0)))
    };
    let (head, low) = if x < f64::from(DIRECT) {
        (product(DIRECT).ln(), x + f64::from(DIRECT))
    } else {
        (0.0, x)
    };
    let high = x + f64::from(n);
    head + (low - 0.5) * (high / low).ln() + (high - low) * (high.ln() - 1.0) + series(high)
        - series(low)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ln_rising_is_the_sum_of_its_logarithms() {
        for x in [1e-9, 0.03, 1.0, 7.9, 8.0, 123.4, 1e6, 1e9] {
            for n in [0, 1, 2, 8, 9, 50, 1000, 1_000_000] {
                let sum: f64 = (0..n).map(|i| (x + f64::from(i)).ln()).sum();
                let error = (ln_rising(x, n) - sum).abs();
                assert!(error <= 1e-9 * sum.abs().max(1.0), "{x} {n}: {error}");
            }
        }
    }

    #[test]
    fn the_f_test_has_the_bounds_of_the_paper() {
        // With 10 delays a side: mean 10/9, deviation sqrt(1900/6480), and bounds 0.3453 and 1.8769.
        let passes = |ratio: f64| f_test((10.0, ratio), (10.0, 1.0), 0.5);
        assert!(!passes(0.345) && passes(0.346) && passes(1.876) && !passes(1.877));
        assert!(f_test((1.0, 1e9), (10.0, 1.0), 0.5));
    }
}
