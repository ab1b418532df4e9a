//! Puts batches together into a model.

use rustc_hash::FxHashMap;

use super::ExploreOptions;
use super::batch::Batch;
use super::table::StateTable;
use crate::diagnostic::{Error, Result};
use crate::ids::{Alphabet, Id, InputId, ModelKind, StateId};
use crate::model::{Initial, Inputs, Label, Model, RewardStructure, Rewards};
use crate::semantics::{Input, System, Valuations};
use crate::sparse::Matrix;

/// A small limit on states does not bring those on transitions and on depth below this.
const AMPLE: usize = 10_000_000;

pub(super) struct Builder<'a> {
    system: &'a System,
    state_limit: usize,
    table: StateTable,
    expanded: usize,
    /// The states from `level_end` on are more than this many steps from the initial ones.
    depth: usize,
    level_end: usize,
    matrix: Matrix,
    /// Those of the targets of the batch at hand.
    numbers: Vec<StateId>,
    row: Vec<(StateId, f64)>,
    deadlocks: Vec<StateId>,
    inputs: Inputs,
    known_inputs: FxHashMap<Input, InputId>,
    /// The wanted structures, by position in the program.
    rewards: Vec<(usize, Result<Rewards>)>,
}

impl<'a> Builder<'a> {
    pub fn new(system: &'a System, options: &ExploreOptions) -> Result<Self> {
        let names = system.reward_names().enumerate();
        let wanted = names.filter(|&(index, name)| options.rewards.includes(system, index, name));
        let mut builder = Self {
            system,
            state_limit: options.state_limit.min(StateTable::CAPACITY),
            table: StateTable::new(system.words()),
            expanded: 0,
            depth: 0,
            level_end: system.initial_states().len(),
            matrix: Matrix::default(),
            numbers: Vec::new(),
            row: Vec::new(),
            deadlocks: Vec::new(),
            inputs: Inputs {
                names: Alphabet::default(),
                of_row: Vec::new(),
            },
            known_inputs: FxHashMap::default(),
            rewards: wanted
                .map(|(index, _)| (index, Ok(Rewards::default())))
                .collect(),
        };
        builder.check_limits(system.initial_states().len(), 0)?;
        for state in system.initial_states() {
            builder.table.number_all(state, &mut builder.numbers);
            builder.numbers.clear();
        }
        Ok(builder)
    }

    pub fn wanted_rewards(&self) -> Vec<usize> {
        self.rewards.iter().map(|(index, _)| *index).collect()
    }

    /// The packed states that no batch has expanded yet.
    pub fn unexpanded(&self) -> &[u64] {
        self.table.starting_at(self.expanded)
    }

    pub fn mark_expanded(&mut self, count: usize) {
        self.expanded += count;
    }

    /// Adds the rows of the next states, and numbers their targets.
    pub fn absorb(&mut self, batch: &Batch) -> Result<()> {
        self.numbers.clear();
        self.table.number_all(&batch.targets, &mut self.numbers);
        let mut first = 0;
        let mut choices = batch.choices.iter();
        for &(choice_count, is_deadlock) in &batch.states {
            if is_deadlock {
                self.deadlocks.push(StateId::new(self.matrix.state_count()));
            }
            for &(branch_count, input) in choices.by_ref().take(choice_count) {
                self.row.clear();
                self.row.extend(
                    (first..first + branch_count).map(|at| (self.numbers[at], batch.weights[at])),
                );
                first += branch_count;
                self.matrix.push_row(&mut self.row);
                if self.system.kind() == ModelKind::Mdp {
                    let id = input.map(|input| self.input_id(input));
                    self.inputs.of_row.push(id);
                }
            }
            self.matrix.finish_state();
        }
        for ((_, total), part) in self.rewards.iter_mut().zip(&batch.rewards) {
            match (total.as_mut(), part) {
                (Ok(total), Ok(part)) => {
                    total.of_state.extend_from_slice(&part.of_state);
                    total.of_row.extend_from_slice(&part.of_row);
                }
                (Ok(_), Err(fault)) => *total = Err(fault.clone()),
                (Err(_), _) => {}
            }
        }
        if self.matrix.state_count() >= self.level_end && self.table.len() > self.level_end {
            (self.depth, self.level_end) = (self.depth + 1, self.table.len());
        }
        self.check_limits(self.table.len(), self.matrix.entry_count())
    }

    fn input_id(&mut self, input: Input) -> InputId {
        if let Some(&known) = self.known_inputs.get(&input) {
            return known;
        }
        let id = self.inputs.names.intern(&self.system.input_name(input));
        self.known_inputs.insert(input, id);
        id
    }

    fn check_limits(&self, states: usize, transitions: usize) -> Result<()> {
        let room = self
            .state_limit
            .saturating_mul(10)
            .clamp(AMPLE, Matrix::MAX_ENTRIES - (1 << 27));
        // A search that is this deep is narrow, and so too slow to reach the limit on states.
        let depth_limit = AMPLE.max(self.state_limit / 5);
        // Very wide states must not exhaust the memory either.
        let words = self.system.words();
        let (limit, what) = if states > self.state_limit {
            (self.state_limit, "states")
        } else if states.saturating_mul(words) > room {
            (room / words, "states")
        } else if transitions > room {
            (room, "transitions")
        } else if self.depth > depth_limit {
            (depth_limit, "steps between its first and its last state")
        } else {
            return Ok(());
        };
        Err(self.refusal(limit, what))
    }

    #[cold]
    fn refusal(&self, limit: usize, what: &str) -> Error {
        let message = format!("the model has more than the limit of {limit} {what}");
        let scope = self.system.scope();
        let newest = self
            .table
            .starting_at(0)
            .rchunks_exact(scope.words())
            .next();
        let reached = newest.map(|state| format!("the search came to {}; ", scope.describe(state)));
        Error::over_limit(message)
            .help(reached.unwrap_or_default() + "`--max-states` raises the limit")
    }

    pub fn finish(self) -> Model {
        let system = self.system;
        let initial = (0..system.initial_states().len())
            .map(StateId::new)
            .collect();
        let mut model = Model::new(system.kind(), self.matrix, Initial::States(initial));
        model.valuations =
            Valuations::from_packed(system.scope().clone(), self.table.into_states());
        model.inputs = (system.kind() == ModelKind::Mdp).then_some(self.inputs);
        let labels = system.labels().iter();
        model
            .labels
            .extend(labels.map(|(name, it)| (name.clone(), Label::Condition(it.clone()))));
        model
            .labels
            .insert("deadlock".to_owned(), Label::States(self.deadlocks));
        model
            .rewards
            .extend(system.reward_names().map(|name| RewardStructure {
                name: name.map(str::to_owned),
                values: Err(Error::new("this reward structure was not evaluated")),
            }));
        for (index, values) in self.rewards {
            model.rewards[index].values = values;
        }
        model
    }
}
