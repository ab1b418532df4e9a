//! The checker on models with known values.
//!
//! In `tests/properties`, each property's line ends in a comment with its value: a constant
//! expression, `inf`, a range `low .. high`, or `error:` and a part of the message.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use tracemark::Result;
use tracemark::check::{Answer, check, needs};
use tracemark::diagnostic::Source;
use tracemark::explore::{ExploreOptions, explore};
use tracemark::ids::{ModelKind, StateId};
use tracemark::model::{Initial, Label, Model};
use tracemark::progress::Silent;
use tracemark::semantics::{Constants, System, resolve_properties};
use tracemark::sparse::Matrix;
use tracemark::syntax::{RewardName, Value, parse_expression, parse_program, parse_properties};

use crate::support::{project, shared};

/// The model of a program, with the constants of a `--const`.
pub fn build(program: &str, constants: &str) -> Model {
    let program = parse_program(&Source::new("model", program)).unwrap();
    let given = Vec::from_iter((!constants.is_empty()).then(|| constants.to_owned()));
    let system = System::new(&program, &Constants::sweep(&given).unwrap()[0]).unwrap();
    explore(&system, &ExploreOptions::default(), &Silent).unwrap()
}

/// The answer to each property of a text.
pub fn answers(model: &Model, properties: &str) -> Vec<Result<Answer>> {
    let file = parse_properties(&Source::new("properties", properties)).unwrap();
    let resolved = resolve_properties(&file, &Constants::default(), model.valuations.scope());
    let resolved = Result::<Vec<_>>::from_iter(resolved.unwrap()).unwrap();
    check(model, &resolved, &Silent)
}

pub fn is_close(found: f64, expected: f64, relative: f64) -> bool {
    found == expected
        || expected.is_finite() && (found - expected).abs() <= relative * expected.abs()
}

fn matches(model: &Model, found: &Result<Answer>, expected: &str, relative: f64) -> bool {
    let value = |text: &str| match text {
        "inf" => Value::Double(f64::INFINITY),
        _ => {
            let expr = parse_expression(&Source::new("expected", text)).unwrap();
            model.valuations.scope().constant(&expr).unwrap()
        }
    };
    let close =
        |found, text| (value(text).number()).is_some_and(|it| is_close(found, it, relative));
    if let Some(part) = expected.strip_prefix("error: ") {
        // Every error names the line of its property.
        let text = found.as_ref().err().map(ToString::to_string);
        return text.is_some_and(|text| text.starts_with("properties:") && text.contains(part));
    }
    match (found, expected.split_once(" .. ")) {
        (Ok(Answer::Bool(holds)), None) => value(expected) == Value::Bool(*holds),
        (Ok(Answer::Number(number)), None) => close(*number, expected),
        (Ok(Answer::Range(low, high)), Some(ends)) => close(*low, ends.0) && close(*high, ends.1),
        _ => false,
    }
}

/// A line about each property of the text whose answer is not the one in its comment.
fn mismatches(model: &Model, properties: &str, relative: f64) -> Vec<String> {
    let lines = properties
        .lines()
        .filter_map(|line| line.split_once("; ").map(|it| (line, it.1)));
    let cases = lines.filter_map(|(line, rest)| Some((line, rest.trim().strip_prefix("// ")?)));
    itertools::zip_eq(cases, answers(model, properties))
        .filter(|((_, expected), found)| !matches(model, found, expected, relative))
        .map(|((line, _), found)| match found {
            Ok(answer) => format!("{line}, not {answer}"),
            Err(error) => format!("{line}, not {error}"),
        })
        .collect()
}

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

fn rows(table: &str) -> Vec<Vec<&str>> {
    let lines = table.lines().skip(1);
    lines.map(|line| line.split('\t').collect()).collect()
}

