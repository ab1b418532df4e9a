//! Trial runs, which stand in for the state space where that is too large to build.

use std::hash::BuildHasher;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::dynamics::{Dynamics, ProgramDynamics, Starts};
use super::stream;
use super::walker::Walker;
use crate::diagnostic::Result;
use crate::explore::StateTable;
use crate::ids::{Id, StateId};
use crate::model::{Initial, Label, Model};
use crate::observe::Observation;
use crate::semantics::{Drawn, Successors, System, Valuations};
use crate::sparse::Matrix;
use crate::syntax::Expr;
use crate::trace::Ending;

/// How many trial runs there are.
pub(super) const TRIALS: u64 = 32;
/// How far a trial run goes to get around a system.
pub(super) const TRIAL_STEPS: u64 = 2000;
/// A survey lists no more transitions than about this.
const SURVEYED_TRANSITIONS: usize = 300_000;

/// One trial run, with random numbers that no seed changes. Gives whether it ended by itself.
pub(super) fn trial_run(
    walker: &mut Walker<'_>,
    number: u64,
    symbols: u64,
    visit: impl FnMut(&[u64]),
) -> Result<bool> {
    let mut batch = walker.start_batch();
    walker.walk(&mut stream(u64::MAX, number), symbols, &mut batch, visit)?;
    Ok(batch.get(0).ending != Ending::Cut)
}

/// Whether under a third of the steps of some trial runs lead to a state that was seen before.
pub(super) fn roams(system: &System, starts: &Starts) -> bool {
    const STEPS: u64 = TRIALS * TRIAL_STEPS;
    const EARLY_RETURNS: u64 = 32;
    let (mut rng, mut drawn) = (stream(u64::MAX, 0), Drawn::default());
    let (mut state, mut seen) = (Vec::new(), FxHashSet::default());
    let (mut returns, mut steps_in_run) = (0, TRIAL_STEPS);
    for step in 0..STEPS {
        if steps_in_run == TRIAL_STEPS || drawn.is_absorbing {
            starts.draw(&mut rng).clone_into(&mut state);
            steps_in_run = 0;
        }
        returns += u64::from(!seen.insert(FxBuildHasher.hash_one(&state)));
        // A small model shows itself early. A fault is for the sample to report, if it gets there.
        let is_small = returns > (STEPS / 3).min(EARLY_RETURNS + step / 2);
        if is_small || system.draw(&state, &mut rng, &mut drawn).is_err() {
            return false;
        }
        steps_in_run += 1;
        std::mem::swap(&mut state, &mut drawn.target);
    }
    true
}

/// The part of a program's state space that some trial runs visit, with its labels.
///
/// The successors of those states are listed too, and loop on themselves.
pub fn survey(system: &System) -> Result<Model> {
    let nothing = Observation::default();
    let dynamics = ProgramDynamics::new(system, &nothing)?;
    let mut walker = Walker::new(&dynamics);
    let (mut states, mut numbers) = (StateTable::new(system.words()), Vec::new());
    let mut initial = IndexSet::<StateId>::new();
    for number in 0..TRIALS {
        numbers.clear();
        let visit = |state: &[u64]| states.number_all(state, &mut numbers);
        trial_run(&mut walker, number, TRIAL_STEPS, visit)?;
        initial.insert(numbers[0]);
    }

    let visited = states.len();
    let (mut matrix, mut successors) = (Matrix::default(), Successors::default());
    while matrix.state_count() < states.len() {
        if matrix.state_count() < visited && matrix.entry_count() < SURVEYED_TRANSITIONS {
            let state = &states.starting_at(matrix.state_count())[..system.words()];
            system.successors(state, &mut successors)?;
            numbers.clear();
            states.number_all(successors.all_branches().1, &mut numbers);
            let mut targets = numbers.iter();
            for choice in 0..successors.choice_count() {
                let row = successors.weights(choice).iter().zip(&mut targets);
                let entry = |(&weight, &target)| (target, weight);
                matrix.push_row(&mut row.map(entry).collect::<Vec<_>>());
            }
        } else {
            matrix.push_row(&mut [(StateId::new(matrix.state_count()), 1.0)]);
        }
        matrix.finish_state();
    }
    let mut model = Model::new(
        dynamics.kind(),
        matrix,
        Initial::States(initial.into_iter().collect()),
    );
    model.valuations = Valuations::from_packed(system.scope().clone(), states.into_states());
    let condition = |(name, it): (&String, &Expr)| (name.clone(), Label::Condition(it.clone()));
    model.labels.extend(system.labels().iter().map(condition));
    model
        .labels
        .insert("deadlock".to_owned(), Label::States(Vec::new()));
    Ok(model)
}
