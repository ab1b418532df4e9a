//! The lines of a summary that several commands share, for people and for programs.

use itertools::Itertools;

use super::results::Results;
use crate::diagnostic::counted;
use crate::evaluate::{Advice, fit};
use crate::learn::gaps;
use crate::model::Model;
use crate::observe::Chosen;
use crate::pipeline::{Outcome, advise_on_widest};
use crate::simulate::Sampling;
use crate::trace::{Reading, Traces};

impl Results {
    /// How files of traces were read.
    pub(super) fn reading(&mut self, reading: &Reading) {
        for (name, text) in reading.facts() {
            self.fact(name, text);
        }
        reading.notes.iter().for_each(|note| self.note(note));
        self.field("reading", reading);
    }

    /// Records the size of a model. `prefix` starts the names of its fields.
    pub(super) fn model(&mut self, name: &'static str, prefix: &str, model: &Model) {
        let (states, transitions) = (model.state_count(), model.transition_count());
        self.fact(
            name,
            format!(
                "{}, {}, {}",
                model.kind,
                counted(states, "state"),
                counted(transitions, "transition")
            ),
        );
        self.field(&format!("{prefix}kind"), model.kind);
        self.field(&format!("{prefix}states"), states);
        self.field(&format!("{prefix}transitions"), transitions);
    }

    /// Records where a learned model rests on no data.
    pub(super) fn gaps(&mut self, learned: &Model) {
        let gaps = gaps(learned);
        if gaps.dead_ends > 0 {
            self.fact(
                "dead ends",
                format!(
                    "{} with no outgoing data, looping in place",
                    counted(gaps.dead_ends, "state")
                ),
            );
        }
        if gaps.untried_inputs > 0 {
            self.fact(
                "untried",
                format!(
                    "{} never tried in a state, and absent there",
                    counted(gaps.untried_inputs, "input")
                ),
            );
        }
        self.field("dead_ends", gaps.dead_ends);
        self.field("untried_inputs", gaps.untried_inputs);
    }

    pub(super) fn observation(&mut self, chosen: &Chosen) {
        self.fact("observed", &chosen.observation);
        if !chosen.added.is_empty() {
            self.fact(
                "added",
                format!(
                    "{}, so that no two successors look alike",
                    chosen.added.join(", ")
                ),
            );
        }
        if let Some(place) = &chosen.nondeterminism {
            self.note(format!("what is observed is not deterministic: {place}"));
        }
        self.field("observed", chosen.observation.names());
        self.field("added_variables", &chosen.added);
    }

    pub(super) fn sample(&mut self, sampling: &Sampling, traces: usize, symbols: usize) {
        let cut = match sampling.length.stop {
            0.0 => "not cut at random".to_owned(),
            stop => format!("cut with chance {stop} a step"),
        };
        self.fact(
            "sample",
            format!(
                "{} in {}, {cut}, seed {}",
                counted(symbols, "symbol"),
                counted(traces, "trace"),
                sampling.seed
            ),
        );
        self.field("symbols", symbols);
        self.field("traces", traces);
        self.field("stop", sampling.length.stop);
        self.field("seed", sampling.seed);
    }

    /// Records the mean errors of learned against true values.
    pub(super) fn errors(&mut self, outcomes: &[Outcome]) {
        let probabilities = outcomes
            .iter()
            .filter_map(|it| it.absolute_error().zip(it.kl_error()))
            .collect_vec();
        if probabilities.is_empty() {
            return;
        }
        let mean = |values: &[f64]| {
            (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
        };
        let (absolute, kl): (Vec<f64>, Vec<f64>) = probabilities.into_iter().unzip();
        let finite = kl
            .iter()
            .copied()
            .filter(|error| error.is_finite())
            .collect_vec();
        let infinite = kl.len() - finite.len();
        let mut text = format!("absolute {:.2e}", mean(&absolute).unwrap_or_default());
        text.extend(mean(&finite).map(|kl| format!(", KL {kl:.2e}")));
        text.extend((infinite > 0).then(|| format!(" (KL is infinite for {infinite})")));
        self.fact(
            "mean error",
            format!(
                "{text}, over {} of {} values that are probabilities",
                kl.len(),
                outcomes.len()
            ),
        );
        self.field("mean_abs_error", mean(&absolute));
        self.field("mean_kl_error", mean(&finite));
        self.field("infinite_kl_errors", infinite);
    }

    /// Records how well a model fits the traces that it was learned from.
    pub(super) fn fit(&mut self, learned: &Model, traces: &Traces) {
        let Some(fit) = fit(learned, traces) else {
            return;
        };
        if let Some(likelihood) = fit.held_out_log_likelihood {
            let unforeseen = 100.0 * fit.unforeseen_share;
            self.fact(
                "held out",
                format!(
                    "log-likelihood {likelihood:.4} a step; {unforeseen:.2}% of steps unforeseen"
                ),
            );
        }
        fit.misfits.iter().for_each(|misfit| self.note(misfit));
        self.field("fit", fit);
    }

    /// Records where more data would narrow the widest interval.
    pub(super) fn advice(&mut self, learned: &Model, outcomes: &[Outcome]) {
        let Some((widest, advice)) = advise_on_widest(outcomes, learned) else {
            return;
        };
        let line = |Advice {
                        state,
                        symbol,
                        input,
                        count,
                        standard_error,
                    }: &Advice| {
            let input = input
                .as_ref()
                .map(|input| format!(", input {input}"))
                .unwrap_or_default();
            let steps = counted(*count as usize, "step");
            format!(
                "\n  state {} ({symbol}){input}: {steps}, standard error {standard_error:.1e}",
                state.0
            )
        };
        let property = &widest.question.text;
        self.fact(
            "more data",
            format!(
                "would narrow {property} most at{}",
                advice.iter().map(line).join("")
            ),
        );
        self.field(
            "more_data",
            serde_json::json!({"property": property, "places": advice}),
        );
    }
}
