//! The loop that all modes share: sample, look, and stop or go on.

use std::ops::RangeInclusive;

use super::Request;
use super::sampler::{Endless, Sample, Sampler};
use crate::diagnostic::{Error, Result};
use crate::progress::Progress;

/// The rounds between two reports of progress.
const ROUNDS_A_REPORT: u64 = 256;

/// How to sample and when to stop. Its proof holds whenever, and however often, it looks.
pub(super) trait Rule {
    /// The factor by which the sample grows between two looks. Dear looks want large steps.
    const GROWTH: RangeInclusive<f64> = 1.02..=4.0;

    /// No fewer events than this will do, whatever the probabilities are.
    fn fewest_events(&self) -> f64;

    /// Samples one run from each initial state.
    fn round(&mut self, sampler: &mut Sampler) -> Result<(), Endless>;

    /// At most `rounds` if the guarantee holds now, and else a forecast, which may be infinite.
    fn rounds_needed(&mut self, sample: &Sample, rounds: f64) -> Result<f64>;
}

/// Samples until `rule` is met, unless that takes more events than `request` allows.
pub(super) fn sample_until<R: Rule>(
    rule: &mut R,
    sampler: &mut Sampler,
    request: &Request,
    progress: &dyn Progress,
) -> Result<()> {
    let limit = request.max_events;
    let fewest = rule.fewest_events();
    if fewest > limit as f64 {
        let reason = format!("needs at least {:.1e} events", fewest.min(f64::MAX));
        return Err(out_of_reach(&reason, limit));
    }
    progress.stage("sampling", None);
    let (mut rounds, mut next_look, mut reported) = (0, 1, sampler.sample.events);
    loop {
        while rounds < next_look && sampler.sample.events < limit {
            rule.round(sampler).map_err(|Endless| {
                let reason = format!("has a run of over {} events", request.pilot_events());
                out_of_reach(&reason, limit)
            })?;
            rounds += 1;
            if rounds % ROUNDS_A_REPORT == 0 {
                progress.advance(sampler.sample.events - reported);
                reported = sampler.sample.events;
            }
        }
        let (done, events) = (rounds as f64, sampler.sample.events);
        let needed = rule.rounds_needed(&sampler.sample, done)?;
        if needed <= done {
            return Ok(());
        }
        within_reach(needed / done, events, request)?;
        let grown = needed.clamp(done * R::GROWTH.start(), done * R::GROWTH.end());
        next_look = grown.ceil() as u64;
    }
}

/// Fails if the sample is to grow by a `factor` that takes it past the limit, and is large enough
/// for that forecast to be believed.
pub(super) fn within_reach(factor: f64, events: u64, request: &Request) -> Result<()> {
    let forecast = factor * events as f64;
    if factor <= 1.0 || events < request.pilot_events() || forecast <= request.max_events as f64 {
        return Ok(());
    }
    let reason = match forecast.is_finite() {
        true => format!("needs about {forecast:.1e} events, judging by the first {events}"),
        false => format!("still has no finite bound after {events} events"),
    };
    Err(out_of_reach(&reason, request.max_events))
}

fn out_of_reach(reason: &str, limit: u64) -> Error {
    Error::new(format!(
        "the guarantee is out of reach: it {reason}, and the limit is {limit:.1e}"
    ))
    .help("give a larger --epsilon or --max-events, or another --mode")
}
