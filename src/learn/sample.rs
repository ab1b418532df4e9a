//! Traces in the one form that all methods work on, free of the order in which they came.

use std::cmp::Ordering::Equal;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::events::{Class, Events, NO_INPUT, Step};
use super::tree::Tree;
use crate::diagnostic::{Error, Result};
use crate::ids::{Alphabet, Id, InputId, ModelKind, OutputId};
use crate::trace::{Ending, Traces};

/// So few traces say little about how a system starts.
pub(super) const FEW_TRACES: u32 = 16;

/// What a state is known by besides its rows. Each step out of it adds a *mass* to a sum.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Stay {
    /// Nothing.
    Plain,
    /// In a CTMC, the mass is the delay.
    Timed,
    /// In an MDP whose traces end, which they do before an input is chosen, the end has mass 1.
    Stopping,
}

/// The prefix tree of some traces, over their symbols in alphabetical order.
pub(crate) struct Sample {
    pub(super) kind: ModelKind,
    pub(super) stay: Stay,
    pub(super) outputs: Alphabet<OutputId>,
    pub(super) inputs: Alphabet<InputId>,
    /// Our own symbol for the end, if any trace has one.
    pub(super) end: Option<OutputId>,
    pub(super) events: Events,
    pub(super) tree: Tree,
    /// The sample size as Mao et al. count it: outputs, inputs and delays.
    pub(super) paper_size: usize,
    /// Whether no trace was cut.
    pub(super) complete: bool,
}

impl Sample {
    /// Fails if there are no traces, or too many symbols.
    pub fn new(traces: &Traces) -> Result<Self> {
        if traces.is_empty() {
            return Err(Error::new("there are no traces to learn from"));
        }
        let (kind, symbols) = (traces.kind(), traces.symbol_count());
        if symbols + traces.len() >= Tree::MAX_NODES {
            let most = Tree::MAX_NODES / 2;
            return Err(Error::new(format!(
                "{symbols} symbols are too many to learn from; up to {most} always fit"
            )));
        }
        let (mut outputs, output_ranks) = alphabetical(&traces.output_names);
        let (inputs, input_ranks) = alphabetical(&traces.input_names);
        let end = traces
            .iter()
            .any(|trace| trace.ending == Ending::Final)
            .then(|| {
                let mut name = String::from("end");
                while outputs.find(&name).is_some() {
                    name.push('_');
                }
                outputs.intern(&name)
            });
        let stay = match kind {
            ModelKind::Ctmc => Stay::Timed,
            ModelKind::Mdp if end.is_some() => Stay::Stopping,
            _ => Stay::Plain,
        };

        let end_step = end.filter(|_| kind != ModelKind::Ctmc);
        let mut words = Words::spell(traces, &output_ranks, &input_ranks, end_step);
        let events = Events::new(words.renumber(), outputs.len());
        let order = words.order(traces, events.len());
        let mass = |index: usize, position: usize| {
            let trace = traces.get(order[index] as usize);
            match position.checked_sub(1) {
                Some(step) if stay == Stay::Timed => trace.delays[step],
                _ => f64::from(position == trace.outputs.len()),
            }
        };
        let sorted = order.iter().map(|&trace| words.get(trace));
        let tree = Tree::new(sorted, (stay != Stay::Plain).then_some(mass));
        let paper_size = match kind {
            ModelKind::Dtmc => symbols,
            _ => 2 * symbols - traces.len(),
        };
        Ok(Self {
            kind,
            stay,
            outputs,
            inputs,
            end,
            events,
            tree,
            paper_size,
            complete: traces.iter().all(|trace| trace.ending != Ending::Cut),
        })
    }

    pub(super) fn trace_count(&self) -> u32 {
        self.tree.node(0).count
    }

    /// The class of a node of the tree.
    pub(super) fn class(&self, node: u32) -> Class {
        match node {
            0 => Class::START,
            _ => self.events.step(self.tree.node(node).event).to,
        }
    }
}

