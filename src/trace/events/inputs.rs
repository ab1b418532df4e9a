//! Whether a log is that of an MDP, and which step the input on a row belongs to.

use itertools::Itertools;

use super::Events;
use super::groups::Cases;
use crate::ids::{InputId, ModelKind};
use crate::trace::reading::quoted;
use crate::trace::sample::Sample;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InputPlace {
    /// It led to the row's activity, and the first row of a case has none.
    Before,
    /// It led to the row's activity, on the first row too.
    BeforeEach,
    /// It was chosen after the row's activity, and the last row of a case has none.
    After,
}

impl InputPlace {
    /// The events of a case that must have an input.
    pub fn rows_of(self, events: &[u32]) -> &[u32] {
        match (self, events) {
            (Self::Before, [_, later @ ..]) => later,
            (Self::After, [earlier @ .., _]) => earlier,
            _ => events,
        }
    }
}

impl Events<'_> {
    /// Where the inputs stand, if the log is that of an MDP. A column called `input` makes it one
    /// unasked if it has an input for just each step.
    pub(super) fn input_place(&self, cases: &Cases, sample: &mut Sample) -> Option<InputPlace> {
        let options = self.options;
        let has_inputs = !self.input_names.names.is_empty();
        let is_asked = match options.kind {
            Some(ModelKind::Mdp) => true,
            Some(_) => return None,
            None => options.input.is_some() || (options.expects_choices && has_inputs),
        };
        if !has_inputs {
            return is_asked.then_some(InputPlace::Before);
        }
        let input = |event: &u32| self.inputs.get(*event);
        let first = cases
            .iter()
            .filter_map(<[u32]>::first)
            .map(input)
            .all_equal_value();
        let mut later = cases
            .iter()
            .flat_map(|events| events.iter().skip(1))
            .map(input)
            .peekable();
        let mut lasts = cases.iter().filter_map(<[u32]>::last).map(input);
        match first {
            Ok(None) if is_asked || later.all(|input| input.is_some()) => Some(InputPlace::Before),
            _ if !is_asked => {
                let note =
                    "read as a chain, without the column of inputs; to use it, say --kind mdp";
                sample.note(note.into());
                None
            }
            _ if lasts.all(|input| input.is_none()) => Some(InputPlace::After),
            // A mark such as `-` stands for no input.
            Ok(Some(mark)) if later.peek().is_some() && !later.contains(&Some(mark)) => {
                let mark = quoted(self.input_names.names.name(InputId(mark)));
                sample.note(format!(
                    "the input {mark} is on all first rows and no others, and was taken to mean none"
                ));
                Some(InputPlace::Before)
            }
            _ => Some(InputPlace::BeforeEach),
        }
    }
}
