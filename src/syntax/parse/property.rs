//! Property files, and the operators that only properties have.

use nom::Parser;
use nom::combinator::opt;
use nom::multi::{many0, many0_count};
use nom::sequence::{delimited, separated_pair, terminated};

use super::conditional::conditional;
use super::expression::{Context, expression, node, plain, whole};
use super::input::{
    Parsed, Problem, Tokens, after, fail, is_name, is_quoted, one, quoted, token, unsupported,
};
use super::program::{constant, formula, kind, label};
use crate::diagnostic::Error;
use crate::syntax::expression::Precedence;
use crate::syntax::{
    BinaryOp, Expr, ExprKind, Filter, FilterOp, Optimum, Property, PropertyFile, Quantity, Query,
    RewardName, RewardQuery, Temporal, TemporalOp, Threshold, TimeBound, Value,
};

const GAMES: &str = "the operators of games and interval models";
pub(super) const OTHER_FUNCTIONS: &str =
    "functions other than min, max, floor, ceil, round, pow, mod and log";

pub(super) fn property_file(mut input: Tokens<'_>) -> Parsed<'_, PropertyFile> {
    let mut file = PropertyFile::default();
    loop {
        (input, ()) = match input.peek() {
            "" => return Ok((input, file)),
            "const" | "rate" | "prob" => constant.map(|it| file.constants.push(it)).parse(input),
            "formula" => formula.map(|it| file.formulas.push(it)).parse(input),
            "label" => label.map(|it| file.labels.push(it)).parse(input),
            word if kind(word).is_some() || matches!(word, "module" | "global") => {
                let error = Error::at(
                    &input.span(),
                    "this looks like a model, not like properties",
                );
                Err(fail(error))
            }
            _ => property.map(|it| file.properties.push(it)).parse(input),
        }?;
    }
}

fn property(input: Tokens<'_>) -> Parsed<'_, Property> {
    let name = opt(terminated(quoted, token(":")).map(|name| name.text));
    let expr = |input| whole(input, Context::State);
    (name, expr, many0_count(token(";")))
        .map(|(name, expr, _)| Property { name, expr })
        .parse(input)
}

/// A path formula.
pub(super) fn path(input: Tokens<'_>) -> Parsed<'_, Expr> {
    unary_path(input).and_then(|(rest, left)| binary_path(input, left, rest))
}

#[inline(never)]
fn binary_path<'a>(input: Tokens<'a>, left: Expr, rest: Tokens<'a>) -> Parsed<'a, Expr> {
    if !is_binary_temporal(rest) {
        return Ok((rest, left));
    }
    let (rest, whole) = temporal(input, Some(left), rest)?;
    if is_binary_temporal(rest) {
        return Err(needs_parentheses(rest));
    }
    Ok((rest, whole))
}

fn is_binary_temporal(input: Tokens<'_>) -> bool {
    matches!(input.peek(), "U" | "W" | "R")
}

#[inline(never)]
fn needs_parentheses(input: Tokens<'_>) -> nom::Err<Problem> {
    let error = Error::at(
        &input.span(),
        format!("`{}` needs parentheses here", input.peek()),
    );
    fail(error.help("write `a U (b U c)` or `(a U b) U c`"))
}

fn unary_path(input: Tokens<'_>) -> Parsed<'_, Expr> {
    match input.peek() {
        "X" | "F" | "G" => temporal(input, None, input),
        _ => conditional(input, Context::Path),
    }
}

/// The operator at `input`, with its bounds and its right operand.
#[inline(never)]
fn temporal<'a>(start: Tokens<'a>, left: Option<Expr>, input: Tokens<'a>) -> Parsed<'a, Expr> {
    let (rest, mut temporal) = temporal_head(input, left)?;
    let (rest, right) = unary_path(rest.deeper()?)?;
    temporal.right = right;
    node(start, rest.back_in(input), ExprKind::Temporal(temporal))
}

/// All of a temporal operator but its right operand, which is `true` for now.
#[inline(never)]
fn temporal_head(input: Tokens<'_>, left: Option<Expr>) -> Parsed<'_, Box<Temporal>> {
    let (input, op) = one("a temporal operator", TemporalOp::spelled)(input)?;
    let strict = matches!(input.peek(), "<" | ">");
    let bound = |value| Some(TimeBound { value, strict });
    let value = |input| expression(input, Context::Bound);
    let (rest, (lower, upper)) = match input.peek() {
        "<" | "<=" => value.map(|to| (None, bound(to))).parse(input.skip(1))?,
        ">" | ">=" => value.map(|from| (bound(from), None)).parse(input.skip(1))?,
        "=" => value
            .map(|at| (bound(at.clone()), bound(at)))
            .parse(input.skip(1))?,
        "[" => terminated(separated_pair(plain, token(","), plain), token("]"))
            .map(|(from, to)| (bound(from), bound(to)))
            .parse(input.skip(1))?,
        "{" | "^" => return Err(unsupported(input, "reward bounds on temporal operators")),
        _ => (input, (None, None)),
    };
    let right = Value::Bool(true).into();
    Ok((
        rest,
        Box::new(Temporal {
            op,
            left,
            right,
            lower,
            upper,
        }),
    ))
}

/// Whether an operator of properties starts here.
pub(super) fn starts(input: Tokens<'_>) -> bool {
    let next = input.skip(1).peek();
    match input.peek() {
        "P" | "Pmin" | "Pmax" | "R" | "Rmin" | "Rmax" | "S" | "E" | "A" | "filter" => true,
        "Smin" | "Smax" => next == "=" && input.skip(2).peek() == "?",
        _ => foreign_feature(input).is_some(),
    }
}

/// What it is that starts here, if PRISM or Storm has it and we do not.
fn foreign_feature(input: Tokens<'_>) -> Option<&'static str> {
    match (input.peek(), input.skip(1).peek(), input.skip(2).peek()) {
        ("multi", "(", _) => Some("multi-objective properties"),
        ("quantile", "(", _) => Some("quantiles"),
        (name, "(", _) if is_name(name) => Some(OTHER_FUNCTIONS),
        ("<<", ..) | ("[", "[", _) => Some(GAMES),
        ("Pminmin" | "Pminmax" | "Pmaxmin" | "Pmaxmax", ..) => Some(GAMES),
        ("Rminmin" | "Rminmax" | "Rmaxmin" | "Rmaxmax", ..) => Some(GAMES),
        ("T" | "Tmin" | "Tmax" | "LRA" | "LRAmin" | "LRAmax", "=", "?") => {
            Some("Storm's operators T and LRA")
        }
        _ => None,
    }
}

/// `P`, `R`, `S`, `E`, `A` or `filter`. One that we do not support is kept as text.
#[inline(never)]
pub(super) fn operator(outer: Tokens<'_>) -> Parsed<'_, Expr> {
    // These take more stack than a parenthesis does, so they count as two levels.
    let input = outer.deeper()?;
    let parsed = match foreign_feature(input) {
        Some(feature) => Err(unsupported(input, feature)),
        None if input.peek() == "filter" => filter(input),
        None => query(input),
    };
    match parsed {
        Err(nom::Err::Failure(Problem::Unsupported { feature, .. })) => skipped(outer, feature),
        parsed => parsed.map(|(rest, expr)| (rest.back_in(outer), expr)),
    }
}

/// Goes past the bracket that closes the operator at `start`.
#[inline(never)]
fn skipped<'a>(start: Tokens<'a>, feature: &'static str) -> Parsed<'a, Expr> {
    let mut rest = start;
    if matches!(start.peek(), "<<" | "[") {
        while !matches!(rest.peek(), ">" | "]" | "") {
            rest = rest.skip(1);
        }
        rest = rest.skip(2);
    }
    let (open, close) = match rest.peek() {
        "filter" | "(" => ("(", ")"),
        word if is_name(word) && rest.skip(1).peek() == "(" => ("(", ")"),
        _ => ("[", "]"),
    };
    let mut unclosed = 0;
    while rest.peek() != close || unclosed != 1 {
        if matches!(rest.peek(), "" | ";") {
            return Err(rest.expected(close));
        }
        unclosed += i64::from(rest.peek() == open) - i64::from(rest.peek() == close);
        rest = rest.skip(1);
    }
    let text = start.span_to(rest.skip(1)).text().into();
    node(start, rest.skip(1), ExprKind::Unsupported { feature, text })
}

#[inline(never)]
fn filter(input: Tokens<'_>) -> Parsed<'_, Expr> {
    let state = |input| expression(input, Context::State);
    let op = one(
        "one of min, max, argmin, argmax, count, sum, avg, first, range, forall, exists, state, \
         print and printall",
        FilterOp::spelled,
    );
    let (rest, op) = delimited(token("("), op, token(",")).parse(input.skip(1))?;
    let (rest, value) = state(rest)?;
    let (rest, states) = after(",", state).parse(rest)?;
    let filter = Box::new(Filter { op, value, states });
    node(input, token(")")(rest)?.0, ExprKind::Filter(filter))
}

/// What stands before the bracket of a query.
struct Head {
    rewards: RewardName,
    optimum: Option<Optimum>,
    threshold: Option<Threshold>,
}

#[inline(never)]
fn query(input: Tokens<'_>) -> Parsed<'_, Expr> {
    let (rest, head) = head(input)?;
    let Head {
        rewards,
        optimum,
        threshold,
    } = *head;
    let (rest, quantity) = quantity(input.peek(), rewards, token("[")(rest)?.0)?;
    query_tail(
        input,
        rest,
        Box::new(Query {
            quantity,
            optimum,
            threshold,
        }),
    )
}

#[inline(never)]
fn head(input: Tokens<'_>) -> Parsed<'_, Box<Head>> {
    let (letter, suffix) = input.peek().split_at(1);
    let mut rest = input.skip(1);
    let mut head = Box::new(Head {
        rewards: RewardName::First,
        optimum: Optimum::spelled(suffix),
        threshold: None,
    });
    if matches!(letter, "E" | "A") {
        return Ok((rest, head));
    }
    if rest.peek() == "(" {
        return Err(unsupported(
            rest,
            "operators with a modifier in parentheses",
        ));
    }
    if letter == "R" && rest.peek() == "{" {
        (rest, head.rewards) = terminated(reward_name, token("}")).parse(rest.skip(1))?;
        if rest.peek() == "/" {
            return Err(unsupported(rest, "ratios of rewards"));
        }
    }
    if head.optimum.is_none() {
        (rest, head.optimum) = opt(one("min or max", Optimum::spelled)).parse(rest)?;
    }
    if rest.peek().starts_with("min") || rest.peek().starts_with("max") {
        return Err(unsupported(rest, GAMES));
    }
    match BinaryOp::spelled(rest.peek()) {
        Some(comparison) if comparison.precedence() == Precedence::Order => {
            let (rest, value) = plain(rest.skip(1))?;
            head.threshold = Some(Threshold { comparison, value });
            Ok((rest, head))
        }
        Some(BinaryOp::Equal) if rest.skip(1).peek() == "?" => Ok((rest.skip(2), head)),
        _ => Err(rest.expected("`=?`, or a threshold such as `>=0.5`")),
    }
}

fn reward_name(input: Tokens<'_>) -> Parsed<'_, RewardName> {
    if is_quoted(input.peek()) {
        quoted.map(|name| RewardName::Named(name.text)).parse(input)
    } else {
        plain.map(RewardName::Numbered).parse(input)
    }
}

fn quantity<'a>(operator: &str, rewards: RewardName, input: Tokens<'a>) -> Parsed<'a, Quantity> {
    let (context, wrap): (_, fn(Expr) -> Quantity) = match &operator[..1] {
        "P" => (Context::Path, Quantity::Probability),
        "S" => (Context::State, Quantity::LongRun),
        "E" => (Context::Path, Quantity::Exists),
        "A" => (Context::Path, Quantity::ForAll),
        _ => return reward_query(input).map(|(rest, it)| (rest, Quantity::Reward(rewards, it))),
    };
    let (rest, operand) = expression(input, context)?;
    Ok((rest, wrap(operand)))
}

fn reward_query(input: Tokens<'_>) -> Parsed<'_, RewardQuery> {
    match (input.peek(), input.skip(1).peek()) {
        ("C", "<=") => plain.map(RewardQuery::Cumulative).parse(input.skip(2)),
        ("C", _) => Ok((input.skip(1), RewardQuery::Total)),
        ("I", _) => plain
            .map(RewardQuery::Instantaneous)
            .parse(token("=")(input.skip(1))?.0),
        ("S", "]" | "{") => Ok((input.skip(1), RewardQuery::LongRun)),
        _ => path.map(RewardQuery::Until).parse(input),
    }
}

/// The closing bracket, after an optional filter in the older style: `{states}{min}{max}`.
#[inline(never)]
fn query_tail<'a>(start: Tokens<'a>, input: Tokens<'a>, query: Box<Query>) -> Parsed<'a, Expr> {
    let states = terminated(|input| expression(input, Context::State), token("}"));
    let optimum = delimited(token("{"), one("min or max", Optimum::spelled), token("}"));
    let (rest, braces) =
        terminated(after("{", (states, many0(optimum))), token("]")).parse(input)?;
    let is_number = query.threshold.is_none() && !matches!(start.peek(), "E" | "A");
    let (rest, value) = node(start, rest, ExprKind::Query(query))?;
    let Some((states, optima)) = braces else {
        return Ok((rest, value));
    };
    let op = match (
        optima.contains(&Optimum::Min),
        optima.contains(&Optimum::Max),
    ) {
        _ if !is_number => FilterOp::ForAll,
        (true, true) => FilterOp::Range,
        (true, false) => FilterOp::Min,
        (false, true) => FilterOp::Max,
        (false, false) => FilterOp::State,
    };
    let states = Some(states);
    node(
        start,
        rest,
        ExprKind::Filter(Box::new(Filter { op, value, states })),
    )
}
