//! All integration tests, as one binary so that they link once.

mod against_storm;
mod checkers;
mod docs;
mod commands;
mod intervals;
mod observation;
mod simulation;
pub mod ebnf;
mod formulas;
mod language;
mod lassos;
mod layers;
mod model_files;
mod numerics;
mod pac;
mod pictures;
mod properties;
mod sample_models;
pub mod support;
mod traces;
