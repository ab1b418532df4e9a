//! Models that defeat simple methods, and whose values are known.

use statrs::distribution::{ContinuousCDF, Erlang};
use tracemark::graph::{Graph, all_states, complement};
use tracemark::ids::ModelKind::{Ctmc, Dtmc, Mdp};
use tracemark::solve::{Horizon, Solver, indicator};
use tracemark::sparse::Matrix;

use super::{MAX, MIN, Row, assert_close, chain, in_states, only, set};

/// Haddad and Monmege's chain, with a choice of `p` in the middle and of `q` on the way out.
fn haddad_monmege(n: usize, ps: &[f64], qs: &[f64]) -> Matrix {
    Matrix::from_rows((0..=2 * n).map(|x| -> Vec<Row> {
        let outwards = if x < n { x.saturating_sub(1) } else { x + 1 };
        match x {
            _ if x == 0 || x == 2 * n => vec![vec![(x, 1.0)]],
            _ if x == n => ps
                .iter()
                .map(|&p| vec![(n - 1, p), (n + 1, 1.0 - p)])
                .collect(),
            _ => qs
                .iter()
                .map(|&q| vec![(outwards, q), (n, 1.0 - q)])
                .collect(),
        }
    }))
}

#[test]
fn the_haddad_monmege_chain_is_solved_even_past_the_range_of_floats() {
    for n in [20, 300, 3000] {
        let matrix = haddad_monmege(n, &[0.7], &[0.5]);
        let found =
            Solver::new(&matrix, Dtmc).until(&all_states(&matrix), &set(2 * n + 1, [0]), MAX);
        assert_close(found.unwrap()[n], 0.7);
    }
}

#[test]
fn choices_that_floats_cannot_tell_apart_are_resolved() {
    for n in [20, 300] {
        let matrix = haddad_monmege(n, &[0.6, 0.7, 0.4], &[0.5, 0.499]);
        let solver = Solver::new(&matrix, Mdp);
        let edge = (0.5f64 / 0.499).powi(n as i32 - 1);
        for (ask, odds) in [(MAX, 0.7 / 0.3 * edge), (MIN, 0.4 / 0.6 / edge)] {
            let found = solver.until(&all_states(&matrix), &set(2 * n + 1, [0]), ask);
            assert_close(found.unwrap()[n], odds / (1.0 + odds));
        }
    }
}

fn walk(size: usize, up: f64) -> Matrix {
    chain(size, |x| {
        vec![((x + 1).min(size - 1), up), (x.saturating_sub(1), 1.0 - up)]
    })
}

#[test]
fn a_long_gamblers_ruin_has_its_chances_and_durations() {
    let size = 50_001;
    let matrix = walk(size, 0.5);
    let ones = vec![1.0; size];
    let steps =
        Solver::new(&matrix, Dtmc).reach_reward(in_states(&ones), &set(size, [0, size - 1]), MAX);
    assert_close(steps.unwrap()[10_000], 10_000.0 * 40_000.0);

    let matrix = walk(501, 0.25);
    let solver = Solver::new(&matrix, Dtmc);
    let (solvent, rich) = (complement(&set(501, [0])), set(501, [500]));
    let expected = 2.0 / (3f64.powi(500) - 1.0);
    assert_close(solver.until(&solvent, &rich, MAX).unwrap()[1], expected);
    assert_close(
        solver.weak_until(&solvent, &rich, MAX).unwrap()[1],
        expected,
    );
}

#[test]
fn rare_states_of_a_long_queue_have_their_long_run_share() {
    let matrix = walk(5000, 0.25);
    for state in [0, 30, 500] {
        let there = indicator(&set(5000, [state]));
        let found = Solver::new(&matrix, Ctmc).long_run(in_states(&there), MAX);
        assert_close(found.unwrap()[7], 2.0 / 3f64.powi(state as i32 + 1));
    }
}

#[test]
fn a_controlled_queue_has_its_best_and_worst_long_run_share() {
    let size = 2000usize;
    let matrix = Matrix::from_rows((0..size).map(|x| {
        [0.5, 0.25, 0.4].map(|up| [((x + 1).min(size - 1), up), (x.saturating_sub(1), 1.0 - up)])
    }));
    let (solver, long) = (Solver::new(&matrix, Mdp), indicator(&set(size, 30..size)));
    let share = |ask| solver.long_run(in_states(&long), ask).unwrap()[0];
    assert_close(share(MIN), 3f64.powi(-30));
    assert_close(share(MAX), 1970.0 / 2000.0);
}

/// Components that fail and are repaired independently, one a bit.
pub fn switches(rates: &[(f64, f64)]) -> Matrix {
    chain(1 << rates.len(), |state| {
        let flip = |(bit, &(fail, repair)): (usize, &(f64, f64))| {
            (
                state ^ (1 << bit),
                if state >> bit & 1 == 0 { fail } else { repair },
            )
        };
        rates.iter().enumerate().map(flip).collect()
    })
}

#[test]
fn a_large_dependable_system_has_its_tiny_unavailability() {
    let matrix = switches(&[(1e-3, 1.0); 13]);
    let size = matrix.state_count();
    let down = indicator(&set(size, (0..size).filter(|state| state & 15 == 15)));
    let (solver, start) = (Solver::new(&matrix, Ctmc), set(size, [0]));
    let expected = (1e-3 / 1.001f64).powi(4);
    assert_close(solver.long_run(in_states(&down), MAX).unwrap()[0], expected);
    let settled = solver.instantaneous_reward(&down, Horizon::Time(1e12), only(&start));
    assert_close(settled.unwrap()[0], expected);
    let sum = solver.cumulative_reward(in_states(&down), Horizon::Time(1e12), only(&start));
    assert_close(sum.unwrap()[0], expected * 1e12);
}

