//! The end components in which a scheduler can satisfy an LTL formula with probability 1.
//!
//! As in Sickert and Křetínský, "MoChiBA: probabilistic LTL model checking using
//! limit-deterministic Büchi automata", ATVA 2016, guesses about the limit are made only inside
//! the maximal end components of the product, so they add nothing to the numerical problem. We
//! search the guesses by branch and bound, where they try them all.

use fixedbitset::FixedBitSet;
use itertools::Itertools;

use super::product::{LtlPath, Product};
use crate::diagnostic::Result;
use crate::graph::{Components, Graph};
use crate::ids::{Id, StateId, StateSet};
use crate::ltl::{Letter, Monitor, too_large, undecided};

/// The most guesses that are tried for one formula.
const MAX_GUESSES: usize = 20_000;

/// The states of the product that have accepted, or lie in an end component that can accept.
pub(super) fn accepting_states(product: &Product, ltl: &mut LtlPath) -> Result<StateSet> {
    let ends = Ends::new(product, &ltl.letters);
    let members = ends.components.iter().flatten();
    let memories = members.map(|&state| product.pair(state).1);
    let memories = memories.sorted_unstable().dedup().collect_vec();
    let parts = undecided(&mut ltl.automaton, &memories);
    // With no choices, a guess that is almost surely right does no harm to any later one.
    let greedy = product.matrix.is_chain();

    let mut won = FixedBitSet::with_capacity(ends.components.len());
    let mut everything = won.clone();
    everything.insert_range(..);
    // Fairness conditions, the usual case, need no search: all their parts hold.
    if parts.len() > 1 {
        let mut monitor = Monitor::new(&mut ltl.automaton, &parts, &vec![true; parts.len()])?;
        won = ends.passing(&everything, &mut monitor)?;
    }
    let first_guess = Vec::from_iter(parts.first().map(|_| true));
    let mut pending = vec![(first_guess, everything)];
    let mut tried = 0;
    while let Some((guess, mut candidates)) = pending.pop() {
        candidates.difference_with(&won);
        if candidates.is_clear() {
            continue;
        }
        tried += 1;
        if tried > MAX_GUESSES {
            return Err(too_large(&format!(
                "it has over {MAX_GUESSES} ways to come true"
            )));
        }
        let mut monitor = Monitor::new(&mut ltl.automaton, &parts, &guess)?;
        let passed = ends.passing(&candidates, &mut monitor)?;
        if let Some((true, earlier)) = guess.split_last() {
            if greedy {
                candidates.difference_with(&passed);
            }
            pending.push(([earlier, &[false]].concat(), candidates));
        }
        if guess.len() == parts.len() {
            won.union_with(&passed);
        } else {
            pending.push(([&guess[..], &[true]].concat(), passed));
        }
    }

    let mut accepting = product.accepted();
    let members = won.ones().flat_map(|end| ends.components.members(end));
    accepting.extend(members.map(|state| state.index()));
    Ok(accepting)
}

/// The maximal end components of a product.
struct Ends<'a> {
    product: &'a Product,
    letters: &'a [Letter],
    components: Components,
    /// The rows that stay in their component.
    staying: FixedBitSet,
}

impl<'a> Ends<'a> {
    fn new(product: &'a Product, letters: &'a [Letter]) -> Self {
        let matrix = &product.matrix;
        let components = Graph::new(matrix).end_components(&product.open(), None);
        let mut staying = FixedBitSet::with_capacity(matrix.row_count());
        for &state in components.iter().flatten() {
            staying.extend(components.inner_rows(matrix, state));
        }
        Self {
            product,
            letters,
            components,
            staying,
        }
    }

    /// The candidates inside which the monitor can be started so that it almost surely accepts.
    fn passing(&self, candidates: &FixedBitSet, monitor: &mut Monitor) -> Result<FixedBitSet> {
        let members = candidates
            .ones()
            .flat_map(|end| self.components.members(end));
        let starts = members.map(|&state| Ok((state, monitor.start(self.product.pair(state).1)?)));
        let starts = starts.collect::<Result<Vec<_>>>()?;
        let letter = |state: StateId| self.letters[self.product.pair(state).0.index()];
        let monitored = Product::explore(
            &self.product.matrix,
            &starts,
            |row| self.staying.contains(row),
            |stage, target| monitor.step(stage, letter(target)),
        )?;
        let recurring = Graph::new(&monitored.matrix).end_components(&monitored.open(), None);
        let pairs = recurring.iter().flatten().map(|&it| monitored.pair(it));
        let mut passed = FixedBitSet::with_capacity(candidates.len());
        passed.extend(
            pairs
                .filter(|&(_, stage)| monitor.completes_round(stage))
                .filter_map(|(state, _)| self.components.of(state)),
        );
        Ok(passed)
    }
}
