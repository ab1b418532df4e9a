//! The table of events needed of Bazille et al., with our counts beside theirs.
//!
//! The slides give only the sizes of their five systems, so ours merely have those sizes.

use itertools::iproduct;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use serde::Serialize;
use statrs::statistics::Statistics;

use super::conditioning::Conditioning;
use super::rule::Rule;
use super::sampler::{Sampler, support_of};
use super::{Mode, Request, certify};
use crate::diagnostic::{Result, Source};
use crate::explore::{ExploreOptions, explore};
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Initial, Label, Model};
use crate::progress::{Progress, Silent};
use crate::semantics::{Constants, System};
use crate::sparse::Matrix;
use crate::syntax::{Property, parse_expression, parse_program};

const EPSILON: f64 = 0.1;
const DELTA: f64 = 0.05;
const TIME_TO_FAILURE: &str = r#"P=? [ X (!"start" U "failed") ]"#;

/// The slides' mean events for each system: for time to failure, and for all of CTL.
const THEIRS: [(u64, u64); 5] = [
    (191, 1463),
    (991, 4159),
    (2753, 8404),
    (1386, 1_872_863),
    (18_335, 79_823),
];

/// The events that one rule needs on one system, with epsilon 0.1 and delta 0.05.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct SlidesRow {
    /// From 1 to 5.
    pub system: usize,
    /// Its states.
    pub states: usize,
    /// Its transitions.
    pub transitions: usize,
    /// Our rule.
    pub mode: Mode,
    /// The slides' mean for the same guarantee.
    pub theirs: u64,
    /// Our mean.
    pub ours: f64,
    /// Its relative standard deviation, where it was measured.
    pub deviation: Option<f64>,
    /// Whether ours is out of reach, and so computed from the formula, with Cond and the shares
    /// of the visits taken from a pilot sample.
    pub from_formula: bool,
}

/// The rows of all five systems under all four rules: means of 50 repetitions, or of 2 if `quick`.
pub fn slides_table(quick: bool, seed: u64, progress: &dyn Progress) -> Result<Vec<SlidesRow>> {
    let (repetitions, pilot) = if quick {
        (2, 1_000_000)
    } else {
        (50, 30_000_000)
    };
    let modes = [
        Mode::FailureOkamoto,
        Mode::Failure,
        Mode::CtlStated,
        Mode::Ctl,
    ];
    let expr = parse_expression(&Source::new("time to failure", TIME_TO_FAILURE))?;
    let properties = [Property { name: None, expr }];
    let models = (1..=THEIRS.len())
        .map(slides_system)
        .collect::<Result<Vec<_>>>()?;
    let cells: Vec<_> = iproduct!(0..models.len(), modes).collect();
    progress.stage("counting events", Some(cells.len() as u64));
    let row = |&(system, mode): &(usize, Mode)| {
        let model = &models[system];
        let (theirs, properties) = match mode {
            Mode::Ctl | Mode::CtlStated => (THEIRS[system].1, &[][..]),
            _ => (THEIRS[system].0, &properties[..]),
        };
        let events = |repetition: u32| {
            let seed = seed
                .wrapping_mul(repetitions.into())
                .wrapping_add(repetition.into());
            let request = Request {
                mode: Some(mode),
                seed,
                ..Request::new(EPSILON, DELTA)
            };
            Ok(certify(model, properties, &request, &Silent)?.events as f64)
        };
        let forecast = match mode {
            Mode::CtlStated => Some(stated_forecast(model, pilot, seed)?),
            _ => None,
        };
        let (ours, deviation) = match forecast {
            Some(forecast) if forecast > Request::MAX_EVENTS as f64 => (forecast, None),
            _ => {
                let counts: Vec<f64> = (0..repetitions)
                    .into_par_iter()
                    .map(events)
                    .collect::<Result<_>>()?;
                let mean = counts.iter().mean();
                (mean, Some(counts.std_dev() / mean))
            }
        };
        progress.advance(1);
        Ok(SlidesRow {
            system: system + 1,
            states: model.state_count(),
            transitions: model.transition_count(),
            mode,
            theirs,
            ours,
            deviation,
            from_formula: deviation.is_none(),
        })
    };
    cells.par_iter().map(row).collect()
}

/// The events that the stated rule would need, judging by the first `pilot` of them.
fn stated_forecast(truth: &Model, pilot: u64, seed: u64) -> Result<f64> {
    let support = support_of(truth);
    let mut sampler = Sampler::new(truth, &support, seed, u64::MAX);
    let mut rule = Conditioning::new(&support, EPSILON, DELTA);
    while sampler.sample.events < pilot && rule.round(&mut sampler).is_ok() {}
    Ok(rule.rounds_needed(&sampler.sample, 1.0)? * sampler.sample.events as f64)
}

/// Our chain of the size of the slides' system 1 to 5, with the labels `start` and `failed`.
///
/// # Panics
/// On any other number.
pub fn slides_system(number: usize) -> Result<Model> {
    let text = match number {
        1 => include_str!("../../prism-models/pac/system1.pm"),
        2 => include_str!("../../prism-models/pac/system2.pm"),
        3 => return Ok(complete(30)),
        4 => include_str!("../../prism-models/pac/system4.pm"),
        5 => return Ok(complete(200)),
        _ => panic!("the slides have five systems"),
    };
    let program = parse_program(&Source::new(format!("system{number}.pm"), text))?;
    explore(
        &System::new(&program, &Constants::default())?,
        &ExploreOptions::default(),
        &Silent,
    )
}

/// A chain with every transition, whose weights are uniform at random. The last state is a failure.
fn complete(states: usize) -> Model {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(states as u64);
    let rows = (0..states).map(|_| {
        let weights: Vec<f64> = (0..states).map(|_| 1.0 - rng.random::<f64>()).collect();
        let total: f64 = weights.iter().sum();
        [weights
            .into_iter()
            .map(move |weight| weight / total)
            .enumerate()]
    });
    let start = vec![StateId(0)];
    let mut model = Model::new(
        ModelKind::Dtmc,
        Matrix::from_rows(rows),
        Initial::States(start.clone()),
    );
    let failed = vec![StateId::new(states - 1)];
    for (name, states) in [("start", start), ("failed", failed)] {
        model.labels.insert(name.to_owned(), Label::States(states));
    }
    model
}
