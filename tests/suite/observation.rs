//! What `run` observes, and what the learned model takes over from the true one.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::{Folder, assert_near};

/// `coin` shows only a step later, and `noise` follows it.
const HIDDEN: &str = r#"dtmc
    const int LAST = 2;
    formula over = step=LAST;
    module m
      step : [0..2]; coin : bool; noise : bool; price : [0..3];
      [] step=0 -> 0.3 : (step'=1) & (coin'=true) + 0.7 : (step'=1);
      [] step=1 -> (step'=2) & (noise'=coin) & (price'=coin ? 3 : 1);
    endmodule
    label "won" = over & coin;
    label "never" = step>2;
    rewards "steps" !over : 1; endrewards
    rewards "price" true : price; endrewards"#;

fn run(options: &str) -> Value {
    let words = format!("run hidden.pm --symbols 20k --format json {options}");
    serde_json::from_slice(
        &Folder::with(&[("hidden.pm", HIDDEN)])
            .command(&words)
            .output()
            .unwrap()
            .stdout,
    )
    .unwrap()
}

#[test]
fn the_default_adds_the_fewest_variables() {
    let report = run(
        r#"--property P=?[F~over&"won"] --property R{"steps"}=?[F~over] --property P=?[F"never"]"#,
    );
    assert_eq!(report["observed"], json!(["won", "never", "over", "coin"]));
    assert_eq!(report["added_variables"], json!(["coin"]));
    for (row, expected) in [0.3, 2.0, 0.0].into_iter().enumerate() {
        assert_near(&report["results"][row]["learned"], expected, 0.02);
    }
}

#[test]
fn an_explicit_observation_is_respected() {
    let report = run(
        r#"--observe won,step --property P=?[F"won"] --property P=?[F~noise&step=2] --property P=?[X~coin]"#,
    );
    assert_eq!(report["observed"], json!(["won", "step"]));
    assert!(
        report["notes"][0]
            .as_str()
            .unwrap()
            .contains("state (step=0,")
    );
    assert_near(&report["results"][0]["learned"], 0.3, 0.02);
    assert_near(&report["results"][1]["learned"], 0.3, 0.02);
    assert!(
        report["results"][2]["error"]
            .as_str()
            .unwrap()
            .contains("observe coin")
    );
}

#[test]
fn a_reward_that_is_not_shown_says_what_to_observe() {
    let property = r#"--property R{"price"}=?[I=2]"#;
    let refused = run(&format!("--observe step {property}"));
    assert!(
        refused["results"][0]["error"]
            .as_str()
            .unwrap()
            .contains("observe coin")
    );
    assert_near(
        &run(&format!("--observe step,coin {property}"))["results"][0]["learned"],
        1.6,
        0.05,
    );
}

#[test]
fn absorbed_traces_keep_long_run_values() {
    let report = run(r#"--property P=?[F~G"won"] --property S=?["won"] --property P=?[G!"won"]"#);
    for (row, expected) in [0.3, 0.3, 0.7].into_iter().enumerate() {
        assert_near(&report["results"][row]["learned"], expected, 0.02);
    }
}

#[test]
fn action_rewards_follow_the_input() {
    let model = r#"mdp module m s : [0..1];
        [slow] s=0 -> 0.5 : (s'=1) + 0.5 : true; [fast] s=0 -> (s'=1); endmodule
        rewards [slow] true : 1; [fast] true : 5; endrewards"#;
    let report = Folder::with(&[("m.nm", model)])
        .json("run m.nm --property Rmin=?[F~s=1] --property Rmax=?[F~s=1] --symbols 20k");
    assert_near(&report["results"][0]["learned"], 2.0, 0.1);
    assert_near(&report["results"][1]["learned"], 5.0, 1e-6);
}

#[test]
fn compare_finds_the_observation_whatever_its_order() {
    let model = r#"dtmc const int top; module m s : [0..top]; [] true -> 0.5 : (s'=min(s+1, top)) + 0.5 : (s'=0); endmodule
        label "z" = s=1 | s=3; label "a" = s>=2; label "s" = s=0;"#;
    let folder = Folder::with(&[("m.pm", model)]);
    let compare = r#"compare m.pm learned.json --property P=?[F<=3"a"&"z"] --const top="#;
    for observed in ["z,a", "a,z", "s>2,a,z", "z,s,a"] {
        folder.stdout(&format!(
            "simulate m.pm --const top=3 --observe {observed} --symbols 50k -o t.txt"
        ));
        folder.stdout("learn t.txt -o learned.json");
        assert_near(
            &folder.json(&format!("{compare}3"))["results"][0]["learned"],
            0.125,
            0.03,
        );
    }
    assert!(
        folder
            .error(&format!("{compare}2"))
            .contains("no state of the true model shows")
    );
}

/// Enough labels to be indexed, beside some that no index can file.
#[test]
fn a_symbol_has_the_labels_that_hold_in_their_order() {
    let mut model = "dtmc module m s : [0..99]; [] s<99 -> (s'=s+1); endmodule".to_owned();
    model += r#" label "even" = mod(s, 2)=0;"#;
    for state in (0..100).rev() {
        model += &format!(r#" label "near{state}" = s={state} | s={state}+1;"#);
    }
    model += r#" label "late" = s>50;"#;
    let folder = Folder::with(&[("labels.pm", &model)]);
    let trace = folder.stdout("simulate labels.pm --traces 1");
    let symbol = |state: usize| {
        let parts = [
            state.is_multiple_of(2).then(|| "even".to_owned()),
            Some(format!("near{state}")),
            state.checked_sub(1).map(|last| format!("near{last}")),
            (state > 50).then(|| "late".to_owned()),
        ];
        parts.into_iter().flatten().join("&")
    };
    assert_eq!(trace.trim_end(), (0..100).map(symbol).join(","));

    let report = folder.json(r#"run labels.pm --traces 20 --property P=?[F=71~"near70"&"late"]"#);
    assert_near(&report["results"][0]["learned"], 1.0, 1e-9);
}
