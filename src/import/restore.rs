//! Undoes what an export did to suit other tools.
//!
//! The legend only names things. What a file says wins over it: an entry for something that is
//! gone is skipped, and a start state that no longer just draws the first state stays.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::rows::distribution;
use crate::diagnostic::{Error, Result};
use crate::export::{DEADLOCK, Legend, Role};
use crate::ids::{Alphabet, Id, StateId, StateSet};
use crate::model::{End, Inputs, Label, Model, Outputs, RewardStructure};
use crate::semantics::{Scope, Valuations};
use crate::sparse::Matrix;
use crate::syntax::{Expr, Value};

/// The model that was exported. Its labels must be lists of states.
pub(super) fn restore(mut model: Model, legend: &Legend) -> Result<Model> {
    let start = start_state(&model, legend);
    model.valuations = valuations(&model, legend, start)?;
    if let Some(start) = start {
        remove_start(&mut model, start);
    }
    model.outputs = outputs(&model, legend);
    restore_labels(&mut model, legend);
    restore_inputs(&mut model, legend);
    restore_rewards(&mut model, legend);
    Ok(model)
}

fn labelled<'a>(model: &'a Model, name: &str) -> Option<&'a [StateId]> {
    match model.labels.get(name)? {
        Label::States(states) => Some(states),
        Label::Condition(_) => None,
    }
}

fn start_state(model: &Model, legend: &Legend) -> Option<StateId> {
    let &[start] = labelled(model, legend.of(Role::Start).next()?.0)? else {
        return None;
    };
    let transitions = &model.transitions;
    let row = transitions.rows(start).exactly_one().ok()?;
    let mut rewards = model.rewards.iter().flat_map(|structure| &structure.values);
    let earns = rewards.any(|r| {
        [r.of_state.get(start.index()), r.of_row.get(row)]
            .iter()
            .flatten()
            .any(|&&r| r != 0.0)
    });
    (model.initial.states() == [start] && !transitions.targets().contains(&start) && !earns)
        .then_some(start)
}

/// The valuations without the start state and its delay, and with the original names as formulas.
fn valuations(model: &Model, legend: &Legend, start: Option<StateId>) -> Result<Valuations> {
    let (old, scope) = (&model.valuations, model.valuations.scope());
    let delay = start
        .and(legend.of(Role::Delay).next())
        .map(|(name, _)| name);
    let constants = scope.constants().map(|(name, value)| match value {
        Value::Int(_) if Some(name) == delay => (name.to_owned(), Value::Int(0)),
        Value::Double(_) if Some(name) == delay => (name.to_owned(), Value::Double(0.0)),
        _ => (name.to_owned(), value),
    });
    let is_defined = |name: &str| scope.compile(&Expr::name(name)).is_ok();
    let renamed = legend
        .of(Role::Name)
        .filter(|&(identifier, name)| is_defined(identifier) && !is_defined(name));
    let formulas = scope
        .formulas()
        .map(|(name, body)| (name.to_owned(), body.clone()));
    let formulas =
        formulas.chain(renamed.map(|(identifier, name)| (name.to_owned(), Expr::name(identifier))));
    let states = model
        .transitions
        .states()
        .filter(|&state| Some(state) != start);
    let rows = states.map(|state| {
        (0..old.variables().len())
            .map(|at| old.value(state, at))
            .collect_vec()
    });
    Ok(Valuations::from_rows(
        Scope::new(old.variables().to_vec(), constants, formulas)?,
        rows,
    ))
}

