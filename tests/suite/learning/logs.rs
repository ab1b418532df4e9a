//! Ends, first symbols and gaps, which every method treats alike.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::ModelKind::{Ctmc, Dtmc, Mdp};
use tracemark::ids::{Id, StateId};
use tracemark::learn::{Gaps, Method, gaps, learn};
use tracemark::model::{Initial, Label, Model};
use tracemark::progress::Silent;
use tracemark::trace::Ending::{Absorbed, Cut, Final};
use tracemark::trace::Traces;

use super::{METHODS, learned, log, shown};

/// The greatest chance to reach a label within 1000 jumps.
fn reach(model: &Model, label: &str) -> f64 {
    let (Label::States(goals), Initial::Distribution(initial)) =
        (&model.labels[label], &model.initial)
    else {
        panic!("not a learned model");
    };
    let matrix = &model.transitions;
    let mut values = vec![0.0; model.state_count()];
    for _ in 0..1000 {
        let mean = |row| {
            let sum: f64 = matrix.entries(row).map(|(_, weight)| weight).sum();
            matrix
                .entries(row)
                .map(|(to, weight)| weight / sum * values[to.index()])
                .sum()
        };
        let best = |state| {
            matrix
                .rows(state)
                .map(mean)
                .fold(f64::from(goals.contains(&state)), f64::max)
        };
        values = matrix.states().map(best).collect();
    }
    initial
        .iter()
        .map(|&(state, chance)| chance * values[state.index()])
        .sum()
}

fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-9, "{found} is not {expected}");
}

#[test]
fn the_end_is_an_outcome_in_every_kind() {
    for (kind, short, long) in [
        (Dtmc, "s a", "s a err"),
        (Mdp, "s i a", "s i a j err"),
        (Ctmc, "s 2 a", "s 2 a 1 err"),
    ] {
        for method in METHODS {
            let model = learned(
                &log(kind, &[(990, short, Final), (10, long, Final)]),
                method,
            );
            assert_close(reach(&model, "err"), 0.01);
            assert_close(reach(&model, "end"), 1.0);
            assert_eq!(gaps(&model), Gaps::default());
        }
    }
}

#[test]
fn our_end_gives_way_to_a_symbol() {
    let model = learned(
        &log(Dtmc, &[(1, "a end", Final), (3, "a end_", Final)]),
        Method::Evidence,
    );
    assert_close(reach(&model, "end"), 0.25);
    assert_close(reach(&model, "end__"), 1.0);
}

#[test]
fn first_symbols_make_a_distribution() {
    for method in METHODS {
        let model = learned(
            &log(Dtmc, &[(70, "b y", Final), (30, "a x", Final)]),
            method,
        );
        assert_close(reach(&model, "x"), 0.3);
        assert_eq!(model.counts.unwrap().initial, [30, 70]);
    }
}

#[test]
fn one_absorbed_trace_is_not_merged_away() {
    for method in METHODS {
        let lines = [
            (1, "s stuck idle", Absorbed),
            (99, "s idle done", Absorbed),
            (5, "s idle", Cut),
        ];
        let model = learned(&log(Dtmc, &lines), method);
        assert_close(reach(&model, "done"), 104.0 / 105.0);
        assert!(!model.labels.contains_key("end"));
        assert_eq!(gaps(&model).dead_ends, 0);
    }
}

#[test]
fn a_cut_trace_goes_on_where_a_look_alike_does() {
    let model = learned(
        &log(Dtmc, &[(60, "s x a", Cut), (40, "s a b", Cut)]),
        Method::Evidence,
    );
    assert_close(reach(&model, "b"), 1.0);
    assert_eq!(gaps(&model).dead_ends, 1);
}

#[test]
fn untried_inputs_are_absent_and_counted() {
    let model = learned(&log(Mdp, &[(1, "s i s j t", Cut)]), Method::Tree);
    assert_eq!(
        gaps(&model),
        Gaps {
            dead_ends: 1,
            untried_inputs: 2
        }
    );
    assert_eq!(model.transitions.row_count(), 3);
}

#[test]
fn rates_are_counts_over_time_and_finite() {
    for method in METHODS {
        let model = learned(
            &log(
                Ctmc,
                &[(3, "a 0.5 b 0 d", Absorbed), (1, "a 2.5 c", Absorbed)],
            ),
            method,
        );
        assert_eq!(shown(&model, StateId(0)), "a");
        assert_eq!(model.transitions.weights()[..3], [0.75, 0.25, 2.0]);
        assert_eq!(model.counts.unwrap().time_in_state[0], 4.0);
    }
}

#[test]
fn a_model_of_cases_agrees_on_how_many_show_an_activity() {
    // The drug is given at most once, at any time in a long round of tests.
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut case = |number: usize| {
        let mut steps: Vec<_> = (0..rng.random_range(3..25))
            .map(|_| ["p", "q", "r", "s"][rng.random_range(0..4)])
            .collect();
        if number % 10 < 7 {
            steps.insert(rng.random_range(0..steps.len()), "drug");
        }
        steps.join(" ")
    };
    let cases: Vec<_> = (0..400).map(&mut case).collect();
    let lines: Vec<_> = cases.iter().map(|case| (1, &**case, Final)).collect();
    let chance = reach(&learned(&log(Dtmc, &lines), Method::Evidence), "drug");
    assert!((chance - 0.7).abs() < 0.03, "{chance}");
}

#[test]
fn any_small_log_gives_a_well_formed_model() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for round in 0..45 {
        let kind = [Dtmc, Mdp, Ctmc][round % 3];
        let mut lines = Vec::new();
        for _ in 0..rng.random_range(1..25) {
            let words = (0..2 * rng.random_range(0..15) + 1)
                .map(|_| ["0", "1", "1", "2"][rng.random_range(0..4)]);
            let line = words.collect::<Vec<_>>().join(" ");
            lines.push((
                rng.random_range(1..4_usize).pow(3),
                line,
                [Cut, Final, Absorbed][rng.random_range(0..3)],
            ));
        }
        let lines: Vec<_> = lines
            .iter()
            .map(|(copies, line, ending)| (*copies, &**line, *ending))
            .collect();
        for method in METHODS {
            let model = learned(&log(kind, &lines), method);
            let matrix = &model.transitions;
            assert_eq!(
                model.counts.as_ref().unwrap().of_entry.len(),
                matrix.entry_count()
            );
            assert!(matrix.states().all(|state| !matrix.rows(state).is_empty()));
            for row in 0..matrix.row_count() {
                let sum: f64 = matrix.entries(row).map(|(_, weight)| weight).sum();
                assert!(sum > 0.0 && sum.is_finite() && (kind == Ctmc || (sum - 1.0).abs() < 1e-9));
            }
        }
    }
}

#[test]
fn no_traces_are_an_error() {
    assert!(learn(&Traces::new(Dtmc), &Method::Evidence, &Silent).is_err());
}
