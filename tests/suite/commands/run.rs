//! `run`: its values, and the files that it keeps.

use serde_json::{Value, json};

use super::{number, rows};
use crate::support::{Folder, assert_near, shared, stormpy_python};

#[test]
fn run_tabulates_the_slot_machine() {
    let report =
        Folder::with(&[]).json("run slot.nm slot.props --const r=3 --symbols 100k --no-intervals");
    assert_eq!((&report["states"], rows(&report).len()), (&json!(109), 61));
    assert_eq!(rows(&report)[4]["property"], r#"Pmax=? [ X (X "r200") ]"#);
    assert_near(&rows(&report)[4]["true"], 0.7 * 0.7, 1e-9);
    assert_near(&report["mean_abs_error"], 0.0, 0.05);
    assert!(
        rows(&report)
            .iter()
            .all(|row| row["learned"].is_number() && row["low"].is_null())
    );
}

#[test]
fn run_learns_the_cluster() {
    let folder = Folder::with(&[]);
    let sizes = folder.json("check cluster.sm --const N=4:2:10");
    let of = |row: usize| {
        (
            number(&rows(&sizes)[row]["states"]),
            number(&rows(&sizes)[row]["transitions"]),
        )
    };
    assert_eq!(
        [of(0), of(2), of(3)],
        [(200.0, 1240.0), (648.0, 4248.0), (968.0, 6424.0)]
    );
    let report =
        folder.json("run cluster.sm cluster.props --const N=4 --symbols 100k --no-intervals");
    assert_eq!(report["learned_kind"], "ctmc");
    assert_near(&report["mean_abs_error"], 0.0, 0.02);
}

#[test]
fn the_files_of_a_run_give_its_values_again() {
    let folder = Folder::with(&[]);
    let report = folder.json("run retry.pm retry.props --symbols 20k --out out");
    assert_eq!(
        serde_json::from_str::<Value>(&folder.read("out/results.json")).unwrap(),
        report
    );
    assert!(
        folder
            .read("out/results.csv")
            .starts_with("property,true,learned,low,high,abs_error,kl_error\n")
    );
    assert_eq!(
        folder.read("out/traces.txt"),
        folder.stdout("simulate retry.pm retry.props --symbols 20k")
    );
    for (words, column) in [
        ("check out/learned.pm retry.props", "value"),
        ("check out/learned.pm out/learned.props", "value"),
        ("compare retry.pm out/learned.pm retry.props", "learned"),
        ("compare retry.pm out/learned.json retry.props", "learned"),
    ] {
        for (again, first) in rows(&folder.json(words)).iter().zip(rows(&report)) {
            assert_near(&again[column], number(&first["learned"]), 1e-9);
        }
    }
}

#[test]
fn stormpy_agrees_on_both_columns() {
    if stormpy_python().is_none() {
        return;
    }
    let folder = Folder::with(&[]);
    for files in [
        "slot.nm slot.props --const r=3",
        "cluster.sm cluster.props --const N=2",
        "retry.pm retry.props",
    ] {
        let words = format!("run {files} --symbols 20k --no-intervals");
        let (ours, storms) = (
            folder.json(&words),
            folder.json(&format!("{words} --checker stormpy")),
        );
        for (our, storm) in rows(&ours).iter().zip(rows(&storms)) {
            assert_near(&our["true"], number(&storm["true"]), 1e-6);
            assert_near(&our["learned"], number(&storm["learned"]), 1e-6);
        }
    }
}

#[test]
fn run_works_on_public_models_of_each_kind() {
    let Some(shared) = shared() else { return };
    for (model, property) in [
        ("leader_sync.3-2.prism", "P=?[F<=40~(v1=1)]"),
        ("ij.3.prism", "Pmax=?[X~X~X~(q2>0)]"),
        ("polling.3.prism", "P=?[F<=10~(s1=1)]"),
    ] {
        let text = std::fs::read_to_string(shared.join("corpus/models").join(model)).unwrap();
        let report = Folder::with(&[(model, &text)])
            .json(&format!("run {model} --property {property} --symbols 100k"));
        assert_near(&rows(&report)[0]["abs_error"], 0.0, 0.03);
    }
}

#[test]
fn on_a_small_sample_of_the_cluster_the_default_learner_matches_alergia() {
    let folder = Folder::with(&[]);
    let observed = "left,right,left_switch,right_switch,backbone";
    let error = |method: &str| -> f64 {
        let words = format!(
            "run cluster.sm cluster.props --const N=4 --observe {observed} --symbols 2k --no-intervals --method {method}"
        );
        (1..=4)
            .map(|seed| number(&folder.json(&format!("{words} --seed {seed}"))["mean_abs_error"]))
            .sum()
    };
    assert!(error("evidence") <= 1.2 * error("alergia"));
}
