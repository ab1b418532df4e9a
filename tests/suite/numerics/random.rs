//! Seeded random models against the naive references.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use tracemark::graph::{Graph, all_states, complement};
use tracemark::ids::{Id, ModelKind, StateSet};
use tracemark::solve::{Earnings, Horizon, Solver, indicator};
use tracemark::sparse::Matrix;

use super::naive::{self, Dense, over_policies};
use super::{MAX, MIN, Row, assert_all_close, assert_close, chain, in_states, only, set};

fn distribution(random: &mut Random, size: usize, length: usize) -> Row {
    let mut entry = || (random.random_range(0..size), random.random_range(0.2..1.0));
    let row: Row = (0..length).map(|_| entry()).collect();
    let total: f64 = row.iter().map(|entry| entry.1).sum();
    row.into_iter().map(|(to, p)| (to, p / total)).collect()
}

fn subset(random: &mut Random, size: usize, share: f64) -> StateSet {
    set(size, (0..size).filter(|_| random.random_bool(share)))
}

fn rewards(random: &mut Random, size: usize) -> Vec<f64> {
    let mut reward = || random.random_range(-3.0..3.0f64).max(0.0);
    (0..size).map(|_| reward()).collect()
}

/// A chain or MDP of a few states, often with loops and end components.
fn small(seed: u64) -> (Matrix, Random) {
    let mut random = Random::seed_from_u64(seed);
    let (size, most_rows) = (random.random_range(1..8), 1 + seed % 2);
    let mut rows = || {
        let count = random.random_range(1..=most_rows);
        let mut row = || {
            let length = random.random_range(1..3);
            distribution(&mut random, size, length)
        };
        (0..count).map(|_| row()).collect_vec()
    };
    (Matrix::from_rows((0..size).map(|_| rows())), random)
}

#[test]
fn end_components_are_those_of_the_definition() {
    for seed in 0..1000 {
        let (matrix, mut random) = small(seed);
        let states = subset(&mut random, matrix.state_count(), 0.9);
        let rows = subset(&mut random, matrix.row_count(), 0.9);
        let found = Graph::new(&matrix).end_components(&states, Some(&rows));
        let members = |i| {
            found
                .members(i)
                .iter()
                .map(|s| s.index())
                .sorted()
                .collect_vec()
        };
        let found = (0..found.len()).map(members).sorted().collect_vec();
        assert_eq!(found, naive::end_components(&matrix, &states, &rows));
    }
}

#[test]
fn unbounded_probabilities_are_those_of_the_best_policy() {
    for (seed, ask) in (0..300).cartesian_product([MIN, MAX]) {
        let (matrix, mut random) = small(seed);
        let size = matrix.state_count();
        let (stay, goal) = (
            subset(&mut random, size, 0.8),
            subset(&mut random, size, 0.2),
        );
        let solver = Solver::new(&matrix, ModelKind::Mdp);
        let ending_in = |states: &StateSet| {
            over_policies(
                &matrix,
                &vec![0.0; matrix.row_count()],
                ask.optimum,
                |dense| {
                    let stopped = dense.stopped_in(|s| goal.contains(s) || !stay.contains(s));
                    stopped.limit().expect(&indicator(states))
                },
            )
        };
        let (until, expected) = (solver.until(&stay, &goal, ask).unwrap(), ending_in(&goal));
        assert_all_close(&until, &expected);
        for (found, expected) in until.iter().zip(expected) {
            assert_eq!(*found == 1.0, expected > 1.0 - 1e-12);
        }
        let weak = solver.weak_until(&stay, &goal, ask).unwrap();
        assert_all_close(&weak, &ending_in(&(&stay | &goal)));
    }
}

