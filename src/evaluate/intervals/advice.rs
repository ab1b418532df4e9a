//! Where more data would narrow an interval most.

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::extent::{Extent, affordable_checks, optimum};
use super::redraw::normalise;
use super::tally::{Tally, is_terminal};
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
    let Some(tally) = Tally::new(model) else {
        return Vec::new();
    };
    let value_of = |model: &Model| {
        let answer = check(model, std::slice::from_ref(property), &Silent).pop()?;
        Some(answer.ok()?.ends()?.1)
    };
    let Some(value) = value_of(model).filter(|value| value.is_finite()) else {
        return Vec::new();
    };
    let measure = |&(state, row): &(StateId, usize)| {
        let positions = model.transitions.positions(row);
        let heaviest = positions.k_largest_by_key(MOVED, |&at| tally.counts.of_entry[at]);
        let moved = heaviest.filter_map(|at| value_of(&with_count_moved(&tally, row, at)));
        let variance: f64 = moved.map(|moved| (moved - value).powi(2)).sum();
        let output = tally.outputs.of_state[state.index()];
        Advice {
            state,
            symbol: tally.outputs.names.name(output).to_owned(),
            input: model.input_name(state, row).map(Into::into),
            count: tally.tries(row),
            standard_error: variance.sqrt(),
        }
    };
    let mut advice: Vec<_> = candidates(&tally, property)
        .par_iter()
        .map(measure)
        .collect();
    // Anything less is the checker's own rounding.
    advice.retain(|it| it.standard_error > 1e-5 * value.abs());
    advice.sort_by(|a, b| b.standard_error.total_cmp(&a.standard_error));
    advice.truncate(NAMED);
    advice
}

/// The rows, with their states, that a first-order guess blames most for the noise.
fn candidates(tally: &Tally<'_>, property: &Property) -> Vec<(StateId, usize)> {
    let (model, matrix) = (tally.model, &tally.model.transitions);
    let Ok(values) = state_values(model, property) else {
        return Vec::new();
    };
    let extent = Extent::new(tally, property);
    let steps = extent.steps.min(LOOKAHEAD).ceil() as usize;
    let visits = visits(model, property, &values, steps);
    let guess = |&(_, row): &(StateId, usize)| {
        let mean = matrix.dot(row, &values) / matrix.row_sum(row);
        let spread: f64 = matrix
            .entries(row)
            .map(|(target, weight)| weight * (values[target.index()] - mean).powi(2))
            .sum();
        // The small term ranks the rows where the states' values say nothing, as under `X X`.
        let variance = spread / matrix.row_sum(row) + 1e-6;
        visits[row].powi(2) * variance / tally.tries(row).max(1) as f64
    };
    let affordable = (affordable_checks(tally, [&extent]) / (4 * MOVED))
        .clamp(*CANDIDATES.start(), *CANDIDATES.end());
    matrix
        .states()
        .filter(|&state| !is_terminal(model, state))
        .flat_map(|state| matrix.rows(state).map(move |row| (state, row)))
        .filter(|&(_, row)| model.kind == ModelKind::Ctmc || matrix.positions(row).len() > 1)
        .k_largest_by(affordable, |a, b| guess(a).total_cmp(&guess(b)))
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
fn with_count_moved(tally: &Tally<'_>, moved_row: usize, position: usize) -> Model {
    let matrix = &tally.model.transitions;
    let entries = |row| {
        let mut entries = matrix.entries(row).collect_vec();
        if row == moved_row {
            let count = tally.counts.of_entry[position].max(1) as f64;
            entries[position - matrix.positions(row).start].1 *= 1.0 + count.sqrt().recip();
            if tally.model.kind != ModelKind::Ctmc {
                normalise(&mut entries);
            }
        }
        entries
            .into_iter()
            .map(|(target, weight)| (target.index(), weight))
    };
    let rows = matrix.states().map(|state| matrix.rows(state).map(entries));
    tally.with_transitions(Matrix::from_rows(rows))
}
