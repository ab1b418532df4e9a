//! The rewards of a state and of its choices.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::compile::Compiler;
use super::compose::{Action, Actions};
use super::guard::Guards;
use super::node::Node;
use super::{Successors, System};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{RewardDefinition, RewardItem, Type};

/// One compiled `rewards ... endrewards`.
#[derive(Debug)]
pub(super) struct RewardRules {
    name: Option<String>,
    of_states: Items,
    of_actions: FxHashMap<Action, Items>,
}

#[derive(Debug)]
struct Items {
    guards: Guards,
    values: Vec<(Node, Span)>,
}

impl RewardRules {
    pub fn new<'a>(
        definition: &'a RewardDefinition,
        actions: &Actions,
        compiler: &mut Compiler<'a>,
    ) -> Result<Self> {
        let mut of_states = Vec::new();
        let mut of_actions: indexmap::IndexMap<Action, Vec<_>> = indexmap::IndexMap::new();
        for item in &definition.items {
            let group = match &item.action {
                None => &mut of_states,
                Some(None) => of_actions.entry(None).or_default(),
                Some(Some(name)) => {
                    let unknown =
                        || Error::at(&name.span, format!("no command has the action `{name}`"));
                    let action = actions.get_index_of(&name.text).ok_or_else(unknown)?;
                    of_actions.entry(Some(action as u32)).or_default()
                }
            };
            group.push(item);
        }
        Ok(Self {
            name: definition.name.as_ref().map(|name| name.text.clone()),
            of_states: Items::new(&of_states, compiler)?,
            of_actions: (of_actions.iter())
                .map(|(&action, items)| Ok((action, Items::new(items, compiler)?)))
                .collect::<Result<_>>()?,
        })
    }
}

impl Items {
    fn new<'a>(items: &[&'a RewardItem], compiler: &mut Compiler<'a>) -> Result<Self> {
        let (mut guards, mut values) = (Vec::new(), Vec::new());
        for item in items {
            guards.push(compiler.node(&item.guard, Type::Bool)?);
            values.push((
                compiler.node(&item.value, Type::Double)?,
                item.value.span.clone(),
            ));
        }
        Ok(Self {
            guards: Guards::new(&guards),
            values,
        })
    }

    fn total(&self, state: &[u64]) -> Result<f64> {
        let mut applying = SmallVec::<[u32; 16]>::new();
        self.guards.evaluate(state, |item, applies| {
            if applies {
                applying.push(item);
            }
        })?;
        let mut total = 0.0;
        for &item in &applying {
            let (node, span) = &self.values[item as usize];
            let value = node.real(state)?;
            if !value.is_finite() {
                let problem = node.why_not_finite(value, state);
                return Err(Error::at(span, format!("this reward is {problem}")));
            }
            if value < 0.0 {
                return Err(Error::at(
                    span,
                    format!("this reward is negative ({value:?})"),
                ));
            }
            total += value;
        }
        Ok(total)
    }
}

impl System {
    /// The name of each reward structure, if it has one.
    pub fn reward_names(&self) -> impl ExactSizeIterator<Item = Option<&str>> {
        self.rewards.iter().map(|rules| rules.name.as_deref())
    }

    /// Whether a structure rewards any state.
    pub fn rewards_states(&self, structure: usize) -> bool {
        !self.rewards[structure].of_states.values.is_empty()
    }

    /// Whether a structure rewards any transition.
    pub fn rewards_choices(&self, structure: usize) -> bool {
        !self.rewards[structure].of_actions.is_empty()
    }

    /// The reward of a packed state: for a step, or in a CTMC for a unit of time.
    pub fn state_reward(&self, structure: usize, state: &[u64]) -> Result<f64> {
        self.rewards[structure]
            .of_states
            .total(state)
            .map_err(|fault| self.scope.blame(fault, state))
    }

    /// The expected reward of one transition of a choice, among the `successors` of `state`.
    pub fn choice_reward(
        &self,
        structure: usize,
        state: &[u64],
        successors: &Successors,
        choice: usize,
    ) -> Result<f64> {
        let of_actions = &self.rewards[structure].of_actions;
        let reward = |action| match of_actions.get(action) {
            Some(items) => items
                .total(state)
                .map_err(|fault| self.scope.blame(fault, state)),
            None => Ok(0.0),
        };
        let moves = match successors.moves(choice) {
            [] => return Ok(0.0),
            [only] => return reward(&only.action),
            moves => moves,
        };
        let (mut earned, mut total) = (0.0, 0.0);
        for one in moves {
            let weight: f64 = successors.branches.weights[one.branches.clone()]
                .iter()
                .sum();
            earned += weight * reward(&one.action)?;
            total += weight;
        }
        Ok(earned / total)
    }
}
