//! The runners: stormpy and PRISM where they are installed, and the `storm` command as a mock.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use tempfile::tempdir;
use tracemark::check::{Answer, check};
use tracemark::export;
use tracemark::external::{Checker, Tool};
use tracemark::ids::ModelKind;
use tracemark::progress::Silent;
use tracemark::semantics::Constants;

use crate::model_files::open;
use crate::properties::{answers, build};
use crate::sample_models::{AWKWARD, KINDS, assert_agree, questions, resolved, sample};
use crate::support::{project, stormpy_python};

const PATIENCE: Duration = Duration::from_secs(600);

/// stormpy and PRISM, as far as the environment names them.
fn installed() -> Vec<Checker> {
    let prism = std::env::var_os("TRACEMARK_PRISM").map(|path| (Tool::Prism, path.into()));
    let tools = stormpy_python()
        .map(|python| (Tool::Stormpy, python))
        .into_iter()
        .chain(prism);
    tools
        .map(|(tool, path)| Checker::find(tool, Some(&path), PATIENCE).unwrap())
        .collect()
}

#[test]
fn exports_give_the_values_of_the_built_in_checker() {
    for (checker, kind, first_count) in itertools::iproduct!(installed(), KINDS, [1, 3]) {
        let model = sample(kind, 11, first_count);
        let properties = resolved(model.valuations.scope(), &questions(kind));
        let report = checker.check_model(&model, &properties).unwrap();
        println!("{checker:?} on a {kind} with {first_count} first states");
        assert_agree(
            &properties,
            &report.answers,
            &check(&model, &properties, &Silent),
            1e-6,
        );
        assert_eq!(
            (report.states, report.transitions),
            (Some(model.state_count()), Some(model.transition_count()))
        );
    }
}

#[test]
fn the_studies_of_the_paper_agree() {
    let studies = [
        ("slot.nm", "slot.props", "r=3"),
        ("cluster.sm", "cluster.props", "N=4"),
    ];
    for (checker, (file, properties, constants)) in itertools::iproduct!(installed(), studies) {
        let path = project("prism-models").join(file);
        let model = build(&fs::read_to_string(&path).unwrap(), constants);
        let text = fs::read_to_string(path.with_file_name(properties)).unwrap();
        let properties = resolved(model.valuations.scope(), &text);
        let constants = Constants::sweep(&[format!("{constants},unused=1")]).unwrap();
        let report = checker
            .check_file(&path, &constants[0], &properties)
            .unwrap();
        assert_agree(
            &properties,
            &report.answers,
            &check(&model, &properties, &Silent),
            1e-6,
        );
        assert_eq!(report.states, Some(model.state_count()));
    }
}

const RACE: &str = "ctmc module m x:[0..2]; [] x<2 -> 2:(x'=x+1) + 1:(x'=2); endmodule
    init x<2 endinit label \"one\" = x=1; rewards x=0 : 1; endrewards";

#[test]
fn a_failing_property_leaves_the_others() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("-a race.sm");
    fs::write(&path, format!("\u{feff}{RACE}")).unwrap();
    let model = build(RACE, "");
    let text = r#"P=? [ F "one" ]; P=? [ F "two" ]; P=? [ up W<=1 "one" ]; R{"none"}=? [ S ];
        P=? [ x=0 W<=1 x=2 ]; P=? [ X (F<=1 x=2) ]; P>0.9 [ F "one" ]; P=? [ F y=1 ];
        filter(range, R=? [ I=1 ], x<2)"#;
    let properties = resolved(model.valuations.scope(), text);
    for checker in installed() {
        let report = checker
            .check_file(&path, &Constants::default(), &properties)
            .unwrap();
        let (good, bad): (Vec<_>, Vec<_>) = (properties.iter().cloned().zip(report.answers))
            .partition(|(_, answer)| answer.is_ok());
        assert_eq!(bad.len(), 5, "{checker:?}: {bad:?}");
        assert!(bad[0].1.as_ref().unwrap_err().message().contains("two"));
        let (good, found): (Vec<_>, Vec<_>) = good.into_iter().unzip();
        assert_agree(&good, &found, &check(&model, &good, &Silent), 1e-6);
    }
}

