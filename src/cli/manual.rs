//! `tracemark completions` and `tracemark man`, both generated from the options.

use clap::{Args, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;

use super::Cli;
use super::results::Results;
use crate::diagnostic::Result;
use crate::files;

/// Print the completion script for a shell
#[derive(Args)]
#[command(after_help = "\
Example:
  tracemark completions bash > ~/.local/share/bash-completion/completions/tracemark")]
pub(super) struct Completions {
    /// The shell
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Completions {
    pub(super) fn execute(&self) -> Result<Results> {
        // The generator panics if it cannot write, so it gets memory.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tracemark", &mut script);
        files::write("-".as_ref(), |out| Ok(out.write_all(&script)?))?;
        Ok(Results::default())
    }
}

/// Print the man page, or write one for each command into a folder
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark man | man -l -
  tracemark man --out ~/.local/share/man/man1")]
pub(super) struct Pages {
    /// A folder for tracemark.1, tracemark-run.1 and so on
    #[arg(long, value_name = "DIR")]
    out: Option<std::path::PathBuf>,
}

impl Pages {
    pub(super) fn execute(&self) -> Result<Results> {
        let mut command = Cli::command().disable_help_subcommand(true);
        command.build();
        let of_commands = command.get_subcommands().filter(|_| self.out.is_some());
        for page in [&command]
            .into_iter()
            .chain(of_commands)
            .cloned()
            .map(Man::new)
        {
            let path = self
                .out
                .as_ref()
                .map_or("-".into(), |folder| folder.join(page.get_filename()));
            files::write(&path, |out| Ok(page.render(out)?))?;
        }
        Ok(Results::default())
    }
}
