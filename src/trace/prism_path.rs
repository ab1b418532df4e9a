//! The paths that PRISM's `-simpath` writes: one state a row, under a header.
//!
//! A state becomes the symbol `x=1&y=true`, from all its variables.

use std::ops::Range;

use super::fields::Quotes;
use super::input::Input;
use super::lines::whole_number;
use super::reading::quoted;
use super::rows::{Row, first_rows};
use super::sample::Sample;
use super::{Format, ReadOptions, Separator, fields};
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;

/// The most steps of one file that `vars=(...)` or `changes=true` may have left out.
const MOST_HIDDEN_STEPS: usize = 100_000_000;

pub(super) struct Header {
    pub line: u64,
    separator: Separator,
    names: Vec<String>,
    step: usize,
    time: Option<usize>,
    variables: Range<usize>,
    /// Whether this is all that PRISM printed, with its messages around the path.
    is_in_log: bool,
}

impl Header {
    pub fn demand(head: &[u8]) -> Result<Self> {
        Self::find(head).ok_or_else(|| {
            Error::new(
                "the PRISM path lacks a header that names just its columns, such as `action step x y`",
            )
        })
    }

    fn find(head: &[u8]) -> Option<Self> {
        memchr::memmem::find(head, b"step")?;
        let is_in_log = head.trim_ascii_start().starts_with(b"PRISM");
        [Separator::Space, Separator::Comma, Separator::Semicolon]
            .into_iter()
            .find_map(|separator| {
                let rows = first_rows(head, separator);
                rows.array_windows()
                    .find_map(|[names, first]| Self::new(names, first, separator, is_in_log))
            })
    }

    fn new(header: &Row, first: &Row, separator: Separator, is_in_log: bool) -> Option<Self> {
        let names: Vec<&str> = header.fields.iter().map(String::as_str).collect();
        let values: Vec<&str> = first.fields.iter().map(String::as_str).collect();
        let step = match (&names[..], &values[..]) {
            (["action", "step", ..], ["-", "0", ..]) => 1,
            (["action", "probability", "step", ..], ["-", "-", "0", ..]) => 2,
            (["step", "time", ..], ["0", "0.0", ..]) => 0,
            _ => return None,
        };
        // A variable may be called `time` too, but it is never a real number.
        let is_timed = names.get(step + 1) == Some(&"time") && values.get(step + 1) == Some(&"0.0");
        let start = step + 1 + usize::from(is_timed);
        let is_extra = |name: &&str| name.starts_with("state_reward") || *name == "time_in_state";
        let variables = start..names.iter().position(is_extra).unwrap_or(names.len());
        let is_value = |value: &&str| value.parse::<i64>().is_ok() || value.parse::<bool>().is_ok();
        if variables.is_empty() || !values.get(variables.clone())?.iter().all(is_value) {
            return None;
        }
        Some(Self {
            line: header.line,
            separator,
            names: header.fields.clone(),
            step,
            time: is_timed.then_some(step + 1),
            variables,
            is_in_log,
        })
    }

    /// Snapshots show the state at fixed times, without the actions and steps between.
    fn has_snapshots(&self) -> bool {
        self.step == 0
    }

    fn kind(&self, asked: Option<ModelKind>) -> Result<ModelKind> {
        let is_timed = self.time.is_some() && !self.has_snapshots();
        match asked {
            None if is_timed => Ok(ModelKind::Ctmc),
            None => Ok(ModelKind::Dtmc),
            Some(ModelKind::Ctmc) if !is_timed => Err(Error::new(
                "the path has no times of steps, which a ctmc needs",
            )),
            Some(ModelKind::Mdp) if self.has_snapshots() => {
                Err(Error::new("snapshots have no actions, which an mdp needs"))
            }
            Some(kind) => Ok(kind),
        }
    }
}

/// Whether the text is the start of a path, even if its header is damaged.
pub(super) fn is_path(head: &[u8]) -> bool {
    Header::find(head).is_some()
        || (head.starts_with(b"action") && memchr::memmem::find(head, b"\n- 0 ").is_some())
}

