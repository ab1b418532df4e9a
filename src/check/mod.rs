//! The built-in model checker, for PRISM's property language.

mod answer;
mod needs;

pub use answer::Answer;
pub use needs::{Needs, needs};
