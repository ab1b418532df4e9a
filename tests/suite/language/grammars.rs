//! The parsers accept what `grammars/` says and no more, and read back what the printers write.

use std::fmt::{Debug, Display};

use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use tracemark::Result;
use tracemark::syntax::{ExprKind, PropertyFile};

use super::{examples, program, properties};
use crate::ebnf::Grammar;

pub(super) fn grammar() -> Grammar {
    Grammar::read(&["model.ebnf", "property.ebnf"])
}

fn has_unsupported(file: &PropertyFile) -> bool {
    let mut parts = file
        .properties
        .iter()
        .flat_map(|property| property.expr.descendants());
    parts.any(|part| matches!(part.kind, ExprKind::Unsupported { .. }))
}

/// Draws a sentence and parses it, and then texts that differ from it in one token.
fn agree<T: Debug + Display + PartialEq>(
    rule: &str,
    seed: u64,
    parse: fn(&str) -> Result<T>,
    is_outside: fn(&T) -> bool,
) {
    thread_local!(static GRAMMAR: Grammar = grammar());
    let matches = |text: &str| GRAMMAR.with(|grammar| grammar.matches(rule, text));
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let text = GRAMMAR.with(|grammar| grammar.sentence(rule, &mut random));
    match parse(&text) {
        Ok(tree) => assert_eq!(parse(&tree.to_string()).unwrap(), tree, "{text}\n{tree}"),
        Err(error) => assert!(
            error.message().ends_with("already"),
            "{}",
            error.render(false)
        ),
    }
    let tokens: Vec<&str> = text.split(' ').collect();
    for _ in 0..10 {
        let mut changed = tokens.clone();
        let mut any = || random.random_range(0..tokens.len());
        let (at, other) = (any(), tokens[any()]);
        match any() % 3 {
            0 => _ = changed.remove(at),
            1 => changed.insert(at, other),
            _ => changed[at] = other,
        }
        let changed = changed.join(" ");
        let is_parsed = parse(&changed).is_ok_and(|tree| !is_outside(&tree));
        assert!(
            !is_parsed || matches(&changed),
            "the grammar lacks: {changed}"
        );
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn models_of_the_grammar_parse_and_print(seed: u64) {
        agree("model", seed, program, |_| false);
    }

    #[test]
    fn properties_of_the_grammar_parse_and_print(seed: u64) {
        agree("properties", seed, properties, has_unsupported);
    }
}

#[test]
fn the_examples_match_their_own_grammar_only() {
    let grammar = grammar();
    for text in examples(&["pm", "nm", "sm"]) {
        assert!(grammar.matches("model", &text) && !grammar.matches("properties", &text));
    }
    for text in examples(&["props"]) {
        assert!(grammar.matches("properties", &text) && !grammar.matches("model", &text));
    }
}
