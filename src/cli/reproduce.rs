//! `tracemark reproduce`

use std::path::PathBuf;

use clap::{Args, ValueEnum};

use super::results::Results;
use super::{outputs, values, wrong_usage};
use crate::diagnostic::Result;
use crate::files;
use crate::progress::Progress;
use crate::reproduce::{Options, cluster, pac, slot};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Experiment {
    /// The slot machine of Mao et al.: Tables 1, 2 and 5, and Figures 6 to 12
    Slot,
    /// Their workstation cluster: Tables 3 and 4, and Figures 14 and 15
    Cluster,
    /// The events that the PAC bounds of Bazille et al. need
    Pac,
}

/// Repeat the experiments of the papers, with the default learner beside theirs
#[derive(Args)]
#[command(after_help = "\
Examples:
  tracemark reproduce slot --quick
  tracemark reproduce cluster --out out/cluster")]
pub(super) struct Arguments {
    /// Which experiment
    #[arg(value_enum, ignore_case = true)]
    experiment: Experiment,
    /// Small samples and few seeds, in seconds
    #[arg(long)]
    quick: bool,
    /// A folder for every table and plot, and a report; finished cells in it are kept
    #[arg(long, value_name = "DIR", value_parser = values::folder)]
    out: Option<PathBuf>,
    /// The first seed
    #[arg(long, value_name = "S", default_value_t = 1)]
    seed: u64,
    /// For cluster: the grammar of the random formulas [default: grammars/formulas.grammar, built in]
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn execute(&self, progress: &dyn Progress) -> Result<Results> {
        if self.grammar.is_some() && self.experiment != Experiment::Cluster {
            wrong_usage("--grammar belongs to `reproduce cluster`");
        }
        let options = Options {
            quick: self.quick,
            seed: self.seed,
            folder: self.out.as_deref(),
        };
        let reproduction = match self.experiment {
            Experiment::Slot => slot(options, progress),
            Experiment::Pac => pac(options, progress),
            Experiment::Cluster => {
                let grammar = self.grammar.as_deref().map(files::read_source);
                cluster(options, grammar.transpose()?, progress)
            }
        }?;
        let mut results = Results::default();
        results.field("quick", self.quick);
        if !reproduction.study.records.is_empty() {
            results.cells(&reproduction.study);
        }
        match &self.out {
            Some(folder) => {
                reproduction.dossier.write(folder)?;
                outputs::mention(std::slice::from_ref(folder), &mut results);
            }
            None => results.note("--out DIR keeps every table and plot, and a report"),
        }
        results.table = reproduction.headline;
        Ok(results)
    }
}
