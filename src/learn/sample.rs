//! Traces in the one form that all methods work on, free of the order in which they came.

use itertools::Itertools;

use super::events::{Class, Events};
use super::tree::Tree;
use super::words::{Spelling, Words};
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
pub(super) struct Sample {
    pub kind: ModelKind,
    pub stay: Stay,
    pub outputs: Alphabet<OutputId>,
    pub inputs: Alphabet<InputId>,
    /// Our own symbol for the end, if any trace has one.
    pub end: Option<OutputId>,
    pub events: Events,
    pub tree: Tree,
    /// The sample size as Mao et al. count it: outputs, inputs and delays.
    pub paper_size: usize,
    /// Whether no trace was cut.
    pub complete: bool,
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
        let end = traces.endings().contains(&Ending::Final).then(|| {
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

        let spelling = Spelling {
            outputs: output_ranks,
            inputs: input_ranks,
            end: end.filter(|_| kind != ModelKind::Ctmc),
        };
        let (words, steps) = Words::sorted(traces, &spelling);
        let events = Events::new(steps, outputs.len());
        let mass = |index: usize, position: usize| {
            let trace = traces.get(words.trace(index));
            match position.checked_sub(1) {
                Some(step) if stay == Stay::Timed => trace.delays[step],
                _ => f64::from(position == trace.outputs.len()),
            }
        };
        let tree = Tree::new(words.iter(), (stay != Stay::Plain).then_some(mass));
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
            complete: !traces.endings().contains(&Ending::Cut),
        })
    }

    pub fn trace_count(&self) -> u32 {
        self.tree.node(0).count
    }

    /// The class of a node of the tree.
    pub fn class(&self, node: u32) -> Class {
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
