//! `grammars/trace.ebnf` says what the readers take and the writers make.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::ids::ModelKind;
use tracemark::trace::WriteOptions;

use super::round_trips::{random_traces, written};
use super::{AWKWARD_SYMBOLS, read, read_all};
use crate::ebnf::Grammar;

const RULES: [(&str, &str); 5] = [
    ("chains", "--trace-format lines --kind dtmc"),
    ("mdps", "--trace-format lines --kind mdp"),
    ("ctmcs", "--trace-format lines --kind ctmc"),
    ("mdp_pairs", "--trace-format pairs"),
    ("mealys", "--trace-format mealy"),
];

#[test]
fn the_grammar_and_the_readers_agree() {
    let grammar = Grammar::read(&["trace.ebnf"]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    for (rule, typed) in RULES {
        let typed = format!("{typed} --separator comma");
        for _ in 0..100 {
            read("t", grammar.sentence(rule, &mut random), &typed);
        }
        for _ in 0..500 {
            let pieces = ["a", "1", "2", ",", ",", ",", " ", "\n", "\"b,\"", "c/d"];
            let size = random.random_range(0..8);
            let text: String = (0..size)
                .map(|_| *pieces.choose(&mut random).unwrap())
                .collect();
            let text = format!("a{text}");
            let is_read = read_all(&[("t", text.as_bytes())], &typed).is_ok();
            assert_eq!(grammar.matches(rule, &text), is_read, "{rule} {text:?}");
        }
    }
}

#[test]
fn what_is_written_follows_the_grammar() {
    let grammar = Grammar::read(&["trace.ebnf"]);
    let mut random = Xoshiro256PlusPlus::seed_from_u64(2);
    for (rule, name, kind) in [
        ("chains", "t", ModelKind::Dtmc),
        ("mdps", "t", ModelKind::Mdp),
        ("ctmcs", "t", ModelKind::Ctmc),
        ("abbadingo", "t.abbadingo", ModelKind::Dtmc),
        ("pautomac", "t.pautomac", ModelKind::Dtmc),
    ] {
        let traces = [random_traces(&mut random, kind, &AWKWARD_SYMBOLS)];
        let text =
            String::from_utf8(written(name, WriteOptions::default(), &traces).unwrap()).unwrap();
        assert!(grammar.matches(rule, &text), "{rule} {text:?}");
    }
}
