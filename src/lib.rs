//! Learn Markov chains, MDPs and CTMCs from traces, and model check them.

// Row 0. A module imports only from the rows above its own.
pub mod diagnostic;
pub mod ids;
pub mod progress;

// Row 1
mod ltl;

pub mod files;

pub mod sparse;

mod stats;

pub mod syntax;

// Row 2
pub mod graph;
pub mod semantics;

pub mod trace;

// Row 3
pub mod solve;

pub mod model;

// Row 4
pub mod explore;
pub mod export;

pub mod learn;

pub mod check;

// Row 5
pub mod external;
pub mod import;
pub mod observe;
pub mod report;

// Row 6
pub mod evaluate;
pub mod pac;
pub mod simulate;

// Row 7
pub mod pipeline;

// Row 8
pub mod cli;

pub use diagnostic::{Error, Result};
