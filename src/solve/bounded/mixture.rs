//! How much the value after each number of steps counts towards a result.

use super::Measure;
use super::transient::STEP_LIMIT;
use crate::ids::StateId;
use crate::solve::{Horizon, TINY, exit_rate};
use crate::sparse::Matrix;

/// The rate at which a CTMC is uniformised (Jensen, 1953), or 1 for steps. It is a little above
/// each exit rate, which makes the steps aperiodic and each loop precise.
pub(super) fn uniform_rate(
    matrix: &Matrix,
    states: impl Iterator<Item = StateId>,
    horizon: Horizon,
) -> f64 {
    match horizon {
        Horizon::Steps(_) => 1.0,
        Horizon::Time(_) => 1.01 * states.map(|s| exit_rate(matrix, s)).fold(TINY, f64::max),
    }
}

/// A weight for each step: first some equal ones, then a window, then zeros.
pub(super) struct Mixture {
    lead: u64,
    lead_weight: f64,
    window: Vec<f64>,
    /// The sum of the window from each place on.
    tails: Vec<f64>,
}

impl Mixture {
    pub fn new(measure: Measure, horizon: Horizon, rate: f64) -> Self {
        let (lead, chances, step_length) = match horizon {
            Horizon::Steps(steps) => (steps, vec![1.0], 1.0),
            // Stepping never gets this far, so only the total weight matters.
            Horizon::Time(time) if rate * time > 2.0 * STEP_LIMIT => {
                (u64::MAX, vec![1.0], time / u64::MAX as f64)
            }
            Horizon::Time(time) => {
                let (first, chances) = poisson(rate * time);
                (first, chances, 1.0 / rate)
            }
        };
        let (lead_weight, window) = match measure {
            Measure::AtEnd => (0.0, chances),
            // A step counts as long as a later one comes within the horizon.
            Measure::Sum => {
                let later = tails(&chances[1..]).into_iter();
                (step_length, later.map(|p| p * step_length).collect())
            }
        };
        Self {
            lead,
            lead_weight,
            tails: tails(&window),
            window,
        }
    }

    pub fn weight(&self, step: u64) -> f64 {
        match step.checked_sub(self.lead) {
            None => self.lead_weight,
            Some(place) => self.window.get(place as usize).copied().unwrap_or(0.0),
        }
    }

    /// The sum of the weights of `step` and all later ones.
    pub fn tail(&self, step: u64) -> f64 {
        let in_window = self.tails.get(step.saturating_sub(self.lead) as usize);
        self.lead.saturating_sub(step) as f64 * self.lead_weight + in_window.unwrap_or(&0.0)
    }
}

fn tails(weights: &[f64]) -> Vec<f64> {
    let mut tails = weights.to_vec();
    for place in (1..tails.len()).rev() {
        tails[place - 1] += tails[place];
    }
    tails
}

/// The first count with a Poisson probability above [`TINY`], and the probabilities from there on.
///
/// As in Fox and Glynn ("Computing Poisson probabilities", 1988), they are unfolded from the mode
/// and then normalised, so nothing underflows. The paper cuts them off for an absolute error. We
/// keep all that a float holds, and the caller stops once the rest is small beside its result.
fn poisson(mean: f64) -> (u64, Vec<f64>) {
    let mode = mean as u64;
    let mut weights = vec![1.0];
    let mut first = mode;
    while first > 0 && weights[weights.len() - 1] > TINY {
        weights.push(weights[weights.len() - 1] * first as f64 / mean);
        first -= 1;
    }
    weights.reverse();
    while weights[weights.len() - 1] > TINY {
        let count = first + weights.len() as u64;
        weights.push(weights[weights.len() - 1] * mean / count as f64);
    }
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
    (first, weights)
}

#[cfg(test)]
mod tests {
    use statrs::function::gamma::ln_gamma;

    #[test]
    fn poisson_weights_match_the_closed_form_far_into_both_tails() {
        for mean in [1e-9, 0.3, 1.0, 24.5, 400.0, 1e5] {
            let (first, weights) = super::poisson(mean);
            assert!(weights[weights.len() - 1] < 1e-299);
            for (count, weight) in (first..).zip(weights).filter(|pair| pair.1 > 1e-290) {
                let count = count as f64;
                let exact = (count * f64::ln(mean) - mean - ln_gamma(count + 1.0)).exp();
                assert!((weight / exact - 1.0).abs() < 1e-8, "{mean}: {count}");
            }
        }
    }
}
