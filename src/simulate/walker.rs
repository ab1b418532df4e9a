//! Random walks, over a cache of the states visited so far.
//!
//! A state's successors and symbol are computed on its first visit. Later visits cost a few array
//! reads, so a small model runs as fast as if it had been built, and a large one needs no building.
//! Where walks seldom return to a state, the cache holds only the present one.

use std::hash::BuildHasher;
use std::ops::Range;

use hashbrown::HashTable;
use rand::{Rng, RngExt};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus;
use rustc_hash::FxBuildHasher;

use super::dynamics::{Dynamics, Expansion};
use crate::diagnostic::Result;
use crate::ids::{Id, InputId, ModelKind, OutputId};
use crate::trace::{Ending, Trace, Traces};

/// The cache starts afresh at this many branches, which bounds its memory at some tens of MB.
const CACHED_BRANCHES: usize = 1 << 19;
/// Up to this many branches, counting without jumps beats a binary search.
const SHORT_ROW: usize = 8;
const UNKNOWN: u32 = u32::MAX;

struct Node {
    choices: Range<u32>,
    /// Where its symbol stands in [`Walker::texts`].
    text: Range<u32>,
    /// Its symbol in the alphabet of the batch with this number.
    output: (OutputId, u32),
    ending: Option<Ending>,
}

struct Choice {
    branches: Range<u32>,
    input: InputId,
    total_weight: f64,
}

#[derive(Clone, Copy)]
struct Branch {
    /// The weights of the row up to and including this branch.
    cumulative: f64,
    /// Looked up when the branch is first taken: most branches of a large model never are.
    target: u32,
}

/// One thread's simulator.
pub(super) struct Walker<'a> {
    dynamics: &'a dyn Dynamics,
    words: usize,
    /// The number of branches at which the cache starts afresh.
    capacity: usize,
    index: HashTable<u32>,
    states: Vec<u64>,
    nodes: Vec<Node>,
    choices: Vec<Choice>,
    branches: Vec<Branch>,
    branch_states: Vec<u64>,
    texts: String,
    expansion: Expansion,
    batch: u32,
    batch_inputs: Vec<Option<InputId>>,
    outputs: Vec<OutputId>,
    inputs: Vec<InputId>,
    delays: Vec<f64>,
}

