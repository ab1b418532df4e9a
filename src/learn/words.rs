//! Traces as words of events, in dictionary order.

use std::cmp::Ordering;
use std::ops::Range;

use itertools::Itertools;
use prefetch_index::prefetch_index;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::events::{Class, NO_INPUT, Step};
use super::tree::AHEAD;
use crate::ids::{Id, InputId, ModelKind, OutputId};
use crate::trace::{Ending, Trace, Traces};

/// How the symbols of some traces are numbered in steps.
pub(super) struct Spelling {
    pub outputs: Vec<OutputId>,
    pub inputs: Vec<InputId>,
    /// If there is one, a final trace takes one more step, to this symbol.
    pub end: Option<OutputId>,
}

impl Spelling {
    fn end_of(&self, trace: Trace<'_>) -> Option<OutputId> {
        self.end.filter(|_| trace.ending == Ending::Final)
    }

    #[inline]
    fn each_step(&self, trace: Trace<'_>, mut visit: impl FnMut(Step)) {
        let end = self.end_of(trace);
        let mut from = Class::START;
        let mut step = |input, to| {
            visit(Step { from, input, to });
            from = to;
        };
        for (position, output) in trace.outputs.iter().enumerate() {
            let stays = position + 1 == trace.outputs.len() && end.is_none();
            let ending = if stays { trace.ending } else { Ending::Cut };
            let input = trace.inputs.get(position.wrapping_sub(1));
            step(
                input.map_or(NO_INPUT, |input| self.inputs[input.index()].0),
                Class::new(self.outputs[output.index()], ending),
            );
        }
        if let Some(end) = end {
            step(NO_INPUT, Class::new(end, Ending::Final));
        }
    }
}

struct Word {
    /// Its first letters, packed. They settle most comparisons without a look at the rest.
    key: u128,
    letters: Range<u32>,
    trace: u32,
}

pub(super) struct Words {
    letters: Vec<u32>,
    words: Vec<Word>,
}

/// The words that one thread spells.
struct Share<'a> {
    words: &'a mut [Word],
    letters: &'a mut [u32],
    /// The letter of each step that occurs here, until all shares agree on one.
    numbers: FxHashMap<Step, u32>,
}

impl Words {
    /// The words, and the step that each letter stands for. The steps are sorted too.
    pub fn sorted(traces: &Traces, spelling: &Spelling) -> (Self, Vec<Step>) {
        let mut all = Self::blank(traces, spelling);
        let mut shares = all.shares();
        shares
            .par_iter_mut()
            .for_each(|share| share.spell(traces, spelling));
        let found = shares.iter().flat_map(|share| share.numbers.keys());
        let mut steps = found.copied().collect_vec();
        steps.par_sort_unstable();
        steps.dedup();
        let letter_bits = steps.len().ilog2() + 1;
        shares
            .into_par_iter()
            .for_each(|share| share.renumber(&steps, letter_bits));
        all.sort(traces, letter_bits);
        (all, steps)
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u32]> {
        self.words.iter().enumerate().map(|(index, word)| {
            if let Some(later) = self.words.get(index + AHEAD) {
                prefetch_index(&self.letters, later.letters.start as usize);
                prefetch_index(&self.letters, later.letters.end as usize - 1);
            }
            word.among(&self.letters)
        })
    }

    /// The trace of the word at this position.
    pub fn trace(&self, index: usize) -> usize {
        self.words[index].trace as usize
    }

    fn blank(traces: &Traces, spelling: &Spelling) -> Self {
        let mut size = 0;
        let word = |(number, trace): (u32, Trace<'_>)| {
            let start = size;
            size += trace.outputs.len() as u32 + u32::from(spelling.end_of(trace).is_some());
            Word {
                key: 0,
                letters: start..size,
                trace: number,
            }
        };
        let words = (0..).zip(traces.iter()).map(word).collect();
        Self {
            letters: vec![0; size as usize],
            words,
        }
    }

    fn shares(&mut self) -> Vec<Share<'_>> {
        let words_a_share = self.words.len().div_ceil(rayon::current_num_threads());
        let mut rest = &mut self.letters[..];
        let chunks = self.words.chunks_mut(words_a_share);
        chunks
            .map(|words| {
                let size = words[words.len() - 1].letters.end - words[0].letters.start;
                Share {
                    words,
                    letters: rest
                        .split_off_mut(..size as usize)
                        .expect("each word has room"),
                    numbers: FxHashMap::default(),
                }
            })
            .collect()
    }

    /// Delays break ties, so that they are summed in one order.
    fn sort(&mut self, traces: &Traces, letter_bits: u32) {
        let letters = &self.letters;
        let by_letters = |a: &Word, b: &Word| {
            // Short traces repeat often, and a key whose last letter is blank holds its whole word.
            match a.key.trailing_zeros() >= letter_bits {
                true => Ordering::Equal,
                false => a.among(letters).cmp(b.among(letters)),
            }
        };
        let delays = |word: &Word| {
            traces
                .get(word.trace as usize)
                .delays
                .iter()
                .map(|it| it.to_bits())
        };
        let by_delays = |a: &Word, b: &Word| match traces.kind() {
            ModelKind::Ctmc => delays(a).cmp(delays(b)),
            _ => Ordering::Equal,
        };
        self.words.par_sort_unstable_by(|a, b| {
            (a.key.cmp(&b.key))
                .then_with(|| by_letters(a, b))
                .then_with(|| by_delays(a, b))
        });
    }
}

impl Word {
    #[inline]
    fn among<'a>(&self, letters: &'a [u32]) -> &'a [u32] {
        &letters[self.letters.start as usize..self.letters.end as usize]
    }
}

impl Share<'_> {
    fn spell(&mut self, traces: &Traces, spelling: &Spelling) {
        let mut at = 0;
        for word in &*self.words {
            spelling.each_step(traces.get(word.trace as usize), |step| {
                let next = self.numbers.len() as u32;
                self.letters[at] = *self.numbers.entry(step).or_insert(next);
                at += 1;
            });
        }
    }

    /// Makes each letter the position of its step among all `steps`, and gives the words their keys.
    fn renumber(self, steps: &[Step], letter_bits: u32) {
        let mut ranks = vec![0; self.numbers.len()];
        for (step, number) in self.numbers {
            ranks[number as usize] = steps.partition_point(|&other| other < step) as u32;
        }
        for letter in &mut *self.letters {
            *letter = ranks[*letter as usize];
        }
        let (room, mut at) = ((u128::BITS / letter_bits) as usize, 0);
        for word in self.words {
            let first = &self.letters[at..][..word.letters.len().min(room)];
            let packed = first.iter().fold(0, |key, &letter| {
                key << letter_bits | u128::from(letter + 1)
            });
            word.key = packed << ((room - first.len()) as u32 * letter_bits);
            at += word.letters.len();
        }
    }
}
