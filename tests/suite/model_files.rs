//! Models written in each format and read back, and the files of other tools.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::tempdir;
use tracemark::check::{Answer, check};
use tracemark::export::{self, Branch};
use tracemark::ids::{Id, ModelKind, StateId};
use tracemark::import::{ModelFile, open_model};
use tracemark::model::{Initial, Label, Model};
use tracemark::progress::Silent;
use tracemark::sparse::Matrix;

use crate::properties::{answers, build, is_close};
use crate::sample_models::{KINDS, assert_agree, questions, resolved, sample};
use crate::support::{project, shared};

const FORMATS: [&str; 5] = ["pm", "dot", "tra", "drn", "json"];

pub fn open(path: &Path) -> Model {
    match open_model(path) {
        Ok(ModelFile::Explicit(model)) => model,
        Ok(ModelFile::Program(_)) => panic!("{} was read as a program", path.display()),
        Err(error) => panic!("{error}"),
    }
}

fn through(model: &Model, name: &str) -> Model {
    let folder = tempdir().unwrap();
    export::write(model, &folder.path().join(name)).unwrap();
    open(&folder.path().join(name))
}

fn text_of(
    model: &Model,
    write: fn(&Model, &mut dyn std::io::Write) -> tracemark::Result<()>,
) -> String {
    let mut written = Vec::new();
    write(model, &mut written).unwrap();
    String::from_utf8(written).unwrap()
}

/// Opens the first of these files.
fn read(files: &[(&str, &str)]) -> tracemark::Result<Model> {
    let folder = tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    open_model(&folder.path().join(files[0].0)).map(|file| match file {
        ModelFile::Explicit(model) => model,
        ModelFile::Program(program) => build(&program.to_string(), ""),
    })
}

fn assert_value(model: &Model, property: &str, expected: f64) {
    let found = answers(model, property).remove(0).unwrap();
    assert!(
        matches!(found, Answer::Number(found) if is_close(found, expected, 1e-6)),
        "{property}: {found}"
    );
}

/// What every format keeps of a sample, to the last bit, with states in their original order.
fn essence(model: &Model, labels: &[&String]) -> Vec<String> {
    let variable = model.valuations.scope().variable("ma_");
    let number =
        |state: StateId| variable.map_or(state.0.into(), |at| model.valuations.value(state, at));
    let outputs = model.outputs.as_ref().unwrap();
    let end = outputs.end.as_ref().unwrap();
    let states = model
        .transitions
        .states()
        .sorted_by_key(|&state| number(state))
        .map(|state| {
            let rows = model.transitions.rows(state).map(|row| {
                let input = model
                    .inputs
                    .as_ref()
                    .and_then(|i| Some(i.names.name(i.of_row[row]?)));
                let entries = model
                    .transitions
                    .entries(row)
                    .map(|(target, weight)| (number(target), weight.to_bits()));
                (input, entries.sorted().collect_vec())
            });
            let output = outputs.names.name(outputs.of_state[state.index()]);
            format!(
                "{output:?} {} {:?}",
                end.states.contains(state.index()),
                rows.sorted().collect_vec()
            )
        });
    let labels = labels.iter().map(|&name| {
        let states = model.labelled(&model.labels[name]).unwrap();
        format!(
            "{name:?} {:?}",
            states.into_iter().map(number).sorted().collect_vec()
        )
    });
    let first = match &model.initial {
        Initial::Distribution(first) => first
            .iter()
            .map(|&(s, p)| (number(s), format!("{p:.15}")))
            .sorted()
            .collect(),
        Initial::States(states) => vec![(number(states[0]), format!("{:.15}", 1.0))],
    };
    states
        .chain(labels)
        .chain([format!(
            "{} {first:?} {}",
            model.kind,
            outputs.names.name(end.symbol)
        )])
        .collect()
}

