//! Learning a model from traces.
//!
//! A `Sample` holds the traces as a prefix tree. A method finds a `Structure` in it: which
//! states there are and where each step leads. `estimate` then turns its counts into a model.

mod alergia;
mod estimate;
mod events;
mod evidence;
mod fold;
mod gaps;
mod hedge;
mod pool;
mod red_blue;
mod sample;
mod structure;
mod tree;
mod words;

pub use alergia::Epsilon;
#[doc(hidden)]
pub use gaps::{Gaps, gaps};

use self::estimate::{Estimator, estimate};
use self::hedge::hedge_start;
use self::sample::Sample;
use self::structure::Structure;
use crate::diagnostic::Result;
use crate::model::Model;
use crate::progress::Progress;
use crate::trace::Traces;

/// How to decide which histories are the same state.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Method {
    /// Search for the structure with the greatest posterior probability.
    #[default]
    Evidence,
    /// ALERGIA, as in Mao et al., *Learning Deterministic Probabilistic Automata from a Model
    /// Checking Perspective*, section 3.
    Alergia {
        /// The significance of its tests: the smaller, the more is merged.
        epsilon: Epsilon,
        /// Test on the counts of merged nodes, not on those of the original tree.
        aggregate: bool,
    },
    /// No merging: every prefix of a trace is a state.
    Tree,
}

impl std::fmt::Display for Method {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Evidence => f.write_str("evidence"),
            Self::Alergia {
                epsilon,
                aggregate: false,
            } => write!(f, "alergia (epsilon {epsilon})"),
            Self::Alergia {
                epsilon,
                aggregate: true,
            } => write!(f, "alergia (epsilon {epsilon}, aggregated)"),
            Self::Tree => f.write_str("tree"),
        }
    }
}

/// Learns a model of the traces' kind, with its outputs, inputs, counts and labels.
///
/// The result depends on neither the order of the traces, the numbering of their symbols, nor the
/// number of threads. Its symbols are in alphabetical order, and its states in order of output.
pub fn learn(traces: &Traces, method: &Method, progress: &dyn Progress) -> Result<Model> {
    progress.stage("building the prefix tree", None);
    let sample = Sample::new(traces)?;
    let (structure, estimator) = match *method {
        Method::Evidence => {
            let found = evidence::search(&sample, progress)?;
            (hedge_start(&sample, found), Estimator::Pooled)
        }
        Method::Alergia { epsilon, aggregate } => {
            let merged = alergia::merge(&sample, epsilon, aggregate, progress)?;
            (merged, Estimator::Frequencies)
        }
        Method::Tree => (Structure::unmerged(&sample), Estimator::Frequencies),
    };
    Ok(estimate(&sample, &structure, estimator))
}

/// The first step of [`learn`] alone, for the experiments that time it.
pub(crate) fn build_prefix_tree(traces: &Traces) -> Result<()> {
    Sample::new(traces).map(drop)
}
