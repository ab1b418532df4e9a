//! The lines of a summary that several commands share, for people and for programs.

use itertools::Itertools;

use super::results::Results;
use crate::diagnostic::counted;
use crate::evaluate::{Advice, fit};
use crate::learn::{Method, gaps};
use crate::model::Model;
use crate::observe::Chosen;
use crate::pipeline::{MeanErrors, Outcome, advise_on_widest};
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

    /// Records the method, the size of the model that it learned, its gaps and its fit.
    pub(super) fn learning(
        &mut self,
        method: Method,
        prefix: &str,
        model: &Model,
        traces: &Traces,
    ) {
        self.fact("method", method);
        self.field("method", method.to_string());
        self.model("learned model", prefix, model);
        self.gaps(model);
        self.fit(model, traces);
    }

    /// Records where a learned model rests on no data.
    fn gaps(&mut self, learned: &Model) {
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

    /// Records what the traces show.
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

    /// Records how a sample was drawn, and its size.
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
        let Some(MeanErrors {
            count,
            absolute,
            kl,
            infinite,
        }) = MeanErrors::of(outcomes)
        else {
            return;
        };
        let mut text = format!("absolute {absolute:.2e}");
        text.extend(kl.map(|kl| format!(", KL {kl:.2e}")));
        text.extend((infinite > 0).then(|| format!(" (KL is infinite for {infinite})")));
        text.extend((count < outcomes.len()).then(|| {
            format!(
                "; probabilities only, {count} of {}",
                counted(outcomes.len(), "value")
            )
        }));
        self.fact("mean error", text);
        self.field("mean_abs_error", absolute);
        self.field("mean_kl_error", kl);
        self.field("infinite_kl_errors", infinite);
    }

    /// Records how well a model fits the traces that it was learned from.
    fn fit(&mut self, learned: &Model, traces: &Traces) {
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
        let line = |place: &Advice| {
            let (state, symbol, error) = (place.state.0, &place.symbol, place.standard_error);
            let input = place
                .input
                .iter()
                .map(|it| format!(", input {it}"))
                .join("");
            let steps = counted(place.count as usize, "step");
            format!("\n  state {state} ({symbol}){input}: {steps}, standard error {error:.1e}")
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
