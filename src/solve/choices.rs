//! Steps an MDP backwards from the horizon.

use rayon::prelude::*;

use super::bounded::Measure;
use super::stepping::Limit;
use super::transient::Transient;
use super::{TOLERANCE, best, rounding};
use crate::ids::{Id, StateId};
use crate::syntax::Optimum;

/// The states that one thread takes at a time.
const STATES_A_TASK: usize = 8192;

impl Transient<'_> {
    /// The wanted values after `steps`, unless they take more than `most_steps` to find.
    pub fn by_choices(&self, steps: u64, most_steps: u64) -> Option<Vec<f64>> {
        let mut now = match self.measure {
            Measure::AtEnd => self.values.to_vec(),
            Measure::Sum => vec![0.0; self.matrix.state_count()],
        };
        let mut before = now.clone();
        let mut limit = Limit::new(self, 1.0);
        let wanted = |values: &[f64], added: f64| {
            Some(self.wanted.iter().map(|&s| values[s] + added).collect())
        };
        for step in 1..=steps.min(most_steps) {
            std::mem::swap(&mut now, &mut before);
            if now.len() <= STATES_A_TASK {
                self.choose(0, &before, &mut now);
            } else {
                let tasks = now.par_chunks_mut(STATES_A_TASK).enumerate();
                tasks.for_each(|(task, part)| self.choose(task * STATES_A_TASK, &before, part));
            }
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

    fn choose(&self, first: usize, values: &[f64], results: &mut [f64]) {
        let after = |row| {
            let (mut sum, mut total) = (0.0, 0.0);
            for (target, weight) in self.matrix.entries(row) {
                sum += weight * values[target.index()];
                total += weight;
            }
            // The division keeps a probability of 1 exact.
            match self.measure {
                Measure::AtEnd => sum / total,
                Measure::Sum => sum / total + self.values[row],
            }
        };
        for (state, result) in (first..).zip(results) {
            let rows = self.matrix.rows(StateId::new(state));
            *result = best(self.optimum, rows.map(after));
        }
    }

    /// What the `remaining` steps add to each value, if that is clear. No later step changes a
    /// value by more than the greatest change of this one, or by less than the least.
    fn even_growth(&self, before: &[f64], now: &[f64], remaining: f64) -> Option<f64> {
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
