//! A model as other tools can hold it: with legal names, and with no initial distribution.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::legend::{Legend, Role};
use super::names::Namespace;
use crate::diagnostic::Result;
use crate::ids::{Id, ModelKind, StateId, StateSet};
use crate::model::{Initial, Model, Rewards};
use crate::syntax::{Property, Value};

/// The label that PRISM and Storm give to states with no way out.
pub(crate) const DEADLOCK: &str = "deadlock";

/// What the PRISM, explicit and DRN writers share.
pub(super) struct Portable<'a> {
    pub model: &'a Model,
    /// Present where the model has several first states.
    pub start: Option<Start>,
    /// The states of each label to declare, by identifier.
    pub labels: IndexMap<String, Vec<StateId>>,
    /// The identifier of each of the model's labels.
    pub label_names: FxHashMap<&'a str, String>,
    /// The states to leave without a command, so that the checkers call them deadlocks too.
    pub deadlocks: StateSet,
    /// The identifier of each reward structure, with its values where they are known.
    pub rewards: Vec<(String, Option<&'a Rewards>)>,
    /// The identifier of each variable, constant and formula.
    pub names: FxHashMap<&'a str, String>,
    /// The variable that holds the state's number.
    pub location: String,
    /// Those identifiers, for a writer that adds some of its own.
    pub namespace: Namespace,
    pub legend: Legend,
    /// An identifier for each input, then one for each position of a choice that has no input.
    actions: Vec<String>,
}

/// An extra state, after all others, whose one step draws the first state.
pub(super) struct Start {
    pub state: StateId,
    pub label: String,
    /// The mean time spent in it: 1 in discrete time, else a power of two, which divides exactly.
    pub delay: f64,
    targets: Vec<StateId>,
    weights: Vec<f64>,
}

/// One row of a state.
pub(super) struct Choice<'a> {
    /// Its row in the model; the extra start state has none.
    pub row: Option<usize>,
    pub action: Option<&'a str>,
    pub targets: &'a [StateId],
    pub weights: &'a [f64],
}

impl Choice<'_> {
    pub fn entries(&self) -> impl Iterator<Item = (StateId, f64)> {
        self.targets
            .iter()
            .copied()
            .zip(self.weights.iter().copied())
    }

    pub fn reward(&self, rewards: &Rewards) -> f64 {
        let value = self.row.and_then(|row| rewards.of_row.get(row));
        value.copied().unwrap_or(0.0)
    }
}

/// The reward of a state; the extra start state has none.
pub(super) fn state_reward(rewards: &Rewards, state: StateId) -> f64 {
    rewards.of_state.get(state.index()).copied().unwrap_or(0.0)
}

/// The least mean time that a CTMC spends in a state.
pub(crate) fn shortest_sojourn(model: &Model) -> f64 {
    let transitions = &model.transitions;
    let exit_rate = |row| transitions.entries(row).map(|(_, rate)| rate).sum::<f64>();
    (0..transitions.row_count())
        .map(exit_rate)
        .fold(0.0, f64::max)
        .recip()
}

impl<'a> Portable<'a> {
    /// `delay` is the most that the extra start state of a CTMC may last on average. By default
    /// it lasts a hundredth of the shortest mean sojourn.
    pub fn new(model: &'a Model, delay: Option<f64>) -> Result<Self> {
        let mut portable = Self {
            model,
            start: None,
            labels: IndexMap::new(),
            label_names: FxHashMap::default(),
            deadlocks: StateSet::with_capacity(model.state_count()),
            rewards: Vec::new(),
            names: FxHashMap::default(),
            location: String::new(),
            namespace: Namespace::default(),
            legend: Legend::default(),
            actions: Vec::new(),
        };
        let mut labels = portable.name_labels()?;
        portable.name_outputs(&mut labels);
        portable.add_start(&mut labels, delay);
        portable.name_actions();
        portable.name_rewards();
        portable.name_variables();
        Ok(portable)
    }

