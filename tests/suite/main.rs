//! All integration tests, as one binary so that they link once.

mod against_storm;
mod checkers;
mod commands;
mod docs;
pub mod ebnf;
mod formulas;
mod intervals;
mod language;
mod lassos;
mod layers;
mod learning;
mod model_files;
mod numerics;
mod observation;
mod pac;
mod pictures;
mod properties;
mod reproduce;
mod sample_models;
mod simulation;
mod studies;
pub mod support;
mod traces;
