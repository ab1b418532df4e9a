//! The product of a matrix with a deterministic automaton.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::values::Wanted;
use crate::diagnostic::Result;
use crate::ids::{Id, StateId, StateSet};
use crate::ltl::{Automaton, Formula, Formulas, Fragment, Letter, State, too_large};
use crate::model::Rewards;
use crate::solve::{Ask, Solver};
use crate::sparse::Matrix;

/// The most transitions of one product, which then takes a few gigabytes.
const MAX_TRANSITIONS: usize = 100_000_000;

/// All pairs whose automaton has rejected are one state, and so are all that have accepted.
const REJECTED: StateId = StateId(0);
const ACCEPTED: StateId = StateId(1);
const SINKS: usize = 2;

/// An LTL formula about the paths of a model.
pub(super) struct LtlPath {
    pub automaton: Automaton,
    pub formula: Formula,
    /// That of the formula as it was first given.
    pub fragment: Fragment,
    /// What the automaton reads in each state of the model.
    pub letters: Vec<Letter>,
}

impl LtlPath {
    /// `atoms` has the states of each atom. The alphabet is only what these states show.
    pub fn new(formulas: Formulas, formula: Formula, atoms: &[StateSet], states: usize) -> Self {
        let mut alphabet = vec![FixedBitSet::with_capacity(atoms.len())];
        let mut letters = vec![Letter(0); states];
        for (atom, holding) in atoms.iter().enumerate() {
            let mut with_atom = vec![None; alphabet.len()];
            for state in holding.ones() {
                let old = letters[state].0 as usize;
                letters[state] = *with_atom[old].get_or_insert_with(|| {
                    let mut letter = alphabet[old].clone();
                    letter.insert(atom);
                    alphabet.push(letter);
                    Letter(alphabet.len() as u32 - 1)
                });
            }
        }
        Self {
            fragment: formulas.fragment(formula),
            automaton: Automaton::new(formulas, alphabet),
            formula,
            letters,
        }
    }

    /// The product in which the automaton has read the path so far, from the wanted states on.
    pub fn product(&mut self, matrix: &Matrix, wanted: Option<&StateSet>) -> Result<Product> {
        let start = self.automaton.start(self.formula)?;
        let mut read =
            |from, state: StateId| self.automaton.step(from, self.letters[state.index()]);
        let starts = wanted.map_or(Wanted::Everywhere, Wanted::In);
        let starts = starts.list(matrix.state_count()).into_iter();
        let starts = starts.map(|state| Ok((state, read(start, state)?)));
        let starts = starts.collect::<Result<Vec<_>>>()?;
        Product::explore(matrix, &starts, |_| true, read)
    }
}

/// The pairs of a state of some matrix and a state of an automaton that can be reached.
pub(super) struct Product {
    pub matrix: Matrix,
    /// The pair of each state after the sinks.
    pairs: Vec<(StateId, State)>,
    /// Each starting state of the first matrix, with its state here.
    starts: Vec<(StateId, StateId)>,
    base_state_count: usize,
}

/// Numbers pairs in order of arrival.
struct Numbering {
    pairs: Vec<(StateId, State)>,
    /// For each state of the first matrix: the automaton's state and the number of its first few
    /// pairs, or zeros. Most have no others.
    first: Vec<[[u32; 2]; 4]>,
    others: FxHashMap<(StateId, State), u32>,
}

impl Numbering {
    fn new(state_count: usize) -> Self {
        Self {
            pairs: Vec::new(),
            first: vec![Default::default(); state_count],
            others: FxHashMap::default(),
        }
    }

    #[inline]
    fn number(&mut self, pair: (StateId, State)) -> StateId {
        let memory = match pair.1 {
            State::REJECT => return REJECTED,
            State::ACCEPT => return ACCEPTED,
            memory => memory.index() as u32,
        };
        let mut slots = self.first[pair.0.index()].iter_mut();
        let number = match slots.find(|&&mut [known, number]| known == memory || number == 0) {
            Some([known, number]) => {
                *known = memory;
                number
            }
            None => self.others.entry(pair).or_default(),
        };
        if *number == 0 {
            *number = StateId::new(SINKS + self.pairs.len()).0;
            self.pairs.push(pair);
        }
        StateId(*number)
    }
}

