//! What one command does to a state.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Scope;
use super::compile::{Compiler, Renaming};
use super::declare::Declared;
use super::node::{Node, word};
use super::packing::Field;
use super::successors::Branches;
use crate::diagnostic::{Error, Result, Span};
use crate::ids::ModelKind;
use crate::syntax::{self, Type};

/// How far from 1 the probabilities of a command may sum. It is PRISM's default `-sumroundoff`.
const SUM_TOLERANCE: f64 = 1e-5;
/// A sum as close to 1 as this is left alone, so that written probabilities keep all their digits.
const ROUND_OFF: f64 = 1e-12;

#[derive(Debug)]
pub(super) struct Command {
    pub updates: Box<[Update]>,
    /// Its position in its module, from 1.
    pub position: u32,
    pub port: u32,
    pub span: Span,
}

#[derive(Debug)]
pub(super) struct Update {
    weight: Node,
    /// The assignments of constants, a word at a time.
    fixed: SmallVec<[Patch; 1]>,
    computed: Box<[Assignment]>,
}

#[derive(Debug)]
struct Patch {
    word: u32,
    mask: u64,
    bits: u64,
}

#[derive(Debug)]
struct Assignment {
    field: Field,
    value: Node,
    variable: usize,
    span: Span,
}

/// Compiles the commands of one module.
pub(super) struct CommandCompiler<'a> {
    pub compiler: Compiler<'a>,
    scope: &'a Scope,
    variables: &'a [Declared<'a>],
    pub module: usize,
    updates_begun: usize,
    /// For each variable: the number of the last update that set it.
    last_set: FxHashMap<usize, usize>,
}

impl<'a> CommandCompiler<'a> {
    pub fn new(
        scope: &'a Scope,
        variables: &'a [Declared<'a>],
        module: usize,
        renaming: &'a Renaming<'a>,
    ) -> Self {
        Self {
            compiler: Compiler::renamed(scope, renaming),
            scope,
            variables,
            module,
            updates_begun: 0,
            last_set: FxHashMap::default(),
        }
    }

    /// Compiles the updates of `command`, and notes in `globals` the global variables that it sets.
    pub fn command(
        &mut self,
        command: &'a syntax::Command,
        position: u32,
        port: u32,
        globals: &mut Vec<usize>,
    ) -> Result<Command> {
        let updates = command
            .updates
            .iter()
            .map(|update| self.update(update, globals));
        let updates = updates.collect::<Result<_>>()?;
        Ok(Command {
            updates,
            position,
            port,
            span: command.span.clone(),
        })
    }

    fn update(&mut self, update: &'a syntax::Update, globals: &mut Vec<usize>) -> Result<Update> {
        let weight = match &update.weight {
            Some(weight) => self.compiler.node(weight, Type::Double)?,
            None => Node::Constant(word(1.0)),
        };
        let (mut fixed, mut computed) = (SmallVec::<[Patch; 1]>::new(), Vec::new());
        self.updates_begun += 1;
        for assignment in &update.assignments {
            let variable = self.target(&assignment.variable)?;
            if self.last_set.insert(variable, self.updates_begun) == Some(self.updates_begun) {
                let name = self.variables[variable].name;
                let message = format!("in one update, the variable `{name}` is set twice");
                return Err(Error::at(&assignment.variable.span, message));
            }
            if self.variables[variable].owner.is_none() {
                globals.push(variable);
            }
            let field = self.scope.fields()[variable];
            let of_type = self.scope.variables()[variable].of_type();
            match self.compiler.node(&assignment.value, of_type)? {
                Node::Constant(value) if field.holds(value) => {
                    let (word, mask, bits) = (field.word, field.mask, field.bits(value));
                    match fixed.iter_mut().find(|patch| patch.word == word) {
                        Some(patch) => {
                            (patch.mask, patch.bits) = (patch.mask | mask, patch.bits | bits)
                        }
                        None => fixed.push(Patch { word, mask, bits }),
                    }
                }
                value => {
                    let span = assignment.variable.span.to(&assignment.value.span);
                    computed.push(Assignment {
                        field,
                        value,
                        variable,
                        span,
                    });
                }
            }
        }
        Ok(Update {
            weight,
            fixed,
            computed: computed.into(),
        })
    }

    fn target(&self, written: &'a syntax::Name) -> Result<usize> {
        let name = self.compiler.rename(&written.text);
        let fail = |message| Error::at(&written.span, message);
        let variable = self
            .scope
            .variable(name)
            .ok_or_else(|| fail(format!("there is no variable `{name}`")))?;
        if self.variables[variable]
            .owner
            .is_some_and(|owner| owner != self.module)
        {
            return Err(fail(format!(
                "`{name}` belongs to another module, so this one cannot set it"
            ))
            .help("declare it `global`, or synchronise the modules on an action"));
        }
        Ok(variable)
    }
}

