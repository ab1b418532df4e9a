//! Cuts a text into words, numbers, quoted names and symbols.

use std::sync::Arc;

use nom::branch::alt;
use nom::bytes::complete::{tag, take_till, take_until, take_while, take_while1};
use nom::character::complete::{char, digit0, digit1, none_of, one_of};
use nom::combinator::{opt, recognize};
use nom::multi::many0_count;
use nom::{IResult, Parser};

use crate::diagnostic::{Error, Result, Source, Span};

/// Where a token lies in its source. Its first character tells its class.
#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub start: u32,
    pub end: u32,
}

type Lexed<'a> = IResult<&'a str, &'a str, ()>;

/// Whether PRISM reserves this word.
#[rustfmt::skip]
pub fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "A" | "C" | "E" | "F" | "G" | "I" | "P" | "R" | "S" | "U" | "W" | "X"
            | "Pmin" | "Pmax" | "Pminmin" | "Pminmax" | "Pmaxmin" | "Pmaxmax"
            | "Rmin" | "Rmax" | "Rminmin" | "Rminmax" | "Rmaxmin" | "Rmaxmax"
            | "min" | "max" | "minmin" | "minmax" | "maxmin" | "maxmax"
            | "bool" | "int" | "double" | "clock" | "true" | "false"
            | "const" | "rate" | "prob" | "formula" | "label" | "global" | "func" | "filter"
            | "dtmc" | "mdp" | "ctmc" | "probabilistic" | "nondeterministic" | "stochastic"
            | "pta" | "pomdp" | "popta"
            | "module" | "endmodule" | "rewards" | "endrewards" | "init" | "endinit"
            | "system" | "endsystem" | "invariant" | "endinvariant"
            | "observable" | "observables" | "endobservables"
    )
}

/// Whether a variable, constant, formula, module or action may have this name.
pub fn is_identifier(text: &str) -> bool {
    text.starts_with(starts_word) && text.chars().all(continues_word) && !is_keyword(text)
}

pub(super) fn starts_word(letter: char) -> bool {
    letter.is_ascii_alphabetic() || letter == '_'
}

fn continues_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// The tokens of `source`, and an empty one that marks the end.
pub(super) fn tokenize(source: &Arc<Source>) -> Result<Vec<Token>> {
    let text = source.text.as_str();
    let length = u32::try_from(text.len()).map_err(|_| {
        Error::new("the text is longer than the limit of 4 GB").in_file(&source.name)
    })?;
    let offset = |rest: &str| length - rest.len() as u32;
    let mut tokens: Vec<Token> = Vec::new();
    let mut rest = after_blanks(text);
    while let Some(first) = rest.chars().next() {
        let start = offset(rest);
        let Ok((after, _)) = token(rest, first) else {
            let span = Span::new(source, start, start + first.len_utf8() as u32);
            return Err(stray(&span, first));
        };
        let end = offset(after);
        tokens.push(Token { start, end });
        rest = after_blanks(after);
    }
    let end = tokens.last().map_or(0, |last| last.end);
    tokens.push(Token { start: end, end });
    Ok(tokens)
}

fn after_blanks(mut text: &str) -> &str {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match comment(text) {
            Ok((rest, _)) => text = rest,
            Err(_) => return text,
        }
    }
}

fn comment(text: &str) -> Lexed<'_> {
    let to_line_end = (tag("//"), take_till(|c| c == '\n' || c == '\r'));
    let block = (tag("/*"), take_until("*/"), tag("*/"));
    alt((recognize(to_line_end), recognize(block))).parse(text)
}

fn token(text: &str, first: char) -> Lexed<'_> {
    match first {
        '0'..='9' => number(text),
        '.' => alt((tag(".."), number)).parse(text),
        '"' => quoted(text),
        '<' => alt((tag("<=>"), tag("<="), tag("<<"), tag("<"))).parse(text),
        '>' | '!' => recognize((char(first), opt(char('=')))).parse(text),
        '=' | '-' => recognize((char(first), opt(char('>')))).parse(text),
        _ if starts_word(first) => take_while(continues_word)(text),
        _ => recognize(one_of("()[]{}:;,'&|+*/^?")).parse(text),
    }
}

fn number(text: &str) -> Lexed<'_> {
    let digits = alt((recognize((digit0, char('.'), digit1)), digit1));
    let exponent = (one_of("eE"), opt(one_of("+-")), digit1);
    recognize((digits, opt(exponent))).parse(text)
}

fn quoted(text: &str) -> Lexed<'_> {
    let plain = take_while1(|c| !matches!(c, '"' | '\\' | '\n' | '\r'));
    let escaped = recognize((char('\\'), none_of("\n\r")));
    recognize((char('"'), many0_count(alt((plain, escaped))), char('"'))).parse(text)
}

/// The text inside a quoted token. Only `\"` and `\\` are escapes: other backslashes stay.
pub(super) fn unquote(token: &str) -> String {
    let mut letters = token[1..token.len() - 1].chars().peekable();
    std::iter::from_fn(|| {
        let letter = letters.next()?;
        let escaped = letters.next_if(|next| letter == '\\' && matches!(next, '"' | '\\'));
        Some(escaped.unwrap_or(letter))
    })
    .collect()
}

fn stray(span: &Span, letter: char) -> Error {
    if letter == '"' {
        return Error::at(span, "this quote is not closed on its line");
    }
    let error = Error::at(span, format!("unexpected character {letter:?}"));
    match letter {
        '“' | '”' | '„' | '‘' | '’' | '′' => {
            error.help("use the plain quotes \" and '")
        }
        '#' => error.help("comments start with `//`; a .pp file must go through prismpp first"),
        '%' => error.help("the remainder is `mod(a, b)`"),
        '.' => error.help("a decimal point needs a digit after it"),
        '\0' => error.help("this does not look like a text file"),
        _ => error,
    }
}
