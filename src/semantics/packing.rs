//! Variables as bit fields of 64-bit words, and comparisons made without unpacking them.

use crate::syntax::{Type, Value};

/// A state variable. A Boolean ranges over 0 and 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether it was declared `bool`.
    pub is_bool: bool,
    /// Its least value.
    pub low: i64,
    /// Its greatest value.
    pub high: i64,
}

impl Variable {
    pub(super) fn of_type(&self) -> Type {
        self.value(0).of_type()
    }

    /// `number` as a value of this variable's type.
    pub fn value(&self, number: i64) -> Value {
        if self.is_bool {
            Value::Bool(number != 0)
        } else {
            Value::Int(number)
        }
    }
}

/// Where a variable lies in a packed state. The bits hold its distance from `low`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub word: u32,
    pub shift: u32,
    /// The bits of the field, in place.
    pub mask: u64,
    pub low: i64,
    pub high: i64,
}

impl Field {
    /// A field for each variable, none across two words, and the number of words (at least 1).
    pub fn lay_out(variables: &[Variable]) -> (Vec<Field>, usize) {
        let (mut word, mut used) = (0, 0);
        let place = |&Variable { low, high, .. }: &Variable| {
            let width = (high.abs_diff(low) | 1).ilog2() + 1;
            if used + width > u64::BITS {
                (word, used) = (word + 1, 0);
            }
            let shift = used;
            used += width;
            let mask = (u64::MAX >> (u64::BITS - width)) << shift;
            Field {
                word,
                shift,
                mask,
                low,
                high,
            }
        };
        let fields = variables.iter().map(place).collect();
        (fields, word as usize + 1)
    }

    #[inline]
    pub fn read(&self, state: &[u64]) -> i64 {
        self.low
            .wrapping_add_unsigned((state[self.word as usize] & self.mask) >> self.shift)
    }

    #[inline]
    pub fn holds(&self, value: i64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// The bits of `value`, in place. It must be in range.
    #[inline]
    pub fn bits(&self, value: i64) -> u64 {
        (value.wrapping_sub(self.low) as u64) << self.shift
    }

    #[inline]
    pub fn write(&self, state: &mut [u64], value: i64) {
        let word = &mut state[self.word as usize];
        *word = *word & !self.mask | self.bits(value);
    }

    /// The test that the value is in `from..=to`, which must be in range and not empty.
    pub fn within(&self, from: i64, to: i64) -> Test {
        let least = self.bits(from);
        Test {
            word: self.word,
            mask: self.mask,
            least,
            extent: self.bits(to) - least,
        }
    }
}

/// Whether some bits of a word lie in an interval, which may wrap around.
///
/// That covers `=`, `!=`, `<` and their kin between a variable and a constant, and any
/// conjunction of equalities in one word, in three instructions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Test {
    pub word: u32,
    pub mask: u64,
    pub least: u64,
    /// How far the bits may exceed `least`.
    pub extent: u64,
}

impl Test {
    pub const ALWAYS: Self = Self {
        word: 0,
        mask: 0,
        least: 0,
        extent: 0,
    };

    #[inline]
    pub fn passes(&self, state: &[u64]) -> bool {
        self.admits(state[self.word as usize] & self.mask)
    }

    #[inline]
    pub fn admits(&self, bits: u64) -> bool {
        bits.wrapping_sub(self.least) <= self.extent
    }

    /// The opposite of a test on one field, which some bits must fail.
    pub fn negated(self) -> Self {
        if self.mask.is_power_of_two() && self.extent == 0 {
            return Self {
                least: self.least ^ self.mask,
                ..self
            };
        }
        let least = self.least.wrapping_add(self.extent).wrapping_add(1);
        Self {
            least,
            extent: u64::MAX - self.extent - 1,
            ..self
        }
    }

    /// The least and the greatest bits that pass, unless the test is a negated interval.
    pub fn interval(&self) -> Option<(u64, u64)> {
        let greatest = self.least.checked_add(self.extent)?;
        ((self.least | greatest) & !self.mask == 0).then_some((self.least, greatest))
    }

    /// Both tests as one, if they are intervals of one field that overlap.
    pub fn narrowed(self, other: Self) -> Option<Self> {
        let (ours, theirs) = (self.interval()?, other.interval()?);
        let least = ours.0.max(theirs.0);
        let extent = ours.1.min(theirs.1).checked_sub(least)?;
        ((self.word, self.mask) == (other.word, other.mask)).then_some(Self {
            least,
            extent,
            ..self
        })
    }

    /// Both tests as one, if they are equalities on different bits of one word.
    pub fn and(self, other: Self) -> Option<Self> {
        if self == Self::ALWAYS {
            return Some(other);
        }
        let fits = self.word == other.word && self.mask & other.mask == 0;
        (fits && self.extent == 0 && other.extent == 0).then_some(Self {
            mask: self.mask | other.mask,
            least: self.least | other.least,
            ..self
        })
    }
}
