//! The methods that only large models reach.

use itertools::iproduct;
use rayon::ThreadPoolBuilder;
use statrs::distribution::{ContinuousCDF, Erlang};
use tracemark::graph::{all_states, complement};
use tracemark::ids::ModelKind::{Ctmc, Dtmc, Mdp};
use tracemark::solve::{Earnings, Horizon, Solver, indicator};
use tracemark::sparse::Matrix;

use super::closed_forms::{stages, switches};
use super::{MAX, MIN, assert_all_close, assert_close, chain, in_states, only, set};

/// A walk round a circle, which each state leaves for `size` and `size + 1` with these weights.
/// It is too large for squaring, and its jumps make elimination dense.
fn leaky(size: usize, to_goal: f64, to_failure: f64) -> Matrix {
    chain(size + 2, |state| match state < size {
        true => vec![
            ((state + 1) % size, 0.5),
            ((state * 7 + 3) % size, 0.5),
            (size, to_goal),
            (size + 1, to_failure),
        ],
        false => vec![(state, 1.0)],
    })
}

#[test]
fn a_slow_leak_is_followed_for_a_trillion_steps() {
    let (size, horizon) = (5000, 10u64.pow(12));
    let matrix = leaky(size, 1e-12, 3e-12);
    let (goal, inside) = (set(size + 2, [size]), set(size + 2, 0..size));
    let (everywhere, nowhere) = (all_states(&matrix), set(size + 2, []));
    for (kind, horizon) in [
        (Ctmc, Horizon::Time(horizon as f64)),
        (Dtmc, Horizon::Steps(horizon)),
    ] {
        let solver = Solver::new(&matrix, kind);
        let reached = solver.bounded(&everywhere, &goal, &indicator(&goal), horizon, MAX);
        assert_close(reached.unwrap()[9], (1.0 - f64::exp(-4.0)) / 4.0);
        let lasted = solver.bounded(&inside, &nowhere, &indicator(&inside), horizon, MAX);
        assert_close(lasted.unwrap()[9], f64::exp(-4.0));
    }
}

/// Only the first two switches matter, so a chain of those alone has the same values.
#[test]
fn a_dependable_system_is_solved_on_its_likely_states() {
    let values = |count: usize| {
        let matrix = switches(&vec![(1e-5, 1.0); count]);
        let size = matrix.state_count();
        let down = set(size, (0..size).filter(|state| state & 3 == 3));
        let (solver, start) = (Solver::new(&matrix, Ctmc), set(size, [0]));
        let (up, ones, ask) = (complement(&down), indicator(&down), only(&start));
        [300.0, 1e9].map(Horizon::Time).map(|horizon| {
            let failed = solver.bounded(&up, &down, &ones, horizon, ask);
            let downtime = solver.cumulative_reward(in_states(&ones), horizon, ask);
            [failed.unwrap()[0], downtime.unwrap()[0]]
        })
    };
    assert_all_close(values(15).as_flattened(), values(2).as_flattened());
}

/// The large chain is too dense for elimination, and leaks too slowly for value iteration.
#[test]
fn a_dependable_system_has_its_time_to_failure_and_the_likeliest_cause() {
    let values = |count: usize| {
        let rates = (0..count).map(|bit| (1e-5 * (1 + bit) as f64, 1.0 + bit as f64 / 4.0));
        let matrix = switches(&Vec::from_iter(rates));
        let size = matrix.state_count();
        let all_down = |bits| set(size, (0..size).filter(|state| state & bits == bits));
        let (first, second) = (all_down(0b0111), all_down(0b1110));
        let (solver, ones) = (Solver::new(&matrix, Ctmc), vec![1.0; size]);
        let time = solver.reach_reward(in_states(&ones), &first, MAX).unwrap();
        let cause = solver.until(&complement(&second), &first, MAX).unwrap();
        [time, cause].concat()
    };
    let (large, small) = (values(14), values(4));
    let (large, small) = (large.chunks(1 << 14), small.chunks(1 << 4));
    for (large, small) in large.zip(small) {
        large
            .chunks(1 << 4)
            .for_each(|part| assert_all_close(part, small));
    }
}

