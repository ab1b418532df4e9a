//! Intervals against the binomial's, advice, and the tests of fit.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::{Value, json};

use crate::support::{Folder, assert_near};

fn learn(traces: &str, options: &str) -> Value {
    Folder::with(&[("t.txt", traces)]).json(format!("learn t.txt {options}").trim_end())
}

fn ends(row: &Value) -> (f64, f64) {
    (row["low"].as_f64().unwrap(), row["high"].as_f64().unwrap())
}

#[test]
fn a_single_choice_gets_the_binomial_interval() {
    for size in [100, 10_000] {
        let traces = "s,a\n".repeat(3 * size) + &"s,b\n".repeat(7 * size);
        let (low, high) = ends(&learn(&traces, r#"--property P=?[F"a"]"#)["results"][0]);
        let width = 2.0 * 1.96 * (0.21 / (10.0 * size as f64)).sqrt();
        assert!(
            low < 0.3 && 0.3 < high && (0.8..1.3).contains(&((high - low) / width)),
            "{low} {high}"
        );
    }
}

#[test]
fn intervals_cover_the_true_values() {
    let folder = Folder::with(&[]);
    let reports = (1..=20).map(|seed| {
        folder.json(&format!(
            "run retry.pm retry.props --symbols 3k --seed {seed}"
        ))
    });
    let rows = reports
        .flat_map(|report| report["results"].as_array().unwrap().clone())
        .collect_vec();
    let covers =
        |row: &&Value| (ends(row).0..=ends(row).1).contains(&row["true"].as_f64().unwrap());
    assert!(
        rows.iter().filter(covers).count() >= 70,
        "of {}",
        rows.len()
    );
}

#[test]
fn each_seed_has_draws_of_its_own() {
    // The long bound leaves four draws, whose spread varies widely unless all seeds share them.
    let words = r#"run retry.pm --property P=?[X"busy"] --property P=?[F<=10000000"failed"]"#;
    let study = Folder::with(&[]).json(&format!("{words} --symbols 5k --seed 1:20"));
    let rows = study["results"].as_array().unwrap().iter().step_by(2);
    let widths = rows.map(|row| ends(row).1 - ends(row).0);
    let (least, most) = widths.minmax().into_option().unwrap();
    assert!(most > 2.0 * least, "{least} to {most}");
}

#[test]
fn a_maximum_over_equal_inputs_allows_for_its_bias() {
    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut trace = |input| {
        format!(
            "s,i{},{}\n",
            input % 10,
            if rng.random_bool(0.5) { "win" } else { "lose" }
        )
    };
    let mut row = |_| {
        learn(
            &(0..500).map(&mut trace).join(""),
            r#"--kind mdp --property Pmax=?[F"win"]"#,
        )["results"][0]
            .clone()
    };
    let rows = (0..30).map(&mut row).collect_vec();
    assert!(
        rows.iter().filter(|row| ends(row).0 <= 0.5).count() >= 26,
        "{rows:?}"
    );
}

#[test]
fn no_data_gives_no_confidence() {
    let tried_once = "s,x,ok\n".repeat(500) + "s,y,ok\n" + &"s,x,ok,x,bad\n".repeat(50);
    let report = learn(&tried_once, r#"--kind mdp --property Pmax=?[X"bad"]"#);
    assert!(
        report["results"][0]["value"] == 0.0 && ends(&report["results"][0]).1 > 0.2,
        "{report}"
    );

    let past_the_cut = learn(
        &"a,b,c\n".repeat(100),
        r#"--ends cut --property P=?[X~X~X"a"] --property P>0[X~X~X"a"]"#,
    );
    assert!(ends(&past_the_cut["results"][0]).1 > 0.9);
    assert_eq!(
        [
            &past_the_cut["results"][1]["low"],
            &past_the_cut["results"][1]["high"]
        ],
        [false, true]
    );

    let goal_unseen = Folder::with(&[]).json("run retry.pm retry.props --symbols 1");
    let reward = &goal_unseen["results"][3];
    assert_eq!(
        [&reward["low"], &reward["high"]],
        [&json!(0.0), &json!("inf")]
    );

    let rare = "dtmc module m s : [0..2]; [] s<2 -> 1e-9 : (s'=2) + 1-1e-9 : (s'=1-s); endmodule";
    let report = Folder::with(&[("m.pm", rare)])
        .json("run m.pm --property P=?[F~s=2] --property P=?[F<=10~s=2] --symbols 10k");
    assert_eq!(ends(&report["results"][0]), (0.0, 1.0));
    assert!((1e-8..0.01).contains(&ends(&report["results"][1]).1));
}

#[test]
fn intervals_do_not_depend_on_the_order_of_the_traces() {
    let text = Folder::with(&[]).stdout("simulate retry.pm --symbols 2k");
    let results = |traces: &str| learn(traces, r#"--property P=?[F"failed"]"#)["results"].clone();
    assert_eq!(results(&text), results(&text.lines().rev().join("\n")));
}

#[test]
fn advice_names_the_input_that_was_seldom_tried() {
    let traces = [
        "s,often,win\n".repeat(900),
        "s,often,lose\n".repeat(2100),
        "s,seldom,win\n".repeat(12),
        "s,seldom,lose\n".repeat(8),
    ];
    let place = &learn(&traces.concat(), r#"--kind mdp --property Pmax=?[F"win"]"#)["more_data"]["places"]
        [0];
    assert_eq!(
        (&place["input"], &place["count"]),
        (&json!("seldom"), &json!(20))
    );
    assert_near(
        &place["standard_error"],
        (0.6_f64 * 0.4 / 20.0).sqrt(),
        0.03,
    );
}

#[test]
fn held_out_likelihood_is_the_entropy_of_a_coin() {
    let report = learn(
        &("s,a\n".repeat(5000) + &"s,b\n".repeat(5000)),
        "--ends cut",
    );
    assert_near(
        &report["fit"]["held_out_log_likelihood"],
        0.5_f64.ln(),
        1e-3,
    );
}

#[test]
fn misfits_are_named_and_fitting_traces_pass() {
    let folder = Folder::with(&[]);
    let misfits = |traces: &str, options| {
        learn(traces, options)["fit"]["misfits"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["kind"].clone())
            .collect_vec()
    };
    assert!(
        misfits(
            &folder.stdout("simulate cluster.sm --const N=2 --symbols 50k"),
            "--kind ctmc"
        )
        .is_empty()
    );
    assert!(
        misfits(
            &folder.stdout("simulate slot.nm --const r=3 --symbols 50k"),
            "--kind mdp"
        )
        .is_empty()
    );

    let rng = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut regular = |_| {
        format!(
            "a,{},b,{},c\n",
            rng.random_range(0.9..1.1),
            rng.random_range(1.0..3.0)
        )
    };
    assert_eq!(
        misfits(&(0..500).map(&mut regular).join(""), "--kind ctmc"),
        ["sojourn"]
    );

    let mut hidden_coin = |_| {
        let bias = rng.random_range(0.3..0.7);
        (0..100)
            .map(|_| {
                if rng.random_bool(bias) {
                    "heads"
                } else {
                    "tails"
                }
            })
            .join(",")
    };
    assert_eq!(
        misfits(&(0..300).map(&mut hidden_coin).join("\n"), "--ends cut").len(),
        1
    );
}

/// It leaves its loop once in 100,000 steps, which a small sample does not show.
const RARELY_LEAVES: &str = r#"
dtmc module m s : [0..2]; [] s<2 -> 1e-5 : (s'=2) + 1-1e-5 : (s'=1-s); endmodule
label "bad" = s=2; label "one" = s=1;
rewards "bad" s=2 : 100; endrewards rewards "one" s=1 : 1; endrewards"#;

#[test]
fn every_form_of_property_allows_for_a_step_that_was_never_seen() {
    let properties = r#"
        R{"bad"}=? [ C<=50 ]; R{"bad"}=? [ S ]; R{"one"}=? [ C<=50 ]; R{"one"}=? [ C ];
        1 - P=? [ F "bad" ]; filter(max, P=? [ F<=5 "bad" ], "one");
        P>=1 [ X "one" ]; P>0.99 [ X "one" ]; R{"bad"}=? [ C<=0 ];"#;
    let report = Folder::with(&[("m.pm", RARELY_LEAVES), ("m.props", properties)])
        .json("run m.pm m.props --symbols 5k");
    let rows = report["results"].as_array().unwrap();
    let number = |it: &Value| {
        it.as_f64()
            .unwrap_or_else(|| it.as_str().unwrap().parse().unwrap())
    };
    for row in &rows[..6] {
        let [truth, low, high] = ["true", "low", "high"].map(|column| number(&row[column]));
        assert!(
            row["true"] != row["learned"] && low <= truth && truth <= high,
            "{row}"
        );
    }
    assert!(
        ends(&rows[2]).1 < 26.0 && ends(&rows[5]).1 < 0.01,
        "{report}"
    );
    let verdict = |row: &Value| json!([row["low"], row["high"]]);
    assert_eq!(
        [verdict(&rows[6]), verdict(&rows[7])],
        [json!([false, true]), json!([true, true])]
    );
    assert_eq!(ends(&rows[8]), (0.0, 0.0));
}

#[test]
fn a_threshold_is_sure_just_outside_the_interval_of_its_number() {
    let traces = ["s,a,win\n", "s,a,lose\n", "s,b,lose\n"]
        .concat()
        .repeat(50);
    let ask = |query: &str| {
        let options = format!(r#"--kind mdp --property {query}[F"win"]"#);
        learn(&traces, &options)["results"][0].clone()
    };
    let (low, high) = ends(&ask("Pmax=?"));
    for (bound, expected) in [
        (low - 1e-3, [false, false]),
        (low + 1e-3, [false, true]),
        (high - 1e-3, [false, true]),
        (high + 1e-3, [true, true]),
    ] {
        let row = ask(&format!("P<{bound}"));
        assert_eq!([&row["low"], &row["high"]], expected, "{bound}");
    }
}

#[test]
fn traces_that_end_in_a_state_are_no_tries_of_its_inputs() {
    let traces =
        ["s\n", "s,x,ok\n"].concat().repeat(500) + "s,y,ok\n" + &"s,x,ok,x,bad\n".repeat(50);
    let report = learn(
        &traces,
        r#"--kind mdp --ends final --property Pmax=?[X"bad"]"#,
    );
    assert!(ends(&report["results"][0]).1 > 0.1, "{report}");
}
