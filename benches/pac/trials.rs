//! Repeats `pac` on known systems and measures its true error. The test suite runs a few too.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use tracemark::check::{Answer, check};
use tracemark::diagnostic::Source;
use tracemark::explore::{ExploreOptions, explore};
use tracemark::ids::StateSet;
use tracemark::model::Model;
use tracemark::pac::{Mode, Request, certify};
use tracemark::progress::Silent;
use tracemark::reproduce::slides_system;
use tracemark::semantics::{Constants, System};
use tracemark::solve::{Ask, Horizon, Solver, indicator};
use tracemark::syntax::{Optimum, Property, parse_expression, parse_program};

pub const EPSILON: f64 = 0.1;
pub const DELTA: f64 = 0.05;
/// The random pairs of sets that stand for all of CTL.
const PAIRS: usize = 200;

/// The slides' example of a badly conditioned chain.
const FORK: &str = r#"dtmc
module fork
  s : [0..2];
  [] s=0 -> 0.8 : true + 0.1 : (s'=1) + 0.1 : (s'=2);
  [] s>0 -> true;
endmodule
label "start" = s=0;
label "failed" = s=2;"#;

/// A fair coin, tossed for ever.
const COIN: &str = r#"dtmc
module coin
  s : [0..1];
  [] true -> 0.5 : (s'=0) + 0.5 : (s'=1);
endmodule
label "start" = s=0;
label "failed" = s=1;"#;

/// Three states in a ring, with a drift.
const RING: &str = r#"dtmc
module ring
  s : [0..2];
  [] true -> 0.6 : (s'=mod(s+1, 3)) + 0.4 : (s'=mod(s+2, 3));
endmodule
label "start" = s=0;
label "failed" = s=2;"#;

/// A fair walk between two absorbing ends, in which errors add up over many visits.
const WALK: &str = r#"dtmc
module walk
  s : [0..10] init 5;
  [] s>0 & s<10 -> 0.5 : (s'=s-1) + 0.5 : (s'=s+1);
  [] s=0 | s=10 -> true;
endmodule
label "start" = s=5;
label "failed" = s=0;"#;

const FAILURE: &[&str] = &[r#"P=? [ X (!"start" U "failed") ]"#];
const OTHERS: &[&str] = &[
    FAILURE[0],
    r#"P=? [ F<=20 "failed" ]"#,
    r#"P=? [ (X !"start") & (F "failed") ]"#,
    r#"S=? [ "failed" ]"#,
];
const SLOT: &[&str] = &[
    r#"Pmax=? [ F "Pr10" ]"#,
    r#"Pmin=? [ F<=5 "End" ]"#,
    r#"Pmax=? [ (F "r200") & (F "Pr2") ]"#,
];

/// One mode on one system.
pub struct Case {
    pub name: &'static str,
    pub mode: Mode,
    model: Model,
    properties: Vec<Property>,
}

/// What one repetition came to.
pub struct Outcome {
    pub events: u64,
    /// The largest error of all that is guaranteed.
    pub error: f64,
    /// Whether each true value lay between its bounds.
    pub is_covered: bool,
}

pub fn model(text: &str) -> Model {
    let program = parse_program(&Source::new("model", text)).unwrap();
    let system = System::new(&program, &Constants::default()).unwrap();
    explore(&system, &ExploreOptions::default(), &Silent).unwrap()
}

pub fn properties(texts: &[&str]) -> Vec<Property> {
    let parse = |text: &&str| parse_expression(&Source::new("property", *text)).unwrap();
    texts
        .iter()
        .map(|text| Property {
            name: None,
            expr: parse(text),
        })
        .collect()
}

pub fn cases() -> Vec<Case> {
    let system = |number| slides_system(number).unwrap();
    let chains = [
        ("fork", model(FORK)),
        ("coin", model(COIN)),
        ("ring", model(RING)),
        ("system 1", system(1)),
        ("system 2", system(2)),
        ("walk", model(WALK)),
        ("system 3", system(3)),
        ("system 4", system(4)),
    ];
    let mut cases = Vec::new();
    // The dearer a rule, the fewer of the chains it gets.
    for (mode, texts, count) in [
        (Mode::FailureOkamoto, FAILURE, 8),
        (Mode::Failure, FAILURE, 8),
        (Mode::CtlStated, &[], 3),
        (Mode::Ctl, &[], 7),
        (Mode::Intervals, OTHERS, 6),
    ] {
        cases.extend(chains[..count].iter().cloned().map(|(name, model)| Case {
            name,
            mode,
            model,
            properties: properties(texts),
        }));
    }
    let slot =
        include_str!("../../prism-models/slot.nm").replace("const int r;", "const int r = 3;");
    cases.push(Case {
        name: "slot machine",
        mode: Mode::Intervals,
        model: model(&slot),
        properties: properties(SLOT),
    });
    cases
}

impl Case {
    /// The outcomes of the seeds from 0 up.
    pub fn repeat(&self, repetitions: u64) -> Vec<Outcome> {
        let truth = self.values(&self.model);
        let outcome = |seed| {
            let request = Request {
                mode: Some(self.mode),
                seed,
                ..Request::new(EPSILON, DELTA)
            };
            let certificate = certify(&self.model, &self.properties, &request, &Silent).unwrap();
            let learned = self.values(&certificate.model);
            let errors = truth
                .iter()
                .zip(learned)
                .map(|(truth, learned)| (truth - learned).abs());
            let mut bounds = certificate
                .estimates
                .iter()
                .map(|it| it.as_ref().unwrap().bounds.unwrap())
                .zip(&truth);
            Outcome {
                events: certificate.events,
                error: errors.fold(0.0, f64::max),
                is_covered: bounds.all(|(bounds, truth)| {
                    (bounds.low - 1e-6..=bounds.high + 1e-6).contains(truth)
                }),
            }
        };
        (0..repetitions).into_par_iter().map(outcome).collect()
    }

    /// The values of the properties or, if there are none, of `a U b` and `X b` for many sets.
    fn values(&self, model: &Model) -> Vec<f64> {
        if !self.properties.is_empty() {
            let number = |answer| match answer {
                Ok(Answer::Number(number)) => number,
                other => panic!("{other:?}"),
            };
            return check(model, &self.properties, &Silent)
                .into_iter()
                .map(number)
                .collect();
        }
        let (states, start) = (model.state_count(), model.initial.states()[0].0 as usize);
        let solver = Solver::new(&model.transitions, model.kind);
        let ask = Ask {
            optimum: Optimum::Max,
            wanted: None,
        };
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
        let none = StateSet::with_capacity(states);
        let mut all = none.clone();
        all.insert_range(..);
        let pair = |_| {
            // Sparse sets take longest to reach, and so have the largest errors.
            let chance = (states as f64 / 2.0).powf(-rng.random::<f64>()) / 2.0;
            let [fails, goal] = [(); 2].map(|()| {
                let mut set = none.clone();
                set.extend((0..states).filter(|_| rng.random_bool(chance)));
                set
            });
            let until = solver.until(&(&all ^ &fails), &goal, ask);
            let next = solver.bounded(&all, &none, &indicator(&goal), Horizon::Steps(1), ask);
            [until, next].map(|values| values.unwrap()[start])
        };
        (0..PAIRS).flat_map(pair).collect()
    }
}
