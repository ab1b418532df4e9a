//! What would make the traces of a log wrong or ambiguous, though each of its rows can be read.

use itertools::Itertools;

use super::Events;
use super::assemble::Cases;
use super::clock::Spelling;
use crate::diagnostic::{Error, Result, counted};
use crate::ids::ModelKind;
use crate::trace::sample::Sample;

/// Whether a spreadsheet has rounded a long number to something like `1.23457E+15`.
fn is_rounded(name: &[u8]) -> bool {
    matches!(name, [b'1'..=b'9', b'.' | b',', digits @ .., b'E', b'+', b'1'..=b'9', b'0'..=b'9']
        if digits.len() <= 5 && digits.iter().all(u8::is_ascii_digit))
}

impl Events<'_> {
    pub(super) fn check_cases(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        const FEWEST_CASES: usize = 5;
        let count = self.cases.places.len();
        if let Some(case) = (0..count).find(|&case| is_rounded(self.cases.names.get(case as u32)))
            && self.options.case.is_none()
        {
            return Err(self
                .error_in_case(
                    case,
                    "has lost digits in a spreadsheet, so cases may have merged",
                )
                .help("export that column as text, or name it with --case to go on"));
        }
        if count > 1 && cases.iter().all(|events| events.len() == 1) {
            let fault = "every case has a single event";
            if self.is_case_doubtful && count >= FEWEST_CASES {
                let error = Error::new(format!(
                    "{fault}, so the column of cases seems to number the rows"
                ));
                return Err(self.error_at(
                    self.cases.places[0],
                    error.help("name the right column with --case"),
                ));
            }
            sample.note(format!(
                "{fault}; if the column of cases is wrong, name it with --case"
            ));
        }
        Ok(())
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

    /// A name in several files is one case if each part follows the one before in time.
    pub(super) fn check_shared_cases(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        if self.files.len() == 1 || self.options.shared_cases.is_some() {
            return Ok(());
        }
        let file_of = |event: u32| self.files.partition_point(|file| file.1 <= event as usize) - 1;
        let mut shared = 0;
        for (case, events) in cases.iter().enumerate() {
            let (Some(first), Some(last)) = (events.first(), events.last()) else {
                continue;
            };
            if file_of(*first) == file_of(*last) {
                continue;
            }
            let span = |part: &[u32]| {
                let stamps = part
                    .iter()
                    .map(|&event| self.clock.get(event).map(|stamp| stamp.key()));
                stamps
                    .minmax()
                    .into_option()
                    .and_then(|(first, last)| first.zip(last))
            };
            let spans: Option<Vec<_>> = events
                .chunk_by(|&a, &b| file_of(a) == file_of(b))
                .map(span)
                .collect();
            let follow = |spans: Vec<_>| {
                spans
                    .into_iter()
                    .sorted()
                    .tuple_windows()
                    .all(|(a, b): ((_, _), (_, _))| a != b && a.1 <= b.0)
            };
            if !spans.is_some_and(follow) {
                return Err(self
                    .error_in_case(
                        case,
                        &format!("is also in {}", self.files[file_of(*last)].0),
                    )
                    .help(
                        "say --shared-cases join if those are parts of one case, or \
                     --shared-cases apart",
                    ));
            }
            shared += 1;
        }
        if shared > 0 {
            let shared = counted(shared, "case");
            sample.note(format!(
                "joined {shared} across files; --shared-cases apart keeps the parts separate"
            ));
        }
        Ok(())
    }
}
