//! Iteration and elimination take turns, with growing budgets, until one succeeds.
//!
//! Iteration suits components that mix fast, and elimination those that stay sparse. Which is
//! which cannot be told beforehand, but taking turns costs only a small multiple of the better.

use super::imprecise;
use crate::diagnostic::Result;
use crate::sparse::Matrix;

/// Rounding keeps an iteration that is slower than this from proving anything.
const MOST_PASSES: f64 = 3e7;

/// Work that elimination always gets, as it is exact.
const TRIFLE: f64 = 1e5;

/// The work that [`Effort::Elimination`] may take: a second or two.
const ELIMINATION_ALONE: f64 = 3e8;

/// How a component is solved.
#[derive(Clone, Copy, Debug)]
pub(super) enum Effort {
    /// By either method, with at most this much work each.
    Race(f64),
    /// By elimination alone.
    Elimination,
}

/// Work that may still be done, counted in matrix entries so that results do not depend on timing.
pub(super) struct Budget(pub f64);

impl Budget {
    /// Takes `work`, if there is so much.
    pub fn spend(&mut self, work: f64) -> Outcome<()> {
        self.0 -= work;
        self.afford(0.0)
    }

    /// Checks that `work` could still be done.
    pub fn afford(&self, work: f64) -> Outcome<()> {
        (work <= self.0).then_some(()).ok_or(Stop::OutOfBudget)
    }
}

/// Why a method has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stop {
    OutOfBudget,
    /// Its numbers have too few digits, or too small a range.
    OutOfPrecision,
    /// Elimination would take too much memory.
    TooDense,
}

pub(super) type Outcome<T> = Result<T, Stop>;

type Method<'a, T> = &'a mut dyn FnMut(&mut Budget) -> Outcome<T>;

/// The work of one pass over a matrix.
pub(super) fn pass_work(matrix: &Matrix) -> f64 {
    (matrix.entry_count() + matrix.row_count()) as f64
}

/// `iterate` goes on from where it stopped, and `eliminate` starts anew.
pub(super) fn race<T>(
    matrix: &Matrix,
    effort: Effort,
    mut iterate: impl FnMut(&mut Budget) -> Outcome<T>,
    mut eliminate: impl FnMut(&mut Budget) -> Outcome<T>,
) -> Result<T> {
    let Effort::Race(work_limit) = effort else {
        let eliminated = eliminate(&mut Budget(ELIMINATION_ALONE));
        return eliminated.map_err(|_| imprecise("a component is beyond elimination"));
    };
    let pass = pass_work(matrix);
    let size = matrix.state_count();
    let is_sparse = matrix.entry_count() <= 2 * matrix.row_count();
    if matrix.is_chain()
        && (is_sparse || size <= 1000)
        && let Ok(result) = eliminate(&mut Budget(128.0 * pass + TRIFLE))
    {
        return Ok(result);
    }
    // Even a failed elimination takes much memory, so denser components iterate longer first.
    let (passes, favour) = if is_sparse {
        (96.0, 4.0)
    } else {
        (1024.0, 0.5)
    };
    let work_limit = work_limit.min(MOST_PASSES * pass);
    let mut stops = [Stop::OutOfBudget; 2];
    let mut turn = work_limit.min(passes * pass);
    while turn <= work_limit && stops.contains(&Stop::OutOfBudget) {
        let methods: [(Method<T>, f64); 2] = [
            (&mut iterate, turn),
            (&mut eliminate, work_limit.min(favour * turn + TRIFLE)),
        ];
        for ((method, work), stop) in methods.into_iter().zip(&mut stops) {
            if *stop == Stop::OutOfBudget {
                match method(&mut Budget(work)) {
                    Ok(result) => return Ok(result),
                    Err(reason) => *stop = reason,
                }
            }
        }
        turn *= 3.0;
    }
    Err(imprecise(format!(
        "a component of {size} states mixes too slowly for iteration, and is beyond elimination"
    )))
}
