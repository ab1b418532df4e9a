//! Putting the events of each case in the order of their times.

use itertools::Itertools;

use super::Events;
use super::clock::Spelling;
use super::groups::Cases;
use crate::diagnostic::{Error, Result, counted};
use crate::ids::ModelKind;
use crate::trace::sample::Sample;

impl Events<'_> {
    pub(super) fn delays(&self, events: &[u32]) -> impl Iterator<Item = Option<f64>> {
        events
            .array_windows()
            .map(|&[from, to]| Some(self.clock.get(to)?.since(self.clock.get(from)?)))
    }

    /// A stable sort of each case whose events all have a time. Gives how many it changed.
    pub(super) fn sort_by_time(&self, cases: &mut Cases) -> usize {
        if self.clock.spelling.is_none() {
            return 0;
        }
        let (mut changed, mut keyed) = (0, Vec::new());
        let key = |&event: &u32| Some((self.clock.get(event)?.key(), event));
        cases.for_each_mut(|events| {
            if events.is_sorted_by_key(key) {
                return;
            }
            keyed.clear();
            keyed.extend(events.iter().map_while(key));
            if keyed.len() == events.len() {
                keyed.sort_unstable();
                events
                    .iter_mut()
                    .set_from(keyed.iter().map(|&(_, event)| event));
                changed += 1;
            }
        });
        changed
    }

    pub(super) fn check_times(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        const HALF_A_DAY: f64 = 43_200.0;
        let file_order = "or say --time none for the order of the file";
        match (self.untimed, self.clock.spelling) {
            (Some(place), Some(_)) => {
                let error =
                    Error::new("the event has no time").help(format!("fill it in, {file_order}"));
                return Err(self.error_at(place, error));
            }
            (Some(_), None) => {
                sample.note("the column of times is empty, so events keep their order".into())
            }
            (None, Some(Spelling::TimeOfDay)) => {
                let wraps = |events| {
                    self.delays(events)
                        .flatten()
                        .any(|delay| delay < -HALF_A_DAY)
                };
                if let Some(case) = cases.iter().position(wraps) {
                    return Err(self
                        .error_in_case(case, "seems to pass midnight, and its times have no date")
                        .help(format!("add a column `date`, {file_order}")));
                }
            }
            _ => {}
        }
        if self.clock.mixes_zones() {
            sample.note("some times name a zone and some do not; those were taken as UTC".into());
        }
        let is_partly_timed = |events: &&[u32]| {
            !events
                .iter()
                .map(|&event| self.clock.get(event).is_some())
                .all_equal()
        };
        if !self.clock.is_complete(cases.events.len()) {
            let partly = cases.iter().filter(is_partly_timed).count();
            if partly > 0 {
                sample.note(format!(
                    "some events have no time, so the order of the file stands in {}",
                    counted(partly, "case")
                ));
            }
        }
        Ok(())
    }

    /// Where the dates can be read in several orders, they must all give the same traces.
    pub(super) fn settle_date_order(&mut self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        let orders = self.clock.possible_orders();
        if let [order] = orders[..] {
            self.clock.apply(order);
            if self.options.date_order.is_none() {
                sample.note(format!("dates were read in the order {order}"));
            }
            return Ok(());
        }
        let outcome = |&order| {
            self.clock.apply(order);
            let mut sorted = cases.clone();
            self.sort_by_time(&mut sorted);
            let said = |&event: &u32| {
                (
                    self.activities[event as usize],
                    self.inputs.get(event),
                    self.stages.get(event),
                )
            };
            let timed = sorted
                .iter()
                .filter(|_| self.options.kind == Some(ModelKind::Ctmc));
            let delays = timed.flat_map(|events| self.delays(events)).collect_vec();
            (sorted.events.iter().map(said).collect_vec(), delays)
        };
        if orders.iter().rev().map(outcome).all_equal() {
            return Ok(());
        }
        let (example, place) = self
            .clock
            .example
            .clone()
            .unwrap_or(("each date".into(), self.cases.places[0]));
        let choices = orders
            .iter()
            .map(|order| format!("--date-order {order}"))
            .join(" or ");
        let message = format!(
            "{example} is ambiguous: no date shows which number is the day, and \
             the traces depend on it"
        );
        Err(self.error_at(place, Error::new(message).help(format!("say {choices}"))))
    }
}