impl Product {
    /// Follows the rows that `keep_row` accepts, of which each state reached must have one.
    /// `read` moves the automaton on entering a state.
    pub fn explore(
        base: &Matrix,
        starts: &[(StateId, State)],
        keep_row: impl Fn(usize) -> bool,
        mut read: impl FnMut(State, StateId) -> Result<State>,
    ) -> Result<Self> {
        let mut numbering = Numbering::new(base.state_count());
        let starts = Vec::from_iter(starts.iter().map(|&pair| (pair.0, numbering.number(pair))));
        let mut matrix =
            Matrix::from_rows([REJECTED, ACCEPTED].map(|sink| [[(sink.index(), 1.0)]]));
        let mut entries = Vec::new();
        while let Some(&(state, memory)) = numbering.pairs.get(matrix.state_count() - SINKS) {
            for row in base.rows(state).filter(|&row| keep_row(row)) {
                entries.clear();
                for (target, weight) in base.entries(row) {
                    entries.push((numbering.number((target, read(memory, target)?)), weight));
                }
                matrix.push_row(&mut entries);
            }
            matrix.finish_state();
            if matrix.entry_count() > MAX_TRANSITIONS {
                return Err(too_large(&format!(
                    "its product with the model has over {MAX_TRANSITIONS} transitions"
                )));
            }
        }
        Ok(Self {
            matrix,
            pairs: numbering.pairs,
            starts,
            base_state_count: base.state_count(),
        })
    }

    /// The pair of a state that is no sink.
    pub fn pair(&self, state: StateId) -> (StateId, State) {
        self.pairs[state.index() - SINKS]
    }

    /// The states in which the automaton has not decided.
    pub fn open(&self) -> StateSet {
        let mut open = StateSet::with_capacity(self.matrix.state_count());
        open.insert_range(SINKS..);
        open
    }

    /// The one state in which the automaton has accepted.
    pub fn accepted(&self) -> StateSet {
        let mut accepted = StateSet::with_capacity(self.matrix.state_count());
        accepted.insert(ACCEPTED.index());
        accepted
    }

    /// The rewards of the first matrix, for a product that kept all rows. The sinks earn nothing.
    pub fn lift_rewards(&self, base: &Matrix, rewards: &Rewards) -> Rewards {
        let lift = |values: &[f64], places: &mut dyn Iterator<Item = usize>| match values {
            [] => Vec::new(),
            _ => Vec::from_iter([0.0; SINKS].into_iter().chain(places.map(|at| values[at]))),
        };
        let states = || self.pairs.iter().map(|&(state, _)| state);
        Rewards {
            of_state: lift(&rewards.of_state, &mut states().map(Id::index)),
            of_row: lift(&rewards.of_row, &mut states().flat_map(|it| base.rows(it))),
        }
    }

    /// Runs `solve` on the product, and gives its values in the first matrix's starting states.
    fn solve(
        &self,
        solver: &Solver,
        ask: Ask,
        solve: impl FnOnce(&Solver, Ask) -> Result<Vec<f64>>,
    ) -> Result<Vec<f64>> {
        let mut starts = StateSet::with_capacity(self.matrix.state_count());
        starts.extend(self.starts.iter().map(|(_, start)| start.index()));
        let ask = Ask {
            optimum: ask.optimum,
            wanted: Some(&starts),
        };
        let values = solve(&solver.on(&self.matrix), ask)?;
        let mut projected = vec![0.0; self.base_state_count];
        for (state, start) in &self.starts {
            projected[state.index()] = values[start.index()];
        }
        Ok(projected)
    }
}

/// Runs `solve` on the product of the solver's matrix or, where there is none, on that matrix.
pub(super) fn solve_on(
    product: Option<&Product>,
    solver: &Solver,
    ask: Ask,
    solve: impl FnOnce(&Solver, Ask) -> Result<Vec<f64>>,
) -> Result<Vec<f64>> {
    match product {
        Some(product) => product.solve(solver, ask, solve),
        None => solve(solver, ask),
    }
}
