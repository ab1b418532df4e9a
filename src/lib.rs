//! Learn Markov chains, MDPs and CTMCs from traces, and model check them.
//!
//! Simulate a PRISM model, learn from its traces, and check a property of what was learned:
//!
//! ```
//! use tracemark::{Answer, Constants, Method, Silent, Size};
//!
//! let size = Size::Symbols(100_000);
//! let traces = tracemark::simulate_file("prism-models/retry.pm", &Constants::default(), size, 1)?;
//! let model = tracemark::learn(&traces, &Method::default(), &Silent)?;
//! let answer = tracemark::ask(&model, r#"P=? [ F "failed" ]"#)?;
//!
//! // Three attempts find the server busy with chances 1/4, 2/4 and 3/4.
//! assert!(matches!(answer, Answer::Number(chance) if (chance - 6.0 / 64.0).abs() < 0.01));
//! assert_eq!(model.state_count(), 8);
//! # Ok::<(), tracemark::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | read logs or traces | [`trace::read`] |
//! | write a model, or read one | [`export::write`], [`import::open_model`] |
//! | set true beside learned values | [`pipeline::Experiment`] |
//! | get intervals, fit and scores | [`evaluate`] |
//! | get proved bounds | [`pac::certify`] |
//! | draw a model | [`report::Picture`], [`report::Page`] |
//!
//! Nothing here prints. Long work reports to a [`Progress`], and runs on rayon's current pool;
//! results do not depend on the number of threads.

#![warn(missing_docs)]

// Row 0. A module imports only from the rows above its own.
pub mod diagnostic;
pub mod ids;
pub mod progress;

// Row 1
pub mod files;
mod ltl;
pub mod sparse;
mod stats;
pub mod syntax;

// Row 2
#[doc(hidden)]
pub mod graph;
pub mod semantics;
pub mod trace;

// Row 3
pub mod model;
#[doc(hidden)]
pub mod solve;

// Row 4
pub mod check;
pub mod explore;
pub mod export;
pub mod learn;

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
pub mod study;

// Row 9
pub mod reproduce;

// Row 10
#[doc(hidden)]
pub mod cli;

pub use check::Answer;
pub use diagnostic::{Error, Result};
pub use learn::{Method, learn};
pub use model::Model;
pub use pipeline::{ask, simulate_file};
pub use progress::{Progress, Silent};
pub use semantics::Constants;
pub use simulate::Size;
pub use trace::Traces;
