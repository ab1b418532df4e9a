//! Large and deep inputs work up to the stated limits, and are refused past them.

use itertools::Itertools;
use tracemark::Result;
use tracemark::explore::{ExploreOptions, explore};
use tracemark::progress::Silent;
use tracemark::semantics::resolve_properties;
use tracemark::syntax::MAX_NESTING;

use super::{assert_fails, constants, expression, model, program, properties, system};

const COUNTER: &str = "dtmc module m x : [0..2]; b : bool; [] x<2 -> (x'=x+1); endmodule";

/// Runs `attempt` at each depth until it is refused, on a thread with Rust's default stack.
fn deepest(attempt: impl Fn(usize) -> Result<()> + Send) -> usize {
    let search = move || {
        assert_fails(attempt(20 * MAX_NESTING), "limit of 500 levels");
        let depths = (1..=MAX_NESTING + 1).collect_vec();
        depths.partition_point(|&depth| attempt(depth).is_ok())
    };
    let thread = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| thread.spawn_scoped(scope, search).unwrap().join().unwrap())
}

#[test]
fn deep_models_fit_on_the_stack() {
    for (open, close, at_least) in [
        ("-", "", 490),
        ("x=1 ? ", " : 1", 490),
        ("(", "=1 ? 1 : 0)", 240),
        ("x+(", ")", 240),
        ("max(x, ", ")", 490),
        ("floor(x/2+", ")", 160),
        ("(", "*x+1)", 240),
    ] {
        let depth = deepest(|depth| {
            let deep = format!("{}x{}", open.repeat(depth), close.repeat(depth));
            let text = format!(
                "dtmc module m x : [0..1]; [] ({deep})>0 -> true; endmodule init ({deep})>=0 | x=1 endinit"
            );
            let parsed = program(&text)?;
            assert!(parsed.clone() == parsed && !parsed.to_string().is_empty());
            model(&text, "").map(drop)
        });
        assert!(depth >= at_least, "{open}: {depth}");
    }
}

#[test]
fn deep_properties_fit_on_the_stack() {
    let system = system(COUNTER, "").unwrap();
    for (open, close, at_least) in [
        ("X ", "", 490),
        ("b U (", ")", 240),
        ("P>0 [ F ", " ]", 160),
        ("R>0 [ F<=1 ", " {b} ]", 160),
        ("filter(exists, ", ")", 240),
        ("min(1, ", ")", 490),
        ("(", ")", 490),
    ] {
        let depth = deepest(|depth| {
            let file = properties(&format!(
                "P=? [ {}b{} ]",
                open.repeat(depth),
                close.repeat(depth)
            ))?;
            let resolved = resolve_properties(&file, &constants("")?, system.scope())?.remove(0)?;
            assert!(resolved == file.properties[0] && !resolved.to_string().is_empty());
            Ok(())
        });
        assert!(depth >= at_least, "{open}: {depth}");
    }
}

#[test]
fn deep_formulas_and_systems_fit_on_the_stack() {
    let formulas = |depth| {
        (0..depth)
            .map(|n| format!("formula f{} = f{n}*x;\n", n + 1))
            .join("")
    };
    let labelled = |depth| {
        format!(
            "{COUNTER} formula f0 = x; {} label \"l\" = f{depth}>0;",
            formulas(depth)
        )
    };
    assert!(deepest(|depth| system(&labelled(depth), "").map(drop)) >= 240);
    let composed = |depth| {
        format!(
            "{COUNTER} system {}m{} endsystem",
            "(".repeat(depth),
            ")".repeat(depth)
        )
    };
    assert!(deepest(|depth| system(&composed(depth), "").map(drop)) >= 90);
}

