//! A path formula as a few reachability problems, solved in numbers or on the graph alone.

use crate::diagnostic::Result;
use crate::graph::{Graph, complement, set_where};
use crate::ids::{Id, StateId, StateSet};
use crate::solve::{Ask, Horizon, Solver, indicator};
use crate::syntax::Optimum;

/// Some phases of bounded length, and then a condition on the rest of the path.
///
/// A negation is a plan of its own and never `1 - p`, which would lose the digits of a small value.
#[derive(Debug)]
pub(crate) struct Plan {
    pub phases: Vec<Phase>,
    pub rest: Rest,
}

/// Before the horizon, a path succeeds on entering `goal`, and else fails on leaving `stay`.
#[derive(Debug)]
pub(crate) struct Phase {
    pub stay: StateSet,
    pub goal: StateSet,
    pub horizon: Horizon,
}

/// What a path must do after the last phase.
#[derive(Debug)]
pub(crate) enum Rest {
    /// Be in one of these states.
    Now(StateSet),
    /// `stay U goal`
    Until { stay: StateSet, goal: StateSet },
    /// `stay W goal`
    WeakUntil { stay: StateSet, goal: StateSet },
}

impl From<Rest> for Plan {
    fn from(rest: Rest) -> Self {
        Self {
            phases: Vec::new(),
            rest,
        }
    }
}

impl Plan {
    /// The plan of the paths that fail this one.
    pub fn negated(self) -> Self {
        let dual =
            |stay: StateSet, goal: StateSet| (complement(&goal), complement(&(&stay | &goal)));
        let phases = self.phases.into_iter().map(|phase| {
            let (stay, goal) = dual(phase.stay, phase.goal);
            Phase {
                stay,
                goal,
                ..phase
            }
        });
        let rest = match self.rest {
            Rest::Now(states) => Rest::Now(complement(&states)),
            Rest::Until { stay, goal } => {
                let (stay, goal) = dual(stay, goal);
                Rest::WeakUntil { stay, goal }
            }
            Rest::WeakUntil { stay, goal } => {
                let (stay, goal) = dual(stay, goal);
                Rest::Until { stay, goal }
            }
        };
        Self {
            phases: phases.collect(),
            rest,
        }
    }

    /// The probability of success.
    pub fn values(&self, solver: &Solver, ask: Ask) -> Result<Vec<f64>> {
        // Only the first phase starts in the wanted states.
        let from = |phase: usize| Ask {
            wanted: ask.wanted.filter(|_| phase == 0),
            ..ask
        };
        let last = from(self.phases.len());
        let mut values = match &self.rest {
            Rest::Now(states) => indicator(states),
            Rest::Until { stay, goal } => solver.until(stay, goal, last)?,
            Rest::WeakUntil { stay, goal } => solver.weak_until(stay, goal, last)?,
        };
        for (index, phase) in self.phases.iter().enumerate().rev() {
            values = solver.bounded(
                &phase.stay,
                &phase.goal,
                &values,
                phase.horizon,
                from(index),
            )?;
        }
        Ok(values)
    }

    /// The states in which the probability of success is above 0.
    pub fn positive(&self, graph: &Graph, optimum: Optimum) -> StateSet {
        let last = match &self.rest {
            Rest::Now(states) => states.clone(),
            Rest::Until { stay, goal } => graph.positive(stay, goal, optimum),
            Rest::WeakUntil { stay, goal } => {
                let failed = complement(&(stay | goal));
                complement(&graph.almost_sure(&complement(goal), &failed, optimum.opposite()))
            }
        };
        let phases = self.phases.iter().rev();
        phases.fold(last, |after, phase| phase.positive(after, graph, optimum))
    }
}

impl Phase {
    fn positive(&self, mut after: StateSet, graph: &Graph, optimum: Optimum) -> StateSet {
        let Horizon::Steps(steps) = self.horizon else {
            // Any finite path can be run, and then waited out, within a time above 0.
            return graph.can_reach(&self.stay, &(&self.goal | &(&after & &self.stay)));
        };
        let matrix = graph.matrix();
        // The sets repeat sooner or later. Brent's method finds the period, to skip whole rounds.
        let (mut marked, mut marked_at, mut left) = (after.clone(), 0, steps);
        for step in 1u64.. {
            if left == 0 {
                break;
            }
            let leads_on = |row| {
                matrix
                    .entries(row)
                    .any(|(to, _)| after.contains(to.index()))
            };
            let goes_on = |state| match optimum {
                Optimum::Min => matrix.rows(StateId::new(state)).all(leads_on),
                Optimum::Max => matrix.rows(StateId::new(state)).any(leads_on),
            };
            let before = set_where(matrix.state_count(), |state| {
                self.goal.contains(state) || self.stay.contains(state) && goes_on(state)
            });
            if before == after {
                break;
            }
            after = before;
            left -= 1;
            if after == marked {
                left %= step - marked_at;
            } else if step.is_power_of_two() {
                (marked, marked_at) = (after.clone(), step);
            }
        }
        after
    }
}
