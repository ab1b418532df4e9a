//! All integration tests, as one binary so that they link once.

mod against_storm;
mod formulas;
mod lassos;
mod layers;
mod numerics;
mod pac;
mod pictures;
mod properties;
pub mod support;