#[test]
fn definitions_that_double_are_refused_at_once() {
    let doubling = (0..80)
        .map(|n| format!("formula f{} = f{n}*f{n};\n", n + 1))
        .join("");
    let doubling = format!("formula f0 = x; {doubling}");
    let expected = "limit of 5000000 terms";
    assert_fails(
        system(&format!("{COUNTER} {doubling} label \"l\" = f80>0;"), ""),
        expected,
    );
    let (system, file) = (
        system(COUNTER, "").unwrap(),
        properties(&format!("{doubling} f80")).unwrap(),
    );
    let mut resolved = resolve_properties(&file, &constants("").unwrap(), system.scope()).unwrap();
    assert_fails(resolved.remove(0), expected);
}

#[test]
fn a_command_for_each_state_and_a_long_disjunction_load() {
    const STATES: usize = 20_000;
    let commands = (0..STATES)
        .map(|s| format!("[] s={} -> (s'={});", s * 1024, (s + 1) * 1024))
        .join("\n");
    let model = model(&format!("dtmc module m s : int; {commands} endmodule"), "").unwrap();
    assert_eq!(model.state_count(), STATES + 1);
    let even = expression(&(0..STATES).map(|s| format!("s={}", s * 2048)).join(" | ")).unwrap();
    assert_eq!(even.depth(), 3);
    let found = model.valuations.satisfying(&even).unwrap();
    assert!(found.ones().eq((0..=STATES).step_by(2)));
}

#[test]
fn generated_conditionals_and_runs_have_any_length() {
    const CASES: usize = 5_000;
    let cases = || (0..CASES).map(|x| format!("x={x} ? {} : ", (x + 7) % CASES));
    let flat = cases().join("") + "0";
    let nested = format!("({}0{}", cases().join("("), ")".repeat(CASES));
    let terms = (1..CASES).map(|x| format!(" | x={})", 2 * x)).join("");
    let even = format!("{}x=0{terms}", "(".repeat(CASES - 1));
    let text = |next: &str| {
        format!(
            "dtmc module m x : [0..{CASES}]; [] true -> (x'={next}); endmodule
             init ({next})=14 endinit label \"even\" = {even};"
        )
    };
    let parsed = program(&text(&nested)).unwrap();
    assert!(parsed == program(&text(&flat)).unwrap());
    assert!(parsed == program(&parsed.to_string()).unwrap());
    let model = model(&text(&nested), "").unwrap();
    let values = model
        .transitions
        .states()
        .map(|it| model.valuations.value(it, 0));
    assert!(values.eq((1..=CASES as i64).map(|step| step * 7 % CASES as i64)));
    let even = model.valuations.satisfying(&parsed.labels[0].body).unwrap();
    assert!(even.ones().eq((1..CASES).step_by(2)));
}

#[test]
fn an_unknown_function_fails_its_own_property() {
    let file = properties("sqrt(P=? [ F b ]); P>abs(1) [ F b ]; P=? [ F exp(x)>1 ]; P=? [ F b ]");
    let scope = system(COUNTER, "").unwrap().scope().clone();
    let mut resolved = resolve_properties(&file.unwrap(), &constants("").unwrap(), &scope).unwrap();
    assert!(resolved.pop().unwrap().is_ok() && resolved.len() == 3);
    for property in resolved {
        assert_fails(property, "functions other than");
    }
}

#[test]
fn too_many_states_are_refused() {
    let endless = system("dtmc module m x : int; [] true -> (x'=x+1); endmodule", "").unwrap();
    let options = ExploreOptions {
        state_limit: 1000,
        ..ExploreOptions::default()
    };
    let error = explore(&endless, &options, &Silent).unwrap_err();
    assert!(error.is_over_limit() && error.message().contains("1000 states"));
    assert!(error.to_string().contains("came to (x=1000)"), "{error}");
    assert_fails(
        system("module m x : int; y : int; endmodule init true endinit", ""),
        "initial states",
    );
    let coin = |n| {
        format!("module m{n} x{n} : bool; [a] true -> 0.5 : (x{n}'=true) + 0.5 : true; endmodule")
    };
    assert_fails(
        model(&(0..40).map(coin).join("\n"), ""),
        "limit of 67108864 transitions",
    );
}
