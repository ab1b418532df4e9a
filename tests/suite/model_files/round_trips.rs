//! Models written in each format and read back.

use std::fs;

use itertools::Itertools;
use tempfile::tempdir;
use tracemark::check::check;
use tracemark::export::{self, Branch};
use tracemark::progress::Silent;

use super::{FORMATS, assert_value, essence, open, read, ring, text_of, through};
use crate::properties::{answers, build};
use crate::sample_models::{KINDS, assert_agree, questions, resolved, sample};
use crate::support::project;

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
