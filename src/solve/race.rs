//! Iteration and elimination take turns, with growing budgets, until one succeeds.
//!
//! Iteration suits components that mix fast, and elimination those that stay sparse. Which is
//! which cannot be told beforehand, but taking turns costs only a small multiple of the better.

use super::{MUCH_WORK, imprecise};
use crate::diagnostic::Result;
use crate::sparse::Matrix;

/// Rounding keeps an iteration that is slower than this from proving anything.
const MOST_PASSES: f64 = 3e7;

/// The passes over the matrix in the first turn. Each later turn has three times as many.
const FIRST_PASSES: f64 = 96.0;

/// Even a failed elimination takes much memory, so on a dense component it waits for a turn of
/// this many passes.
const PASSES_BEFORE_DENSE: f64 = 800.0;

/// A turn of so many passes, and of so much work, must show that an iteration is on its way.
const PASSES_ON_TRUST: f64 = 2e4;
const WORK_ON_TRUST: f64 = 5.0 * MUCH_WORK;

/// It must then divide the error by this. One that only falls as `1 / passes` seldom arrives in time.
const LEAST_PROGRESS: f64 = 4.0;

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
pub(super) struct Budget {
    pub work: f64,
    /// The least relative error that an iteration has noted.
    least_error: f64,
}

impl Budget {
    pub fn new(work: f64) -> Self {
        Self {
            work,
            least_error: f64::INFINITY,
        }
    }

    /// Takes `work`, if there is so much.
    pub fn spend(&mut self, work: f64) -> Outcome<()> {
        self.work -= work;
        self.afford(0.0)
    }

    /// Checks that `work` could still be done.
    pub fn afford(&self, work: f64) -> Outcome<()> {
        (work <= self.work).then_some(()).ok_or(Stop::OutOfBudget)
    }

    /// Tells the race how far an iteration has come. A guess will do.
    pub fn note_error(&mut self, error: f64) {
        self.least_error = self.least_error.min(error);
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
    /// The iteration does not suit this component.
    Unsuited,
}

pub(super) type Outcome<T> = Result<T, Stop>;

type Method<'a, T> = &'a mut dyn FnMut(&mut Budget) -> Outcome<T>;

/// The work of one pass over a matrix.
pub(super) fn pass_work(matrix: &Matrix) -> f64 {
    (matrix.entry_count() + matrix.row_count()) as f64
}

/// The result of the first method that has one. Each of the `iterations` goes on from where it
/// stopped, and `eliminate` starts anew.
pub(super) fn race<T, const N: usize>(
    matrix: &Matrix,
    effort: Effort,
    iterations: [Method<T>; N],
    mut eliminate: impl FnMut(&mut Budget) -> Outcome<T>,
) -> Result<T> {
    let Effort::Race(work_limit) = effort else {
        let eliminated = eliminate(&mut Budget::new(ELIMINATION_ALONE));
        return eliminated.map_err(|_| imprecise("a component is beyond elimination"));
    };
    let (pass, size) = (pass_work(matrix), matrix.state_count());
    let is_sparse = matrix.entry_count() <= 2 * matrix.row_count();
    if matrix.is_chain()
        && (is_sparse || size <= 1000)
        && let Ok(result) = eliminate(&mut Budget::new(128.0 * pass + TRIFLE))
    {
        return Ok(result);
    }

    let work_limit = work_limit.min(MOST_PASSES * pass);
    let on_trust = WORK_ON_TRUST.max(PASSES_ON_TRUST * pass);
    // When elimination gets its first turn, and how long its turns are beside those of the others.
    let (first_elimination, share) = match is_sparse {
        true => (0.0, 4.0),
        false => ((PASSES_BEFORE_DENSE * pass).min(work_limit / 3.0), 0.6),
    };
    // Those that are still in the race, each with the error at which its last turn left it.
    let mut iterations = Vec::from(iterations.map(|iterate| (iterate, f64::INFINITY)));
    let mut may_eliminate = true;
    let mut turn = work_limit.min(FIRST_PASSES * pass);
    while turn <= work_limit && (may_eliminate || !iterations.is_empty()) {
        for (iterate, error_before) in std::mem::take(&mut iterations) {
            let mut budget = Budget::new(turn);
            let stop = match iterate(&mut budget) {
                Ok(result) => return Ok(result),
                Err(stop) => stop,
            };
            let is_on_its_way = budget.least_error < error_before / LEAST_PROGRESS;
            if stop == Stop::OutOfBudget && (turn < on_trust || is_on_its_way) {
                iterations.push((iterate, budget.least_error));
            }
        }
        if may_eliminate && turn >= first_elimination {
            match eliminate(&mut Budget::new(work_limit.min(share * turn + TRIFLE))) {
                Ok(result) => return Ok(result),
                Err(stop) => may_eliminate = stop == Stop::OutOfBudget,
            }
        }
        turn *= 3.0;
    }
    Err(imprecise(format!(
        "a component of {size} states mixes too slowly for iteration, and is beyond elimination"
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Races an iteration that has this error after so much work. Gives its result and its work.
    fn race_with(error: impl Fn(f64) -> f64) -> (Result<()>, f64) {
        let ring = Matrix::from_rows((0..50_000).map(|state| [[((state + 1) % 50_000, 1.0)]]));
        let mut work = 0.0;
        let mut iterate = |budget: &mut Budget| {
            work += budget.work;
            budget.note_error(error(work));
            (error(work) < 1e-7).then_some(()).ok_or(Stop::OutOfBudget)
        };
        let result = race(&ring, Effort::Race(1e12), [&mut iterate], |_| {
            Err(Stop::TooDense)
        });
        (result, work)
    }

    #[test]
    fn an_iteration_that_will_not_arrive_is_given_up_early() {
        let (result, work) = race_with(|work| 1e6 / work);
        assert!(result.is_err() && work < 2.5e11, "{work}");
    }

    #[test]
    fn a_slow_iteration_that_is_on_its_way_goes_on() {
        let (result, work) = race_with(|work| (-work / 3e10).exp());
        assert!(result.is_ok() && work > 4e11, "{work}");
    }
}
