//! Long-run averages: a bound on the gain of each end component, then a stopping problem.

use super::unbounded::Stopping;
use super::{Robust, pick};
use crate::graph::{Components, all_states};
use crate::ids::{Id, StateId, StateSet};
use crate::syntax::Optimum;

impl Robust<'_> {
    pub(super) fn long_run(&self, earnings: &[f64], wanted: &StateSet) -> Vec<f64> {
        let all = all_states(self.high);
        let lasting = self.graph.end_components(&all, None);
        let mut bias = vec![0.0; all.len()];
        let gain = |members| self.gain(members, &lasting, earnings, &mut bias);
        let gains: Vec<f64> = lasting.iter().map(gain).collect();
        let problem = Stopping {
            values: vec![0.0; all.len()],
            open: all,
            earnings: &[],
            collapsed: lasting,
            ceiling: gains.iter().copied().fold(0.0, f64::max),
            staying: gains,
        };
        self.settle(problem, wanted)
    }

    /// Whatever the bias is, the gain of an end component lies between the least and the greatest
    /// amount that one step adds to it. Relative value iteration brings the two together.
    fn gain(
        &self,
        members: &[StateId],
        lasting: &Components,
        earnings: &[f64],
        bias: &mut [f64],
    ) -> f64 {
        let (sweeps, _) = self.sweeps();
        let mut bound = None;
        for _ in 0..sweeps {
            let added = |&state: &StateId| {
                let rows = self
                    .high
                    .rows(state)
                    .filter(|&row| self.stays_in(lasting, state, row));
                let values = rows.map(|row| earnings[row] + self.expectation(row, bias));
                let best = values.reduce(|a, b| pick(self.optimum, a, b));
                best.expect("each state of an end component can stay") - bias[state.index()]
            };
            let added: Vec<f64> = members.iter().map(added).collect();
            let extreme = |side| added.iter().fold(added[0], |a, &b| pick(side, a, b));
            bound = Some(extreme(self.side));
            if extreme(Optimum::Max) - extreme(Optimum::Min) <= self.effort.precision {
                break;
            }
            // Half a step, as a whole one would never settle in a periodic component.
            for (member, step) in members.iter().zip(&added) {
                bias[member.index()] += (step - added[0]) / 2.0;
            }
        }
        bound.expect("there is at least one sweep").max(0.0)
    }
}
