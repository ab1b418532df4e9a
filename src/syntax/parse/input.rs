//! Tokens as nom's input, its error type, and the smallest parsers.

use std::iter::{Copied, Enumerate};
use std::slice;
use std::sync::Arc;

use nom::combinator::{cut, opt};
use nom::error::{ErrorKind, ParseError};
use nom::multi::separated_list1;
use nom::sequence::preceded;
use nom::{IResult, Input, Needed, Parser};

use super::MAX_NESTING;
use super::lexer::{Token, is_keyword, starts_word, unquote};
use crate::diagnostic::{Error, Source, Span};
use crate::syntax::Name;

pub(super) type Parsed<'a, T> = IResult<Tokens<'a>, T, Problem>;

/// A position among the tokens of a source.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    source: &'a Arc<Source>,
    /// From the start of the source, through the mark of the end.
    all: &'a [Token],
    at: u32,
    depth: u32,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a Arc<Source>, all: &'a [Token]) -> Self {
        Self {
            source,
            all,
            at: 0,
            depth: 0,
        }
    }

    /// The text of the next token, which is empty at the end.
    pub fn peek(self) -> &'a str {
        let Token { start, end } = self.all[self.at as usize];
        &self.source.text[start as usize..end as usize]
    }

    /// The position so many tokens on, or the end.
    pub fn skip(self, count: usize) -> Self {
        let at = (self.at as usize + count).min(self.all.len() - 1) as u32;
        Self { at, ..self }
    }

    /// The span of the next token.
    pub fn span(self) -> Span {
        self.span_to(self.skip(1))
    }

    /// The span from here to the last token before `rest`.
    pub fn span_to(self, rest: Self) -> Span {
        let last = rest.at.saturating_sub(1).max(self.at);
        Span::new(
            self.source,
            self.all[self.at as usize].start,
            self.all[last as usize].end,
        )
    }

    /// Goes one level deeper, within the limit that keeps recursion on the stack.
    pub fn deeper(self) -> Result<Self, nom::Err<Problem>> {
        if self.depth as usize >= MAX_NESTING {
            return Err(too_deep(&self.span()));
        }
        Ok(Self {
            depth: self.depth + 1,
            ..self
        })
    }

    /// This position, at the level of `outer`.
    pub fn back_in(self, outer: Self) -> Self {
        Self {
            depth: outer.depth,
            ..self
        }
    }

    /// The next token is not `what`, but another parser may take it.
    pub fn expected(self, what: &'static str) -> nom::Err<Problem> {
        nom::Err::Error(Problem::Expected { at: self.at, what })
    }

    fn ahead(self) -> &'a [Token] {
        &self.all[self.at as usize..self.all.len() - 1]
    }
}

impl<'a> Input for Tokens<'a> {
    type Item = Token;
    type Iter = Copied<slice::Iter<'a, Token>>;
    type IterIndices = Enumerate<Self::Iter>;

    fn input_len(&self) -> usize {
        self.ahead().len()
    }

    fn take(&self, count: usize) -> Self {
        Self {
            all: &self.all[..=self.at as usize + count],
            ..*self
        }
    }

    fn take_from(&self, count: usize) -> Self {
        self.skip(count)
    }

    fn take_split(&self, count: usize) -> (Self, Self) {
        (self.skip(count), self.take(count))
    }

    fn position<P: Fn(Token) -> bool>(&self, predicate: P) -> Option<usize> {
        self.iter_elements().position(predicate)
    }

    fn iter_elements(&self) -> Self::Iter {
        self.ahead().iter().copied()
    }

    fn iter_indices(&self) -> Self::IterIndices {
        self.iter_elements().enumerate()
    }

    fn slice_index(&self, count: usize) -> Result<usize, Needed> {
        (count <= self.input_len())
            .then_some(count)
            .ok_or(Needed::Unknown)
    }
}

/// Why a parser stopped.
#[derive(Debug)]
pub(super) enum Problem {
    /// Cheap to make, since optional parts raise it all the time.
    Expected {
        at: u32,
        what: &'static str,
    },
    /// Valid PRISM or Storm that we do not check, named in the plural.
    Unsupported {
        at: u32,
        feature: &'static str,
    },
    Explained(Error),
}

impl<'a> ParseError<Tokens<'a>> for Problem {
    fn from_error_kind(input: Tokens<'a>, _: ErrorKind) -> Self {
        Self::Expected {
            at: input.at,
            what: "something else",
        }
    }

    fn append(_: Tokens<'a>, _: ErrorKind, inner: Self) -> Self {
        inner
    }
}

