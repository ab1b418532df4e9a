//! Skips the steps of a chain that has mixed, and only leaks slowly into its absorbing states.
//!
//! The *hazard* of a state is the chance to be absorbed in the next step, given that the run from it
//! has lasted so far. A step averages the hazards, so all later ones lie between the least and the
//! greatest of today's (the bounds of Collatz and Wielandt). Once those meet, the rest of the
//! horizon is a geometric series. Nothing is subtracted, so a tiny hazard keeps its digits.

use itertools::Itertools;

use super::Measure;
use super::transient::Transient;
use crate::ids::Id;
use crate::solve::kernel::Kernel;
use crate::solve::{Horizon, TINY, TOLERANCE, exit_rate, rounding};

/// With so many steps, a CTMC takes fewer than are ever tried with a chance below [`TINY`].
const LEAST_STEPS: f64 = 1e4;

/// The share of the horizon's steps that is tried, and the share while the hazards are closing in.
const SHARES: [f64; 2] = [1.0 / 16.0, 1.0 / 4.0];

/// The absorbing states of one value.
struct Sink {
    value: f64,
    /// For each state, the chance to enter them in the next step.
    chances: Vec<f64>,
}

/// The least and greatest of some numbers.
type Span = [f64; 2];

impl Transient<'_> {
    /// The wanted values of a chain, if its hazards meet within `most_steps`. All states but the
    /// absorbing ones must have the same value.
    pub fn by_decay(&self, rate: f64, most_steps: f64) -> Option<Vec<f64>> {
        let steps = self.horizon.steps(rate);
        if self.measure == Measure::Sum || steps < LEAST_STEPS {
            return None;
        }
        let states = self.matrix.states();
        let moves: Vec<f64> = states
            .map(|state| f64::from(exit_rate(self.matrix, state) > 0.0))
            .collect();
        let values_where = |moving: f64| {
            let pairs = self.values.iter().zip(&moves);
            let values = pairs.filter(move |pair| *pair.1 == moving).map(|p| *p.0);
            values.unique_by(|x| x.to_bits()).take(3).collect_vec()
        };
        let ([terminal], ends @ ([_] | [_, _])) = (&values_where(1.0)[..], &values_where(0.0)[..])
        else {
            return None;
        };

        let kernel = Kernel::new(self.matrix, self.horizon, rate);
        let mut lasting = kernel.vector(&moves);
        let mut spare = lasting.clone();
        let sink = |&value: &f64| {
            let pairs = self.values.iter().zip(&moves);
            let inside = pairs.map(|(&own, moves)| f64::from(own == value) * (1.0 - moves));
            let mut chances = kernel.vector(&inside.collect_vec());
            kernel.step(&mut chances, &mut spare);
            chances.iter_mut().zip(&moves).for_each(|(p, m)| *p *= m);
            Sink { value, chances }
        };
        let mut sinks = ends.iter().map(sink).collect_vec();
        let at_start = |&state: &usize| self.values[state] * (1.0 - moves[state]);
        let mut absorbed = self.wanted.iter().map(at_start).collect_vec();

        let (rounding, mut next_look) = (rounding(self.matrix), 16);
        let last = most_steps.min(SHARES[1] * steps);
        let mut gap_before = f64::INFINITY;
        for step in 0..last as u64 {
            if step == next_look {
                next_look += 16 + step / 16;
                let noise = 2.0 * (step + 1) as f64 * rounding;
                let ([low, high], gap) =
                    self.remainder(steps, step, *terminal, &lasting, &sinks, noise);
                let value = |(sum, &state): (&f64, &usize)| {
                    let (low, high) = (sum + lasting[state] * low, sum + lasting[state] * high);
                    (high - low <= 2.0 * TOLERANCE * low + TINY).then(|| low.midpoint(high))
                };
                if let Some(values) = absorbed.iter().zip(self.wanted).map(value).collect() {
                    return Some(values);
                }
                let looks_left = (last - step as f64) / (next_look - step) as f64;
                let is_closing = gap * (gap / gap_before).powf(looks_left) < 1e3 * TOLERANCE;
                if step as f64 > SHARES[0] * steps && !is_closing {
                    break;
                }
                gap_before = gap;
            }
            for sink in &mut sinks {
                for (sum, &state) in absorbed.iter_mut().zip(self.wanted) {
                    *sum += sink.value * sink.chances[state];
                }
                kernel.step(&mut sink.chances, &mut spare);
            }
            kernel.step(&mut lasting, &mut spare);
        }
        None
    }

    /// Bounds on the value of a run that has lasted `done` of the `steps`, wherever it began,
    /// and the relative gap between the hazards.
    fn remainder(
        &self,
        steps: f64,
        done: u64,
        terminal: f64,
        lasting: &[f64],
        sinks: &[Sink],
        noise: f64,
    ) -> (Span, f64) {
        let span = |worth: fn(&Sink) -> f64| -> Span {
            let states = self.matrix.states().map(Id::index);
            let ratios = states.filter(|&state| lasting[state] > TINY).map(|state| {
                let shares = sinks.iter().map(|sink| worth(sink) * sink.chances[state]);
                shares.sum::<f64>() / lasting[state]
            });
            let (low, high) = ratios.minmax().into_option().unwrap_or_default();
            [low * (1.0 - noise), high * (1.0 + noise)]
        };
        let (hazards, gains) = (span(|_| 1.0), span(|sink| sink.value));
        if hazards[1] > 0.5 {
            return ([0.0, f64::MAX], f64::INFINITY);
        }
        let value = |hazard: f64, gain: f64| {
            let hazard = hazard.max(TINY);
            let log_lasting = match self.horizon {
                Horizon::Steps(count) => (count - done) as f64 * (-hazard).ln_1p(),
                Horizon::Time(_) => -hazard * steps - done as f64 * (-hazard).ln_1p(),
            };
            gain * (-log_lasting.exp_m1() / hazard) + terminal * log_lasting.exp()
        };
        let bounds = [value(hazards[1], gains[0]), value(hazards[0], gains[1])];
        (bounds, hazards[1] / hazards[0] - 1.0)
    }
}
