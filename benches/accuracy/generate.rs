//! Families of systems in which many states look alike.

use std::collections::BTreeMap;

use rand::seq::index;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Generator;
use tracemark::ids::ModelKind;

use super::system::{Row, State, System};

/// The benchmark's systems. Another `seed` gives others of the same families.
pub fn suite(seed: u64) -> Vec<(&'static str, System)> {
    use ModelKind::{Ctmc, Dtmc, Mdp};
    let rng = &mut Generator::seed_from_u64(seed);
    vec![
        ("chain25", random(rng, Dtmc, 25, 4, 1)),
        ("chain80", random(rng, Dtmc, 80, 8, 1)),
        ("chain150", random(rng, Dtmc, 150, 10, 1)),
        ("mdp30", random(rng, Mdp, 30, 4, 2)),
        ("mdp80", random(rng, Mdp, 80, 6, 3)),
        ("mdp150", random(rng, Mdp, 150, 10, 4)),
        ("ctmc30", random(rng, Ctmc, 30, 5, 1)),
        ("ctmc100", random(rng, Ctmc, 100, 8, 1)),
        ("grid", grid(rng, 8)),
        ("protocol", protocol(rng)),
        ("retries", retries(5, 6)),
        ("queue", queue(12)),
    ]
}

/// Builds the states that `start` reaches. `describe` gives a state's output, its exit rate and,
/// for each input, its successors with their weights. Of successors that look alike, the first stands for all.
pub fn unfold<S: Ord + Clone>(
    kind: ModelKind,
    start: S,
    output: impl Fn(&S) -> usize,
    mut choices: impl FnMut(&S) -> Vec<Vec<(S, f64)>>,
) -> System {
    let mut found = vec![start.clone()];
    let mut numbers = BTreeMap::from([(start, 0)]);
    let mut states = Vec::new();
    while let Some(current) = found.get(states.len()).cloned() {
        let mut state = State {
            output: output(&current),
            ..State::default()
        };
        for (input, successors) in choices(&current).into_iter().enumerate() {
            state.rate = successors.iter().map(|(_, weight)| weight).sum();
            let mut row = Row::new();
            for (next, weight) in successors.into_iter().filter(|&(_, weight)| weight > 0.0) {
                let entry = row.entry(output(&next)).or_insert_with(|| {
                    let number = numbers.entry(next.clone()).or_insert_with(|| {
                        found.push(next);
                        found.len() - 1
                    });
                    (*number, 0.0)
                });
                entry.1 += weight / state.rate;
            }
            state.rows.insert(input, row);
        }
        states.push(state);
    }
    System {
        kind,
        start: 0,
        states,
    }
}

/// Each row has up to four successors, at random.
pub fn random(
    rng: &mut Generator,
    kind: ModelKind,
    states: usize,
    outputs: usize,
    inputs: usize,
) -> System {
    let fewest = if inputs == 1 { 2 } else { 1 };
    unfold(
        kind,
        0,
        |state| state % outputs,
        |_| {
            let row = |_| {
                let width = rng.random_range(fewest..=outputs.min(4));
                let speed = 10_f64.powf(rng.random_range(-0.5..0.5));
                let shown = index::sample(rng, outputs, width);
                let successor = |output| {
                    let state = output + outputs * rng.random_range(0..states / outputs);
                    (state, speed * rng.random_range(0.05..1.0))
                };
                shown.into_iter().map(successor).collect()
            };
            (0..inputs).map(row).collect()
        },
    )
}

/// A robot sees the terrain under it, or that it hit a wall, and may slip sideways.
fn grid(rng: &mut Generator, side: i32) -> System {
    const SLIPS: [f64; 4] = [0.0, 0.2, 0.25, 0.4];
    let terrain: Vec<usize> = (0..side * side)
        .map(|_| rng.random_range(0..SLIPS.len()))
        .collect();
    let under = |x: i32, y: i32| terrain[(x * side + y) as usize];
    let output = |&(x, y, hit): &(i32, i32, bool)| match (x, y) {
        _ if hit => 4,
        _ if (x, y) == (side / 2, side - 2) => 5,
        _ => under(x, y),
    };
    unfold(ModelKind::Mdp, (0, 0, false), output, |&(x, y, _)| {
        let inside = |x, y| (0..side).contains(&x) && (0..side).contains(&y);
        let go = |(dx, dy): (i32, i32)| {
            let (to_x, to_y) = (x + dx, y + dy);
            if !inside(to_x, to_y) {
                return vec![((x, y, true), 1.0)];
            }
            let slip = SLIPS[under(to_x, to_y)];
            let aside = [(to_x + dy, to_y + dx), (to_x - dy, to_y - dx)];
            let slips = aside
                .into_iter()
                .filter(|&(x, y)| inside(x, y))
                .map(|(x, y)| ((x, y, false), slip / 2.0));
            [((to_x, to_y, false), 1.0 - slip)]
                .into_iter()
                .chain(slips)
                .collect()
        };
        [(0, 1), (1, 0), (0, -1), (-1, 0)].map(go).into()
    })
}

/// A server with a hidden mode that answers six requests, and now and then crashes.
fn protocol(rng: &mut Generator) -> System {
    const MODES: usize = 20;
    const CRASH: usize = 8;
    let usual: Vec<usize> = (0..6).map(|_| rng.random_range(0..CRASH)).collect();
    let mut table = Vec::new();
    for mode in 0..MODES {
        for (request, &usual) in usual.iter().enumerate() {
            let next = match request {
                0 => (mode + 1) % MODES,
                _ if rng.random_bool(0.5) => mode,
                _ => rng.random_range(0..MODES),
            };
            let answer = if rng.random_bool(0.6) {
                usual
            } else {
                rng.random_range(0..CRASH)
            };
            table.push((next, answer, if rng.random_bool(0.2) { 0.1 } else { 0.0 }));
        }
    }
    unfold(
        ModelKind::Mdp,
        (0, CRASH),
        |&(_, answer)| answer,
        |&(mode, _)| {
            let row = |&(next, answer, crash): &(usize, usize, f64)| {
                vec![((next, answer), 1.0 - crash), ((0, CRASH), crash)]
            };
            table[mode * usual.len()..][..usual.len()]
                .iter()
                .map(row)
                .collect()
        },
    )
}

/// A sender with hidden counters of chunks and retries. It shows send, lost, acknowledged, done or failed.
fn retries(chunks: usize, tries: usize) -> System {
    unfold(
        ModelKind::Dtmc,
        (0, 0, 0),
        |&(phase, _, _)| phase,
        |&(phase, chunk, tried)| {
            vec![match phase {
                0 => vec![((1, chunk, tried + 1), 0.4), ((2, chunk + 1, 0), 0.6)],
                1 if tried == tries => vec![((4, 0, 0), 1.0)],
                2 if chunk == chunks => vec![((3, 0, 0), 1.0)],
                1 | 2 => vec![((0, chunk, tried), 1.0)],
                _ => vec![((0, 0, 0), 1.0)],
            }]
        },
    )
}

/// Three servers and a waiting room of hidden occupancy. It shows arrivals, departures and refusals.
fn queue(room: usize) -> System {
    unfold(
        ModelKind::Ctmc,
        (1, 0),
        |&(event, _)| event,
        |&(_, waiting)| {
            let arrival = if waiting < room {
                (0, waiting + 1)
            } else {
                (2, waiting)
            };
            vec![vec![
                (arrival, 3.0),
                ((1, waiting.saturating_sub(1)), waiting.min(3) as f64),
            ]]
        },
    )
}
