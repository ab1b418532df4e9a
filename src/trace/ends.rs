//! Whether traces ended by themselves or were cut.
//!
//! After each symbol a trace stops or goes on. One rule lets the chance of stopping depend on that
//! symbol. The other looks at the length alone: it is fixed, or geometric.

use itertools::Itertools;
use statrs::function::beta::ln_beta;

use super::{Ending, Traces};
use crate::ids::Id;

/// How often traces stopped at some kind of place, and how often they went on.
#[derive(Clone, Copy, Default)]
struct Tally {
    stops: f64,
    goes: f64,
}

impl Tally {
    fn rate(self) -> f64 {
        self.stops / (self.stops + self.goes)
    }

    /// The log-likelihood at the chance of stopping that fits best.
    fn best_fit(self) -> f64 {
        let term = |count: f64| {
            if count > 0.0 {
                count * (count / (self.stops + self.goes)).ln()
            } else {
                0.0
            }
        };
        term(self.stops) + term(self.goes)
    }

    /// The log-likelihood averaged over that chance, under a Beta prior with this mean and the
    /// weight of one observation. It charges a rule for each chance that it is free to fit.
    fn evidence(self, mean: f64) -> f64 {
        ln_beta(mean + self.stops, 1.0 - mean + self.goes) - ln_beta(mean, 1.0 - mean)
    }
}

/// The meaning of the ends that explains them better, and the reason in words.
pub(super) fn infer(traces: &Traces) -> (Ending, &'static str) {
    if traces.len() == 1 {
        return (Ending::Cut, "a single trace");
    }
    let mut by_symbol = vec![Tally::default(); traces.output_names.len()];
    for trace in traces.iter() {
        let (last, earlier) = trace.outputs.split_last().expect("a trace has an output");
        earlier
            .iter()
            .for_each(|output| by_symbol[output.index()].goes += 1.0);
        by_symbol[last.index()].stops += 1.0;
    }
    let symbol_fit: f64 = by_symbol.iter().map(|tally| tally.best_fit()).sum();
    if symbol_fit == 0.0 {
        return (Ending::Final, "the last symbol tells where a trace ends");
    }
    let lengths = || traces.iter().map(|trace| trace.outputs.len());
    if lengths().all_equal() {
        return (Ending::Cut, "all traces have one length");
    }

    let beyond = |length: usize| Tally {
        stops: traces.len() as f64,
        goes: (traces.symbol_count() - traces.len() * length) as f64,
    };
    // Samplers often take some steps before they may stop. A rule that then stops at once, more
    // often than not, is no way of recording: it describes a system that ends there.
    let geometric = Some(beyond(lengths().min().unwrap_or(1)))
        .filter(|delayed| delayed.rate() <= 0.5)
        .unwrap_or(beyond(1));
    let is_tie = (symbol_fit - geometric.best_fit()).abs() <= 1e-9 * symbol_fit.abs();
    let symbol_evidence: f64 = by_symbol
        .iter()
        .map(|tally| tally.evidence(beyond(1).rate()))
        .sum();
    if is_tie {
        (
            Ending::Final,
            "the last symbol explains the ends as well as the length does",
        )
    } else if geometric.evidence(geometric.rate()) > symbol_evidence {
        (
            Ending::Cut,
            "the lengths look random, whatever the last symbol",
        )
    } else {
        (
            Ending::Final,
            "the last symbol explains the ends better than the length does",
        )
    }
}
