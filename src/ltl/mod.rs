//! Linear temporal logic as deterministic automata, built on the fly.
//!
//! The construction is that of Esparza, Křetínský and Sickert, "A unified translation of linear
//! temporal logic to ω-automata", JACM 67(6), 2020. An [`Automaton`] tracks what remains of a
//! formula after each letter, which decides safe and co-safe formulas. For the others, a
//! [`Monitor`] checks one guess of how the formula comes true in the limit. Only the states and
//! letters that a caller asks for are ever built.

mod automaton;
mod clauses;
mod formula;
mod limit;

pub(crate) use automaton::{Automaton, Letter, State};
pub(crate) use formula::{Formula, Formulas, Fragment, Window};
pub(crate) use limit::{Monitor, undecided};

use crate::diagnostic::Error;

/// The refusal of a formula that is past one of the limits.
pub(crate) fn too_large(excess: &str) -> Error {
    Error::new(format!("this path formula is too large: {excess}"))
        .help("split it into several properties, or use smaller step bounds inside it")
}
