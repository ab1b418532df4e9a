//! A true model as its traces show it, and what a model learned from them takes over.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Observation;
use super::choose::variables_in;
use super::rewards::RewardTable;
use super::separate::separating_variables;
use crate::check::{needs, state_values};
use crate::diagnostic::{Error, Result};
use crate::ids::{Id, OutputId, StateId};
use crate::model::{Initial, Label, Model, Outputs, RewardStructure};
use crate::semantics::{Scope, Valuations};
use crate::syntax::{Expr, Property};

/// The labels, variables and rewards of a true model, as functions of the symbol.
pub struct View {
    /// The symbol of each true state.
    outputs: Outputs,
    /// The true states of each symbol.
    members: Vec<Vec<StateId>>,
    /// The symbols under each label, or why they do not tell.
    labels: Vec<(String, Result<Vec<OutputId>>)>,
    rewards: Vec<(Option<String>, Result<RewardTable>)>,
    /// The variables that a learned model gets, and its scope.
    variables: Vec<usize>,
    scope: Scope,
    has_several_starts: bool,
}

impl View {
    /// The view of `truth` through an observation that was chosen for it. The variables that it
    /// hands on are those that the observation or `properties` name.
    pub fn new(truth: &Model, observation: &Observation, properties: &[Property]) -> Result<Self> {
        let outputs = observation.outputs(truth)?;
        let mut members = vec![Vec::new(); outputs.names.len()];
        for (state, output) in truth.transitions.states().zip(&outputs.of_state) {
            members[output.index()].push(state);
        }
        let mut view = Self {
            outputs,
            members,
            labels: Vec::new(),
            rewards: Vec::new(),
            variables: Vec::new(),
            scope: Scope::default(),
            has_several_starts: matches!(&truth.initial, Initial::States(all) if all.len() > 1),
        };
        view.labels = view.labels_of(truth);
        let table = |structure: &RewardStructure| {
            (
                structure.name.clone(),
                RewardTable::new(truth, &view.outputs, structure),
            )
        };
        view.rewards = truth.rewards.iter().map(table).collect();

        let answerable = properties
            .iter()
            .filter(|it| view.objection(truth, it).is_none());
        let exprs = observation
            .expressions()
            .chain(answerable.map(|it| &it.expr));
        let named = variables_in(truth.valuations.scope(), exprs);
        view.scope = narrowed(truth.valuations.scope(), &named)?;
        view.variables = named.into_iter().collect();
        Ok(view)
    }

    fn labels_of(&self, truth: &Model) -> Vec<(String, Result<Vec<OutputId>>)> {
        let end = end_label(&self.outputs);
        let labels = truth
            .labels
            .iter()
            .filter(|(name, _)| Some(name.as_str()) != end);
        let states = truth.each_labelled(labels.clone().map(|(_, label)| label));
        labels
            .zip(states)
            .map(|((name, _), states)| {
                let symbols = states.and_then(|states| self.symbols_under(name, &states));
                (name.clone(), symbols)
            })
            .collect()
    }

    /// The symbol of each true state.
    pub fn outputs(&self) -> &Outputs {
        &self.outputs
    }

    /// Why a learned model cannot answer this property: it is about something that no trace shows.
    ///
    /// Rewards are left to the checker, which finds that error in the learned model.
    pub fn objection(&self, truth: &Model, property: &Property) -> Option<Error> {
        let needs = needs(property);
        let mut labels = self
            .labels
            .iter()
            .filter(|(name, _)| needs.labels.contains(name));
        let hidden = |expr: &Expr| {
            let values = state_values(
                truth,
                &Property {
                    name: None,
                    expr: expr.clone(),
                },
            )
            .ok()?;
            let is_settled = |states: &Vec<StateId>| {
                states.iter().map(|state| values[state.index()]).all_equal()
            };
            let named = variables_in(truth.valuations.scope(), [expr]);
            (!self.members.iter().all(is_settled))
                .then(|| not_shown(&format!("`{expr}`"), &variable_names(truth, named)))
        };
        let error = labels
            .find_map(|(_, symbols)| symbols.clone().err())
            .or_else(|| needs.atoms.iter().chain(&needs.values).find_map(hidden));
        error.map(|error| error.or_at(&property.expr.span))
    }