impl Command {
    /// Appends a branch for each update that has a positive weight in `state`.
    #[inline]
    pub fn apply(
        &self,
        kind: ModelKind,
        scope: &Scope,
        state: &[u64],
        out: &mut Branches,
    ) -> Result<()> {
        let first = out.weights.len();
        let sum = self.weigh(kind, state, |update, weight| {
            self.updates[update].apply(scope, state, out.push(weight, state))
        })?;
        if kind != ModelKind::Ctmc && (sum - 1.0).abs() > ROUND_OFF {
            out.weights[first..]
                .iter_mut()
                .for_each(|weight| *weight /= sum);
        }
        Ok(())
    }

    /// Hands over the position of each update that has a positive weight in `state`, with that
    /// weight. Gives their sum.
    #[inline]
    pub fn weigh(
        &self,
        kind: ModelKind,
        state: &[u64],
        mut visit: impl FnMut(usize, f64) -> Result<()>,
    ) -> Result<f64> {
        let mut sum = 0.0;
        for (position, update) in self.updates.iter().enumerate() {
            let weight = update.weight.real(state)?;
            if weight == 0.0 {
                continue;
            }
            if !(weight > 0.0 && weight.is_finite()) {
                return Err(self.bad_weight(kind, &update.weight, weight, state));
            }
            sum += weight;
            visit(position, weight)?;
        }
        if kind != ModelKind::Ctmc && (sum - 1.0).abs() > SUM_TOLERANCE + ROUND_OFF {
            return Err(self.bad_sum(sum));
        }
        Ok(sum)
    }

    #[cold]
    fn bad_weight(&self, kind: ModelKind, node: &Node, weight: f64, state: &[u64]) -> Error {
        let what = if kind == ModelKind::Ctmc {
            "rate"
        } else {
            "probability"
        };
        let problem = match weight.is_finite() {
            true => format!("negative ({weight:?})"),
            false => node.why_not_finite(weight, state),
        };
        Error::at(&self.span, format!("a {what} of this command is {problem}"))
    }

    #[cold]
    fn bad_sum(&self, sum: f64) -> Error {
        let shown = (sum * 1e12).round() / 1e12;
        Error::at(
            &self.span,
            format!("the probabilities of this command sum to {shown}, not to 1"),
        )
    }
}

impl Update {
    /// Writes into `target` what the assignments give in `state`.
    #[inline]
    pub fn apply(&self, scope: &Scope, state: &[u64], target: &mut [u64]) -> Result<()> {
        for patch in &self.fixed {
            let word = &mut target[patch.word as usize];
            *word = *word & !patch.mask | patch.bits;
        }
        for assignment in &self.computed {
            let value = assignment.value.evaluate(state)?;
            if !assignment.field.holds(value) {
                return Err(assignment.out_of_range(scope, value));
            }
            assignment.field.write(target, value);
        }
        Ok(())
    }
}

impl Assignment {
    #[cold]
    fn out_of_range(&self, scope: &Scope, value: i64) -> Error {
        let super::Variable {
            name, low, high, ..
        } = &scope.variables()[self.variable];
        Error::at(
            &self.span,
            format!("this sets `{name}` to {value}, out of its range {low}..{high}"),
        )
    }
}
