//! How long traces are.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::dynamics::Dynamics;
use super::survey::{TRIAL_STEPS, TRIALS, trial_run};
use super::walker::Walker;
use crate::diagnostic::Result;

/// A run that is still going after this many symbols does not end by itself.
const ENDLESS: u64 = 20_000;
/// The mean length of cut traces is at least this.
const LEAST_MEAN_STEPS: usize = 20;
/// A trace gets around the system if it can reach the states that have this share of the visits.
const VISITS_REACHED: f64 = 0.95;

/// When a trace is cut. It also ends on entering a state that it cannot leave.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Length {
    /// The chance of a cut after each step.
    pub stop: f64,
    /// The most symbols in a trace.
    pub limit: u64,
}

impl Length {
    /// A cut with this chance after each step, and no other.
    pub fn geometric(stop: f64) -> Self {
        Self {
            stop,
            limit: u64::MAX,
        }
    }

    /// The symbols before the cut, from a uniform number in [0, 1).
    pub(super) fn draw(&self, uniform: f64) -> u64 {
        if self.stop == 0.0 {
            return self.limit;
        }
        let steps_survived = (1.0 - uniform).ln() / (-self.stop).ln_1p();
        (steps_survived as u64).saturating_add(2).min(self.limit)
    }
}

/// Runs that end by themselves are not cut; others are, late enough to get around the system.
pub(super) fn suitable(dynamics: &dyn Dynamics) -> Result<Length> {
    let mut walker = Walker::new(dynamics);
    let mut longest = 0;
    for number in 0..TRIALS {
        let mut symbols = 0;
        if !trial_run(&mut walker, number, ENDLESS, |_| symbols += 1)? {
            return Ok(Length::geometric(1.0 / steps_around(&mut walker)? as f64));
        }
        longest = symbols.max(longest);
    }
    // The limit is for a rare run that never ends, which would use up the whole sample.
    Ok(Length {
        stop: 0.0,
        limit: (20 * longest).max(ENDLESS),
    })
}

fn steps_around(walker: &mut Walker<'_>) -> Result<usize> {
    let mut earliest_and_visits = FxHashMap::<u64, (usize, usize)>::default();
    for number in 0..TRIALS {
        let mut step = 0;
        trial_run(walker, number, TRIAL_STEPS, |state| {
            let hash = FxBuildHasher.hash_one(state);
            let (earliest, visits) = earliest_and_visits.entry(hash).or_insert((step, 0));
            *earliest = step.min(*earliest);
            *visits += 1;
            step += 1;
        })?;
    }
    let mut states: Vec<_> = earliest_and_visits.into_values().collect();
    states.sort_unstable();
    let all_visits: usize = states.iter().map(|&(_, visits)| visits).sum();
    let mut reached = 0;
    let around = states.iter().find_map(|&(earliest, visits)| {
        reached += visits;
        (reached as f64 >= VISITS_REACHED * all_visits as f64).then_some(earliest)
    });
    Ok(round_up(around.unwrap_or_default().max(LEAST_MEAN_STEPS)))
}

/// The next of 1, 2, 5, 10, 20, ..., so that the chance is short enough to type.
fn round_up(number: usize) -> usize {
    let decade = 10_usize.pow(number.ilog10());
    [1, 2, 5, 10]
        .into_iter()
        .map(|factor| factor * decade)
        .find(|&round| round >= number)
        .unwrap_or(number)
}
