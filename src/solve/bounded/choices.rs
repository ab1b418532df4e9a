//! Steps an MDP backwards from the horizon.

use super::Measure;
use super::stepping::Limit;
use super::transient::Transient;
use crate::solve::kernel::Kernel;
use crate::solve::{TOLERANCE, best, rounding};
use crate::syntax::Optimum;

impl Transient<'_> {
    /// The wanted values after `steps`, unless they take more than `most_steps` to find.
    pub fn by_choices(&self, steps: u64, most_steps: u64) -> Option<Vec<f64>> {
        let (terminal, gains) = match self.measure {
            Measure::AtEnd => (self.values, &[][..]),
            Measure::Sum => (&[][..], self.values),
        };
        let kernel = Kernel::with_choices(self.matrix, gains, self.optimum);
        let mut now = kernel.vector(terminal);
        let mut before = now.clone();
        let mut limit = Limit::new(self, 1.0);
        let wanted = |values: &[f64], added: f64| {
            Some(self.wanted.iter().map(|&s| values[s] + added).collect())
        };
        for step in 1..=steps.min(most_steps) {
            kernel.step(&mut now, &mut before);
            if limit.is_due(step) {
                if let Some(growth) = self.even_growth(&before, &now, (steps - step) as f64) {
                    return wanted(&now, growth);
                }
                if let Some(limits) = limit.reached(step, &before, &now, 0.0) {
                    return wanted(limits, 0.0);
                }
            }
        }
        wanted(&now, 0.0).filter(|_| steps <= most_steps)
    }

    /// What the `remaining` steps add to each value, if that is clear. No later step changes a
    /// value by more than the greatest change of this one, or by less than the least.
    fn even_growth(&self, before: &[f64], now: &[f64], remaining: f64) -> Option<f64> {
        let now = &now[..self.matrix.state_count()];
        let changes = || now.iter().zip(before).map(|(now, before)| now - before);
        let low = changes().fold(f64::INFINITY, f64::min);
        let high = changes().fold(f64::NEG_INFINITY, f64::max);
        let noise = rounding(self.matrix) * best(Optimum::Max, now.iter().copied());
        let least = best(Optimum::Min, self.wanted.iter().map(|&state| now[state]));
        let is_clear = remaining * (high - low + noise) <= TOLERANCE * (least + remaining * low);
        is_clear.then_some(match self.measure {
            Measure::AtEnd => 0.0,
            Measure::Sum => remaining * low.midpoint(high),
        })
    }
}
