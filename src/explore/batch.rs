//! The successors and rewards of some states, before their targets have numbers.

use crate::diagnostic::Result;
use crate::model::Rewards;
use crate::semantics::{Input, Successors, System};

/// The most states in a batch.
const MAX_STATES: usize = 4096;
/// A batch ends early once its targets take this many words, so that it stays in the cache.
const FULL: usize = 1 << 16;

#[derive(Default)]
pub(super) struct Batch {
    /// The packed states to expand.
    sources: Vec<u64>,
    count: usize,
    /// For each state: its number of choices, and whether it is a deadlock.
    pub states: Vec<(usize, bool)>,
    /// For each choice: its number of branches, and its name.
    pub choices: Vec<(usize, Option<Input>)>,
    pub weights: Vec<f64>,
    pub targets: Vec<u64>,
    /// For each wanted structure.
    pub rewards: Vec<Result<Rewards>>,
    successors: Successors,
}

impl Batch {
    /// Empties the batch, and takes some of the packed `states` to be expanded.
    pub fn take(&mut self, states: &[u64], words: usize) {
        self.count = MAX_STATES
            .min(FULL.div_ceil(words))
            .min(states.len() / words);
        self.sources.clear();
        self.sources
            .extend_from_slice(&states[..self.count * words]);
        self.states.clear();
        self.choices.clear();
        self.weights.clear();
        self.targets.clear();
        for rewards in self.rewards.iter_mut().flatten() {
            rewards.of_state.clear();
            rewards.of_row.clear();
        }
    }

    /// The states taken; or after [`Batch::expand`], those of them that it got to.
    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn expand(&mut self, system: &System, structures: &[usize]) -> Result<()> {
        self.rewards
            .resize(structures.len(), Ok(Rewards::default()));
        let found = &mut self.successors;
        for state in self.sources.chunks_exact(system.words()) {
            system.successors(state, found)?;
            self.states
                .push((found.choice_count(), found.is_deadlock()));
            self.choices.extend(
                (0..found.choice_count()).map(|it| (found.weights(it).len(), found.input(it))),
            );
            let (weights, targets) = found.all_branches();
            self.weights.extend_from_slice(weights);
            self.targets.extend_from_slice(targets);
            for (&structure, slot) in structures.iter().zip(&mut self.rewards) {
                // A fault in a reward spoils only the properties that use it.
                if let Ok(rewards) = slot
                    && let Err(fault) = add_rewards(system, structure, state, found, rewards)
                {
                    *slot = Err(fault);
                }
            }
            if self.targets.len() >= FULL {
                break;
            }
        }
        self.count = self.states.len();
        Ok(())
    }
}

fn add_rewards(
    system: &System,
    structure: usize,
    state: &[u64],
    successors: &Successors,
    rewards: &mut Rewards,
) -> Result<()> {
    if system.rewards_states(structure) {
        rewards
            .of_state
            .push(system.state_reward(structure, state)?);
    }
    if system.rewards_choices(structure) {
        for choice in 0..successors.choice_count() {
            rewards
                .of_row
                .push(system.choice_reward(structure, state, successors, choice)?);
        }
    }
    Ok(())
}