#[test]
fn storm_gets_a_model_in_spellings_that_it_reads() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("old.pm");
    let text = "const N = half * 2; formula half = 2^1^3; prob p = 1 / N;
        module m x : [0..N]; b : bool;
          [] x<N & (!x=1 <=> !b) -> p : (x'=func(min, x+1, N)) + 1-p : (b'=!b & x<2 <=> x<3);
          [] x=1 -> (x'=b ? 0 : x=1 ? 3 : 2);
        endmodule probabilistic";
    fs::write(&path, text).unwrap();
    let model = build(text, "");
    let properties = resolved(model.valuations.scope(), "P=? [ F x=N ]; P=? [ F<=3 b ]");
    for checker in installed() {
        let report = checker.check_file(&path, &Constants::default(), &properties);
        let expected = check(&model, &properties, &Silent);
        assert_agree(&properties, &report.unwrap().answers, &expected, 1e-6);
    }
}

#[test]
fn a_model_that_storm_rejects_is_one_error() {
    let Some(python) = stormpy_python() else {
        return;
    };
    let folder = tempdir().unwrap();
    let path = folder.path().join("keyword.pm");
    fs::write(
        &path,
        "dtmc module m ma:bool; [] true -> (ma'=true); endmodule",
    )
    .unwrap();
    let checker = Checker::find(Tool::Stormpy, Some(&python), PATIENCE).unwrap();
    let properties = resolved(&Default::default(), "P=? [ F ma ]; P=? [ X ma ]");
    let error = checker
        .check_file(&path, &Constants::default(), &properties)
        .unwrap_err();
    assert!(
        error.to_string().contains("keyword.pm: stormpy: "),
        "{error}"
    );
}

fn python(python: &Path, script: &str, folder: &Path) -> Vec<String> {
    let output = Command::new(python)
        .args(["-c", script])
        .current_dir(folder)
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success(),
        "{printed}{}",
        String::from_utf8_lossy(&output.stderr)
    );
    printed
        .lines()
        .filter_map(|line| Some(line.strip_prefix("= ")?.to_owned()))
        .collect()
}

/// No runner stands between: this is what a user of Storm does with our files.
#[test]
fn storm_reads_the_property_file_and_drn_and_we_read_its_drn() {
    let Some(interpreter) = stormpy_python() else {
        return;
    };
    let script = r#"
import stormpy
program = stormpy.parse_prism_program("m.prism", prism_compatibility=True)
properties = stormpy.parse_properties(open("m.props", encoding="utf-8").read(), program)
program, properties = stormpy.instantiate_constants(program, "", properties)
model, direct = stormpy.build_model(program, properties), stormpy.build_model_from_drn("m.drn")
cases = [(model, p) for p in properties]
cases += [(direct, p) for p in stormpy.parse_properties('Pmax=? [ F "GET__a" ]; R{"smg_"}max=? [ F "end_" ]')]
for m, p in cases:
    result = stormpy.model_checking(m, p, only_initial_states=True, environment=stormpy.environments.sound())
    print("\n=", result.get_value(m.initial_states[0]), flush=True)
stormpy.io.export_to_drn(stormpy.build_model(program), "storms.drn")
"#;
    let text = r#"Pmax=? [ X "odd" ]; Pmax=? [ F<=1 "db.write" ]; Pmin=? [ !(F<3 "end_") ]; Pmax=? [ up U[1,4] low ];
        Pmin=? [ G<=2 up ]; Rmax=? [ C<=2 ]; "named one": Pmax=? [ up W "init" ];"#;
    let direct = r#"Pmax=? [ F "GET /a" ]; R{"smg"}max=? [ F "end_" ]"#;
    for kind in KINDS {
        let (model, folder) = (sample(kind, 13, 3), tempdir().unwrap());
        let at = |name: &str| folder.path().join(name);
        let properties = resolved(model.valuations.scope(), text);
        export::write_with_properties(&model, &at("m.prism"), &properties, &at("m.props")).unwrap();
        export::write(&model, &at("m.drn")).unwrap();
        let printed = python(&interpreter, script, folder.path());
        let found = printed
            .iter()
            .map(|value| Ok(Answer::Number(value.parse().unwrap())))
            .collect_vec();
        let all = resolved(model.valuations.scope(), &format!("{text}{direct}"));
        assert_agree(&all, &found, &check(&model, &all, &Silent), 3e-6);

        let mapped = direct.replace("GET /a", "GET__a").replace("smg", "smg_");
        assert_agree(
            &all[7..],
            &answers(&open(&at("storms.drn")), &mapped),
            &found[7..],
            3e-6,
        );
    }
}

