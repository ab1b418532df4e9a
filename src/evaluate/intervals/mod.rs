//! Estimated 95% intervals around the values of a learned model. `docs/intervals.md` has the method.
//!
//! Three things widen an interval: how a value moves among models that the counts allow just as
//! well ([`redraw`]), how it moves when the structure is learned again from half of the traces
//! ([`rivals`]), and what could have gone unseen in a sample of this size ([`extent`]).

mod advice;
mod extent;
mod redraw;
mod rivals;

use itertools::Itertools;
use rayon::prelude::*;
use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::statistics::Statistics;

pub use advice::{Advice, advise};
pub use rivals::rivals;

use self::extent::Extent;
use self::redraw::Redrawer;
use crate::check::{Answer, check};
use crate::diagnostic::Result;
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

/// The ends of an interval: numbers, or for a Boolean property whether it surely and possibly holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: Answer,
    /// The upper end.
    pub high: Answer,
}

/// An interval for each property, around its value on `model`. None where the model has no counts.
///
/// `rivals` are the same system, learned from parts of the sample: see [`rivals`].
pub fn intervals(
    model: &Model,
    rivals: &[Model],
    asked: &[(Property, Answer)],
    seed: u64,
    progress: &dyn Progress,
) -> Vec<Option<Interval>> {
    let Some(redrawer) = Redrawer::new(model).filter(|_| !asked.is_empty()) else {
        return vec![None; asked.len()];
    };
    let properties = asked
        .iter()
        .map(|(property, _)| property.clone())
        .collect_vec();
    let extents = properties
        .iter()
        .map(|property| Extent::new(&redrawer, property))
        .collect_vec();
    let affordable = extent::affordable_checks(&redrawer, &extents);
    let draws = affordable.clamp(*DRAWS.start(), *DRAWS.end());
    progress.stage("estimating intervals", Some((draws + rivals.len()) as u64));
    let answers = |number: usize| {
        let answers = match number.checked_sub(draws) {
            Some(rival) => check(&rivals[rival], &properties, &Silent),
            None => check(
                &redrawer.draw(seed.rotate_left(32) ^ number as u64),
                &properties,
                &Silent,
            ),
        };
        progress.advance(1);
        answers
    };
    let all: Vec<Vec<Result<Answer>>> = (0..draws + rivals.len())
        .into_par_iter()
        .with_max_len(1)
        .map(answers)
        .collect();
    let (of_draws, of_rivals) = all.split_at(draws);
    let interval = |(position, (&(_, value), extent)): (usize, (&(Property, Answer), &Extent))| {
        let column = |models: &[Vec<Result<Answer>>]| {
            models
                .iter()
                .filter_map(|answers| answers[position].as_ref().ok().copied())
                .collect_vec()
        };
        let draws = column(of_draws);
        (draws.len() > 1).then(|| around(value, &draws, &column(of_rivals), extent))
    };
    asked
        .iter()
        .zip(&extents)
        .enumerate()
        .map(interval)
        .collect()
}

fn around(value: Answer, draws: &[Answer], rivals: &[Answer], extent: &Extent) -> Interval {
    if let Answer::Bool(holds) = value {
        let dissent =
            |others: &[Answer]| others.iter().filter(|&&other| other != value).count() as f64;
        let is_sure = dissent(draws) <= TAIL * draws.len() as f64
            && dissent(rivals) == 0.0
            && !extent.rests_on_the_unseen;
        return Interval {
            low: Answer::Bool(holds && is_sure),
            high: Answer::Bool(holds || !is_sure),
        };
    }
    let ends = |end: fn((f64, f64)) -> f64| {
        let numbers = |answers: &[Answer]| {
            answers
                .iter()
                .filter_map(|answer| answer.ends().map(end))
                .collect_vec()
        };
        around_number(
            numbers(&[value])[0],
            &numbers(draws),
            &numbers(rivals),
            extent,
        )
    };
    let (low, high) = (ends(|range| range.0).0, ends(|range| range.1).1);
    Interval {
        low: Answer::Number(low),
        high: Answer::Number(high),
    }
}

fn around_number(value: f64, draws: &[f64], rivals: &[f64], extent: &Extent) -> (f64, f64) {
    let sorted = draws
        .iter()
        .copied()
        .sorted_by(f64::total_cmp)
        .collect_vec();
    let outside = (TAIL * sorted.len() as f64) as usize;
    let (least, most) = (
        sorted[outside].min(value),
        sorted[sorted.len() - 1 - outside].max(value),
    );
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
        return extent.allow_for_the_unseen(value, least, most);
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
    let low = scale.back(centre - margin - bias.max(0.0)).min(least);
    let high = scale.back(centre + margin - bias.min(0.0)).max(most);
    extent.allow_for_the_unseen(value, low, high)
}
