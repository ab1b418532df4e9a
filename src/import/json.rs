//! Our own JSON format. Every version ever written must open here.

use std::iter::zip;
use std::sync::Arc;

use itertools::Itertools;
use serde::Deserialize;

use super::rows::{TOLERANCE, check_weights};
use crate::diagnostic::{Error, Result, Source};
use crate::export::stored;
use crate::ids::{Alphabet, Id, ModelKind, StateId, StateSet};
use crate::model::{Counts, End, Initial, Inputs, Label, Model, Outputs, RewardStructure, Rewards};
use crate::semantics::{Scope, Valuations, Variable};
use crate::sparse::Matrix;
use crate::syntax::{Expr, parse_expression};

/// What every version has.
#[derive(Deserialize)]
struct Preamble {
    format: Option<String>,
    version: Option<u64>,
}

pub(super) fn read(source: &Arc<Source>) -> Result<Model> {
    let preamble: Preamble = parse(source)?;
    if preamble.format.as_deref() != Some(stored::FORMAT) {
        return Err(Error::new(format!(
            "this is no model: \"format\" is not \"{}\"",
            stored::FORMAT
        )));
    }
    match preamble.version {
        Some(stored::VERSION) => model(parse(source)?),
        Some(version) if version > stored::VERSION => {
            let message = format!(
                "the model has format version {version}, and this release reads up to {}",
                stored::VERSION
            );
            Err(Error::new(message).help("install a newer tracemark"))
        }
        _ => Err(Error::new("\"version\" must be 1 or more")),
    }
}

fn parse<'a, T: Deserialize<'a>>(source: &'a Source) -> Result<T> {
    serde_json::from_str(&source.text).map_err(|cause| {
        let place = format!(" at line {} column {}", cause.line(), cause.column());
        Error::new(cause.to_string().trim_end_matches(&place))
            .on_line(&source.name, cause.line() as u64)
    })
}

/// Returns an error with this message unless the condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err(Error::new(format!($($message)+)));
        }
    };
}

fn require_known<I: Id>(ids: impl IntoIterator<Item = I>, count: usize, what: &str) -> Result<()> {
    for id in ids {
        require!(id.index() < count, "there is no {what} {}", id.index());
    }
    Ok(())
}

fn model(file: stored::Model) -> Result<Model> {
    let mut transitions = Matrix::default();
    for (number, state) in file.states.iter().enumerate() {
        push_state(&file, state, &mut transitions)
            .map_err(|error| error.append(format!(", in state {number}")))?;
    }
    let initial = initial(&file).map_err(|error| error.append(", in \"initial\""))?;
    let mut model = Model::new(file.kind, transitions, initial);
    if let Some(names) = &file.inputs {
        model.inputs = Some(inputs(&file, names)?);
    }
    if let Some(names) = &file.outputs {
        model.outputs = Some(outputs(&file, names)?);
    }
    if let Some(initial) = &file.initial.counts {
        model.counts = Some(counts(&file, initial, &model)?);
    }
    model.valuations = valuations(&file)?;
    for stored in file.labels {
        let label = label(&stored, model.state_count())?;
        model.labels.insert(stored.name, label);
    }
    for stored in file.rewards {
        model.rewards.push(rewards(stored, &model.transitions)?);
    }
    Ok(model)
}

fn choices(file: &stored::Model) -> impl Iterator<Item = &stored::Choice> {
    file.states.iter().flat_map(|state| &state.choices)
}

fn inputs(file: &stored::Model, names: &[String]) -> Result<Inputs> {
    let of_row = choices(file).map(|choice| choice.input).collect_vec();
    require_known(of_row.iter().flatten().copied(), names.len(), "input")?;
    let names = alphabet(names)?;
    Ok(Inputs { names, of_row })
}

fn counts(file: &stored::Model, initial: &[u64], model: &Model) -> Result<Counts> {
    // The matrix has the entries of a row by target.
    let entries =
        choices(file).flat_map(|c| c.targets.iter().zip(c.counts.iter().flatten()).sorted());
    let counts = Counts {
        initial: initial.to_vec(),
        of_entry: entries.map(|(_, &count)| count).collect(),
        time_in_state: file.states.iter().filter_map(|state| state.time).collect(),
    };
    let times = counts.time_in_state.len();
    let is_complete = initial.len() == file.initial.states.len()
        && counts.of_entry.len() == model.transition_count()
        && (times == model.state_count() || (times == 0 && file.kind != ModelKind::Ctmc));
    require!(is_complete, "the counts do not cover the whole model");
    Ok(counts)
}

fn label(stored: &stored::Label, state_count: usize) -> Result<Label> {
    let name = &stored.name;
    match (&stored.states, &stored.condition) {
        (Some(states), None) => {
            require_known(states.iter().copied(), state_count, "state")
                .map_err(|error| error.append(format!(", in the label \"{name}\"")))?;
            Ok(Label::States(
                states.iter().copied().sorted().dedup().collect(),
            ))
        }
        (None, Some(condition)) => expression(name, condition).map(Label::Condition),
        _ => Err(Error::new(format!(
            "the label \"{name}\" needs \"states\" or a \"condition\""
        ))),
    }
}