#[test]
fn a_stiff_system_is_followed_long_before_it_settles() {
    let matrix = switches(&[(1e9, 2e9), (1e6, 1e5), (1.0, 1.0), (1e-9, 0.5), (3.0, 4.0)]);
    let failed = indicator(&set(32, (0..32).filter(|state| state & 9 == 9)));
    let found = Solver::new(&matrix, Ctmc).instantaneous_reward(&failed, Horizon::Time(2.0), MAX);
    assert_close(found.unwrap()[0], 2e-9 / 3.0 * (1.0 - f64::exp(-1.0)));
}

/// So many stages of rate 1, each followed by a run of stages too fast to matter.
pub fn stages(slow: usize, fast: usize, last_leads_to: usize) -> Matrix {
    let last = slow * (fast + 1);
    chain(last + 1, |state| {
        let rate = if state % (fast + 1) == 0 && state < last {
            1.0
        } else {
            1e13
        };
        vec![(
            if state == last {
                last_leads_to
            } else {
                state + 1
            },
            rate,
        )]
    })
}

#[test]
fn a_large_stiff_acyclic_chain_has_its_erlang_distribution() {
    for (slow, time) in [(1, 0.1), (5, 0.2), (5, 20.0), (400, 390.0)] {
        let last = 6000 + slow;
        let matrix = stages(slow, 6000 / slow, last);
        let (goal, start) = (set(last + 1, [last]), set(last + 1, [0]));
        let (stay, terminal) = (all_states(&matrix), indicator(&goal));
        let solver = Solver::new(&matrix, Ctmc);
        for ask in [only(&start), MAX] {
            let found = solver.bounded(&stay, &goal, &terminal, Horizon::Time(time), ask);
            assert_close(
                found.unwrap()[0],
                Erlang::new(slow as u64, 1.0).unwrap().cdf(time),
            );
        }
    }
}

#[test]
fn a_large_stiff_ring_still_oscillates() {
    let (matrix, ring) = (
        stages(100, 3, 0),
        chain(100, |state| vec![((state + 1) % 100, 1.0)]),
    );
    let at_start = |matrix: &Matrix| {
        let start = set(matrix.state_count(), [0]);
        let solver = Solver::new(matrix, Ctmc);
        solver.instantaneous_reward(&indicator(&start), Horizon::Time(4000.0), only(&start))
    };
    let expected = at_start(&ring).unwrap()[0];
    assert!(expected > 0.010_005);
    assert_close(at_start(&matrix).unwrap()[0], expected);
}

#[test]
fn huge_step_bounds_are_exact_on_rare_events_and_periods() {
    let matrix = chain(2, |state| vec![(state, 1.0), (1, 1e-18)]);
    let (stay, goal) = (all_states(&matrix), set(2, [1]));
    let horizon = Horizon::Steps(10u64.pow(18));
    let found = Solver::new(&matrix, Dtmc).bounded(&stay, &goal, &[0.0, 1.0], horizon, MAX);
    assert_close(found.unwrap()[0], 1.0 - f64::exp(-1.0));

    let ring = chain(3, |state| vec![((state + 1) % 3, 1.0)]);
    let found = Solver::new(&ring, Dtmc).instantaneous_reward(&[1.0, 2.0, 3.0], horizon, MAX);
    assert_eq!(found.unwrap(), [2.0, 3.0, 1.0]);

    let matrix = haddad_monmege(5, &[0.6, 0.7], &[0.5]);
    let (stay, goal) = (all_states(&matrix), set(11, [0]));
    let found = Solver::new(&matrix, Mdp).bounded(&stay, &goal, &indicator(&goal), horizon, MAX);
    assert_close(found.unwrap()[5], 0.7);
}

#[test]
fn what_cannot_be_computed_is_an_error() {
    let matrix = haddad_monmege(1500, &[0.7], &[0.5]);
    let (solver, ends) = (Solver::new(&matrix, Dtmc), set(3001, [0, 3000]));
    let too_large = solver.reach_reward(in_states(&[1.0; 3001]), &ends, MAX);
    assert!(too_large.unwrap_err().message().contains("above 1e308"));
    let negative = solver.reach_reward(in_states(&[-1.0; 3001]), &ends, MAX);
    assert!(negative.unwrap_err().message().contains("a reward is -1"));
}

/// Removing one layer a round would take minutes here.
#[test]
fn a_long_walk_with_loops_falls_apart_into_single_states() {
    let size = 200_000;
    let matrix = Matrix::from_rows((0..size).map(|x| {
        let step = vec![(x - 1.min(x), 0.5), ((x + 1).min(size - 1), 0.5)];
        let moves = x > 0 && x < size - 1;
        [vec![(x, 1.0)]].into_iter().chain(moves.then_some(step))
    }));
    let (graph, everywhere) = (Graph::new(&matrix), all_states(&matrix));
    assert_eq!(graph.end_components(&everywhere, None).len(), size);
    let goal = set(size, [0]);
    assert_eq!(graph.almost_sure(&everywhere, &goal, MAX.optimum), goal);
}
