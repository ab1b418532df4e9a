//! Learn Markov chains, MDPs and CTMCs from traces, and model check them.
//!
//! # From a log to an answer
//!
//! ```
//! use tracemark::{Learned, Method, Silent};
//!
//! let traces = tracemark::read_traces("docs/examples/orders.csv")?;
//! let learned = Learned::new(traces, Method::default(), &Silent)?;
//! let (chance, interval) = learned.estimate(r#"P=? [ F "cancel" ]"#)?;
//! println!("{chance:.2}, with the 95% interval {interval:.2}");
//!
//! // In the log, 39 of 300 orders are cancelled.
//! assert!((chance - 0.13).abs() < 0.005 && interval.contains(0.15) && !interval.contains(0.2));
//!
//! let folder = tempfile::tempdir()?;
//! tracemark::write_model(learned.model(), folder.path().join("orders.pm"))?;
//! tracemark::write_model(learned.model(), folder.path().join("orders.html"))?;
//! # Ok::<(), tracemark::Error>(())
//! ```
//!
//! # How well can a model be learned?
//!
//! [`run`] simulates a PRISM model, learns from the traces, and checks both models:
//!
//! ```
//! use tracemark::{RunOptions, Silent, Size};
//!
//! let options = RunOptions {
//!     constants: "N=2".parse()?,
//!     size: Some(Size::Symbols(50_000)),
//!     ..RunOptions::default()
//! };
//! let trial = tracemark::run("prism-models/cluster.sm", "prism-models/cluster.props", &options, &Silent)?;
//! for outcome in &trial.outcomes {
//!     assert!(outcome.absolute_error().unwrap() < 0.05, "{}", outcome.question.text);
//! }
//! # Ok::<(), tracemark::Error>(())
//! ```
//!
//! The same steps, one at a time:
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
//! # More
//!
//! | To | Use |
//! |---|---|
//! | check a model in a file | [`read_model`], then [`ask`] |
//! | read several logs, or name their columns | [`trace::read`] |
//! | test a model's fit, or score traces | [`evaluate`] |
//! | get proved bounds | [`pac`] |
//! | make pictures, plots and pages of your own | [`report`] |
//!
//! Nothing here prints. Long work reports to a [`Progress`], and runs on rayon's current pool;
//! results do not depend on the number of threads.

#![warn(missing_docs)]

// A module imports only from the rows above its own. The hidden ones are public for the command,
// the tests and the benchmarks.

// Row 0
#[doc(hidden)]
pub mod diagnostic;
#[doc(hidden)]
pub mod ids;
mod interval;
#[doc(hidden)]
pub mod progress;

// Row 1
#[doc(hidden)]
pub mod files;
mod ltl;
#[doc(hidden)]
pub mod sparse;
mod stats;
#[doc(hidden)]
pub mod syntax;

// Row 2
#[doc(hidden)]
pub mod graph;
#[doc(hidden)]
pub mod semantics;
pub mod trace;

// Row 3
#[doc(hidden)]
pub mod model;
#[doc(hidden)]
pub mod solve;

// Row 4
#[doc(hidden)]
pub mod check;
#[doc(hidden)]
pub mod explore;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod learn;

// Row 5
#[doc(hidden)]
pub mod external;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod observe;
pub mod report;

// Row 6
pub mod evaluate;
pub mod pac;
#[doc(hidden)]
pub mod simulate;

// Row 7
#[doc(hidden)]
pub mod pipeline;

// Row 8
mod study;

// Row 9
#[doc(hidden)]
pub mod reproduce;

// Row 10
#[doc(hidden)]
pub mod cli;

#[doc(inline)]
pub use {
    check::Answer,
    diagnostic::{Error, Result},
    ids::ModelKind,
    interval::Interval,
    learn::{Epsilon, Method, learn},
    model::Model,
    pipeline::{
        Learned, Outcome, Question, RunOptions, Trial, ask, properties, read_model, read_traces,
        run, simulate_file, write_model,
    },
    progress::{Progress, Silent},
    semantics::Constants,
    simulate::Size,
    trace::Traces,
};