impl Problem {
    /// The error for the user. `start` is the start of the source.
    pub fn explain(self, start: Tokens<'_>) -> Error {
        match self {
            Self::Explained(error) => error,
            Self::Unsupported { at, feature } => {
                crate::syntax::unsupported(feature, &start.skip(at as usize).span())
            }
            Self::Expected { at, what } => mismatch(start, at as usize, what),
        }
    }
}

fn mismatch(start: Tokens<'_>, at: usize, what: &str) -> Error {
    let (before, here) = (start.skip(at.saturating_sub(1)), start.skip(at));
    let wanted = if what.contains(' ') {
        what.to_owned()
    } else {
        format!("`{what}`")
    };
    let found = here.peek();
    if found.is_empty() {
        return Error::at(
            &before.span(),
            format!("expected {wanted}, but the text ends here"),
        );
    }
    // A missing `;` belongs to the line before.
    if what == ";" && before.span().line() != here.span().line() {
        return Error::at(&before.span(), "expected `;` after this");
    }
    let shown: String = found.chars().take(40).collect();
    let error = Error::at(&here.span(), format!("expected {wanted}, found `{shown}`"));
    match (before.peek(), found) {
        ("&", "&") | ("|", "|") | ("=", "=") => error.help(format!("write a single `{found}`")),
        (_, "!") if what == "an expression" => error.help("put the negation in parentheses"),
        (_, "'") => error.help("an update is written `(x'=value)`, in parentheses"),
        _ if what == "a name" && is_keyword(found) => {
            error.help(format!("`{found}` is a keyword of the PRISM language"))
        }
        _ => error,
    }
}

/// An error that ends the parse.
pub(super) fn fail(error: Error) -> nom::Err<Problem> {
    nom::Err::Failure(Problem::Explained(error))
}

pub(super) fn unsupported(input: Tokens<'_>, feature: &'static str) -> nom::Err<Problem> {
    nom::Err::Failure(Problem::Unsupported {
        at: input.at,
        feature,
    })
}

pub(super) fn too_deep(span: &Span) -> nom::Err<Problem> {
    fail(Error::at(
        span,
        format!("this is nested deeper than the limit of {MAX_NESTING} levels"),
    ))
}

/// Exactly this keyword or symbol.
pub(super) fn token<'a>(text: &'static str) -> impl Fn(Tokens<'a>) -> Parsed<'a, ()> + Copy {
    move |input| {
        if input.peek() == text {
            Ok((input.skip(1), ()))
        } else {
            Err(input.expected(text))
        }
    }
}

/// A token that `meaning` knows.
pub(super) fn one<'a, T>(
    what: &'static str,
    meaning: impl Fn(&'a str) -> Option<T>,
) -> impl Fn(Tokens<'a>) -> Parsed<'a, T> {
    move |input| match meaning(input.peek()) {
        Some(value) => Ok((input.skip(1), value)),
        None => Err(input.expected(what)),
    }
}

pub(super) fn end(input: Tokens<'_>) -> Parsed<'_, ()> {
    one("the end", |text| text.is_empty().then_some(()))(input)
}

pub(super) fn is_name(token: &str) -> bool {
    token.starts_with(starts_word) && !is_keyword(token)
}

pub(super) fn is_quoted(token: &str) -> bool {
    token.starts_with('"')
}

pub(super) fn name(input: Tokens<'_>) -> Parsed<'_, Name> {
    located(input, "a name", |text| {
        is_name(text).then(|| text.to_owned())
    })
}

pub(super) fn quoted(input: Tokens<'_>) -> Parsed<'_, Name> {
    located(input, "a name in double quotes", |text| {
        is_quoted(text).then(|| unquote(text))
    })
}

pub(super) fn located<'a>(
    input: Tokens<'a>,
    what: &'static str,
    meaning: impl Fn(&'a str) -> Option<String>,
) -> Parsed<'a, Name> {
    let (rest, text) = one(what, meaning)(input)?;
    Ok((
        rest,
        Name {
            text,
            span: input.span(),
        },
    ))
}

/// `parser` if `text` comes next, and otherwise nothing.
pub(super) fn after<'a, T>(
    text: &'static str,
    parser: impl Parser<Tokens<'a>, Output = T, Error = Problem>,
) -> impl Parser<Tokens<'a>, Output = Option<T>, Error = Problem> {
    opt(preceded(token(text), cut(parser)))
}

/// One or more of `item`, with `separator` between them.
pub(super) fn list<'a, T>(
    separator: &'static str,
    item: impl Parser<Tokens<'a>, Output = T, Error = Problem>,
) -> impl Parser<Tokens<'a>, Output = Vec<T>, Error = Problem> {
    separated_list1(token(separator), cut(item)).map(|mut items| {
        // A large model has a few of these lists a command, mostly of one item.
        items.shrink_to_fit();
        items
    })
}
