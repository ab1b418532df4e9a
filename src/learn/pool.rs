//! Sharper probabilities, where a system uses the same few values in many places.
//!
//! This is empirical Bayes. All values are taken as draws from a smooth density plus some *constants*,
//! and each is replaced by its posterior mean. A constant needs clear evidence, and without any,
//! every value stays the plain frequency. What was never seen stays at zero.
//!
//! Rates are not pooled. Only the transitions that were seen would move, and with no row sum to
//! hold them, a seldom visited state would get too high an exit rate.

use std::f64::consts::PI;

use itertools::Itertools;

/// The smooth density is a mixture of so many bumps.
const BUMPS: usize = 10;
/// Constants are fitted to so many of the most precise values.
const FITTED: usize = 1000;
/// So many of those are tried as a constant, and so many constants are kept.
const TRIED: usize = 150;
const MOST_CONSTANTS: usize = 48;
/// The nats that all constants together must gain, after each has paid for its position and weight.
const CONVINCING: f64 = 8.0;

/// A probability, as `count / exposure`.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    pub count: f64,
    pub exposure: f64,
    /// How much of it is news: the n probabilities of a row make n - 1 free choices.
    pub freedom: f64,
}

/// A scale on which the error of a frequency is about normal, and independent of its value.
fn position(probability: f64) -> f64 {
    2.0 * probability.min(1.0).sqrt().asin()
}

impl Reading {
    fn point(self) -> Point {
        Point {
            reading: self,
            position: position(self.count / self.exposure),
            variance: self.exposure.recip(),
        }
    }
}

#[derive(Clone, Copy)]
struct Point {
    reading: Reading,
    position: f64,
    variance: f64,
}

#[derive(Clone, Copy)]
struct Component {
    weight: f64,
    position: f64,
    variance: f64,
    /// The value of a constant.
    value: Option<f64>,
}

impl Component {
    fn density(&self, point: &Point) -> f64 {
        let variance = self.variance + point.variance;
        let exponent = (point.position - self.position).powi(2) / (2.0 * variance);
        if exponent > 20.0 {
            0.0
        } else {
            self.weight * (-exponent).exp() / (2.0 * PI * variance).sqrt()
        }
    }

    /// One step of EM, given each point's density under the whole mixture.
    fn refit(&mut self, points: &[Point], density: impl Fn(usize, f64) -> f64) {
        let (mut claimed, mut all, mut count, mut exposure) = (0.0, 0.0, 0.0, 0.0);
        for (index, point) in points.iter().enumerate() {
            let own = self.density(point);
            all += point.reading.freedom;
            if own > 0.0 {
                let claim = point.reading.freedom * own / density(index, own);
                claimed += claim;
                count += claim * point.reading.count;
                exposure += claim * point.reading.exposure;
            }
        }
        if self.value.is_none() {
            // Rare values keep some smooth density to fall back on.
            claimed += 0.2;
        } else if exposure > 0.0 {
            self.value = Some(count / exposure);
            self.position = position(count / exposure);
        }
        self.weight = claimed / (all + 0.2 * BUMPS as f64);
    }
}

/// The posterior mean of each reading, if there is evidence for any constants.
pub(super) fn pool(readings: &[Reading]) -> Option<Vec<f64>> {
    let mut precise: Vec<_> = readings.iter().map(|&reading| reading.point()).collect();
    precise.sort_by(|a, b| a.variance.total_cmp(&b.variance));
    precise.truncate(FITTED);
    let (low, high) = precise
        .iter()
        .map(|point| point.position)
        .minmax()
        .into_option()?;
    let spacing = (high - low).max(1.0) / (BUMPS - 1) as f64;
    let bump = |at| Component {
        weight: 1.0 / BUMPS as f64,
        position: low + at as f64 * spacing,
        variance: (0.7 * spacing).powi(2),
        value: None,
    };
    let mut mixture: Vec<_> = (0..BUMPS).map(bump).collect();
    let mut densities = refit(&mut mixture, &precise, 4);

    let mut evidence = 0.0;
    let mut tried: Vec<f64> = Vec::new();
    for point in &precise {
        if tried.len() == TRIED || mixture.len() == BUMPS + MOST_CONSTANTS {
            break;
        }
        if tried
            .iter()
            .any(|position| (position - point.position).powi(2) < point.variance)
        {
            continue;
        }
        tried.push(point.position);
        let (constant, gain) = try_constant(point, &precise, &densities, spacing);
        if gain > 0.0 {
            evidence += gain;
            mixture
                .iter_mut()
                .for_each(|component| component.weight *= 1.0 - constant.weight);
            mixture.push(constant);
            densities = refit(&mut mixture, &precise, 1);
        }
    }
    if evidence < CONVINCING {
        return None;
    }
    refit(&mut mixture, &precise, 8);

    let mean = |&reading: &Reading| {
        let (point, plain) = (reading.point(), reading.count / reading.exposure);
        let (mut sum, mut shift) = (f64::MIN_POSITIVE, 0.0);
        for component in &mixture {
            let density = component.density(&point);
            sum += density;
            shift += density * component.value.map_or(0.0, |value| value - plain);
        }
        plain + shift / sum
    };
    Some(readings.iter().map(mean).collect())
}

/// Some steps of EM. Returns the density at each point.
fn refit(mixture: &mut [Component], points: &[Point], steps: usize) -> Vec<f64> {
    let densities = |mixture: &[Component]| -> Vec<f64> {
        let at = |point| {
            mixture
                .iter()
                .map(|component| component.density(point))
                .sum::<f64>()
        };
        points
            .iter()
            .map(|point| at(point).max(f64::MIN_POSITIVE))
            .collect()
    };
    for _ in 0..steps {
        let densities = densities(mixture);
        for component in mixture.iter_mut() {
            component.refit(points, |index, _| densities[index]);
        }
    }
    densities(mixture)
}

/// Fits one more constant near a point. Returns it with the log Bayes factor in its favour.
fn try_constant(at: &Point, points: &[Point], densities: &[f64], spacing: f64) -> (Component, f64) {
    let value = Some(at.reading.count / at.reading.exposure);
    let mut constant = Component {
        weight: 0.05,
        position: at.position,
        variance: 0.0,
        value,
    };
    for _ in 0..4 {
        let rest = 1.0 - constant.weight;
        constant.refit(points, |index, own| rest * densities[index] + own);
    }
    let ratio = |point, density: f64| 1.0 - constant.weight + constant.density(point) / density;
    let gain: f64 = points
        .iter()
        .zip(densities)
        .map(|(point, &density)| point.reading.freedom * ratio(point, density).ln())
        .sum();
    let price = 1.0 + (1.0 + spacing / at.variance.sqrt()).ln();
    (constant, gain - price)
}
