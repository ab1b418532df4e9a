//! The choices of one state, as the successor function hands them out.

use std::ops::Range;

use super::compose::Action;
use super::input::{Input, Naming};
use super::moves::Scratch;

/// Weights, each with a packed target.
#[derive(Clone, Debug, Default)]
pub(super) struct Branches {
    pub weights: Vec<f64>,
    pub targets: Vec<u64>,
}

impl Branches {
    /// Adds a branch, and gives its target to be changed.
    #[inline]
    pub fn push(&mut self, weight: f64, target: &[u64]) -> &mut [u64] {
        self.weights.push(weight);
        let start = self.targets.len();
        match *target {
            [only] => self.targets.push(only),
            _ => self.targets.extend_from_slice(target),
        }
        &mut self.targets[start..]
    }

    pub fn clear(&mut self) {
        self.weights.clear();
        self.targets.clear();
    }

    /// Replaces the branches from `start` on by their products with `factor` of `others`.
    ///
    /// The two change different variables of `state`, so their changes combine by exclusive or.
    #[inline]
    pub fn multiply(&mut self, start: usize, others: &Self, factor: Range<usize>, state: &[u64]) {
        let (words, count) = (state.len(), self.weights.len() - start);
        for _ in 1..factor.len() {
            self.weights.extend_from_within(start..start + count);
            self.targets
                .extend_from_within(start * words..(start + count) * words);
        }
        let mut first = start;
        for other in factor {
            let copy = first..first + count;
            first = copy.end;
            let weight = others.weights[other];
            if weight != 1.0 {
                self.weights[copy.clone()]
                    .iter_mut()
                    .for_each(|it| *it *= weight);
            }
            for (word, old) in state.iter().enumerate() {
                let change = others.targets[other * words + word] ^ old;
                if change != 0 {
                    copy.clone()
                        .for_each(|at| self.targets[at * words + word] ^= change);
                }
            }
        }
    }
}

/// One command, or one combination of commands that synchronise.
#[derive(Clone, Debug)]
pub(super) struct Move {
    pub action: Action,
    pub branches: Range<usize>,
    pub naming: Naming,
}

/// The choices of one state. Reuse it: once it has grown, `System::successors` does not allocate.
///
/// A chain has one choice. The weights of a choice are positive, and sum to 1 unless they are
/// rates. A target may repeat.
#[derive(Clone, Debug, Default)]
pub struct Successors {
    pub(super) branches: Branches,
    pub(super) moves: Vec<Move>,
    /// Whether each move is a choice of its own.
    pub(super) is_choosing: bool,
    pub(super) words: usize,
    pub(super) scratch: Scratch,
}

impl Successors {
    /// The number of choices, which is at least 1.
    #[inline]
    pub fn choice_count(&self) -> usize {
        if self.is_choosing {
            self.moves.len()
        } else {
            1
        }
    }

    /// The name of a choice. Chains and deadlocks have none.
    #[inline]
    pub fn input(&self, choice: usize) -> Option<Input> {
        self.is_choosing.then(|| Input(self.moves[choice].naming))
    }

    /// The probabilities or rates of a choice.
    #[inline]
    pub fn weights(&self, choice: usize) -> &[f64] {
        &self.branches.weights[self.span(choice)]
    }

    /// The weight and packed target of each branch of a choice.
    #[inline]
    pub fn branches(&self, choice: usize) -> impl ExactSizeIterator<Item = (f64, &[u64])> {
        let span = self.span(choice);
        let targets = &self.branches.targets[span.start * self.words..span.end * self.words];
        self.weights(choice)
            .iter()
            .copied()
            .zip(targets.chunks_exact(self.words))
    }

    /// The weights and the packed targets of all choices, one after another.
    #[inline]
    pub fn all_branches(&self) -> (&[f64], &[u64]) {
        (&self.branches.weights, &self.branches.targets)
    }

    /// Whether nothing was enabled. The state then has a loop of weight 1, as in PRISM.
    #[inline]
    pub fn is_deadlock(&self) -> bool {
        self.moves.is_empty()
    }

    /// Whether every branch leads back to `state`.
    #[inline]
    pub fn is_absorbing(&self, state: &[u64]) -> bool {
        self.branches
            .targets
            .chunks_exact(self.words)
            .all(|target| target.iter().eq(state))
    }

    #[inline]
    fn span(&self, choice: usize) -> Range<usize> {
        if self.is_choosing {
            self.moves[choice].branches.clone()
        } else {
            0..self.branches.weights.len()
        }
    }

    pub(super) fn moves(&self, choice: usize) -> &[Move] {
        if self.is_choosing {
            &self.moves[choice..=choice]
        } else {
            &self.moves
        }
    }
}