#[test]
fn every_format_keeps_symbols_labels_and_digits() {
    for (kind, seed, format) in itertools::iproduct!(KINDS, 0..4, FORMATS) {
        let model = sample(kind, seed, 1 + seed as usize);
        let back = through(
            &model,
            &format!("m.{format}{}", ["", ".gz", ".zst", ""][seed as usize]),
        );
        let labels = model.labels.keys().collect_vec();
        itertools::assert_equal(essence(&back, &labels), essence(&model, &labels));
    }
}

#[test]
fn properties_keep_their_values_on_an_export_and_in_its_property_file() {
    for (kind, first_count) in itertools::iproduct!(KINDS, [1, 3]) {
        let model = sample(kind, 7, first_count);
        let properties = resolved(model.valuations.scope(), &questions(kind));
        let expected = check(&model, &properties, &Silent);
        let folder = tempdir().unwrap();
        let path = folder.path().join("m.prism");
        let beside = export::properties_path(&path);
        export::write_with_properties(&model, &path, &properties, &beside).unwrap();
        let (back, written) = (open(&path), fs::read_to_string(beside).unwrap());
        assert_agree(
            &properties,
            &answers(&back, &questions(kind)),
            &expected,
            2e-6,
        );
        assert_agree(&properties, &answers(&back, &written), &expected, 2e-6);

        // As another checker sees it, with the start state.
        let literal = build(&fs::read_to_string(&path).unwrap(), "");
        assert_eq!(
            literal.state_count(),
            model.state_count() + usize::from(first_count > 1)
        );
        assert_agree(&properties, &answers(&literal, &written), &expected, 2e-6);
    }
}

#[test]
fn a_property_file_replaces_only_one_of_ours() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    export::write_with_properties(&ring(2), &at("m.pm.gz"), &[], &at("m.props")).unwrap();
    assert_eq!(export::properties_path(&at("m.pm.gz")), at("m.props"));
    for (users, next) in [("m.props", "m.pm.props"), ("m.pm.props", "m.pm.2.props")] {
        fs::write(at(users), "P=? [ F true ]").unwrap();
        assert_eq!(export::properties_path(&at("m.pm")), at(next));
    }
}

#[test]
fn rewards_keep_their_names_places_and_errors() {
    for (kind, format) in itertools::iproduct!(KINDS, ["pm", "tra", "drn", "json"]) {
        let model = sample(kind, 3, 2);
        let back = through(&model, &format!("m.{format}"));
        let text = r#"Rmax=? [ C<=4 ]; R{3}max=? [ F "end_" ]; R{"smg"}min=? [ I=1 ]"#;
        let properties = resolved(model.valuations.scope(), text);
        assert_agree(
            &properties,
            &answers(&back, text),
            &answers(&model, text),
            2e-6,
        );
        let hidden = answers(&back, "R{2}max=? [ C<=1 ]").remove(0);
        assert_eq!(hidden.unwrap_err().message(), "observe x");
    }
}

