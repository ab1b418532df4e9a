//! What the counts of a learned model say about the sample behind it.

use itertools::Itertools;

use crate::ids::{Id, InputId, ModelKind, StateId};
use crate::model::{Counts, Model, Outputs};
use crate::sparse::Matrix;

/// A dead end is taken for a true end if so many cuts in one state have less chance than this.
const COINCIDENCE: f64 = 0.01;

/// A learned model, with the totals of its counts.
pub(super) struct Tally<'a> {
    pub model: &'a Model,
    pub counts: &'a Counts,
    pub outputs: &'a Outputs,
    pub traces: f64,
    pub steps: f64,
    /// The steps in a unit of time: 1, but for a CTMC.
    pub mean_rate: f64,
    pub has_cut_traces: bool,
    /// How often a trace showed a symbol that no other did, or was cut where nothing is known.
    pub novelties: f64,
    /// For each state: whether it is a dead end that the system may well leave.
    pub is_unknown: Vec<bool>,
}

impl<'a> Tally<'a> {
    /// None if the model has no counts.
    pub(super) fn new(model: &'a Model) -> Option<Self> {
        let (counts, outputs) = (model.counts.as_ref()?, model.outputs.as_ref()?);
        let matrix = &model.transitions;
        let (terminal, passing): (Vec<_>, Vec<_>) =
            matrix.states().partition(|&it| is_terminal(model, it));

        let (mut arrivals, mut steps) = (vec![0; model.state_count()], 0);
        for (state, count) in model.initial.states().iter().zip(&counts.initial) {
            arrivals[state.index()] += count;
        }
        for position in passing.iter().flat_map(|&it| counted_once(model, it)) {
            arrivals[matrix.targets()[position].index()] += counts.of_entry[position];
            steps += counts.of_entry[position];
        }
        // The loop of a true end counts its arrivals. Any other count is of steps that were seen.
        let looped = |state: &StateId| {
            let count = counts.of_entry[matrix.state_positions(*state).start];
            (count != arrivals[state.index()]).then_some(count)
        };
        let steps_in_place: u64 = terminal.iter().filter_map(looped).sum();

        let passages: u64 = passing.iter().map(|it| arrivals[it.index()]).sum();
        let cut_chance = (1.0 - steps as f64 / passages.max(1) as f64).max(0.0);
        let is_unknown = |state: StateId| {
            let seen = &counts.of_entry[matrix.state_positions(state)];
            // With no cut anywhere else, the traces were cut by length, and that proves nothing.
            seen.iter().all(|&count| count == 0)
                && (cut_chance == 0.0
                    || cut_chance.powf(arrivals[state.index()] as f64 - 1.0) >= COINCIDENCE)
        };
        let is_unknown = matrix.states().map(is_unknown).collect_vec();
        let unknown = is_unknown.iter().positions(|&it| it);
        let stranded: u64 = unknown.map(|state| arrivals[state]).sum();

        let mut shown = vec![0; outputs.names.len()];
        for (output, count) in outputs.of_state.iter().zip(&arrivals) {
            shown[output.index()] += count;
        }
        let shown_once = shown.iter().filter(|&&count| count == 1).count() as u64;
        let time_in = |state: &StateId| counts.time_in_state.get(state.index());
        let time: f64 = passing.iter().filter_map(time_in).sum();
        Some(Self {
            model,
            counts,
            outputs,
            traces: counts.initial.iter().sum::<u64>().max(1) as f64,
            steps: (steps + steps_in_place) as f64,
            mean_rate: if time > 0.0 { steps as f64 / time } else { 1.0 },
            has_cut_traces: cut_chance > 0.0 || stranded > 0 || steps_in_place > 0,
            novelties: (shown_once + stranded) as f64,
            is_unknown,
        })
    }

    /// The positions of what came of trying a row.
    pub(super) fn outcomes(&self, row: usize) -> impl Iterator<Item = usize> {
        let positions = self.model.transitions.positions(row);
        positions.filter(|&position| !is_end_of_mdp(self.model, position))
    }

    /// How often a row was tried.
    pub(super) fn tries(&self, row: usize) -> u64 {
        let outcomes = self.outcomes(row);
        outcomes.map(|at| self.counts.of_entry[at]).sum()
    }

    /// A model like the learned one, with other transitions and only what checking needs.
    pub(super) fn with_transitions(&self, transitions: Matrix) -> Model {
        let Model { kind, initial, .. } = self.model;
        Model {
            labels: self.model.labels.clone(),
            rewards: self.model.rewards.clone(),
            valuations: self.model.valuations.clone(),
            ..Model::new(*kind, transitions, initial.clone())
        }
    }
}

/// A trace of an MDP ends before an input is chosen. So each row of a state repeats the entry for
/// the end, whose count says nothing about that row's input.
fn is_end_of_mdp(model: &Model, position: usize) -> bool {
    let end = model.outputs.as_ref().and_then(|it| it.end.as_ref());
    let target = model.transitions.targets()[position];
    model.kind == ModelKind::Mdp && end.is_some_and(|end| end.states.contains(target.index()))
}

/// The positions of a state's entries, without the repeats of the end.
fn counted_once(model: &Model, state: StateId) -> impl Iterator<Item = usize> {
    let matrix = &model.transitions;
    let first_row = matrix.positions(matrix.rows(state).start);
    let positions = matrix.state_positions(state);
    positions.filter(move |at| first_row.contains(at) || !is_end_of_mdp(model, *at))
}

pub(super) fn input_of(model: &Model, row: usize) -> Option<InputId> {
    model.inputs.as_ref()?.of_row[row]
}

/// Whether a state has nothing but the loop of an end or a dead end.
pub(super) fn is_terminal(model: &Model, state: StateId) -> bool {
    model.is_absorbing(state) && input_of(model, model.transitions.rows(state).start).is_none()
}
