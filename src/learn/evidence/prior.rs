//! The prior on a state's probabilities and rate, and the likelihood with those integrated out.

use super::choice::choosy_classes;
use crate::learn::events::Class;
use crate::learn::sample::{Sample, Stay};
use crate::learn::structure::{Structure, total};
use crate::stats::ln_rising;

/// Each row is Dirichlet, with the frequencies of all states of its class as its mean.
#[derive(Clone)]
pub(super) struct Prior {
    stay: Stay,
    /// How many observations the mean is worth.
    pub strength: f64,
    /// The greatest strength that a search may choose. Unbounded, it would make all states alike.
    pub strongest: f64,
    /// For each event: its row. Where the choice of input tells states apart, a class has just one.
    rows: Vec<u32>,
    /// For each class: whether that is so.
    pub choosy: Vec<bool>,
    /// For each event: its share of its row in the whole sample.
    shares: Vec<f64>,
    /// For each class: the mean mass of a step.
    masses: Vec<f64>,
    /// What every edge costs, in nats.
    pub edge_price: f64,
}

impl Prior {
    /// `pooled` is [`Structure::first_order`].
    pub fn new(sample: &Sample, pooled: &Structure) -> Self {
        let events = &sample.events;
        let choosy = choosy_classes(sample, pooled);
        let row_of = |event| {
            let class = events.step(event).from;
            events.row(if choosy[class.index()] {
                events.leaving(class).start
            } else {
                event
            })
        };
        let rows: Vec<_> = (0..events.len() as u32).map(row_of).collect();
        let mut shares = Vec::with_capacity(events.len());
        for row in pooled
            .edges
            .chunk_by(|a, b| rows[a.event as usize] == rows[b.event as usize])
        {
            let tries = total(row);
            shares.extend(row.iter().map(|edge| f64::from(edge.count) / tries));
        }
        let mut masses = vec![0.0; events.class_count()];
        for (state, edges) in pooled.by_source().into_iter().enumerate() {
            // In one row with all inputs, the end is an outcome like the others.
            let class = pooled.classes[state].index();
            if !choosy[class] {
                masses[class] = pooled.masses[state] / total(edges).max(1.0);
            }
        }
        // A row with hundreds of outcomes says little about each.
        let strength = (events.len() as f64 / events.row_count() as f64 / 16.0).max(1.0);
        Self {
            stay: sample.stay,
            strength,
            strongest: 4.0 * strength,
            rows,
            choosy,
            shares,
            masses,
            edge_price: 0.0,
        }
    }

    /// The row of an event, for scoring.
    #[inline]
    pub fn row_of(&self, event: u32) -> u32 {
        self.rows[event as usize]
    }

    /// The price in nats of an edge with this count.
    ///
    /// A model calls what it has not seen impossible, and by Good and Turing's argument each rare edge
    /// stands for an unseen one.
    #[inline]
    pub fn fragility(&self, count: u32) -> f64 {
        if count == 0 {
            0.0
        } else {
            self.edge_price + 1.5 / f64::from(count)
        }
    }

    /// What `more` steps of an event add to the log likelihood, after `known` of them.
    #[inline]
    pub fn outcome(&self, event: u32, known: u32, more: u32) -> f64 {
        ln_rising(self.weight(event, known), more)
    }

    /// What `more` steps of a row add to the log likelihood, after `known` of them.
    #[inline]
    pub fn row(&self, known: u32, more: u32) -> f64 {
        -ln_rising(self.strength + f64::from(known), more)
    }

    /// What the mass of `more` steps out of a state adds to the log likelihood, after the `known`.
    #[inline]
    pub fn stay(&self, class: Class, known: (u32, f64), more: (u32, f64)) -> f64 {
        if self.stay == Stay::Plain {
            return 0.0;
        }
        let mean = self.masses[class.index()];
        if mean == 0.0 {
            0.0
        } else if self.stay == Stay::Timed {
            // Exponential delays, in units of their mean, with a Gamma(1, 1) rate.
            let shape = f64::from(known.0) + 1.0;
            let spent = |time: f64| (1.0 + time.max(0.0) / mean).ln();
            ln_rising(shape, more.0) + shape * spent(known.1)
                - (shape + f64::from(more.0)) * spent(known.1 + more.1)
        } else {
            let (ends, more_ends) = (known.1 as u32, more.1 as u32);
            let part = |share: f64, known: u32, more| {
                ln_rising(self.strength * share + f64::from(known), more)
            };
            part(mean, ends, more_ends)
                + part(1.0 - mean, known.0 - ends, more.0 - more_ends)
                + self.row(known.0, more.0)
        }
    }

    /// The mean of an event's probability, up to [`Prior::strength`] plus its row's count.
    #[inline]
    pub fn weight(&self, event: u32, known: u32) -> f64 {
        self.strength * self.shares[event as usize] + f64::from(known)
    }
}