/// The sorted alphabet, and the place in it of each symbol.
fn alphabetical<I: Id + Default>(names: &Alphabet<I>) -> (Alphabet<I>, Vec<I>) {
    let mut sorted = Alphabet::default();
    let mut ranks = vec![I::default(); names.len()];
    for (id, name) in names.iter().sorted_unstable_by_key(|&(_, name)| name) {
        ranks[id.index()] = sorted.intern(name);
    }
    (sorted, ranks)
}

/// Each trace as a word of events.
struct Words {
    letters: Vec<u32>,
    starts: Vec<u32>,
    numbers: FxHashMap<Step, u32>,
}

impl Words {
    /// With `end`, a final trace takes one more step, to that symbol.
    fn spell(
        traces: &Traces,
        outputs: &[OutputId],
        inputs: &[InputId],
        end: Option<OutputId>,
    ) -> Self {
        let mut letters = Vec::with_capacity(traces.symbol_count() + traces.len());
        let mut starts = vec![0];
        let mut numbers = FxHashMap::default();
        for trace in traces.iter() {
            let end = end.filter(|_| trace.ending == Ending::Final);
            let mut from = Class::START;
            let mut push = |input, to| {
                let next = numbers.len() as u32;
                letters.push(*numbers.entry(Step { from, input, to }).or_insert(next));
                from = to;
            };
            for (position, output) in trace.outputs.iter().enumerate() {
                let stays = position + 1 == trace.outputs.len() && end.is_none();
                let ending = if stays { trace.ending } else { Ending::Cut };
                let input = trace.inputs.get(position.wrapping_sub(1));
                push(
                    input.map_or(NO_INPUT, |input| inputs[input.index()].0),
                    Class::new(outputs[output.index()], ending),
                );
            }
            if let Some(end) = end {
                push(NO_INPUT, Class::new(end, Ending::Final));
            }
            starts.push(letters.len() as u32);
        }
        Self {
            letters,
            starts,
            numbers,
        }
    }

    /// Numbers the events in sorted order, and returns their steps.
    fn renumber(&mut self) -> Vec<Step> {
        let mut steps: Vec<_> = std::mem::take(&mut self.numbers).into_iter().collect();
        steps.par_sort_unstable();
        let mut ranks = vec![0; steps.len()];
        for (rank, &(_, number)) in (0..).zip(&steps) {
            ranks[number as usize] = rank;
        }
        for letter in &mut self.letters {
            *letter = ranks[*letter as usize];
        }
        steps.into_iter().map(|(step, _)| step).collect()
    }

    fn get(&self, trace: u32) -> &[u32] {
        let trace = trace as usize;
        &self.letters[self.starts[trace] as usize..self.starts[trace + 1] as usize]
    }

    /// The traces in dictionary order. Delays break ties, so that they are summed in one order.
    fn order(&self, traces: &Traces, events: usize) -> Vec<u32> {
        // The first letters, packed, settle most comparisons without a visit to the words.
        let bits = events.ilog2() + 1;
        let key = |word: &[u32]| {
            let letter = |at: u32| word.get(at as usize).map_or(0, |&letter| letter + 1);
            (0..u128::BITS / bits).fold(0, |key, at| key << bits | u128::from(letter(at)))
        };
        let delays = |trace: u32| {
            traces
                .get(trace as usize)
                .delays
                .iter()
                .map(|d| d.to_bits())
        };
        let mut keyed: Vec<_> = (0..traces.len() as u32)
            .map(|trace| (key(self.get(trace)), trace))
            .collect();
        let is_timed = traces.kind() == ModelKind::Ctmc;
        keyed.par_sort_unstable_by(|&(key_a, a), &(key_b, b)| {
            // Short traces repeat often, and a key whose last letter is blank holds its whole word.
            let is_whole = key_a.trailing_zeros() >= bits;
            (key_a.cmp(&key_b))
                .then_with(|| {
                    if is_whole {
                        Equal
                    } else {
                        self.get(a).cmp(self.get(b))
                    }
                })
                .then_with(|| {
                    if is_timed {
                        delays(a).cmp(delays(b))
                    } else {
                        Equal
                    }
                })
        });
        keyed.into_iter().map(|(_, trace)| trace).collect()
    }
}
