//! The guarantees of `pac`. `cargo bench --bench pac` repeats the first test 500 times.

#[path = "../../benches/pac/trials.rs"]
mod trials;

use tracemark::check::{Answer, check};
use tracemark::model::Model;
use tracemark::pac::{Certificate, Mode, Request, certify};
use tracemark::progress::Silent;
use tracemark::reproduce::slides_system;
use trials::{DELTA, EPSILON, model, properties};

const FAILS: &str = r#"P=? [ X (!"start" U "failed") ]"#;

fn run(truth: &Model, texts: &[&str], mode: Option<Mode>) -> tracemark::Result<Certificate> {
    let request = Request {
        mode,
        ..Request::new(EPSILON, DELTA)
    };
    certify(truth, &properties(texts), &request, &Silent)
}

fn coin(kind: &str, heads: f64, tails: f64) -> Model {
    model(&format!(
        "{kind} module coin s : [0..2]; [] s=0 -> {heads} : (s'=1) + {tails} : (s'=2); endmodule"
    ))
}

fn number(answer: Answer) -> f64 {
    let Answer::Number(number) = answer else {
        panic!("{answer}")
    };
    number
}

#[test]
fn each_mode_stays_within_epsilon() {
    for case in trials::cases() {
        for outcome in case.repeat(2) {
            let holds = outcome.events > 0 && outcome.error <= EPSILON && outcome.is_covered;
            assert!(holds, "{} on {}: {}", case.mode, case.name, outcome.error);
        }
    }
}

#[test]
fn the_runs_are_those_of_the_formulas() {
    let runs = |heads, mode| {
        let truth = coin("dtmc", heads, 1.0 - heads);
        run(&truth, &["P=? [ F s=1 ]"], Some(mode)).unwrap().runs
    };
    // ln(40) / 0.02, ln(40) / -ln(0.9), and (3 ln 4 + ln 20) / (2 * 0.099^2)
    assert_eq!(runs(1e-9, Mode::FailureOkamoto), 185);
    assert_eq!(runs(1e-9, Mode::Failure), 36);
    assert_eq!(runs(0.5, Mode::Ctl), 365);
}

#[test]
fn the_share_of_failing_runs_is_the_value_in_the_frequency_estimate() {
    for system in 1..=4 {
        for text in [
            FAILS,
            r#"P=? [ X (!"failed" U "start") ]"#,
            r#"P=? [ "start" U "failed" ]"#,
        ] {
            let found = run(&slides_system(system).unwrap(), &[text], None).unwrap();
            let checked = check(&found.model, &properties(&[text]), &Silent)
                .remove(0)
                .unwrap();
            let share = found.estimates[0].as_ref().unwrap().learned;
            assert_eq!((found.mode, found.smoothing), (Mode::Failure, 0.0));
            assert!(
                (number(share) - number(checked)).abs() < 1e-6,
                "{system}: {text}"
            );
        }
    }
}

#[test]
fn several_failure_properties_share_delta() {
    let texts = ["P=? [ F s=1 ]", "P=? [ F s=2 ]"];
    let found = run(&coin("dtmc", 0.5, 0.5), &texts, Some(Mode::FailureOkamoto)).unwrap();
    assert_eq!(found.runs, 2 * 220, "ln(80) / 0.02 each");
}

#[test]
fn the_default_mode_follows_the_properties() {
    let mode = |kind, texts: &[&str]| run(&coin(kind, 0.5, 0.5), texts, None).unwrap().mode;
    assert_eq!(mode("dtmc", &[]), Mode::Ctl);
    assert_eq!(mode("ctmc", &["P=? [ F s=1 ]"]), Mode::Failure);
    assert_eq!(
        mode("dtmc", &["P=? [ F s=1 ]", "P=? [ G E [ F s=1 ] ]"]),
        Mode::Ctl
    );
    assert_eq!(mode("dtmc", &["P=? [ F<=3 s=1 ]"]), Mode::Intervals);
    assert_eq!(mode("mdp", &["Pmax=? [ F s=1 ]"]), Mode::Intervals);
}

