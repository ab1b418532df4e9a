//! The command line: arguments in, results on standard output, all else on standard error.

mod arguments;
mod bars;
mod check;
mod compare;
mod learn;
mod manual;
mod merge;
mod outputs;
mod pac;
mod reproduce;
mod results;
mod run;
mod score;
mod simulate;
mod summary;
mod values;

use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, Parser, Subcommand, value_parser};
use itertools::Itertools;

use self::bars::Bars;
use self::results::{Format, Results};
use crate::diagnostic::{Error, Result};
use crate::files;

/// More threads than this would spend their time looking for work.
const MAX_THREADS: i64 = 1024;

const EXAMPLES: &str = "\
Examples:
  How well can a model be learned from its traces?
    tracemark run slot.nm slot.props --const r=3 --symbols 500k
  From a log to a model, a picture and an answer:
    tracemark learn log.csv --property 'P=? [ F \"failed\" ]' -o model.pm -o model.html

Exit status: 0 for success, 2 for a wrong command line, 1 for any other failure.";

/// Learn Markov chains, MDPs and CTMCs from traces, and model check them
#[derive(Parser)]
#[command(name = "tracemark", version, after_help = EXAMPLES, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Arguments),
    Simulate(simulate::Arguments),
    Learn(learn::Arguments),
    Check(check::Arguments),
    Compare(compare::Arguments),
    Pac(pac::Arguments),
    Score(score::Arguments),
    Merge(merge::Arguments),
    Reproduce(reproduce::Arguments),
    Completions(manual::Completions),
    Man(manual::Pages),
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
struct Common {
    /// How to print the results
    #[arg(
        long,
        global = true,
        value_enum,
        ignore_case = true,
        default_value_t,
        display_order = 900
    )]
    format: Format,
    /// The number of threads; results do not depend on it [default: one a core]
    #[arg(long, global = true, value_name = "T", value_parser = value_parser!(u16).range(1..=MAX_THREADS), display_order = 901)]
    threads: Option<u16>,
    /// Print no summary
    #[arg(long, short, global = true, display_order = 902)]
    quiet: bool,
}

/// Runs the command that the process was given.
pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| with_whereabouts(error).exit());
    match execute(&cli) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) if error.is_closed_pipe() => ExitCode::SUCCESS,
        Err(error) => {
            complain(&error);
            ExitCode::FAILURE
        }
    }
}

/// For an option that this command lacks: names those that have it.
fn with_whereabouts(mut error: clap::Error) -> clap::Error {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(option))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    else {
        return error;
    };
    let is_it = |it: &clap::Arg| {
        it.get_long()
            .is_some_and(|long| *option == format!("--{long}"))
            || it
                .get_short()
                .is_some_and(|short| *option == format!("-{short}"))
    };
    let owners = Cli::command()
        .get_subcommands()
        .filter(|command| command.get_arguments().any(is_it))
        .map(|command| command.get_name())
        .join(", ");
    if !owners.is_empty() {
        let tip = format!("'{option}' is an option of: {owners}");
        error.insert(
            ContextKind::Suggested,
            ContextValue::StyledStrs(vec![tip.into()]),
        );
    }
    error
}

/// Gives whether every property got a value.
fn execute(Cli { command, common }: &Cli) -> Result<bool> {
    files::clean_up_on_interrupt()?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(common.threads.map_or(0, usize::from));
    pool.use_current_thread()
        .build_global()
        .map_err(|cause| Error::new(format!("cannot start the threads: {cause}")))?;
    let bars = Bars::new();
    let results: Results = match command {
        Command::Run(arguments) => arguments.execute(common.format, &bars),
        Command::Simulate(arguments) => arguments.execute(common.format, &bars),
        Command::Learn(arguments) => arguments.execute(common.format, &bars),
        Command::Check(arguments) => arguments.execute(common.format, &bars),
        Command::Compare(arguments) => arguments.execute(&bars),
        Command::Pac(arguments) => arguments.execute(&bars),
        Command::Score(arguments) => arguments.execute(&bars),
        Command::Completions(arguments) => arguments.execute(),
        Command::Man(arguments) => arguments.execute(),
        Command::Reproduce(arguments) => arguments.execute(&bars),
        Command::Merge(arguments) => arguments.execute(common.format),
    }?;
    drop(bars);
    results.print(common.format, common.quiet)
}

fn complain(error: &Error) {
    let mut stderr = std::io::stderr();
    let coloured = stderr.is_terminal() && std::env::var_os("NO_COLOR").is_none();
    // If standard error is gone, there is nobody left to tell.
    _ = writeln!(stderr, "{}", error.render(coloured));
}

/// Ends the process as for any wrong command line.
fn wrong_usage(message: &str) -> ! {
    clap::Error::raw(ErrorKind::ArgumentConflict, format!("{message}\n")).exit()
}
