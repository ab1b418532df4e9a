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

const MODELS: u64 = 60;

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

/// Two kinds of query are not put to Storm 2.0 as they stand, because it gets them wrong where
/// PRISM or a matrix exponential agrees with us. In discrete time it lets `b` satisfy `a U[1,4] b`
/// at step 0, and on a CTMC its `I=t` can be the value of a much later time.
fn random_properties(rng: &mut impl Rng, kind: ModelKind) -> Vec<Property> {
    let timed = kind == ModelKind::Ctmc;
    let (from, to) = (rng.random_range(1..3), rng.random_range(3..6));
    let verbatim = |text: &str, exact| Property {
        ours: text.to_owned(),
        storm: text.replace("S=?", "LRA=?"),
        exact,
    };
    let spelt_out = |formula: Ltl| Property {
        ours: format!("P=? [ {formula} ]"),
        storm: format!("P=? [ {} ]", formula.basic()),
        exact: true,
    };
    let untimed = [
        r#"P=? [ "a" U "b" & "c" ]"#,
        r#"P=? [ G "a" | "b" ]"#,
        r#"P=? [ F P>0.437 [ X "a" ] & P<1 [ G "b" ] ]"#,
        r#"P=? [ P>0 [ "a" U "b" ] U P>=1 [ G F "c" ] ]"#,
        r#"P=? [ (G F "a") & (G F !"a") & (F G "b" | "c") ]"#,
        r#"P=? [ (G F ("a" & (X ("b" U "c")))) | (F G (!"b" | (X "a"))) ]"#,
        r#"P=? [ G (!"a" | ("b" U (G (!"c" | (F "b"))))) ]"#,
        r#"S=? [ "a" ]"#,
        r#"R=? [ F "a" ]"#,
        "R=? [ C ]",
        "R=? [ S ]",
    ];
    let mut asked = Vec::from(untimed.map(|text| verbatim(text, true)));
    asked.push(verbatim(
        &format!(r#"P=? [ "a" | "b" U<={to} "c" ]"#),
        !timed,
    ));
    asked.push(verbatim(&format!("R=? [ C<={to} ]"), !timed));
    let [a, b] = [0, 1].map(|label| Box::new(Ltl::Label(label)));
    let window = Ltl::Temporal('U', a, b, (from, Some(to)));
    if timed {
        asked.push(verbatim(&format!("P=? [ {window} ]"), false));
    } else {
        asked.extend([
            spelt_out(window),
            verbatim(&format!("R=? [ I={to} ]"), true),
        ]);
    }
    let bounded = if timed { 0.0 } else { 0.1 };
    asked.extend((2..8).map(|size| spelt_out(Ltl::random(rng, size, bounded))));
    if kind != ModelKind::Mdp {
        return asked;
    }
    itertools::iproduct!(&asked, ["min=?", "max=?"])
        .map(|(property, optimum)| Property {
            ours: property.ours.replace("=?", optimum),
            storm: property.storm.replace("=?", optimum),
            exact: property.exact,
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
    let values: Vec<Vec<Option<String>>> =
        serde_json::from_slice(&fs::read(&files[1]).unwrap()).unwrap();

    let (mut wrong, mut fractions, mut skipped) = (Vec::new(), 0, 0);
    for (case, values) in zip_eq(&cases, values) {
        let texts = case.properties.iter().map(|it| &it.ours).join(";\n");
        let found = answers(&build(&case.model, ""), &texts);
        for ((property, value), found) in zip_eq(zip_eq(&case.properties, values), found) {
            let Some(value) = value else {
                skipped += 1;
                continue;
            };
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
    assert!(skipped < MODELS / 5, "Storm failed {skipped} times");
    assert!(
        fractions > 5 * MODELS as usize,
        "only {fractions} values are not trivial"
    );
}
