//! How good a model is, and what it makes of traces.
//!
//! [`fit`] tests a learned model against its own traces, and [`score`] gives the likelihood of
//! others. [`Learned::estimate`](crate::Learned::estimate) is the short way to [`intervals`].

mod fit;
mod intervals;
mod score;

pub use fit::{Fit, Misfit, fit};
pub use intervals::{Advice, advise, intervals, rivals};
pub use score::{Obstacle, Score, score};

/// What [`intervals`] gives: two numbers, or whether a property surely and possibly holds.
pub type Interval = crate::interval::Interval<crate::check::Answer>;
