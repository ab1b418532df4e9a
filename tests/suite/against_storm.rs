//! Seeded random models and formulas, checked by us and by Storm.

use std::fs;
use std::process::Command;

use itertools::{Itertools, zip_eq};
use rand::{Rng, RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde::Serialize;
use tracemark::check::Answer;
use tracemark::ids::ModelKind;

use crate::formulas::{LABELS, Ltl};
use crate::properties::{answers, build, is_close};
use crate::support::{project, stormpy_python};

const MODELS: u64 = 90;

#[derive(Serialize)]
struct Case {
    model: String,
    properties: Vec<Property>,
}

#[derive(Serialize)]
struct Property {
    ours: String,
    /// The same in the part of the language that Storm takes.
    storm: String,
    /// Whether Storm can use exact arithmetic, which it cannot for time bounds.
    exact: bool,
}

/// Most transitions go forward, so that there are several end components to choose from.
fn random_model(rng: &mut impl Rng, kind: ModelKind) -> String {
    let size = rng.random_range(4..14);
    let mut text = format!("{kind}\nmodule m\n  s : [0..{size}];\n");
    for state in 0..=size {
        let choices = if kind == ModelKind::Mdp {
            rng.random_range(1..=2)
        } else {
            1
        };
        for action in &["x", "y"][..choices] {
            let weights =
                Vec::from_iter((0..rng.random_range(1..=3)).map(|_| rng.random_range(1..6)));
            let total = if kind == ModelKind::Ctmc {
                2
            } else {
                weights.iter().sum()
            };
            let targets = if state < size / 2 {
                0..=size
            } else {
                state / 3 * 3..=size.min(state / 3 * 3 + 2)
            };
            let mut branches = (weights.iter()).map(|weight| {
                format!(
                    "{weight}/{total}:(s'={})",
                    rng.random_range(targets.clone())
                )
            });
            text += &format!("  [{action}] s={state} -> {};\n", branches.join(" + "));
        }
    }
    text += "endmodule\n";
    let mut some_states = |share| {
        let states = (0..=size).filter(|_| rng.random_bool(share));
        String::from_iter(states.map(|state| format!("s={state} | "))) + "false"
    };
    for label in LABELS {
        text += &format!("label \"{label}\" = {};\n", some_states(0.45));
    }
    let (states, moves) = (some_states(0.3), some_states(0.3));
    text + &format!("rewards\n  {states} : 1 + s;\n  [x] {moves} : 1.5;\nendrewards\n")
}

fn random_properties(rng: &mut impl Rng, kind: ModelKind) -> Vec<Property> {
    let timed = kind == ModelKind::Ctmc;
    let (from, to) = (rng.random_range(1..3), rng.random_range(3..6));
    let mut asked = Vec::new();
    for (operator, operand, bounded) in [
        ("P", r#""a" U "b" & "c""#.to_owned(), false),
        ("P", r#"G "a" | "b""#.to_owned(), false),
        (
            "P",
            r#"F (P>0.437 [ X "a" ] & P<1 [ G "b" ])"#.to_owned(),
            false,
        ),
        (
            "P",
            r#"P>0 [ "a" U "b" ] U P>=1 [ G F "c" ]"#.to_owned(),
            false,
        ),
        ("P", format!(r#""a" | "b" U<={to} "c""#), true),
        ("P", format!(r#""a" | "b" U[{from},{to}] "c""#), true),
        ("R", r#"F "a""#.to_owned(), false),
        ("R", "C".to_owned(), false),
        ("R", "S".to_owned(), false),
        ("R", format!("C<={to}"), true),
        ("R", format!("I={from}"), true),
        ("S", r#""a""#.to_owned(), false),
    ] {
        asked.push((operator, operand.clone(), operand, !(timed && bounded)));
    }
    for size in [2, 3, 4, 5, 6, 7] {
        let formula = Ltl::random(rng, size, if timed { 0.0 } else { 0.1 });
        asked.push(("P", formula.to_string(), formula.basic().to_string(), true));
    }
    let optima = if kind == ModelKind::Mdp {
        &["min", "max"][..]
    } else {
        &[""]
    };
    itertools::iproduct!(asked, optima)
        .map(|((operator, ours, storm, exact), optimum)| Property {
            ours: format!("{operator}{optimum}=? [ {ours} ]"),
            storm: format!("{}{optimum}=? [ {storm} ]", operator.replace('S', "LRA")),
            exact,
        })
        .collect()
}

#[test]
fn random_models_and_formulas() {
    let Some(python) = stormpy_python() else {
        return;
    };
    let cases = Vec::from_iter((0..MODELS).map(|seed| {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let kind = [ModelKind::Dtmc, ModelKind::Mdp, ModelKind::Ctmc][seed as usize % 3];
        Case {
            model: random_model(&mut rng, kind),
            properties: random_properties(&mut rng, kind),
        }
    }));
    let folder = tempfile::tempdir().unwrap();
    let files = ["cases.json", "values.json"].map(|name| folder.path().join(name));
    fs::write(&files[0], serde_json::to_vec(&cases).unwrap()).unwrap();
    let script = project("tests/suite/storm_values.py");
    let run = Command::new(python)
        .arg(script)
        .args(&files)
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
    let values: Vec<Vec<String>> = serde_json::from_slice(&fs::read(&files[1]).unwrap()).unwrap();

    let (mut wrong, mut fractions) = (Vec::new(), 0);
    for (case, values) in zip_eq(&cases, values) {
        let texts = case.properties.iter().map(|it| &it.ours).join(";\n");
        let found = answers(&build(&case.model, ""), &texts);
        for ((property, value), found) in zip_eq(zip_eq(&case.properties, values), found) {
            let value: f64 = value.parse().unwrap();
            fractions += usize::from(value.fract() > 0.0);
            let agrees = |found: f64| {
                is_close(found, value, 2e-6) || !property.exact && (found - value).abs() < 1e-5
            };
            if !matches!(found, Ok(Answer::Number(found)) if agrees(found)) {
                wrong.push(format!(
                    "{}{}: {found:?}, not {value}",
                    case.model, property.ours
                ));
            }
        }
    }
    assert!(
        wrong.is_empty(),
        "{} differ:\n{}",
        wrong.len(),
        wrong.join("\n\n")
    );
    assert!(
        fractions > 5 * MODELS as usize,
        "only {fractions} values are not trivial"
    );
}
