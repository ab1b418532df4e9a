//! The bounds against the ordinary checker, on random chains and MDPs.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Effort;
use crate::diagnostic::Source;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Initial, Label, Model, RewardStructure, Rewards};
use crate::pac::claim::Claim;
use crate::pac::{Interval, IntervalModel};
use crate::sparse::Matrix;
use crate::syntax::{Property, parse_expression};

const QUERIES: [&str; 13] = [
    r#"P#=? [ "a" U "b" ]"#,
    r#"P#=? [ G "a" ]"#,
    r#"P#=? [ "a" U[2,5] "b" ]"#,
    r#"P#=? [ "a" W>=2 "b" ]"#,
    r#"P#=? [ (G F "b") | (X G "a") ]"#,
    r#"P#=? [ X ("a" U ("b" & (X "a"))) ]"#,
    r#"R#=? [ F "b" ]"#,
    r#"R#=? [ F ("b" & (X "a")) ]"#,
    "R#=? [ C<=4 ]",
    "R#=? [ C ]",
    "R#=? [ I=3 ]",
    "R#=? [ S ]",
    r#"filter(max, P#=? [ F "b" ], "a")"#,
];

fn random_model(rng: &mut Xoshiro256PlusPlus, most_rows: usize) -> Model {
    let states = rng.random_range(3..9);
    let mut matrix = Matrix::default();
    for state in 0..states {
        let absorbs = state > 0 && rng.random_bool(0.2);
        for _ in 0..rng.random_range(1..=most_rows) {
            let size = rng.random_range(1..4);
            let mut target = || {
                if absorbs {
                    state
                } else {
                    rng.random_range(0..states)
                }
            };
            let entries = (0..size).map(|_| (StateId::new(target()), 1.0 / f64::from(size)));
            matrix.push_row(&mut entries.collect::<Vec<_>>());
        }
        matrix.finish_state();
    }
    let mut reward = |_| f64::from(rng.random_range(-4..3).max(0));
    let values = Ok(Rewards {
        of_state: (0..states).map(&mut reward).collect(),
        of_row: (0..matrix.row_count()).map(&mut reward).collect(),
    });
    let kind = if most_rows == 1 {
        ModelKind::Dtmc
    } else {
        ModelKind::Mdp
    };
    let mut model = Model::new(kind, matrix, Initial::States(vec![StateId(0)]));
    model.rewards.push(RewardStructure { name: None, values });
    for (name, always, chance) in [("a", 0, 0.7), ("b", states - 1, 0.15)] {
        let carrying = (0..states).filter(|&state| state == always || rng.random_bool(chance));
        model.labels.insert(
            name.into(),
            Label::States(carrying.map(StateId::new).collect()),
        );
    }
    model
}

/// Calls `test` with each true value, and its bounds from intervals that lie around the truth.
fn with_bounds(radius: f64, work: u64, test: impl Fn(f64, Interval) -> bool) {
    for seed in 0..150 {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let model = random_model(&mut rng, 1 + seed as usize % 3);
        let around =
            |&weight: &f64| Interval::around(weight + radius * rng.random_range(-1.0..1.0), radius);
        let intervals = Vec::from_iter(model.transitions.weights().iter().map(around));
        let intervals = IntervalModel::new(&model, &intervals);
        for text in QUERIES
            .iter()
            .flat_map(|query| ["min", "max"].map(|it| query.replace('#', it)))
        {
            let expr = parse_expression(&Source::new("query", text.as_str())).unwrap();
            let property = Property { name: None, expr };
            let Ok(Claim::Number(number)) = Claim::of(&property, &model) else {
                panic!("{text}")
            };
            let bounds = intervals
                .bounds(
                    &number,
                    Effort {
                        work,
                        precision: 1e-6,
                    },
                )
                .unwrap();
            for (value, bounds) in number.values(&model).unwrap().into_iter().zip(bounds) {
                assert!(
                    test(value, bounds),
                    "seed {seed}, {text}: {value} and {bounds:?}"
                );
            }
        }
    }
}

#[test]
fn points_give_the_checkers_values() {
    with_bounds(0.0, 1_000_000, |value, Interval { low, high }| {
        [low, high]
            .iter()
            .all(|&end| end == value || (end - value).abs() < 1e-4 * value.max(1.0))
    });
}

#[test]
fn the_truth_lies_within_the_bounds_even_if_iteration_is_cut_short() {
    for (radius, work) in [(0.05, 100_000), (0.01, 0), (0.4, 0)] {
        with_bounds(radius, work, |value, Interval { low, high }| {
            low <= value * (1.0 + 1e-6) + 1e-12 && value <= high * (1.0 + 1e-6) + 1e-12
        });
    }
}
