//! The names that expressions may use, and the layout of a packed state.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Constants;
use super::compile::{Compiled, Compiler};
use super::order::{circular, needed_first};
use super::packing::{Field, Variable};
use crate::diagnostic::{Error, Result};
use crate::syntax::{Constant, Definition, Expr, Type, Value};

/// Variables with their packing, constants with their values, and formulas.
#[derive(Clone, Debug)]
pub struct Scope {
    meanings: IndexMap<String, Meaning, FxBuildHasher>,
    variables: Vec<Variable>,
    fields: Vec<Field>,
    words: usize,
    /// Those of the program, if there is one.
    pub(super) labels: IndexMap<String, Expr>,
}

#[derive(Clone, Debug)]
pub(super) enum Meaning {
    Variable(usize),
    /// One without a value is an error only where it is used.
    Constant(Result<Value>),
    Formula(Expr),
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            meanings: IndexMap::default(),
            variables: Vec::new(),
            fields: Vec::new(),
            words: 1,
            labels: IndexMap::new(),
        }
    }
}

impl Scope {
    /// A scope for a model that has no program. A variable hides a constant or formula of its name.
    pub fn new(
        variables: Vec<Variable>,
        constants: impl IntoIterator<Item = (String, Value)>,
        formulas: impl IntoIterator<Item = (String, Expr)>,
    ) -> Result<Self> {
        if let Some(empty) = variables
            .iter()
            .find(|variable| variable.low > variable.high)
        {
            return Err(Error::new(format!(
                "the range of `{}` is empty",
                empty.name
            )));
        }
        let mut scope = Self::default();
        let constants = constants
            .into_iter()
            .map(|(name, it)| (name, Meaning::Constant(Ok(it))));
        let formulas = formulas
            .into_iter()
            .map(|(name, it)| (name, Meaning::Formula(it)));
        scope.meanings.extend(constants.chain(formulas));
        scope.set_variables(variables);
        Ok(scope)
    }

    pub(super) fn set_variables(&mut self, variables: Vec<Variable>) {
        let names = variables.iter().map(|variable| variable.name.clone());
        self.meanings
            .extend(names.zip((0..).map(Meaning::Variable)));
        (self.fields, self.words) = Field::lay_out(&variables);
        self.variables = variables;
    }

    /// Adds constants and formulas, which may refer to one another in any order but a circle.
    pub(super) fn define(
        &mut self,
        constants: &[Constant],
        formulas: &[Definition],
        given: &Constants,
    ) -> Result<()> {
        let definitions: IndexMap<_, _, FxBuildHasher> = (constants.iter())
            .map(|it| (it.name.text.as_str(), (&it.name, it.value.as_ref())))
            .chain(
                formulas
                    .iter()
                    .map(|it| (it.name.text.as_str(), (&it.name, Some(&it.body)))),
            )
            .collect();
        let needs = |index: usize| {
            let names = definitions[index].1.into_iter().flat_map(Expr::names);
            names
                .filter_map(|name| definitions.get_index_of(name))
                .collect()
        };
        let order = needed_first(definitions.len(), needs)
            .map_err(|cycle| circular(&cycle, |index| definitions[index].0))?;

        let missing = constants
            .iter()
            .filter(|it| it.value.is_none() && given.get(&it.name.text).is_none());
        let advice = missing.map(|it| format!("{}=...", it.name)).join(",");
        for index in order {
            let meaning = match constants.get(index) {
                Some(constant) => Meaning::Constant(self.evaluate(constant, given, &advice)?),
                None => Meaning::Formula(formulas[index - constants.len()].body.clone()),
            };
            self.meanings
                .insert(definitions[index].0.text.clone(), meaning);
        }
        Ok(())
    }