#[test]
fn smoothing_keeps_a_transition_that_was_never_seen() {
    let found = run(
        &coin("dtmc", 1e-12, 1.0 - 1e-12),
        &["E [ F s=1 ]", "P>0 [ X s=1 ]"],
        Some(Mode::Ctl),
    );
    for estimate in found.unwrap().estimates {
        let estimate = estimate.unwrap();
        assert_eq!(
            (estimate.learned, estimate.bounds),
            (Answer::Bool(true), None)
        );
    }
}

#[test]
fn a_threshold_within_the_bounds_is_undecided() {
    let found = run(
        &coin("dtmc", 0.5, 0.5),
        &["P>=0.5 [ F s=1 ]", "P>=0.2 [ F s=1 ]"],
        None,
    )
    .unwrap();
    let undecided = found
        .estimates
        .iter()
        .map(|it| it.as_ref().unwrap().is_undecided);
    assert_eq!(Vec::from_iter(undecided), [true, false]);
}

#[test]
fn a_property_with_no_guarantee_says_why_and_stops_no_other() {
    let cases = [
        ("P=? [ F P>=0.5 [ X s=1 ] ]", "nested PCTL"),
        ("P=? [ F s=1 ] / P=? [ F s=2 ]", "combination"),
        ("P=? [ F<=2 s=1 ]", "rates of a CTMC"),
        ("P=? [ !(F<=2 s=1) ]", "rates of a CTMC"),
        ("S=? [ s=1 ]", "rates of a CTMC"),
    ];
    for (text, reason) in cases {
        let found = run(&coin("ctmc", 3.0, 1.0), &[text, "P=? [ F s=1 ]"], None).unwrap();
        assert!(
            found.estimates[0]
                .as_ref()
                .unwrap_err()
                .message()
                .contains(reason),
            "{text}"
        );
        assert!((number(found.estimates[1].as_ref().unwrap().learned) - 0.75).abs() < EPSILON);
    }
}

#[test]
fn a_ctmc_gets_its_rates() {
    let found = certify(
        &coin("ctmc", 30.0, 10.0),
        &[],
        &Request::new(0.01, DELTA),
        &Silent,
    )
    .unwrap();
    assert!((found.model.transitions.row_sum(0) - 40.0).abs() < 1.0);
}

#[test]
fn several_initial_states_are_all_bounded() {
    let truth = model(
        "dtmc module m s : [0..3]; [] s<2 -> (0.2+s/2) : (s'=2) + (0.8-s/2) : (s'=3); endmodule
         init s<2 endinit",
    );
    for mode in [Mode::Ctl, Mode::CtlStated, Mode::Intervals] {
        let estimate = run(&truth, &["P=? [ F s=2 ]"], Some(mode))
            .unwrap()
            .estimates
            .remove(0)
            .unwrap();
        let (Answer::Range(least, greatest), Some(bounds)) = (estimate.learned, estimate.bounds)
        else {
            panic!()
        };
        assert!((least - 0.2).abs() <= EPSILON && (greatest - 0.7).abs() <= EPSILON);
        assert!(bounds.low <= 0.2 && 0.7 <= bounds.high);
    }
}

#[test]
fn a_sample_out_of_reach_is_refused_with_its_size() {
    let before = run(&slides_system(3).unwrap(), &[], Some(Mode::CtlStated)).unwrap_err();
    assert!(before.message().contains("needs at least"), "{before}");

    let request = Request {
        max_events: 100_000,
        ..Request::new(0.001, DELTA)
    };
    let refusal =
        |truth, text| certify(&truth, &properties(&[text]), &request, &Silent).unwrap_err();
    let forecast = refusal(coin("dtmc", 0.5, 0.5), "P=? [ F s=1 ]");
    assert!(
        forecast.message().contains("needs about 1.8e6 events"),
        "{forecast}"
    );
    let slow =
        model("dtmc module m s : bool; [] !s -> 1e-15 : (s'=true) + 1-1e-15 : true; endmodule");
    assert!(
        refusal(slow, "P=? [ F s ]")
            .message()
            .contains("a run of over")
    );
}

