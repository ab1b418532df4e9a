//! Estimated 95% intervals around the values of a learned model. `docs/intervals.md` has the method.
//!
//! Three things widen an interval: how a value moves among models that the counts allow just as
//! well ([`redraw`]), how it moves when the structure is learned again from half of the traces
//! ([`rivals`]), and what could have gone unseen in a sample of this size ([`extent`]).

mod advice;
mod extent;
mod redraw;
mod rivals;
mod tally;
mod threshold;

use itertools::Itertools;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

pub use advice::{Advice, advise};
pub use rivals::rivals;

use self::extent::Extent;
use self::redraw::Redrawer;
use self::tally::Tally;
use self::threshold::Threshold;
use crate::check::{Answer, check};
use crate::diagnostic::Result;
use crate::interval::Interval;
use crate::model::Model;
use crate::progress::{Progress, Silent};
use crate::syntax::Property;

/// The number of models that are drawn lies between these, as the cost of checking one allows.
const DRAWS: std::ops::RangeInclusive<usize> = 4..=64;
/// The share of the draws that may lie beyond each end.
const TAIL: f64 = 0.025;
/// Half-samples have more structural error than the whole, but they share some of it.
const STRUCTURE_FACTOR: f64 = 2.0;

/// The bias of an optimum, as a multiple of the shift that the draws show. It is 2.4 on average
/// among equal choices; this much covers the truth 95% of the time among ten.
const BIAS_FACTOR: f64 = 3.5;

/// An interval for each property, around its value on `model`. None where the model has no counts.
///
/// The ends are numbers or, for a Boolean property, whether it surely and whether it possibly holds.
/// `rivals` are the same system, learned from parts of the sample: see [`rivals`].
pub fn intervals(
    model: &Model,
    rivals: &[Model],
    asked: &[(Property, Answer)],
    seed: u64,
    progress: &dyn Progress,
) -> Vec<Option<Interval<Answer>>> {
    let Some(tally) = Tally::new(model).filter(|_| !asked.is_empty()) else {
        return vec![None; asked.len()];
    };
    let measured = |asked: &(Property, Answer)| match Threshold::split(model, asked) {
        Some((number, threshold)) => (number, Some(threshold)),
        None => (asked.clone(), None),
    };
    let ((properties, values), thresholds): ((Vec<_>, Vec<_>), Vec<_>) =
        asked.iter().map(measured).unzip();
    let extents = properties
        .iter()
        .map(|property| Extent::new(&tally, property))
        .collect_vec();
    let draws = extent::affordable_checks(&tally, &extents).clamp(*DRAWS.start(), *DRAWS.end());

    progress.stage("estimating intervals", Some((draws + rivals.len()) as u64));
    let redrawer = Redrawer::new(&tally);
    let answers = |number: usize| {
        let model = match number.checked_sub(draws) {
            Some(rival) => &rivals[rival],
            None => &redrawer.draw(seed.rotate_left(32) ^ number as u64),
        };
        let answers = check(model, &properties, &Silent);
        progress.advance(1);
        answers
    };
    let all: Vec<Vec<Result<Answer>>> = (0..draws + rivals.len())
        .into_par_iter()
        .with_max_len(1)
        .map(answers)
        .collect();

    let (of_draws, of_rivals) = all.split_at(draws);
    let interval = |at: usize| {
        let column = |models: &[Vec<Result<Answer>>]| {
            let answers = models.iter().flat_map(|answers| &answers[at]);
            answers.copied().collect_vec()
        };
        let (draws, rivals) = (column(of_draws), column(of_rivals));
        let threshold = thresholds[at].as_ref();
        (draws.len() > 1).then(|| around(values[at], &draws, &rivals, &extents[at], threshold))
    };
    (0..asked.len()).map(interval).collect()
}

fn around(
    value: Answer,
    draws: &[Answer],
    rivals: &[Answer],
    extent: &Extent,
    threshold: Option<&Threshold>,
) -> Interval<Answer> {
    let Some(range) = value.ends() else {
        let dissent = |others: &[Answer]| others.iter().filter(|&&other| other != value).count();
        let is_sure = dissent(draws) as f64 <= TAIL * draws.len() as f64
            && dissent(rivals) == 0
            && !extent.rests_on_the_unseen;
        return Interval {
            low: if is_sure { value } else { Answer::Bool(false) },
            high: if is_sure { value } else { Answer::Bool(true) },
        };
    };
    let around_end = |end: fn((f64, f64)) -> f64| {
        let numbers = |answers: &[Answer]| {
            let ranges = answers.iter().filter_map(|answer| answer.ends());
            ranges.map(end).collect_vec()
        };
        around_number(end(range), &numbers(draws), &numbers(rivals), extent)
    };
    let number = Interval {
        low: around_end(|range| range.0).low,
        high: around_end(|range| range.1).high,
    };
    match threshold {
        Some(threshold) => threshold.verdict(number).map(Answer::Bool),
        None => number.map(Answer::Number),
    }
}

fn around_number(value: f64, draws: &[f64], rivals: &[f64], extent: &Extent) -> Interval {
    let sorted = draws
        .iter()
        .copied()
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let outside = (TAIL * sorted.len() as f64) as usize;
    let central = Interval {
        low: sorted[outside].min(value),
        high: sorted[sorted.len() - 1 - outside].max(value),
    };
    let scale = extent.scale;
    let finite = |numbers: &[f64]| {
        numbers
            .iter()
            .filter(|it| it.is_finite())
            .map(|&it| scale.forward(it))
            .collect_vec()
    };
    let (draws, rivals, centre) = (finite(draws), finite(rivals), scale.forward(value));
    if !value.is_finite() || draws.len() < 2 {
        return extent.allow_for_the_unseen(value, central);
    }

    // A maximum over noisy rows rises with the noise, and a minimum falls. The draws add as much
    // noise again, so their shift points away from the truth.
    let bias = (BIAS_FACTOR * ((&draws).mean() - centre)).clamp(extent.bias.0, extent.bias.1);
    // The sampling noise of two halves cancels in their mean, which leaves what the learner adds.
    let structure = if rivals.is_empty() {
        0.0
    } else {
        STRUCTURE_FACTOR * ((&rivals).mean() - centre)
    };
    let quantile = StudentsT::new(0.0, 1.0, (draws.len() - 1) as f64)
        .map_or(f64::NAN, |t| t.inverse_cdf(1.0 - TAIL));
    let margin = (quantile * (&draws).std_dev()).hypot(structure);
    let low = scale.back(centre - margin - bias.max(0.0));
    let high = scale.back(centre + margin - bias.min(0.0));
    extent.allow_for_the_unseen(value, central.reaching(low, high))
}
