//! From a structure to a model with probabilities and counts.

use itertools::Itertools;

use super::events::NO_INPUT;
use super::pool::{Reading, pool};
use super::sample::{Sample, Stay};
use super::structure::{Edge, Structure, total};
use crate::ids::{Id, InputId, ModelKind, StateId, StateSet};
use crate::model::{Counts, End, Initial, Inputs, Model, Outputs};
use crate::sparse::Matrix;

/// How counts become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Estimator {
    /// Each is its count over its row's.
    Frequencies,
    /// Values that recur are pooled.
    Pooled,
}

/// The model that has this structure. States that the sample does not use are left out.
pub(super) fn estimate(sample: &Sample, structure: &Structure, estimator: Estimator) -> Model {
    let leaving = structure.by_source();
    let order = numbering(structure, &leaving);
    let times = times(sample, structure, &leaving);
    let values = values(sample, &times, structure, estimator);

    let mut rows = Rows::new(sample, structure, &order);
    let (mut arrivals, mut time_in_state) = (vec![0; leaving.len()], Vec::new());
    for edge in &structure.edges {
        arrivals[edge.target as usize] += u64::from(edge.count);
    }
    for &state in &order {
        let time = times.get(state).copied();
        if let [first, ..] = leaving[state] {
            let start = structure
                .edges
                .element_offset(first)
                .expect("one of its edges");
            rows.push_state(leaving[state], &values[start..]);
            time_in_state.extend(time);
        } else {
            // Each trace that ended here for good bears the loop out; a cut trace does not.
            let count = arrivals[state] * u64::from(structure.classes[state].is_terminal());
            rows.push_loop(state, count);
            time_in_state.extend(time.and(Some(count as f64)));
        }
    }

    let (starts, traces) = (leaving[0].iter(), total(leaving[0]));
    let start = |edge: &Edge| {
        (
            rows.numbers[edge.target as usize],
            f64::from(edge.count) / traces,
        )
    };
    let initial = Initial::Distribution(starts.clone().map(start).collect());
    let mut model = Model::new(sample.kind, rows.matrix, initial);
    model.counts = Some(Counts {
        initial: starts.map(|edge| edge.count.into()).collect(),
        of_entry: rows.counts,
        time_in_state,
    });
    model.inputs = (sample.kind == ModelKind::Mdp).then(|| Inputs {
        names: sample.inputs.clone(),
        of_row: rows.inputs,
    });
    model.outputs = Some(outputs(sample, structure, &order));
    model.label_outputs();
    model
}

fn outputs(sample: &Sample, structure: &Structure, order: &[usize]) -> Outputs {
    let classes = order.iter().map(|&state| structure.classes[state]);
    let end = sample.end.map(|symbol| {
        let mut states = StateSet::with_capacity(order.len());
        states.extend(classes.clone().positions(|class| class.is_final()));
        End { symbol, states }
    });
    Outputs {
        names: sample.outputs.clone(),
        of_state: classes.map(|class| class.output()).collect(),
        end,
    }
}

/// The states in use, by class and then by their shortest, alphabetically first history.
fn numbering(structure: &Structure, leaving: &[&[Edge]]) -> Vec<usize> {
    let mut found = vec![0];
    let mut seen = StateSet::with_capacity(leaving.len());
    let mut next = 0;
    while let Some(&state) = found.get(next) {
        let targets = leaving[state].iter().map(|edge| edge.target as usize);
        found.extend(targets.filter(|&target| !seen.put(target)));
        next += 1;
    }
    found.remove(0);
    found.sort_by_key(|&state| structure.classes[state]);
    found
}

/// The time spent in each state of a CTMC. Where all delays are zero, each counts as half the
/// shortest mean stay of any other state.
fn times(sample: &Sample, structure: &Structure, leaving: &[&[Edge]]) -> Vec<f64> {
    if sample.stay != Stay::Timed {
        return Vec::new();
    }
    let states = structure
        .masses
        .iter()
        .zip(leaving)
        .map(|(&time, edges)| (time, total(edges)));
    let stays = states
        .clone()
        .filter(|&(time, _)| time > 0.0)
        .map(|(time, steps)| time / steps);
    let instant = stays
        .reduce(f64::min)
        .map_or(1.0, |shortest| shortest / 2.0);
    states
        .map(|(time, steps)| if time > 0.0 { time } else { instant * steps })
        .collect()
}

