//! Where more data would narrow an interval most.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::extent::{Extent, affordable_checks, optimum};
use super::redraw::{Redrawer, is_terminal, normalise};
use crate::check::{check, state_values};
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Initial, Model};
use crate::progress::Silent;
use crate::sparse::Matrix;
use crate::syntax::{Optimum, Property};

/// How many rows are tried out, as the cost of checking allows.
const CANDIDATES: std::ops::RangeInclusive<usize> = 3..=12;
/// How many transitions of such a row are moved: those with most weight.
const MOVED: usize = 3;
/// How far ahead the choice of candidates looks.
const LOOKAHEAD: f64 = 100.0;
/// How many rows are named.
const NAMED: usize = 3;

/// A state and an input whose few counts make a value uncertain.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Advice {
    /// The learned state.
    pub state: StateId,
    /// Its symbol.
    pub symbol: String,
    /// The input, in an MDP.
    pub input: Option<String>,
    /// How often the traces took that step.
    pub count: u64,
    /// The standard error that it alone gives the value.
    pub standard_error: f64,
}

/// The rows that add most to the noise of a numeric property, the worst first.
///
/// Candidates are picked by a first-order guess, and then measured: each count is moved by its
/// standard error, and the property is checked again.
pub fn advise(model: &Model, property: &Property) -> Vec<Advice> {
    let found = Redrawer::new(model).zip(model.outputs.as_ref());
    let (Some((data, outputs)), Ok(values)) = (found, state_values(model, property)) else {
        return Vec::new();
    };
    let extent = Extent::new(&data, property);
    let matrix = &model.transitions;
    let tries = |row| {
        data.counts.of_entry[matrix.positions(row)]
            .iter()
            .sum::<u64>()
    };
    let visits = visits(
        model,
        property,
        &values,
        extent.steps.min(LOOKAHEAD).ceil() as usize,
    );
    let guess = |&(_, row): &(StateId, usize)| {
        let mean = matrix.dot(row, &values) / matrix.row_sum(row);
        let spread: f64 = matrix
            .entries(row)
            .map(|(target, weight)| weight * (values[target.index()] - mean).powi(2))
            .sum();
        // The small term ranks the rows where the states' values say nothing, as under `X X`.
        visits[row].powi(2) * (spread / matrix.row_sum(row) + 1e-6) / tries(row).max(1) as f64
    };
    let rows = matrix
        .states()
        .filter(|&state| !is_terminal(model, state))
        .flat_map(|state| matrix.rows(state).map(move |row| (state, row)));
    let noisy =
        rows.filter(|&(_, row)| model.kind == ModelKind::Ctmc || matrix.positions(row).len() > 1);
    let affordable = (affordable_checks(&data, &[extent]) / (4 * MOVED))
        .clamp(*CANDIDATES.start(), *CANDIDATES.end());
    let candidates = noisy
        .k_largest_by(affordable, |a, b| guess(a).total_cmp(&guess(b)))
        .collect_vec();

    let value_of = |model: &Model| {
        Some(
            check(model, std::slice::from_ref(property), &Silent)
                .pop()?
                .ok()?
                .ends()?
                .1,
        )
    };
    let Some(value) = value_of(model).filter(|value| value.is_finite()) else {
        return Vec::new();
    };
    let measure = |&(state, row): &(StateId, usize)| {
        let heaviest = matrix
            .positions(row)
            .k_largest_by_key(MOVED, |&position| data.counts.of_entry[position]);
        let moved =
            heaviest.filter_map(|position| value_of(&with_count_moved(&data, row, position)));
        Advice {
            state,
            symbol: outputs
                .names
                .name(outputs.of_state[state.index()])
                .to_owned(),
            input: model.input_name(state, row).map(Into::into),
            count: tries(row),
            standard_error: moved
                .map(|moved| (moved - value).powi(2))
                .sum::<f64>()
                .sqrt(),
        }
    };
    let mut advice: Vec<Advice> = candidates.par_iter().map(measure).collect();
    advice.sort_by(|a, b| b.standard_error.total_cmp(&a.standard_error));
    // Anything less is the checker's own rounding.
    advice
        .into_iter()
        .filter(|it| it.standard_error > 1e-5 * value.abs())
        .take(NAMED)
        .collect()
}

/// The expected uses of each row within some steps, under the choices that look best.
fn visits(model: &Model, property: &Property, values: &[f64], steps: usize) -> Vec<f64> {
    let matrix = &model.transitions;
    let minimises = optimum(property) == Some(Optimum::Min);
    let merit = |&row: &usize| matrix.dot(row, values) * if minimises { -1.0 } else { 1.0 };
    let best = matrix
        .states()
        .map(|state| {
            matrix
                .rows(state)
                .max_set_by(|a, b| merit(a).total_cmp(&merit(b)))
        })
        .collect_vec();
    let mut mass = vec![0.0; model.state_count()];
    match &model.initial {
        Initial::Distribution(first) => first
            .iter()
            .for_each(|&(state, weight)| mass[state.index()] = weight),
        Initial::States(first) => first.iter().for_each(|state| mass[state.index()] = 1.0),
    }
    let mut visits = vec![0.0; matrix.row_count()];
    for _ in 0..steps {
        let mut next = vec![0.0; mass.len()];
        for (rows, mass) in best.iter().zip(mass).filter(|&(_, mass)| mass > 0.0) {
            for &row in rows {
                let share = mass / rows.len() as f64;
                visits[row] += share;
                let scale = share / matrix.row_sum(row);
                matrix
                    .entries(row)
                    .for_each(|(target, weight)| next[target.index()] += scale * weight);
            }
        }
        mass = next;
    }
    visits
}

/// The model with the count of one transition raised by its square root.
fn with_count_moved(data: &Redrawer<'_>, moved_row: usize, position: usize) -> Model {
    let matrix = &data.model.transitions;
    let entries = |row| {
        let mut entries = matrix.entries(row).collect_vec();
        if row == moved_row {
            let count = data.counts.of_entry[position].max(1) as f64;
            entries[position - matrix.positions(row).start].1 *= 1.0 + count.sqrt().recip();
            if data.model.kind != ModelKind::Ctmc {
                normalise(&mut entries);
            }
        }
        entries
            .into_iter()
            .map(|(target, weight)| (target.index(), weight))
    };
    data.with_transitions(
        Matrix::from_rows(matrix.states().map(|state| matrix.rows(state).map(entries))),
        None,
    )
}
