//! What a picture says about each state and arrow.

use indexmap::IndexMap;
use itertools::Itertools;

use super::traffic::{Arrow, START, Traffic, is_end};
use crate::ids::{Id, ModelKind, StateId, StateSet};
use crate::model::{Initial, Label, Model};
use crate::report::text::{number, shortened, wrapped};

const NAME_COLUMNS: usize = 24;
const NAME_LINES: usize = 3;
const INPUT_COLUMNS: usize = 18;
const ARROW_LINES: usize = 2;
/// The characters of a name that hovering shows and that a search looks through.
const FULL_NAME: usize = 1000;
const TIP_COLUMNS: usize = 60;
const TIP_INPUTS: usize = 12;

/// The lines that are drawn, and the text that shows on hovering.
#[derive(Default)]
pub(super) struct Words {
    pub lines: Vec<String>,
    pub tip: String,
}

pub(super) struct Wording<'a> {
    model: &'a Model,
    traffic: &'a Traffic,
    /// The name of each node.
    names: Vec<String>,
}

impl<'a> Wording<'a> {
    pub fn new(model: &'a Model, traffic: &'a Traffic) -> Self {
        let mut names = vec!["start".to_owned()];
        let states = traffic.states.iter().copied();
        match &model.outputs {
            Some(outputs) => names.extend(states.map(|state| {
                shortened(
                    outputs.names.name(outputs.of_state[state.index()]),
                    FULL_NAME,
                )
            })),
            None => {
                let labels = label_sets(model);
                names.extend(states.map(|state| labels_and_variables(model, &labels, state)));
            }
        }
        Self {
            model,
            traffic,
            names,
        }
    }

    pub fn node(&self, node: usize) -> Words {
        let name = &self.names[node];
        if node == START {
            return Words {
                lines: Vec::new(),
                tip: name.clone(),
            };
        }
        let state = self.traffic.state(node);
        let mut tip = format!("{name}\nstate {}", state.index());
        if let Some(counts) = &self
            .model
            .counts
            .as_ref()
            .filter(|_| !is_end(self.model, state))
        {
            let matrix = &self.model.transitions;
            let (mut steps, mut ends) = (0, 0);
            for at in matrix.rows(state).flat_map(|row| matrix.positions(row)) {
                if self.model.kind == ModelKind::Mdp && is_end(self.model, matrix.targets()[at]) {
                    ends = counts.of_entry[at];
                } else {
                    steps += counts.of_entry[at];
                }
            }
            tip += &format!(", left {}", times(steps + ends));
        }
        Words {
            lines: wrapped(name, NAME_COLUMNS, NAME_LINES),
            tip,
        }
    }

    pub fn arrow(&self, arrow: &Arrow) -> Words {
        let [from, to] =
            [arrow.from, arrow.to].map(|node| shortened(&self.names[node], TIP_COLUMNS));
        let mut words = Words {
            lines: Vec::new(),
            tip: format!("{from} → {to}"),
        };
        let steps = self.steps(arrow);
        let is_rate = self.model.kind == ModelKind::Ctmc && arrow.from != START;
        let quantity = if is_rate { "rate" } else { "probability" };
        for step in steps.iter().take(TIP_INPUTS) {
            let input = step
                .input
                .map(|input| shortened(input, TIP_COLUMNS) + ": ")
                .unwrap_or_default();
            let count = step
                .count
                .map(|count| format!(", taken {}", times(count)))
                .unwrap_or_default();
            words.tip += &format!("\n{input}{quantity} {}{count}", number(step.weight, 6));
        }
        if steps.len() > TIP_INPUTS {
            words.tip += &format!("\nand {} more inputs", steps.len() - TIP_INPUTS);
        }
        words.lines = label(&steps, is_rate);
        words
    }

