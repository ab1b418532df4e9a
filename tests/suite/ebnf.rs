//! Reads the grammars in `grammars/`, matches texts against them, and draws texts from them.
//!
//! `grammars/model.ebnf` explains the notation. A grammar without a rule `BLANK` is matched
//! character by character. Rules must not be left-recursive.

use std::collections::{BTreeSet, HashMap};
use std::iter::Peekable;
use std::rc::Rc;

use rand::RngExt;
use rand_xoshiro::Xoshiro256PlusPlus;
use regex::Regex;

/// Past this many nested rules, a drawn text takes the shortest way out.
const DEPTH: usize = 70;

enum Term {
    Text(String),
    Range(char, char),
    /// A rule, and the rule that is its argument.
    Rule(String, Option<String>),
    Sequence(Vec<Term>),
    Choice(Vec<Term>),
    Optional(Box<Term>),
    Repeated(Box<Term>),
    Not(Box<Term>),
}

/// The rules by name, each with the name of its parameter.
pub struct Grammar(HashMap<String, (Option<String>, Term)>);

/// What a rule is read under.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Frame<'a> {
    /// The parameter, and the rule that it stands for.
    binding: Option<(&'a str, &'a str)>,
    /// Whether blanks may stand between its terms.
    is_spaced: bool,
}

impl Grammar {
    /// The rules of some files in `grammars/`, together.
    pub fn read(files: &[&str]) -> Self {
        let token = r#"(?s)\(\*.*?\*\)|"(?:\\.|[^"\\])*"|'[^']*'|\w+|\.\.|\S"#;
        let token = Regex::new(token).unwrap();
        let mut rules = HashMap::new();
        for file in files {
            let path = crate::support::project("grammars").join(file);
            let text = std::fs::read_to_string(path).unwrap();
            let tokens = token.find_iter(&text).map(|found| found.as_str());
            let mut tokens = tokens.filter(|token| !token.starts_with("(*")).peekable();
            while let Some(name) = tokens.next() {
                let parameter = argument(&mut tokens);
                assert_eq!(tokens.next(), Some("="), "after {name}");
                rules.insert(name.to_owned(), (parameter, choice(&mut tokens, ";")));
            }
        }
        Self(rules)
    }

    /// Whether all of `text` is a `rule`.
    pub fn matches(&self, rule: &str, text: &str) -> bool {
        let mut matcher = Matcher {
            grammar: self,
            text,
            known: HashMap::new(),
        };
        let frame = self.top();
        let ends = matcher.rule(rule, None, frame, 0);
        ends.iter()
            .any(|&end| matcher.after_blanks(end, frame) == text.len())
    }

    /// A random text that is a `rule`. Its tokens, if it has any, have spaces between them.
    pub fn sentence(&self, rule: &str, random: &mut Xoshiro256PlusPlus) -> String {
        let start = Term::Rule(rule.to_owned(), None);
        // Drawing ignores `!`, and matching makes up for that.
        let drawn = std::iter::repeat_with(|| {
            let mut text = String::new();
            self.draw(&start, self.top(), 0, random, &mut text);
            text
        });
        drawn
            .take(1000)
            .find(|text| self.matches(rule, text))
            .expect("the rule has sentences")
    }

    fn top(&self) -> Frame<'_> {
        Frame {
            binding: None,
            is_spaced: self.0.contains_key("BLANK"),
        }
    }

    fn enter<'a>(
        &'a self,
        name: &'a str,
        argument: Option<&'a str>,
        outer: Frame<'a>,
    ) -> (&'a Term, Frame<'a>) {
        let resolve = |name| {
            outer
                .binding
                .filter(|it| it.0 == name)
                .map_or(name, |it| it.1)
        };
        let name = resolve(name);
        let (parameter, term) = self.0.get(name).unwrap_or_else(|| panic!("no rule {name}"));
        let binding = parameter.as_deref().zip(argument.map(resolve));
        (
            term,
            Frame {
                binding,
                is_spaced: outer.is_spaced && name.contains(char::is_lowercase),
            },
        )
    }

    fn draw(
        &self,
        term: &Term,
        frame: Frame<'_>,
        depth: usize,
        random: &mut Xoshiro256PlusPlus,
        text: &mut String,
    ) {
        // An expression passes a dozen repetitions, so each must be rare for it to end.
        let chance = match frame {
            _ if depth > DEPTH => 0.0,
            Frame {
                binding: Some(_), ..
            } => 0.05,
            _ if depth <= 1 => 0.75,
            _ => 0.45,
        };
        match term {
            Term::Text(fixed) => {
                text.extend([fixed.as_str(), if frame.is_spaced { " " } else { "" }])
            }
            Term::Range(low, high) => {
                let ordinary = (*low).max(' ')..=(*high).min('~');
                let is_odd = ordinary.is_empty() || random.random_bool(0.05);
                text.push(random.random_range(if is_odd { *low..=*high } else { ordinary }));
            }
            Term::Rule(name, argument) => {
                let (term, inner) = self.enter(name, argument.as_deref(), frame);
                self.draw(term, inner, depth + 1, random, text);
                text.extend((frame.is_spaced && !inner.is_spaced).then_some(' '));
            }
            Term::Sequence(terms) => terms
                .iter()
                .for_each(|it| self.draw(it, frame, depth, random, text)),
            Term::Choice(terms) => {
                // Grammars list a choice that ends soon first, or one that ends by chance.
                let pick = if depth > DEPTH && random.random_bool(0.8) {
                    0
                } else {
                    random.random_range(0..terms.len())
                };
                self.draw(&terms[pick], frame, depth, random, text);
            }
            Term::Optional(_) | Term::Repeated(_) if !random.random_bool(chance) => {}
            Term::Optional(inner) => self.draw(inner, frame, depth, random, text),
            Term::Repeated(inner) => {
                self.draw(inner, frame, depth, random, text);
                self.draw(term, frame, depth, random, text);
            }
            Term::Not(_) => {}
        }
    }
}

