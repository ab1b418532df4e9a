//! Probabilities and expected rewards of chains and MDPs, to a relative error of 1e-6.
//!
//! Graph analysis settles all that it can. The rest goes to methods that bound their error, and a
//! solver that cannot reach the precision says so. `docs/numerics.md` has an overview.
//!
//! | Query | Module | Its method is chosen in |
//! |---|---|---|
//! | no horizon | `unbounded` | `unbounded::equations`, by a `race` |
//! | the long run | `long_run` | `long_run::chain` and `long_run::mdp`, by a `race` |
//! | a step or time bound | `bounded` | `bounded::transient`, by the work that each would take |
//!
//! The other modules are parts that these share.

mod bounded;
mod elimination;
mod extrapolation;
mod kernel;
mod long_run;
mod ordering;
mod queue;
mod race;
mod unbounded;

use std::borrow::Cow;
use std::fmt::{Debug, Display};

use crate::diagnostic::{Error, Result};
use crate::graph::{Graph, all_states};
use crate::ids::{Id, ModelKind, StateId, StateSet};
use crate::sparse::Matrix;
use crate::syntax::Optimum;
use race::Effort;

/// The relative error of a result.
pub(crate) const PRECISION: f64 = 1e-6;

/// The relative error allowed to one stage. No result passes through more than a few.
const TOLERANCE: f64 = 1e-7;

/// Smaller values may have underflowed, so their error is absolute.
const TINY: f64 = 1e-300;

/// The most matrix entries that one method reads before it gives up: some ten minutes' work.
const WORK_LIMIT: f64 = 1e12;

/// Some seconds' work.
const MUCH_WORK: f64 = 1e10;

/// Knows an order of the states in which neighbours tend to move alike. It only affects speed.
pub(crate) trait Layout: Debug + Sync {
    /// Puts `states` in that order.
    fn sort(&self, states: &mut [StateId]);
}

/// Which value of an MDP is asked, and in which states.
#[derive(Clone, Copy, Debug)]
pub struct Ask<'a> {
    /// How choices are resolved. Chains ignore it.
    pub optimum: Optimum,
    /// The states whose values will be read, if not all. The other values are unspecified.
    pub wanted: Option<&'a StateSet>,
}

/// How far ahead a query looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Horizon {
    /// A number of transitions.
    Steps(u64),
    /// A length of time, in a CTMC.
    Time(f64),
}

impl Horizon {
    /// The expected number of steps, where a CTMC is uniformised at `rate`.
    fn steps(self, rate: f64) -> f64 {
        match self {
            Self::Steps(steps) => steps as f64,
            Self::Time(time) => rate * time,
        }
    }
}

/// Finite rewards that are not negative. An empty slice stands for all zeros.
#[derive(Clone, Copy, Debug, Default)]
pub struct Earnings<'a> {
    /// For each state: the reward a step, or in a CTMC a unit of time.
    pub of_state: &'a [f64],
    /// For each row: the expected reward of taking one transition of it.
    pub of_row: &'a [f64],
}

/// Answers queries on one matrix. Each gives a value for each state.
#[derive(Debug)]
pub struct Solver<'a> {
    matrix: &'a Matrix,
    kind: ModelKind,
    graph: Graph<'a>,
    effort: Effort,
    layout: Option<&'a dyn Layout>,
}

impl<'a> Solver<'a> {
    /// A solver for a matrix of probabilities or, in a CTMC, of rates.
    pub fn new(matrix: &'a Matrix, kind: ModelKind) -> Self {
        Self {
            matrix,
            kind,
            graph: Graph::new(matrix),
            effort: Effort::Race(WORK_LIMIT),
            layout: None,
        }
    }

    /// This solver, with a layout that makes its steps faster.
    pub(crate) fn with_layout(self, layout: &'a dyn Layout) -> Self {
        Self {
            layout: Some(layout),
            ..self
        }
    }

