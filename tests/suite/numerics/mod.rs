//! Graph analysis and solvers, against closed forms and naive dense references.

mod closed_forms;
mod large;
mod naive;
mod random;

use tracemark::ids::StateSet;
use tracemark::solve::{Ask, Earnings};
use tracemark::sparse::Matrix;
use tracemark::syntax::Optimum;

type Row = Vec<(usize, f64)>;

const MAX: Ask = Ask {
    optimum: Optimum::Max,
    wanted: None,
};
const MIN: Ask = Ask {
    optimum: Optimum::Min,
    wanted: None,
};

fn only(wanted: &StateSet) -> Ask<'_> {
    Ask {
        wanted: Some(wanted),
        ..MAX
    }
}

fn chain(size: usize, mut row: impl FnMut(usize) -> Row) -> Matrix {
    Matrix::from_rows((0..size).map(|state| [row(state)]))
}

fn set(size: usize, members: impl IntoIterator<Item = usize>) -> StateSet {
    let mut set = StateSet::with_capacity(size);
    set.extend(members);
    set
}

fn in_states(of_state: &[f64]) -> Earnings<'_> {
    Earnings {
        of_state,
        of_row: &[],
    }
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    let close = found == expected || (found / expected - 1.0).abs() <= 1e-6;
    assert!(close, "found {found:e}, expected {expected:e}");
}

#[track_caller]
fn assert_all_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    for (&found, &expected) in found.iter().zip(expected) {
        assert_close(found, expected);
    }
}