#[test]
fn aalpy_reads_our_dot_and_we_read_what_it_saves() {
    let Some(interpreter) = stormpy_python() else {
        return;
    };
    if !Command::new(&interpreter)
        .args(["-c", "import aalpy"])
        .output()
        .unwrap()
        .status
        .success()
    {
        return;
    }
    for (kind, name) in [(ModelKind::Dtmc, "mc"), (ModelKind::Mdp, "mdp")] {
        let (model, folder) = (sample(kind, 17, 1), tempdir().unwrap());
        export::write(&model, &folder.path().join("m.dot")).unwrap();
        let script = format!(
            "import html, json\nfrom aalpy.utils import load_automaton_from_file as load\n\
             m = load('m.dot', '{name}')\nm.save('saved')\n\
             print('=', json.dumps([html.unescape(s.output) for s in m.states]))"
        );
        let shown: Vec<String> =
            serde_json::from_str(&python(&interpreter, &script, folder.path())[0]).unwrap();
        assert_eq!(shown[..AWKWARD.len()], AWKWARD);
        let saved = open(&folder.path().join("saved.dot"));
        assert_eq!(
            (&saved.transitions, &saved.inputs),
            (&model.transitions, &model.inputs)
        );
    }
}

#[test]
fn a_missing_checker_is_named() {
    let error = Checker::find(Tool::Storm, Some(Path::new("no/such/storm")), PATIENCE).unwrap_err();
    assert!(error.to_string().contains("no program `no/such/storm`"));
}

#[cfg(unix)]
mod mocked {
    use tracemark::external::Report;

    use super::*;

    /// Checks `properties` on [`RACE`] with a shell script as the checker.
    fn with_script(
        tool: Tool,
        script: &str,
        properties: &str,
        limit: Duration,
    ) -> (Report, tempfile::TempDir) {
        let folder = tempdir().unwrap();
        let (program, model) = (folder.path().join("mock"), folder.path().join("race.sm"));
        fs::write(&model, RACE.replace("init x<2 endinit", "const int N;")).unwrap();
        let script = format!("#!/bin/sh\nhere=$(dirname \"$0\")\n{script}\n");
        // Written by a child, since a file that any of our threads has open cannot be run.
        let install = r#"printf %s "$1" > "$2" && chmod +x "$2""#;
        assert!(
            Command::new("sh")
                .args(["-c", install, "sh", &script])
                .arg(&program)
                .status()
                .unwrap()
                .success()
        );
        let checker = Checker::find(tool, Some(&program), limit).unwrap();
        let constants = Constants::sweep(&["N=4".to_owned()]).unwrap().remove(0);
        let report = checker.check_file(
            &model,
            &constants,
            &resolved(&Default::default(), properties),
        );
        (report.unwrap(), folder)
    }

    fn shown(report: &Report) -> Vec<String> {
        let show = |answer: &tracemark::Result<Answer>| {
            answer
                .as_ref()
                .map_or_else(|e| e.to_string(), Answer::to_string)
        };
        report.answers.iter().map(show).collect()
    }

