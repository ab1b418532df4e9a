//! How good a model is, and what it makes of traces.

mod fit;
mod intervals;
mod score;

pub use fit::{Fit, Misfit, fit};
pub use intervals::{Advice, Interval, advise, intervals, rivals};
pub use score::{Obstacle, Score, score};
