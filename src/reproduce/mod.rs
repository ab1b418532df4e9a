//! The experiments of two papers, with our default learner beside theirs.
//!
//! - Mao, Chen, Jaeger, Nielsen, Larsen and Nielsen, *Learning Deterministic Probabilistic Automata
//!   from a Model Checking Perspective*, section 5: [`slot`] and [`cluster`].
//! - Bazille, Genest, Jégourel and Sun, *Learning Stochastic Systems with Global PAC Bounds*: [`pac`].
//!
//! `docs/papers.md` has the readings that they rest on.

mod battery;
mod case;
mod cluster;
mod cluster_report;
mod grammar;
mod printed;
mod slides;
mod slot;
mod slot_figures;
mod slot_tables;

use std::path::Path;

pub use cluster::cluster;
pub use slides::pac;
pub use slot::slot;

use crate::report::Table;
use crate::study::{Dossier, Study};

/// How to run a reproduction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    /// Small samples and few seeds, to see that it all works.
    pub quick: bool,
    /// Where finished cells are kept, and looked for.
    pub folder: Option<&'a Path>,
}

/// What a reproduction gives.
pub struct Reproduction {
    /// All tables and plots.
    pub dossier: Dossier,
    /// The one table that says most.
    pub headline: Table,
    /// The cells behind them.
    pub study: Study,
}

impl Options<'_> {
    fn seeds(&self) -> Vec<u64> {
        (1..=if self.quick { 2 } else { 8 }).collect()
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
