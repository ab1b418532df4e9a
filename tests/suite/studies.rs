//! Studies: lists in `run`, resuming, `merge`, and the scripts that spread cells over processes.

use std::fs;
use std::path::PathBuf;
use std::time::SystemTime;

use assert_cmd::Command;
use assert_cmd::assert::OutputAssertExt;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, assert_near, project};

const COIN: &str = "dtmc\nconst double p;\nmodule m s : [0..2];\n\
    [] s=0 -> p : (s'=1) + 1-p : (s'=2);\n[] s>0 -> true;\nendmodule\n";
const RUN: &str = "run coin.pm coin.props --const p=0.25:0.25:0.5";
const LISTS: &str = "--symbols 200,2k --method alergia,evidence --seed 1:2";

fn coin() -> Folder {
    Folder::with(&[("coin.pm", COIN), ("coin.props", "P=? [ F s=1 ]")])
}

fn list<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    object[name].as_array().unwrap()
}

#[test]
fn each_cell_is_the_single_run_with_its_settings() {
    let folder = coin();
    let study = folder.json(&format!("{RUN} {LISTS},7 --epsilon 0.5,100/N"));
    let rows = list(&study, "results");
    assert_eq!(rows.len(), 2 * 2 * 3 * 3);
    assert!(
        rows.iter()
            .all(|row| row["version"] == env!("CARGO_PKG_VERSION"))
    );
    rows.iter()
        .for_each(|row| assert_near(&row["true"], row["p"].as_f64().unwrap(), 1e-9));

    let single =
        folder.json("run coin.pm coin.props --const p=0.5 --symbols 2k --epsilon 100/N --seed 7");
    let is_alike = |row: &&Value| {
        [&row["p"], &row["symbols"], &row["method"]]
            == [&json!(0.5), &json!(2000), &single["method"]]
    };
    let alike = rows.iter().filter(is_alike).collect_vec();
    for column in ["learned", "low", "high", "kl_error"] {
        assert_eq!(alike[2][column], single["results"][0][column]);
    }
    let mean = alike
        .iter()
        .map(|row| row["abs_error"].as_f64().unwrap())
        .sum::<f64>()
        / 3.0;
    let summary = list(&study, "summary").iter().find(is_alike).unwrap();
    assert_eq!(
        (&summary["measure"], &summary["seeds"]),
        (&json!("mean_abs_error"), &json!(3))
    );
    assert_near(&summary["mean"], mean, 1e-12);
}

#[test]
fn a_study_repeats_only_what_is_missing_or_changed() {
    let folder = coin();
    let path = |name: &str| folder.0.path().join(name);
    let reused =
        |more: &str| folder.json(&format!("{RUN} {LISTS}{more} --out s"))["reused_cells"].clone();
    assert_eq!(reused(" --threads 1"), 0);
    let table = folder.read("s/results.csv");
    assert!(folder.read("s/curve.svg").contains("evidence, p=0.25"));
    assert_eq!(folder.read("s/report.html").matches("<svg").count(), 3);

    let cell = |seed: u32| format!("s/cells/p=0.5_symbols=200_evidence_seed={seed}/results.json");
    fs::remove_file(path(&cell(1))).unwrap();
    let older = folder
        .read(&cell(2))
        .replace(env!("CARGO_PKG_VERSION"), "0.0.1");
    fs::write(path(&cell(2)), older).unwrap();
    assert_eq!(reused(" --threads 3"), 14);
    assert_eq!(folder.read("s/results.csv"), table);

    fs::write(path("coin.pm"), format!("// A remark.\n{COIN}")).unwrap();
    assert_eq!(reused(",3"), 16);
    fs::write(
        path("coin.pm"),
        COIN.replace("s>0 -> true", "s>0 -> (s'=s)"),
    )
    .unwrap();
    assert_eq!(reused(""), 0);
    fs::write(path("coin.props"), "P=? [ F s=2 ]").unwrap();
    assert_eq!(reused(""), 0);
    assert_eq!(reused(" --stop 0.5"), 0);
    assert_eq!(reused(" --stop 0.5 --observe s"), 0);
}

