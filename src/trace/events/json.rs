//! JSON Lines, and arrays of events. An event is an object, and the keys of inner objects are
//! joined by dots.

use std::fmt::{self, Write};

use indexmap::IndexMap;
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::columns::{Columns, NONE, ROLES, Role, named};
use super::{Events, json_stream};
use crate::diagnostic::{Error, Result};
use crate::trace::input::Input;
use crate::trace::reading::quoted;
use crate::trace::symbols::text;
use crate::trace::{Format, Separator};

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    events: &mut Events<'_>,
) -> Result<(Format, String)> {
    let mut keys = Keys::default();
    let first_line = input
        .head
        .split(|&byte| byte == b'\n')
        .map(<[u8]>::trim_ascii)
        .find(|line| matches!(line, [b'{' | b'[', ..]));
    let is_spread = matches!(
        first_line,
        Some([b'[', ..] | [b'{'] | [b'{', .., b',' | b'['])
    );
    let for_each_object =
        |input: &mut Input<'_>, visit: &mut dyn FnMut(&[u8], u64) -> Result<()>| match is_spread {
            true => json_stream::for_each_object(input, visit),
            false => input.for_each_line(|input| visit(&input.text, input.line())),
        };
    // The head has the keys of many events, in case the first lacks some.
    let mut first_values = IndexMap::<String, Vec<String>>::new();
    let mut head = Input::of(&input.head[..]);
    head.name.clone_from(&input.name);
    head.skip_to_line(input.line())?;
    let looked = for_each_object(&mut head, &mut |object, _| {
        keys.visit(object, &mut |key, value| {
            let values = first_values.entry(key.to_owned()).or_default();
            values.extend((!value.is_empty()).then(|| value.to_owned()));
        })
    });
    drop(head);
    if first_values.is_empty() {
        looked?;
        return Err(Error::new("it holds no objects with texts or numbers").help(ADVICE));
    }
    let (mut names, values): (Vec<_>, Vec<_>) = first_values.into_iter().unzip();
    // An input may first appear far down.
    if let Some(input) = Role::Input
        .option(events.options)
        .filter(|&key| key != NONE && named(&names, key).is_none())
    {
        names.push(input.to_owned());
    }
    let columns = Columns::choose(&names, &values, events.options)?;
    events.is_case_doubtful |= columns.is_case_doubtful;
    let (wanted, present) = (
        columns.positions.map(|at| at.map(|at| names[at].as_str())),
        columns.present(),
    );

    let mut cells: [String; ROLES.len()] = Default::default();
    for_each_object(input, &mut |object, line| {
        cells.iter_mut().for_each(String::clear);
        keys.visit(object, &mut |key, value| {
            for (cell, _) in cells
                .iter_mut()
                .zip(wanted)
                .filter(|(_, name)| *name == Some(key))
            {
                value.clone_into(cell);
            }
        })?;
        let case = &cells[Role::Case as usize];
        if keys.has_rounded
            && case
                .parse::<f64>()
                .is_ok_and(|number| number.abs() >= ROUNDED)
        {
            return Err(Error::new(format!(
                "the case {} has too many digits for a number",
                quoted(case)
            ))
            .help("write it in quotes"));
        }
        events.add_row(
            &cells.each_ref().map(String::as_bytes),
            &present,
            line,
            Separator::Comma,
        )
    })?;
    let format = if is_spread { "JSON" } else { "JSON Lines" };
    Ok((
        Format::Jsonl,
        format!("{format} ({})", columns.describe(&names)),
    ))
}

pub(super) const ADVICE: &str = "each event is an object, on its own line or in one array; \
    `jq '.events'` takes such an array out of an object";

/// From here on, floating-point numbers skip whole numbers.
const ROUNDED: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Walks objects with no allocation.
#[derive(Default)]
struct Keys {
    path: String,
    scalar: String,
    /// Whether the line had a number that lost whole digits.
    has_rounded: bool,
}

impl Keys {
    /// Calls `found` with each text, number and truth value of the object, and its key.
    fn visit(&mut self, line: &[u8], found: &mut dyn FnMut(&str, &str)) -> Result<()> {
        let line = text(line.trim_ascii())?;
        if !line.starts_with('{') {
            return Err(Error::new("the line is not a JSON object").help(ADVICE));
        }
        self.path.clear();
        self.has_rounded = false;
        let mut json = serde_json::Deserializer::from_str(line);
        let walk = Walk {
            keys: self,
            found,
            is_key: false,
        };
        walk.deserialize(&mut json)
            .and_then(|()| json.end())
            .map_err(|cause| {
                let error = Error::new(format!("invalid JSON: {cause}").replace("line 1 ", ""));
                if cause.is_eof() {
                    error.help(ADVICE)
                } else {
                    error
                }
            })
    }
}

struct Walk<'a> {
    keys: &'a mut Keys,
    found: &'a mut dyn FnMut(&str, &str),
    is_key: bool,
}

impl Walk<'_> {
    fn inner(&mut self, is_key: bool) -> Walk<'_> {
        Walk {
            keys: self.keys,
            found: self.found,
            is_key,
        }
    }

    fn scalar<E>(self, value: impl fmt::Display) -> Result<(), E> {
        self.keys.scalar.clear();
        write!(self.keys.scalar, "{value}").expect("a string takes any text");
        (self.found)(&self.keys.path[1..], &self.keys.scalar);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    // serde_json limits the depth of this recursion.
    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        let outer = self.keys.path.len();
        while map.next_key_seed(self.inner(true))?.is_some() {
            map.next_value_seed(self.inner(false))?;
            self.keys.path.truncate(outer);
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<(), A::Error> {
        IgnoredAny.visit_seq(list).map(drop)
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if self.is_key {
            self.keys.path.extend([".", text]);
        } else {
            (self.found)(&self.keys.path[1..], text);
        }
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.scalar("")
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(value)
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.keys.has_rounded |= value.abs() >= ROUNDED;
        self.scalar(value)
    }
}
