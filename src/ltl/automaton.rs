//! The automaton whose state is what remains of a formula: the paper's "after" function.

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::clauses::{Clauses, Combiner};
use super::formula::{Formula, Formulas, Node, Window};
use super::too_large;
use crate::diagnostic::Result;

/// The most states of one automaton.
const MAX_STATES: usize = 1_000_000;

/// A position in the alphabet of an [`Automaton`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Letter(pub u32);

/// A state of an [`Automaton`] or a [`Monitor`](super::Monitor).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct State(u32);

impl State {
    /// No continuation is accepted.
    pub const REJECT: Self = Self(0);
    /// Every continuation is accepted.
    pub const ACCEPT: Self = Self(1);

    pub(super) fn new(index: usize) -> Result<Self> {
        if index >= MAX_STATES {
            let excess = format!("its automaton has over {MAX_STATES} states");
            return Err(too_large(&excess));
        }
        Ok(Self(index as u32))
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A deterministic automaton that grows as it is run.
///
/// A word satisfies a co-safe formula if its run reaches [`State::ACCEPT`], and a safe formula
/// if its run avoids [`State::REJECT`].
#[derive(Debug)]
pub(crate) struct Automaton {
    pub(super) formulas: Formulas,
    alphabet: Vec<FixedBitSet>,
    states: IndexSet<Clauses, FxBuildHasher>,
    transitions: FxHashMap<(State, Letter), State>,
    progressed: FxHashMap<(Formula, Letter), Clauses>,
    expanded: FxHashMap<Formula, Clauses>,
    combiner: Combiner,
}

impl Automaton {
    /// An automaton for any of these formulas. Each letter is the set of atoms that hold.
    pub fn new(formulas: Formulas, alphabet: Vec<FixedBitSet>) -> Self {
        Self {
            formulas,
            alphabet,
            states: IndexSet::from_iter([false, true].map(Clauses::constant)),
            transitions: FxHashMap::default(),
            progressed: FxHashMap::default(),
            expanded: FxHashMap::default(),
            combiner: Combiner::default(),
        }
    }

    /// The state in which all of `formula` remains.
    pub fn start(&mut self, formula: Formula) -> Result<State> {
        let clauses = self.expand(formula)?;
        State::new(self.states.insert_full(clauses).0)
    }

    /// The state after one more letter.
    #[inline]
    pub fn step(&mut self, state: State, letter: Letter) -> Result<State> {
        match self.transitions.get(&(state, letter)) {
            Some(&next) => Ok(next),
            None => self.add_transition(state, letter),
        }
    }

    /// What remains in a state, as a formula.
    pub(super) fn remainder(&mut self, state: State) -> Formula {
        let clauses = self.states[state.index()].iter();
        let cases = Vec::from_iter(clauses.map(|all| self.formulas.all(all.iter().copied())));
        self.formulas.any(cases)
    }

    fn add_transition(&mut self, state: State, letter: Letter) -> Result<State> {
        let remaining = self.states[state.index()].clone();
        let after = self.fold(false, remaining.iter(), |this, clause| {
            this.fold(true, clause, |this, &part| this.progress(part, letter))
        })?;
        let next = State::new(self.states.insert_full(after).0)?;
        self.transitions.insert((state, letter), next);
        Ok(next)
    }

    /// What the rest of a word must satisfy, if it begins with `letter` and satisfies `formula`.
    fn progress(&mut self, formula: Formula, letter: Letter) -> Result<Clauses> {
        if let Some(known) = self.progressed.get(&(formula, letter)) {
            return Ok(known.clone());
        }
        // Under a negation, conjunction and disjunction change places.
        let positive = !formula.is_negated();
        let operand = |this: &mut Self, of: Formula| this.progress(of.signed_as(formula), letter);
        let after = match self.formulas.node(formula).clone() {
            _ if self.formulas.ignores_prefixes(formula) => Clauses::single(formula),
            Node::True => Clauses::constant(positive),
            Node::Atom(atom) => {
                Clauses::constant(self.alphabet[letter.0 as usize].contains(atom) == positive)
            }
            Node::All(parts) => self.fold(positive, parts, operand)?,
            Node::Until(left, right, window) => {
                let shifted = Window {
                    first: window.first.saturating_sub(1),
                    last: window.last.map(|last| last - 1),
                };
                let later = self.formulas.until(left, right, shifted);
                let later = self.expand(later.signed_as(formula))?;
                let left = operand(self, left)?;
                let waiting = self.join(positive, left, later)?;
                let met = match window.first {
                    0 => operand(self, right)?,
                    _ => Clauses::constant(!positive),
                };
                self.join(!positive, met, waiting)?
            }
        };
        self.progressed.insert((formula, letter), after.clone());
        Ok(after)
    }

    /// The normal form of a formula, over its outermost atoms and temporal operators.
    fn expand(&mut self, formula: Formula) -> Result<Clauses> {
        let positive = !formula.is_negated();
        match self.formulas.node(formula) {
            Node::True => Ok(Clauses::constant(positive)),
            Node::Atom(_) | Node::Until(..) => Ok(Clauses::single(formula)),
            // Left whole, a conjunction of fairness conditions does not multiply out.
            Node::All(_) if self.formulas.ignores_prefixes(formula) => Ok(Clauses::single(formula)),
            Node::All(parts) => {
                if let Some(known) = self.expanded.get(&formula) {
                    return Ok(known.clone());
                }
                let clauses = self.fold(positive, parts.clone(), |this, part| {
                    this.expand(part.signed_as(formula))
                })?;
                self.expanded.insert(formula, clauses.clone());
                Ok(clauses)
            }
        }
    }

    /// The conjunction, or else the disjunction, of what `each` makes of the items.
    fn fold<T>(
        &mut self,
        conjunction: bool,
        items: impl IntoIterator<Item = T>,
        each: impl Fn(&mut Self, T) -> Result<Clauses>,
    ) -> Result<Clauses> {
        let mut joined = Clauses::constant(conjunction);
        for item in items {
            let clauses = each(self, item)?;
            joined = self.join(conjunction, joined, clauses)?;
            if joined.is_constant(!conjunction) {
                break;
            }
        }
        Ok(joined)
    }

    fn join(&mut self, conjunction: bool, a: Clauses, b: Clauses) -> Result<Clauses> {
        self.combiner.join(conjunction, a, b, &self.formulas)
    }
}
