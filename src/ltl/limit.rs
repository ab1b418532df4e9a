//! Guesses about the limit of a word, and the Büchi automata that check them.
//!
//! By the paper's master theorem, a word satisfies a formula exactly if one can guess which of
//! its untils hold infinitely often (X) and which releases hold from some point on (Y), so that
//! from some point on
//!
//! 1. what remains of the formula holds, with the untils in X weak and the others false;
//! 2. each until in X holds infinitely often, with the releases in Y true and the others strong;
//! 3. each release in Y holds for ever, with its untils replaced as in 1.
//!
//! Unlike the paper, we do not join all guesses into one automaton. A guess may also be partial,
//! so that a search can give up on all of its completions at once.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::automaton::{Automaton, Letter, State};
use super::formula::Formula;
use crate::diagnostic::Result;

/// The untils and releases about which a guess must decide in these states, inner ones first.
///
/// An until outside all releases is met in finite time or never, so it is never in X. A release
/// matters to Y only inside an until that can be in X. Weakening does away with the outer
/// operator of `F G a` and `G F a`.
pub(crate) fn undecided(automaton: &mut Automaton, states: &[State]) -> Vec<Formula> {
    let remainders = Vec::from_iter(states.iter().map(|&state| automaton.remainder(state)));
    let within = |formulas: &[Formula], releases: bool| {
        let mut found = automaton.formulas.unbounded_within(formulas.to_vec());
        found.retain(|part| part.is_negated() == releases);
        found
    };
    let mut parts = within(&within(&remainders, true), false);
    let needs_guess = |&part: &Formula| !automaton.formulas.ignores_prefixes(part);
    parts.retain(needs_guess);
    parts.extend(within(&parts, true).into_iter().filter(needs_guess));
    parts.sort_unstable();
    parts
}

/// How far a [`Monitor`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Stage {
    /// What remains of conditions 1 and 3.
    safety: State,
    /// How many goals of condition 2 were begun in this round.
    begun: usize,
    /// What remains of the last of them.
    goal: State,
}

/// A deterministic Büchi automaton for one guess. It waits for each goal in turn, and accepts if
/// it completes infinitely many rounds.
#[derive(Debug)]
pub(crate) struct Monitor<'a> {
    automaton: &'a mut Automaton,
    /// Whether each until may be in X and each release in Y.
    allowed: FxHashMap<Formula, bool>,
    invariant: Formula,
    goals: Vec<State>,
    stages: IndexSet<Stage, FxBuildHasher>,
    starts: FxHashMap<State, State>,
}

impl<'a> Monitor<'a> {
    /// The monitor of a guess about the first of the [`undecided`] parts.
    ///
    /// The other parts count as true at no cost, so it accepts all that a completion accepts.
    pub fn new(automaton: &'a mut Automaton, parts: &[Formula], guess: &[bool]) -> Result<Self> {
        let answers = guess.iter().copied().chain(std::iter::repeat(true));
        // These two stages hold the places of `State::REJECT` and `State::ACCEPT`.
        let reserved = [0, 1].map(|begun| Stage {
            safety: State::REJECT,
            begun,
            goal: State::REJECT,
        });
        let mut monitor = Self {
            automaton,
            allowed: parts.iter().copied().zip(answers).collect(),
            invariant: Formula::TRUE,
            goals: Vec::new(),
            stages: IndexSet::from_iter(reserved),
            starts: FxHashMap::default(),
        };
        for (&part, _) in parts.iter().zip(guess).filter(|&(_, &chosen)| chosen) {
            if part.is_negated() {
                let weakened = monitor.weaken(part);
                let formulas = &mut monitor.automaton.formulas;
                let always = !formulas.eventually(!weakened);
                monitor.invariant = formulas.all([monitor.invariant, always]);
            } else {
                let strengthened = monitor.strengthen(part);
                let goal = monitor.automaton.formulas.eventually(strengthened);
                monitor.goals.push(monitor.automaton.start(goal)?);
            }
        }
        Ok(monitor)
    }

    /// The state in which the monitor takes over from a state of the automaton.
    pub fn start(&mut self, from: State) -> Result<State> {
        if let Some(&known) = self.starts.get(&from) {
            return Ok(known);
        }
        let remainder = self.automaton.remainder(from);
        let remainder = self.weaken(remainder);
        let safety = self.automaton.formulas.all([remainder, self.invariant]);
        let safety = self.automaton.start(safety)?;
        let start = self.intern(Stage {
            safety,
            begun: self.goals.len(),
            goal: State::ACCEPT,
        })?;
        self.starts.insert(from, start);
        Ok(start)
    }

    /// The state after one more letter.
    pub fn step(&mut self, state: State, letter: Letter) -> Result<State> {
        let mut stage = self.stages[state.index()];
        if self.completes_round(state) {
            stage.begun = 0;
        }
        stage.safety = self.automaton.step(stage.safety, letter)?;
        stage.goal = self.automaton.step(stage.goal, letter)?;
        while stage.goal == State::ACCEPT && stage.begun < self.goals.len() {
            stage.goal = self.automaton.step(self.goals[stage.begun], letter)?;
            stage.begun += 1;
        }
        self.intern(stage)
    }

    /// Whether this is an accepting state of the Büchi condition.
    pub fn completes_round(&self, state: State) -> bool {
        self.stages[state.index()].goal == State::ACCEPT
    }

    fn intern(&mut self, stage: Stage) -> Result<State> {
        if stage.safety == State::REJECT || stage.goal == State::REJECT {
            return Ok(State::REJECT);
        }
        State::new(self.stages.insert_full(stage).0)
    }

    /// `formula[X]ν`
    fn weaken(&mut self, formula: Formula) -> Formula {
        let in_x = |until| self.allowed.get(&until) == Some(&true);
        (self.automaton.formulas).weaken(formula, &in_x, &mut FxHashMap::default())
    }

    /// `formula[Y]μ`
    fn strengthen(&mut self, formula: Formula) -> Formula {
        let not_in_y = |until: Formula| self.allowed.get(&!until) != Some(&true);
        !(self.automaton.formulas).weaken(!formula, &not_in_y, &mut FxHashMap::default())
    }
}