    #[test]
    fn storm_results_follow_their_headings() {
        let script = r#"echo "$@" > "$here/call"; cp "$4" "$here/asked"
cat <<'END'
Time for model construction: 0.025s.
Model type: 	CTMC (sparse)
States: 	3
Transitions: 	4

Model checking property "tracemark_1": P=? [true U<=2 "one"] ...
Result (for initial states): 1/4 (approx. 0.25)
Time for model checking: 0.000s.

Model checking property "tracemark_0": R[exp]=? [F "one"] ...
Result (for initial states): inf

Model checking property "tracemark_2": P=? [G F "one"] ...
 WARN (model-handling.h:1): Cannot handle property: no LTL support
ERROR (model-handling.h:2): Property is unsupported by selected engine/settings.

Model checking property "tracemark_3": P>0 [F "one"] ...
Result (for initial states): true

END"#;
        let properties =
            r#"R=? [ F "one" ]; P=? [ !(x=0 U<2 "one") ]; P=? [ G F "one" ]; P>0 [ F "one" ]"#;
        let (report, folder) = with_script(Tool::Storm, script, properties, PATIENCE);
        assert_eq!(
            shown(&report),
            ["inf", "0.75", "storm: no LTL support", "true"]
        );
        assert_eq!((report.states, report.transitions), (Some(3), Some(4)));
        let kept = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert!(kept("call").contains("--prismcompat --buildfull --constants N=4 --sound"));
        assert!(kept("asked").contains(r#""tracemark_1": P=? [ x=0 U<=2 "one" ];"#));
    }

    #[test]
    fn a_property_that_sinks_the_file_is_singled_out() {
        let script = r#"if grep -q bad "$2"; then echo 'Error: Undeclared label "bad".'; exit 0; fi
echo 'States:      3 (1 initial)'
sed 's/^/Model checking: /; a\
Result: 4.2E-4 (exact floating point)' "$2""#;
        let properties = r#"P=? [ F x=0 ]; P=? [ F x=1 ]; P=? [ F "bad" ]; P=? [ F x=2 ]"#;
        let (report, _) = with_script(Tool::Prism, script, properties, PATIENCE);
        assert_eq!(
            shown(&report),
            [
                "0.00042",
                "0.00042",
                "prism: Undeclared label \"bad\".",
                "0.00042"
            ]
        );
    }

    #[test]
    fn the_time_limit_keeps_early_results_and_ends_all_children() {
        let script = r#"sleep 600 & echo $! > "$here/child"; pwd > "$here/folder"
echo 'States: 3'
echo 'Model checking property "tracemark_0": ...'; echo 'Result (for initial states): 0.5'
echo 'Model checking property "tracemark_1": ...'; echo 'Result till abort (for initial states): 0.1'
wait"#;
        let (report, folder) = with_script(
            Tool::Storm,
            script,
            "P=? [ F x=0 ]; P=? [ F x=1 ]",
            Duration::from_secs(2),
        );
        assert_eq!(
            shown(&report),
            ["0.5", "storm did not finish within the time limit of 2s"]
        );
        let kept = |name| {
            fs::read_to_string(folder.path().join(name))
                .unwrap()
                .trim()
                .to_owned()
        };
        assert!(!Path::new(&kept("folder")).exists());
        // A zombie has ended, and only waits for the system to collect it.
        let has_ended = || {
            std::thread::sleep(Duration::from_millis(50));
            fs::read_to_string(format!("/proc/{}/stat", kept("child")))
                .map_or(true, |stat| stat.contains(") Z"))
        };
        assert!((0..100).any(|_| has_ended()));
    }
}

#[test]
fn prism_reads_the_explicit_files() {
    let Some(prism) = std::env::var_os("TRACEMARK_PRISM") else {
        return;
    };
    let mapped = r#"Pmax=? [ F "GET__a" & up ]; Pmin=? [ F ma_=7 ]; R{"smg_"}max=? [ F "end_" ]; Rmin=? [ F "end_" ]"#;
    let text = mapped
        .replace("GET__a", "GET /a")
        .replace("ma_", "ma")
        .replace("smg_", "smg");
    for kind in KINDS {
        let (model, folder) = (sample(kind, 19, 1), tempdir().unwrap());
        export::write(&model, &folder.path().join("m.tra")).unwrap();
        let options = [
            "-importmodel",
            "m.all",
            "-explicit",
            "-intervaliter",
            "-epsilon",
            "1e-9",
            "-pf",
            mapped,
        ];
        let output = Command::new(&prism)
            .args(options)
            .current_dir(&folder)
            .output()
            .unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        let results = printed
            .lines()
            .filter_map(|line| line.strip_prefix("Result: ")?.split(' ').next());
        let found = results
            .map(|value| Ok(Answer::Number(value.parse().unwrap())))
            .collect_vec();
        assert_eq!(found.len(), 4, "{printed}");
        let properties = resolved(model.valuations.scope(), &text);
        assert_agree(
            &properties,
            &found,
            &check(&model, &properties, &Silent),
            1e-6,
        );
    }
}