#[test]
fn unbounded_rewards_are_those_of_the_best_policy() {
    for (seed, ask) in (0..200).cartesian_product([MIN, MAX]) {
        let (matrix, mut random) = small(seed);
        let goal = subset(&mut random, matrix.state_count(), 0.3);
        let of_row = &rewards(&mut random, matrix.row_count());
        let earnings = Earnings {
            of_state: &[],
            of_row,
        };
        let solver = Solver::new(&matrix, ModelKind::Mdp);
        let best = |values: &dyn Fn(Dense) -> Vec<f64>| {
            over_policies(&matrix, of_row, ask.optimum, values)
        };
        let unless_ending_in = |dense: Dense, bad: &[f64]| {
            let limit = dense.limit();
            let pairs = limit.expect(bad).into_iter().zip(limit.rewards);
            pairs
                .map(|(bad, sum)| if bad > 0.0 { f64::INFINITY } else { sum })
                .collect()
        };
        let missed = indicator(&complement(&goal));
        assert_all_close(
            &solver.reach_reward(earnings, &goal, ask).unwrap(),
            &best(&|dense| unless_ending_in(dense.stopped_in(|s| goal.contains(s)), &missed)),
        );
        assert_all_close(
            &solver.total_reward(earnings, ask).unwrap(),
            &best(&|dense| unless_ending_in(dense.clone(), &dense.rewards)),
        );
        assert_all_close(
            &solver.long_run(earnings, ask).unwrap(),
            &best(&|dense| dense.clone().limit().expect(&dense.rewards)),
        );
    }
}

/// A small chain is solved by elimination alone, which makes it a reference for the choices.
#[test]
fn rare_transitions_do_not_hide_the_best_policy() {
    for (seed, ask) in (0..60).cartesian_product([MIN, MAX]) {
        let mut random = Random::seed_from_u64(seed);
        let size = 6;
        let mut row = || -> Row {
            let rare = 10f64.powf(random.random_range(-30.0..-1.0));
            let mut target = || random.random_range(0..size);
            vec![(target() / 2 + 2, 1.0 - rare), (target(), rare)]
        };
        let matrix = Matrix::from_rows((0..size).map(|_| [row(), row()]));
        let (stay, goal) = (set(size, 1..size), set(size, [1]));
        let of_state = rewards(&mut random, size);
        let answers = |matrix: &Matrix| {
            let solver = Solver::new(matrix, ModelKind::Mdp);
            let answers = [
                solver.until(&stay, &goal, ask),
                solver.weak_until(&stay, &goal, ask),
                solver.reach_reward(in_states(&of_state), &goal, ask),
                solver.long_run(in_states(&of_state), ask),
            ];
            answers.map(Result::unwrap).concat()
        };
        let expected = over_policies(&matrix, &[0.0; 12], ask.optimum, |dense| {
            answers(&chain(size, |state| {
                dense.chances[state].iter().copied().enumerate().collect()
            }))
        });
        assert_all_close(&answers(&matrix), &expected);
    }
}

#[test]
fn step_bounds_agree_with_plain_iteration() {
    for (seed, ask) in (0..400).cartesian_product([MIN, MAX]) {
        let (matrix, mut random) = small(seed);
        let (size, steps) = (matrix.state_count(), [0, 1, 2, 7, 3001][seed as usize % 5]);
        let (stay, goal) = (
            subset(&mut random, size, 0.8),
            subset(&mut random, size, 0.2),
        );
        let (of_state, of_row) = (
            rewards(&mut random, size),
            rewards(&mut random, matrix.row_count()),
        );
        let (everywhere, free) = (all_states(&matrix), vec![0.0; of_row.len()]);
        let solver = Solver::new(&matrix, ModelKind::Mdp);
        let horizon = Horizon::Steps(steps);
        let agree = |found: Vec<f64>, rewards: &[f64], moving: &StateSet, start: Vec<f64>| {
            let expected = naive::iterate(&matrix, rewards, moving, ask.optimum, start, steps);
            let floored = |values: Vec<f64>| values.iter().map(|x| x.max(1e-290)).collect_vec();
            assert_all_close(&floored(found), &floored(expected));
        };
        for terminal in [indicator(&goal), indicator(&(&stay | &goal))] {
            let found = solver.bounded(&stay, &goal, &terminal, horizon, ask);
            agree(
                found.unwrap(),
                &free,
                &(&stay & &complement(&goal)),
                terminal,
            );
        }
        let found = solver.instantaneous_reward(&of_state, horizon, ask);
        agree(found.unwrap(), &free, &everywhere, of_state);
        let earnings = Earnings {
            of_state: &[],
            of_row: &of_row,
        };
        let found = solver.cumulative_reward(earnings, horizon, ask);
        agree(found.unwrap(), &of_row, &everywhere, vec![0.0; size]);
    }
}

