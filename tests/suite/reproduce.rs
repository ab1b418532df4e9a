//! The quick form of each reproduction, in an empty folder away from the checkout.

use std::collections::HashMap;
use std::fs;

use crate::support::Folder;

fn empty() -> Folder {
    Folder(tempfile::tempdir().unwrap())
}

/// The rows of a CSV file, with NaN for what is no number.
fn rows(folder: &Folder, name: &str) -> Vec<HashMap<String, f64>> {
    let text = folder.read(name);
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let numbers = |row: HashMap<String, String>| {
        let number = |(name, text): (_, String)| (name, text.parse().unwrap_or(f64::NAN));
        row.into_iter().map(number).collect()
    };
    let rows: Vec<_> = reader
        .deserialize()
        .map(|row| numbers(row.unwrap()))
        .collect();
    assert!(!rows.is_empty());
    rows
}

fn assert_has_plots(folder: &Folder, count: usize) {
    let files = fs::read_dir(folder.0.path().join("out")).unwrap();
    let is_svg = |name: &std::ffi::OsString| name.to_string_lossy().ends_with(".svg");
    assert_eq!(
        files
            .map(|it| it.unwrap().file_name())
            .filter(is_svg)
            .count(),
        count
    );
    assert_eq!(
        folder.read("out/report.html").matches("<svg").count(),
        count
    );
}

#[test]
fn the_slot_machine_has_the_papers_values_and_trees() {
    let folder = empty();
    let first = folder.json("reproduce slot --quick --out out");
    assert_has_plots(&folder, 19);
    let values = rows(&folder, "out/table5.csv");
    assert_eq!(values.len(), 2 * 61);
    for row in values {
        assert!(
            (row["true"] - row["paper"]).abs() <= 0.005 * row["paper"],
            "{row:?}"
        );
    }
    for row in rows(&folder, "out/figure6.csv") {
        assert!(
            (row["tree"] / row["paper tree"] - 1.0).abs() < 0.2,
            "{row:?}"
        );
    }
    let errors = rows(&folder, "out/figure10.csv");
    let total = |learner: &str| errors.iter().map(|row| row[learner]).sum::<f64>();
    assert!(0.0 < total("evidence") && total("evidence") < total("alergia"));
    let again = folder.json("reproduce slot --quick --out out");
    assert_eq!(again["results"], first["results"]);
    assert!(first["reused_cells"] == 0 && again["reused_cells"] != 0);
}

#[test]
fn the_cluster_has_the_papers_sizes_and_learning_beats_the_baseline() {
    let folder = empty();
    folder.stdout("reproduce cluster --quick --out out");
    assert_has_plots(&folder, 3);
    let model = &rows(&folder, "out/table3.csv")[0];
    assert_eq!([model["states"], model["transitions"]], [200.0, 1240.0]);
    assert!(model["formulas"] > 20.0 && model["formulas"] < 100.0);
    for row in rows(&folder, "out/table4-sizes.csv") {
        assert!(
            (row["tree"] / row["paper tree"] - 1.0).abs() < 0.1,
            "{row:?}"
        );
    }
    for row in rows(&folder, "out/table4-errors.csv") {
        assert!(row["evidence"] < model["baseline error"] / 2.0, "{row:?}");
    }
}

#[test]
fn a_grammar_of_ones_own_replaces_the_formulas() {
    let folder = Folder::with(&[
        ("good", "\u{feff}path = 'F<=1 !backbone';\r\n"),
        ("endless", "// Fine so far.\npath = 'F' path;"),
        ("unknown", "path = 'F<=1 nonsense';"),
    ]);
    let run = "reproduce cluster --quick --out out --grammar";
    folder.stdout(&format!("{run} good"));
    for row in rows(&folder, "out/formulas.csv") {
        assert!((row["true"] - (1.0 - (-0.1_f64).exp())).abs() < 1e-6);
        assert!((row["baseline"] - (1.0 - (-0.5_f64).exp())).abs() < 0.04);
    }
    assert!(
        folder
            .error(&format!("{run} endless"))
            .contains("endless:2")
    );
    let error = folder.error(&format!("{run} unknown"));
    assert!(
        error.contains("unknown:1") && error.contains("F<=1 nonsense"),
        "{error}"
    );
}

#[test]
fn the_slides_table_has_their_sizes_and_the_tighter_rule_saves_a_factor_of_ten() {
    let folder = empty();
    folder.stdout("reproduce pac --quick --seed 0 --out out");
    assert_has_plots(&folder, 2);
    let rows = rows(&folder, "out/events.csv");
    assert_eq!((rows.len(), rows[0]["slides"]), (20, 191.0));
    let sizes = [[3, 4], [3, 7], [30, 900], [64, 204], [200, 40_000]];
    for (rows, size) in rows.chunks(4).zip(sizes) {
        assert_eq!(
            [rows[0]["states"], rows[0]["transitions"]],
            size.map(f64::from)
        );
        let [okamoto, sequential, stated, tight] = [0, 1, 2, 3].map(|rule| rows[rule]["ours"]);
        assert!(0.0 < sequential && sequential <= okamoto);
        assert!(10.0 * tight < stated && stated.is_finite());
        let is_sampled = |rule: usize| rows[rule]["relative deviation"].is_finite();
        assert_eq!([is_sampled(2), is_sampled(3)], [size[0] < 30, true]);
    }
}
