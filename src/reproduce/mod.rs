//! The experiments of two papers, with our default learner beside theirs.
//!
//! - Mao, Chen, Jaeger, Nielsen, Larsen and Nielsen, *Learning Deterministic Probabilistic Automata
//!   from a Model Checking Perspective*, section 5: `slot` and `cluster`.
//! - Bazille, Genest, Jégourel and Sun, *Learning Stochastic Systems with Global PAC Bounds*: `pac`.
//!
//! `docs/papers.md` has the readings that they rest on.

mod case;
mod cells;
mod cluster;
mod learners;
mod printed;
mod slides;
mod slot;

use std::path::Path;

pub(crate) use cluster::cluster;
pub(crate) use slides::pac;
pub use slides::slides_system;
pub(crate) use slot::slot;

use crate::report::Table;
use crate::study::{Dossier, Study};

/// How to run a reproduction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<'a> {
    /// Small samples and few seeds, to see that it all works.
    pub quick: bool,
    /// The first seed.
    pub seed: u64,
    /// Where finished cells are kept, and looked for.
    pub folder: Option<&'a Path>,
}

/// What a reproduction gives.
pub(crate) struct Reproduction {
    /// All tables and plots.
    pub dossier: Dossier,
    /// The one table that says most.
    pub headline: Table,
    /// The cells behind them.
    pub study: Study,
}

impl Reproduction {
    /// Adds the rows of all cells to the report.
    fn of_study(mut dossier: Dossier, headline: Table, study: Study) -> Self {
        dossier.file("results", study.table());
        Self {
            dossier,
            headline,
            study,
        }
    }
}

impl Options<'_> {
    fn seeds(&self) -> Vec<u64> {
        let offsets = 0..if self.quick { 2 } else { 8 };
        offsets.map(|it| self.seed.wrapping_add(it)).collect()
    }

    /// The report of a case study of Mao et al. `size` says what its sample size counts.
    fn case_dossier(&self, title: &str, size: &str) -> Dossier {
        let source = "Mao, Chen, Jaeger, Nielsen, Larsen and Nielsen, Learning Deterministic \
                      Probabilistic Automata from a Model Checking Perspective";
        let mut dossier = self.dossier(title, source);
        let seeds = self.seeds();
        let page = &mut dossier.page;
        page.fact(
            "seeds",
            format!("{} to {}", seeds[0], seeds[seeds.len() - 1]),
        );
        page.note(format!(
            "{size}, as in the paper. \"alergia\" has epsilon 0.5, \"evidence\" is the default \
             learner, and \"tree\" is the unmerged prefix tree. Figures are means over the seeds, \
             and bands run from the least value to the greatest."
        ));
        dossier
    }

    fn dossier(&self, title: &str, source: &str) -> Dossier {
        let mut dossier = Dossier::new(title);
        dossier.page.fact("source", source);
        if self.quick {
            dossier
                .page
                .note("This is a quick run, with small samples and few repetitions.");
        }
        dossier
    }
}