fn rewards(stored: stored::Rewards, transitions: &Matrix) -> Result<RewardStructure> {
    let (of_state, of_row) = (stored.of_states, stored.of_choices);
    let fit = [0, transitions.state_count()].contains(&of_state.len())
        && [0, transitions.row_count()].contains(&of_row.len());
    require!(
        fit,
        "rewards need a value for each state or choice, or for none"
    );
    let values = match stored.error {
        Some(message) => Err(Error::new(message)),
        None => Ok(Rewards { of_state, of_row }),
    };
    let name = stored.name;
    Ok(RewardStructure { name, values })
}

fn push_state(file: &stored::Model, state: &stored::State, transitions: &mut Matrix) -> Result<()> {
    let (kind, count) = (file.kind, state.choices.len());
    let has_choices = count == 1 || (count > 1 && kind == ModelKind::Mdp);
    require!(has_choices, "a {kind} cannot have {count} choices");
    let has_values = state.values.len() == file.variables.len();
    require!(has_values, "each variable needs one value");
    for (variable, value) in file.variables.iter().zip(&state.values) {
        let is_in_range = (variable.low..=variable.high).contains(value);
        require!(is_in_range, "{}={value} is out of range", variable.name);
    }
    let has_time = state.time.is_none_or(|time| time >= 0.0);
    require!(has_time, "a time cannot be negative");
    for choice in &state.choices {
        let counted = choice
            .counts
            .as_ref()
            .map_or(choice.targets.len(), Vec::len);
        require!(
            counted == choice.targets.len(),
            "each target needs one count"
        );
        transitions.push_row(&mut weighted(file, kind, &choice.targets, &choice.weights)?);
    }
    transitions.finish_state();
    Ok(())
}

fn weighted(
    file: &stored::Model,
    kind: ModelKind,
    states: &[StateId],
    weights: &[f64],
) -> Result<Vec<(StateId, f64)>> {
    require_known(states.iter().copied(), file.states.len(), "state")?;
    require!(states.len() == weights.len(), "each state needs one weight");
    let are_unique = states.is_sorted_by(|a, b| a < b) || states.iter().all_unique();
    require!(are_unique, "a state is listed twice");
    let mut entries = zip(states, weights).map(|(&s, &w)| (s, w)).collect_vec();
    check_weights(kind, &mut entries, TOLERANCE)?;
    Ok(entries)
}

fn initial(file: &stored::Model) -> Result<Initial> {
    let states = &file.initial.states;
    require!(!states.is_empty(), "no state is listed");
    require_known(states.iter().copied(), file.states.len(), "state")?;
    Ok(match &file.initial.probabilities {
        Some(shares) => Initial::Distribution(weighted(file, ModelKind::Dtmc, states, shares)?),
        None => Initial::States(states.clone()),
    })
}

fn alphabet<I: Id + Default>(texts: &[String]) -> Result<Alphabet<I>> {
    let mut alphabet = Alphabet::<I>::default();
    for (position, text) in texts.iter().enumerate() {
        let is_new = alphabet.intern(text).index() == position;
        require!(is_new, "the symbol \"{text}\" is listed twice");
    }
    Ok(alphabet)
}

fn outputs(file: &stored::Model, names: &[String]) -> Result<Outputs> {
    let of_state = file
        .states
        .iter()
        .map(|state| state.output)
        .collect::<Option<Vec<_>>>();
    let of_state = of_state.ok_or_else(|| Error::new("each state needs an \"output\""))?;
    require_known(
        of_state
            .iter()
            .copied()
            .chain(file.end.iter().map(|end| end.output)),
        names.len(),
        "output",
    )?;
    let end = file.end.as_ref().map(|end| {
        require_known(end.states.iter().copied(), file.states.len(), "state")?;
        let mut states = StateSet::with_capacity(file.states.len());
        states.extend(end.states.iter().map(|state| state.index()));
        Ok::<_, Error>(End {
            symbol: end.output,
            states,
        })
    });
    Ok(Outputs {
        names: alphabet(names)?,
        of_state,
        end: end.transpose()?,
    })
}

fn expression(name: &str, text: &str) -> Result<Expr> {
    parse_expression(&Source::new(name, text)).map_err(|error| {
        Error::new(format!(
            "{}, in the definition of \"{name}\"",
            error.message()
        ))
    })
}

fn valuations(file: &stored::Model) -> Result<Valuations> {
    let variables = file.variables.iter().map(|stored| Variable {
        name: stored.name.clone(),
        is_bool: stored.is_bool,
        low: stored.low,
        high: stored.high,
    });
    let defined = |stored::Definition { name, value }: &stored::Definition| {
        Ok((name.clone(), expression(name, value)?))
    };
    let constants = file.constants.iter().map(|constant| {
        let (name, value) = defined(constant)?;
        Ok((name, Scope::default().constant(&value)?))
    });
    let scope = Scope::new(
        variables.collect(),
        constants.collect::<Result<Vec<_>>>()?,
        file.formulas
            .iter()
            .map(defined)
            .collect::<Result<Vec<_>>>()?,
    )?;
    Ok(Valuations::from_rows(
        scope,
        file.states.iter().map(|state| &state.values),
    ))
}
