//! JSON objects that are not one a line: in an array, or indented.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::json_keys::ADVICE;
use crate::diagnostic::{Error, Result};
use crate::trace::input::Input;

/// Calls `visit` with the text and first line of each object, and places its errors there.
pub(super) fn for_each_object(
    input: &mut Input<'_>,
    visit: &mut dyn FnMut(&[u8], u64) -> Result<()>,
) -> Result<()> {
    let (mut line, mut is_in_array) = (input.line() + 1, false);
    let mut object = Vec::new();
    while let Some(&next) = input.reader.fill_buf()?.first() {
        let here = |error: Error| error.on_line(&input.name, line);
        match next {
            b'{' => {
                object.clear();
                let copying = Copying(&mut input.reader, &mut object);
                IgnoredAny::deserialize(&mut serde_json::Deserializer::from_reader(copying))
                    .map_err(|cause| {
                        Error::new(format!(
                            "invalid JSON: {cause} of the object that begins here"
                        ))
                    })
                    .and_then(|_| visit(&object, line))
                    .map_err(here)?;
                line += memchr::memchr_iter(b'\n', &object).count() as u64;
                continue;
            }
            b'[' if !is_in_array => is_in_array = true,
            b']' if is_in_array => is_in_array = false,
            b'\n' => line += 1,
            b',' | b' ' | b'\t' | b'\r' => {}
            _ => return Err(here(Error::new("expected a JSON object").help(ADVICE))),
        }
        input.reader.consume(1);
    }
    match is_in_array {
        true => Err(Error::new("the file is truncated: `]` is missing")),
        false => Ok(()),
    }
}

/// Keeps what is read. serde_json reads nothing beyond the end of an object.
struct Copying<'a, R>(R, &'a mut Vec<u8>);

impl<R: Read> Read for Copying<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let size = self.0.read(buffer)?;
        self.1.extend_from_slice(&buffer[..size]);
        Ok(size)
    }
}
