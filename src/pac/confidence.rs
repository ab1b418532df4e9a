//! Confidence intervals for a probability that hold at all sample sizes at once.

use crate::interval::Interval;

/// The Kullback-Leibler divergence of a coin with bias `p` from one with bias `q`.
pub(crate) fn divergence(p: f64, q: f64) -> f64 {
    let term = |p: f64, q: f64| if p == 0.0 { 0.0 } else { p * (p / q).ln() };
    term(p, q) + term(1.0 - p, 1.0 - q)
}

/// With probability `1 - risk`, the divergence of the frequency from the truth is below this after
/// every number of trials. It is the lemma of `docs/pac.md`.
pub(super) fn divergence_limit(trials: f64, risk: f64) -> f64 {
    (2.0 * trials.sqrt() / risk).ln() / trials
}

/// The probabilities that [`divergence_limit`] allows after so many hits.
pub(super) fn plausible(hits: u64, trials: u64, risk: f64) -> Interval {
    if trials == 0 {
        return Interval {
            low: 0.0,
            high: 1.0,
        };
    }
    let limit = divergence_limit(trials as f64, risk);
    let least = |hits: u64| least_within(hits as f64 / trials as f64, limit);
    Interval {
        low: least(hits),
        high: 1.0 - least(trials - hits),
    }
}

/// The least `q` with `divergence(p, q) <= limit`, from below. The divergence is convex in `ln q`,
/// so Newton's method stays on the safe side wherever it stops.
fn least_within(p: f64, limit: f64) -> f64 {
    const MOST_STEPS: usize = 30;
    let mut q = (p * (-1.0 - limit / p).exp()).max(p - (2.0 * p * limit).sqrt());
    for _ in 0..MOST_STEPS {
        let excess = divergence(p, q) - limit;
        if q == 0.0 || excess <= 1e-6 * limit {
            break;
        }
        q *= (excess * (1.0 - q) / (p - q)).exp();
    }
    q
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ends_of_an_interval_lie_at_the_limit() {
        for trials in [1, 2, 10, 1000, 1_000_000, 10_000_000_000] {
            let limit = divergence_limit(trials as f64, 0.01);
            for hits in [0, 1, trials / 3, trials * 9 / 10, trials] {
                let p = hits as f64 / trials as f64;
                let Interval { low, high } = plausible(hits, trials, 0.01);
                assert!(low <= p && p <= high);
                assert_eq!((low == 0.0, high == 1.0), (hits == 0, hits == trials));
                for end in [low, high].into_iter().filter(|&end| end != p) {
                    let ratio = divergence(p, end) / limit;
                    assert!((ratio - 1.0).abs() < 1e-3, "{hits} of {trials}: {ratio}");
                }
            }
        }
    }

    /// The inequality on which the lemma rests.
    #[test]
    fn the_mixture_loses_at_most_twice_the_root_of_the_trials() {
        use statrs::function::beta::ln_beta;
        for trials in (1..200).chain([10_000]) {
            for hits in 0..=trials {
                let (n, k) = (f64::from(trials), f64::from(hits));
                let mixture = ln_beta(k + 0.5, n - k + 0.5) - ln_beta(0.5, 0.5);
                let best = n * (divergence(k / n, 0.5) - 2f64.ln());
                assert!(
                    best - mixture <= (2.0 * n.sqrt()).ln() + 1e-9,
                    "{hits} of {trials}"
                );
            }
        }
    }
}