/// The path being read.
struct Path<'a> {
    header: &'a Header,
    kind: ModelKind,
    first_line: Option<u64>,
    step: usize,
    time: f64,
    hidden_steps: usize,
    symbol: Vec<u8>,
}

pub(super) fn read(
    input: &mut Input<'_>,
    header: &Header,
    options: &ReadOptions,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    let kind = header.kind(options.kind)?;
    sample.set_kind(kind)?;
    let mut path = Path {
        header,
        kind,
        first_line: None,
        step: 0,
        time: 0.0,
        hidden_steps: 0,
        symbol: Vec::new(),
    };
    let mut row = csv::ByteRecord::new();
    input.for_each_line(|input| {
        row.clear();
        fields::split(input, header.separator, Quotes::Strict, |field| {
            if !field.is_empty() {
                row.push_field(field);
            }
            Ok(())
        })?;
        if row.is_empty() || row == header.names {
            return Ok(());
        }
        let has_step = row
            .get(header.step)
            .is_some_and(|step| step[0].is_ascii_digit());
        if row.len() == header.names.len() && has_step {
            path.add(&row, input.line(), sample)
        } else if header.is_in_log {
            Ok(())
        } else {
            Err(Error::new(format!(
                "expected a step of the path, in {} columns",
                header.names.len()
            )))
        }
    })?;
    path.end(sample);
    let shown = header.names[header.variables.clone()].join(", ");
    Ok((
        Format::PrismPath,
        format!("a PRISM path over {}", shown.escape_debug()),
    ))
}

impl Path<'_> {
    fn add(&mut self, row: &csv::ByteRecord, line: u64, sample: &mut Sample) -> Result<()> {
        let header = self.header;
        let step = whole_number(&row[header.step], "the number of the step")?;
        let time = header.time.map_or(Ok(0.0), |column| {
            fields::number(&row[column], header.separator)
                .ok_or_else(|| Error::new(format!("{} is not a time", quoted(&row[column]))))
        })?;
        if self.first_line.is_none() || (step == 0 && time == 0.0) {
            self.end(sample);
            self.first_line = Some(line);
        } else if time < self.time || (step <= self.step && !header.has_snapshots()) {
            return Err(Error::new(format!(
                "step {step} does not come after step {}",
                self.step
            )));
        } else if !header.has_snapshots() {
            self.add_transition(&row[0], step - self.step - 1, time - self.time, sample)?;
        }
        (self.step, self.time) = (step, time);
        self.symbol.clear();
        for column in header.variables.clone() {
            for part in [b"&", header.names[column].as_bytes(), b"=", &row[column]] {
                self.symbol.extend_from_slice(part);
            }
        }
        sample.push_output(&self.symbol[1..])
    }

    /// In the `hidden` steps before this one, the variables that are shown did not change.
    fn add_transition(
        &mut self,
        action: &[u8],
        hidden: usize,
        delay: f64,
        sample: &mut Sample,
    ) -> Result<()> {
        self.hidden_steps = self.hidden_steps.saturating_add(hidden);
        match self.kind {
            ModelKind::Ctmc => sample.delays.push(delay),
            ModelKind::Dtmc if self.hidden_steps <= MOST_HIDDEN_STEPS => {
                (0..hidden).try_for_each(|_| sample.push_output(&self.symbol[1..]))?;
            }
            ModelKind::Mdp if hidden == 0 => {
                let bare = action
                    .strip_prefix(b"[")
                    .and_then(|rest| rest.strip_suffix(b"]"));
                sample.push_input(bare.filter(|name| !name.is_empty()).unwrap_or(action))?;
            }
            _ => {
                return Err(
                    Error::new(format!("the path leaves out {} steps", self.hidden_steps))
                        .help("give -simpath the option changes=false"),
                );
            }
        }
        Ok(())
    }

    fn end(&mut self, sample: &mut Sample) {
        if let Some(line) = self.first_line.take() {
            sample.end_line(line);
        }
    }
}
