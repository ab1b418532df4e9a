//! The steps put together: from a true model to a table of true against learned values.

mod engine;
mod experiment;
mod outcome;
mod question;
mod shortcuts;
mod subject;
mod uncertainty;

pub use engine::Engine;
pub use experiment::{Experiment, Trial, Truth};
pub use outcome::{Outcome, kl_error};
pub use question::Question;
pub use shortcuts::{ask, simulate_file};
pub use subject::Subject;
pub use uncertainty::{add_intervals, advise_on_widest};
