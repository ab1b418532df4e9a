//! How good a model is, and what it makes of traces.

mod score;

pub use score::{Obstacle, Score, score};
