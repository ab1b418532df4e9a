//! From a structure and a sample to a model with probabilities and counts.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::events::NO_INPUT;
use super::hedge::hedge_start;
use super::pool::{Reading, pool};
use super::sample::{Sample, Stay};
use super::structure::{Edge, Structure, Usage, total};
use crate::ids::{Id, InputId, ModelKind, StateId, StateSet};
use crate::model::{Counts, End, Initial, Inputs, Model, Outputs};
use crate::sparse::Matrix;

/// How counts become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Estimator {
    /// Each is its count over its row's.
    Frequencies,
    /// Values that recur are pooled, and a start that the traces leave open is hedged.
    Bayesian,
}

/// The model that has this structure and fits the sample. States and edges that the sample does not
/// use are left out.
pub(crate) fn estimate(sample: &Sample, structure: &Structure, estimator: Estimator) -> Model {
    let mut usage = structure.usage(sample);
    if estimator == Estimator::Bayesian {
        hedge_start(sample, &mut usage);
    }
    let leaving = usage.by_source();
    let order = numbering(&usage, &leaving);
    let mut numbers = vec![StateId(0); leaving.len()];
    for (number, &state) in order.iter().enumerate() {
        numbers[state] = StateId::new(number);
    }
    let mut arrivals = vec![0; leaving.len()];
    for edge in &usage.edges {
        arrivals[edge.target as usize] += u64::from(edge.count);
    }
    let entry = |edge: &Edge, weight: f64| Entry {
        target: numbers[edge.target as usize],
        count: edge.count.into(),
        weight,
    };

    let times = times(sample, &usage, &leaving);
    let values = values(sample, &times, &usage, estimator);
    let entries: Vec<_> = usage
        .edges
        .iter()
        .zip(values)
        .map(|(edge, value)| entry(edge, value))
        .collect();
    let starts: Vec<_> = leaving
        .iter()
        .scan(0, |end, edges| {
            Some(std::mem::replace(end, *end + edges.len()))
        })
        .collect();

    let mut rows = Rows::default();
    for &state in &order {
        let edges = leaving[state];
        let mut time = times.get(state).copied();
        if edges.is_empty() {
            // Each trace that ended here for good bears the loop out; a cut trace does not.
            let count = if usage.classes[state].is_terminal() {
                arrivals[state]
            } else {
                0
            };
            rows.push(
                NO_INPUT,
                [Entry {
                    target: numbers[state],
                    count,
                    weight: 1.0,
                }],
            );
            time = time.and(Some(count as f64));
        } else {
            let input = |edge: &Edge| sample.events.step(edge.event).input;
            let stops = sample.stay == Stay::Stopping
                && edges.len() > 1
                && input(&edges[edges.len() - 1]) == NO_INPUT;
            let (moves, end) = edges.split_at(edges.len() - usize::from(stops));
            let going_on = total(moves) / total(edges);
            let end = end
                .first()
                .map(|edge| entry(edge, f64::from(edge.count) / total(edges)));
            let mut entries = entries[starts[state]..].iter().map(|&entry| Entry {
                weight: entry.weight * going_on,
                ..entry
            });
            for row in moves.chunk_by(|a, b| input(a) == input(b)) {
                rows.push(input(&row[0]), entries.by_ref().take(row.len()).chain(end));
            }
        }
        rows.matrix.finish_state();
        rows.time_in_state.extend(time);
    }

    let traces = total(leaving[0]);
    let first = leaving[0]
        .iter()
        .map(|edge| entry(edge, f64::from(edge.count) / traces));
    let initial = first
        .clone()
        .map(|entry| (entry.target, entry.weight))
        .collect();
    let mut model = Model::new(sample.kind, rows.matrix, Initial::Distribution(initial));
    model.counts = Some(Counts {
        initial: first.map(|entry| entry.count).collect(),
        of_entry: rows.counts,
        time_in_state: rows.time_in_state,
    });
    model.inputs = (sample.kind == ModelKind::Mdp).then(|| Inputs {
        names: sample.inputs.clone(),
        of_row: rows.inputs,
    });
    let classes = order.iter().map(|&state| usage.classes[state]);
    let end = sample.end.map(|symbol| {
        let mut states = StateSet::with_capacity(order.len());
        states.extend(
            (0..)
                .zip(classes.clone())
                .filter(|(_, class)| class.is_final())
                .map(|(state, _)| state),
        );
        End { symbol, states }
    });
    model.outputs = Some(Outputs {
        names: sample.outputs.clone(),
        of_state: classes.map(|class| class.output()).collect(),
        end,
    });
    model.label_outputs();
    model
}

