//! Our own format, which keeps all of a model.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use crate::diagnostic::Result;
use crate::ids::{Alphabet, Id, StateId};
use crate::model::{Initial, Label, Model};

/// Version 1 of the format. Users keep these files: add optional fields, and change none.
pub(crate) mod stored {
    use serde::{Deserialize, Serialize};

    use crate::ids::{InputId, ModelKind, OutputId, StateId};

    pub const FORMAT: &str = "tracemark-model";
    pub const VERSION: u64 = 1;

    /// The whole file, but for `format` and `version`.
    #[derive(Deserialize)]
    pub struct Model {
        pub kind: ModelKind,
        pub initial: Initial,
        pub inputs: Option<Vec<String>>,
        pub outputs: Option<Vec<String>>,
        pub end: Option<End>,
        #[serde(default)]
        pub variables: Vec<Variable>,
        #[serde(default)]
        pub constants: Vec<Definition>,
        #[serde(default)]
        pub formulas: Vec<Definition>,
        #[serde(default)]
        pub labels: Vec<Label>,
        #[serde(default)]
        pub rewards: Vec<Rewards>,
        pub states: Vec<State>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Initial {
        pub states: Vec<StateId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub probabilities: Option<Vec<f64>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub counts: Option<Vec<u64>>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct End {
        pub output: OutputId,
        pub states: Vec<StateId>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Variable {
        pub name: String,
        pub is_bool: bool,
        pub low: i64,
        pub high: i64,
    }

    /// A constant or formula, with its value in the PRISM language.
    #[derive(Serialize, Deserialize)]
    pub struct Definition {
        pub name: String,
        pub value: String,
    }

    /// A label has `states` or a `condition`.
    #[derive(Serialize, Deserialize)]
    pub struct Label {
        pub name: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub states: Option<Vec<StateId>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub condition: Option<String>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Rewards {
        pub name: Option<String>,
        /// Why the values are not known.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub error: Option<String>,
        #[serde(default)]
        pub of_states: Vec<f64>,
        #[serde(default)]
        pub of_choices: Vec<f64>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct State {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub output: Option<OutputId>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub values: Vec<i64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub time: Option<f64>,
        pub choices: Vec<Choice>,
    }

    #[derive(Serialize, Deserialize)]
    pub struct Choice {
        #[serde(skip_serializing_if = "Option::is_none")]
        pub input: Option<InputId>,
        pub targets: Vec<StateId>,
        pub weights: Vec<f64>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub counts: Option<Vec<u64>>,
    }
}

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
