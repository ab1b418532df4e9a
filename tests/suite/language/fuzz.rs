//! Mutated files never cause a panic, and what parses prints faithfully.
//!
//! `TRACEMARK_FUZZ_SECONDS` makes each test run that long, in place of a fixed short run.

use std::time::{Duration, Instant};

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use regex::Regex;
use tracemark::Result;
use tracemark::explore::{ExploreOptions, WantedRewards, explore};
use tracemark::progress::Silent;
use tracemark::semantics::{System, resolve_properties};

use super::{constants, examples, grammars, models, program, properties, system};

const SHORT_RUN: u64 = 1500;

#[rustfmt::skip]
const ODDITIES: &[&str] = &[
    "0", "1", "-1", "2", "64", "0.5", "1e308", "1e-320", "1e999", "0/0", "1/0", "2147483648",
    "9223372036854775807", "-9223372036854775808", "99999999999999999999", "true", "false", "int",
    "(", ")", "[", "]", "{", "}", "\"", "\\", "'", "/*", "//", "\n", "\r", "\0", "é", "\u{2028}",
    "+", "-", "*", "/", "^", "=", "!=", "<", ">=", "&", "|", "=>", "<=>", "!", "?", ":", "<<", ">>",
    "mod(", "pow(", "floor(", "log(", "multi(", "dtmc", "mdp", "ctmc", "pta", "F", "U", "R",
];

fn fuzz(rule: &str, mut seeds: Vec<String>, attempt: impl Fn(&str) -> Result<()>) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(7);
    let grammar = grammars::grammar();
    let drawn: Vec<_> = (0..seeds.len() * 2)
        .map(|_| grammar.sentence(rule, &mut random))
        .collect();
    seeds.extend(drawn);
    let comment = Regex::new("//.*").unwrap();
    let seeds: Vec<_> = seeds
        .iter()
        .map(|seed| comment.replace_all(seed, ""))
        .collect();
    let token = Regex::new(r#"(?s)"\w*"|\w+|[<=>!.-]+|."#).unwrap();
    let tokens = |text| {
        token
            .find_iter(text)
            .map(|found| found.as_str())
            .collect::<Vec<_>>()
    };
    let seeds: Vec<_> = seeds
        .iter()
        .map(|seed| tokens(seed))
        .filter(|it| !it.is_empty())
        .collect();

    let seconds = std::env::var("TRACEMARK_FUZZ_SECONDS").ok();
    let end = seconds.map(|it| Instant::now() + Duration::from_secs(it.parse().unwrap()));
    let (mut runs, mut accepted) = (0, 0);
    while end.map_or(runs < SHORT_RUN, |end| Instant::now() < end) {
        let mut tokens = seeds.choose(&mut random).unwrap().clone();
        for _ in 0..random.random_range(1..4) {
            mutate(&mut tokens, seeds.choose(&mut random).unwrap(), &mut random);
        }
        let text = tokens.concat();
        let run = || attempt(&text).map_err(|error| error.render(false)).is_ok();
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        accepted += u64::from(outcome.unwrap_or_else(|_| panic!("a panic on:\n{text}")));
        runs += 1;
    }
    println!("{rule}: {runs} runs, {accepted} without an error");
    assert!(
        accepted * 100 > runs,
        "the mutations are too crude to get past the parser"
    );
}

fn mutate<'a>(tokens: &mut Vec<&'a str>, donor: &[&'a str], random: &mut Xoshiro256PlusPlus) {
    let at = random.random_range(0..tokens.len());
    let stretch = at..tokens.len().min(at + random.random_range(1..12));
    let class = |token: &str| {
        token
            .chars()
            .next()
            .map(|it| (it.is_alphabetic(), it.is_numeric(), it == ' '))
    };
    match random.random_range(0..10) {
        0 => _ = tokens.splice(stretch, [""]),
        1 => tokens.insert(at, ODDITIES.choose(random).unwrap()),
        2 => {
            let from = random.random_range(0..donor.len());
            tokens.splice(
                stretch,
                donor[from..]
                    .iter()
                    .take(random.random_range(1..30))
                    .copied(),
            );
        }
        3 => {
            let copies = tokens[stretch].repeat(*[1, 2, 30, 700].choose(random).unwrap());
            tokens.splice(at..at, copies);
        }
        // A token of the same class often keeps the text valid, and so reaches the semantics.
        pick => {
            let pool = if pick < 7 { ODDITIES } else { &tokens[..] };
            let mut drawn = (0..20).filter_map(|_| pool.choose(random).copied());
            tokens[at] = drawn
                .find(|it| class(it) == class(tokens[at]))
                .unwrap_or("");
        }
    }
}

#[test]
fn mutated_models() {
    let mut seeds = examples(&["pm", "nm", "sm"]);
    seeds.extend(models::SAMPLES.map(str::to_owned));
    let given = constants("N=2,r=3").unwrap();
    let options = ExploreOptions {
        state_limit: 500,
        rewards: WantedRewards::All,
    };
    fuzz("model", seeds, |text| {
        let parsed = program(text)?;
        assert_reads_back(program(&parsed.to_string()), &parsed);
        explore(&System::new(&parsed, &given)?, &options, &Silent).map(drop)
    });
}

#[test]
fn mutated_properties() {
    let mut seeds = examples(&["props"]);
    seeds.extend(super::syntax::PROPERTIES.map(|(text, _)| text.to_owned()));
    seeds.push(models::DEFINITIONS.to_owned());
    let given = constants("T=2").unwrap();
    let system = system(models::SAMPLES[0], "").unwrap();
    fuzz("properties", seeds, |text| {
        let parsed = properties(text)?;
        assert_reads_back(properties(&parsed.to_string()), &parsed);
        for property in resolve_properties(&parsed, &given, system.scope())? {
            property?
                .expr
                .children()
                .for_each(|part| _ = system.scope().compile(part));
        }
        Ok(())
    });
}

/// The printer adds parentheses for Storm's sake, which may take a deep tree past the limit.
fn assert_reads_back<T: PartialEq + std::fmt::Debug>(again: Result<T>, parsed: &T) {
    match again {
        Ok(again) => assert_eq!(&again, parsed),
        Err(error) => assert!(error.message().contains("nested deeper"), "{error}"),
    }
}
