//! Howard's policy iteration for the best gain of an end component, over elimination.

use std::cell::RefCell;

use super::mdp::ValueIteration;
use crate::graph::{Graph, all_states, bottom_components};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::elimination::number::{Number, Precision};
use crate::solve::elimination::{self, Row, lifted};
use crate::solve::race::{Budget, Outcome, Stop, pass_work};
use crate::solve::unbounded::equations::Equations;
use crate::solve::unbounded::policy;
use crate::solve::{TOLERANCE, best, rounding};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// Only so many rounds look ahead, so that the iteration surely ends.
const MOST_LOOKS_AHEAD: usize = 32;

/// What a policy is worth. The bias of a state is `earned - due`, both counted until the policy
/// comes home. They are kept apart, so that nothing is subtracted.
struct Worth<N> {
    gain: N,
    earned: Vec<N>,
    due: Vec<N>,
    /// A difference that rounding cannot come near.
    noise: N,
}

pub(super) struct PolicyIteration<'a, 'b> {
    component: &'a Equations,
    optimum: Optimum,
    /// Its biases suggest a policy.
    iteration: &'a RefCell<ValueIteration<'b>>,
    policy: Vec<usize>,
    is_improved: bool,
    /// How many more rounds may look ahead.
    looks_ahead: usize,
    /// The states whose row the last improvement changed.
    switched: StateSet,
    /// Where it stood before it first looked ahead.
    plain_start: Option<Position>,
}

struct Position {
    policy: Vec<usize>,
    switched: StateSet,
    biases: Vec<f64>,
}

impl<'a, 'b> PolicyIteration<'a, 'b> {
    pub fn new(
        component: &'a Equations,
        optimum: Optimum,
        iteration: &'a RefCell<ValueIteration<'b>>,
    ) -> Self {
        let matrix = &component.matrix;
        Self {
            component,
            optimum,
            iteration,
            policy: matrix
                .states()
                .map(|state| matrix.rows(state).start)
                .collect(),
            is_improved: false,
            looks_ahead: MOST_LOOKS_AHEAD,
            switched: all_states(matrix),
            plain_start: None,
        }
    }

    /// Goes on from the best policy so far.
    pub fn run<P: Precision>(&mut self, precision: P, budget: &mut Budget) -> Outcome<f64> {
        let outcome = self.improve_to_the_end(precision, budget);
        // Looking ahead can end on a policy that seldom comes home. Plain rounds cost less than the
        // digits that it would need.
        let is_imprecise = outcome == Err(Stop::OutOfPrecision);
        let Some(start) = self.plain_start.take_if(|_| is_imprecise) else {
            return outcome;
        };
        (self.policy, self.switched, self.looks_ahead) = (start.policy, start.switched, 0);
        self.iteration.borrow_mut().biases = start.biases;
        self.improve_to_the_end(precision, budget)
    }

    fn improve_to_the_end<P: Precision>(
        &mut self,
        precision: P,
        budget: &mut Budget,
    ) -> Outcome<f64> {
        let matrix = &self.component.matrix;
        if !self.is_improved {
            self.follow_biases(0.0);
            self.switched = all_states(matrix);
        }
        loop {
            let work_before = budget.work;
            budget.spend(16.0 * pass_work(matrix) * precision.cost())?;
            let worth = self.evaluate(precision, budget)?;
            self.is_improved = true;
            self.improve(precision, &worth)?;
            let is_precise = worth.noise <= worth.gain.times(&precision.lift(TOLERANCE / 4.0));
            if self.switched.is_clear() {
                let gain = is_precise.then(|| P::lower(&worth.gain));
                return gain.ok_or(Stop::OutOfPrecision);
            }
            if is_precise && self.looks_ahead > 0 {
                // As much again as this round took.
                let work = work_before - budget.work;
                budget.work -= work;
                self.look_ahead::<P>(&worth, work);
            }
        }
    }

    fn evaluate<P: Precision>(
        &mut self,
        precision: P,
        budget: &mut Budget,
    ) -> Outcome<Worth<P::Real>> {
        let home = self.keep_one_recurrent_class();
        let [mut earned, mut steps] = self.until(home, precision, budget)?;
        let gain = std::mem::take(&mut earned[home]).over(&std::mem::take(&mut steps[home]));
        let due: Vec<P::Real> = steps.iter().map(|steps| steps.times(&gain)).collect();
        let numbers = earned.iter().chain(&due);
        let largest = numbers.fold(&gain, |a, b| if a < b { b } else { a });
        let noise = precision.noise(&self.component.matrix).times(largest);
        Ok(Worth {
            gain,
            earned,
            due,
            noise,
        })
    }