fn remove_start(model: &mut Model, start: StateId) {
    let old = &model.transitions;
    let start_row = old.rows(start).start;
    let moved = |state: StateId| StateId(state.0 - u32::from(state > start));
    let entries = |row| {
        old.entries(row)
            .map(|(target, weight)| (moved(target), weight))
    };
    let total: f64 = entries(start_row).map(|(_, weight)| weight).sum();
    model.initial = distribution(
        entries(start_row)
            .map(|(state, weight)| (state, weight / total))
            .collect(),
    );
    let states = old.states().filter(|&state| state != start);
    let rows = states.map(|state| {
        old.rows(state)
            .map(|row| entries(row).map(|(s, w)| (s.index(), w)))
    });
    model.transitions = Matrix::from_rows(rows);

    for label in model.labels.values_mut() {
        if let Label::States(states) = label {
            *states = states
                .iter()
                .filter(|&&state| state != start)
                .map(|&state| moved(state))
                .collect();
        }
    }
    for rewards in model
        .rewards
        .iter_mut()
        .flat_map(|structure| &mut structure.values)
    {
        for (values, at) in [
            (&mut rewards.of_state, start.index()),
            (&mut rewards.of_row, start_row),
        ] {
            if !values.is_empty() {
                values.remove(at);
            }
        }
    }
    if let Some(inputs) = &mut model.inputs {
        inputs.of_row.remove(start_row);
    }
}

/// The outputs, if their labels still give each state just one.
fn outputs(model: &Model, legend: &Legend) -> Option<Outputs> {
    let ending = legend
        .of(Role::End)
        .next()
        .and_then(|(label, text)| Some((text, labelled(model, label)?)));
    let mut names = Alphabet::default();
    let mut of_state = vec![None; model.state_count()];
    for (label, text) in legend.of(Role::Symbol).chain(legend.of(Role::Output)) {
        let output = names.intern(text);
        if ending.is_none_or(|(end, _)| end != text) {
            for state in labelled(model, label).unwrap_or_default() {
                if of_state[state.index()].replace(output).is_some() {
                    return None;
                }
            }
        }
    }
    let end = ending.map(|(text, ends)| {
        let (symbol, mut states) = (
            names.intern(text),
            StateSet::with_capacity(model.state_count()),
        );
        for state in ends {
            states.insert(state.index());
            of_state[state.index()].get_or_insert(symbol);
        }
        End { symbol, states }
    });
    Some(Outputs {
        names,
        of_state: of_state.into_iter().collect::<Option<_>>()?,
        end,
    })
}

/// Each renamed label gets its text as a name too. It keeps its identifier for property files.
fn restore_labels(model: &mut Model, legend: &Legend) {
    let mut originals = IndexMap::new();
    for (identifier, text) in legend.of(Role::Symbol).chain(legend.of(Role::Label)) {
        if let Some(label) = model.labels.get(identifier)
            && (text == DEADLOCK || !model.labels.contains_key(text))
        {
            originals.insert(text.to_owned(), label.clone());
        }
    }
    model.labels.extend(originals);
}

fn restore_inputs(model: &mut Model, legend: &Legend) {
    let Some(old) = model.inputs.take() else {
        return;
    };
    let texts: FxHashMap<_, _> = legend.of(Role::Input).collect();
    let transitions = &model.transitions;
    let mut names = Alphabet::default();
    for (_, text) in legend.of(Role::Input) {
        names.intern(text);
    }
    let mut of_row = Vec::with_capacity(old.of_row.len());
    for state in transitions.states() {
        let only_waits = transitions.successors(state) == [state];
        for row in transitions.rows(state) {
            let action = old.of_row[row].map(|input| old.names.name(input));
            let text = action.and_then(|action| texts.get(action).copied());
            of_row.push(
                text.or(action.filter(|_| !only_waits))
                    .map(|text| names.intern(text)),
            );
        }
    }
    model.inputs = Some(Inputs { names, of_row });
}

fn restore_rewards(model: &mut Model, legend: &Legend) {
    let mut aliases = Vec::new();
    for (position, (identifier, text)) in legend.of(Role::Rewards).enumerate() {
        let name = Some(text.to_owned()).filter(|text| !text.is_empty());
        let mut structures = model.rewards.iter_mut();
        if let Some(structure) = structures.find(|r| r.name.as_deref() == Some(identifier)) {
            if identifier != text {
                aliases.push(structure.clone());
                structure.name = name;
            }
        } else if let Some((_, cause)) = legend
            .of(Role::Unknown)
            .find(|&(other, _)| other == identifier)
        {
            // It keeps its place, so that `R` and `R{2}` mean what they did.
            let structure = RewardStructure {
                name,
                values: Err(Error::new(cause)),
            };
            model
                .rewards
                .insert(position.min(model.rewards.len()), structure);
        }
    }
    model.rewards.extend(aliases);
}