#[test]
fn merge_keeps_unlike_runs_apart_and_names_what_is_missing() {
    let folder = coin();
    let run = |more: &str| {
        folder.json(&format!(
            "run coin.pm coin.props --const p=0.5 --symbols 200 {more}"
        ))
    };
    let first = run("--out c/a");
    assert_eq!(run("--out c/a --resume"), first);
    run("--out c/b --seed 2");
    run("--out c/d --seed 3 --stop 0.5");
    let merged = folder.json("merge c c/a --out c");
    assert_eq!(list(&merged, "results").len(), 3);
    assert_eq!(
        [0, 1].map(|it| merged["summary"][it]["seeds"].clone()),
        [2, 1]
    );
    assert_eq!(folder.json("merge c")["results"], merged["results"]);

    assert!(
        folder
            .error("merge c --out c/a")
            .contains("holds a single run")
    );
    fs::remove_file(folder.0.path().join("c/b/results.json")).unwrap();
    assert!(
        folder
            .error("merge c/a c/b")
            .contains("c/b: there is no finished run")
    );
    assert_eq!(
        folder.json("merge c")["notes"][0],
        "c/b is unfinished, and left out"
    );
    fs::write(folder.0.path().join("c/b/results.json"), "{}").unwrap();
    assert!(folder.error("merge c").contains("not the results of a run"));
}

#[test]
fn a_failed_property_fails_the_study_also_when_it_is_resumed() {
    let folder = coin();
    for _ in 0..2 {
        let error = folder.error(&format!(
            "{RUN} --symbols 100 --property P=?[F\"nope\"] --out s"
        ));
        assert!(error.contains("nope"), "{error}");
        assert_eq!(folder.read("s/results.csv").lines().count(), 1 + 4);
    }
}

#[test]
fn wrong_lists_are_wrong_usage() {
    let folder = coin();
    for words in [
        "run retry.pm retry.props --seed 3:1",
        "run retry.pm retry.props --seed 0:18446744073709551615",
        "run retry.pm retry.props --seed 1:99999 --symbols 1,2",
        "run retry.pm retry.props --seed 1,2 -o model.dot",
        "run retry.pm retry.props --method tree,evidence --epsilon 0.1",
        "simulate retry.pm --seed 1,2",
    ] {
        folder.command(words).assert().code(2);
    }
}

/// Runs a script's study twice. It must equal that of one command, and repeat no cell.
fn check_script(folder: &Folder, program: &str, arguments: &[PathBuf]) {
    let root = folder.0.path();
    let variables = [
        ("TRACEMARK", env!("CARGO_BIN_EXE_tracemark")),
        ("MODEL", "coin.pm"),
        ("PROPS", "coin.props"),
        ("CONSTS", "p=0.25 p=0.5"),
        ("SYMBOLS", "200 2k"),
        ("SEEDS", "1 2"),
        ("OUT", "s"),
    ];
    let search = format!("{}:{}", root.display(), std::env::var("PATH").unwrap());
    let run = || {
        let mut script = Command::new(program);
        script.args(arguments).current_dir(root).envs(variables);
        script
            .env("PATH", &search)
            .env("PARALLEL_HOME", root)
            .env_remove("MAKEFLAGS");
        script.assert().success();
    };
    let written = |seed: u32| -> SystemTime {
        let file = root.join(format!("s/cells/p=0.5/2k/alergia/{seed}/results.json"));
        let of_make = file.to_str().unwrap().replace("p=", "p@");
        fs::metadata(file)
            .or(fs::metadata(of_make))
            .unwrap()
            .modified()
            .unwrap()
    };
    run();
    let before = written(1);
    fs::remove_file(root.join("s/results.csv")).unwrap();
    run();
    assert_eq!(written(1), before);
    assert_eq!(
        folder.read("s/results.csv"),
        folder.stdout(&format!("{RUN} {LISTS} --format csv"))
    );
}

#[test]
fn make_runs_a_study() {
    check_script(
        &coin(),
        "make",
        &["-j2".into(), "-f".into(), project("scripts/study.mk")],
    );
}

#[test]
fn gnu_parallel_runs_a_study() {
    if which::which("parallel").is_err() {
        assert!(std::env::var_os("CI").is_none(), "install GNU parallel");
        return;
    }
    check_script(
        &coin(),
        "bash",
        &[project("scripts/study-parallel.sh"), ":".into()],
    );
}

#[test]
#[cfg(unix)]
fn the_slurm_jobs_run_a_study() {
    use std::os::unix::fs::PermissionsExt;

    // Runs the job on standard input at once, and once for each task of an array.
    let sbatch = r#"#!/usr/bin/env bash
set -e
job=$(cat) last=1
for word; do [[ $word != --array=1-* ]] || last=${word#--array=1-}; done
[[ $last != 1 || $* == *--dependency=afterok:42\ * ]]
for task in $(seq "$last"); do SLURM_ARRAY_TASK_ID=$task bash -c "$job"; done
echo '42;cluster'
"#;
    let folder = coin();
    let path = folder.0.path().join("sbatch");
    fs::write(&path, sbatch).unwrap();
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    check_script(&folder, "bash", &[project("scripts/study-slurm.sh")]);
}
