//! Version 1 of our JSON format. Users keep these files: add optional fields, and change none.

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
