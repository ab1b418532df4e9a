//! The steps that occur in a sample, numbered in alphabetical order.

use std::ops::Range;

use crate::ids::OutputId;
use crate::trace::Ending;

/// What a state shows and whether traces stay in it. Only states of one class are ever merged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Class(u32);

impl Class {
    /// The class of the state before the first observation, which is no part of the model.
    pub const START: Self = Self(0);

    /// `Cut` stands for a state that goes on.
    pub fn new(output: OutputId, ending: Ending) -> Self {
        let offset = match ending {
            Ending::Cut => 1,
            Ending::Absorbed => 2,
            Ending::Final => 3,
        };
        Self(3 * output.0 + offset)
    }

    /// The number of classes over so many outputs.
    pub fn count(outputs: usize) -> usize {
        3 * outputs + 1
    }

    pub fn output(self) -> OutputId {
        OutputId((self.0 - 1) / 3)
    }

    /// Whether traces are known to stay here, absorbed or ended.
    pub fn is_terminal(self) -> bool {
        self.0 % 3 != 1 && self != Self::START
    }

    pub fn is_final(self) -> bool {
        self.0.is_multiple_of(3) && self != Self::START
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The input of a step that has none: any step of a chain, the first observation, and the end.
pub(super) const NO_INPUT: u32 = u32::MAX;

/// A kind of step. It means the same in all samples over the same symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Step {
    pub from: Class,
    pub input: u32,
    pub to: Class,
}

/// An *event* is the number of a [`Step`] that occurs. A *row* is the number of a class and input:
/// its events are the outcomes that compete with one another.
pub(super) struct Events {
    steps: Vec<Step>,
    rows: Vec<u32>,
    class_starts: Vec<u32>,
}

impl Events {
    /// Numbers steps that are sorted and distinct.
    pub fn new(steps: Vec<Step>, outputs: usize) -> Self {
        let rows = steps
            .chunk_by(|a, b| (a.from, a.input) == (b.from, b.input))
            .zip(0..)
            .flat_map(|(same, row)| std::iter::repeat_n(row, same.len()))
            .collect();
        let class_starts = (0..=Class::count(outputs))
            .map(|class| steps.partition_point(|step| step.from.index() < class) as u32)
            .collect();
        Self {
            steps,
            rows,
            class_starts,
        }
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn row_count(&self) -> usize {
        self.rows.last().map_or(0, |&row| row as usize + 1)
    }

    pub fn class_count(&self) -> usize {
        self.class_starts.len() - 1
    }

    #[inline]
    pub fn step(&self, event: u32) -> Step {
        self.steps[event as usize]
    }

    #[inline]
    pub fn row(&self, event: u32) -> u32 {
        self.rows[event as usize]
    }

    /// The events that leave a class.
    #[inline]
    pub fn leaving(&self, class: Class) -> Range<u32> {
        self.class_starts[class.index()]..self.class_starts[class.index() + 1]
    }
}