#[test]
fn true_models_keep_deadlocks_and_several_initial_states() {
    let model = build(
        "mdp module m x:[0..3]; b:bool; [] x<2 -> 0.5:(x'=x+1)&(b'=!b) + 0.5:(x'=3); [] x=0 -> (x'=2); endmodule
         init x<2 & b endinit label \"two\" = x=2; rewards [] x=0 : 2; x=1 : 1; endrewards",
        "",
    );
    let text = r#"Pmin=? [ X "deadlock" ]; Pmax=? [ F "two" ]; filter(count, "init")"#;
    for format in FORMATS {
        let back = through(&model, &format!("m.{format}"));
        let properties = resolved(model.valuations.scope(), text);
        assert_agree(
            &properties,
            &answers(&back, text),
            &answers(&model, text),
            1e-9,
        );
    }
    let literal = build(&text_of(&model, export::write_prism), "");
    assert_value(&literal, r#"filter(count, "deadlock")"#, 4.0);
    assert_value(&literal, "filter(sum, Rmax=? [ F x>=2 ], b & x<2)", 3.5);
}

#[test]
fn json_keeps_everything() {
    for kind in KINDS {
        let model = sample(kind, 5, 3);
        let back = through(&model, "m.json");
        assert_eq!(
            text_of(&back, export::write_json),
            text_of(&model, export::write_json)
        );
        assert_eq!(
            (&back.counts, &back.inputs, &back.outputs),
            (&model.counts, &model.inputs, &model.outputs)
        );
        assert_eq!(
            (&back.transitions, &back.initial, &back.labels),
            (&model.transitions, &model.initial, &model.labels)
        );
    }
}

/// Never change these files: they stand for those that users have stored.
#[test]
fn stored_json_of_version_1_opens_whole() {
    let mdp = open(&project("tests/models/version1-mdp.json"));
    assert_value(&mdp, r#"Pmax=? [ X "disk full" ]"#, 0.3 * 0.75 + 0.7 * 0.5);
    assert_value(&mdp, r#"R{"cost"}max=? [ C<=1 ]"#, 0.3 * 6.0 + 0.7 * 2.0);
    assert_value(&mdp, r#"filter(count, "big" & high & ok)"#, 1.0);
    assert_eq!(
        mdp.rewards[1].values.as_ref().unwrap_err().message(),
        "observe y"
    );
    assert_eq!(mdp.counts.as_ref().unwrap().of_entry, [1, 3, 8, 35, 35, 38]);
    let ctmc = open(&project("tests/models/version1-ctmc.json"));
    assert_value(&ctmc, r#"P=? [ F<=1 "end" ]"#, 1.0 - (-2.5_f64).exp());
    assert_eq!(ctmc.counts.as_ref().unwrap().time_in_state, [4.0, 0.0]);

    // Written again, they have every field that they had.
    for (model, name) in [(mdp, "mdp"), (ctmc, "ctmc")] {
        let stored =
            fs::read_to_string(project(&format!("tests/models/version1-{name}.json"))).unwrap();
        let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(value(&text_of(&model, export::write_json)), value(&stored));
    }
    let newer = read(&[(
        "m.json",
        r#"{"format": "tracemark-model", "version": 2, "states": 7}"#,
    )]);
    assert!(
        newer
            .unwrap_err()
            .to_string()
            .contains("version 2, and this release reads up to 1")
    );
}

const TWO_FIRST: &str = r#"digraph { a; b; x; y; a -> x [label=1]; b -> y [label=1];
    __start0 -> a [label=0.3]; __start0 -> b [label=0.7] }"#;

#[test]
fn a_hand_edited_export_is_honoured() {
    let text = text_of(&read(&[("m.dot", TWO_FIRST)]).unwrap(), export::write_prism);
    let edited = |from: &str, to: &str| {
        assert!(text.contains(from), "{text}");
        read(&[("m.pm", &text.replace(from, to))]).unwrap()
    };
    assert_value(&edited("dtmc", "dtmc"), r#"P=? [ X "x" ]"#, 0.3);
    assert_value(
        &edited("0.3:(loc'=0) + 0.7", "0.6:(loc'=0) + 0.4"),
        r#"P=? [ X "x" ]"#,
        0.6,
    );
    let widened = edited("\"x\" = loc=2", "\"x\" = loc>1");
    assert_value(&widened, r#"P=? [ X "x" ]"#, 1.0);
    assert!(widened.outputs.is_none());
    assert!(
        !edited("label \"x\"", "label \"z\"")
            .labels
            .contains_key("x")
    );
    // A start state that can be entered again is a state like any other.
    assert_value(
        &edited("loc=1 -> 1:(loc'=3)", "loc=1 -> 1:(loc'=4)"),
        r#"P=? [ F "x" ]"#,
        1.0,
    );
}

#[test]
fn a_caller_can_supply_the_probabilities() {
    let mut written = Vec::new();
    let model = read(&[("m.dot", TWO_FIRST)]).unwrap();
    let text = |branch, weight| match branch {
        Branch::Entry(position) => format!("[0.{position},{weight}]"),
        Branch::First(position) => format!("[{weight},0.8{position}]"),
    };
    export::write_prism_with(&model, &mut written, text).unwrap();
    let written = String::from_utf8(written).unwrap();
    assert!(
        written.contains("loc=1 -> [0.1,1]:(loc'=3);")
            && written.contains("+ [0.7,0.81]:(loc'=1);")
    );
}

/// A ring in which no two neighbours have the same labels.
fn ring(state_count: usize) -> Model {
    let rows = (0..state_count).map(|state| [[((state + 1) % state_count, 0.5), (state, 0.5)]]);
    let mut model = Model::new(
        ModelKind::Dtmc,
        Matrix::from_rows(rows),
        Initial::States(vec![StateId(0)]),
    );
    for bit in 0..16 {
        let states = (0..state_count)
            .filter(|state| state >> bit & 1 == 1)
            .map(StateId::new);
        model
            .labels
            .insert(format!("bit{bit}"), Label::States(states.collect()));
    }
    model
}

#[test]
fn labels_are_ranges_or_nested() {
    let model = ring(20_000);
    let text = text_of(&model, export::write_prism);
    assert_eq!(
        text.lines()
            .find(|line| line.starts_with("label \"bit0\""))
            .unwrap()
            .matches("loc")
            .count(),
        2
    );
    let widest = text
        .split(['(', ')', '\n'])
        .map(|part| part.matches('|').count())
        .max();
    assert!(widest < Some(32));
    assert_value(
        &through(&model, "m.pm"),
        r#"filter(count, "bit13" & "bit0")"#,
        4096.0,
    );
}

#[test]
fn dot_as_others_write_it() {
    let chain = "/* mine */ strict digraph \"a b\" {\r\n rankdir=LR; node [shape=circle]\r\n\
        \"q 0\" [shape=box, label=\"a \\\"b\\\"\"] q1 [label=go__on] // first\r\n\
        \"q 0\" -> q1 [label=2e-04]; \"q 0\" -> \"q 0\" [label=\"0.9998\"]\r\n\
        __start0 [label=\"\"]; __start0->\"q 0\" }";
    for name in ["m.dot", "M.GV", "model.txt"] {
        let model = read(&[(name, chain)]).unwrap();
        assert_value(
            &model,
            r#"P=? [ "a \"b\"" & (X ("go__on" & "on" & "deadlock")) ]"#,
            0.0002,
        );
    }
    let rounded = "digraph { 0 [label=a] 1 [label=b] 2 [label=c] __start0 -> 0
        0 -> 0 [label=\"x:0.33\"] 0 -> 1 [label=\"x:0.33\"] 0 -> 2 [label=\"x:0.33\"] 0 -> 2 [label=\"y:1.0\"] }";
    assert_value(
        &read(&[("m.dot", rounded)]).unwrap(),
        r#"Pmax=? [ F "b" ]"#,
        0.5,
    );

    for entry in shared()
        .iter()
        .flat_map(|shared| fs::read_dir(shared.join("accuracy/systems")).unwrap())
    {
        let model = open(&entry.unwrap().path());
        let back = through(&model, "m.dot");
        assert_eq!(
            (&back.transitions, &back.outputs, &back.inputs),
            (&model.transitions, &model.outputs, &model.inputs)
        );
    }
}

#[test]
fn explicit_files_as_prism_and_storm_write_them() {
    let prisms = [
        (
            "m.tra",
            "3 3 4\n0 0 1 0.25 go\n0 0 2 .75 go\n0 1 2 1\n1 0 0 1\n",
        ),
        (
            "m.lab",
            "0=\"init\" 1=\"deadlock\" 2=\"goal\"\n1: 0\n2: 2\n",
        ),
        ("m.sta", "(x,b)\n0:(-1,true)\n1:(5,false)\n2:(2,false)\n"),
        (
            "m.srew",
            "# Reward structure \"r\"\n# State rewards\n3 1\n1 10\n",
        ),
        ("m.trew", "3 3 1\n0 0 1 4\n"),
    ];
    let storms = [
        (
            "m.tra",
            "mdp\n0 0 1 0.25\n0 0 2 0.75\n0 1 2 1\n1 0 0 1\n2 0 2 1\n",
        ),
        ("m.lab", "#DECLARATION\ninit goal\n#END\n1 init\n2 goal\n"),
        ("m.srew", "1 10\n"),
        ("m.trew", "0 0 1 4\n"),
    ];
    let drn = "// By hand\n@type: MDP\n@parameters\n\n@placeholders\n$0 : 3/4\n@reward_models\nr \n@nr_states\n3\n\
        @model\nstate 0 [0]\n//[x=-1]\n\taction go [1]\n\t\t1 : 1/4\n\t\t2 : $0\n\taction 1 [0]\n\t\t2 : 1\n\
        state 1 [10] init \"(x = 5)\"\n\taction 0\n\t\t0 : 1\nstate 2 [0] goal\n\taction 0\n\t\t2 : 1\n";
    for files in [&prisms[..], &storms, &[("m.drn", drn)], &[("model", drn)]] {
        // v = 10 + 1 + v/4
        assert_value(&read(files).unwrap(), r#"Rmax=? [ F "goal" ]"#, 44.0 / 3.0);
    }
    assert_value(
        &read(&prisms).unwrap(),
        r#"filter(sum, x, b | "deadlock")"#,
        1.0,
    );
    assert_eq!(
        read(&[("m.tra", "2 2\n0 1 200\n1 0 0.5\n")]).unwrap().kind,
        ModelKind::Ctmc
    );
}

#[test]
fn rewards_in_drn_keep_their_names_and_the_order_of_the_program() {
    let drn = |tool: &str, names: &str| {
        let text = format!(
            "// Exported by {tool}\n@type: DTMC\n@reward_models\n{names}\n@nr_states\n1\n\
             @model\nstate 0 [1, 2, 3] init\naction 0\n0 : 1\n"
        );
        read(&[("m.drn", &text)]).unwrap()
    };
    for (names, value) in [
        (" q r ", 3.0),
        ("q  r", 3.0),
        ("q r ", 2.0),
        ("  r p q", 1.0),
    ] {
        for tool in ["storm", "prism"] {
            assert_value(&drn(tool, names), r#"R{"r"}=? [ C<=1 ]"#, value);
        }
    }
    assert_value(&drn("storm", "p q r"), "R=? [ C<=1 ]", 1.0);
    assert_value(&drn("prism", "p q r"), "R=? [ C<=1 ]", 3.0);
}

#[test]
fn faults_are_named_and_located() {
    let drn =
        |body: &str| format!("@type: DTMC\n@nr_states\n2\n@model\nstate 0 init\naction 0\n{body}");
    let dot = |edge: &str| format!("digraph {{\na [label=x]\n__start0 -> a\n{edge}\n}}");
    let json = fs::read_to_string(project("tests/models/version1-ctmc.json")).unwrap();
    for (name, text, expected) in [
        (
            "m.dot",
            dot("a -> a [label=0.9]"),
            "m.dot:4: the probabilities sum to 0.9, not 1",
        ),
        (
            "m.dot",
            dot("a -> b [label=1]"),
            "m.dot:4: the state b is not declared",
        ),
        (
            "m.dot",
            dot("a -> a"),
            "m.dot:4: an edge of this dtmc needs a label",
        ),
        (
            "m.dot",
            dot("a -> a [label=\"0,5\"]"),
            "m.dot:4: expected a number",
        ),
        (
            "m.dot",
            dot("a -> a [label=nan]"),
            "m.dot:4: expected a number",
        ),
        (
            "m.dot",
            dot("a -> a [label=\"1]"),
            "m.dot:4: expected a node",
        ),
        (
            "m.dot",
            "digraph { a }".into(),
            "m.dot: no state is marked as initial",
        ),
        (
            "m.dot",
            "digraph {\na\n".into(),
            "m.dot:2: the file ends before",
        ),
        (
            "m.tra",
            "2 2\n0 1 0.9\n1 1 1".into(),
            "m.tra:2: the probabilities sum to 0.9, not 1 (if these are rates",
        ),
        (
            "m.tra",
            "2 3\n0 1 1\n1 1 1".into(),
            "m.tra:1: 3 transitions are declared, but the file has 2",
        ),
        ("m.tra", "2 1\n0 2 1".into(), "m.tra:2: there is no state 2"),
        (
            "m.tra",
            "2 2\n0 1 -1\n0 0 2".into(),
            "m.tra:2: rates cannot be negative",
        ),
        (
            "m.tra",
            "4000000000 1\n0 0 1".into(),
            "m.tra:1: the file is too short",
        ),
        (
            "m.drn",
            drn("1 : 1\n"),
            "m.drn:3: 2 states are declared, but the file has 1",
        ),
        (
            "m.drn",
            drn("1 : 0.5\nstate 1\n"),
            "m.drn:6: the probabilities sum to 0.5",
        ),
        (
            "m.drn",
            drn("").replace("DTMC", "POMDP"),
            "m.drn:1: expected a DTMC, MDP or CTMC",
        ),
        (
            "m.json",
            json.replace("\"targets\":[1]", "\"targets\":[2]"),
            "m.json: there is no state 2, in state 0",
        ),
        (
            "m.json",
            json.replace("\"ctmc\"", "\"pta\""),
            "m.json:4: unknown variant",
        ),
        (
            "m.json",
            "{\"results\": []}".into(),
            "m.json: this is no model",
        ),
        (
            "m.tra",
            "# The initial states and the labels are in the .lab file.\n1 1\n0 0 1".into(),
            "m.tra: its labels are missing",
        ),
        ("m.pm", " \n".into(), "m.pm: the file is empty"),
    ] {
        let error = read(&[(name, &text)]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let error = export::write(&ring(2), Path::new("model.xyz")).unwrap_err();
    assert!(error.to_string().contains("use .pm"));
}

#[test]
fn a_damaged_file_gives_a_sound_model_or_an_error_that_names_it() {
    let pieces = [
        "",
        "0",
        "7",
        "-1",
        "1e999",
        "99999999999",
        " ",
        "\n",
        "\"",
        "[",
        "]",
        "{",
        ":",
        ",",
        "é",
        "true",
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let (mut opened, mut refused) = (0, 0);
    for (name, format) in itertools::iproduct!(["mdp", "ctmc"], FORMATS) {
        let folder = tempdir().unwrap();
        let path = folder.path().join("m").with_extension(format);
        export::write(
            &open(&project(&format!("tests/models/version1-{name}.json"))),
            &path,
        )
        .unwrap();
        let files = fs::read_dir(folder.path())
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .sorted()
            .collect_vec();
        for file in files.iter().cycle().take(200) {
            let whole = fs::read_to_string(file).unwrap();
            let mut damaged = whole.clone();
            for _ in 0..rng.random_range(1..3) {
                let from = damaged.floor_char_boundary(rng.random_range(0..=damaged.len()));
                let to =
                    damaged.floor_char_boundary(from + [0, 1, 1, 3, 40][rng.random_range(0..5)]);
                damaged.replace_range(from..to, pieces[rng.random_range(0..pieces.len())]);
            }
            fs::write(file, &damaged).unwrap();
            match open_model(&path) {
                Ok(ModelFile::Explicit(model)) => {
                    opened += 1;
                    assert_value(&model, "filter(min, Pmin=? [ X true ])", 1.0);
                    _ = export::write_prism(&model, &mut Vec::new());
                    export::write_json(&model, &mut Vec::new()).unwrap();
                }
                Ok(ModelFile::Program(_)) => {}
                Err(error) => {
                    refused += 1;
                    assert!(
                        error
                            .to_string()
                            .starts_with(folder.path().to_str().unwrap()),
                        "{error}"
                    );
                }
            }
            fs::write(file, whole).unwrap();
        }
    }
    assert!(opened > 100 && refused > 700, "{opened} {refused}");
}
