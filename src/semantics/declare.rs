//! The names of a program: its modules with their renamings, and its scope.

use rustc_hash::FxHashMap;

use super::compile::{Compiler, Renaming};
use super::order::{circular, distinct, needed_first};
use super::scope::Meaning;
use super::{Constants, Scope, Variable};
use crate::diagnostic::{Error, Result};
use crate::syntax::{Command, Declaration, Domain, Expr, ModuleBody, Name, Program, Type, Value};

/// A module as text to be read through a renaming, which is empty if it was written out.
#[derive(Clone)]
pub(super) struct Instance<'a> {
    pub name: &'a Name,
    pub variables: &'a [Declaration],
    pub commands: &'a [Command],
    pub renaming: Renaming<'a>,
}

impl<'a> Instance<'a> {
    /// What `name` is called in this module.
    pub fn rename(&self, name: &'a Name) -> &'a Name {
        self.renaming
            .get(name.text.as_str())
            .copied()
            .unwrap_or(name)
    }
}

/// The modules of a program, in order.
pub(super) fn instances(program: &Program) -> Result<Vec<Instance<'_>>> {
    let modules = &program.modules;
    if modules.is_empty() {
        return Err(Error::at(&program.span, "the model has no module"));
    }
    distinct("the module name", modules.iter().map(|module| &module.name))?;
    let position: FxHashMap<_, _> = modules
        .iter()
        .map(|it| it.name.text.as_str())
        .zip(0..)
        .collect();
    let needs = |index: usize| match &modules[index].body {
        ModuleBody::Renamed { base, .. } => {
            Vec::from_iter(position.get(base.text.as_str()).copied())
        }
        ModuleBody::Written { .. } => Vec::new(),
    };
    let order = needed_first(modules.len(), needs)
        .map_err(|cycle| circular(&cycle, |index| &modules[index].name))?;

    let mut instances: Vec<Option<Instance<'_>>> = vec![None; modules.len()];
    for index in order {
        let name = &modules[index].name;
        instances[index] = Some(match &modules[index].body {
            ModuleBody::Written {
                variables,
                commands,
            } => Instance {
                name,
                variables,
                commands,
                renaming: Renaming::default(),
            },
            ModuleBody::Renamed { base, renames } => {
                let original = position
                    .get(base.text.as_str())
                    .and_then(|&it| instances[it].as_ref());
                let missing = || Error::at(&base.span, format!("there is no module `{base}`"));
                copy(program, original.ok_or_else(missing)?, name, renames)?
            }
        });
    }
    Ok(instances.into_iter().flatten().collect())
}

fn copy<'a>(
    program: &Program,
    original: &Instance<'a>,
    name: &'a Name,
    renames: &'a [(Name, Name)],
) -> Result<Instance<'a>> {
    distinct("the old name", renames.iter().map(|(old, _)| old))?;
    let mut renaming: Renaming<'a> = renames
        .iter()
        .map(|(old, new)| (old.text.as_str(), new))
        .collect();
    if let Some(formula) = program
        .formulas
        .iter()
        .find(|it| renaming.contains_key(&*it.name.text))
    {
        let message = format!("the formula `{}` cannot be renamed", formula.name);
        return Err(Error::at(&renaming[&*formula.name.text].span, message)
            .help("formulas are expanded first, so rename the variables in it"));
    }
    for variable in original
        .variables
        .iter()
        .map(|it| original.rename(&it.name))
    {
        if !renaming.contains_key(variable.text.as_str()) {
            let message = format!("the module `{name}` must rename the variable `{variable}`");
            return Err(Error::at(&name.span, message));
        }
    }
    // A copy of a copy applies one renaming after the other.
    let twice =
        |(&old, &new): (&&'a str, &&'a Name)| (old, *renaming.get(&*new.text).unwrap_or(&new));
    let composed: Vec<_> = original.renaming.iter().map(twice).collect();
    renaming.extend(composed);
    Ok(Instance {
        name,
        renaming,
        ..*original
    })
}

/// A variable's declaration, with the module that it belongs to.
pub(super) struct Declared<'a> {
    pub declaration: &'a Declaration,
    pub name: &'a Name,
    /// The position of its module. A global variable has none.
    pub owner: Option<usize>,
    renaming: Option<&'a Renaming<'a>>,
}

impl Declared<'_> {
    /// The value of a bound or an initial value of this variable.
    pub fn evaluate(&self, scope: &Scope, expr: &Expr, of_type: Type) -> Result<i64> {
        let compiler = match self.renaming {
            Some(renaming) => Compiler::renamed(scope, renaming),
            None => Compiler::new(scope),
        };
        Ok(match compiler.constant(expr, Some(of_type))? {
            Value::Int(value) => value,
            value => (value == Value::Bool(true)).into(),
        })
    }

    fn variable(&self, scope: &Scope) -> Result<Variable> {
        let (name, domain) = (self.name, &self.declaration.domain);
        let (low, high) = match domain {
            Domain::Bool => (0, 1),
            // PRISM's integers have 32 bits.
            Domain::Unbounded => (i32::MIN.into(), i32::MAX.into()),
            Domain::Range(low, high) => (
                self.evaluate(scope, low, Type::Int)?,
                self.evaluate(scope, high, Type::Int)?,
            ),
        };
        if low > high {
            let message = format!("the range {low}..{high} of `{name}` is empty");
            return Err(Error::at(&name.span, message));
        }
        Ok(Variable {
            name: name.text.clone(),
            is_bool: *domain == Domain::Bool,
            low,
            high,
        })
    }
}

/// The variables in the order of the state: global ones first.
pub(super) fn declared<'a>(program: &'a Program, modules: &'a [Instance<'a>]) -> Vec<Declared<'a>> {
    let globals = program.globals.iter().map(|declaration| Declared {
        declaration,
        name: &declaration.name,
        owner: None,
        renaming: None,
    });
    let locals = modules.iter().enumerate().flat_map(|(owner, module)| {
        module.variables.iter().map(move |declaration| Declared {
            declaration,
            name: module.rename(&declaration.name),
            owner: Some(owner),
            renaming: Some(&module.renaming),
        })
    });
    globals.chain(locals).collect()
}

pub(super) fn scope(
    program: &Program,
    variables: &[Declared<'_>],
    given: &Constants,
) -> Result<Scope> {
    let constants = program.constants.iter().map(|constant| &constant.name);
    let formulas = program.formulas.iter().map(|formula| &formula.name);
    distinct(
        "the name",
        constants
            .clone()
            .chain(formulas)
            .chain(variables.iter().map(|it| it.name)),
    )?;

    // Until their ranges are known the variables stand in by name, for the sake of error messages.
    let mut scope = Scope::default();
    let by_name = |it: &Declared<'_>| Variable {
        name: it.name.text.clone(),
        is_bool: false,
        low: 0,
        high: 0,
    };
    scope.set_variables(variables.iter().map(by_name).collect());
    scope.define(&program.constants, &program.formulas, given)?;

    // A constant that only properties use may stay undefined. If none does, each must be sound.
    if program
        .constants
        .iter()
        .all(|it| it.value.is_some() || given.get(&it.name.text).is_some())
    {
        for name in constants {
            if let Some(Meaning::Constant(Err(error))) = scope.meaning(&name.text) {
                return Err(error.clone());
            }
        }
    }
    let variables = variables
        .iter()
        .map(|it| it.variable(&scope))
        .collect::<Result<_>>()?;
    scope.set_variables(variables);
    Ok(scope)
}
