//! Reachability and total rewards: what the graph decides, and the equations that remain.

pub mod equations;
mod iteration;
mod leak;
pub mod policy;
pub mod topological;

use self::topological::Problem;
use crate::diagnostic::Result;
use crate::graph::{Components, RowSet, all_states, complement, set_where, without};
use crate::ids::{Id, StateSet};
use crate::solve::{Ask, Earnings, Solver, indicator};
use crate::syntax::Optimum;

impl Solver<'_> {
    /// The probability of `stay U goal`. It is 0 or 1 only where that is exact.
    pub fn until(&self, stay: &StateSet, goal: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        let positive = self.graph.positive(stay, goal, ask.optimum);
        let sure = self.graph.almost_sure_among(&positive, goal, ask.optimum);
        // A minimising scheduler that can stay in an end component has 0 there.
        let collapse = ask.optimum == Optimum::Max;
        self.probabilities(&without(&positive, &sure), &sure, collapse, ask)
    }

    /// The probability of `stay W goal`. Unlike 1 minus that of its negation, it is precise when
    /// it is small.
    pub fn weak_until(&self, stay: &StateSet, goal: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        let open = without(stay, goal);
        let failure = without(&complement(stay), goal);
        let against = ask.optimum.opposite();
        let may_fail = self.graph.positive(&open, &failure, against);
        let fails = self.graph.almost_sure_among(&may_fail, &failure, against);
        let collapse = ask.optimum == Optimum::Min;
        let unknown = without(&may_fail, &fails);
        self.probabilities(&unknown, &complement(&may_fail), collapse, ask)
    }

    fn probabilities(
        &self,
        unknown: &StateSet,
        sure: &StateSet,
        collapse: bool,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let problem = Problem {
            unknown,
            rewards: &[],
            collapsed: &self.end_components_if(collapse, unknown, None),
            value_of_staying: &[],
        };
        let mut values = self.solve(&problem, indicator(sure), ask)?;
        for state in unknown.ones() {
            values[state] = values[state].clamp(f64::MIN_POSITIVE, 1f64.next_down());
        }
        Ok(values)
    }

    /// The expected reward until `goal`. As in PRISM, a scheduler that may miss the goal earns
    /// infinitely much.
    pub fn reach_reward(&self, earnings: Earnings, goal: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        self.rewards_until(&self.row_rewards(earnings)?, goal, ask)
    }

    fn rewards_until(&self, rewards: &[f64], goal: &StateSet, ask: Ask) -> Result<Vec<f64>> {
        let everywhere = all_states(self.matrix);
        let finite = self
            .graph
            .almost_sure(&everywhere, goal, ask.optimum.opposite());
        // A minimising scheduler may wander for free in these, but must leave in the end.
        let collapse = ask.optimum == Optimum::Min;
        self.rewards(rewards, &without(&finite, goal), &finite, collapse, ask)
    }

    /// The expected reward of a whole run.
    pub fn total_reward(&self, earnings: Earnings, ask: Ask) -> Result<Vec<f64>> {
        let matrix = self.matrix;
        let rewards = self.row_rewards(earnings)?;
        let everywhere = all_states(matrix);
        if ask.optimum == Optimum::Min {
            let idle = self
                .graph
                .end_components(&everywhere, Some(&free_rows(&rewards)));
            return self.rewards_until(&rewards, &idle.states(), ask);
        }
        let recurrent = self.graph.end_components(&everywhere, None);
        let mut endless = StateSet::with_capacity(matrix.state_count());
        for &state in recurrent.iter().flatten() {
            let mut inner = recurrent.inner_rows(matrix, state);
            endless.set(state.index(), inner.any(|row| rewards[row] > 0.0));
        }
        let finite = complement(&self.graph.can_reach(&everywhere, &endless));
        self.rewards(&rewards, &finite, &finite, true, ask)
    }

    /// The rewards earned inside `earning`; infinite outside `finite`.
    fn rewards(
        &self,
        rewards: &[f64],
        earning: &StateSet,
        finite: &StateSet,
        collapse: bool,
        ask: Ask,
    ) -> Result<Vec<f64>> {
        let mut rewarded = self.rewarded(rewards);
        rewarded.intersect_with(earning);
        let unknown = self.graph.can_reach(earning, &rewarded);
        let mut values = vec![0.0; finite.len()];
        finite
            .zeroes()
            .for_each(|state| values[state] = f64::INFINITY);
        let problem = Problem {
            unknown: &unknown,
            rewards,
            collapsed: &self.end_components_if(collapse, &unknown, Some(&free_rows(rewards))),
            value_of_staying: &[],
        };
        self.solve(&problem, values, ask)
    }

    /// The states that have a row with a reward.
    pub(super) fn rewarded(&self, rewards: &[f64]) -> StateSet {
        set_where(self.matrix.state_count(), |state| {
            let mut rows = self.matrix.rows(Id::new(state));
            rows.any(|row| rewards[row] > 0.0)
        })
    }

    /// The undecided states of a chain never hold an end component.
    fn end_components_if(
        &self,
        needed: bool,
        states: &StateSet,
        rows: Option<&RowSet>,
    ) -> Components {
        if needed && !self.matrix.is_chain() {
            self.graph.end_components(states, rows)
        } else {
            Components::none(states.len())
        }
    }
}

/// The rows that earn nothing.
pub(super) fn free_rows(rewards: &[f64]) -> RowSet {
    set_where(rewards.len(), |row| rewards[row] == 0.0)
}
