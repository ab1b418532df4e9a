//! Expressions, by precedence climbing.
//!
//! The functions that recurse are kept small, as a deep expression has many of them on the stack.

use nom::sequence::delimited;
use nom::{Input, Parser};

use super::conditional::conditional;
use super::input::{
    Parsed, Problem, Tokens, fail, is_name, is_quoted, one, quoted, token, too_deep, unsupported,
};
use super::{MAX_NESTING, property};
use crate::diagnostic::Error;
use crate::syntax::expression::Precedence;
use crate::syntax::{BinaryOp, Expr, ExprKind, Function, TemporalOp, UnaryOp, Value};

/// Where an expression stands, which decides what it may hold.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    /// In a model or a definition: no labels, and no operators of properties.
    Plain,
    /// As `Plain`, but an operand follows, so that `T (x)` is no call.
    Bound,
    /// In a property.
    State,
    /// In the brackets of `P`, `R`, `E` or `A`, where temporal operators may stand.
    Path,
}

impl Context {
    fn is_property(self) -> bool {
        matches!(self, Self::State | Self::Path)
    }
}

/// An expression of a model.
pub(super) fn plain(input: Tokens<'_>) -> Parsed<'_, Expr> {
    whole(input, Context::Plain)
}

/// An expression, within the limit on nesting.
pub(super) fn whole(input: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    let (rest, expr) = expression(input, context)?;
    check_depth(&expr, input, rest)?;
    Ok((rest, expr))
}

/// Fails if `expr`, written from `start` up to `rest`, is too deep. Left operands add levels to the
/// tree without recursion in the parser.
pub(super) fn check_depth(
    expr: &Expr,
    start: Tokens<'_>,
    rest: Tokens<'_>,
) -> Result<(), nom::Err<Problem>> {
    if start.input_len() - rest.input_len() > MAX_NESTING && expr.depth() > MAX_NESTING {
        return Err(too_deep(&start.span()));
    }
    Ok(())
}

pub(super) fn expression(input: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    match context {
        Context::Path => property::path(input),
        _ => conditional(input, context),
    }
}

/// The node `kind`, written from `start` up to `rest`.
pub(super) fn node<'a>(start: Tokens<'a>, rest: Tokens<'a>, kind: ExprKind) -> Parsed<'a, Expr> {
    let span = start.span_to(rest);
    Ok((rest, Expr { kind, span }))
}

/// The longest expression whose operators bind at least as tightly as `loosest`.
fn binding(outer: Tokens<'_>, context: Context, loosest: Precedence) -> Parsed<'_, Expr> {
    let start = outer.deeper()?;
    let (rest, first) = operand(start, context, loosest)?;
    chains(start, first, rest, context, loosest).map(|(rest, expr)| (rest.back_in(outer), expr))
}

/// Extends the operand at `start` by the infix operators that bind at least as tightly as `loosest`.
pub(super) fn chains<'a>(
    start: Tokens<'a>,
    mut expr: Expr,
    mut rest: Tokens<'a>,
    context: Context,
    loosest: Precedence,
) -> Parsed<'a, Expr> {
    while let Some(op) = BinaryOp::spelled(rest.peek()).filter(|op| op.precedence() >= loosest) {
        (rest, expr) = chain(start, expr, rest, context, op.precedence())?;
    }
    Ok((rest, expr))
}

fn chain<'a>(
    start: Tokens<'a>,
    first: Expr,
    mut rest: Tokens<'a>,
    context: Context,
    level: Precedence,
) -> Parsed<'a, Expr> {
    use Precedence::{And, Or, Product, Sum};
    // `(a | b) | c` is one run, but not in a property, where parentheses mark out its atoms.
    let goes_on = !context.is_property() && matches!(level, Or | And | Sum | Product);
    let (first, mut links) = match first.kind {
        ExprKind::Chain(first, links) if goes_on && links[0].0.precedence() == level => {
            (first, links)
        }
        _ => {
            check_depth(&first, start, rest)?;
            (Box::new(first), Vec::with_capacity(1))
        }
    };
    while let Some(op) = BinaryOp::spelled(rest.peek()).filter(|op| op.precedence() == level) {
        let operand;
        (rest, operand) = binding(rest.skip(1), context, right_of(op))?;
        links.push((op, operand));
    }
    node(start, rest, ExprKind::Chain(first, links))
}

/// The loosest operator that the right operand of `op` may have outside parentheses.
fn right_of(op: BinaryOp) -> Precedence {
    match op.precedence() {
        level if op.groups_to_the_right() => level,
        Precedence::Iff => Precedence::Or,
        Precedence::Or => Precedence::And,
        Precedence::And => Precedence::Not,
        Precedence::Equality => Precedence::Order,
        Precedence::Order => Precedence::Sum,
        Precedence::Sum => Precedence::Product,
        _ => Precedence::Power,
    }
}

