//! Choosing what to observe: by default, or by name.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::separate::separating_variables;
use super::{Feature, Observation};
use crate::check::needs;
use crate::diagnostic::{Error, Result, Source};
use crate::ids::{Id, StateId};
use crate::model::{Model, Outputs};
use crate::semantics::Scope;
use crate::syntax::{Expr, ExprKind, Property, Type, UnaryOp, parse_expression};

/// An observation, and what there is to say about it.
#[derive(Clone, Debug)]
pub struct Chosen {
    /// What a trace shows.
    pub observation: Observation,
    /// The variables that the default added, so that no two successors look alike.
    pub added: Vec<String>,
    /// Where two successors look alike all the same: a sentence that names the state.
    pub nondeterminism: Option<String>,
}

impl Chosen {
    /// The labels, variables and expressions in `names`, which are separated by commas.
    ///
    /// With no names: the model's labels, the atoms of `properties`, and as few variables as make
    /// the model deterministic. A model that has symbols shows those.
    pub fn new(model: &Model, names: &[String], properties: &[Property]) -> Result<Self> {
        let mut observation = match names {
            [] => labels_and_atoms(model, properties),
            _ => named(model, names)?,
        };
        let mut outputs = observation.outputs(model)?;
        let (mut added, mut is_deterministic) = (Vec::new(), false);
        if names.is_empty() {
            let variables = model.valuations.variables();
            let found = separating_variables(&model.valuations, |visit| {
                look_alikes(model, &outputs, |_, group| visit(group))
            });
            added.extend(found.variables.iter().map(|&it| variables[it].name.clone()));
            is_deterministic = found.is_complete;
            if !added.is_empty() {
                observation.show_variables(model.valuations.scope(), &added);
                if !is_deterministic {
                    outputs = observation.outputs(model)?;
                }
            }
        }
        Ok(Self {
            observation,
            added,
            nondeterminism: (!is_deterministic)
                .then(|| nondeterminism(model, &outputs))
                .flatten(),
        })
    }
}

impl Observation {
    /// Adds variables, and drops the atoms that they settle.
    fn show_variables(&mut self, scope: &Scope, names: &[String]) {
        let is_shown = |variable: usize| names.contains(&scope.variables()[variable].name);
        self.features.retain(|feature| match feature {
            Feature::Atom(atom) => !variables_in(scope, [atom]).into_iter().all(is_shown),
            _ => true,
        });
        names
            .iter()
            .for_each(|name| self.add(Feature::Value(Expr::name(name))));
    }
}

/// The variables that some expressions name, themselves or through formulas.
pub(super) fn variables_in<'a>(
    scope: &'a Scope,
    exprs: impl IntoIterator<Item = &'a Expr>,
) -> BTreeSet<usize> {
    let formulas: std::collections::HashMap<_, _> = scope.formulas().collect();
    let mut pending = exprs.into_iter().collect_vec();
    let mut seen = BTreeSet::new();
    while let Some(expr) = pending.pop() {
        let new_names = expr.names().filter(|&name| seen.insert(name));
        pending.extend(new_names.filter_map(|name| formulas.get(name).copied()));
    }
    seen.into_iter()
        .filter_map(|name| scope.variable(name))
        .collect()
}

pub(super) fn declared_labels(model: &Model) -> impl Iterator<Item = Feature> {
    model
        .labels
        .keys()
        .filter(|&name| name != "deadlock")
        .cloned()
        .map(Feature::Label)
}

fn labels_and_atoms(model: &Model, properties: &[Property]) -> Observation {
    let scope = model.valuations.scope();
    let mut observation = Observation::default();
    match model.outputs {
        Some(_) => observation.add(Feature::Output),
        None => observation.features.extend(declared_labels(model)),
    }
    for needs in properties.iter().map(needs) {
        if model.outputs.is_none() {
            let known = needs
                .labels
                .into_iter()
                .filter(|name| model.labels.contains_key(name));
            known.for_each(|name| observation.add(Feature::Label(name)));
        }
        for expr in needs.atoms.iter().flat_map(atoms_of).chain(&needs.values) {
            // A faulty expression is for the checker to report, with its property alone.
            if let Ok(feature) = expression(scope, expr)
                && !variables_in(scope, [expr]).is_empty()
                && crate::check::state_values(
                    model,
                    &Property {
                        name: None,
                        expr: expr.clone(),
                    },
                )
                .is_ok()
            {
                observation.add(feature);
            }
        }
    }
    if observation.features.is_empty() {
        let all = scope
            .variables()
            .iter()
            .map(|variable| variable.name.clone());
        observation.show_variables(scope, &all.collect_vec());
    }
    observation
}

