//! Logs through the command line: `score`, awkward logs, and outputs that fail.

use std::fs;
use std::process::Command;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, assert_near, project, shared};

#[test]
fn ends_and_first_symbols_give_the_plain_frequencies() {
    let rare = "s,a\n".repeat(990) + &"s,a,err\n".repeat(10);
    let two_starts = "a,x\n".repeat(30) + &"b,y\n".repeat(70);
    let folder = Folder::with(&[("rare.txt", &rare), ("two.txt", &two_starts)]);
    assert_near(
        &folder.json(r#"learn rare.txt --property P=?[F~"err"]"#)["results"][0]["value"],
        0.01,
        1e-3,
    );
    assert_near(
        &folder.json(r#"learn two.txt --property P=?[X~"x"]"#)["results"][0]["value"],
        0.3,
        1e-2,
    );
}

#[test]
fn a_maximum_or_the_extension_of_an_mdp_settles_the_kind() {
    let lines = "s,go,a\n".repeat(3) + "s,go,b\ns,wait,b\n";
    let folder = Folder::with(&[
        ("lines", &lines),
        (
            "pairs",
            &lines.replace("go,", "go/").replace("wait,", "wait/"),
        ),
        ("table", "case,action,state\n1,,s\n1,go,a\n2,,s\n2,wait,b\n"),
        ("chain", "s,a\ns,b,a\n"),
        ("mealy", "go,a,go,b\ngo,b\n"),
    ]);
    let learn = |traces| format!(r#"learn {traces} --method tree --property Pmax=?[X~"a"]"#);
    for (traces, value) in [
        ("lines", 0.75),
        ("pairs", 0.75),
        ("table", 1.0),
        ("chain", 0.5),
    ] {
        assert_near(
            &folder.json(&learn(traces))["results"][0]["value"],
            value,
            1e-9,
        );
    }
    assert!(
        folder
            .error(&learn("mealy"))
            .contains("--trace-format mealy")
    );
    assert_eq!(folder.json("learn lines -o m.nm")["reading"]["kind"], "mdp");
}

#[test]
fn a_trace_like_no_other_is_scored_even_on_the_first_line() {
    let normal = "s,a\n".repeat(9);
    let folder = Folder::with(&[
        ("normal", &normal),
        ("odd", &format!("Disk full\n{normal}")),
    ]);
    folder.json("learn normal -o m.json");
    assert_eq!(folder.json("score m.json odd")["impossible"], 1);
}

#[test]
fn every_format_of_a_model_gives_the_same_scores() {
    let normal = "log in,pay\n".repeat(3) + "log in,=1+1\n";
    let tested = "case,activity\nok,log in\nok,=1+1\nshort,log in\nodd,log in\nodd,end\n";
    let folder = Folder::with(&[("normal.txt", &normal), ("tested.csv", tested)]);
    for model in ["m.json", "m.pm", "m.dot", "m.drn", "m.tra"] {
        folder.json(&format!("learn normal.txt --method tree -o {model}"));
        let scored = folder.json(&format!("score {model} tested.csv"));
        let rows = scored["results"].as_array().unwrap();
        let found = rows.iter().map(|row| {
            json!([
                row["case"],
                row["line"],
                row["step"],
                row["symbol"],
                row["impossible"]
            ])
        });
        let expected = json!([
            ["ok", 2, 1, "=1+1", null],
            ["short", 4, 1, "end", "cannot end here"],
            ["odd", 5, 1, "end", "unknown symbol"]
        ]);
        assert_eq!(found.collect::<Value>(), expected, "{model}");
        assert_near(&rows[0]["log_likelihood"], 0.25_f64.ln(), 1e-12);
        assert_eq!(
            (&rows[1]["log_likelihood"], &rows[1]["step_probability"]),
            (&json!("-inf"), &json!(0.0))
        );
    }
    assert_eq!(
        folder.json("score m.json tested.csv --ends cut")["impossible"],
        1
    );
    let worst = folder.json("score m.json tested.csv --worst 1");
    assert_eq!(
        worst["results"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| &row["case"])
            .collect_vec(),
        ["short"]
    );
    let table = folder
        .command("score m.json tested.csv --format csv")
        .output()
        .unwrap()
        .stdout;
    assert!(String::from_utf8(table).unwrap().contains(",'=1+1,"));
}

#[test]
fn a_program_is_scored_through_its_labels_and_variables() {
    let program = "dtmc const double p; module m x:[0..2]; [] x=0 -> p:(x'=1) + 1-p:(x'=2); [] x>0 -> (x'=0); endmodule label \"won\" = x=1;";
    let folder = Folder::with(&[
        ("m.pm", program),
        ("labels", "none,won,none,none\n"),
        ("values", "x=0,x=2\n"),
        ("other", "a,b\n"),
    ]);
    let likelihood = |traces| {
        folder.json(&format!("score m.pm {traces} --const p=0.2"))["results"][0]["log_likelihood"]
            .clone()
    };
    assert_near(&likelihood("labels"), 0.16_f64.ln(), 1e-12);
    assert_near(&likelihood("values"), 0.8_f64.ln(), 1e-12);
    assert!(
        folder
            .error("score m.pm other --const p=0.2")
            .contains("--observe")
    );
    assert!(
        folder
            .error("score m.pm labels --const p=0.2 --ends final")
            .contains("no end")
    );
}

#[test]
fn what_a_model_simulates_is_possible_under_it() {
    let folder = Folder::with(&[]);
    for (model, constants) in [("slot.nm", "r=3"), ("cluster.sm", "N=2")] {
        fs::copy(
            project("prism-models").join(model),
            folder.0.path().join(model),
        )
        .unwrap();
        for traces in ["t.txt.gz", "t.csv", "t.jsonl.zst", "t.xes"] {
            folder.json(&format!(
                "simulate {model} --const {constants} --traces 20 --stop 0.1 -o {traces}"
            ));
            let scored = folder.json(&format!("score {model} {traces} --const {constants}"));
            assert_eq!(
                (&scored["traces"], &scored["impossible"]),
                (&json!(20), &json!(0)),
                "{model} {traces}"
            );
        }
    }
}

#[test]
fn a_model_of_normal_hadoop_blocks_finds_the_abnormal_ones() {
    let Some(logs) = shared().map(|shared| shared.join("logs")) else {
        return;
    };
    let [normal, abnormal] = ["hdfs_train.txt", "hdfs_abnormal.txt"]
        .map(|name| fs::read_to_string(logs.join(name)).unwrap());
    let half = |first| normal.lines().skip(first).step_by(2).join("\n");
    let folder = Folder::with(&[
        ("training", &half(0)),
        ("normal", &half(1)),
        ("abnormal", &abnormal),
    ]);
    folder.json("learn training -o model.json");
    let impossible = |traces| {
        let scored = folder.json(&format!("score model.json {traces} --worst 1"));
        scored["impossible"].as_f64().unwrap() / scored["traces"].as_f64().unwrap()
    };
    let (found, false_alarms) = (impossible("abnormal"), impossible("normal"));
    assert!(
        found >= 0.99 && false_alarms <= 0.02,
        "{found} {false_alarms}"
    );
}

#[test]
fn traces_can_come_from_standard_input() {
    let folder = Folder::with(&[]);
    let mut command = assert_cmd::Command::from_std(folder.command("learn - --format json"));
    let output = command
        .write_stdin(zstd::encode_all(&b"case;activity\n1;a\n2;b\n1;c\n"[..], 0).unwrap())
        .unwrap();
    let reading = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["reading"];
    assert_eq!(
        (&reading["traces"], &reading["files"][0]["name"]),
        (&json!(2), &json!("standard input"))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_reported_and_a_closed_pipe_is_not() {
    let folder = Folder::with(&[]);
    let error = folder.error("simulate retry.pm --traces 3 -o /dev/full");
    assert!(
        error.contains("/dev/full") && error.contains("No space left"),
        "{error}"
    );
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = folder
        .command("simulate retry.pm")
        .stdout(writer)
        .output()
        .unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{output:?}"
    );
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_the_earlier_file_and_nothing_else() {
    use std::os::unix::process::ExitStatusExt;
    let folder = Folder::with(&[("t.zst", "earlier")]);
    let files = || fs::read_dir(&folder.0).unwrap().count();
    let before = files();
    let mut child = folder
        .command("simulate retry.pm --symbols 2000m --threads 1 -o t.zst")
        .spawn()
        .unwrap();
    while files() == before && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    // A shell may have set SIGINT and SIGHUP to be ignored in the tests and their children.
    Command::new("sh")
        .args(["-c", &format!("kill -TERM {}", child.id())])
        .status()
        .unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(
        (
            files(),
            fs::read_to_string(folder.0.path().join("t.zst")).unwrap()
        ),
        (before, "earlier".into())
    );
}