    /// A solver like this one for another matrix, such as a product.
    pub(crate) fn on<'b>(&self, matrix: &'b Matrix) -> Solver<'b> {
        Solver {
            effort: self.effort,
            ..Solver::new(matrix, self.kind)
        }
    }

    /// A solver whose unbounded and long-run values have rounding errors only. It fails where
    /// elimination takes more than a few seconds for a component.
    pub(crate) fn eliminating(&self) -> Self {
        Self {
            effort: Effort::Elimination,
            layout: self.layout,
            ..Self::new(self.matrix, self.kind)
        }
    }

    /// The graph of the matrix.
    pub fn graph(&self) -> &Graph<'a> {
        &self.graph
    }

    fn wanted<'b>(&self, ask: Ask<'b>) -> Cow<'b, StateSet> {
        ask.wanted
            .map_or_else(|| Cow::Owned(all_states(self.matrix)), Cow::Borrowed)
    }

    /// For each row, what it earns in a step, or in a CTMC in a unit of time.
    fn row_rewards(&self, earnings: Earnings) -> Result<Vec<f64>> {
        check_rewards(earnings.of_state)?;
        check_rewards(earnings.of_row)?;
        let mut rewards = Vec::with_capacity(self.matrix.row_count());
        for state in self.matrix.states() {
            let of_state = earnings.of_state.get(state.index()).unwrap_or(&0.0);
            rewards.extend(self.matrix.rows(state).map(|row| {
                match (earnings.of_row.get(row), self.kind) {
                    (None, _) => *of_state,
                    (Some(each), ModelKind::Ctmc) => of_state + each * self.matrix.row_sum(row),
                    (Some(each), _) => of_state + each,
                }
            }));
        }
        Ok(rewards)
    }
}

/// 1 for each state of the set, and 0 for the others.
pub fn indicator(states: &StateSet) -> Vec<f64> {
    let mut values = vec![0.0; states.len()];
    states.ones().for_each(|state| values[state] = 1.0);
    values
}

fn check_rewards(rewards: &[f64]) -> Result<()> {
    match rewards.iter().find(|r| !(0.0..f64::INFINITY).contains(*r)) {
        Some(reward) => Err(Error::new(format!(
            "a reward is {reward}, but rewards must be finite and not negative"
        ))),
        None => Ok(()),
    }
}

/// The least or greatest of some values that are not negative.
#[inline]
fn best(optimum: Optimum, values: impl Iterator<Item = f64>) -> f64 {
    match optimum {
        Optimum::Min => values.fold(f64::INFINITY, f64::min),
        Optimum::Max => values.fold(0.0, f64::max),
    }
}

/// Unlike `f64::min`, this is one instruction, as it need not look for NaN.
#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}

#[inline]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// A bound on the relative rounding error of a sum over any one row.
fn rounding(matrix: &Matrix) -> f64 {
    let lengths = (0..matrix.row_count()).map(|row| matrix.positions(row).len());
    (lengths.max().unwrap_or(0) + 3) as f64 * f64::EPSILON
}

/// Adds the product of a row and several vectors to `sums`.
#[inline(always)]
fn add_row<const N: usize>(
    mut sums: [f64; N],
    matrix: &Matrix,
    row: usize,
    values: &[[f64; N]],
) -> [f64; N] {
    for (target, weight) in matrix.entries(row) {
        let value = values[target.index()];
        sums = std::array::from_fn(|lane| sums[lane] + weight * value[lane]);
    }
    sums
}

/// The distance between two bounds, as a multiple of the lower one.
fn relative_gap(low: f64, high: f64) -> f64 {
    (high - low) / low.max(TINY)
}

/// The entries of a row, but for the loop on its own state.
fn leaving(matrix: &Matrix, state: StateId, row: usize) -> impl Iterator<Item = (StateId, f64)> {
    matrix.entries(row).filter(move |entry| entry.0 != state)
}

/// The rate or probability with which a state of a chain is left.
fn exit_rate(matrix: &Matrix, state: StateId) -> f64 {
    let entries = leaving(matrix, state, state.index());
    entries.fold(0.0, |sum, (_, weight)| sum + weight)
}

fn imprecise(reason: impl Display) -> Error {
    Error::new(format!(
        "cannot compute this value to a relative error of 1e-6: {reason}"
    ))
}