    /// Switches each state to its best row, if that is better by more than noise.
    fn improve<P: Precision>(&mut self, precision: P, worth: &Worth<P::Real>) -> Outcome<()> {
        let Equations { matrix, gains, .. } = self.component;
        let Worth {
            gain,
            earned,
            due,
            noise,
        } = worth;
        let mut is_exact = true;
        self.switched.clear();
        for state in 0..due.len() {
            let (current, mut record) = (self.policy[state], None);
            for row in matrix.rows(StateId::new(state)) {
                let after = |gain, values: &[P::Real]| {
                    let step = Row {
                        gain,
                        ..Row::default()
                    };
                    step.value_with(lifted(matrix, row, precision), values)
                };
                // What a bias subtracts goes to the other side of the comparison.
                let offer = after(precision.lift(gains[row]), earned).plus(&due[state]);
                let price = after(gain.clone(), due).plus(&earned[state]);
                let (more, less) = match self.optimum {
                    Optimum::Max => (offer, price),
                    Optimum::Min => (price, offer),
                };
                if row == current {
                    is_exact &= more <= less.plus(noise) && less <= more.plus(noise);
                } else if more > less.plus(noise)
                    && (record.as_ref()).is_none_or(|(m, l)| more.plus(l) > less.plus(m))
                {
                    record = Some((more, less));
                    self.policy[state] = row;
                    self.switched.insert(state);
                }
            }
        }
        is_exact.then_some(()).ok_or(Stop::OutOfPrecision)
    }

    /// Improves the policy by some `work` of value iteration from its biases. One improvement alone
    /// often moves the border between two choices by a single state.
    fn look_ahead<P: Precision>(&mut self, worth: &Worth<P::Real>, work: f64) {
        let pairs = worth.earned.iter().zip(&worth.due);
        let biases = Vec::from_iter(pairs.map(|(earned, due)| P::lower(earned) - P::lower(due)));
        let largest = best(Optimum::Max, biases.iter().map(|bias| bias.abs()));
        let noise = 16.0 * rounding(&self.component.matrix) * largest;
        if biases.iter().all(|bias| bias.is_finite()) && noise <= TOLERANCE * P::lower(&worth.gain)
        {
            self.plain_start.get_or_insert_with(|| Position {
                policy: self.policy.clone(),
                switched: self.switched.clone(),
                biases: self.iteration.borrow().biases.clone(),
            });
            self.iteration.borrow_mut().step_from(&biases, work);
            self.follow_biases(noise);
            self.looks_ahead -= 1;
        }
    }

    /// Switches each state to the row that the biases make best, if that is by more than `noise`.
    fn follow_biases(&mut self, noise: f64) {
        let Equations { matrix, gains, .. } = self.component;
        let biases = &self.iteration.borrow().biases;
        let after = |row| gains[row] + matrix.dot(row, biases);
        for state in matrix.states() {
            let row = self
                .best_of(matrix.rows(state), after)
                .expect("a state has a row");
            if (after(row) - after(self.policy[state.index()])).abs() > noise {
                self.policy[state.index()] = row;
                self.switched.insert(state.index());
            }
        }
    }

    /// Redirects the policy so that all runs end in one class, and returns a state of it.
    /// A class with a switched state is better than the one before.
    fn keep_one_recurrent_class(&mut self) -> usize {
        let matrix = &self.component.matrix;
        let entries = |&row: &usize| [matrix.entries(row).map(|(to, p)| (to.index(), p))];
        let chain = Matrix::from_rows(self.policy.iter().map(entries));
        let classes = bottom_components(&chain);
        let is_switched =
            |class: &&[StateId]| class.iter().any(|s| self.switched.contains(s.index()));
        // Returns to a state with a good bias tend to be quick, which saves digits.
        let biases = &self.iteration.borrow().biases;
        let best_home = |states: &mut dyn Iterator<Item = &StateId>| {
            self.best_of(states.map(|state| state.index()), |state| biases[state])
        };
        let home = best_home(&mut classes.iter().filter(is_switched).flatten())
            .or_else(|| best_home(&mut classes.members(0).iter()))
            .expect("a chain has a recurrent state");
        if classes.len() > 1 {
            let mut goal = StateSet::with_capacity(self.policy.len());
            goal.insert(home);
            let arrives = Graph::new(&chain).can_reach(&all_states(&chain), &goal);
            let kept = |(state, &row)| arrives.contains(state).then_some(row);
            self.policy =
                policy::complete(matrix, self.policy.iter().enumerate().map(kept).collect());
        }
        home
    }

    fn best_of(
        &self,
        items: impl Iterator<Item = usize>,
        worth: impl Fn(usize) -> f64,
    ) -> Option<usize> {
        let order = |a: &usize, b: &usize| worth(*a).total_cmp(&worth(*b));
        match self.optimum {
            Optimum::Min => items.min_by(order),
            Optimum::Max => items.max_by(order),
        }
    }

    /// The expected reward and steps until the policy next enters `home`.
    fn until<P: Precision>(
        &self,
        home: usize,
        precision: P,
        budget: &mut Budget,
    ) -> Outcome<[Vec<P::Real>; 2]> {
        let rows = self.policy.iter().enumerate().map(|(state, &row)| {
            let mut equation = Row::of(&self.component.matrix, row, precision);
            equation.gain = precision.lift(self.component.gains[row]);
            equation.time = precision.lift(1.0);
            if let Some(at) = equation
                .entries
                .iter()
                .position(|entry| entry.0 as usize == home)
            {
                equation.exit = equation.entries.swap_remove(at).1;
            }
            equation.entries.retain(|entry| entry.0 as usize != state);
            equation
        });
        elimination::solve_for(rows.collect(), precision.cost(), budget)
    }
}
