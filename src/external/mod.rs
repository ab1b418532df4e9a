//! PRISM and Storm as checkers. `docs/checkers.md` describes the calls and their limits.

mod output;
mod process;
mod program;
mod session;
mod storm;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fmt, fs};

use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::export::{Dialect, PrismFile, Timing, shortest_sojourn};
use crate::files;
use crate::model::{Initial, Model};
use crate::semantics::{Constants, System};
use crate::syntax::{Expr, Property, parse_program};
use session::Session;

/// Another model checker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Tool {
    /// PRISM's command line
    Prism,
    /// Storm's command line
    Storm,
    /// Storm, through Python
    Stormpy,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Prism => "prism",
            Self::Storm => "storm",
            Self::Stormpy => "stormpy",
        })
    }
}

/// An installed checker.
#[derive(Clone, Debug)]
pub struct Checker {
    tool: Tool,
    program: PathBuf,
    time_limit: Duration,
}

/// What a checker said.
#[derive(Clone, Debug)]
pub struct Report {
    /// For each property, its value or why it has none.
    pub answers: Vec<Result<Answer>>,
    /// The number of states that it built.
    pub states: Option<usize>,
    /// The number of transitions that it built.
    pub transitions: Option<usize>,
}

impl Checker {
    /// Finds the checker at `program`, which for stormpy is a Python. By default that is what
    /// `TRACEMARK_PRISM`, `TRACEMARK_STORM` or `TRACEMARK_PYTHON` names, or else on the `PATH`.
    ///
    /// `time_limit` holds for each call of [`Self::check_file`] or [`Self::check_model`].
    pub fn find(tool: Tool, program: Option<&Path>, time_limit: Duration) -> Result<Self> {
        let (variable, usual) = match tool {
            Tool::Prism => ("TRACEMARK_PRISM", "prism"),
            Tool::Storm => ("TRACEMARK_STORM", "storm"),
            Tool::Stormpy => ("TRACEMARK_PYTHON", "python3"),
        };
        let from_variable = || {
            env::var_os(variable)
                .filter(|name| !name.is_empty())
                .map(PathBuf::from)
        };
        let name = program
            .map(Path::to_owned)
            .or_else(from_variable)
            .unwrap_or_else(|| usual.into());
        let found = which::which(&name).map_err(|_| {
            Error::new(format!(
                "cannot run {tool}: there is no program `{}`",
                name.display()
            ))
            .help(format!(
                "install it and put it on the PATH, or set {variable} to its path"
            ))
        })?;
        Ok(Self {
            tool,
            program: std::path::absolute(found)?,
            time_limit,
        })
    }

    /// Checks resolved properties on a file in the PRISM language. Constants
    /// that the file does not declare are ignored.
    pub fn check_file(
        &self,
        path: &Path,
        constants: &Constants,
        properties: &[Property],
    ) -> Result<Report> {
        let source = files::read_source(path)?;
        let program = parse_program(&source)?;
        let system = System::new(&program, constants)?;
        let mut declared = Constants::default();
        let undefined = program
            .constants
            .iter()
            .filter(|constant| constant.value.is_none());
        for name in undefined.map(|constant| &constant.name.text) {
            if let Some(value) = constants.get(name) {
                declared.insert(name, value);
            }
        }
        let session = Session::new(self, declared)?;
        // A copy is plain UTF-8, whatever the file was, and has a name that is no option.
        match self.tool {
            Tool::Prism => fs::write(session.model_path(), &source.text)?,
            _ => fs::write(session.model_path(), program::for_storm(program, &system))?,
        }
        let dialect = Dialect {
            kind: system.kind(),
            scope: system.scope(),
            rewards: system.reward_names().collect(),
        };
        let exprs = properties.iter().map(|property| match self.tool {
            Tool::Prism => Ok(property.expr.clone()),
            _ => Ok(dialect.rewrite(&property.expr)),
        });
        let report = self.check(
            &session,
            exprs.collect(),
            &dialect,
            system.initial_states().len(),
        );
        report.map_err(|error| error.in_file(&source.name))
    }

    /// Checks resolved properties on an export of `model`. An extra start state changes neither
    /// the values nor the sizes.
    pub fn check_model(&self, model: &Model, properties: &[Property]) -> Result<Report> {
        let file = PrismFile::new(model, Some(shortest_sojourn(model)))?;
        let session = Session::new(self, Constants::default())?;
        files::write(&session.model_path(), |out| file.write(out))?;
        let exprs = properties
            .iter()
            .map(|property| file.translate(&property.expr, Timing::Exact));
        let (initial_count, first_count) = match &model.initial {
            Initial::States(states) => (states.len(), 1),
            Initial::Distribution(first) => (1, first.len()),
        };
        let mut report = self.check(
            &session,
            exprs.collect(),
            &Dialect::of(model),
            initial_count,
        )?;
        if first_count > 1 {
            report.states = report.states.map(|count| count.saturating_sub(1));
            report.transitions = report
                .transitions
                .map(|count| count.saturating_sub(first_count));
        }
        Ok(report)
    }

    fn check(
        &self,
        session: &Session,
        exprs: Vec<Result<Expr>>,
        model: &Dialect,
        initial_count: usize,
    ) -> Result<Report> {
        let answer = |expr: &Expr, ask: &mut dyn FnMut(Expr) -> Result<Answer>| match self.tool {
            Tool::Prism => ask(expr.clone()),
            _ => storm::Splitter {
                model,
                initial_count,
                ask,
            }
            .answer(expr),
        };
        // One pass gathers the questions, and a second one puts their answers together.
        let mut questions = indexmap::IndexMap::new();
        for expr in exprs.iter().flatten() {
            _ = answer(expr, &mut |question| {
                questions.insert(question.to_string(), question);
                Ok(Answer::Number(1.0))
            });
        }
        let report = session.ask(&questions.values().collect::<Vec<_>>())?;
        let mut look_up = |question: Expr| match questions.get_index_of(&question.to_string()) {
            Some(position) => report.answers[position].clone(),
            None => Err(Error::new(format!(
                "{} cannot check this property",
                self.tool
            ))),
        };
        let answers = exprs
            .into_iter()
            .map(|expr| answer(&expr?, &mut look_up))
            .collect();
        Ok(Report { answers, ..report })
    }
}
