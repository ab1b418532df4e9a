//! `check`: sweeps, failed properties, and the model that it writes.

use serde_json::{Value, json};

use super::rows;
use crate::support::Folder;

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
fn only_the_constants_that_vary_get_a_column() {
    let folder = Folder::with(&[(
        "k.props",
        "const int j; const int k; const int value; P=? [ F<=j+k+value step=2 ];",
    )]);
    let table = folder.stdout("check retry.pm k.props --const j=1:2,k=0,value=0:1 --format csv");
    assert!(
        table.starts_with("j,const value,states,transitions,property,value\n"),
        "{table}"
    );
}
