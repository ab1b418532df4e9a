//! From events to traces: grouped by case and sorted by time.

use itertools::Itertools;

use super::Events;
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
    fn group(mut case_of_event: Vec<u32>, case_count: usize) -> Self {
        if case_of_event.is_sorted() {
            let mut ends = vec![0; case_count];
            for (slot, event) in case_of_event.iter_mut().zip(0..) {
                ends[std::mem::replace(slot, event) as usize] = event + 1;
            }
            // A case with no events ends where the one before it does.
            for case in 1..case_count {
                ends[case] = ends[case].max(ends[case - 1]);
            }
            return Self {
                events: case_of_event,
                ends,
            };
        }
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

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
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
        let Some(&first) = self.cases.places.first() else {
            return Ok(());
        };
        self.cases.forget();
        let mut cases = Cases::group(
            std::mem::take(&mut self.cases.of_event),
            self.cases.places.len(),
        );
        self.check_cases(&cases, sample)?;
        self.check_times(&cases, sample)?;
        self.settle_date_order(&cases, sample)?;
        self.check_shared_cases(&cases, sample)?;
        let unsorted = self.sort_by_time(&mut cases);
        if unsorted > 0 {
            let unsorted = counted(unsorted, "case");
            sample.note(format!(
                "sorted the events of {unsorted} by time; --time none keeps the order of the file"
            ));
        }
        self.select_stages(&mut cases, sample);
        let (kind, input_place) = self.kind(&cases, sample);
        sample
            .set_kind(kind)
            .map_err(|error| self.error_at(first, error))?;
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
            sample.end_trace(self.cases.places[case]);
        }
        sample.has_cases = self.has_cases;
        sample.case_names = self.cases.names;
        Ok(())
    }

    pub(super) fn error_in_case(&self, case: usize, fault: &str) -> Error {
        let name = quoted(self.cases.names.get(case as u32));
        self.error_at(
            self.cases.places[case],
            Error::new(format!("the case {name}, which begins here, {fault}")),
        )
    }

    pub(super) fn delays(&self, events: &[u32]) -> impl Iterator<Item = Option<f64>> {
        events
            .array_windows()
            .map(|&[from, to]| Some(self.clock.get(to)?.since(self.clock.get(from)?)))
    }

    /// A stable sort of each case whose events all have a time. Gives how many it changed.
    pub(super) fn sort_by_time(&self, cases: &mut Cases) -> usize {
        let mut changed = 0;
        let mut keyed = Vec::new();
        for range in Cases::ranges(&cases.ends).filter(|_| self.clock.spelling.is_some()) {
            let events = &mut cases.events[range];
            let key = |&event: &u32| Some((self.clock.get(event)?.key(), event));
            if events.is_sorted_by_key(key) {
                continue;
            }
            keyed.clear();
            keyed.extend(events.iter().map_while(key));
            if keyed.len() == events.len() {
                keyed.sort_unstable();
                for (event, &(_, next)) in events.iter_mut().zip(&keyed) {
                    *event = next;
                }
                changed += 1;
            }
        }
        changed
    }

    /// A column called `input` makes an MDP by itself if it has an input for just each step.
    fn kind(&self, cases: &Cases, sample: &mut Sample) -> (ModelKind, InputPlace) {
        let has_inputs = !self.input_names.names.is_empty();
        let asked = self.options.kind.or((self.options.input.is_some()
            || (self.options.expects_choices && has_inputs))
            .then_some(ModelKind::Mdp));
        if !has_inputs || asked.is_some_and(|kind| kind != ModelKind::Mdp) {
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
