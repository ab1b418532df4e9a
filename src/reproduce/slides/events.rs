//! The events that each stopping rule needs on each system.

use itertools::iproduct;
use rayon::prelude::*;

use super::slides_system;
use crate::diagnostic::Result;
use crate::model::Model;
use crate::pac::{Mode, Request, certify, stated_forecast};
use crate::pipeline::properties;
use crate::progress::{Progress, Silent};
use crate::study::Spread;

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
pub(super) struct Events {
    /// From 1 to 5.
    pub system: usize,
    pub states: usize,
    pub transitions: usize,
    pub mode: Mode,
    /// The slides' mean for the same guarantee.
    pub theirs: u64,
    /// Our mean.
    pub ours: f64,
    /// Its relative standard deviation. There is none where the count is out of reach, and so comes
    /// from the formula.
    pub deviation: Option<f64>,
}

/// All five systems under all four rules: means of 50 repetitions, or of 2 if `quick`.
pub(super) fn count_events(quick: bool, seed: u64, progress: &dyn Progress) -> Result<Vec<Events>> {
    let models: Vec<Model> = (1..=THEIRS.len())
        .map(slides_system)
        .collect::<Result<_>>()?;
    let modes = [
        Mode::FailureOkamoto,
        Mode::Failure,
        Mode::CtlStated,
        Mode::Ctl,
    ];
    let cells: Vec<_> = iproduct!(0..models.len(), modes).collect();
    progress.stage("counting events", Some(cells.len() as u64));
    let row = |&(system, mode): &(usize, Mode)| {
        let (model, (for_failure, for_ctl)) = (&models[system], THEIRS[system]);
        let request = Request {
            mode: Some(mode),
            seed,
            ..Request::new(EPSILON, DELTA)
        };
        let (ours, deviation) = mean_events(model, request, quick)?;
        progress.advance(1);
        Ok(Events {
            system: system + 1,
            states: model.state_count(),
            transitions: model.transition_count(),
            mode,
            theirs: if mode.is_ctl() { for_ctl } else { for_failure },
            ours,
            deviation,
        })
    };
    cells.par_iter().map(row).collect()
}

/// The mean of the events that a request takes and, if they were sampled, their relative deviation.
fn mean_events(model: &Model, request: Request, quick: bool) -> Result<(f64, Option<f64>)> {
    let (repetitions, pilot) = if quick {
        (2, 1_000_000)
    } else {
        (50, 30_000_000)
    };
    if request.mode == Some(Mode::CtlStated) {
        let forecast = stated_forecast(model, &request, pilot)?;
        if forecast > request.max_events as f64 {
            return Ok((forecast, None));
        }
    }
    let asked = match request.mode.is_some_and(Mode::is_ctl) {
        true => Vec::new(),
        false => properties(model, TIME_TO_FAILURE)?,
    };
    let events = |repetition| {
        let seed = request
            .seed
            .wrapping_mul(repetitions)
            .wrapping_add(repetition);
        let certificate = certify(model, &asked, &Request { seed, ..request }, &Silent)?;
        Ok(certificate.events as f64)
    };
    let counts: Result<Vec<f64>> = (0..repetitions).into_par_iter().map(events).collect();
    let Spread {
        mean, deviation, ..
    } = Spread::from_iter(counts?);
    Ok((mean, Some(deviation / mean)))
}