fn argument<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Option<String> {
    tokens.next_if_eq(&"<")?;
    let name = tokens.next().map(str::to_owned);
    assert_eq!(tokens.next(), Some(">"));
    name
}

fn choice<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>, close: &str) -> Term {
    let (mut choices, mut sequence) = (Vec::new(), Vec::new());
    while tokens.next_if_eq(&close).is_none() {
        match tokens.next_if_eq(&"|") {
            Some(_) => choices.push(Term::Sequence(std::mem::take(&mut sequence))),
            None => sequence.push(term(tokens)),
        }
    }
    choices.push(Term::Sequence(sequence));
    Term::Choice(choices)
}

fn term<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Term {
    let first_letter = |token| literal(token).chars().next().unwrap();
    match tokens.next().expect("the last rule is complete") {
        "(" => choice(tokens, ")"),
        "[" => Term::Optional(Box::new(choice(tokens, "]"))),
        "{" => Term::Repeated(Box::new(choice(tokens, "}"))),
        "!" => Term::Not(Box::new(term(tokens))),
        token if token.starts_with(['"', '\'']) => match tokens.next_if_eq(&"..") {
            Some(_) => Term::Range(first_letter(token), first_letter(tokens.next().unwrap())),
            None => Term::Text(literal(token)),
        },
        name => {
            assert!(name.starts_with(char::is_alphabetic), "unexpected {name}");
            Term::Rule(name.to_owned(), argument(tokens))
        }
    }
}

/// The text in quotes. Within double quotes, escapes are as in Rust.
fn literal(token: &str) -> String {
    let inside = &token[1..token.len() - 1];
    if token.starts_with('\'') || !inside.contains('\\') {
        return inside.to_owned();
    }
    let escape = Regex::new(r"\\u\{(\w+)\}|\\(.)").unwrap();
    let meaning = |found: &regex::Captures<'_>| match found.get(2).map(|it| it.as_str()) {
        Some("n") => "\n".to_owned(),
        Some("r") => "\r".to_owned(),
        Some("t") => "\t".to_owned(),
        Some(other) => other.to_owned(),
        None => char::from_u32(u32::from_str_radix(&found[1], 16).unwrap())
            .unwrap()
            .to_string(),
    };
    escape.replace_all(inside, meaning).into_owned()
}

/// Every position at which a term can end.
type Ends = BTreeSet<usize>;

struct Matcher<'a> {
    grammar: &'a Grammar,
    text: &'a str,
    known: HashMap<(*const Term, Frame<'a>, usize), Rc<Ends>>,
}

impl<'a> Matcher<'a> {
    fn rule(
        &mut self,
        name: &'a str,
        argument: Option<&'a str>,
        outer: Frame<'a>,
        at: usize,
    ) -> Rc<Ends> {
        let (term, frame) = self.grammar.enter(name, argument, outer);
        let at = self.after_blanks(at, outer);
        let key = (std::ptr::from_ref(term), frame, at);
        if !self.known.contains_key(&key) {
            let ends = Rc::new(self.ends(term, frame, at));
            self.known.insert(key, ends);
        }
        Rc::clone(&self.known[&key])
    }

    fn after_blanks(&mut self, mut at: usize, frame: Frame<'a>) -> usize {
        let inside = Frame {
            binding: None,
            is_spaced: false,
        };
        while frame.is_spaced
            && let Some(&end) = self.rule("BLANK", None, inside, at).last()
        {
            at = end;
        }
        at
    }

    fn ends(&mut self, term: &'a Term, frame: Frame<'a>, at: usize) -> Ends {
        let in_word = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        match term {
            Term::Text(fixed) => {
                let at = self.after_blanks(at, frame);
                let splits_word = |rest: &&str| {
                    frame.is_spaced && fixed.ends_with(in_word) && rest.starts_with(in_word)
                };
                let rest = self.text[at..]
                    .strip_prefix(fixed)
                    .filter(|rest| !splits_word(rest));
                rest.map(|_| at + fixed.len()).into_iter().collect()
            }
            Term::Range(low, high) => {
                let letter = self.text[at..]
                    .chars()
                    .next()
                    .filter(|it| (low..=high).contains(&it));
                letter.map(|it| at + it.len_utf8()).into_iter().collect()
            }
            Term::Rule(name, argument) => {
                Ends::clone(&self.rule(name, argument.as_deref(), frame, at))
            }
            Term::Sequence(terms) => terms.iter().fold(Ends::from([at]), |starts, term| {
                starts
                    .into_iter()
                    .flat_map(|start| self.ends(term, frame, start))
                    .collect()
            }),
            Term::Choice(terms) => terms
                .iter()
                .flat_map(|term| self.ends(term, frame, at))
                .collect(),
            Term::Optional(term) => self.ends(term, frame, at).into_iter().chain([at]).collect(),
            Term::Repeated(term) => {
                let (mut ends, mut pending) = (Ends::from([at]), vec![at]);
                while let Some(start) = pending.pop() {
                    pending.extend(
                        self.ends(term, frame, start)
                            .into_iter()
                            .filter(|&end| ends.insert(end)),
                    );
                }
                ends
            }
            Term::Not(term) => self
                .ends(term, frame, at)
                .is_empty()
                .then_some(at)
                .into_iter()
                .collect(),
        }
    }
}
