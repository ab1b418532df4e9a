//! The trace store and the formats that traces come in.

mod store;

pub use store::{Ending, Trace, Traces};
