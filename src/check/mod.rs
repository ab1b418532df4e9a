//! The built-in model checker, for PRISM's property language.
//!
//! A state formula is evaluated from the inside out, to a value in each state that its context
//! reads. A path formula is reduced to reachability, on the model or on its product with an
//! automaton.

mod accepting;
mod answer;
mod bounds;
mod filter;
mod layout;
mod needs;
mod path;
mod plan;
mod problem;
mod product;
mod query;
mod reward;
mod states;
mod threshold;
mod values;

use rayon::prelude::*;

pub use answer::Answer;
#[doc(hidden)]
pub use needs::{Needs, needs};
pub(crate) use plan::{Plan, Rest};
pub(crate) use problem::{Earned, Task, problem};

use crate::diagnostic::Result;
use crate::model::Model;
use crate::progress::Progress;
use crate::syntax::Property;
use states::Checker;
use values::Wanted;

/// From this many transitions times properties on, threads save more than they cost.
const PARALLEL_WORK: usize = 20_000;

/// The value of each resolved property in the model's initial states. One error stops no other.
///
/// With several initial states, a Boolean must hold in all and numbers that differ give a range.
/// With an initial distribution, each outermost `P`, `R` or `S` stands for its mean.
pub fn check(
    model: &Model,
    properties: &[Property],
    progress: &dyn Progress,
) -> Vec<Result<Answer>> {
    progress.stage("checking", Some(properties.len() as u64));
    let checker = Checker::new(model);
    let answer = |property: &Property| {
        let answer = checker.answer(&property.expr);
        progress.advance(1);
        answer.map_err(|error| error.or_at(&property.expr.span))
    };
    if properties.len() > 1 && model.transition_count() * properties.len() >= PARALLEL_WORK {
        properties.par_iter().with_max_len(1).map(answer).collect()
    } else {
        properties.iter().map(answer).collect()
    }
}

/// The value of a resolved property in every state, with 0 for false and 1 for true.
#[doc(hidden)]
pub fn state_values(model: &Model, property: &Property) -> Result<Vec<f64>> {
    let values = Checker::new(model).evaluate(&property.expr, Wanted::Everywhere)?;
    Ok(values.into_numbers())
}
