//! The best long-run average reward of an end component.
//!
//! Whatever biases the states are given, the gain lies between the least and the greatest change
//! that one step makes to them (Odoni, 1969). Value iteration and policy iteration both look for
//! biases that make those two meet.

use std::cell::RefCell;

use super::elimination::{self, Row};
use super::equations::Equations;
use super::number::{Number, Precision, widening};
use super::race::{Budget, Effort, Outcome, Stop, pass_work, race};
use super::{TOLERANCE, best, policy, rounding};
use crate::diagnostic::Result;
use crate::graph::{Graph, all_states, bottom_components};
use crate::ids::{Id, StateId, StateSet};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// The gain, which must not be 0. The rows of `component` have no exits, and may loop.
pub(super) fn solve(component: &Equations, optimum: Optimum, effort: Effort) -> Result<f64> {
    let matrix = &component.matrix;
    let biases = RefCell::new(vec![0.0; matrix.state_count()]);
    let mut policies = Policies {
        component,
        optimum,
        biases: &biases,
        policy: Vec::new(),
        is_improved: false,
        switched: all_states(matrix),
    };
    race(
        matrix,
        effort,
        |budget| iterate(component, optimum, &mut biases.borrow_mut(), budget),
        |budget| widening!(|precision| policies.run(precision, budget)),
    )
}

fn iterate(
    Equations { matrix, gains, .. }: &Equations,
    optimum: Optimum,
    biases: &mut [f64],
    budget: &mut Budget,
) -> Outcome<f64> {
    let rounding = rounding(matrix);
    let mut changes = vec![0.0; biases.len()];
    loop {
        budget.spend(pass_work(matrix))?;
        let (mut low, mut high) = (f64::INFINITY, 0f64);
        for (state, change) in matrix.states().zip(&mut changes) {
            let after = |row| gains[row] + matrix.dot(row, biases);
            let next = best(optimum, matrix.rows(state).map(after));
            *change = next - biases[state.index()];
            low = low.min(*change - next * rounding);
            high = high.max(*change + next * rounding);
        }
        if high - low <= 2.0 * TOLERANCE * low {
            return Ok(low.midpoint(high));
        }
        // Part of a step converges even where the component is periodic.
        for (bias, change) in biases.iter_mut().zip(&changes) {
            *bias += 0.75 * change;
        }
        let least = best(Optimum::Min, biases.iter().copied());
        biases.iter_mut().for_each(|bias| *bias -= least);
    }
}

struct Policies<'a> {
    component: &'a Equations,
    optimum: Optimum,
    /// Those of value iteration, which suggest where to start.
    biases: &'a RefCell<Vec<f64>>,
    policy: Vec<usize>,
    is_improved: bool,
    /// The states whose row the last improvement changed.
    switched: StateSet,
}

impl Policies<'_> {
    fn run<P: Precision>(&mut self, precision: P, budget: &mut Budget) -> Outcome<f64> {
        let Equations { matrix, gains, .. } = self.component;
        if !self.is_improved {
            let biases = self.biases.borrow();
            let after = |row| gains[row] + matrix.dot(row, &biases);
            let greedy = |state| self.best_of(matrix.rows(state), after);
            self.policy = matrix.states().filter_map(greedy).collect();
            self.switched = all_states(matrix);
        }
        loop {
            budget.spend(16.0 * pass_work(matrix) * precision.cost())?;
            let home = self.keep_one_recurrent_class();
            let [mut earned, mut steps] = self.until(home, precision, budget)?;
            self.is_improved = true;
            let gain = std::mem::take(&mut earned[home]).over(&std::mem::take(&mut steps[home]));

            // The bias is `earned - due`. What it subtracts goes to the other side of a comparison.
            let due: Vec<P::Real> = steps.iter().map(|steps| steps.times(&gain)).collect();
            let largest = earned
                .iter()
                .chain(&due)
                .fold(&gain, |a, b| if a < b { b } else { a });
            let noise = precision.noise(matrix).times(largest);
            let mut exact = true;
            self.switched.clear();
            for state in 0..due.len() {
                let (current, mut record) = (self.policy[state], None);
                for row in matrix.rows(StateId::new(state)) {
                    let mut step = Row::of(matrix, row, precision);
                    step.gain = precision.lift(gains[row]);
                    let offer = step.value(&earned).plus(&due[state]);
                    step.gain = gain.clone();
                    let price = step.value(&due).plus(&earned[state]);
                    let (more, less) = match self.optimum {
                        Optimum::Max => (offer, price),
                        Optimum::Min => (price, offer),
                    };
                    if row == current {
                        exact &= more <= less.plus(&noise) && less <= more.plus(&noise);
                    } else if more > less.plus(&noise)
                        && record
                            .as_ref()
                            .is_none_or(|(m, l)| more.plus(l) > less.plus(m))
                    {
                        record = Some((more, less));
                        self.policy[state] = row;
                        self.switched.insert(state);
                    }
                }
            }
            if !exact {
                return Err(Stop::OutOfPrecision);
            }
            if self.switched.is_clear() {
                let is_precise = noise <= gain.times(&precision.lift(TOLERANCE / 4.0));
                return is_precise
                    .then(|| P::lower(&gain))
                    .ok_or(Stop::OutOfPrecision);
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
        let biases = self.biases.borrow();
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
