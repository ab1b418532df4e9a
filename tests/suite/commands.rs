//! The contract of the command line: `run`, `check` and `compare`, their output and exit status.

use serde_json::{Value, json};

use crate::support::{Folder, assert_near, shared, stormpy_python};

fn rows(report: &Value) -> &[Value] {
    report["results"].as_array().unwrap()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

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
fn compare_reads_the_symbols_of_simulated_traces() {
    let folder = Folder::with(&[("more.props", "P=? [ F G \"served\" ]; S=? [ \"failed\" ];")]);
    for (model, props, kind) in [
        ("retry.pm", "retry.props --props more.props", "dtmc"),
        ("cluster.sm --const N=2", "cluster.props", "ctmc"),
    ] {
        folder.stdout(&format!("simulate {model} --symbols 100k -o traces.txt"));
        folder.stdout(&format!("learn traces.txt --kind {kind} -o learned.json"));
        for row in rows(&folder.json(&format!("compare {model} learned.json {props}"))) {
            assert_near(&row["learned"], number(&row["true"]), 0.03);
            assert!(number(&row["low"]) < number(&row["high"]));
        }
    }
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
fn a_failed_property_stops_no_other() {
    let folder = Folder::with(&[]);
    let words = r#"check slot.nm --const r=3 --property P=?[F"End"] --property Pmin=?[F"End"] --property R{"prize"}min=?[F~false]"#;
    let output = folder.command(words).arg("--format=json").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(
        rows(&report)[0]["error"].as_str().unwrap().contains("Pmin")
            && rows(&report)[0]["value"].is_null()
    );
    assert_eq!(
        [&rows(&report)[1]["value"], &rows(&report)[2]["value"]],
        [&json!(1.0), &json!("inf")]
    );
}

#[test]
fn a_sweep_gives_one_table() {
    let folder = Folder::with(&[("k.props", "const int k; P=? [ F<=k \"served\" ];")]);
    let table = folder.stdout("check retry.pm k.props --const k=1:2:3 --format csv");
    let property = r#""P=? [ F<=k ""served"" ]""#;
    assert_eq!(
        table,
        format!(
            "k,states,transitions,property,value\n1,8,11,{property},0.75\n3,8,11,{property},0.875\n"
        )
    );
}

#[test]
fn with_no_properties_the_size_is_the_result() {
    assert_eq!(
        Folder::with(&[]).stdout("check retry.pm --format csv"),
        "states,transitions\n8,11\n"
    );
}

#[test]
fn broken_input_is_located() {
    let model = "dtmc\nmodule m\n x : [0..1];\n [] true -> 0.9 : true;\nendmodule\n";
    let folder = Folder::with(&[
        ("sum.pm", model),
        ("bad.props", "\nP=? [ F ];"),
        ("empty.props", "// none\n"),
        ("t.txt", "a,i,b\na,i\n"),
        ("log.csv", "case,activity\n1,a\n"),
    ]);
    for (words, place) in [
        ("run sum.pm retry.props", "sum.pm:4"),
        ("simulate sum.pm", "sum.pm:4"),
        ("run retry.pm bad.props", "bad.props:2"),
        ("run retry.pm empty.props", "empty.props"),
        ("learn t.txt --kind mdp", "t.txt:2"),
        ("check missing.pm", "missing.pm"),
        ("check slot.nm", "--const r="),
        ("check slot.nm --const r=3,n=4", "`n`"),
        ("simulate retry.pm --observe atempt", "attempt"),
        ("simulate retry.pm -o retry.pm", "is an input"),
        ("check retry.pm -o retry.pm", "is an input"),
        ("run retry.pm retry.props --kind mdp", "kind is dtmc"),
        ("run retry.pm retry.props --symbols 100g", "too large"),
        ("run log.csv retry.props", "tracemark learn"),
        ("check retry.pm P=?[F~step=3]", "--property"),
        (
            "check retry.pm --property P=?[F<=k~step=3] --const k=1",
            "const int k;",
        ),
        ("pac slot.nm --const r=3", "no property"),
        ("pac retry.pm --mode failure", "no property"),
        (
            "run retry.pm retry.props --checker prism --checker-path no-such-prism",
            "no-such-prism",
        ),
    ] {
        let error = folder.error(words);
        assert!(error.contains(place), "{words}: {error}");
    }
}

#[test]
fn a_wrong_command_line_has_status_2() {
    let folder = Folder::with(&[]);
    for words in [
        "run retry.pm",
        "run retry.pm retry.props --symbols 0",
        "run retry.pm retry.props --stop 1.5",
        "run retry.pm retry.props --method tree --epsilon 0.1",
        "check slot.nm --const r",
        "simulate slot.nm --const r=1:3",
        "learn traces.txt -o model.xyz",
        "run retry.pm retry.props --out retry.pm/results",
        "check retry.pm --threads 100000",
        "check slot.nm --const r=1:2 -o slot.dot",
    ] {
        assert_eq!(
            folder.command(words).output().unwrap().status.code(),
            Some(2),
            "{words}"
        );
    }
}

#[test]
fn a_mistake_in_the_command_line_says_what_to_write() {
    let folder = Folder::with(&[]);
    for (words, advice) in [
        ("run retry.pm retry.props --ends cut", "learn, score"),
        ("run retry.pm retry.props --symbols 100,000", "100k"),
        ("run retry.pm retry.props -o results.csv", "--format csv"),
    ] {
        let error = folder.command(words).output().unwrap().stderr;
        assert!(
            String::from_utf8(error).unwrap().contains(advice),
            "{words}"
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
fn check_writes_the_model_with_all_its_rewards() {
    let folder = Folder::with(&[]);
    folder.stdout("check retry.pm -o listed.json -o listed.pm -o listed.svg -o listed.html");
    let values =
        |model: &str| folder.json(&format!("check {model} retry.props"))["results"].clone();
    assert_eq!(
        [values("listed.json"), values("listed.pm")],
        [values("retry.pm"), values("retry.pm")]
    );
    assert!(folder.read("listed.svg").contains("attempt=3"));
}

#[test]
fn a_sweep_can_pick_the_reward_structure() {
    let model = "dtmc module m s : bool; endmodule rewards true : 3; endrewards rewards true : 5; endrewards";
    let folder = Folder::with(&[("m.pm", model), ("k.props", "const int k; R{k}=? [ I=0 ];")]);
    let report = folder.json("check m.pm k.props --const k=1:2");
    assert_eq!(
        [&rows(&report)[0]["value"], &rows(&report)[1]["value"]],
        [3.0, 5.0]
    );
}

#[test]
fn compare_takes_the_observation_and_names_missing_labels() {
    let folder = Folder::with(&[("other.txt", "x,y\n")]);
    folder.stdout("simulate retry.pm --observe step,attempt --symbols 5k -o traces.txt");
    folder.stdout("learn traces.txt -o learned.json");
    let words = "compare retry.pm learned.json retry.props";
    let named = folder.json(&format!("{words} --observe step,attempt"));
    assert_eq!(named["results"], folder.json(words)["results"]);
    assert!(
        folder
            .error(&format!("{words} --observe step"))
            .contains("no true state shows")
    );
    folder.stdout("learn other.txt -o other.json");
    let unrelated = folder.json(r#"compare retry.pm other.json --property P=?[F"failed"]"#);
    assert!(
        unrelated["notes"][0]
            .as_str()
            .unwrap()
            .contains(r#"no label "failed""#)
    );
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
fn completions_and_man_pages_know_the_options() {
    let folder = Folder::with(&[]);
    assert!(folder.stdout("completions bash").contains("--no-intervals"));
    assert!(folder.stdout("man").contains(".TH tracemark 1"));
    folder.stdout("man --out pages");
    assert!(folder.read("pages/tracemark-learn.1").contains("ends"));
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
