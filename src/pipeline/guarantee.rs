//! Proved bounds, beside the true values.

use rustc_hash::FxHashMap;

use super::{Outcome, Question, Truth};
use crate::check::Answer;
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;
use crate::observe::Chosen;
use crate::pac::{Certificate, Request, certify};
use crate::progress::Progress;

/// What [`Truth::certify`] finds.
pub(crate) struct Certified {
    pub certificate: Certificate,
    /// The results for each property, with the proved bounds as intervals.
    pub outcomes: Vec<Outcome>,
    /// The text of each property whose threshold lies within its bounds.
    pub undecided: Vec<String>,
}

impl Truth<'_> {
    /// Samples until the guarantee holds. What `observe` names must tell all states apart.
    pub(crate) fn certify(
        &self,
        observe: &[String],
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Certified> {
        let is_for_all_of_ctl = match request.mode {
            Some(mode) => mode.is_ctl(),
            None => self.model.kind != ModelKind::Mdp,
        };
        if self.questions.is_empty() && !is_for_all_of_ctl {
            return Err(Error::new("there is no property to guarantee")
                .help("give some; only `--mode ctl`, on a chain, covers properties unasked"));
        }
        if !observe.is_empty() {
            self.refuse_hidden_states(observe)?;
        }
        let asked = Question::askable(&self.questions);
        let certificate = certify(&self.model, &asked, request, progress)?;
        let estimates = Question::spread(&self.questions, certificate.estimates.clone());
        let values = estimates.iter().map(|it| Ok(it.clone()?.learned));
        let mut outcomes = self.outcomes(&self.questions, values.collect());
        let mut undecided = Vec::new();
        for (outcome, estimate) in outcomes.iter_mut().zip(estimates) {
            let Ok(estimate) = estimate else { continue };
            outcome.interval = estimate.bounds.map(|it| it.map(Answer::Number));
            if estimate.is_undecided {
                undecided.push(outcome.question.text.clone());
            }
        }
        Ok(Certified {
            certificate,
            outcomes,
            undecided,
        })
    }

    fn refuse_hidden_states(&self, observe: &[String]) -> Result<()> {
        let model = &self.model;
        let outputs = Chosen::new(model, observe, &[])?
            .observation
            .outputs(model)?;
        let mut showing = FxHashMap::default();
        for (state, output) in model.transitions.states().zip(&outputs.of_state) {
            if let Some(earlier) = showing.insert(output, state) {
                let [earlier, state] = [earlier, state].map(|it| model.valuations.describe(it));
                let message = format!(
                    "there is no guarantee with hidden states: {earlier} and {state} look alike"
                );
                return Err(Error::new(message)
                    .help("leave out --observe, or use `tracemark run` for estimated intervals"));
            }
        }
        Ok(())
    }
}
