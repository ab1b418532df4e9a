//! The values of a model's variables in each of its states.

use std::sync::Arc;

use super::{Guards, Scope, Variable};
use crate::diagnostic::Result;
use crate::ids::{Id, StateId, StateSet};
use crate::syntax::{Expr, Type};

/// The packed states of a model, with the names that give them meaning. The default has none.
#[derive(Clone, Debug, Default)]
pub struct Valuations {
    scope: Arc<Scope>,
    states: Vec<u64>,
}

impl Valuations {
    /// From states that `scope` packed, one after another.
    pub fn from_packed(scope: Arc<Scope>, states: Vec<u64>) -> Self {
        Self { scope, states }
    }

    /// From a row for each state, with a value in range for each variable.
    pub fn from_rows(scope: Scope, rows: impl IntoIterator<Item = impl AsRef<[i64]>>) -> Self {
        let mut states = Vec::new();
        for row in rows {
            scope.pack(row.as_ref(), &mut states);
        }
        Self::from_packed(Arc::new(scope), states)
    }

    /// The variables, constants and formulas.
    pub fn scope(&self) -> &Arc<Scope> {
        &self.scope
    }

    /// The variables.
    pub fn variables(&self) -> &[Variable] {
        self.scope.variables()
    }

    /// The packed form of a state.
    #[inline]
    pub fn packed(&self, state: StateId) -> &[u64] {
        let words = self.scope.words();
        &self.states[state.index() * words..][..words]
    }

    /// The value of a variable in a state.
    #[inline]
    pub fn value(&self, state: StateId, variable: usize) -> i64 {
        self.scope.read(self.packed(state), variable)
    }

    /// A state as text: its variables, or its number where there are none.
    pub fn describe(&self, state: StateId) -> String {
        if self.variables().is_empty() {
            return state.0.to_string();
        }
        self.scope.describe(self.packed(state))
    }

    /// The states in which a condition holds.
    pub fn satisfying(&self, condition: &Expr) -> Result<StateSet> {
        let condition = self.scope.condition(condition)?;
        let mut found = StateSet::with_capacity(self.all().len());
        for (index, state) in self.all().enumerate() {
            if condition
                .holds(state)
                .map_err(|fault| self.scope.blame(fault, state))?
            {
                found.insert(index);
            }
        }
        Ok(found)
    }

    /// The states of each of many conditions, in one pass and in increasing order.
    pub(crate) fn satisfying_each(&self, conditions: &[&Expr]) -> Result<Vec<Vec<StateId>>> {
        let guards = Guards::compile(&self.scope, conditions.iter().copied())?;
        let (mut found, mut holding) = (vec![Vec::new(); conditions.len()], Vec::new());
        for (index, state) in self.all().enumerate() {
            guards
                .holding(state, &mut holding)
                .map_err(|fault| self.scope.blame(fault, state))?;
            for &number in &holding {
                found[number as usize].push(StateId::new(index));
            }
        }
        Ok(found)
    }

    /// The value of a numeric expression in each state.
    pub fn numbers(&self, expr: &Expr) -> Result<Vec<f64>> {
        let compiled = self.scope.compile(expr)?.converted(Type::Double)?;
        let number = |state| {
            compiled
                .number(state)
                .map_err(|fault| self.scope.blame(fault, state))
        };
        self.all().map(number).collect()
    }

    fn all(&self) -> std::slice::ChunksExact<'_, u64> {
        self.states.chunks_exact(self.scope.words())
    }
}
