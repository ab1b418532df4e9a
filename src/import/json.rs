//! Our own JSON format. Every version ever written must open here.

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

fn require(holds: bool, otherwise: std::fmt::Arguments) -> Result<()> {
    match holds {
        true => Ok(()),
        false => Err(Error::new(otherwise.to_string())),
    }
}

fn require_known<I: Id>(ids: impl IntoIterator<Item = I>, count: usize, what: &str) -> Result<()> {
    ids.into_iter().try_for_each(|id| {
        require(
            id.index() < count,
            format_args!("there is no {what} {}", id.index()),
        )
    })
}

fn model(file: stored::Model) -> Result<Model> {
    let state_count = file.states.len();
    let mut transitions = Matrix::default();
    for (number, state) in file.states.iter().enumerate() {
        push_state(&file, state, &mut transitions)
            .map_err(|error| error.append(format!(", in state {number}")))?;
    }
    let initial = initial(&file).map_err(|error| error.append(", in \"initial\""))?;
    let mut model = Model::new(file.kind, transitions, initial);
    let choices = || file.states.iter().flat_map(|state| &state.choices);
    if let Some(names) = &file.inputs {
        let of_row = choices().map(|choice| choice.input).collect_vec();
        require_known(of_row.iter().flatten().copied(), names.len(), "input")?;
        model.inputs = Some(Inputs {
            names: alphabet(names)?,
            of_row,
        });
    }
    model.outputs = file
        .outputs
        .as_ref()
        .map(|names| outputs(&file, names))
        .transpose()?;
    if let Some(initial) = &file.initial.counts {
        let entries =
            choices().flat_map(|c| c.targets.iter().zip(c.counts.iter().flatten()).sorted());
        let of_entry = entries.map(|(_, &count)| count).collect_vec();
        let time_in_state = file
            .states
            .iter()
            .filter_map(|state| state.time)
            .collect_vec();
        let complete = initial.len() == file.initial.states.len()
            && of_entry.len() == model.transition_count()
            && (time_in_state.len() == state_count
                || (time_in_state.is_empty() && file.kind != ModelKind::Ctmc));
        require(
            complete,
            format_args!("the counts do not cover the whole model"),
        )?;
        model.counts = Some(Counts {
            initial: initial.clone(),
            of_entry,
            time_in_state,
        });
    }
    model.valuations = valuations(&file)?;
    for stored::Label {
        name,
        states,
        condition,
    } in file.labels
    {
        let label = match (states, condition) {
            (Some(states), None) => {
                require_known(states.iter().copied(), state_count, "state")
                    .map_err(|error| error.append(format!(", in the label \"{name}\"")))?;
                Label::States(states.into_iter().sorted().dedup().collect())
            }
            (None, Some(condition)) => Label::Condition(expression(&name, &condition)?),
            _ => {
                return Err(Error::new(format!(
                    "the label \"{name}\" needs \"states\" or a \"condition\""
                )));
            }
        };
        model.labels.insert(name, label);
    }
    for stored::Rewards {
        name,
        error,
        of_states,
        of_choices,
    } in file.rewards
    {
        let fit = [0, state_count].contains(&of_states.len())
            && [0, model.transitions.row_count()].contains(&of_choices.len());
        require(
            fit,
            format_args!("rewards need a value for each state or choice, or for none"),
        )?;
        let values = Rewards {
            of_state: of_states,
            of_row: of_choices,
        };
        let values = error.map_or(Ok(values), |message| Err(Error::new(message)));
        model.rewards.push(RewardStructure { name, values });
    }
    Ok(model)
}

fn push_state(file: &stored::Model, state: &stored::State, transitions: &mut Matrix) -> Result<()> {
    let count = state.choices.len();
    require(
        count == 1 || (count > 1 && file.kind == ModelKind::Mdp),
        format_args!("a {} cannot have {count} choices", file.kind),
    )?;
    require(
        state.values.len() == file.variables.len(),
        format_args!("each variable needs one value"),
    )?;
    for (
        stored::Variable {
            name, low, high, ..
        },
        value,
    ) in file.variables.iter().zip(&state.values)
    {
        require(
            (low..=high).contains(&value),
            format_args!("{name}={value} is out of range"),
        )?;
    }
    require(
        state.time.is_none_or(|time| time >= 0.0),
        format_args!("a time cannot be negative"),
    )?;
    for choice in &state.choices {
        let counted = choice
            .counts
            .as_ref()
            .is_none_or(|counts| counts.len() == choice.targets.len());
        require(counted, format_args!("each target needs one count"))?;
        transitions.push_row(&mut weighted(
            file,
            file.kind,
            &choice.targets,
            &choice.weights,
        )?);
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
    require(
        states.len() == weights.len(),
        format_args!("each state needs one weight"),
    )?;
    require(
        states.is_sorted_by(|a, b| a < b) || states.iter().all_unique(),
        format_args!("a state is listed twice"),
    )?;
    let mut entries = states
        .iter()
        .copied()
        .zip(weights.iter().copied())
        .collect_vec();
    check_weights(kind, &mut entries, TOLERANCE)?;
    Ok(entries)
}

fn initial(file: &stored::Model) -> Result<Initial> {
    let stored::Initial {
        states,
        probabilities,
        ..
    } = &file.initial;
    require(!states.is_empty(), format_args!("no state is listed"))?;
    require_known(states.iter().copied(), file.states.len(), "state")?;
    Ok(match probabilities {
        Some(shares) => Initial::Distribution(weighted(file, ModelKind::Dtmc, states, shares)?),
        None => Initial::States(states.clone()),
    })
}

fn alphabet<I: Id + Default>(texts: &[String]) -> Result<Alphabet<I>> {
    let mut alphabet = Alphabet::<I>::default();
    for (position, text) in texts.iter().enumerate() {
        require(
            alphabet.intern(text).index() == position,
            format_args!("the symbol \"{text}\" is listed twice"),
        )?;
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
