//! The steps put together: from a log or a true model to a table of values.

mod destination;
mod engine;
mod experiment;
mod guarantee;
mod inputs;
mod learned;
mod outcome;
mod question;
mod sample;
mod shortcuts;
mod subject;
mod sweep;
mod truth;
mod uncertainty;

pub(crate) use destination::Destination;
pub use destination::write_model;
pub use engine::Engine;
pub use experiment::{Experiment, Trial};
pub(crate) use inputs::{asks_about_choices, check_declared, open_as};
pub use learned::Learned;
pub(crate) use outcome::MeanErrors;
pub use outcome::Outcome;
pub use question::Question;
pub(crate) use sample::{default_size, trace_length, write_sample};
pub use shortcuts::{RunOptions, ask, properties, read_model, read_traces, run, simulate_file};
pub use subject::Subject;
pub(crate) use sweep::ModelCache;
pub use truth::Truth;
pub(crate) use uncertainty::{add_intervals, advise_on_widest};