    fn name_labels(&mut self) -> Result<Namespace> {
        let model = self.model;
        let mut namespace = Namespace::default();
        let identifiers = namespace.assign(model.labels.keys().map(String::as_str));
        let labelled = model.each_labelled(model.labels.values());
        for ((name, states), identifier) in model.labels.keys().zip(labelled).zip(identifiers) {
            let states = states?;
            let is_symbol = model.outputs.iter().any(|o| o.names.find(name).is_some());
            if name == DEADLOCK && !is_symbol && states.iter().all(|&s| self.only_waits(s)) {
                self.deadlocks
                    .extend(states.iter().map(|state| state.index()));
                self.label_names.insert(name, name.clone());
                continue;
            }
            if (identifier != *name || states.is_empty()) && !is_symbol {
                self.legend.add(Role::Label, &identifier, name);
            }
            self.labels.insert(identifier.clone(), states);
            self.label_names.insert(name, identifier);
        }
        Ok(namespace)
    }

    /// Whether a state is no more than the loop that checkers add to a deadlock.
    fn only_waits(&self, state: StateId) -> bool {
        let transitions = &self.model.transitions;
        let row = transitions.rows(state).start;
        let earns = |rewards: &Rewards| rewards.of_row.get(row).is_some_and(|&r| r != 0.0);
        transitions.successors(state) == [state]
            && !self.model.rewards.iter().flat_map(|r| &r.values).any(earns)
    }

    /// Gives each output a label of its own, unless the label of its name will do.
    fn name_outputs(&mut self, namespace: &mut Namespace) {
        let Some(outputs) = &self.model.outputs else {
            return;
        };
        for ((_, name), states) in outputs.names.iter().zip(outputs.states()) {
            let same_name = self.label_names.get(name);
            let identifier = match same_name {
                Some(identifier) if self.labels[identifier] == states => {
                    self.legend.add(Role::Symbol, identifier, name);
                    identifier.clone()
                }
                _ => {
                    if let Some(identifier) = same_name.filter(|&identifier| identifier != name) {
                        self.legend.add(Role::Label, identifier, name);
                    }
                    let identifier = namespace.fresh(name);
                    self.legend.add(Role::Output, &identifier, name);
                    self.labels.insert(identifier.clone(), states);
                    identifier
                }
            };
            if outputs
                .end
                .iter()
                .any(|end| outputs.names.name(end.symbol) == name)
            {
                self.legend.add(Role::End, &identifier, name);
            }
        }
    }

    fn add_start(&mut self, namespace: &mut Namespace, delay: Option<f64>) {
        let first = match &self.model.initial {
            Initial::Distribution(first) if first.len() > 1 => first,
            _ => return,
        };
        let delay = if self.model.kind == ModelKind::Ctmc {
            let most = delay.unwrap_or_else(|| shortest_sojourn(self.model) / 100.0);
            most.log2().floor().clamp(-900.0, 900.0).exp2()
        } else {
            1.0
        };
        let state = StateId::new(self.model.state_count());
        let label = namespace.fresh("before_start");
        self.legend.add(Role::Start, &label, &label);
        self.labels.insert(label.clone(), vec![state]);
        self.start = Some(Start {
            state,
            label,
            delay,
            targets: first.iter().map(|&(state, _)| state).collect(),
            weights: first.iter().map(|(_, share)| share / delay).collect(),
        });
    }

    fn name_actions(&mut self) {
        let mut namespace = Namespace::default();
        if let Some(inputs) = &self.model.inputs {
            self.actions = namespace.assign(inputs.names.iter().map(|(_, name)| name));
            for ((_, name), identifier) in inputs.names.iter().zip(&self.actions) {
                self.legend.add(Role::Input, identifier, name);
            }
        }
        let transitions = &self.model.transitions;
        let most = transitions
            .states()
            .map(|s| transitions.rows(s).len())
            .max();
        let positions = (0..most.unwrap_or(0)).map(|at| namespace.fresh(&format!("choice{at}")));
        self.actions.extend(positions);
    }

    fn name_rewards(&mut self) {
        let structures = &self.model.rewards;
        let mut namespace = Namespace::default();
        let names = structures.iter().filter_map(|r| r.name.as_deref());
        let mut identifiers = namespace.assign(names).into_iter();
        for structure in structures {
            let named = structure.name.as_ref().and_then(|_| identifiers.next());
            let identifier = named.unwrap_or_else(|| namespace.fresh("unnamed"));
            let text = structure.name.as_deref().unwrap_or_default();
            self.legend.add(Role::Rewards, &identifier, text);
            if let Err(cause) = &structure.values {
                self.legend
                    .add(Role::Unknown, &identifier, &cause.to_string());
            }
            self.rewards
                .push((identifier, structure.values.as_ref().ok()));
        }
    }

