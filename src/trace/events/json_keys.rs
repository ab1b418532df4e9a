//! The values in a JSON object, by key. The keys of inner objects are joined by dots.

use std::fmt::{self, Write};

use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::diagnostic::{Error, Result};
use crate::trace::symbols::text;

pub(super) const ADVICE: &str = "each event is an object, on its own line or in one array; \
    `jq '.events'` takes such an array out of an object";

/// From here on, floating-point numbers skip whole numbers.
pub(super) const ROUNDED: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Walks objects with no allocation.
#[derive(Default)]
pub(super) struct Keys {
    path: String,
    scalar: String,
    /// Whether the line had a number that lost whole digits.
    pub has_rounded: bool,
}

impl Keys {
    /// Calls `found` with each text, number and truth value of the object, and its key.
    pub fn visit(&mut self, line: &[u8], found: &mut dyn FnMut(&str, &str)) -> Result<()> {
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
