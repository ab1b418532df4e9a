//! Small models whose meaning was worked out from the PRISM manual, and the public corpus.

use itertools::Itertools;
use tracemark::ids::{Id, ModelKind, StateId};
use tracemark::model::{Label, Model};
use tracemark::semantics::resolve_properties;

use super::{assert_fails, constants, model, properties, system};
use crate::support::{project, shared};

const CHAIN: &str = r#"dtmc
const double p = 1/M; const M = K+1; const K = 3;
formula at_end = x=last; formula last = 2;
module m
  x : [0..last];
  [go] x=0 -> p : (x'=1) + 1-p : (x'=2);
  [] x=0 -> (x'=1);
  [] x=1 -> 0 : (x'=7) + 1 : (x'=0);
endmodule
rewards "r" [go] true : 4; [] x<2 : 1; x>0 : x/2; at_end : 1; endrewards
label "goal" = at_end;"#;

const RATES: &str = "ctmc
global g : [-1..1] init -1;
formula idle = a=0;
const double fast = 3; const double slow = 2;
module one
  a : [0..1];
  [both] idle -> fast : (a'=1) + 1 : true;
  [] a=1 & g<0 -> min(fast, 2.5) : (g'=g+1);
endmodule
module two = one [ a=b, fast=slow, min=max ] endmodule
rewards [both] true : 10; endrewards";

const COMPOSED: &str = r#"mdp
module a x : bool; [u] !x -> (x'=true); [v] x -> (x'=false); endmodule
module b = a [ x=y ] endmodule
module c z : int; [w] z<1 -> (z'=z+1); [w] z<1 -> (z'=z-0); endmodule
system "pair" (a ||| b) {u<-w} / {v} endsystem
system "pair" |[w]| c endsystem"#;

const STARTS: &str = "dtmc
module m x : [0..9]; y : [-8..8]; b : bool; [] true -> true; endmodule
init (x+y=2 & y>0 & y<3 & b) | (x=9 & y=-7) endinit";

pub(super) const SAMPLES: [&str; 4] = [CHAIN, RATES, COMPOSED, STARTS];

pub(super) const DEFINITIONS: &str = r#"
const double T; const later = K + 1; const unset;
formula near = x>=last-1; label "close" = near & later>0;
"first": P=? [ F<=T "close" ];
1 - "first";
"goal": P=? [ F "goal" ];
P=? [ F<=unset "goal" ];
multi(P>0 [ F "goal" ]) & true;
R{"r"}/{"r"}=? [ S ];
P=? [ X "goal" ];"#;

/// The rows of the state that is described so, as `input: weight target ...`.
fn rows(model: &Model, state: &str) -> Vec<String> {
    let describe = |state| model.valuations.describe(state);
    let state = model
        .transitions
        .states()
        .find(|&it| describe(it) == state)
        .unwrap();
    let row = |row| {
        let input = model
            .inputs
            .as_ref()
            .and_then(|it| Some(it.names.name(it.of_row[row]?)));
        let entries = model
            .transitions
            .entries(row)
            .map(|(to, weight)| format!("{weight} {}", describe(to)));
        input
            .map(str::to_owned)
            .into_iter()
            .chain(entries.sorted())
            .join(" ")
    };
    model.transitions.rows(state).map(row).sorted().collect()
}

#[test]
fn a_dtmc_picks_among_overlapping_guards_and_repairs_deadlocks() {
    let model = model(CHAIN, "").unwrap();
    assert_eq!(rows(&model, "(x=0)"), ["0.375 (x=2) 0.625 (x=1)"]);
    assert_eq!(rows(&model, "(x=2)"), ["1 (x=2)"]);
    assert_eq!(model.labels["deadlock"], Label::States(vec![StateId(2)]));
    let rewards = model.rewards[0].values.as_ref().unwrap();
    assert_eq!(rewards.of_state, [0.0, 0.5, 2.0]);
    assert_eq!(rewards.of_row, [2.5, 1.0, 0.0]);
}

#[test]
fn rates_multiply_and_renaming_reaches_into_formulas() {
    let model = model(RATES, "").unwrap();
    let all = "1 (g=-1,a=0,b=0) 2 (g=-1,a=0,b=1) 3 (g=-1,a=1,b=0) 6 (g=-1,a=1,b=1)";
    assert_eq!(rows(&model, "(g=-1,a=0,b=0)"), [all]);
    assert_eq!(rows(&model, "(g=-1,a=0,b=1)"), ["2.5 (g=0,a=0,b=1)"]);
    assert_eq!(rows(&model, "(g=-1,a=1,b=1)"), ["5 (g=0,a=1,b=1)"]);
}

#[test]
fn a_system_interleaves_renames_and_hides() {
    let model = model(COMPOSED, "").unwrap();
    let expected = [
        "a.2 1 (x=false,y=false,z=0)",
        "w:b.1+c.1 1 (x=true,y=true,z=1)",
        "w:b.1+c.2 1 (x=true,y=true,z=0)",
    ];
    assert_eq!(rows(&model, "(x=true,y=false,z=0)"), expected);
    let blocked = "module a x : bool; [u] true -> (x'=true); endmodule
        module b [v] false -> true; endmodule system a |[u]| b endsystem";
    assert_eq!(super::model(blocked, "").unwrap().state_count(), 1);
}

#[test]
fn an_action_stays_plain_where_it_is_unambiguous() {
    let text =
        "module m s : [0..2]; [a] s<2 -> (s'=s+1); [b] s=0 -> true; [a] s=1 -> true; endmodule";
    let model = model(text, "").unwrap();
    assert_eq!(model.kind, ModelKind::Mdp);
    assert_eq!(rows(&model, "(s=0)"), ["a 1 (s=1)", "b 1 (s=0)"]);
    assert_eq!(rows(&model, "(s=1)"), ["a:m.1 1 (s=2)", "a:m.3 1 (s=1)"]);
    assert_eq!(rows(&model, "(s=2)"), ["1 (s=2)"]);
}

#[test]
fn choices_keep_distinct_names_past_two_to_the_64_combinations() {
    let module = |n| {
        format!(
            "module m{n} [a] false -> true; [a] true -> true; [a] {} -> true; endmodule\n",
            n == 0
        )
    };
    let model = model(&(0..50).map(module).join(""), "").unwrap();
    assert_eq!(model.inputs.unwrap().names.len(), 2);
}

#[test]
fn initial_states_are_found_without_listing_all_states() {
    let model = model(
        &STARTS.replace('9', "1000000000").replace("[-8..8]", "int"),
        "",
    )
    .unwrap();
    let initial = model
        .initial
        .states()
        .into_iter()
        .map(|it| model.valuations.describe(it));
    let expected =
        "(x=0,y=2,b=true) (x=1,y=1,b=true) (x=1000000000,y=-7,b=false) (x=1000000000,y=-7,b=true)";
    assert_eq!(initial.sorted().join(" "), expected);
}

#[test]
fn faults_name_the_line_and_the_state() {
    for (kind, update, expected) in [
        (
            "dtmc",
            "0.5 : true + 0.4 : true",
            "the probabilities of this command sum to 0.9, not to 1",
        ),
        (
            "mdp",
            "0.50002 : true + 0.5 : true",
            "the probabilities of this command sum to 1.00002, not to 1",
        ),
        (
            "mdp",
            "-x : true + 2 : true",
            "a probability of this command is negative (-1.0)",
        ),
        (
            "ctmc",
            "x-2 : true",
            "a rate of this command is negative (-1.0)",
        ),
        (
            "ctmc",
            "1/(x-1) : true",
            "a rate of this command is infinite, after a division by zero",
        ),
        (
            "dtmc",
            "(x'=x+2)",
            "this sets `x` to 3, out of its range 0..2",
        ),
        (
            "dtmc",
            "(x'=-1)",
            "this sets `x` to -1, out of its range 0..2",
        ),
        ("dtmc", "(x'=mod(1, x-1))", "division by zero in `mod`"),
        (
            "dtmc",
            "(x'=x*9223372036854775807*2)",
            "this overflows a 64-bit integer",
        ),
    ] {
        let text = format!(
            "{kind} module m x : [0..2];\n[] x=0 -> (x'=1);\n[] x=1 -> {update};\nendmodule"
        );
        assert_fails(
            model(&text, ""),
            &format!("model:3: {expected}, in state (x=1)"),
        );
    }
}

#[test]
fn a_sum_within_the_tolerance_is_scaled_to_one() {
    let text =
        "mdp module m x : [0..2]; [] x=0 -> 0.499996 : (x'=1) + 0.499996 : (x'=2); endmodule";
    assert_eq!(
        rows(&model(text, "").unwrap(), "(x=0)"),
        ["m.1 0.5 (x=1) 0.5 (x=2)"]
    );
}

#[test]
fn a_faulty_reward_spoils_only_itself() {
    let text = "dtmc module m x : bool; endmodule rewards true : -1; endrewards rewards true : 1; endrewards";
    let model = model(text, "").unwrap();
    assert_fails(
        model.rewards[0].values.clone(),
        "negative (-1.0), in state (x=false)",
    );
    assert_eq!(model.rewards[1].values.as_ref().unwrap().of_state, [1.0]);
}

#[test]
fn ill_formed_programs_are_refused() {
    for (more, given, expected) in [
        (
            "formula f = g; formula g = f+1;",
            "",
            "circular: f -> g -> f",
        ),
        ("const a = f; formula f = a;", "", "circular"),
        (
            "const a = x;",
            "",
            "must be constant, but `x` is a variable",
        ),
        ("const a = 1/2;", "", "expected an integer"),
        (
            "const a; const b; global y : [0..a];",
            "",
            "add `--const a=...,b=...`",
        ),
        (
            "const a;",
            "a=0.5",
            "has type int, but `--const` sets it to 0.5",
        ),
        ("const a = 1;", "a=2", "has another value"),
        ("const x = 1;", "", "the name `x` is used twice"),
        ("global y : [1..0];", "", "is empty"),
        ("global y : [0..1] init 2;", "", "starts at 2"),
        ("label \"l\" = x;", "", "expected a truth value"),
        ("label \"init\" = true;", "", "built in"),
        ("label \"l\" = xx=1;", "", "did you mean \"x\""),
        (
            "module n [] true -> (x'=0); endmodule",
            "",
            "belongs to another module",
        ),
        (
            "module n y : bool; [] true -> (y'=true) & (y'=false); endmodule",
            "",
            "`y` is set twice",
        ),
        (
            "module n = m [ a=b ] endmodule",
            "",
            "must rename the variable `x`",
        ),
        ("module n = k [ x=y ] endmodule", "", "no module `k`"),
        (
            "formula f = 1; module n = m [ x=y, f=g ] endmodule",
            "",
            "cannot be renamed",
        ),
        (
            "global g : bool; module n [b] true -> (g'=true); endmodule module o = n [ u=v ] endmodule",
            "",
            "set the global variable `g`",
        ),
        (
            "rewards [b] true : 1; endrewards",
            "",
            "no command has the action `b`",
        ),
        ("init x=2 endinit", "", "none is initial"),
        (
            "global y : bool init true; init true endinit",
            "",
            "no initial value of its own",
        ),
        ("system m || m endsystem", "", "in the system twice"),
        (
            "module n endmodule system m endsystem",
            "",
            "`n` is not in the system",
        ),
        ("system \"s\" \"s\" || m endsystem", "", "circular"),
    ] {
        let text = format!("module m x : [0..1]; [a] true -> true; endmodule {more}");
        assert_fails(system(&text, given), expected);
    }
    system(
        "const unused; const double a = 1; module m endmodule",
        "a=1",
    )
    .unwrap();
}

#[test]
fn properties_get_their_definitions_and_fail_alone() {
    let system = system(CHAIN, "").unwrap();
    let resolve = |text| resolve_properties(&properties(text)?, &constants("T=2")?, system.scope());
    let shown = resolve(DEFINITIONS)
        .unwrap()
        .into_iter()
        .map(|property| match property {
            Ok(property) => property.expr.to_string(),
            Err(error) => error.message().to_owned(),
        });
    let expected = [
        "P=? [ F<=2.0 x>=last-1 & 4>0 ]",
        "1-P=? [ F<=2.0 x>=last-1 & 4>0 ]",
        "P=? [ F \"goal\" ]",
        "the constant `unset` has no value",
        "multi-objective properties are not supported",
        "ratios of rewards are not supported",
        "P=? [ X \"goal\" ]",
    ];
    assert_eq!(shown.collect_vec(), expected);
    assert_fails(resolve(r#""a": "b"; "b": "a";"#), "circular");
    assert_fails(resolve("const K = 4;"), "the model defines `K` already");
    assert_fails(
        resolve("label \"goal\" = true;"),
        "the model defines `goal` already",
    );
    resolve("const K = 3; label \"goal\" = at_end;").unwrap();
}

fn size(path: std::path::PathBuf, given: &str) -> (usize, usize) {
    let model = model(&std::fs::read_to_string(path).unwrap(), given).unwrap();
    (model.state_count(), model.transition_count())
}

#[test]
fn the_models_of_the_paper_have_its_sizes() {
    let states = |file, given: &str| size(project("prism-models").join(file), given).0;
    assert_eq!(
        [states("slot.nm", "r=3"), states("slot.nm", "r=5")],
        [109, 161]
    );
    for n in [4, 8, 10] {
        assert_eq!(
            states("cluster.sm", &format!("N={n}")),
            8 * (n + 1) * (n + 1)
        );
    }
}

#[test]
fn the_corpus_has_the_sizes_that_storm_finds() {
    let Some(corpus) = shared().map(|it| it.join("corpus")) else {
        return;
    };
    let cases = std::fs::read_to_string(corpus.join("cases.tsv")).unwrap();
    let cases = cases
        .lines()
        .skip(1)
        .filter_map(|line| line.split('\t').next_tuple())
        .unique();
    let checked = cases.map(|(file, given, states, transitions)| {
        let expected = (states.parse().unwrap(), transitions.parse().unwrap());
        assert_eq!(
            size(corpus.join("models").join(file), given),
            expected,
            "{file} {given}"
        );
    });
    assert!(checked.count() > 20);
}

#[test]
fn states_are_numbered_breadth_first_whatever_the_threads() {
    let text =
        "mdp module m x : [0..400]; [] true -> 0.5 : (x'=min(x+1, 400)) + 0.5 : (x'=0); endmodule
        module n = m [ x=y ] endmodule rewards [] true : x; endrewards";
    let build = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| model(text, "").unwrap())
    };
    let (one, two) = (build(1), build(2));
    assert!(one.transitions == two.transitions && one.inputs == two.inputs);
    let mut seen = 1;
    for target in two.transitions.targets() {
        assert!(target.index() <= seen);
        seen = seen.max(target.index() + 1);
    }
    assert_eq!(seen, 401 * 401);
}