/// Each step moves one of two queues, which are served as one likes, so their gains add up.
#[test]
fn two_controlled_queues_have_the_sum_of_their_long_run_costs() {
    let length = 30;
    let moves = |at: usize, up: f64| {
        [
            ((at + 1).min(length - 1), up),
            (at.saturating_sub(1), 1.0 - up),
        ]
    };
    // Slow service is free, fast service is dear, and waiting costs too.
    let services = [(0.5, 0.0), (0.45, 9.0)];
    let gain = |matrix: &Matrix, of_row: &[f64], ask| {
        let earnings = Earnings {
            of_state: &[],
            of_row,
        };
        Solver::new(matrix, Mdp).long_run(earnings, ask).unwrap()[0]
    };
    let one = Matrix::from_rows((0..length).map(|at| services.map(|(up, _)| moves(at, up))));
    let costs =
        Vec::from_iter(iproduct!(0..length, services).map(|(at, (_, cost))| at as f64 + cost));
    let two = Matrix::from_rows(iproduct!(0..length, 0..length).map(|(a, b)| {
        iproduct!(services, services).map(move |((up_a, _), (up_b, _))| {
            let first = moves(a, up_a).map(|(to, p)| (to * length + b, p / 2.0));
            let second = moves(b, up_b).map(|(to, p)| (a * length + to, p / 2.0));
            [first, second].concat()
        })
    }));
    let rows = iproduct!(0..length, 0..length, 0..2, 0..2);
    let sums = Vec::from_iter(rows.map(|(a, b, i, j)| costs[2 * a + i] + costs[2 * b + j]));
    for ask in [MIN, MAX] {
        assert_close(gain(&two, &sums, ask), 2.0 * gain(&one, &costs, ask));
    }
}

#[test]
fn rewards_that_overflow_are_refused_and_spoil_no_other_state() {
    let matrix = Matrix::from_rows([vec![[(0, 1.0)], [(1, 1.0)]], vec![[(1, 1.0)]]]);
    let total = |of_state: &[f64]| {
        let earnings = Earnings {
            of_state,
            of_row: &[],
        };
        Solver::new(&matrix, Mdp).cumulative_reward(earnings, Horizon::Steps(10), MIN)
    };
    assert_close(total(&[1.0, 1e300]).unwrap()[0], 10.0);
    assert!(
        total(&[1.0, 1e308])
            .unwrap_err()
            .to_string()
            .contains("1e308")
    );
}

#[test]
fn a_tiny_chance_in_a_stiff_acyclic_chain_keeps_its_digits() {
    let matrix = stages(5, 1200, 6005);
    let (goal, start) = (set(6006, [6005]), set(6006, [0]));
    let solver = Solver::new(&matrix, Ctmc);
    let (stay, ones) = (all_states(&matrix), indicator(&goal));
    let found = solver.bounded(&stay, &goal, &ones, Horizon::Time(0.01), only(&start));
    assert_close(found.unwrap()[0], Erlang::new(5, 1.0).unwrap().cdf(0.01));
}

#[test]
fn results_do_not_depend_on_the_number_of_threads() {
    let (size, ring) = (140_000, 100);
    // Rings side by side, each of which leaks into the last two states.
    let row = |state: usize, turn: usize| {
        let leak = 0.01 + (state * turn % 13) as f64 / 200.0;
        let next = state - state % ring + (state + turn) % ring;
        match state < size {
            true => vec![(next, 1.0 - leak), (size + state % 2, leak)],
            false => vec![(state, 1.0)],
        }
    };
    let mdp = Matrix::from_rows((0..size + 2).map(|state| [row(state, 1), row(state, 3)]));
    let (dtmc, small) = (chain(size + 2, |s| row(s, 1)), leaky(200, 1e-7, 1e-7));
    let (stay, goal) = (all_states(&mdp), set(size + 2, [size]));
    let results = |threads| {
        let pool = ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| {
            let mut results = Vec::new();
            for solver in [Solver::new(&mdp, Mdp), Solver::new(&dtmc, Dtmc)] {
                results.push(solver.until(&stay, &goal, MIN));
                let horizon = Horizon::Steps(20);
                results.push(solver.bounded(&stay, &goal, &indicator(&goal), horizon, MAX));
            }
            let rewards = indicator(&set(202, [0]));
            let (solver, horizon) = (Solver::new(&small, Ctmc), Horizon::Time(1e7));
            results.push(solver.cumulative_reward(in_states(&rewards), horizon, MAX));
            let values = results.into_iter().flat_map(Result::unwrap);
            values.map(f64::to_bits).collect::<Vec<_>>()
        })
    };
    assert!(results(1) == results(2));
}
