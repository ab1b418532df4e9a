//! `Display` for the trees, in a form that we, PRISM and Storm all read the same way.

mod expression;
mod program;

use std::fmt::{self, Display, Formatter};

/// A name in double quotes.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "\"{}\"",
            self.0.replace('\\', "\\\\").replace('"', "\\\"")
        )
    }
}