fn span(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl<'a> Walker<'a> {
    pub(super) fn new(dynamics: &'a dyn Dynamics) -> Self {
        Self {
            dynamics,
            words: dynamics.words(),
            capacity: if dynamics.roams() { 0 } else { CACHED_BRANCHES },
            index: HashTable::new(),
            states: Vec::new(),
            nodes: Vec::new(),
            choices: Vec::new(),
            branches: Vec::new(),
            branch_states: Vec::new(),
            texts: String::new(),
            expansion: Expansion::default(),
            batch: 0,
            batch_inputs: Vec::new(),
            outputs: Vec::new(),
            inputs: Vec::new(),
            delays: Vec::new(),
        }
    }

    /// An empty sample for [`Self::walk`] to fill. It replaces the previous one.
    pub(super) fn start_batch(&mut self) -> Traces {
        self.batch += 1;
        self.batch_inputs.clear();
        Traces::new(self.dynamics.kind())
    }

    /// Adds one trace of at most `symbols` outputs to the current batch. `visit` sees its states.
    pub(super) fn walk(
        &mut self,
        rng: &mut Xoshiro256PlusPlus,
        symbols: u64,
        batch: &mut Traces,
        mut visit: impl FnMut(&[u64]),
    ) -> Result<()> {
        self.outputs.clear();
        self.inputs.clear();
        self.delays.clear();
        let kind = batch.kind();
        let dynamics = self.dynamics;
        self.forget_if_full();
        let mut node = self.node_of(dynamics.starts().draw(rng), rng)?;
        let ending = loop {
            visit(&self.states[node * self.words..][..self.words]);
            let shown = self.nodes[node].ending != Some(Ending::Final) || kind == ModelKind::Ctmc;
            if shown || self.outputs.is_empty() {
                let output = self.output_of(node, batch);
                self.outputs.push(output);
            } else {
                // The end of a trace is an event that no input chooses and no symbol shows.
                self.inputs.pop();
            }
            let Node {
                choices, ending, ..
            } = &self.nodes[node];
            if let Some(ending) = ending {
                break *ending;
            }
            if self.outputs.len() as u64 >= symbols {
                break Ending::Cut;
            }
            let choice = match choices.len() {
                1 => choices.start,
                _ => rng.random_range(choices.clone()),
            } as usize;
            match kind {
                ModelKind::Dtmc => {}
                ModelKind::Mdp => {
                    let input = self.input_of(choice, batch);
                    self.inputs.push(input);
                }
                ModelKind::Ctmc => {
                    let rate = self.choices[choice].total_weight;
                    self.delays.push(rng.sample::<f64, _>(Exp1) / rate);
                }
            }
            let branch = self.draw_branch(choice, rng);
            node = match self.branches[branch].target {
                UNKNOWN => self.resolve(branch, rng)?,
                known => known as usize,
            };
        };
        batch.push(Trace {
            outputs: &self.outputs,
            inputs: &self.inputs,
            delays: &self.delays,
            ending,
        });
        Ok(())
    }

    #[inline]
    fn draw_branch(&self, choice: usize, rng: &mut impl Rng) -> usize {
        let Choice {
            branches,
            total_weight,
            ..
        } = &self.choices[choice];
        let point = rng.random::<f64>() * total_weight;
        // The last branch takes whatever rounding leaves over.
        let others = &self.branches[branches.start as usize..branches.end as usize - 1];
        let passed = |branch: &Branch| branch.cumulative <= point;
        branches.start as usize
            + match others.len() {
                ..SHORT_ROW => others.iter().filter(|branch| passed(branch)).count(),
                _ => others.partition_point(passed),
            }
    }

    #[inline]
    fn output_of(&mut self, node: usize, batch: &mut Traces) -> OutputId {
        let node = &mut self.nodes[node];
        if node.output.1 != self.batch {
            node.output = (
                batch.output_names.intern(&self.texts[span(&node.text)]),
                self.batch,
            );
        }
        node.output.0
    }

    #[inline]
    fn input_of(&mut self, choice: usize, batch: &mut Traces) -> InputId {
        let input = self.choices[choice].input;
        if self.batch_inputs.len() <= input.index() {
            self.batch_inputs.resize(input.index() + 1, None);
        }
        *self.batch_inputs[input.index()].get_or_insert_with(|| {
            batch
                .input_names
                .intern(self.expansion.input_names.name(input))
        })
    }

    fn resolve(&mut self, branch: usize, rng: &mut Xoshiro256PlusPlus) -> Result<usize> {
        let state = smallvec::SmallVec::<[u64; 4]>::from_slice(
            &self.branch_states[branch * self.words..][..self.words],
        );
        let has_forgotten = self.forget_if_full();
        let node = self.node_of(&state, rng)?;
        if !has_forgotten {
            self.branches[branch].target = node as u32;
        }
        Ok(node)
    }

    fn forget_if_full(&mut self) -> bool {
        if self.branches.len() < self.capacity {
            return false;
        }
        self.index.clear();
        self.states.clear();
        self.nodes.clear();
        self.choices.clear();
        self.branches.clear();
        self.branch_states.clear();
        self.texts.clear();
        true
    }

    fn node_of(&mut self, state: &[u64], rng: &mut Xoshiro256PlusPlus) -> Result<usize> {
        let (states, words) = (&self.states, self.words);
        let state_of = |&node: &u32| &states[node as usize * words..][..words];
        let hash = FxBuildHasher.hash_one(state);
        if let Some(&node) = self
            .index
            .find(hash, |node| state_of(node).iter().eq(state))
        {
            return Ok(node as usize);
        }
        self.expansion.clear();
        self.dynamics.expand(state, rng, &mut self.expansion)?;
        let node = self.nodes.len();
        self.index.insert_unique(hash, node as u32, |node| {
            FxBuildHasher.hash_one(state_of(node))
        });
        self.states.extend_from_slice(state);
        self.remember_expansion();
        Ok(node)
    }

    fn remember_expansion(&mut self) {
        let (first_choice, first_letter) = (self.choices.len() as u32, self.texts.len() as u32);
        let mut weights = self.expansion.weights.iter();
        for &(input, branch_count) in &self.expansion.choices {
            let first_branch = self.branches.len() as u32;
            let mut cumulative = 0.0;
            self.branches
                .extend(weights.by_ref().take(branch_count).map(|weight| {
                    cumulative += weight;
                    Branch {
                        cumulative,
                        target: UNKNOWN,
                    }
                }));
            let branches = first_branch..self.branches.len() as u32;
            self.choices.push(Choice {
                branches,
                input,
                total_weight: cumulative,
            });
        }
        self.branch_states
            .extend_from_slice(&self.expansion.targets);
        self.texts.push_str(&self.expansion.symbol.text);
        self.nodes.push(Node {
            choices: first_choice..self.choices.len() as u32,
            text: first_letter..self.texts.len() as u32,
            output: (OutputId::default(), 0),
            ending: self.expansion.ending,
        });
    }
}
