//! All integration tests, as one binary so that they link once.

mod layers;
mod numerics;
mod pictures;
pub mod support;
