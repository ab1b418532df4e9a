//! From events to traces: grouped by case and sorted by time.

use itertools::Itertools;

use super::Events;
use super::clock::Spelling;
use crate::diagnostic::{Error, Result, counted};
use crate::ids::{Id, InputId, ModelKind};
use crate::trace::reading::quoted;
use crate::trace::sample::Sample;

/// The numbers of the events, case after case.
#[derive(Clone)]
pub(super) struct Cases {
    pub events: Vec<u32>,
    ends: Vec<u32>,
}

impl Cases {
    /// A counting sort, which keeps the order within each case.
    fn group(case_of_event: &[u32], case_count: usize) -> Self {
        let mut next = vec![0; case_count];
        case_of_event
            .iter()
            .for_each(|&case| next[case as usize] += 1);
        next.iter_mut()
            .fold(0, |start, size| start + std::mem::replace(size, start));
        let mut events = vec![0; case_of_event.len()];
        for (&case, event) in case_of_event.iter().zip(0..) {
            events[next[case as usize] as usize] = event;
            next[case as usize] += 1;
        }
        Self { events, ends: next }
    }

    fn ranges(ends: &[u32]) -> impl Iterator<Item = std::ops::Range<usize>> {
        ends.iter().scan(0, |start, &end| {
            Some(std::mem::replace(start, end as usize)..end as usize)
        })
    }

    fn iter(&self) -> impl Iterator<Item = &[u32]> {
        Self::ranges(&self.ends).map(|range| &self.events[range])
    }

    /// Replaces the events of each case by those that `choose` appends.
    pub fn retain(&mut self, mut choose: impl FnMut(&[u32], &mut Vec<u32>)) {
        let mut events = Vec::new();
        let end = |case| {
            choose(case, &mut events);
            events.len() as u32
        };
        self.ends = self.iter().map(end).collect();
        self.events = events;
    }
}

/// Which step the input on a row belongs to.
#[derive(Clone, Copy, PartialEq)]
enum InputPlace {
    /// It led to the row's activity, and the first row of a case has none.
    Before,
    /// It led to the row's activity, on the first row too.
    BeforeEach,
    /// It was chosen after the row's activity, and the last row of a case has none.
    After,
}

