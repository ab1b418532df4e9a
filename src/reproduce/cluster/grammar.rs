//! Stochastic context-free grammars, in the notation of `grammars/formulas.grammar`.

use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use regex::Regex;

use crate::diagnostic::{Error, Result, Source, Span};

/// The most tokens in a sentence, as in the paper.
const MAX_LENGTH: usize = 20;
/// A derivation is given up after this many steps, as rules such as `a = a | 'x'` add no token.
const MAX_STEPS: usize = 1000;
/// The derivations that are tried for one sentence.
const ATTEMPTS: usize = 2000;

/// Rules by name. The first is the start.
#[derive(Debug)]
pub(super) struct Grammar {
    rules: IndexMap<String, Rule>,
}

#[derive(Debug)]
struct Rule {
    name: Span,
    choices: Vec<Choice>,
}

#[derive(Debug)]
struct Choice {
    weight: f64,
    items: Vec<Item>,
}

#[derive(Debug)]
enum Item {
    Text(String),
    Uniform(f64, f64),
    Rule(Span),
}

impl Grammar {
    /// Reads a grammar. Every rule must be able to end.
    pub fn parse(source: &Arc<Source>) -> Result<Self> {
        let mut tokens = Tokens::new(source);
        let mut rules = IndexMap::new();
        while rules.is_empty() || !tokens.peek().is_empty() {
            let rule = tokens.rule()?;
            let name = rule.name.clone();
            if rules.insert(name.text().to_owned(), rule).is_some() {
                return Err(Error::at(&name, "this rule is defined twice")
                    .help("join its choices with `|`"));
            }
        }
        let grammar = Self { rules };
        grammar.check_names()?;
        grammar.check_ends()?;
        Ok(grammar)
    }

    /// The name of the first rule, to point at.
    pub fn start(&self) -> &Span {
        &self.rules[0].name
    }

    /// A random sentence of at most 20 tokens, with spaces between them.
    pub fn sentence(&self, rng: &mut impl Rng) -> Result<String> {
        (0..ATTEMPTS).find_map(|_| self.derive(rng)).ok_or_else(|| {
            let message =
                format!("{ATTEMPTS} tries gave no formula of at most {MAX_LENGTH} tokens");
            Error::at(self.start(), message).help("give the short choices more weight")
        })
    }

    fn derive(&self, rng: &mut impl Rng) -> Option<String> {
        let start = Item::Rule(self.start().clone());
        let (mut pending, mut tokens) = (vec![&start], Vec::new());
        for _ in 0..MAX_STEPS {
            match pending.pop() {
                None => return Some(tokens.join(" ")),
                Some(Item::Text(text)) => tokens.push(text.clone()),
                Some(&Item::Uniform(low, high)) => {
                    tokens.push((low + (high - low) * rng.random::<f64>()).to_string());
                }
                Some(Item::Rule(name)) => {
                    let choices = &self.rules[name.text()].choices;
                    let choice = choices.choose_weighted(rng, |it| it.weight).ok()?;
                    pending.extend(choice.items.iter().rev());
                }
            }
            // Each pending item gives at least one token.
            if tokens.len() + pending.len() > MAX_LENGTH {
                return None;
            }
        }
        None
    }

    fn check_names(&self) -> Result<()> {
        let choices = self.rules.values().flat_map(|rule| &rule.choices);
        match choices
            .flat_map(Choice::uses)
            .find(|name| !self.rules.contains_key(name.text()))
        {
            Some(name) => Err(
                Error::at(name, format!("there is no rule `{}`", name.text()))
                    .help("text goes in single quotes")
                    .suggest(name.text(), self.rules.keys().map(String::as_str)),
            ),
            None => Ok(()),
        }
    }

    fn check_ends(&self) -> Result<()> {
        let mut endless = self.rules.iter().collect::<IndexMap<_, _>>();
        loop {
            let is_open = |name: &Span| endless.contains_key(&name.text().to_owned());
            let ends = |rule: &Rule| rule.choices.iter().any(|it| !it.uses().any(is_open));
            let ending = endless.iter().filter(|(_, rule)| ends(rule));
            let ending = ending.map(|(&name, _)| name).collect_vec();
            if ending.is_empty() {
                break;
            }
            ending.iter().for_each(|name| _ = endless.swap_remove(name));
        }
        // Earlier rules are mostly endless only because of a later one.
        match self
            .rules
            .iter()
            .rfind(|(name, _)| endless.contains_key(name))
        {
            Some((name, rule)) => Err(Error::at(
                &rule.name,
                format!("the rule `{name}` never ends"),
            )
            .help("give it a choice that does not lead back to it")),
            None => Ok(()),
        }
    }
}

impl Choice {
    fn uses(&self) -> impl Iterator<Item = &Span> {
        self.items.iter().filter_map(|item| match item {
            Item::Rule(name) => Some(name),
            _ => None,
        })
    }
}

/// The tokens still to be read, last first. The end of the text is an empty one.
struct Tokens(Vec<Span>);

