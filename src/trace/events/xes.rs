//! XES (IEEE 1849): a `log` of `trace`s of `event`s, which have attributes such as
//! `<string key="concept:name" value="Pay"/>`.

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};

use super::Events;
use super::columns::{NONE, ROLES, Role};
use crate::diagnostic::{Error, Result};
use crate::trace::input::Input;
use crate::trace::reading::quoted;
use crate::trace::{Format, Separator};

const STANDARD_KEYS: [&str; ROLES.len()] = [
    "concept:name",
    "concept:name",
    "time:timestamp",
    NONE,
    "input",
    "lifecycle:transition",
];

/// The depths at which elements open.
const TRACE: usize = 1;
const EVENT: usize = 2;

struct Log<'a, 'b> {
    events: &'a mut Events<'b>,
    keys: [&'b str; ROLES.len()],
    cells: [String; ROLES.len()],
    /// Whether any trace or event had the key of each role.
    seen: [bool; ROLES.len()],
    depth: usize,
    /// The lines on which the open trace and event began.
    trace: Option<u64>,
    event: Option<u64>,
}

pub(in crate::trace) fn read(
    input: &mut Input<'_>,
    events: &mut Events<'_>,
) -> Result<(Format, String)> {
    let options = events.options;
    let keys = ROLES.map(|role| role.option(options).unwrap_or(STANDARD_KEYS[role as usize]));
    events.has_cases = true;
    let mut log = Log {
        events,
        keys,
        cells: Default::default(),
        seen: [false; ROLES.len()],
        depth: 0,
        trace: None,
        event: None,
    };
    let mut reader = quick_xml::Reader::from_reader(&mut input.reader);
    let (mut buffer, mut line) = (Vec::new(), 1);
    loop {
        let step = match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) => log.open(&element, line),
            Ok(Event::Empty(element)) => log.open(&element, line).and_then(|()| log.close()),
            Ok(Event::End(_)) => log.close(),
            Ok(Event::Eof) if log.depth > 0 => {
                Err(Error::new("the file is truncated: `</log>` is missing"))
            }
            Ok(Event::Eof) => break,
            Ok(_) => Ok(()),
            Err(quick_xml::Error::Io(cause)) => return Err(Error::new(cause.to_string())),
            Err(cause) => Err(invalid(cause)),
        };
        step.map_err(|error| error.on_line(&input.name, log.event.unwrap_or(line)))?;
        line += memchr::memchr_iter(b'\n', &buffer).count() as u64;
        buffer.clear();
    }
    let is_missing = |role: &Role| {
        role.option(options).is_some_and(|key| key != NONE) && !log.seen[*role as usize]
    };
    if let Some(role) = ROLES.into_iter().find(is_missing) {
        let (key, word) = (quoted(keys[role as usize]), role.word());
        return Err(Error::new(format!(
            "no attribute has the key {key}, which --{word} names"
        )));
    }
    Ok((
        Format::Xes,
        format!("XES (activity {})", quoted(keys[Role::Activity as usize])),
    ))
}

fn invalid(cause: impl Into<quick_xml::Error>) -> Error {
    match cause.into() {
        quick_xml::Error::Encoding(_) => Error::new("the line is not UTF-8 text")
            .help("save the file as UTF-8, or convert it with iconv"),
        cause => {
            // Its own text is as general as "syntax error".
            let detail = std::error::Error::source(&cause).unwrap_or(&cause);
            Error::new(format!("invalid XML: {detail}"))
        }
    }
}

impl Log<'_, '_> {
    fn open(&mut self, element: &BytesStart<'_>, line: u64) -> Result<()> {
        let name = element.local_name().into_inner();
        match (self.depth, name) {
            (0, "log") => {}
            (0, _) => {
                return Err(Error::new(format!(
                    "XES starts with `log`, not {}",
                    quoted(name)
                )));
            }
            (TRACE, "trace") => {
                self.trace = Some(line);
                self.cells[Role::Case as usize].clear();
            }
            (EVENT, "event") if self.trace.is_some() => {
                self.event = Some(line);
                self.cells[Role::Activity as usize..]
                    .iter_mut()
                    .for_each(String::clear);
            }
            (_, "trace" | "event") => {
                return Err(Error::new(format!(
                    "this `{name}` is not inside a `{}`",
                    if name == "event" { "trace" } else { "log" }
                )));
            }
            (EVENT, _) if self.trace.is_some() => self.attribute(element, &ROLES[..1])?,
            (depth, _) if depth == EVENT + 1 && self.event.is_some() => {
                self.attribute(element, &ROLES[1..])?
            }
            _ => {}
        }
        self.depth += 1;
        Ok(())
    }

    fn attribute(&mut self, element: &BytesStart<'_>, roles: &[Role]) -> Result<()> {
        let get = |name| -> Result<_> {
            let attribute = element.try_get_attribute(name).map_err(invalid)?;
            attribute
                .map(|found| {
                    found
                        .normalized_value(XmlVersion::default())
                        .map_err(invalid)
                })
                .transpose()
        };
        let Some(key) = get("key")?.filter(|key| key != NONE) else {
            return Ok(());
        };
        for role in roles
            .iter()
            .map(|&role| role as usize)
            .filter(|&role| self.keys[role] == key)
        {
            get("value")?
                .unwrap_or_default()
                .as_ref()
                .clone_into(&mut self.cells[role]);
            self.seen[role] = true;
        }
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        self.depth -= 1;
        let cells = self.cells.each_ref().map(String::as_bytes);
        match (self.depth, self.trace, self.event) {
            (EVENT, _, Some(line)) => {
                if cells[Role::Activity as usize].is_empty() {
                    let key = quoted(self.keys[Role::Activity as usize]);
                    return Err(Error::new(format!("the event has no {key}"))
                        .help("name the key of its symbol with --activity"));
                }
                self.events.add(&cells, line, Separator::Comma)?;
                self.event = None;
            }
            (TRACE, Some(line), _) => {
                self.events.end_case(cells[Role::Case as usize], line);
                self.trace = None;
            }
            _ => {}
        }
        Ok(())
    }
}
