//! Rewards as a function of the symbol and the input.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::view::hidden_within;
use crate::diagnostic::Result;
use crate::ids::{Id, OutputId, StateId};
use crate::model::{Model, Outputs, RewardStructure, Rewards};

/// Where a reward is earned, as far as a trace shows it.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Occasion {
    State,
    /// By a step, with its input in an MDP.
    Step(Option<String>),
    /// By the loop of an absorbing state, which no trace takes.
    Rest,
}

fn occasion_of(model: &Model, state: StateId, row: usize) -> Occasion {
    match model.is_absorbing(state) {
        true => Occasion::Rest,
        false => Occasion::Step(model.input_name(state, row).map(Into::into)),
    }
}

/// One reward structure of a true model.
pub(super) struct RewardTable {
    values: IndexMap<(OutputId, Occasion), f64, FxBuildHasher>,
    of_states: bool,
    of_rows: bool,
}

impl RewardTable {
    /// Fails if two states that look alike earn differently.
    pub(super) fn new(
        truth: &Model,
        outputs: &Outputs,
        structure: &RewardStructure,
    ) -> Result<Self> {
        let Rewards { of_state, of_row } = structure.values.as_ref().map_err(Clone::clone)?;
        let mut earned = IndexMap::<_, Vec<(StateId, u64)>, FxBuildHasher>::default();
        let mut values = IndexMap::default();
        for state in truth.transitions.states() {
            let rows = truth.transitions.rows(state).filter(|_| !of_row.is_empty());
            let steps = rows.map(|row| (occasion_of(truth, state, row), of_row[row]));
            for (occasion, value) in steps.chain(
                of_state
                    .get(state.index())
                    .map(|&value| (Occasion::State, value)),
            ) {
                let key = (outputs.of_state[state.index()], occasion);
                // Expected rewards that differ by rounding alone are the same.
                let tag = (value as f32).to_bits().into();
                earned.entry(key.clone()).or_default().push((state, tag));
                values.entry(key).or_insert(value);
            }
        }
        let mixed = earned
            .into_values()
            .filter(|group| !group.iter().map(|&(_, tag)| tag).all_equal())
            .collect_vec();
        if mixed.is_empty() {
            return Ok(Self {
                values,
                of_states: !of_state.is_empty(),
                of_rows: !of_row.is_empty(),
            });
        }
        let what = match &structure.name {
            Some(name) => format!("the rewards \"{name}\""),
            None => "the rewards".to_owned(),
        };
        Err(hidden_within(truth, &what, &mixed))
    }

    /// The rewards of a learned model whose states show these symbols of the true one.
    pub(super) fn apply(&self, learned: &Model, symbols: &[Option<OutputId>]) -> Rewards {
        let value = |state: StateId, occasion| {
            let found =
                symbols[state.index()].and_then(|symbol| self.values.get(&(symbol, occasion)));
            found.copied().unwrap_or_default()
        };
        let states = |is_rewarded: bool| learned.transitions.states().filter(move |_| is_rewarded);
        let rows = |state| {
            learned
                .transitions
                .rows(state)
                .map(move |row| value(state, occasion_of(learned, state, row)))
        };
        Rewards {
            of_state: states(self.of_states)
                .map(|state| value(state, Occasion::State))
                .collect(),
            of_row: states(self.of_rows).flat_map(rows).collect(),
        }
    }
}