impl Tokens {
    fn new(source: &Arc<Source>) -> Self {
        static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"//[^\r\n]*|'[^'\n]*'|[0-9.]+(?:[eE][-+]?[0-9]+)?|\w+|\S")
                .expect("the pattern is fixed")
        });
        let end = source.text.trim_end().len();
        let found = TOKEN.find_iter(&source.text);
        let ranges = found
            .filter(|it| !it.as_str().starts_with("//"))
            .map(|it| it.range());
        let span =
            |range: std::ops::Range<usize>| Span::new(source, range.start as u32, range.end as u32);
        let mut spans = ranges
            .chain(std::iter::once(end..end))
            .map(span)
            .collect_vec();
        spans.reverse();
        Self(spans)
    }

    fn here(&self) -> &Span {
        self.0.last().expect("the end is never taken")
    }

    fn peek(&self) -> &str {
        self.here().text()
    }

    /// Takes the next token if `read` makes something of it.
    fn take<T>(&mut self, read: impl FnOnce(&Span) -> Option<T>) -> Option<T> {
        read(self.here()).inspect(|_| _ = self.0.pop())
    }

    fn skip(&mut self, text: &str) -> bool {
        self.take(|it| (it.text() == text).then_some(())).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        Error::at(self.here(), format!("expected {what}"))
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        match self.skip(text) {
            true => Ok(()),
            false => Err(self.expected(&format!("`{text}`"))),
        }
    }

    fn name(&mut self) -> Option<Span> {
        let is_initial = |letter: char| letter.is_alphabetic() || letter == '_';
        self.take(|it| it.text().starts_with(is_initial).then(|| it.clone()))
    }

    fn number(&mut self) -> Option<f64> {
        self.take(|it| it.text().parse().ok().filter(|it: &f64| it.abs() < 1e100))
    }

    fn rule(&mut self) -> Result<Rule> {
        let name = self
            .name()
            .ok_or_else(|| self.expected("the name of a rule"))?;
        self.expect("=")?;
        let mut choices = vec![self.choice()?];
        while self.skip("|") {
            choices.push(self.choice()?);
        }
        if !self.skip(";") {
            return Err(self
                .expected("`|` or `;`")
                .help("text goes in single quotes, and a rule ends with `;`"));
        }
        choices.retain(|choice| choice.weight > 0.0);
        match choices.is_empty() {
            true => Err(Error::at(&name, "every choice of this rule has weight 0")),
            false => Ok(Rule { name, choices }),
        }
    }

    fn choice(&mut self) -> Result<Choice> {
        let weight = match self.number() {
            Some(weight) => self.expect(":").map(|()| weight)?,
            None => 1.0,
        };
        let items: Vec<Item> = std::iter::from_fn(|| self.item().transpose()).try_collect()?;
        match items.is_empty() {
            true => Err(self.expected("a name, or text in single quotes")),
            false => Ok(Choice { weight, items }),
        }
    }

    fn item(&mut self) -> Result<Option<Item>> {
        let quoted = |it: &Span| Some(it.text().strip_prefix('\'')?.strip_suffix('\'')?.to_owned());
        if let Some(text) = self.take(quoted) {
            return Ok(Some(Item::Text(text)));
        }
        let Some(name) = self.name() else {
            return Ok(None);
        };
        if name.text() != "uniform" || !self.skip("(") {
            return Ok(Some(Item::Rule(name)));
        }
        let mut bound = |then: &str| {
            let number = self
                .number()
                .ok_or_else(|| self.expected("a number, from 0 up"))?;
            self.expect(then).map(|()| number)
        };
        match (bound(",")?, bound(")")?) {
            (low, high) if low <= high => Ok(Some(Item::Uniform(low, high))),
            _ => Err(Error::at(&name, "the lower bound comes first")),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    fn sentences(text: &str, count: usize) -> Result<Vec<String>> {
        let grammar = Grammar::parse(&Source::new("g", text))?;
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
        (0..count).map(|_| grammar.sentence(&mut rng)).collect()
    }

    #[test]
    fn choices_follow_their_weights_and_numbers_their_range() {
        let drawn = sentences("s = 3: 'a' | uniform(2, 4) | 0: 'b'; // done\r\n", 4000).unwrap();
        let numbers = drawn
            .iter()
            .filter_map(|it| it.parse::<f64>().ok())
            .collect_vec();
        assert!((900..1100).contains(&numbers.len()) && !drawn.contains(&"b".to_owned()));
        assert!(numbers.iter().all(|it| (2.0..=4.0).contains(it)));
        assert!((numbers.iter().sum::<f64>() / numbers.len() as f64 - 3.0).abs() < 0.06);
    }

    #[test]
    fn long_sentences_are_drawn_again() {
        let drawn = sentences("s = 9: s s | 'x';", 5000).unwrap();
        assert!(drawn.iter().all(|it| it.split(' ').count() <= 20));
        let drawn = sentences("s = 20: 'x' s | 'x';", 500).unwrap();
        assert_eq!(drawn.iter().map(|it| it.split(' ').count()).max(), Some(20));
    }

    #[test]
    fn faults_are_located() {
        let faults = [
            ("", "g:1: expected the name"),
            ("s = t;\nt = 'x' t;", "g:2: the rule `t` never ends"),
            ("s = s | 0: 'x';", "g:1: the rule `s` never ends"),
            ("s = 1e30: s | 'x';", "g:1: 2000 tries"),
            ("s = 'a';\ns = 'b';", "g:2: this rule is defined twice"),
            (
                "s =\n tim;\ntime = 'x';",
                "g:2: there is no rule `tim` (did you mean",
            ),
            ("s = 'a'\nt = 'b';", "g:2: expected `|` or `;`"),
            ("s = 'a;", "g:1: expected a name, or text"),
            ("s = -1: 'a';", "g:1: expected a name, or text"),
            ("s = 0: 'a';", "g:1: every choice"),
            ("s = uniform(3, 1);", "g:1: the lower bound"),
        ];
        for (text, expected) in faults {
            let error = sentences(text, 1).unwrap_err().to_string();
            assert!(error.starts_with(expected), "{text}: {error}");
        }
    }
}
