//! What a trace shows of a state, and what that lets a learned model take over from the true one.
//!
//! A symbol lists the labels that hold, the atoms that hold and the values of variables, as in
//! `busy&(x>2)&attempt=1`. A state that shows nothing has the symbol `none`.

mod choose;
mod observer;
mod reinterpret;
mod rewards;
mod separate;
mod view;

use std::fmt;

use itertools::Itertools;

pub use choose::Chosen;
pub(crate) use observer::{Observer, Symbol};
pub use reinterpret::reinterpret;
pub use view::View;

use crate::syntax::Expr;

/// One thing that a trace shows.
#[derive(Clone, Debug, PartialEq)]
enum Feature {
    /// The symbol that a listed state has already.
    Output,
    Label(String),
    /// A Boolean expression other than a variable.
    Atom(Expr),
    /// A variable, or a numeric expression.
    Value(Expr),
}

/// The labels, atoms and variables that a trace shows. The default shows nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observation {
    features: Vec<Feature>,
}

impl Observation {
    /// The names of what is shown, as `--observe` takes them.
    pub fn names(&self) -> Vec<String> {
        self.features.iter().map(Feature::to_string).collect()
    }

    fn add(&mut self, feature: Feature) {
        if !self.features.contains(&feature) {
            self.features.push(feature);
        }
    }

    fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.features.iter().filter_map(|feature| match feature {
            Feature::Atom(expr) | Feature::Value(expr) => Some(expr),
            Feature::Output | Feature::Label(_) => None,
        })
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Output => f.write_str("the model's symbols"),
            Self::Label(name) => f.write_str(name),
            Self::Atom(expr) | Self::Value(expr) => f.write_str(&expr.to_string().replace(' ', "")),
        }
    }
}

impl fmt::Display for Observation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LISTED: usize = 12;
        write!(f, "{}", self.features.iter().take(LISTED).format(", "))?;
        match self.features.len().saturating_sub(LISTED) {
            0 => Ok(()),
            more => write!(f, " and {more} more"),
        }
    }
}
