//! `compare`, on models that `learn` made of simulated traces.

use super::{number, rows};
use crate::support::{Folder, assert_near};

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
