//! One model in a temporary folder, and the runs of a checker on it.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use itertools::Itertools;
use tempfile::TempDir;

use super::output::{NAME, Printed};
use super::{Checker, Report, Tool, process};
use crate::diagnostic::{Error, Result};
use crate::files::{InterruptGuard, create_guarded};
use crate::semantics::Constants;
use crate::syntax::{Expr, ExprKind, Value};

const MODEL: &str = "model.prism";
const QUESTIONS: &str = "questions.props";
const SCRIPT: &str = "check_with_stormpy.py";

/// The explicit engine builds long lists of commands fastest. Interval iteration bounds its error.
/// PRISM refuses time bounds with an epsilon below 8e-10.
const PRISM_SETTINGS: &str = "-explicit -intervaliter -epsilon 1e-9 -maxiters 1000000000 \
    -javamaxmem 8g -javastack 64m";

/// Time bounds get an absolute precision. With a relative one, Storm 2.0 repeats an instantaneous
/// reward from its own last result, and so answers for a later time.
const STORM_SETTINGS: &str = "--sound --native:precision 1e-9 --minmax:precision 1e-9 \
    --lra:precision 1e-9 --timebounded:precision 1e-10 --timebounded:absolute";

pub(super) struct Session<'a> {
    checker: &'a Checker,
    constants: Constants,
    began: Instant,
    folder: TempDir,
    _guard: InterruptGuard,
}

/// What one run said, and why it may have said no more.
struct Run {
    printed: Printed,
    cause: Error,
    timed_out: bool,
}

impl<'a> Session<'a> {
    pub fn new(checker: &'a Checker, constants: Constants) -> Result<Self> {
        let (folder, guard) = create_guarded(|| {
            let folder = TempDir::with_prefix("tracemark-")?;
            let path = folder.path().to_owned();
            Ok((folder, move || drop(fs::remove_dir_all(path))))
        })?;
        Ok(Self {
            checker,
            constants,
            began: Instant::now(),
            folder,
            _guard: guard,
        })
    }

    /// Where the model must be written.
    pub fn model_path(&self) -> PathBuf {
        self.folder.path().join(MODEL)
    }

    /// Answers each question. Both checkers drop a whole file for one property that they cannot
    /// read, so those left unanswered are asked again, in halves.
    pub fn ask(&self, questions: &[&Expr]) -> Result<Report> {
        let mut answers = vec![None; questions.len()];
        let (mut states, mut transitions) = (None, None);
        let mut batches = vec![(0..questions.len()).collect_vec()];
        while let Some(batch) = batches.pop() {
            let mut run = self.run(batch.iter().map(|&at| (at, questions[at])))?;
            let mut sizes = (run.printed.states, run.printed.transitions);
            if batch.len() == questions.len() && sizes.0.is_none() && !run.printed.has_value() {
                sizes = self.probe_model()?;
            }
            (states, transitions) = (states.or(sizes.0), transitions.or(sizes.1));
            let mut left = Vec::new();
            for &at in &batch {
                match run.printed.answers.remove(&at) {
                    Some(answer) => answers[at] = Some(answer),
                    None if batch.len() == 1 || run.timed_out => {
                        answers[at] = Some(Err(run.cause.clone()))
                    }
                    None => left.push(at),
                }
            }
            batches.extend(
                left.chunks(left.len().div_ceil(2).max(1))
                    .rev()
                    .map(<[_]>::to_vec),
            );
        }
        Ok(Report {
            answers: answers.into_iter().flatten().collect(),
            states,
            transitions,
        })
    }

    /// The sizes of the model, or the error if it is the model that the checker cannot handle.
    fn probe_model(&self) -> Result<(Option<usize>, Option<usize>)> {
        let mut run = self.run([(0, &Value::Bool(true).into())].into_iter())?;
        run.printed.answers.remove(&0).unwrap_or(Err(run.cause))?;
        Ok((run.printed.states, run.printed.transitions))
    }

    fn run<'q>(&self, questions: impl Iterator<Item = (usize, &'q Expr)>) -> Result<Run> {
        let Checker {
            tool, time_limit, ..
        } = self.checker;
        let folder = self.folder.path();
        let lines = questions.map(|(at, question)| match tool {
            Tool::Stormpy => format!("{}\n", for_script(&format!("{NAME}{at}"), question)),
            _ => format!("\"{NAME}{at}\": {question};\n"),
        });
        fs::write(folder.join(QUESTIONS), lines.collect::<String>())?;
        let left = time_limit.saturating_sub(self.began.elapsed());
        let ended = process::run(self.command()?, &folder.join("log"), left)?;
        let printed = Printed::read(*tool, &ended.printed);
        let cause = match (ended.status, &printed.complaint) {
            (None, _) => Error::new(format!(
                "{tool} did not finish within the time limit of {time_limit:?}"
            )),
            (_, Some(complaint)) => Error::new(format!("{tool}: {complaint}")),
            (Some(status), None) => {
                let last = ended.printed.lines().rfind(|line| !line.trim().is_empty());
                let last = last
                    .map(|line| format!(": {}", line.trim()))
                    .unwrap_or_default();
                Error::new(format!("{tool} gave no result ({status}){last}"))
            }
        };
        Ok(Run {
            printed,
            cause,
            timed_out: ended.status.is_none(),
        })
    }

    fn command(&self) -> Result<Command> {
        let mut command = Command::new(&self.checker.program);
        command.current_dir(self.folder.path());
        let constants = Some(self.constants.to_string()).filter(|text| !text.is_empty());
        let option = |name| constants.iter().flat_map(move |text| [name, text.as_str()]);
        match self.checker.tool {
            Tool::Prism => command
                .args([MODEL, QUESTIONS])
                .args(option("-const"))
                .args(PRISM_SETTINGS.split(' ')),
            Tool::Storm => command
                .args([
                    "--prism",
                    MODEL,
                    "--prop",
                    QUESTIONS,
                    "--prismcompat",
                    "--buildfull",
                ])
                .args(option("--constants"))
                .args(STORM_SETTINGS.split(' ')),
            Tool::Stormpy => {
                fs::write(
                    self.folder.path().join(SCRIPT),
                    include_str!("check_with_stormpy.py"),
                )?;
                let constants = constants.as_deref().unwrap_or_default();
                command.args(["-u", SCRIPT, MODEL, QUESTIONS, constants])
            }
        };
        Ok(command)
    }
}

/// A question with its filter taken apart, since stormpy parses filters but does not apply them.
fn for_script(name: &str, question: &Expr) -> serde_json::Value {
    let (formula, filter, states) = match &question.kind {
        ExprKind::Filter(filter) => (
            &filter.value,
            Some(filter.op.spelling()),
            filter.states.as_ref(),
        ),
        _ => (question, None, None),
    };
    let states = states.map_or_else(|| "\"init\"".to_owned(), Expr::to_string);
    serde_json::json!({ "name": name, "formula": formula.to_string(), "filter": filter, "states": states })
}