/// For each edge: its rate, or its probability given its input.
fn values(sample: &Sample, times: &[f64], structure: &Structure, estimator: Estimator) -> Vec<f64> {
    let timed = sample.stay == Stay::Timed;
    let row_of = |edge: &Edge| (edge.source, sample.events.row(edge.event));
    let mut values = Vec::with_capacity(structure.edges.len());
    let (mut readings, mut pooled_rows) = (Vec::new(), Vec::new());
    for row in structure.edges.chunk_by(|a, b| row_of(a) == row_of(b)) {
        let (source, first) = (row[0].source as usize, values.len());
        let exposure = if timed { times[source] } else { total(row) };
        let freedom = 1.0 - (row.len() as f64).recip();
        values.extend(row.iter().map(|edge| f64::from(edge.count) / exposure));
        let is_measured = source > 0 && freedom > 0.0 && !timed;
        if estimator == Estimator::Pooled && is_measured {
            pooled_rows.push(first..values.len());
            readings.extend(row.iter().map(|edge| Reading {
                count: edge.count.into(),
                exposure,
                freedom,
            }));
        }
    }
    if let Some(pooled) = pool(&readings) {
        let mut rest = &pooled[..];
        for range in pooled_rows {
            let row;
            (row, rest) = rest.split_at(range.len());
            let sum = row.iter().sum::<f64>();
            for (value, pooled) in values[range].iter_mut().zip(row) {
                *value = pooled / sum;
            }
        }
    }
    values
}

/// The matrix, and what runs parallel to it.
struct Rows<'a> {
    sample: &'a Sample,
    /// The model's number for each state of the structure.
    numbers: Vec<StateId>,
    matrix: Matrix,
    counts: Vec<u64>,
    inputs: Vec<Option<InputId>>,
    buffer: Vec<(StateId, f64)>,
}

impl<'a> Rows<'a> {
    fn new(sample: &'a Sample, structure: &Structure, order: &[usize]) -> Self {
        let mut numbers = vec![StateId(0); structure.classes.len()];
        for (number, &state) in order.iter().enumerate() {
            numbers[state] = StateId::new(number);
        }
        Self {
            sample,
            numbers,
            matrix: Matrix::default(),
            counts: Vec::new(),
            inputs: Vec::new(),
            buffer: Vec::new(),
        }
    }

    /// Adds a state with a row for each input. `values` starts with those of its `edges`.
    fn push_state(&mut self, edges: &[Edge], values: &[f64]) {
        let events = &self.sample.events;
        let input = |edge: &Edge| events.step(edge.event).input;
        // An MDP's trace ends before an input is chosen, so the end has a share in every row.
        let (moves, end) = match edges {
            [moves @ .., last]
                if !moves.is_empty()
                    && self.sample.stay == Stay::Stopping
                    && input(last) == NO_INPUT =>
            {
                (moves, Some(last))
            }
            _ => (edges, None),
        };
        let (going_on, steps) = (total(moves) / total(edges), total(edges));
        let end = end.map(|edge| (edge, f64::from(edge.count) / steps));
        let mut weights = values.iter().map(|value| value * going_on);
        for row in moves.chunk_by(|a, b| input(a) == input(b)) {
            // Edges come in order of class, and so of target, as the counts must.
            for (edge, weight) in row.iter().zip(&mut weights).chain(end) {
                self.buffer
                    .push((self.numbers[edge.target as usize], weight));
                self.counts.push(edge.count.into());
            }
            self.finish_row(input(&row[0]));
        }
        self.matrix.finish_state();
    }

    fn push_loop(&mut self, state: usize, count: u64) {
        self.buffer.push((self.numbers[state], 1.0));
        self.counts.push(count);
        self.finish_row(NO_INPUT);
        self.matrix.finish_state();
    }

    fn finish_row(&mut self, input: u32) {
        self.matrix.push_row(&mut self.buffer);
        self.buffer.clear();
        self.inputs
            .push((input != NO_INPUT).then_some(InputId(input)));
    }
}
