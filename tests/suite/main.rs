//! All integration tests, as one binary so that they link once.

mod against_storm;
pub mod ebnf;
mod formulas;
mod language;
mod lassos;
mod layers;
mod numerics;
mod pac;
mod pictures;
mod properties;
pub mod support;