impl Events<'_> {
    /// Adds each case to the sample as a trace.
    pub fn assemble(mut self, sample: &mut Sample) -> Result<()> {
        let Some(&first) = self.places.first() else {
            return Ok(());
        };
        self.case_names.forget();
        let mut cases = Cases::group(&std::mem::take(&mut self.cases), self.places.len());
        self.check_times(&cases, sample)?;
        self.settle_date_order(&cases, sample)?;
        self.check_shared_cases(&cases, sample)?;
        self.sort_by_time(&mut cases);
        self.select_stages(&mut cases, sample);
        let (kind, input_place) = self.kind(&cases, sample);
        sample
            .set_kind(kind)
            .map_err(|error| self.error_at(first, error))?;
        if cases.ends.len() > 1 && cases.iter().all(|events| events.len() == 1) {
            sample.note(
                "every case has a single event; if the column of cases is wrong, \
                     name it with --case"
                    .into(),
            );
        }
        let mut scale = 1.0;
        if kind == ModelKind::Ctmc {
            let note;
            (scale, note) = self.clock.scale(self.options.time_unit);
            sample.note(note);
        }

        // Symbols are numbered as the traces show them, whatever the order of the rows was.
        let mut outputs = vec![None; self.activity_names.names.len()];
        let mut inputs = vec![None; self.input_names.names.len()];
        for (case, events) in cases.iter().enumerate() {
            let lacks =
                |what: &str| self.error_in_case(case, &format!("has an event with no {what}"));
            if kind == ModelKind::Mdp {
                let with_input = match input_place {
                    InputPlace::Before => events.get(1..),
                    InputPlace::After => events.split_last().map(|(_, earlier)| earlier),
                    InputPlace::BeforeEach => {
                        sample.push_start();
                        Some(events)
                    }
                };
                for &event in with_input.unwrap_or_default() {
                    let input = InputId(
                        self.inputs
                            .get(event)
                            .ok_or_else(|| lacks("input, which an mdp needs"))?,
                    );
                    let intern = || {
                        sample
                            .input_symbols
                            .names
                            .intern(self.input_names.names.name(input))
                    };
                    sample
                        .inputs
                        .push(*inputs[input.index()].get_or_insert_with(intern));
                }
            } else if kind == ModelKind::Ctmc {
                for delay in self.delays(events) {
                    sample
                        .delays
                        .push(delay.ok_or_else(|| lacks("time, which a ctmc needs"))? / scale);
                }
            }
            for &event in events {
                let activity = self.activities[event as usize];
                let intern = || {
                    sample
                        .output_symbols
                        .names
                        .intern(self.activity_names.names.name(activity))
                };
                sample
                    .outputs
                    .push(*outputs[activity.index()].get_or_insert_with(intern));
            }
            sample.end_trace(self.places[case]);
        }
        sample.has_cases = self.has_cases;
        sample.case_names = self.case_names;
        Ok(())
    }

    fn error_in_case(&self, case: usize, fault: &str) -> Error {
        let name = quoted(self.case_names.get(case as u32));
        self.error_at(
            self.places[case],
            Error::new(format!("the case {name}, which begins here, {fault}")),
        )
    }

    fn delays(&self, events: &[u32]) -> impl Iterator<Item = Option<f64>> {
        events
            .array_windows()
            .map(|&[from, to]| Some(self.clock.get(to)?.since(self.clock.get(from)?)))
    }

    fn check_times(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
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

    /// A stable sort of each case whose events all have a time.
    fn sort_by_time(&self, cases: &mut Cases) {
        if self.clock.spelling.is_none() {
            return;
        }
        let key = |&event: &u32| self.clock.get(event).map(|stamp| stamp.key());
        for range in Cases::ranges(&cases.ends) {
            let events = &mut cases.events[range];
            if !events.is_sorted_by_key(key) && events.iter().all(|event| key(event).is_some()) {
                events.sort_by_cached_key(key);
            }
        }
    }

    /// Where the dates can be read in several orders, they must all give the same traces.
    fn settle_date_order(&mut self, cases: &Cases, sample: &mut Sample) -> Result<()> {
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
            .unwrap_or(("each date".into(), self.places[0]));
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
    fn check_shared_cases(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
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

    /// A column called `input` makes an MDP by itself if it has an input for just each step.
    fn kind(&self, cases: &Cases, sample: &mut Sample) -> (ModelKind, InputPlace) {
        let asked = self
            .options
            .kind
            .or(self.options.input.as_ref().map(|_| ModelKind::Mdp));
        if self.input_names.names.is_empty() || asked.is_some_and(|kind| kind != ModelKind::Mdp) {
            return (asked.unwrap_or(ModelKind::Dtmc), InputPlace::Before);
        }
        let input = |event: &u32| self.inputs.get(*event);
        let firsts = || cases.iter().filter_map(<[u32]>::first).map(input);
        let later = || {
            cases
                .iter()
                .flat_map(|events| events.iter().skip(1))
                .map(input)
        };
        // A mark such as `-` on all first rows and on no other stands for no input.
        let is_mark = |mark| later().next().is_some() && later().all(|input| input != Some(mark));
        let lasts_have_none = || {
            cases
                .iter()
                .filter_map(<[u32]>::last)
                .all(|last| input(last).is_none())
        };
        let place = match firsts().all_equal_value() {
            Ok(None) => InputPlace::Before,
            _ if lasts_have_none() => InputPlace::After,
            Ok(Some(first)) if is_mark(first) => InputPlace::Before,
            _ => InputPlace::BeforeEach,
        };
        if let (Some(Some(mark)), InputPlace::Before, Some(_)) = (firsts().next(), place, asked) {
            let mark = quoted(self.input_names.names.name(InputId(mark)));
            sample.note(format!(
                "the input {mark} is on all first rows and no others, and was taken to mean none"
            ));
        }
        if asked.is_some()
            || firsts().all(|first| first.is_none()) && later().all(|input| input.is_some())
        {
            return (ModelKind::Mdp, place);
        }
        sample.note(
            "read as a chain, without the column of inputs; to use it, say --kind mdp".into(),
        );
        (ModelKind::Dtmc, place)
    }
}