/// The parts of a condition between its logical operators.
fn atoms_of(condition: &Expr) -> Vec<&Expr> {
    match &condition.kind {
        ExprKind::Unary(UnaryOp::Not, operand) => atoms_of(operand),
        ExprKind::Chain(_, rest) if rest.iter().all(|&(op, _)| op.is_logical()) => {
            condition.children().flat_map(atoms_of).collect()
        }
        _ => vec![condition],
    }
}

pub(super) fn expression(scope: &Scope, expr: &Expr) -> Result<Feature> {
    let is_variable = matches!(&expr.kind, ExprKind::Name(name) if scope.variable(name).is_some());
    Ok(match scope.compile(expr)?.of_type() {
        Type::Bool if !is_variable => Feature::Atom(expr.clone()),
        _ => Feature::Value(expr.clone()),
    })
}

/// Splits at each `separator` outside parentheses.
pub(super) fn split_outside_parentheses(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    text.split(move |letter| {
        depth += i32::from(letter == '(') - i32::from(letter == ')');
        letter == separator && depth == 0
    })
}

fn named(model: &Model, lists: &[String]) -> Result<Observation> {
    let scope = model.valuations.scope();
    let mut observation = Observation::default();
    let names = lists
        .iter()
        .flat_map(|list| split_outside_parentheses(list, ','));
    for name in names
        .map(|name| name.trim().trim_matches('"'))
        .filter(|name| !name.is_empty())
    {
        let is_label = model.labels.contains_key(name);
        if is_label {
            observation.add(Feature::Label(name.to_owned()));
        }
        if is_label && scope.variable(name).is_none() {
            continue;
        }
        let expr = parse_expression(&Source::new("--observe", name))?;
        observation.add(expression(scope, &expr).map_err(|error| match expr.kind {
            ExprKind::Name(_) => {
                let variables = scope
                    .variables()
                    .iter()
                    .map(|variable| variable.name.as_str());
                Error::new(format!(
                    "`--observe` names `{name}`, which is no label or variable of the model"
                ))
                .suggest(
                    name,
                    model.labels.keys().map(String::as_str).chain(variables),
                )
            }
            _ => error,
        })?);
    }
    if observation.features.is_empty() {
        return Err(Error::new("`--observe` names nothing"));
    }
    Ok(observation)
}

/// Hands over each set of initial states, or of successors in one row, that show the same symbol.
fn look_alikes(
    model: &Model,
    outputs: &Outputs,
    mut visit: impl FnMut(Option<(StateId, usize)>, &[(StateId, u64)]),
) {
    let mut group = Vec::new();
    let mut split = |place, states: &[StateId]| {
        let output = |&(state, _): &(StateId, u64)| outputs.of_state[state.index()];
        group.clear();
        group.extend(states.iter().map(|&state| (state, state.0.into())));
        group.sort_by_key(output);
        let alike = group.chunk_by(|a, b| output(a) == output(b));
        alike
            .filter(|alike| alike.len() > 1)
            .for_each(|alike| visit(place, alike));
    };
    split(None, &model.initial.states());
    let matrix = &model.transitions;
    for state in matrix.states() {
        for row in matrix
            .rows(state)
            .filter(|&row| matrix.positions(row).len() > 1)
        {
            split(Some((state, row)), &matrix.targets()[matrix.positions(row)]);
        }
    }
}

fn nondeterminism(model: &Model, outputs: &Outputs) -> Option<String> {
    let mut first = None;
    look_alikes(model, outputs, |place, alike| {
        _ = first.get_or_insert((place, alike[0].0, alike[1].0))
    });
    let (place, one, other) = first?;
    let describe = |state| model.valuations.describe(state);
    let origin = match place {
        None => "the model can start in".to_owned(),
        Some((state, row)) => {
            let input = model
                .input_name(state, row)
                .map(|input| format!(" under input {input}"));
            format!(
                "state {}{} leads to",
                describe(state),
                input.unwrap_or_default()
            )
        }
    };
    let symbol = outputs.names.name(outputs.of_state[one.index()]);
    Some(format!(
        "{origin} both {} and {}, which both show `{symbol}`",
        describe(one),
        describe(other)
    ))
}
