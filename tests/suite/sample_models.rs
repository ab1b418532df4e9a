//! Seeded models with everything that an export can trip over, and properties for them.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::Error;
use tracemark::check::Answer;
use tracemark::diagnostic::Source;
use tracemark::ids::{Alphabet, Id, ModelKind, StateId, StateSet};
use tracemark::model::{
    Counts, End, Initial, Inputs, Label, Model, Outputs, RewardStructure, Rewards,
};
use tracemark::semantics::{Constants, Scope, Valuations, Variable, resolve_properties};
use tracemark::sparse::Matrix;
use tracemark::syntax::{Property, Value, parse_expression, parse_properties};

use crate::properties::is_close;

pub const KINDS: [ModelKind; 3] = [ModelKind::Dtmc, ModelKind::Mdp, ModelKind::Ctmc];

#[rustfmt::skip]
pub const AWKWARD: [&str; 32] = [
    "disk full", "db.write", "db_write", "404", "a-b", "true", "max", "F", "init", "deadlock", "end",
    "größe", "GET /a", "a__b", "<b>", "=1+1", "ma", "before_start", "loc", "a -> b", "say \"hi\"",
    "x\nlabel \"y\" = true;", "c:\\new", "a:b", "&amp;", "__start0", "{x}", " padded ", "日本", "中国",
    "label", "__NOLABEL__",
];

/// One state for each awkward symbol, and one for the end. The variable `ma` is its number.
pub fn sample(kind: ModelKind, seed: u64, first_count: usize) -> Model {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let last = AWKWARD.len();
    let mut inputs = Inputs {
        names: Alphabet::default(),
        of_row: Vec::new(),
    };
    let mut states = Vec::new();
    for state in 0..last {
        let choices = if kind == ModelKind::Mdp {
            rng.random_range(1..=3)
        } else {
            1
        };
        let rows = (0..choices).map(|choice| {
            inputs
                .of_row
                .push(Some(inputs.names.intern(AWKWARD[(state + choice) % last])));
            let width = [3, 7][rng.random_range(0..2)];
            let total = if kind == ModelKind::Ctmc {
                rng.random_range(0.5..4.0)
            } else {
                1.0
            };
            let targets = (0..width).map(|at| {
                if at == 0 {
                    state + 1
                } else {
                    rng.random_range(0..=last)
                }
            });
            targets
                .map(|target| (target, total / f64::from(width)))
                .collect::<Vec<_>>()
        });
        states.push(rows.collect::<Vec<_>>());
    }
    states.push(vec![vec![(last, 1.0)]]);
    inputs.of_row.push(None);

    let total = (1..=first_count).sum::<usize>() as f64;
    let first = (0..first_count).map(|at| (StateId::new(at), (at + 1) as f64 / total));
    let mut model = Model::new(
        kind,
        Matrix::from_rows(states),
        Initial::Distribution(first.collect()),
    );
    model.inputs = (kind == ModelKind::Mdp).then_some(inputs);
    let mut names = Alphabet::default();
    let mut of_state: Vec<_> = AWKWARD.iter().map(|name| names.intern(name)).collect();
    let mut ends = StateSet::with_capacity(last + 1);
    ends.insert(last);
    let symbol = names.intern("end_");
    of_state.push(if kind == ModelKind::Ctmc {
        of_state[3]
    } else {
        symbol
    });
    model.outputs = Some(Outputs {
        names,
        of_state,
        end: Some(End {
            symbol,
            states: ends,
        }),
    });
    model.label_outputs();
    model.counts = Some(Counts {
        initial: (1..=first_count as u64).collect(),
        of_entry: (0..model.transition_count())
            .map(|_| rng.random_range(0..1 << 60))
            .collect(),
        time_in_state: (0..=last)
            .filter(|_| kind == ModelKind::Ctmc)
            .map(|_| rng.random())
            .collect(),
    });
    dress(&mut model, &mut rng);
    model
}

/// Adds what a model learned from a PRISM program takes over from it.
fn dress(model: &mut Model, rng: &mut Xoshiro256PlusPlus) {
    let expr = |text: &str| parse_expression(&Source::new("sample", text)).unwrap();
    let variable = |name: &str, is_bool, low, high| Variable {
        name: name.into(),
        is_bool,
        low,
        high,
    };
    let count = model.state_count();
    let scope = Scope::new(
        vec![
            variable("ma", false, 0, 99),
            variable("loc", false, -2, 2),
            variable("up", true, 0, 1),
        ],
        [
            ("start_delay".into(), Value::Int(2)),
            ("half".into(), Value::Double(0.5)),
        ],
        [
            ("low".into(), expr("up <=> ma<9")),
            ("floor".into(), expr("loc+start_delay")),
        ],
    );
    let rows = (0..count as i64).map(|state| [state, state % 5 - 2, i64::from(state % 3 > 0)]);
    model.valuations = Valuations::from_rows(scope.unwrap(), rows);
    model
        .labels
        .insert("odd".into(), Label::Condition(expr("mod(ma,2)=1")));
    model
        .labels
        .insert("never".into(), Label::States(Vec::new()));
    // A label of the true model with the name of an output that shows in fewer states.
    model
        .labels
        .insert("db_write".into(), Label::Condition(expr("ma=2 | ma=20")));

    let row_count = model.transitions.row_count();
    let mut values = |count: usize| {
        let inner = (1..count).map(|_| f64::from(rng.random_range(0..4)) / 3.0);
        inner.chain([0.0]).collect()
    };
    let structures = [
        (
            None,
            Ok(Rewards {
                of_state: values(count),
                of_row: Vec::new(),
            }),
        ),
        (Some("hidden"), Err(Error::new("observe x"))),
        (
            Some("smg"),
            Ok(Rewards {
                of_state: values(count),
                of_row: values(row_count),
            }),
        ),
    ];
    let structures = structures.map(|(name, values)| RewardStructure {
        name: name.map(Into::into),
        values,
    });
    model.rewards = structures.into();
}

