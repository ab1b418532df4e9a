//! Runs the stopping rule of a mode, and collects what it proves.

use super::claim::Number;
use super::conditioning::Conditioning;
use super::failure::{Failure, Runs};
use super::intervals::{IntervalModel, Intervals, filtered};
use super::rule::sample_until;
use super::sampler::{Sample, Sampler};
use super::visits::Visits;
use super::{Mode, Request};
use crate::diagnostic::Result;
use crate::interval::Interval;
use crate::progress::Progress;

/// What a rule leaves, besides the counts.
pub(super) struct Findings {
    pub smoothing: f64,
    pub intervals: Option<IntervalModel>,
    /// For each number: its bounds, or why it was given up.
    pub numbers: Vec<Result<Bounded>>,
}

pub(super) struct Bounded {
    pub bounds: Interval,
    /// The learned value, if it comes from runs of its own and not from the model.
    pub share: Option<f64>,
}

impl From<Interval> for Bounded {
    fn from(bounds: Interval) -> Self {
        Self {
            bounds,
            share: None,
        }
    }
}

impl Findings {
    /// Samples until the guarantee of `mode` holds for the numbers.
    pub fn of(
        mode: Mode,
        numbers: &[&Number],
        sampler: &mut Sampler,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (support, &Request { epsilon, delta, .. }) = (sampler.sample.support, request);
        match mode {
            Mode::Failure => Self::of_races(Runs::Sequential, numbers, sampler, request, progress),
            Mode::FailureOkamoto => {
                Self::of_races(Runs::Okamoto, numbers, sampler, request, progress)
            }
            Mode::Ctl => {
                let mut rule = Visits::new(support, epsilon, delta)?;
                sample_until(&mut rule, sampler, request, progress)?;
                Self::within(epsilon, numbers, &sampler.sample, rule.smoothing)
            }
            Mode::CtlStated => {
                let mut rule = Conditioning::new(support, epsilon, delta);
                sample_until(&mut rule, sampler, request, progress)?;
                Self::within(epsilon, numbers, &sampler.sample, rule.smoothing)
            }
            Mode::Intervals => {
                let mut rule = Intervals::new(support, numbers, request)?;
                sample_until(&mut rule, sampler, request, progress)?;
                Ok(Self {
                    smoothing: rule.smoothing,
                    intervals: rule.model,
                    numbers: rule.bounds.into_iter().map(|it| Ok(it?.into())).collect(),
                })
            }
        }
    }

    /// Each number gets runs of its own, and an equal share of delta.
    fn of_races(
        runs: Runs,
        numbers: &[&Number],
        sampler: &mut Sampler,
        request: &Request,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (support, delta) = (sampler.sample.support, request.delta / numbers.len() as f64);
        let mut bounded = Vec::new();
        for number in numbers {
            let race = number.race(support).expect("the mode covers it");
            let mut rule = Failure::new(support, &race, runs, request.epsilon, delta);
            sample_until(&mut rule, sampler, request, progress)?;
            bounded.push(Ok(Bounded {
                bounds: Interval::around(rule.share(), request.epsilon),
                share: Some(rule.share()),
            }));
        }
        Ok(Self {
            smoothing: 0.0,
            intervals: None,
            numbers: bounded,
        })
    }

    /// Every value of the smoothed model is within `epsilon` of the truth.
    fn within(epsilon: f64, numbers: &[&Number], sample: &Sample, smoothing: f64) -> Result<Self> {
        let (model, mut bounded) = (sample.model(smoothing), Vec::new());
        for number in numbers {
            let values = number.values(&model)?;
            let around = Vec::from_iter(values.iter().map(|&it| Interval::around(it, epsilon)));
            bounded.push(Ok(filtered(None, &values, &around).0.into()));
        }
        Ok(Self {
            smoothing,
            intervals: None,
            numbers: bounded,
        })
    }
}
