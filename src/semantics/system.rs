//! A program with its constants fixed, compiled.

use std::slice::ChunksExact;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::command::{Command, CommandCompiler};
use super::compile::Compiler;
use super::compose::{self, Actions, Port, Team, intern};
use super::declare::{self, Declared, Instance};
use super::guard::Guards;
use super::node::Node;
use super::order::distinct;
use super::rewards::RewardRules;
use super::{Constants, Scope, initial};
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::syntax::{Definition, Expr, Program, Type};

/// A model that gives the successors of any state, without listing its states.
#[derive(Debug)]
pub struct System {
    pub(super) kind: ModelKind,
    pub(super) scope: Arc<Scope>,
    initial: Vec<u64>,
    pub(super) rewards: Vec<RewardRules>,
    pub(super) actions: Actions,
    pub(super) module_names: Vec<String>,
    /// The guard of each command.
    pub(super) guards: Guards,
    pub(super) commands: Vec<Command>,
    pub(super) ports: Vec<Port>,
    /// In order of their first port.
    pub(super) teams: Vec<Team>,
    /// For each port and one more: the first team whose first port is not an earlier one.
    pub(super) team_starts: Vec<u32>,
}

impl System {
    /// Checks and compiles `program`. Those of `constants` that it does not declare are ignored.
    pub fn new(program: &Program, constants: &Constants) -> Result<Self> {
        let modules = declare::instances(program)?;
        let variables = declare::declared(program, &modules);
        let mut scope = declare::scope(program, &variables, constants)?;
        scope.labels = program
            .labels
            .iter()
            .map(|it| (it.name.text.clone(), it.body.clone()))
            .collect();

        let mut parts = Parts::default();
        for (index, module) in modules.iter().enumerate() {
            let compiler = CommandCompiler::new(&scope, &variables, index, &module.renaming);
            parts.add(module, compiler)?;
        }
        let teams = compose::teams(program, &modules, &parts.ports, &mut parts.actions)?;
        parts.check_globals(&teams, &variables)?;
        let first_team = |port| teams.partition_point(|team| team.ports[0] < port) as u32;

        let mut compiler = Compiler::new(&scope);
        distinct(
            "the reward name",
            program.rewards.iter().filter_map(|it| it.name.as_ref()),
        )?;
        let rewards = program
            .rewards
            .iter()
            .map(|it| RewardRules::new(it, &parts.actions, &mut compiler));
        let rewards = rewards.try_collect()?;
        check_labels(&program.labels)?;
        for label in &program.labels {
            compiler.node(&label.body, Type::Bool)?;
        }

        Ok(Self {
            kind: program.kind.unwrap_or(ModelKind::Mdp),
            initial: initial::states(program, &variables, &scope)?,
            rewards,
            module_names: modules
                .iter()
                .map(|module| module.name.text.clone())
                .collect(),
            guards: Guards::new(&parts.guards),
            team_starts: (0..=parts.ports.len() as u32).map(first_team).collect(),
            actions: parts.actions,
            commands: parts.commands,
            ports: parts.ports,
            teams,
            scope: Arc::new(scope),
        })
    }

    /// Which kind of model it is.
    pub fn kind(&self) -> ModelKind {
        self.kind
    }

    /// Its variables, constants and formulas.
    pub fn scope(&self) -> &Arc<Scope> {
        &self.scope
    }

    /// The number of words in a packed state.
    pub fn words(&self) -> usize {
        self.scope.words()
    }

    /// The packed initial states. There is at least one, and none repeats.
    pub fn initial_states(&self) -> ChunksExact<'_, u64> {
        self.initial.chunks_exact(self.words())
    }

    /// The labels that the program declares, with their conditions.
    pub fn labels(&self) -> &IndexMap<String, Expr> {
        &self.scope.labels
    }
}

/// Fails on a label that is declared twice, or is built in.
pub(super) fn check_labels(labels: &[Definition]) -> Result<()> {
    let names = labels.iter().map(|label| &label.name);
    match names
        .clone()
        .find(|name| matches!(name.text.as_str(), "init" | "deadlock"))
    {
        Some(name) => Err(Error::at(
            &name.span,
            format!("the label \"{name}\" is built in"),
        )),
        None => distinct("the label", names),
    }
}

/// The commands of the modules so far, grouped by port.
#[derive(Default)]
struct Parts {
    actions: Actions,
    guards: Vec<Node>,
    commands: Vec<Command>,
    ports: Vec<Port>,
    /// For each port: the global variables that it sets.
    globals: Vec<Vec<usize>>,
}

impl Parts {
    fn add<'a>(&mut self, module: &Instance<'a>, mut compiler: CommandCompiler<'a>) -> Result<()> {
        let mut by_action: IndexMap<_, Vec<_>, FxBuildHasher> = IndexMap::default();
        for (position, command) in (1..).zip(module.commands) {
            let name = command
                .action
                .as_ref()
                .map(|name| &module.rename(name).text);
            let action = name.map(|name| intern(&mut self.actions, name));
            by_action
                .entry(action)
                .or_default()
                .push((position, command));
        }
        for (action, commands) in by_action {
            let (port, first) = (self.ports.len() as u32, self.commands.len() as u32);
            let mut globals = Vec::new();
            for (position, command) in commands {
                self.guards
                    .push(compiler.compiler.node(&command.guard, Type::Bool)?);
                self.commands
                    .push(compiler.command(command, position, port, &mut globals)?);
            }
            let commands = first..self.commands.len() as u32;
            self.ports.push(Port {
                module: compiler.module,
                action,
                commands,
            });
            self.globals.push(globals.into_iter().unique().collect());
        }
        Ok(())
    }

    /// PRISM lets no command with an action set a global variable. We, like Storm, object only to
    /// two that may do so in one step.
    fn check_globals(&self, teams: &[Team], variables: &[Declared<'_>]) -> Result<()> {
        for team in teams.iter().filter(|team| team.ports.len() > 1) {
            let set = team.ports.iter().flat_map(|&port| {
                self.globals[port as usize]
                    .iter()
                    .map(move |&variable| (port, variable))
            });
            if let Some((port, variable)) = set.duplicates_by(|it| it.1).next() {
                let command = &self.commands[self.ports[port as usize].commands.start as usize];
                let name = variables[variable].name;
                let message =
                    format!("two modules that synchronise here set the global variable `{name}`");
                return Err(Error::at(&command.span, message));
            }
        }
        Ok(())
    }
}
