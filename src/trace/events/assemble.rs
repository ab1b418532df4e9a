//! From events to traces: grouped by case and sorted by time.

use super::Events;
use super::groups::Cases;
use super::inputs::InputPlace;
use crate::diagnostic::{Result, counted};
use crate::ids::{Alphabet, Id, InputId, ModelKind};
use crate::trace::sample::Sample;

/// Numbers symbols as the traces show them, whatever the order of the rows was.
struct Renumbering<'a, I> {
    old: &'a Alphabet<I>,
    new: Vec<Option<I>>,
}

impl<'a, I: Id> Renumbering<'a, I> {
    fn of(old: &'a Alphabet<I>) -> Self {
        let new = vec![None; old.len()];
        Self { old, new }
    }

    #[inline]
    fn get(&mut self, symbol: I, names: &mut Alphabet<I>) -> I {
        *self.new[symbol.index()].get_or_insert_with(|| names.intern(self.old.name(symbol)))
    }
}

impl Events<'_> {
    /// Adds each case to the sample as a trace.
    pub fn assemble(mut self, sample: &mut Sample) -> Result<()> {
        if self.cases.places.is_empty() {
            return Ok(());
        }
        self.cases.forget();
        let case_of_event = std::mem::take(&mut self.cases.of_event);
        let mut cases = Cases::group(case_of_event, self.cases.places.len());
        self.check_cases(&cases)?;
        self.check_times(&cases, sample)?;
        self.refuse_durations(&cases)?;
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
        self.add_traces(&cases, sample)?;
        sample.has_cases = self.has_cases;
        sample.case_names = self.cases.names;
        Ok(())
    }

    fn add_traces(&self, cases: &Cases, sample: &mut Sample) -> Result<()> {
        let input_place = self.input_place(cases, sample);
        let kind = match input_place {
            Some(_) => ModelKind::Mdp,
            None => self.options.kind.unwrap_or(ModelKind::Dtmc),
        };
        sample
            .set_kind(kind)
            .map_err(|error| self.error_at(self.cases.places[0], error))?;
        let time_scale = (kind == ModelKind::Ctmc).then(|| {
            let (scale, note) = self.clock.scale(self.options.time_unit);
            sample.note(note);
            scale
        });
        let mut outputs = Renumbering::of(&self.activity_names.names);
        let mut inputs = Renumbering::of(&self.input_names.names);
        for (case, events) in cases.iter().enumerate() {
            let lacks = |what| self.error_in_case(case, &format!("has an event with no {what}"));
            if input_place == Some(InputPlace::BeforeEach) {
                sample.push_start();
            }
            for &event in input_place.map_or(&[][..], |place| place.rows_of(events)) {
                let input = self.inputs.get(event);
                let input = InputId(input.ok_or_else(|| lacks("input, which an mdp needs"))?);
                let input = inputs.get(input, &mut sample.input_symbols.names);
                sample.inputs.push(input);
            }
            if let Some(scale) = time_scale {
                for delay in self.delays(events) {
                    let delay = delay.ok_or_else(|| lacks("time, which a ctmc needs"))?;
                    sample.delays.push(delay / scale);
                }
            }
            for &event in events {
                let activity = self.activities[event as usize];
                let output = outputs.get(activity, &mut sample.output_symbols.names);
                sample.outputs.push(output);
            }
            sample.end_trace(self.cases.places[case]);
        }
        Ok(())
    }
}
