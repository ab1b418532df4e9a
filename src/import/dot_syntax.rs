//! The statements of a DOT file.
//!
//! Subgraphs only group statements here, and defaults such as `node [shape=circle]` are skipped.

use std::borrow::Cow;
use std::sync::LazyLock;

use nom::branch::alt;
use nom::bytes::complete::{is_not, tag, tag_no_case, take, take_till, take_until, take_while1};
use nom::character::complete::{char, one_of};
use nom::combinator::{opt, recognize};
use nom::multi::{many0, many0_count, separated_list1};
use nom::sequence::{delimited, preceded, separated_pair, terminated};
use nom::{IResult, Parser};
use regex::{Captures, Regex};

use super::text::Text;
use crate::diagnostic::Result;

/// A node, a run of edges, or attributes of the graph. All texts are as written, less quotes.
pub(super) struct Statement<'a> {
    /// None for the graph, one for a node, and more for edges.
    pub nodes: Vec<&'a str>,
    attributes: Vec<(&'a str, &'a str)>,
}

impl<'a> Statement<'a> {
    pub fn attribute(&self, name: &str) -> Option<&'a str> {
        let found = self
            .attributes
            .iter()
            .rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|&(_, value)| value)
    }
}

type Parsed<'a, T> = IResult<&'a str, T, ()>;

pub(super) fn statements(text: Text<'_>) -> Result<Vec<Statement<'_>>> {
    let unexpected = |rest: &str, expected: &str| match blank(rest)
        .map_or(rest, |(rest, _)| rest)
        .lines()
        .next()
    {
        Some(line) => text.error(line, format!("expected {expected}")),
        None => text.ends_early(expected),
    };
    let mut opening = (
        blank,
        opt(word("strict")),
        word("digraph"),
        opt(identifier),
        sign('{'),
    );
    let (mut rest, _) = opening
        .parse(text.whole())
        .map_err(|_| unexpected(text.whole(), "`digraph {`"))?;
    let (mut found, mut depth) = (Vec::new(), 1_usize);
    while depth > 0 {
        if let Ok((after, _)) = sign(';').parse(rest) {
            rest = after;
        } else if let Ok((after, _)) = sign('}').parse(rest) {
            (rest, depth) = (after, depth - 1);
        } else if let Ok((after, _)) =
            (opt((word("subgraph"), opt(identifier))), sign('{')).parse(rest)
        {
            (rest, depth) = (after, depth + 1);
        } else {
            let (after, next) =
                statement(rest).map_err(|_| unexpected(rest, "a node, an edge or `}`"))?;
            found.extend(next);
            rest = after;
        }
    }
    match rest.is_empty() {
        true => Ok(found),
        false => Err(unexpected(rest, "nothing after the graph")),
    }
}

fn statement(input: &str) -> Parsed<'_, Option<Statement<'_>>> {
    if let Ok((rest, attribute)) = attribute(input) {
        return Ok((
            rest,
            Some(Statement {
                nodes: Vec::new(),
                attributes: vec![attribute],
            }),
        ));
    }
    let list = delimited(
        sign('['),
        many0(terminated(attribute, opt((one_of(",;"), blank)))),
        sign(']'),
    );
    let (rest, (mut nodes, lists)) =
        (separated_list1((tag("->"), blank), identifier), many0(list)).parse(input)?;
    let is = |keyword: &str| !input.starts_with('"') && nodes[0].eq_ignore_ascii_case(keyword);
    if is("node") || is("edge") {
        return Ok((rest, None));
    } else if is("graph") {
        nodes.clear();
    }
    Ok((
        rest,
        Some(Statement {
            nodes,
            attributes: lists.concat(),
        }),
    ))
}

fn attribute(input: &str) -> Parsed<'_, (&str, &str)> {
    // AALpy can leave `2e-04` unquoted, which Graphviz would split.
    let bare = terminated(is_not(" \t\r\n,;[]{}\""), blank);
    separated_pair(identifier, sign('='), alt((quoted, bare))).parse(input)
}

fn identifier(input: &str) -> Parsed<'_, &str> {
    let letters = take_while1(|c: char| c.is_alphanumeric() || c == '_' || c == '.');
    alt((
        quoted,
        terminated(recognize((opt(char('-')), letters)), blank),
    ))
    .parse(input)
}

fn quoted(input: &str) -> Parsed<'_, &str> {
    let inside = recognize(many0_count(alt((
        is_not("\"\\"),
        preceded(char('\\'), take(1_u8)),
    ))));
    delimited(char('"'), inside, sign('"')).parse(input)
}

fn word<'a>(word: &'static str) -> impl Parser<&'a str, Output = &'a str, Error = ()> {
    terminated(tag_no_case(word), blank)
}

fn sign<'a>(sign: char) -> impl Parser<&'a str, Output = char, Error = ()> {
    terminated(char(sign), blank)
}

fn blank(input: &str) -> Parsed<'_, usize> {
    let line_comment = preceded(
        alt((tag("//"), tag("#"))),
        take_till(|c| c == '\n' || c == '\r'),
    );
    let block_comment = delimited(tag("/*"), take_until("*/"), tag("*/"));
    many0_count(alt((
        take_while1(char::is_whitespace),
        line_comment,
        block_comment,
    )))
    .parse(input)
}

/// The text that Graphviz draws for a string.
pub(super) fn unescape(written: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\\(["\\])|\\\r?\n|&#(\d+);|&(\w+);"#).expect("the pattern is fixed")
    });
    ESCAPE.replace_all(written, |found: &Captures| {
        match (found.get(1), found.get(2), found.get(3)) {
            (Some(escaped), ..) => escaped.as_str().to_owned(),
            (_, Some(code), _) => {
                let character = code.as_str().parse().ok().and_then(char::from_u32);
                character.map_or_else(|| found[0].to_owned(), String::from)
            }
            (.., Some(name)) => quick_xml::escape::resolve_xml_entity(name.as_str())
                .unwrap_or(&found[0])
                .to_owned(),
            _ => String::new(),
        }
    })
}
