//! How well a learned model fits the traces that it came from.

mod misfits;

use std::fmt;

use serde::Serialize;

use crate::model::{Counts, Model};
use crate::trace::Traces;

/// Held-out likelihood, and the ways in which the traces contradict the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Fit {
    /// The mean natural logarithm of a step's probability, estimated from all the other steps.
    pub held_out_log_likelihood: Option<f64>,
    /// The share of steps that no other step foresees. The mean leaves them out.
    pub unforeseen_share: f64,
    /// Each is significant at one in a million.
    pub misfits: Vec<Misfit>,
}

/// A way in which traces contradict a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Misfit {
    /// What follows a state depends on how it was reached.
    HiddenState {
        /// The symbol of the state that shows it most.
        symbol: String,
    },
    /// A trace that has shown a symbol more often than expected goes on doing so, or makes up for it.
    LongMemory,
    /// The time in a state is not exponential.
    Sojourn {
        /// The symbol of the state that shows it most.
        symbol: String,
    },
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the traces do not fit the model: ")?;
        match self {
            Self::HiddenState { symbol } => write!(f, "what follows `{symbol}` depends on more than the learned state (hidden nondeterminism, or too much merging)"),
            Self::LongMemory => f.write_str("steps depend on the distant past (hidden nondeterminism, such as a mode that no symbol shows)"),
            Self::Sojourn { symbol } => write!(f, "sojourn times are not exponential, least of all in `{symbol}`, so time-bounded values may be off"),
        }
    }
}

/// The fit of a model to the traces that it was learned from. None if it has no counts.
pub fn fit(model: &Model, traces: &Traces) -> Option<Fit> {
    Some(Fit {
        misfits: misfits::find(model, traces)?,
        ..leave_one_out(model, model.counts.as_ref()?)
    })
}

/// Leaves each step out of the counts in turn. Delays and the choice of inputs are not scored.
fn leave_one_out(model: &Model, counts: &Counts) -> Fit {
    let matrix = &model.transitions;
    let going_on = matrix.states().filter(|&state| !model.is_absorbing(state));
    let rows = going_on
        .flat_map(|state| matrix.rows(state))
        .map(|row| &counts.of_entry[matrix.positions(row)]);
    let (mut sum, mut foreseen, mut unforeseen) = (0.0, 0.0, 0.0);
    for row in rows {
        let others = row.iter().sum::<u64>() as f64 - 1.0;
        for count in row.iter().map(|&count| count as f64) {
            if count > 1.0 {
                sum += count * ((count - 1.0) / others).ln();
                foreseen += count;
            } else {
                unforeseen += count;
            }
        }
    }
    Fit {
        held_out_log_likelihood: (foreseen > 0.0).then(|| sum / foreseen),
        unforeseen_share: unforeseen / f64::max(foreseen + unforeseen, 1.0),
        misfits: Vec::new(),
    }
}