    /// The outer error concerns `--const`, the inner one only those who use the constant.
    fn evaluate(
        &self,
        constant: &Constant,
        given: &Constants,
        advice: &str,
    ) -> Result<Result<Value>> {
        let Constant {
            name,
            of_type,
            value,
        } = constant;
        let fail = |message: String| Error::at(&name.span, message);
        match (value, given.get(&name.text)) {
            (Some(value), given) => {
                let written = Compiler::new(self).constant(value, Some(*of_type));
                // An export fixes the constants that its original left open, and both get the same `--const`.
                let agrees = |given: Value| {
                    written.as_ref().is_ok_and(|&it| {
                        it == given || it.number().is_some() && it.number() == given.number()
                    })
                };
                if given.is_none_or(agrees) {
                    return Ok(written);
                }
                Err(fail(format!(
                    "`--const` sets `{name}`, which has another value here"
                ))
                .help("leave out the `= ...` to make it a parameter"))
            }
            (None, Some(value)) => match (value, of_type) {
                (Value::Int(whole), Type::Double) => Ok(Ok(Value::Double(whole as f64))),
                _ if value.of_type() == *of_type => Ok(Ok(value)),
                _ => Err(fail(format!(
                    "`{name}` has type {of_type}, but `--const` sets it to {value}"
                ))),
            },
            (None, None) => Ok(Err(fail(format!("the constant `{name}` has no value"))
                .help(format!("add `--const {advice}`")))),
        }
    }

    pub(super) fn meaning(&self, name: &str) -> Option<&Meaning> {
        self.meanings.get(name)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.meanings.keys().map(String::as_str)
    }

    pub(super) fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The variables: the global ones, then those of each module.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// The position of the variable `name`.
    pub fn variable(&self, name: &str) -> Option<usize> {
        match self.meaning(name)? {
            Meaning::Variable(index) => Some(*index),
            _ => None,
        }
    }

    /// The constants that have a value.
    pub fn constants(&self) -> impl Iterator<Item = (&str, Value)> {
        self.meanings
            .iter()
            .filter_map(|(name, meaning)| match meaning {
                Meaning::Constant(Ok(value)) => Some((name.as_str(), *value)),
                _ => None,
            })
    }

    /// The formulas. Those of a program come after the formulas that they use.
    pub fn formulas(&self) -> impl Iterator<Item = (&str, &Expr)> {
        self.meanings
            .iter()
            .filter_map(|(name, meaning)| match meaning {
                Meaning::Formula(body) => Some((name.as_str(), body)),
                _ => None,
            })
    }

    /// The number of words in a packed state, which is at least 1.
    pub fn words(&self) -> usize {
        self.words
    }

    /// The value of a variable in a packed state.
    #[inline]
    pub fn read(&self, state: &[u64], variable: usize) -> i64 {
        self.fields[variable].read(state)
    }

    /// Appends the state with these `values`, one for each variable. Panics on one out of range.
    pub fn pack(&self, values: &[i64], states: &mut Vec<u64>) {
        let start = states.len();
        states.resize(start + self.words, 0);
        for (field, &value) in self.fields.iter().zip_eq(values) {
            assert!(
                field.holds(value),
                "{value} is outside its variable's range"
            );
            field.write(&mut states[start..], value);
        }
    }

    /// A packed state as text, such as `(x=1,done=true)`.
    pub fn describe(&self, state: &[u64]) -> String {
        let values = self.variables.iter().zip(&self.fields);
        let mut values =
            values.map(|(it, field)| format!("{}={}", it.name, it.value(field.read(state))));
        format!("({})", values.join(","))
    }

    /// Adds to a fault the state in which it showed.
    #[cold]
    pub fn blame(&self, fault: Error, state: &[u64]) -> Error {
        fault.append(format!(", in state {}", self.describe(state)))
    }

    /// Checks the types of an expression over variables, constants and formulas, and compiles it.
    pub fn compile(&self, expr: &Expr) -> Result<Compiled> {
        Compiler::new(self).compile(expr).map(Compiled)
    }

    /// As [`Scope::compile`], for an expression that must be a truth value.
    pub fn condition(&self, expr: &Expr) -> Result<Compiled> {
        self.compile(expr)?.converted(Type::Bool)
    }

    /// The value of an expression that uses no variable.
    pub fn constant(&self, expr: &Expr) -> Result<Value> {
        Compiler::new(self).constant(expr, None)
    }
}
