//! Our own format, which keeps all of a model.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::stored;
use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id, StateId};
use crate::model::{Initial, Label, Model};

/// Writes all of a model, its counts too, as versioned JSON with one state a line.
pub fn write_json(model: &Model, out: &mut dyn Write) -> Result<()> {
    write!(out, "{{\n\"format\": \"{}\"", stored::FORMAT)?;
    field("version", stored::VERSION, out)?;
    field("kind", model.kind, out)?;
    let initial = stored::Initial {
        states: model.initial.states(),
        probabilities: match &model.initial {
            Initial::States(_) => None,
            Initial::Distribution(first) => Some(first.iter().map(|&(_, share)| share).collect()),
        },
        counts: model.counts.as_ref().map(|counts| counts.initial.clone()),
    };
    field("initial", initial, out)?;
    if let Some(inputs) = &model.inputs {
        field("inputs", texts(&inputs.names), out)?;
    }
    if let Some(outputs) = &model.outputs {
        field("outputs", texts(&outputs.names), out)?;
        if let Some(end) = &outputs.end {
            let states = end.states.ones().map(StateId::new).collect();
            field(
                "end",
                stored::End {
                    output: end.symbol,
                    states,
                },
                out,
            )?;
        }
    }
    write_names(model, out)?;
    let rewards = model.rewards.iter().map(|structure| {
        let values = structure.values.clone().unwrap_or_default();
        stored::Rewards {
            name: structure.name.clone(),
            error: structure.values.as_ref().err().map(ToString::to_string),
            of_states: values.of_state,
            of_choices: values.of_row,
        }
    });
    list("rewards", rewards, out)?;
    list(
        "states",
        model.transitions.states().map(|s| state(model, s)),
        out,
    )?;
    Ok(writeln!(out, "\n}}")?)
}

fn write_names(model: &Model, out: &mut dyn Write) -> io::Result<()> {
    let variables = model
        .valuations
        .variables()
        .iter()
        .map(|variable| stored::Variable {
            name: variable.name.clone(),
            is_bool: variable.is_bool,
            low: variable.low,
            high: variable.high,
        });
    list("variables", variables, out)?;
    let definition = |name: &str, value| stored::Definition {
        name: name.to_owned(),
        value,
    };
    let scope = model.valuations.scope();
    list(
        "constants",
        scope
            .constants()
            .map(|(name, v)| definition(name, v.to_string())),
        out,
    )?;
    list(
        "formulas",
        scope
            .formulas()
            .map(|(name, v)| definition(name, v.to_string())),
        out,
    )?;
    let labels = model.labels.iter().map(|(name, label)| {
        let (states, condition) = match label {
            Label::States(states) => (Some(states.clone()), None),
            Label::Condition(condition) => (None, Some(condition.to_string())),
        };
        stored::Label {
            name: name.clone(),
            states,
            condition,
        }
    });
    list("labels", labels, out)
}

fn state(model: &Model, state: StateId) -> stored::State {
    let Model {
        transitions,
        valuations,
        ..
    } = model;
    let counts = model.counts.as_ref();
    let choices = transitions.rows(state).map(|row| stored::Choice {
        input: model.inputs.as_ref().and_then(|inputs| inputs.of_row[row]),
        targets: transitions.targets()[transitions.positions(row)].to_vec(),
        weights: transitions.weights()[transitions.positions(row)].to_vec(),
        counts: counts.map(|counts| counts.of_entry[transitions.positions(row)].to_vec()),
    });
    stored::State {
        output: model
            .outputs
            .as_ref()
            .map(|outputs| outputs.of_state[state.index()]),
        values: (0..valuations.variables().len())
            .map(|at| valuations.value(state, at))
            .collect(),
        time: counts.and_then(|counts| counts.time_in_state.get(state.index()).copied()),
        choices: choices.collect(),
    }
}

fn texts<I: Id>(alphabet: &Alphabet<I>) -> Vec<&str> {
    alphabet.iter().map(|(_, text)| text).collect_vec()
}

fn field(name: &str, value: impl Serialize, out: &mut dyn Write) -> io::Result<()> {
    write!(out, ",\n\"{name}\": ")?;
    Ok(serde_json::to_writer(out, &value)?)
}

/// A field whose items each get a line. An empty one is left out.
fn list(
    name: &str,
    items: impl Iterator<Item = impl Serialize>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut items = items.peekable();
    if items.peek().is_some() {
        writeln!(out, ",\n\"{name}\": [")?;
    }
    let mut line = Vec::new();
    while let Some(item) = items.next() {
        line.clear();
        serde_json::to_writer(&mut line, &item)?;
        line.extend(if items.peek().is_some() {
            b",\n"
        } else {
            b"\n]"
        });
        out.write_all(&line)?;
    }
    Ok(())
}