#[test]
fn time_bounds_agree_with_tiny_euler_steps() {
    for seed in 0..90 {
        let mut random = Random::seed_from_u64(seed);
        let (size, spread) = (
            random.random_range(2..9),
            [0.5, 3.0, 7.0][seed as usize % 3],
        );
        let mut rate = || {
            (
                random.random_range(0..size),
                10f64.powf(random.random_range(-1.0..spread)),
            )
        };
        let matrix = chain(size, |_| vec![rate(), rate()]);
        let of_state = rewards(&mut random, size);
        let time = random.random_range(0.01..20.0);
        let dense = Dense::new(&matrix, &(0..size).collect_vec(), &of_state);
        let whole = dense.euler_step(time / 2f64.powi(70)).squared(70);
        let solver = Solver::new(&matrix, ModelKind::Ctmc);
        let horizon = Horizon::Time(time);
        let floored = |values: Vec<f64>| values.iter().map(|x| x.max(1e-50)).collect_vec();
        let found = solver.instantaneous_reward(&of_state, horizon, MAX);
        assert_all_close(&floored(found.unwrap()), &floored(whole.expect(&of_state)));
        let found = solver.cumulative_reward(in_states(&of_state), horizon, MAX);
        assert_all_close(&found.unwrap(), &whole.rewards);
    }
}

/// The tree is too large and stiff for anything but inversion, and has the values of its layers.
#[test]
fn a_stiff_tree_agrees_with_the_small_chain_that_it_unfolds() {
    for seed in 0..3 {
        let mut random = Random::seed_from_u64(seed);
        let depth = 12;
        let mut rate = || 10f64.powf(random.random_range(-0.9..2.1f64).powi(3));
        let rates = (0..2 * depth).map(|_| [rate(), rate()]).collect_vec();
        let of_state = rewards(&mut random, 2 * depth + 2);
        let row = |state: usize, folded: usize, first_child: usize| match rates.get(folded) {
            Some(&[left, right]) => vec![(first_child, left), (first_child + 1, right)],
            None => vec![(state, 1.0)],
        };
        let layers = chain(of_state.len(), |state| row(state, state, state / 2 * 2 + 2));
        let fold = |node: usize| 2 * (node + 1).ilog2() as usize + (node + 1) % 2;
        let size = (2 << depth) - 1;
        let tree = chain(size, |node| row(node, fold(node), 2 * node + 1));
        let of_node = (0..size).map(|node| of_state[fold(node)]).collect_vec();

        let dense = Dense::new(&layers, &(0..of_state.len()).collect_vec(), &of_state);
        let whole = dense.euler_step(2f64.powi(-69)).squared(70);
        let (solver, root) = (Solver::new(&tree, ModelKind::Ctmc), set(size, [0]));
        let found = solver.instantaneous_reward(&of_node, Horizon::Time(2.0), only(&root));
        assert_close(found.unwrap()[0], whole.expect(&of_state)[fold(0)]);
        let found = solver.cumulative_reward(in_states(&of_node), Horizon::Time(2.0), only(&root));
        assert_close(found.unwrap()[0], whole.rewards[fold(0)]);
    }
}

