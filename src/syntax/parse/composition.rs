//! `system ... endsystem`.

use nom::Parser;
use nom::combinator::{cut, not};
use nom::multi::separated_list1;
use nom::sequence::{delimited, separated_pair, terminated};

use super::input::{Parsed, Tokens, is_name, is_quoted, list, name, quoted, token};
use crate::syntax::{Composition, SystemDefinition};

/// How many levels of [`super::MAX_NESTING`] a pair of parentheses counts as here.
const LEVELS_OF_PARENTHESES: usize = 5;

pub(super) fn system(input: Tokens<'_>) -> Parsed<'_, SystemDefinition> {
    let (first, second) = (input.skip(1), input.skip(2).peek());
    let body_follows = second == "(" || is_name(second) || is_quoted(second);
    let (rest, name) = if is_quoted(first.peek()) && body_follows {
        quoted.map(Some).parse(first)?
    } else {
        (first, None)
    };
    let (rest, body) = terminated(parallel, token("endsystem")).parse(rest)?;
    let span = input.span();
    Ok((rest, SystemDefinition { name, body, span }))
}

fn several(mut parts: Vec<Composition>, wrap: fn(Vec<Composition>) -> Composition) -> Composition {
    if parts.len() == 1 {
        parts.remove(0)
    } else {
        wrap(parts)
    }
}

fn parallel(input: Tokens<'_>) -> Parsed<'_, Composition> {
    let bar = token("|");
    let (rest, parts) = separated_list1((bar, bar, not(bar)), cut(interleaved)).parse(input)?;
    Ok((rest, several(parts, Composition::Parallel)))
}

fn interleaved(input: Tokens<'_>) -> Parsed<'_, Composition> {
    let bar = token("|");
    let (rest, parts) = separated_list1((bar, bar, bar), cut(restricted)).parse(input)?;
    Ok((rest, several(parts, Composition::Interleaved)))
}

fn restricted(input: Tokens<'_>) -> Parsed<'_, Composition> {
    let (rest, left) = relabelled(input)?;
    if (rest.peek(), rest.skip(1).peek()) != ("|", "[") {
        return Ok((rest, left));
    }
    let actions = terminated(list(",", name), (token("]"), token("|")));
    let (rest, (actions, right)) = (actions, relabelled).parse(rest.skip(2))?;
    Ok((
        rest,
        Composition::Restricted(Box::new([left, right]), actions),
    ))
}

fn relabelled(input: Tokens<'_>) -> Parsed<'_, Composition> {
    let (mut rest, mut inner) = atom(input)?;
    loop {
        (rest, inner) = match rest.peek() {
            "/" => {
                let mut actions = delimited(token("{"), list(",", name), token("}"));
                let (rest, actions) = actions.parse(rest.deeper()?.skip(1))?;
                (rest, Composition::Hidden(Box::new(inner), actions))
            }
            "{" => {
                let rename = separated_pair(name, (token("<"), token("-")), name);
                let mut renames = terminated(list(",", rename), token("}"));
                let (rest, renames) = renames.parse(rest.deeper()?.skip(1))?;
                (rest, Composition::Renamed(Box::new(inner), renames))
            }
            _ => return Ok((rest.back_in(input), inner)),
        };
    }
}

fn atom(input: Tokens<'_>) -> Parsed<'_, Composition> {
    match input.peek() {
        "(" => {
            let inside = (0..LEVELS_OF_PARENTHESES).try_fold(input, |at, _| at.deeper())?;
            terminated(parallel, token(")")).parse(inside.skip(1))
        }
        text if is_quoted(text) => quoted.map(Composition::Reference).parse(input),
        _ => name.map(Composition::Module).parse(input),
    }
}