pub(super) fn operand(
    input: Tokens<'_>,
    context: Context,
    loosest: Precedence,
) -> Parsed<'_, Expr> {
    match input.peek() {
        "(" => parenthesised(input, context),
        "!" if loosest <= Precedence::Not => prefixed(input, context, UnaryOp::Not),
        "-" if !is_number(input.skip(1).peek()) => prefixed(input, context, UnaryOp::Negate),
        "func" => call(input, context),
        word if input.skip(1).peek() == "(" && Function::spelled(word).is_some() => {
            call(input, context)
        }
        _ if context.is_property() && property::starts(input) => property::operator(input),
        _ => leaf(input, context),
    }
}

fn parenthesised(input: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    expression(input.skip(1), context).and_then(|(rest, inner)| Ok((token(")")(rest)?.0, inner)))
}

#[inline(never)]
fn prefixed(input: Tokens<'_>, context: Context, op: UnaryOp) -> Parsed<'_, Expr> {
    let level = match op {
        UnaryOp::Not => Precedence::Not,
        UnaryOp::Negate => Precedence::Negate,
    };
    let (rest, operand) = binding(input.skip(1), context, level)?;
    node(input, rest, ExprKind::Unary(op, Box::new(operand)))
}

/// `min(a, b)`, or the older `func(min, a, b)`.
#[inline(never)]
fn call(input: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    let (mut rest, function) = function_head(input)?;
    let mut arguments = Vec::new();
    // nom's list would double the stack that a level takes.
    while expression(rest, context).and_then(|(after, argument)| {
        arguments.push(argument);
        rest = after.skip(1);
        has_more_arguments(after)
    })? {}
    node(input, rest, ExprKind::Call(function, arguments))
}

fn has_more_arguments(input: Tokens<'_>) -> Result<bool, nom::Err<Problem>> {
    match input.peek() {
        "," => Ok(true),
        ")" => Ok(false),
        _ => Err(input.expected(")")),
    }
}

#[inline(never)]
fn function_head(input: Tokens<'_>) -> Parsed<'_, Function> {
    let function = one("the name of a function", Function::spelled);
    match input.peek() {
        "func" => delimited(token("("), function, token(",")).parse(input.skip(1)),
        _ => function(input).map(|(rest, function)| (rest.skip(1), function)),
    }
}

fn is_number(token: &str) -> bool {
    token != ".." && token.starts_with(|first: char| first.is_ascii_digit() || first == '.')
}

#[inline(never)]
fn leaf(input: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    let kind = match input.peek() {
        "true" => ExprKind::Literal(Value::Bool(true)),
        "false" => ExprKind::Literal(Value::Bool(false)),
        "-" => {
            let value = number(input.skip(1), true)?;
            return node(input, input.skip(2), ExprKind::Literal(value));
        }
        text if is_number(text) => ExprKind::Literal(number(input, false)?),
        text if is_name(text) && (context == Context::Bound || input.skip(1).peek() != "(") => {
            ExprKind::Name(text.to_owned())
        }
        text if is_quoted(text) && context.is_property() => ExprKind::Label(quoted(input)?.1.text),
        _ => return Err(no_operand(input, context)),
    };
    node(input, input.skip(1), kind)
}

fn number(input: Tokens<'_>, negative: bool) -> Result<Value, nom::Err<Problem>> {
    let text = input.peek();
    let sign = if negative { -1 } else { 1 };
    let value = if text.bytes().all(|byte| byte.is_ascii_digit()) {
        let size = text.parse::<i128>().ok();
        size.and_then(|size| i64::try_from(size * i128::from(sign)).ok())
            .map(Value::Int)
    } else {
        text.parse()
            .ok()
            .map(|size: f64| Value::Double(size * f64::from(sign)))
    };
    value.ok_or_else(|| {
        fail(Error::at(
            &input.span(),
            "this integer does not fit in 64 bits",
        ))
    })
}

fn no_operand(input: Tokens<'_>, context: Context) -> nom::Err<Problem> {
    let text = input.peek();
    let explained =
        |message: String, help: &str| fail(Error::at(&input.span(), message).help(help));
    match context {
        _ if is_name(text) => unsupported(input, property::OTHER_FUNCTIONS),
        Context::Plain if is_quoted(text) => explained(
            "a label cannot stand here".to_owned(),
            "only properties use labels; a formula can stand anywhere",
        ),
        Context::Path if matches!(text, "X" | "F" | "G") => explained(
            format!("`{text}` needs parentheses here"),
            "temporal operators bind loosest, so write for example `(F a) & (G b)` or `!(F a)`",
        ),
        Context::State if TemporalOp::spelled(text).is_some() => explained(
            format!("the temporal operator `{text}` stands outside a path formula"),
            "write for example `P=? [ F \"goal\" ]`",
        ),
        _ => input.expected("an expression"),
    }
}
