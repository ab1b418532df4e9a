//! The contract of the command line, and the options that commands share.

mod check;
mod compare;
mod mistakes;
mod run;

use serde_json::{Value, json};

use crate::support::{Folder, assert_near};

fn rows(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn threads_change_no_byte() {
    let folder = Folder::with(&[]);
    for words in [
        "simulate cluster.sm --const N=4 --symbols 200k",
        "run slot.nm slot.props --const r=3 --symbols 5k --format json",
    ] {
        let with = |options: &str| folder.stdout(&format!("{words} {options}"));
        let one = with("--threads 1");
        assert!(
            one == with("--threads 2") && one == with("--threads 5") && one != with("--seed 2")
        );
    }
}

#[test]
fn kind_names_what_a_model_file_leaves_open() {
    let race = "module m s : [0..2]; [] s=0 -> (s'=1); [] s=0 -> (s'=2); endmodule";
    let folder = Folder::with(&[("race.prism", race)]);
    let report = folder.json("run race.prism --kind dtmc --property P=?[F~s=1] --symbols 5k");
    assert_eq!(rows(&report)[0]["true"], 0.5);
    assert_near(&rows(&report)[0]["learned"], 0.5, 0.05);
    assert_eq!(folder.json("check race.prism")["kind"], "mdp");
    assert_eq!(
        folder.stdout("simulate retry.pm --traces 9 --kind dtmc"),
        folder.stdout("simulate retry.pm --traces 9")
    );
}

#[test]
fn learn_takes_a_property_file_for_what_it_is() {
    let folder = Folder::with(&[("t.txt", "a,b\na,c\n"), ("p.props", r#"P=? [ F "b" ]"#)]);
    let report = folder.json("learn t.txt p.props");
    assert_eq!(
        (&report["traces"], &rows(&report)[0]["value"]),
        (&json!(2), &json!(0.5))
    );
    assert!(
        folder
            .stdout("learn t.txt --format csv")
            .contains("endmodule")
    );
}

#[test]
fn completions_and_man_pages_know_the_options() {
    let folder = Folder::with(&[]);
    assert!(folder.stdout("completions bash").contains("--no-intervals"));
    assert!(folder.stdout("man").contains(".TH tracemark 1"));
    folder.stdout("man --out pages");
    assert!(folder.read("pages/tracemark-learn.1").contains("ends"));
}
