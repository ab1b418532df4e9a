//! Faulty and damaged model files.

use std::fs;
use std::path::Path;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tempfile::tempdir;
use tracemark::export::{self};
use tracemark::import::{ModelFile, open_model};

use super::{FORMATS, assert_value, open, read, ring};
use crate::support::project;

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
