//! One trace a line: plain lines, and those of Abbadingo and PAutomaC that state their length.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::fields::Quotes;
use super::input::Input;
use super::reading::quoted;
use super::sample::Sample;
use super::shape::Shape;
use super::{Format, ReadOptions, Separator, fields};
use crate::diagnostic::{Error, Result, counted};
use crate::ids::ModelKind;

/// What the fields of a line stand for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Steps {
    Outputs,
    Inputs,
    Delays,
    Pairs,
    Mealy,
}

impl Steps {
    pub fn of_kind(kind: Option<ModelKind>) -> Self {
        match kind {
            None | Some(ModelKind::Dtmc) => Self::Outputs,
            Some(ModelKind::Mdp) => Self::Inputs,
            Some(ModelKind::Ctmc) => Self::Delays,
        }
    }

    fn kind(self) -> ModelKind {
        match self {
            Self::Outputs => ModelKind::Dtmc,
            Self::Delays => ModelKind::Ctmc,
            Self::Inputs | Self::Pairs | Self::Mealy => ModelKind::Mdp,
        }
    }

    /// Adds the field at this position to the trace being built.
    #[inline(always)]
    fn add(
        self,
        position: usize,
        field: &[u8],
        separator: Separator,
        sample: &mut Sample,
    ) -> Result<()> {
        match (self, position % 2) {
            (Self::Inputs, 1) => sample.push_input(field),
            (Self::Delays, 1) => {
                let delay = fields::number(field, separator).filter(|&delay| delay >= 0.0);
                let fault = || format!("{} is not a delay: a number, 0 or more", quoted(field));
                sample
                    .delays
                    .push(delay.ok_or_else(|| Error::new(fault()))?);
                Ok(())
            }
            (Self::Pairs, _) if position > 0 => {
                let parts = field.split(|&byte| byte == b'/').map(<[u8]>::trim_ascii);
                match parts.collect_tuple() {
                    Some((input @ [_, ..], output @ [_, ..])) => {
                        sample.push_input(input)?;
                        sample.push_output(output)
                    }
                    _ => Err(
                        Error::new(format!("{} is not one input/output pair", quoted(field))).help(
                            "for out,in,out with slashes in the symbols, say --trace-format lines",
                        ),
                    ),
                }
            }
            (Self::Mealy, 0) => {
                if position == 0 {
                    sample.push_start();
                }
                sample.push_input(field)
            }
            _ => sample.push_output(field),
        }
    }

    /// Checks that a line of so many fields ends on an output.
    fn check_end(self, count: usize) -> Result<()> {
        let (fault, help) = match (self, count % 2) {
            (Self::Inputs, 0) => (
                "an input",
                "the lines of an MDP are out,in,out; for in,out,in,out say --trace-format mealy",
            ),
            (Self::Mealy, 1) => ("an input", "the lines of a Mealy machine are in,out,in,out"),
            (Self::Delays, 0) => ("a delay", "the lines of a CTMC are out,delay,out"),
            _ => return Ok(()),
        };
        Err(Error::new(format!("the trace ends on {fault}")).help(help))
    }
}

pub(super) fn read(
    input: &mut Input<'_>,
    mut shape: Shape,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    let steps = shape.steps;
    sample.set_kind(steps.kind())?;
    input.for_each_line(|input| {
        if !shape.is_settled {
            shape.reconsider(&input.text)?;
        }
        let separator = shape.separator.unwrap_or(Separator::Comma);
        let (line, mut count, mut has_gap) = (input.line(), 0, false);
        fields::split(input, separator, Quotes::Strict, |field| {
            if field.is_empty() {
                has_gap = true;
                return Ok(());
            }
            if has_gap {
                return Err(Error::new(format!("field {} is empty", count + 1))
                    .help("only the end of a line may have empty fields"));
            }
            count += 1;
            steps.add(count - 1, field, separator, sample)
        })?;
        if count > 0 {
            steps.check_end(count)?;
            sample.end_line(line);
        }
        Ok(())
    })?;
    let (format, pattern) = match steps {
        Steps::Outputs => (Format::Lines, ""),
        Steps::Inputs => (Format::Lines, " of out, in, out"),
        Steps::Delays => (Format::Lines, " of out, delay, out"),
        Steps::Pairs => (Format::Pairs, " of out, in/out"),
        Steps::Mealy => (Format::Mealy, " of in, out"),
    };
    let separator = shape.separator.unwrap_or(Separator::Comma);
    Ok((format, format!("{separator}-separated lines{pattern}")))
}

/// Reads Abbadingo, whose lines start with a type, or PAutomaC.
pub(super) fn read_counted(
    input: &mut Input<'_>,
    typed: bool,
    options: &ReadOptions,
    sample: &mut Sample,
) -> Result<(Format, String)> {
    let steps = Steps::of_kind(options.kind);
    sample.set_kind(steps.kind())?;
    let first_symbol = 1 + usize::from(typed);
    let (mut announced, mut found, mut types) = (None, 0, FxHashSet::default());
    input.for_each_line(|input| {
        if announced.is_none() {
            let first = input
                .text
                .trim_ascii()
                .split(u8::is_ascii_whitespace)
                .next();
            announced = Some(whole_number(
                first.unwrap_or_default(),
                "the number of traces",
            )?);
            return Ok(());
        }
        let (line, mut count, mut length) = (input.line(), 0, None);
        fields::split(input, Separator::Space, Quotes::Strict, |field| {
            count += 1;
            if count > first_symbol {
                return steps.add(count - first_symbol - 1, field, Separator::Space, sample);
            } else if count == first_symbol {
                length = Some(whole_number(field, "the length of the trace")?);
            } else if !types.contains(field) {
                types.insert(field.to_vec());
            }
            Ok(())
        })?;
        let length = length.ok_or_else(|| Error::new("the line has a type and no length"))?;
        if length != count - first_symbol {
            let has = counted(count - first_symbol, "symbol");
            return Err(Error::new(format!(
                "the line states a length of {length} and has {has}"
            )));
        }
        if length > 0 {
            steps.check_end(length)?;
        }
        sample.end_line(line);
        found += 1;
        Ok(())
    })?;
    let announced = announced.unwrap_or_default();
    let mismatch = format!(
        "the header announces {} and {found} follow",
        counted(announced, "trace")
    );
    if found < announced {
        return Err(
            Error::new(mismatch).help("the file may be truncated; if not, correct its first line")
        );
    } else if found > announced {
        sample.note(format!("{}: {mismatch}; all were read", input.name));
    }
    if types.len() > 1 {
        let count = types.len();
        sample.note(format!(
            "{}: the traces have {count} types; all were read alike",
            input.name
        ));
    }
    Ok(match typed {
        true => (Format::Abbadingo, "Abbadingo".to_owned()),
        false => (Format::Pautomac, "PAutomaC".to_owned()),
    })
}

pub(super) fn whole_number(field: &[u8], what: &str) -> Result<usize> {
    let number = str::from_utf8(field)
        .ok()
        .and_then(|text| text.parse().ok());
    number.ok_or_else(|| Error::new(format!("expected {what}, found {}", quoted(field))))
}
