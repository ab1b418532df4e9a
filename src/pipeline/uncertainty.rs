//! Intervals for the outcomes on a learned model, and advice on the widest.

use itertools::Itertools;

use super::Outcome;
use crate::diagnostic::Result;
use crate::evaluate::{Advice, advise, intervals};
use crate::model::Model;
use crate::progress::Progress;

/// Gives each outcome on `model` that has a value its 95% interval, if the model has counts.
///
/// `rivals` gives the models of [`crate::evaluate::rivals`], or none if the traces are gone.
pub(crate) fn add_intervals<R: AsRef<[Model]>>(
    outcomes: &mut [Outcome],
    model: &Model,
    rivals: impl FnOnce() -> Result<R>,
    seed: u64,
    progress: &dyn Progress,
) -> Result<()> {
    let answered = outcomes.iter_mut().filter_map(|outcome| {
        let asked = outcome
            .question
            .property
            .clone()
            .ok()
            .zip(outcome.value.clone().ok())?;
        Some((&mut outcome.interval, asked))
    });
    let (slots, asked): (Vec<_>, Vec<_>) = answered.unzip();
    if !asked.is_empty() {
        progress.stage("learning from each half", None);
        let found = intervals(model, rivals()?.as_ref(), &asked, seed, progress);
        slots
            .into_iter()
            .zip_eq(found)
            .for_each(|(slot, interval)| *slot = interval);
    }
    Ok(())
}

/// The outcome with the widest interval, and where more data would narrow it.
///
/// The width of a value above 1 is taken relative to the value.
pub(crate) fn advise_on_widest<'a>(
    outcomes: &'a [Outcome],
    model: &Model,
) -> Option<(&'a Outcome, Vec<Advice>)> {
    let width = |outcome: &'a Outcome| {
        let (low, high) = (
            outcome.interval?.low.ends()?.0,
            outcome.interval?.high.ends()?.1,
        );
        Some((outcome, (high - low) / high.abs().max(1.0))).filter(|(_, width)| width.is_finite())
    };
    let (widest, _) = outcomes
        .iter()
        .filter_map(width)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let advice = advise(model, widest.question.property.as_ref().ok()?);
    (!advice.is_empty()).then_some((widest, advice))
}