    fn symbols_under(&self, name: &str, states: &[StateId]) -> Result<Vec<OutputId>> {
        let symbols = states
            .iter()
            .map(|state| self.outputs.of_state[state.index()])
            .sorted_unstable()
            .dedup()
            .collect_vec();
        let showing: usize = symbols
            .iter()
            .map(|symbol| self.members[symbol.index()].len())
            .sum();
        match showing == states.len() {
            true => Ok(symbols),
            false => Err(not_shown(&format!("the label \"{name}\""), &[name])),
        }
    }

    /// Gives a model that was learned from such traces the true model's labels, variables and rewards.
    ///
    /// A label that never held is declared all the same. A variable gets its value in one true state
    /// with the same symbol.
    pub fn dress(&self, truth: &Model, learned: &mut Model) {
        let Some(outputs) = &learned.outputs else {
            return;
        };
        let translated = outputs
            .names
            .iter()
            .map(|(_, name)| self.outputs.names.find(name))
            .collect_vec();
        let symbols = outputs
            .of_state
            .iter()
            .map(|output| translated[output.index()])
            .collect_vec();
        let end = end_label(outputs);
        learned.labels.retain(|name, _| Some(name.as_str()) == end);
        learned.labels.extend(self.labels_over(&symbols));

        let row = |symbol: &Option<OutputId>| {
            let witness = symbol
                .and_then(|symbol| self.members[symbol.index()].first().copied())
                .unwrap_or_default();
            self.variables
                .iter()
                .map(|&variable| truth.valuations.value(witness, variable))
                .collect_vec()
        };
        learned.valuations = Valuations::from_rows(self.scope.clone(), symbols.iter().map(row));
        let structure = |(name, table): &(Option<String>, Result<RewardTable>)| RewardStructure {
            name: name.clone(),
            values: table
                .as_ref()
                .map(|table| table.apply(learned, &symbols))
                .map_err(Error::clone),
        };
        learned.rewards = self.rewards.iter().map(structure).collect();
        if self.has_several_starts {
            // The true model gives its initial states no chances, so the sample's mean would mislead.
            learned.initial = Initial::States(learned.initial.states());
        }
    }

    /// The true model's labels, on states that show these symbols of it.
    fn labels_over(&self, symbols: &[Option<OutputId>]) -> impl Iterator<Item = (String, Label)> {
        let mut showing = vec![Vec::new(); self.members.len()];
        for (state, symbol) in symbols.iter().enumerate() {
            if let Some(symbol) = symbol {
                showing[symbol.index()].push(StateId::new(state));
            }
        }
        self.labels.iter().filter_map(move |(name, under)| {
            let under = under
                .as_ref()
                .ok()
                .filter(|under| name != "deadlock" || !under.is_empty())?;
            let states = under.iter().flat_map(|symbol| &showing[symbol.index()]);
            Some((
                name.clone(),
                Label::States(states.copied().sorted_unstable().collect()),
            ))
        })
    }
}

fn end_label(outputs: &Outputs) -> Option<&str> {
    Some(outputs.names.name(outputs.end.as_ref()?.symbol))
}

/// The scope with only these variables, and the formulas that need no others.
fn narrowed(scope: &Scope, variables: &BTreeSet<usize>) -> Result<Scope> {
    let formulas = scope
        .formulas()
        .filter(|&(_, body)| variables_in(scope, [body]).is_subset(variables));
    Scope::new(
        variables
            .iter()
            .map(|&it| scope.variables()[it].clone())
            .collect(),
        scope
            .constants()
            .map(|(name, value)| (name.to_owned(), value)),
        formulas.map(|(name, body)| (name.to_owned(), body.clone())),
    )
}

fn variable_names(truth: &Model, variables: impl IntoIterator<Item = usize>) -> Vec<&str> {
    variables
        .into_iter()
        .map(|variable| truth.valuations.variables()[variable].name.as_str())
        .collect()
}

fn not_shown(what: &str, missing: &[&str]) -> Error {
    let error = Error::new(format!("what is observed does not determine {what}"));
    match missing {
        [] => error,
        _ => error.help(format!(
            "observe {} too, with `--observe`",
            missing.join(",")
        )),
    }
}

/// The error for something that differs within groups of true states, with the variables to blame.
pub(super) fn hidden_within(truth: &Model, what: &str, groups: &[Vec<(StateId, u64)>]) -> Error {
    let found = separating_variables(&truth.valuations, |visit| {
        groups.iter().for_each(|group| visit(group))
    });
    not_shown(what, &variable_names(truth, found.variables))
}
