//! A column with a vague name, such as `time`, that holds how long events took and not when they
//! happened. To sort by it would scramble the traces.

use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::Events;
use super::clock::Spelling;
use super::groups::Cases;
use crate::diagnostic::{Error, Result};
use crate::trace::dependence::{Fit, MOST_STEPS};
use crate::trace::reading::quoted;

impl Events<'_> {
    /// Refuses a log whose rows are in an order that means something, and whose times ignore it.
    pub(super) fn refuse_durations(&self, cases: &Cases) -> Result<()> {
        let Some(column) = &self.doubtful_time else {
            return Ok(());
        };
        if self.clock.spelling == Some(Spelling::Date) || self.clock.unix_unit().is_some() {
            return Ok(());
        }
        let mut room = MOST_STEPS;
        let first_cases = cases
            .iter()
            .filter(|events| events.len() > 1)
            .map_while(|events| {
                let events = &events[..events.len().min(room)];
                room -= events.len();
                (!events.is_empty()).then(|| events.to_vec())
            });
        let cases = first_cases.collect_vec();
        let are_durations = self.go_up_and_down(&cases)
            && !self.lie_far_apart(&cases)
            && (self.would_lose_their_frame(&cases) || self.have_order(cases));
        if !are_durations {
            return Ok(());
        }
        let column = quoted(column);
        let error = Error::new(format!(
            "the column {column} seems to hold durations: it goes up and down, though the rows \
             look to be in order"
        ))
        .help(
            "say --time none for the order of the file, or name the column of times with --time, \
             even if it is this one",
        );
        Err(self.error_at(self.cases.places[0], error))
    }

    /// Times mostly rise within a case, or mostly fall where the newest event comes first.
    fn go_up_and_down(&self, cases: &[Vec<u32>]) -> bool {
        let gaps = || {
            cases
                .iter()
                .flat_map(|events| self.delays(events))
                .flatten()
        };
        let ups = gaps().filter(|&gap| gap > 0.0).count();
        let downs = gaps().filter(|&gap| gap < 0.0).count();
        ups.min(downs) * 8 > ups + downs
    }

    /// On a common clock, cases begin much further apart than they last. Durations never do.
    fn lie_far_apart(&self, cases: &[Vec<u32>]) -> bool {
        let range = |events: &Vec<u32>| {
            let stamps = events.iter().filter_map(|&event| self.clock.get(event));
            stamps.minmax().into_option()
        };
        let ranges = cases.iter().filter_map(range).collect_vec();
        let Some(earliest) = ranges.iter().map(|range| range.0).min_by_key(|at| at.key()) else {
            return false;
        };
        let median = |mut values: Vec<f64>| {
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        let waits = ranges.iter().map(|range| range.0.since(earliest));
        let spans = ranges.iter().map(|&(low, high)| high.since(low));
        median(waits.collect()) > 3.0 * median(spans.collect())
    }

    /// Whether all cases begin alike and end alike, and sorting would change that. This shows in
    /// logs that are too small for [`Self::have_order`].
    fn would_lose_their_frame(&self, cases: &[Vec<u32>]) -> bool {
        let frame = |events: [u32; 2]| events.map(|event| self.activities[event as usize]);
        let listed = |events: &Vec<u32>| frame([events[0], events[events.len() - 1]]);
        let sorted = |events: &Vec<u32>| {
            let extremes = events.iter().minmax_by_key(|&&event| self.clock.get(event));
            extremes
                .into_option()
                .map(|(&first, &last)| frame([first, last]))
        };
        cases.len() > 1
            && cases.iter().map(listed).all_equal()
            && cases
                .iter()
                .any(|events| sorted(events) != Some(listed(events)))
    }

    /// Whether an activity predicts the next clearly better than it does after a shuffle.
    fn have_order(&self, mut cases: Vec<Vec<u32>>) -> bool {
        let fit = |cases: &[Vec<u32>]| {
            Fit::of(cases.iter().flat_map(|events| {
                let activities = events.iter().map(|&at| Some(self.activities[at as usize]));
                // `None` is the start and the end.
                [None]
                    .into_iter()
                    .chain(activities)
                    .chain([None])
                    .tuple_windows()
            }))
        };
        let as_listed = fit(&cases);
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        cases
            .iter_mut()
            .for_each(|events| events.shuffle(&mut random));
        let shuffled = fit(&cases);
        // Two shuffles differ with a variance of about the number of pairs (Wilks, 1938).
        as_listed.log_likelihood - shuffled.log_likelihood > 3.0 * (shuffled.pairs as f64).sqrt()
    }
}