#[test]
fn a_property_out_of_reach_stops_no_other() {
    let truth = model(
        "dtmc module m s : [0..2]; [] s=0 -> 0.5 : (s'=1) + 0.5 : (s'=2); [] s>0 -> true; endmodule
         rewards s=1 : 1e9; endrewards",
    );
    let request = Request {
        max_events: 100_000,
        ..Request::new(EPSILON, DELTA)
    };
    let found = certify(
        &truth,
        &properties(&["R=? [ I=1 ]", "P=? [ X s=1 ]"]),
        &request,
        &Silent,
    );
    let [reward, probability] = &found.unwrap().estimates[..] else {
        panic!()
    };
    assert!(
        reward
            .as_ref()
            .unwrap_err()
            .message()
            .contains("needs about")
    );
    assert!((number(probability.as_ref().unwrap().learned) - 0.5).abs() <= EPSILON);
}

#[test]
fn the_runs_of_an_mdp_find_a_state_behind_twenty_choices() {
    let truth = model(
        "mdp module m s : [0..22];
           [on] s<20 -> (s'=s+1);  [left] s<20 -> (s'=22);  [right] s<20 -> (s'=22);
           [on] s=20 -> 0.5 : (s'=21) + 0.5 : (s'=22);
         endmodule",
    );
    let found = run(&truth, &["Pmax=? [ F s=21 ]"], None).unwrap();
    assert!(found.events < 100_000, "{}", found.events);
}

fn command(arguments: &[&str]) -> std::process::Output {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_tracemark"));
    command
        .current_dir(crate::support::project("prism-models"))
        .args(arguments)
        .output()
        .unwrap()
}

#[test]
fn the_command_reports_the_values_of_the_model_that_it_writes() {
    let folder = tempfile::tempdir().unwrap();
    let [learned, intervals] = ["learned.pm", "intervals.pm"].map(|name| folder.path().join(name));
    let [learned, intervals] = [&learned, &intervals].map(|path| path.to_str().unwrap());
    let json = |arguments: &[&str]| -> serde_json::Value {
        let output = command(&[arguments, &["retry.props", "--format", "json"]].concat());
        assert!(output.status.success(), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    };
    let pac = |threads| {
        json(&[
            "pac",
            "retry.pm",
            "--epsilon",
            "0.02",
            "-o",
            learned,
            "--intervals",
            intervals,
            "--threads",
            threads,
        ])
    };
    let (found, checked) = (pac("1"), json(&["check", learned]));
    assert_eq!(found, pac("3"));
    assert!(
        found["states"] == 8 && found["learned_states"] == 8 && found["events"].as_u64() > Some(0)
    );
    for at in 0..4 {
        let [truth, value, low, high] = ["true", "learned", "low", "high"]
            .map(|key| found["results"][at][key].as_f64().unwrap());
        assert!(value - 0.02 <= low && low <= truth && truth <= high && high <= value + 0.02);
        assert!((checked["results"][at]["value"].as_f64().unwrap() - value).abs() < 1e-6);
    }
    assert!(
        std::fs::read_to_string(intervals)
            .unwrap()
            .contains("-> [0.2")
    );
}

#[test]
fn the_command_refuses_hidden_states() {
    let observing = |names| command(&["pac", "retry.pm", "retry.props", "--observe", names]);
    assert!(observing("step,attempt").status.success());
    let hidden = observing("step");
    assert_eq!(hidden.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&hidden.stderr).contains("no guarantee with hidden states"));
}