/// The states in use, by class and then by their shortest, alphabetically first history.
fn numbering(usage: &Usage, leaving: &[&[Edge]]) -> Vec<usize> {
    let mut found = vec![0];
    let mut seen = StateSet::with_capacity(leaving.len());
    let mut next = 0;
    while let Some(&state) = found.get(next) {
        let targets = leaving[state].iter().map(|edge| edge.target as usize);
        found.extend(targets.filter(|&target| !seen.put(target)));
        next += 1;
    }
    found.remove(0);
    found.sort_by_key(|&state| usage.classes[state]);
    found
}

/// The time spent in each state of a CTMC. Where all delays are zero, each counts as half the
/// shortest mean stay of any other state.
fn times(sample: &Sample, usage: &Usage, leaving: &[&[Edge]]) -> Vec<f64> {
    if sample.stay != Stay::Timed {
        return Vec::new();
    }
    let states = usage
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
fn values(sample: &Sample, times: &[f64], usage: &Usage, estimator: Estimator) -> Vec<f64> {
    let timed = sample.stay == Stay::Timed;
    let row_of = |edge: &Edge| (edge.source, sample.events.row(edge.event));
    let mut values = Vec::with_capacity(usage.edges.len());
    let (mut readings, mut open) = (Vec::new(), Vec::new());
    for row in usage.edges.chunk_by(|a, b| row_of(a) == row_of(b)) {
        let (source, first) = (row[0].source as usize, values.len());
        let exposure = if timed { times[source] } else { total(row) };
        let freedom = 1.0 - (row.len() as f64).recip();
        values.extend(row.iter().map(|edge| f64::from(edge.count) / exposure));
        let is_measured = source > 0 && freedom > 0.0 && !timed;
        if estimator == Estimator::Bayesian && is_measured {
            open.push(first..values.len());
            readings.extend(row.iter().map(|edge| Reading {
                count: edge.count.into(),
                exposure,
                freedom,
            }));
        }
    }
    if let Some(pooled) = pool(&readings) {
        let mut rest = &pooled[..];
        for range in open {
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

#[derive(Clone, Copy)]
struct Entry {
    target: StateId,
    count: u64,
    weight: f64,
}

/// The matrix, and what runs parallel to it.
#[derive(Default)]
struct Rows {
    matrix: Matrix,
    counts: Vec<u64>,
    inputs: Vec<Option<InputId>>,
    time_in_state: Vec<f64>,
    buffer: Vec<(StateId, f64)>,
}

impl Rows {
    /// Entries come in order of class, and so of target.
    fn push(&mut self, input: u32, entries: impl IntoIterator<Item = Entry>) {
        self.buffer.clear();
        for entry in entries {
            self.buffer.push((entry.target, entry.weight));
            self.counts.push(entry.count);
        }
        self.matrix.push_row(&mut self.buffer);
        self.inputs
            .push((input != NO_INPUT).then_some(InputId(input)));
    }
}

/// Where a learned model rests on no data.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Gaps {
    /// States that no trace was seen to leave or to stay in. They loop on themselves.
    pub dead_ends: usize,
    /// Pairs of a state and an input that was tried after the same output, but never in that state.
    pub untried_inputs: usize,
}

/// Counts the gaps of a learned model. A model without counts has none.
pub fn gaps(model: &Model) -> Gaps {
    let (Some(counts), Some(outputs)) = (&model.counts, &model.outputs) else {
        return Gaps::default();
    };
    let matrix = &model.transitions;
    let unseen = |row| {
        counts.of_entry[matrix.positions(row)]
            .iter()
            .all(|&count| count == 0)
    };
    let dead_ends = matrix
        .states()
        .filter(|&state| matrix.rows(state).all(unseen))
        .count();
    let Some(inputs) = &model.inputs else {
        return Gaps {
            dead_ends,
            untried_inputs: 0,
        };
    };
    let tried = |state| inputs.of_row[matrix.rows(state)].iter().flatten();
    let output = |state: StateId| outputs.of_state[state.index()].index();
    let mut known = FxHashSet::default();
    let mut offered = vec![0; outputs.names.len()];
    for state in matrix.states() {
        offered[output(state)] += tried(state)
            .filter(|&&input| known.insert((output(state), input)))
            .count();
    }
    let untried_inputs = matrix
        .states()
        .filter(|&state| tried(state).next().is_some())
        .map(|state| offered[output(state)] - tried(state).count())
        .sum();
    Gaps {
        dead_ends,
        untried_inputs,
    }
}
