//! From rows as a file lists them to a valid model.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::text::Text;
use crate::diagnostic::{Error, Result};
use crate::export::DEADLOCK;
use crate::ids::{Alphabet, InputId, ModelKind, StateId};
use crate::model::{Initial, Inputs, Label, Model};
use crate::sparse::Matrix;

/// How far from 1 a row may sum, as in PRISM.
pub(super) const TOLERANCE: f64 = 1e-5;

/// One choice of a state.
pub(super) struct Row<'a> {
    pub state: StateId,
    pub action: Option<&'a str>,
    pub entries: Vec<(StateId, f64)>,
    /// The text to point at if the row is wrong.
    pub place: &'a str,
}

impl<'a> Row<'a> {
    pub fn new(state: StateId, action: Option<&'a str>, place: &'a str) -> Self {
        let entries = Vec::new();
        Self {
            state,
            action,
            entries,
            place,
        }
    }
}

/// Checks the weights of a row. Probabilities that were rounded are scaled to sum to 1.
pub(super) fn check_weights(
    kind: ModelKind,
    entries: &mut [(StateId, f64)],
    tolerance: f64,
) -> Result<()> {
    let sum: f64 = entries.iter().map(|&(_, weight)| weight).sum();
    let noun = if kind == ModelKind::Ctmc {
        "rates"
    } else {
        "probabilities"
    };
    if let Some((_, weight)) = entries.iter().find(|&&(_, weight)| weight < 0.0) {
        return Err(Error::new(format!(
            "{noun} cannot be negative, but one is {weight}"
        )));
    }
    if kind == ModelKind::Ctmc {
        if !(sum > 0.0 && sum.is_finite()) {
            return Err(Error::new(format!("the rates sum to {sum}")));
        }
    } else if (sum - 1.0).abs() > tolerance {
        return Err(Error::new(format!(
            "the probabilities sum to {}, not 1",
            sum as f32
        )));
    } else if (sum - 1.0).abs() > 4.0 * f64::EPSILON * entries.len() as f64 {
        entries.iter_mut().for_each(|(_, weight)| *weight /= sum);
    }
    Ok(())
}

/// A model of these rows, and for each of its rows the position that it had in `rows`.
///
/// A state with no row gets a loop and the label `deadlock`. `tolerance` takes a row's length.
pub(super) fn build(
    text: Text,
    kind: ModelKind,
    state_count: usize,
    rows: Vec<Row>,
    tolerance: impl Fn(usize) -> f64,
) -> Result<(Model, Vec<Option<usize>>)> {
    let mut rows = rows.into_iter().enumerate().collect_vec();
    rows.sort_by_key(|(_, row)| row.state);
    let mut rows = rows.into_iter().peekable();
    let (mut matrix, mut origins, mut deadlocks) = (Matrix::default(), Vec::new(), Vec::new());
    let mut inputs = Inputs {
        names: Alphabet::default(),
        of_row: Vec::new(),
    };
    let mut used = FxHashSet::default();
    for state in (0..state_count as u32).map(StateId) {
        let own = rows
            .peeking_take_while(|(_, row)| row.state == state)
            .collect_vec();
        if let [_, (_, second), ..] = &own[..]
            && kind != ModelKind::Mdp
        {
            return Err(text.error(
                second.place,
                format!("a state of a {kind} has only one choice"),
            ));
        }
        if own.is_empty() {
            deadlocks.push(state);
            matrix.push_row(&mut [(state, 1.0)]);
            inputs.of_row.push(None);
            origins.push(None);
        }
        used.clear();
        let is_alone = own.len() == 1;
        for (position, (origin, mut row)) in own.into_iter().enumerate() {
            let tolerance = tolerance(row.entries.len());
            check_weights(kind, &mut row.entries, tolerance)
                .map_err(|e| text.error(row.place, e.message()))?;
            let waits =
                is_alone && row.action.is_none() && row.entries.iter().all(|e| e.0 == state);
            let is_named = kind == ModelKind::Mdp && !waits;
            inputs
                .of_row
                .push(is_named.then(|| input(&mut inputs.names, row.action, position, &mut used)));
            matrix.push_row(&mut row.entries);
            origins.push(Some(origin));
        }
        matrix.finish_state();
    }
    let mut model = Model::new(kind, matrix, Initial::States(vec![StateId(0)]));
    model.inputs = (kind == ModelKind::Mdp).then_some(inputs);
    if !deadlocks.is_empty() {
        model
            .labels
            .insert(DEADLOCK.to_owned(), Label::States(deadlocks));
    }
    Ok((model, origins))
}

/// The input of a choice: its action, or its position where that does not tell it from the others.
fn input(
    names: &mut Alphabet<InputId>,
    action: Option<&str>,
    position: usize,
    used: &mut FxHashSet<InputId>,
) -> InputId {
    let mut input = match action {
        Some(action) => names.intern(action),
        None => names.intern(&format!("#{position}")),
    };
    while !used.insert(input) {
        input = names.intern(&format!("{}#{position}", names.name(input)));
    }
    input
}

/// Gives a model the labels that a file lists, where `init` marks the initial states.
pub(super) fn add_labels<'a>(
    model: &mut Model,
    labels: impl IntoIterator<Item = (&'a str, Vec<StateId>)>,
) {
    for (name, mut states) in labels {
        if let Some(Label::States(known)) = model.labels.get(name) {
            states.extend(known);
        }
        states.sort_unstable();
        states.dedup();
        match name {
            "init" | DEADLOCK if states.is_empty() => {}
            "init" => model.initial = Initial::States(states),
            _ => drop(model.labels.insert(name.to_owned(), Label::States(states))),
        }
    }
}

/// An initial distribution, with repeated states summed and impossible ones dropped.
pub(super) fn distribution(mut shares: Vec<(StateId, f64)>) -> Initial {
    let mut matrix = Matrix::default();
    matrix.push_row(&mut shares);
    Initial::Distribution(matrix.entries(0).collect())
}