/// Elimination would fill these in, so they go to iteration.
#[test]
fn large_dense_components_agree_with_long_plain_iteration() {
    for (seed, ask) in (0..2).cartesian_product([MIN, MAX]) {
        let mut random = Random::seed_from_u64(seed);
        let (size, rows) = (2500, 1 + seed % 2);
        let mut state = || {
            (0..rows)
                .map(|_| distribution(&mut random, size, 3))
                .collect_vec()
        };
        let matrix = Matrix::from_rows((0..size).map(|_| state()));
        let (stay, goal) = (
            subset(&mut random, size, 0.9),
            subset(&mut random, size, 0.1),
        );
        let solver = Solver::new(&matrix, ModelKind::Mdp);
        let free = vec![0.0; matrix.row_count()];
        let moving = &stay & &complement(&goal);
        let expected = naive::iterate(&matrix, &free, &moving, ask.optimum, indicator(&goal), 500);
        assert_all_close(&solver.until(&stay, &goal, ask).unwrap(), &expected);

        let of_row = &rewards(&mut random, matrix.row_count());
        let earnings = Earnings {
            of_state: &[],
            of_row,
        };
        let everywhere = all_states(&matrix);
        let earned =
            |start, steps| naive::iterate(&matrix, of_row, &everywhere, ask.optimum, start, steps);
        let before = earned(vec![0.0; size], 300);
        let gain = earned(before.clone(), 1)[0] - before[0];
        assert_close(solver.long_run(earnings, ask).unwrap()[0], gain);
        let far = solver.cumulative_reward(earnings, Horizon::Steps(1 << 50), ask);
        assert_close(far.unwrap()[0], gain * 2f64.powi(50));
    }
}

/// Moves by fixed offsets are read as stretches of the vector, and the others are gathered.
#[test]
fn steps_of_a_partly_regular_model_agree_with_plain_iteration() {
    for (seed, ask) in (0..12).cartesian_product([MIN, MAX]) {
        let mut random = Random::seed_from_u64(seed);
        let (size, most_rows) = (1001 + seed as usize, 1 + seed as usize % 3);
        let regular_share = [1.0, 0.9, 0.5, 0.0][seed as usize % 4];
        let matrix = Matrix::from_rows((0..size).map(|state| {
            let count = random.random_range(1..=most_rows);
            let row = |choice: usize| match random.random_bool(regular_share) {
                true => vec![
                    (state.saturating_sub(choice), 0.3),
                    ((state + 37) % size, 0.7),
                ],
                false => distribution(&mut random, size, 3),
            };
            (1..=count).map(row).collect_vec()
        }));
        let (of_row, everywhere) = (
            rewards(&mut random, matrix.row_count()),
            all_states(&matrix),
        );
        let earnings = Earnings {
            of_state: &[],
            of_row: &of_row,
        };
        let solver = Solver::new(&matrix, ModelKind::Mdp);
        let found = solver.cumulative_reward(earnings, Horizon::Steps(9), ask);
        let zeros = vec![0.0; size];
        let expected = naive::iterate(&matrix, &of_row, &everywhere, ask.optimum, zeros, 9);
        assert_all_close(&found.unwrap(), &expected);
        let certain = solver.instantaneous_reward(&vec![1.0; size], Horizon::Steps(9), ask);
        assert!(
            certain
                .unwrap()
                .iter()
                .all(|one| (1.0..1.0 + 1e-14).contains(one))
        );
    }
}

#[test]
fn asking_for_one_state_gives_its_value() {
    let mut random = Random::seed_from_u64(0);
    let size = 30_000;
    let matrix = chain(size, |state| {
        let nearby = distribution(&mut random, 9, 3).into_iter();
        nearby
            .map(|(to, p)| ((state + to).saturating_sub(3).min(size - 1), p))
            .collect()
    });
    let (stay, goal) = (subset(&mut random, size, 0.99), set(size, 250..size));
    let (terminal, of_state) = (indicator(&goal), rewards(&mut random, size));
    for (kind, horizon) in [
        (ModelKind::Dtmc, Horizon::Steps(70)),
        (ModelKind::Ctmc, Horizon::Time(40.0)),
    ] {
        let solver = Solver::new(&matrix, kind);
        let answers = |ask| {
            [
                solver.bounded(&stay, &goal, &terminal, horizon, ask),
                solver.instantaneous_reward(&of_state, horizon, ask),
                solver.cumulative_reward(in_states(&of_state), horizon, ask),
            ]
            .map(|values| values.unwrap()[100])
        };
        let (one, two) = (set(size, [100]), set(size, [100, 101]));
        assert!(answers(only(&one)).iter().all(|&value| value > 0.0));
        assert_all_close(&answers(only(&one)), &answers(only(&two)));
    }
}
