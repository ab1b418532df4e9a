//! JSON Lines, and arrays of events. An event is an object, and its keys are the columns.

use indexmap::IndexMap;

use super::columns::{Columns, NONE, ROLES, Role, named};
use super::json_keys::{ADVICE, Keys, ROUNDED};
use super::{Events, json_stream};
use crate::diagnostic::{Error, Result};
use crate::trace::input::Input;
use crate::trace::reading::quoted;
use crate::trace::{Format, Separator};

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    events: &mut Events<'_>,
) -> Result<(Format, String)> {
    let is_spread = is_spread(&input.head);
    let (mut names, values): (Vec<_>, Vec<_>) = first_values(input, is_spread)?.into_iter().unzip();
    // An input may first appear far down.
    if let Some(key) = Role::Input.option(events.options)
        && key != NONE
        && named(&names, key).is_none()
    {
        names.push(key.to_owned());
    }
    let columns = Columns::choose(&names, &values, events.options)?;
    events.use_columns(&columns);
    let wanted = columns.positions.map(|at| at.map(|at| names[at].as_str()));

    let (mut keys, mut cells) = (Keys::default(), <[String; ROLES.len()]>::default());
    for_each_object(input, is_spread, &mut |object, line| {
        cells.iter_mut().for_each(String::clear);
        keys.visit(object, &mut |key, value| {
            for (cell, name) in cells.iter_mut().zip(wanted) {
                if name == Some(key) {
                    value.clone_into(cell);
                }
            }
        })?;
        let case = &cells[Role::Case as usize];
        if keys.has_rounded && case.parse().is_ok_and(|case: f64| case.abs() >= ROUNDED) {
            let fault = format!("the case {} has too many digits for a number", quoted(case));
            return Err(Error::new(fault).help("write it in quotes"));
        }
        let cells = cells.each_ref().map(String::as_bytes);
        events.add_row(&cells, line, Separator::Comma)
    })?;
    let format = if is_spread { "JSON" } else { "JSON Lines" };
    let details = format!("{format} ({})", columns.describe(&names));
    Ok((Format::Jsonl, details))
}

/// Whether the objects are in an array or indented, and not one a line.
fn is_spread(head: &[u8]) -> bool {
    let mut lines = head.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    matches!(
        lines.find(|line| matches!(line, [b'{' | b'[', ..])),
        Some([b'[', ..] | [b'{'] | [b'{', .., b',' | b'['])
    )
}

fn for_each_object(
    input: &mut Input<'_>,
    is_spread: bool,
    visit: &mut dyn FnMut(&[u8], u64) -> Result<()>,
) -> Result<()> {
    match is_spread {
        true => json_stream::for_each_object(input, visit),
        false => input.for_each_line(|input| visit(&input.text, input.line())),
    }
}

/// The keys of all events in the head, in case the first lacks some, with their values.
fn first_values(input: &Input<'_>, is_spread: bool) -> Result<IndexMap<String, Vec<String>>> {
    let (mut keys, mut found) = (Keys::default(), IndexMap::<_, Vec<_>>::new());
    let mut head = Input::of(&input.head[..]);
    head.name.clone_from(&input.name);
    head.skip_to_line(input.line())?;
    // The head may end within an object, so a fault counts only if nothing was found.
    let outcome = for_each_object(&mut head, is_spread, &mut |object, _| {
        keys.visit(object, &mut |key, value| {
            let values = found.entry(key.to_owned()).or_default();
            values.extend((!value.is_empty()).then(|| value.to_owned()));
        })
    });
    if found.is_empty() {
        outcome?;
        return Err(Error::new("it holds no objects with texts or numbers").help(ADVICE));
    }
    Ok(found)
}