#[test]
fn closed_forms() {
    let mut wrong = Vec::new();
    let mut files = 0;
    for entry in fs::read_dir(project("tests/properties")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|it| it == "props") {
            let model = build(&read(path.with_extension("")), "");
            wrong.extend(mismatches(&model, &read(path), 1e-6));
            files += 1;
        }
    }
    assert!(files > 0 && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_query_on_an_initial_distribution_is_its_mean() {
    let matrix = Matrix::from_rows([
        [vec![(2, 1.0)]],
        [vec![(2, 0.2), (3, 0.8)]],
        [vec![(2, 1.0)]],
        [vec![(3, 1.0)]],
    ]);
    let initial = Initial::Distribution(vec![(StateId(0), 0.25), (StateId(1), 0.75)]);
    let mut model = Model::new(ModelKind::Dtmc, matrix, initial);
    for (state, name) in (0..).zip(["first try", "retry", "ok", "failed"]) {
        let states = Label::States(vec![StateId(state)]);
        model.labels.insert(name.into(), states);
    }
    let properties = r#"
        P=? [ F "ok" ]; // 0.4
        P=? [ F<=0 "retry" ]; // 0.75
        P=? [ "retry" & (X "ok") ]; // 0.15
        S=? [ "failed" ]; // 0.6
        P>0.3 [ F "ok" ]; // true
        !P>0.5 [ F "ok" ]; // true
        P>0 [ F "failed" ]; // true
        P>=1 [ F "ok" ]; // false
        P<1 [ F "ok" ]; // true
        E [ F "failed" ]; // true
        A [ F "ok" ]; // false
        P=? [ "retry" & (F "ok") ] / P=? [ F "ok" ]; // 0.375
        P=? [ P>0.3 [ F "ok" ] ]; // 0.25
        filter(range, P=? [ F "ok" ], "init"); // 0.2 .. 1
        P=? [ F "First Try" ]; // error: did you mean "first try"
    "#;
    assert_eq!(mismatches(&model, properties, 1e-9), [""; 0]);
}

#[test]
fn a_property_names_what_it_needs() {
    let text = r#"filter(max, x + 1, "a") * R{"r"}=? [ F<=k "b" & (x>2 & y) ] + P=? [ z U "a" ]"#;
    let file = parse_properties(&Source::new("test", text)).unwrap();
    let needs = needs(&file.properties[0]);
    let expr = |text| parse_expression(&Source::new("test", text)).unwrap();
    assert_eq!(needs.labels, ["a", "b"]);
    assert_eq!(needs.atoms, ["x>2 & y", "z"].map(expr));
    assert_eq!(needs.values, [expr("x+1")]);
    assert_eq!(needs.rewards, [RewardName::Named("r".into())]);
}

/// A chain that draws `x` from 0 to `size - 1` anew in each step.
fn draws(size: usize) -> Model {
    let branches = (0..size).map(|x| format!("1/{size}:(x'={x})")).join(" + ");
    let program = format!("dtmc module m x : [0..{size}]; [] true -> {branches}; endmodule");
    build(&program, "")
}

#[test]
fn formulas_with_many_atoms_stay_small() {
    let each = |form: fn(usize) -> String| (0..40).map(form).join(" & ");
    let recurring = each(|x| format!("(G F x={x})"));
    let fair = each(|x| format!("((G F x={x}) => (G F x={}))", (x + 1) % 40));
    let properties = format!(
        "P=? [ {recurring} ]; // 1
         P=? [ {recurring} & (G F x=40) ]; // 0
         P=? [ {fair} ]; // 1"
    );
    assert_eq!(mismatches(&draws(40), &properties, 0.0), [""; 0]);
}

#[test]
fn the_deepest_properties_fit_the_stack_of_a_worker() {
    let nested = |open: &str, close: &str, depth| open.repeat(depth) + "x=1" + &close.repeat(depth);
    let properties = format!(
        "P=? [ {} ]; // 0.02\nP=? [ {} ]; // 1\n{}; // true\n",
        nested("X ", "", 490),
        nested("F ", "", 490),
        nested("P>0 [ X ", " ]", 160),
    );
    assert_eq!(mismatches(&draws(50), &properties.repeat(3), 1e-6), [""; 0]);
}

#[test]
fn a_formula_past_the_limits_is_refused() {
    let pairs = (1..30)
        .map(|step| format!("((F={step} x=0) | (F={step} x=1))"))
        .join(" & ");
    let properties = format!("P=? [ {pairs} ]; // error: too large\nP=? [ F x=1 ]; // 1");
    assert_eq!(mismatches(&draws(3), &properties, 0.0), [""; 0]);
}

/// A walk on a cube is solved by iteration, and by symmetry its values are halves.
#[test]
fn a_threshold_at_the_exact_value_is_decided() {
    let moves = |v| format!("1/6:({v}'=min({v}+1,10)) + 1/6:({v}'=max({v}-1,0))");
    let steps = ["x", "y", "z"].map(moves).join(" + ");
    let cube = |kind, guard, more| {
        let variables = "x : [0..10] init 5; y : [0..10]; z : [0..10];";
        let text = format!("{kind} module m {variables} [] {guard} -> {steps}; {more} endmodule");
        build(&text, "")
    };
    let idling = "[] y=0 -> (y'=1);";
    for (model, operator, operand) in [
        (cube("dtmc", "x>0 & x<10", ""), "P", "F G x=10"),
        (cube("mdp", "x>0 & x<10", idling), "P", "F x=10"),
        (
            cube("ctmc", "true", ""),
            "S",
            "x<5 | x=5 & y<5 | x=5 & y=5 & z<5",
        ),
    ] {
        let value = if operator == "S" { "665/1331" } else { "0.5" };
        let cases = [(">=", "", true), (">", "", false), ("<", "+1e-11", true)];
        let lines = cases.map(|(comparison, shift, holds)| {
            format!("{operator}{comparison}{value}{shift} [ {operand} ]; // {holds}\n")
        });
        assert_eq!(mismatches(&model, &lines.concat(), 0.0), [""; 0]);
    }
    let nines = "P>0.9999999999999 [ F x=1 ]; // true";
    assert_eq!(mismatches(&draws(2), nines, 0.0), [""; 0]);
}

#[test]
fn the_public_corpus() {
    let Some(shared) = shared() else { return };
    let table = read(shared.join("corpus/cases.tsv"));
    let rows = rows(&table);
    let mut wrong = Vec::new();
    for cases in rows.chunk_by(|a, b| a[..2] == b[..2]) {
        let [name, constants, states, ..] = cases[0][..] else {
            panic!("a short row");
        };
        let model = build(&read(shared.join("corpus/models").join(name)), constants);
        if !states.is_empty() && states != model.state_count().to_string() {
            wrong.push(format!(
                "{name} {constants}: {} states",
                model.state_count()
            ));
        }
        let properties =
            String::from_iter(cases.iter().map(|it| format!("{}; // {}\n", it[4], it[5])));
        let found = mismatches(&model, &properties, 1e-5).into_iter();
        wrong.extend(found.map(|line| format!("{name} {constants}: {line}")));
    }
    assert!(!rows.is_empty() && wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn table_5_of_the_paper() {
    let Some(shared) = shared() else { return };
    let table = read(shared.join("papers/table5.tsv"));
    for (constants, column) in [("r=3", 2), ("r=5", 3)] {
        let model = build(&read(project("prism-models/slot.nm")), constants);
        let found = answers(&model, &read(project("prism-models/slot.props")));
        for (row, found) in itertools::zip_eq(rows(&table), found) {
            let Ok(Answer::Number(found)) = found else {
                panic!("{row:?} with {constants}: {found:?}");
            };
            // The paper prints three digits.
            let printed: f64 = row[column].parse().unwrap();
            let half_digit = 0.00501 * 10f64.powf(printed.log10().floor());
            assert!(
                (found - printed).abs() <= half_digit,
                "{row:?} with {constants}: {found}"
            );
        }
    }
}