    fn name_variables(&mut self) {
        let scope = self.model.valuations.scope();
        let variables = scope.variables().iter().map(|v| v.name.as_str());
        let names: Vec<&str> = variables
            .chain(scope.constants().map(|(name, _)| name))
            .chain(scope.formulas().map(|(name, _)| name))
            .collect();
        let identifiers = self.namespace.assign(names.iter().copied());
        for (name, identifier) in names.into_iter().zip(identifiers) {
            if identifier != name {
                self.legend.add(Role::Name, &identifier, name);
            }
            self.names.insert(name, identifier);
        }
        self.location = self.namespace.fresh("loc");
    }

    /// An identifier for each named property. PRISM keeps them apart from the labels.
    pub fn property_names(&self, properties: &[Property]) -> Vec<Option<String>> {
        let mut namespace = Namespace::default();
        namespace.assign(self.labels.keys().map(String::as_str));
        let names = properties.iter().map(|property| property.name.as_deref());
        names.map(|name| Some(namespace.fresh(name?))).collect()
    }

    /// The number of states, with the extra one.
    pub fn state_count(&self) -> usize {
        self.model.state_count() + usize::from(self.start.is_some())
    }

    /// The numbers of rows and of entries, with those of the extra state.
    pub fn size(&self) -> (usize, usize) {
        let transitions = &self.model.transitions;
        let extra = self.start.as_ref().map_or(0, |start| start.targets.len());
        (
            transitions.row_count() + extra.min(1),
            transitions.entry_count() + extra,
        )
    }

    /// All states, the extra one last.
    pub fn states(&self) -> impl Iterator<Item = StateId> + use<> {
        (0..self.state_count()).map(StateId::new)
    }

    pub fn initial_states(&self) -> Vec<StateId> {
        match &self.start {
            Some(start) => vec![start.state],
            None => self.model.initial.states(),
        }
    }

    /// The labels that checkers give by themselves, with their states.
    pub fn built_in_labels(&self) -> [(&'static str, StateSet); 2] {
        let initial = self.initial_states().into_iter().map(Id::index).collect();
        [("init", initial), (DEADLOCK, self.deadlocks.clone())]
    }

    /// The value of a variable. The extra state borrows those of a first state.
    pub fn value(&self, state: StateId, variable: usize) -> Value {
        let start = self.start.as_ref().filter(|start| start.state == state);
        let valuations = &self.model.valuations;
        let value = valuations.value(start.map_or(state, |start| start.targets[0]), variable);
        valuations.variables()[variable].value(value)
    }

    /// For each state, the positions in [`Self::labels`] of the labels that it carries.
    pub fn labels_by_state(&self) -> Vec<Vec<usize>> {
        let mut carried = vec![Vec::new(); self.state_count()];
        for (position, states) in self.labels.values().enumerate() {
            for state in states {
                carried[state.index()].push(position);
            }
        }
        carried
    }

    /// The reward structures whose values are known.
    pub fn known_rewards(&self) -> impl Iterator<Item = (&str, &'a Rewards)> {
        let rewards = self.rewards.iter();
        rewards.filter_map(|(identifier, values)| Some((identifier.as_str(), (*values)?)))
    }

    /// The rows of a state. Where there are several, each has an action.
    pub fn choices(&self, state: StateId) -> impl Iterator<Item = Choice<'_>> {
        let transitions = &self.model.transitions;
        let start = self.start.as_ref().filter(|start| start.state == state);
        let rows = start.map_or_else(|| transitions.rows(state), |_| 0..0);
        let inputs = self.model.inputs.as_ref();
        let input_count = inputs.map_or(0, |inputs| inputs.names.len());
        let own = rows.clone().map(move |row| {
            let input = inputs.and_then(|inputs| inputs.of_row[row]).map(Id::index);
            let position = (rows.len() > 1).then(|| input_count + row - rows.start);
            Choice {
                row: Some(row),
                action: input.or(position).map(|at| self.actions[at].as_str()),
                targets: &transitions.targets()[transitions.positions(row)],
                weights: &transitions.weights()[transitions.positions(row)],
            }
        });
        own.chain(start.map(|start| Choice {
            row: None,
            action: None,
            targets: &start.targets,
            weights: &start.weights,
        }))
    }
}
