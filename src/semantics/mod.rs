//! Typed, compiled programs with one successor function.

mod valuations;

pub use valuations::{Valuations, Variable};
