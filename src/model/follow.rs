//! Following a trace through a model whose states show outputs.

use itertools::Itertools;

use super::{Initial, Model, Outputs};
use crate::diagnostic::{Error, Result};
use crate::ids::{Id, InputId, OutputId, StateId};
use crate::trace::Traces;

/// Finds where an input and an output lead, in time logarithmic in the number of choices and
/// successors.
///
/// In a deterministic model they lead to one state at most. The exception is the last output of a
/// trace, which a learned model can show both in an absorbing state and in one that goes on.
#[derive(Debug)]
pub(crate) struct Follower<'a> {
    model: &'a Model,
    outputs: &'a Outputs,
    /// Parallel to the entries of the matrix: those of each row, by output, with their positions.
    entries: Vec<(OutputId, u32)>,
    /// Parallel to the rows: those of each state, by input.
    rows: Vec<(Option<InputId>, u32)>,
    starts: Vec<(OutputId, (StateId, f64))>,
}

/// The model's symbol for each symbol of a sample, matched by text.
#[derive(Clone, Debug)]
pub(crate) struct Translation {
    outputs: Vec<Option<OutputId>>,
    inputs: Vec<Option<InputId>>,
}

impl Translation {
    /// The model's output for one of the sample, if it has one.
    #[inline]
    pub fn output(&self, output: OutputId) -> Option<OutputId> {
        self.outputs[output.index()]
    }

    /// The model's input for one of the sample, if it has one.
    #[inline]
    pub fn input(&self, input: InputId) -> Option<InputId> {
        self.inputs[input.index()]
    }
}

impl<'a> Follower<'a> {
    /// Indexes a model. Fails if it has no outputs, or an input does not settle the choice.
    pub fn new(model: &'a Model) -> Result<Self> {
        let outputs = model
            .outputs
            .as_ref()
            .ok_or_else(|| Error::new("the states of the model show no symbols"))?;
        let matrix = &model.transitions;
        let shown = |state: StateId| outputs.of_state[state.index()];
        let mut entries = matrix
            .targets()
            .iter()
            .map(|&target| shown(target))
            .zip(0..)
            .collect_vec();
        (0..matrix.row_count()).for_each(|row| entries[matrix.positions(row)].sort_unstable());

        let input = |row: usize| model.inputs.as_ref().and_then(|inputs| inputs.of_row[row]);
        let mut rows = (0..matrix.row_count()).map(input).zip(0..).collect_vec();
        for state in matrix.states() {
            let choices = &mut rows[matrix.rows(state)];
            choices.sort_unstable();
            if choices
                .array_windows()
                .any(|[first, second]| first.0 == second.0)
            {
                return Err(Error::new(format!(
                    "state {} has two choices with one name, so a trace cannot say which it took",
                    state.0
                )));
            }
        }

        let weighted = match &model.initial {
            Initial::Distribution(weighted) => weighted.clone(),
            Initial::States(states) => states
                .iter()
                .map(|&state| (state, 1.0 / states.len() as f64))
                .collect(),
        };
        let starts = weighted
            .into_iter()
            .map(|start| (shown(start.0), start))
            .sorted_by_key(|start| start.0)
            .collect();
        Ok(Self {
            model,
            outputs,
            entries,
            rows,
            starts,
        })
    }

    /// Matches the symbols of a sample with the model's. No symbol stands for the model's end.
    pub fn translate(&self, traces: &Traces) -> Translation {
        let end = self.outputs.end.as_ref().map(|end| end.symbol);
        let output = |(_, name)| {
            self.outputs
                .names
                .find(name)
                .filter(|&output| Some(output) != end)
        };
        let input = |(_, name)| self.model.inputs.as_ref()?.names.find(name);
        Translation {
            outputs: traces.output_names.iter().map(output).collect(),
            inputs: traces.input_names.iter().map(input).collect(),
        }
    }

    /// The initial states that show `output`, with their probabilities. Where the model only lists
    /// its initial states, they are equally likely.
    pub fn starts(&self, output: OutputId) -> impl Iterator<Item = (StateId, f64)> {
        with_key(&self.starts, output)
    }

    /// The row that `input` chooses. The one row of a chain, or of a state with no way out, takes
    /// any input or none.
    #[inline]
    pub fn row(&self, state: StateId, input: Option<InputId>) -> Option<usize> {
        let row = match self.rows[self.model.transitions.rows(state)] {
            [(None, row)] => Some(row),
            ref choices => with_key(choices, Some(input?)).next(),
        };
        row.map(|row| row as usize)
    }

    /// The positions in the matrix of the entries of `row` whose target shows `output`.
    #[inline]
    pub fn entries(&self, row: usize, output: OutputId) -> impl Iterator<Item = usize> {
        with_key(&self.entries[self.model.transitions.positions(row)], output)
            .map(|position| position as usize)
    }
}

#[inline]
fn with_key<K: Ord + Copy, V: Copy>(sorted: &[(K, V)], key: K) -> impl Iterator<Item = V> {
    let from = sorted.partition_point(|entry| entry.0 < key);
    sorted[from..]
        .iter()
        .take_while(move |entry| entry.0 == key)
        .map(|entry| entry.1)
}