/// Properties of each form for a [`sample`], which PRISM and Storm can both be made to answer.
pub fn questions(kind: ModelKind) -> String {
    let all = r#"
        P=? [ F "disk full" ]; P=? [ F "GET /a" ]; P=? [ !"404" U "deadlock" ]; P=? [ G !"init" ];
        P=? [ X "odd" ]; P=? [ X X up ]; P=? [ (X "odd") & (F "größe") ]; P=? [ F "never" ];
        P=? [ F<=0 "db.write" ]; P=? [ F<=2 !up ]; P=? [ F<3 "db_write" ]; P=? [ up U<=3 loc=2 ];
        P=? [ !"odd" U[1,3] low ]; P=? [ up U>=2 floor=3 ]; P=? [ F=2 "end_" ]; P=? [ F>1 "F" ];
        P=? [ G<=2 up ]; P=? [ G[1,2] !"odd" ]; P=? [ !(F<3 "end_") ]; P=? [ up W "odd" ];
        P=? [ up W<=2 "odd" ]; P=? [ ("odd") R (ma<20) ]; P=? [ F<=start_delay ("odd" => up) ];
        P=? [ F<=2 (P>half [ X "odd" ]) ]; P>0.2 [ F<=2 "odd" ]; P<0.999 [ up W<=2 "odd" ];
        R=? [ F "end_" ]; R{"smg"}=? [ F !up ]; R{3}=? [ C<=3 ]; R=? [ I=2 ]; R=? [ F "never" ];
        ma<9; "db.write"; "odd" | P>=0 [ F "404" ]; E [ F<=1 "end_" ]; A [ G ma<30 ];
        1 - P=? [ F "404" ] / 2; filter(count, up); filter(min, P=? [ F<=1 "odd" ], !"end_");
        filter(avg, R=? [ F "end_" ]); filter(state, P=? [ X "odd" ], ma=1);"#;
    // Storm gets these wrong in steps unless they are rewritten, and fails on them in a CTMC.
    let too_early = r#"P=? [ "never" U[1,3] ma=0 ]; P=? [ !("never" U[1,3] ma=0) ];"#;
    let all = all.to_owned()
        + if kind == ModelKind::Ctmc {
            ""
        } else {
            too_early
        };
    match kind {
        ModelKind::Mdp => all
            .replace("P=?", "Pmax=?")
            .replace("R=?", "Rmin=?")
            .replace("}=?", "}max=?"),
        _ => format!("{all} S=? [ \"end_\" ];"),
    }
}

pub fn resolved(scope: &Scope, text: &str) -> Vec<Property> {
    let file = parse_properties(&Source::new("properties", text)).unwrap();
    let resolved = resolve_properties(&file, &Constants::default(), scope).unwrap();
    resolved.into_iter().map(Result::unwrap).collect()
}

/// Asserts that two lists of answers have no errors and agree to a relative `tolerance`.
pub fn assert_agree(
    properties: &[Property],
    found: &[tracemark::Result<Answer>],
    expected: &[tracemark::Result<Answer>],
    tolerance: f64,
) {
    assert_eq!(
        (found.len(), expected.len()),
        (properties.len(), properties.len())
    );
    let close = |a: f64, b: f64| is_close(a, b, tolerance) || (a - b).abs() < 1e-12;
    let mut faults = Vec::new();
    for ((property, found), expected) in properties.iter().zip(found).zip(expected) {
        let agree = match (found, expected) {
            (&Ok(Answer::Number(a)), &Ok(Answer::Number(b))) => close(a, b),
            (&Ok(Answer::Range(a, b)), &Ok(Answer::Range(c, d))) => close(a, c) && close(b, d),
            (Ok(a), Ok(b)) => a == b,
            _ => false,
        };
        if !agree {
            let show = |answer: &tracemark::Result<Answer>| {
                answer
                    .as_ref()
                    .map_or_else(Error::to_string, Answer::to_string)
            };
            faults.push(format!(
                "{property}: {}, not {}",
                show(found),
                show(expected)
            ));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
