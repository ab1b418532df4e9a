//! The prior on a state's probabilities and rate, and the likelihood with those integrated out.

use crate::learn::events::Class;
use crate::learn::sample::{Sample, Stay};
use crate::stats::ln_rising;

/// Each row is Dirichlet, with the frequencies of all states of its class as its mean.
#[derive(Clone)]
pub(super) struct Prior {
    stay: Stay,
    /// How many observations the mean is worth.
    pub strength: f64,
    /// For each event: its share of its row in the whole sample.
    shares: Vec<f64>,
    /// For each class: the mean mass of a step.
    masses: Vec<f64>,
}

impl Prior {
    pub fn new(sample: &Sample) -> Self {
        let events = &sample.events;
        let mut shares = vec![0.0; events.len()];
        let mut masses = vec![0.0; events.class_count()];
        for index in 1..sample.tree.len() as u32 {
            let node = sample.tree.node(index);
            shares[node.event as usize] += f64::from(node.count);
            if sample.stay != Stay::Plain {
                masses[events.step(node.event).from.index()] += sample.tree.mass(index);
            }
        }
        let mut totals = vec![0.0; events.row_count()];
        let mut steps = vec![0.0; events.class_count()];
        for (event, count) in (0..).zip(&shares) {
            totals[events.row(event) as usize] += count;
            steps[events.step(event).from.index()] += count;
        }
        for (event, share) in (0..).zip(&mut shares) {
            *share /= totals[events.row(event) as usize];
        }
        for (mass, steps) in masses.iter_mut().zip(steps) {
            *mass /= f64::max(steps, 1.0);
        }
        Self {
            stay: sample.stay,
            strength: 1.0,
            shares,
            masses,
        }
    }

    /// What `more` steps of an event add to the log likelihood, after `known` of them.
    #[inline]
    pub fn outcome(&self, event: u32, known: u32, more: u32) -> f64 {
        ln_rising(
            self.strength * self.shares[event as usize] + f64::from(known),
            more,
        )
    }

    /// What `more` steps of a row add to the log likelihood, after `known` of them.
    #[inline]
    pub fn row(&self, known: u32, more: u32) -> f64 {
        -ln_rising(self.strength + f64::from(known), more)
    }

    /// The log likelihood of the mass of so many steps out of one state.
    #[inline]
    pub fn stay(&self, class: Class, steps: u32, mass: f64) -> f64 {
        if self.stay == Stay::Plain || steps == 0 {
            return 0.0;
        }
        let mean = self.masses[class.index()];
        if mean == 0.0 {
            0.0
        } else if self.stay == Stay::Timed {
            // Exponential delays, in units of their mean, with a Gamma(1, 1) rate.
            let shape = f64::from(steps) + 1.0;
            ln_rising(1.0, steps) - shape * (mass.max(0.0) / mean).ln_1p()
        } else {
            let ends = mass.round() as u32;
            ln_rising(self.strength * mean, ends)
                + ln_rising(self.strength * (1.0 - mean), steps.saturating_sub(ends))
                + self.row(0, steps)
        }
    }
}