    /// The transitions behind an arrow, one for each input.
    fn steps(&self, arrow: &Arrow) -> Vec<Step<'a>> {
        let (model, target) = (self.model, self.traffic.state(arrow.to));
        let counts = model.counts.as_ref();
        if arrow.from == START {
            let Initial::Distribution(weighted) = &model.initial else {
                return Vec::new();
            };
            let first = weighted
                .iter()
                .find_position(|&&(state, _)| state == target);
            let step = |(at, &(_, weight)): (usize, &(StateId, f64))| Step {
                input: None,
                weight,
                count: counts.map(|counts| counts.initial[at]),
            };
            return first.map(step).into_iter().collect();
        }
        let matrix = &model.transitions;
        // A trace ends before an input is chosen, so every row has the same entry for the end.
        let ends = is_end(model, target);
        let step = |row: usize| {
            let positions = matrix.positions(row);
            let at = positions.start + matrix.targets()[positions].binary_search(&target).ok()?;
            let inputs = model.inputs.as_ref().filter(|_| !ends);
            Some(Step {
                input: inputs.and_then(|inputs| Some(inputs.names.name(inputs.of_row[row]?))),
                weight: matrix.weights()[at],
                count: counts.map(|counts| counts.of_entry[at]),
            })
        };
        let steps = matrix.rows(self.traffic.state(arrow.from)).filter_map(step);
        steps.take(if ends { 1 } else { usize::MAX }).collect()
    }
}

struct Step<'a> {
    input: Option<&'a str>,
    weight: f64,
    count: Option<u64>,
}

/// A line for each weight, with the inputs that have it.
fn label(steps: &[Step], is_rate: bool) -> Vec<String> {
    let mut inputs_of: IndexMap<Option<String>, Vec<&str>> = IndexMap::new();
    for step in steps {
        inputs_of
            .entry(short_weight(step.weight, is_rate))
            .or_default()
            .extend(step.input);
    }
    let line = |(weight, inputs): (Option<String>, Vec<&str>)| {
        let inputs = match &inputs[..] {
            [] => None,
            [first, others @ ..]
                if !others.is_empty() && inputs.join(", ").len() > INPUT_COLUMNS =>
            {
                Some(format!(
                    "{} +{}",
                    shortened(first, INPUT_COLUMNS),
                    others.len()
                ))
            }
            _ => Some(shortened(&inputs.join(", "), INPUT_COLUMNS)),
        };
        inputs.into_iter().chain(weight).join(": ")
    };
    let mut lines = inputs_of
        .into_iter()
        .map(line)
        .filter(|line| !line.is_empty())
        .collect_vec();
    if lines.len() > ARROW_LINES {
        lines.truncate(ARROW_LINES);
        lines[ARROW_LINES - 1] += " …";
    }
    lines
}

/// A probability of 1 goes without saying, and nothing else is rounded to it.
fn short_weight(weight: f64, is_rate: bool) -> Option<String> {
    match weight {
        _ if is_rate => Some(number(weight, 3)),
        1.0.. => None,
        0.99.. => Some(number(weight.min(0.9999), 4)),
        _ => Some(number(weight, 2)),
    }
}

fn times(count: u64) -> String {
    match count {
        1 => "once".to_owned(),
        _ => format!("{count} times"),
    }
}

/// The states of each label. One that cannot be evaluated is an error for properties, not here.
fn label_sets(model: &Model) -> Vec<(&str, StateSet)> {
    let states = |label: &Label| match label {
        Label::States(states) => Some(states.iter().map(|state| state.index()).collect()),
        Label::Condition(condition) => model.valuations.satisfying(condition).ok(),
    };
    model
        .labels
        .iter()
        .filter_map(|(name, label)| Some((name.as_str(), states(label)?)))
        .collect()
}

fn labels_and_variables(model: &Model, labels: &[(&str, StateSet)], state: StateId) -> String {
    let holding = labels
        .iter()
        .filter(|(_, states)| states.contains(state.index()));
    let variables = match model.valuations.variables() {
        [] => String::new(),
        _ => model
            .valuations
            .describe(state)
            .replace(['(', ')'], "")
            .replace(',', ", "),
    };
    let parts = holding.map(|&(name, _)| name).chain([variables.as_str()]);
    match parts.filter(|part| !part.is_empty()).join(", ") {
        name if name.is_empty() => state.index().to_string(),
        name => shortened(&name, FULL_NAME),
    }
}
