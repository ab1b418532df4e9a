//! The evidence learner against the truth and an oracle.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::{Id, ModelKind};
use tracemark::learn::Method;
use tracemark::trace::{Ending, Trace, Traces};

use super::system::{STOP, System};
use super::{METHODS, generate, learned, log, system_named};

/// The learned system, and its step error as a multiple of the oracle's.
fn judged(system: &System, traces: &Traces) -> (System, f64) {
    let guess = System::learned(&learned(traces, Method::Evidence));
    let fresh = system.sample(20_000, STOP, 99);
    let ratio =
        system.step_error(&guess, &fresh) / system.step_error(&system.oracle(traces), &fresh);
    (guess, ratio)
}

#[test]
fn it_finds_the_true_states_of_all_kinds() {
    for name in ["chain25", "mdp30", "ctmc30"] {
        let system = system_named(name);
        let (guess, ratio) = judged(&system, &system.sample(60_000, STOP, 1));
        assert_eq!(guess.states.len(), system.states.len(), "{name}");
        assert!(ratio < 1.1, "{name}: {ratio}");
        assert!(system.property_error(&guess) < 0.01, "{name}");
    }
}

#[test]
fn it_beats_the_oracle_where_probabilities_recur() {
    let system = system_named("protocol");
    let (_, ratio) = judged(&system, &system.sample(100_000, STOP, 1));
    assert!(ratio < 0.8, "{ratio}");
}

#[test]
fn a_model_of_one_trace_follows_other_runs() {
    let system = system_named("chain25");
    for seed in 0..6 {
        let guess = System::learned(&learned(
            &system.sample(20_000, 0.0, seed),
            Method::Evidence,
        ));
        let error = system.step_error(&guess, &system.sample(10_000, STOP, 99));
        assert!(error < 0.1, "{seed}: {error}");
    }
}

#[test]
fn two_steps_of_memory_take_three_states_however_the_trace_starts() {
    for start in ["a a", "a b", "b a", "b b"] {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut line = start.to_owned();
        for _ in 0..30_000 {
            line += if line.ends_with("a a") || rng.random() {
                " b"
            } else {
                " a"
            };
        }
        let model = learned(
            &log(ModelKind::Dtmc, &[(1, &line, Ending::Cut)]),
            Method::Evidence,
        );
        assert_eq!(model.state_count(), 3, "{start}");
    }
}

#[test]
fn noise_takes_one_state_a_symbol() {
    let uniform = |_: &usize| vec![(0..6).map(|next| (next, 1.0)).collect()];
    let noise = generate::unfold(ModelKind::Dtmc, 0, |&state| state, uniform);
    for stop in [STOP, 0.002, 0.0] {
        assert_eq!(
            learned(&noise.sample(30_000, stop, 1), Method::Evidence).state_count(),
            6
        );
    }
}

#[test]
fn delays_alone_tell_states_apart() {
    let rates = [1.0, 1.0, 5.0, 1.0];
    let ring = |&state: &usize| vec![vec![((state + 1) % 4, rates[state])]];
    let system = generate::unfold(ModelKind::Ctmc, 0, |state| state % 2, ring);
    let (guess, _) = judged(&system, &system.sample(8000, STOP, 1));
    let found: Vec<_> = guess
        .states
        .iter()
        .map(|state| state.rate.round())
        .collect();
    assert_eq!(found, [1.0, 5.0, 1.0, 1.0]);
}

#[test]
fn enabled_inputs_alone_tell_states_apart() {
    // Only after three ticks may the run go on, and it need not wait longer.
    let lines = [(200, "s tick s tick s tick s go t", Ending::Absorbed)];
    let model = learned(&log(ModelKind::Mdp, &lines), Method::Evidence);
    assert_eq!((model.state_count(), model.transitions.row_count()), (5, 5));
}

#[test]
fn a_long_clock_is_counted_out() {
    let line = "wait ".repeat(120) + "ring";
    let model = learned(
        &log(ModelKind::Dtmc, &[(300, &line, Ending::Absorbed)]),
        Method::Evidence,
    );
    assert_eq!(model.state_count(), 121);
}

#[test]
fn every_transition_was_seen_and_the_counts_add_up() {
    let traces = system_named("grid").sample(5000, STOP, 1);
    let model = learned(&traces, Method::Evidence);
    let counts = &model.counts.as_ref().unwrap().of_entry;
    assert!(counts.iter().all(|&count| count > 0));
    assert_eq!(
        counts.iter().sum::<u64>() as usize,
        traces.symbol_count() - traces.len()
    );
    for row in 0..model.transitions.row_count() {
        let sum: f64 = model
            .transitions
            .entries(row)
            .map(|(_, weight)| weight)
            .sum();
        assert!((sum - 1.0).abs() < 1e-12);
    }
}

/// The same traces in reverse order, with their symbols numbered in reverse.
fn reordered(traces: &Traces) -> Traces {
    let mut other = Traces::new(traces.kind());
    let outputs: Vec<_> = traces.output_names.iter().collect();
    let inputs: Vec<_> = traces.input_names.iter().collect();
    let outputs: Vec<_> = outputs
        .iter()
        .rev()
        .map(|(_, name)| other.output_names.intern(name))
        .collect();
    let inputs: Vec<_> = inputs
        .iter()
        .rev()
        .map(|(_, name)| other.input_names.intern(name))
        .collect();
    for trace in (0..traces.len()).rev().map(|index| traces.get(index)) {
        let outputs: Vec<_> = trace
            .outputs
            .iter()
            .map(|id| outputs[outputs.len() - 1 - id.index()])
            .collect();
        let inputs: Vec<_> = trace
            .inputs
            .iter()
            .map(|id| inputs[inputs.len() - 1 - id.index()])
            .collect();
        other.push(Trace {
            outputs: &outputs,
            inputs: &inputs,
            ..trace
        });
    }
    other
}

#[test]
fn order_and_threads_change_nothing() {
    let pool = |threads| {
        rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
    };
    for name in ["chain25", "mdp30", "ctmc30"] {
        let traces = system_named(name).sample(12_000, 0.3, 1);
        for method in METHODS {
            let first = pool(1).install(|| learned(&traces, method));
            let second = pool(3).install(|| learned(&reordered(&traces), method));
            assert_eq!(first.transitions, second.transitions, "{name} {method}");
            assert_eq!(
                (first.initial, first.counts),
                (second.initial, second.counts)
            );
            assert!(first.outputs.as_ref().unwrap().of_state.is_sorted());
            assert_eq!(
                (first.inputs, first.outputs),
                (second.inputs, second.outputs)
            );
        }
    }
}
