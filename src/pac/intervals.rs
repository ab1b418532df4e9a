//! Any unnested property, by an interval model (theorem 4 of `docs/pac.md`).
//!
//! Each probability gets an interval that holds at every sample size. The rule stops when all
//! models in those intervals give each property a value within epsilon of the learned one.

use std::io::Write;
use std::ops::RangeInclusive;

use rayon::prelude::*;

use super::Request;
use super::claim::Number;
use super::confidence::plausible;
use super::curiosity;
use super::robust::{Effort, Robust};
use super::rule::{Rule, within_reach};
use super::sampler::{Endless, Sample, Sampler};
use crate::check::{Earned, Plan, Rest, Task, problem};
use crate::diagnostic::{Error, Result};
use crate::export::{Branch, write_prism_with};
use crate::graph::{Components, bottom_components};
use crate::ids::{Id, ModelKind, StateId};
use crate::interval::Interval;
use crate::model::Model;
use crate::solve::{Horizon, Solver};
use crate::sparse::Matrix;
use crate::syntax::{FilterOp, Optimum};

/// Stands for a lower end of 0, which a matrix cannot hold and PRISM does not accept. Its effect
/// on a bound is far below that of rounding.
const ABOVE_ZERO: f64 = 1e-300;
/// The steps that the shortest run takes inside a bottom component.
const SHORTEST_STAY: u64 = 16;
/// The share of epsilon that an unfinished iteration may cost.
const FOR_ITERATION: f64 = 0.01;

/// A model with an interval in place of each probability. For a CTMC, it is the jump chain.
#[derive(Clone, Debug)]
pub struct IntervalModel {
    low: Model,
    high: Model,
}

impl IntervalModel {
    /// Intervals that all hold with probability `1 - delta`, at every sample size.
    fn of(sample: &Sample, delta: f64) -> Self {
        let support = &sample.support.transitions;
        // The second entry of a row of two says nothing new.
        let free = |row| match support.positions(row).len() {
            entries @ ..=2 => entries - 1,
            entries => entries,
        };
        let risk = delta / (0..support.row_count()).map(free).sum::<usize>().max(1) as f64;
        let of_row = |row| {
            let (trials, counts) = (sample.trials(row), &sample.counts[support.positions(row)]);
            counts.iter().map(move |&hits| match counts.len() {
                1 => Interval::around(1.0, 0.0),
                _ => plausible(hits, trials, risk),
            })
        };
        let intervals: Vec<Interval> = (0..support.row_count()).flat_map(of_row).collect();
        Self::new(sample.support, &intervals)
    }

    pub(super) fn new(support: &Model, intervals: &[Interval]) -> Self {
        let shape = &support.transitions;
        let with = |end: fn(&Interval) -> f64| {
            let entry = |at: usize| {
                (
                    shape.targets()[at].index(),
                    end(&intervals[at]).max(ABOVE_ZERO),
                )
            };
            let rows = |state| shape.rows(state).map(|row| shape.positions(row).map(entry));
            Model {
                transitions: Matrix::from_rows(shape.states().map(rows)),
                ..support.clone()
            }
        };
        Self {
            low: with(|interval| interval.low),
            high: with(|interval| interval.high),
        }
    }

    /// The interval of each entry of the true model's matrix.
    pub fn intervals(&self) -> impl Iterator<Item = Interval> {
        let [low, high] = [&self.low, &self.high].map(|model| model.transitions.weights());
        low.iter()
            .zip(high)
            .map(|(&low, &high)| Interval { low, high })
    }

    /// Writes it in the PRISM language, as an interval DTMC or MDP.
    pub fn write_prism(&self, out: &mut dyn Write) -> Result<()> {
        if self.low.kind == ModelKind::Ctmc {
            return Err(Error::new("PRISM has no interval CTMCs"));
        }
        let intervals: Vec<Interval> = self.intervals().collect();
        write_prism_with(&self.low, out, |branch, _| match branch {
            Branch::Entry(at) => format!("[{:?},{:?}]", intervals[at].low, intervals[at].high),
            Branch::First(_) => unreachable!("a random first state is refused"),
        })
    }

    /// Bounds on a number in each of the states in which it is asked.
    pub(super) fn bounds(&self, number: &Number, effort: Effort) -> Result<Vec<Interval>> {
        // A product only copies and adds up weights, so it carries each end as it would a
        // probability, and both have one shape.
        let low = problem(&self.low, number.query, &number.states)?;
        let high = problem(&self.high, number.query, &number.states)?;
        let solver = Solver::new(&self.low.transitions, self.low.kind);
        let bound = |side| {
            low.solve_with(&solver, |solver, ask| {
                let robust = Robust {
                    graph: solver.graph(),
                    high: high.product().unwrap_or(&self.high.transitions),
                    optimum: ask.optimum,
                    side,
                    effort,
                };
                Ok(robust.solve(&low.task, ask.wanted.expect("the problem names its states")))
            })
        };
        let (low, high) = (bound(Optimum::Min)?, bound(Optimum::Max)?);
        let ceiling = if number.is_reward() {
            f64::INFINITY
        } else {
            1.0
        };
        let in_state = |state: usize| Interval {
            low: low[state].clamp(0.0, ceiling),
            high: high[state].clamp(0.0, ceiling),
        };
        Ok(number.states.ones().map(in_state).collect())
    }
}

pub(super) struct Intervals<'a> {
    numbers: &'a [&'a Number<'a>],
    request: &'a Request,
    pub smoothing: f64,
    starts: Vec<StateId>,
    bottoms: Components,
    /// The steps after which no property looks.
    horizon: u64,
    /// The state of the sequence 1, 1, 2, 1, 1, 2, 4, ..., whose current member is the second.
    restarts: (u64, u64),
    /// New weights for the choices of an MDP, from the last look.
    steering: Option<Vec<f64>>,
    /// The interval model at the last look.
    pub model: Option<IntervalModel>,
    /// The bounds on each number at the last look, or why it was given up.
    pub bounds: Vec<Result<Interval>>,
}

impl<'a> Intervals<'a> {
    pub fn new(support: &Model, numbers: &'a [&'a Number], request: &'a Request) -> Result<Self> {
        let mut horizon = 1;
        for number in numbers {
            let steps = steps_read(&problem(support, number.query, &number.states)?.task);
            horizon = horizon.max(
                steps
                    .filter(|_| number.filter.is_none())
                    .unwrap_or(u64::MAX),
            );
        }
        Ok(Self {
            numbers,
            request,
            // Any constant is sound, as the rule measures from the smoothed model's own values.
            smoothing: request.epsilon.min(0.5),
            starts: support.initial.states(),
            bottoms: bottom_components(&support.transitions),
            horizon,
            restarts: (1, 1),
            steering: None,
            model: None,
            bounds: vec![
                Ok(Interval {
                    low: 0.0,
                    high: f64::INFINITY
                });
                numbers.len()
            ],
        })
    }
}

impl Rule for Intervals<'_> {
    const GROWTH: RangeInclusive<f64> = 1.1..=4.0;

    fn fewest_events(&self) -> f64 {
        0.0
    }

    /// No one length of run suits both the states near the start and those far inside a bottom
    /// component, so all lengths get an equal share, as in the restarts of Luby et al. (1993).
    fn round(&mut self, sampler: &mut Sampler) -> Result<(), Endless> {
        if let Some(weights) = self.steering.take() {
            sampler.steer(&weights);
        }
        let (series, scale) = self.restarts;
        let is_last = series.trailing_zeros() == scale.trailing_zeros();
        self.restarts = if is_last {
            (series + 1, 1)
        } else {
            (series, 2 * scale)
        };
        for &start in &self.starts {
            let (mut steps, mut inside) = (0, 0);
            sampler.run(start, |_, to| {
                steps += 1;
                steps < self.horizon
                    && self.bottoms.of(to).is_none_or(|bottom| {
                        inside += 1;
                        inside <= SHORTEST_STAY * scale && self.bottoms.members(bottom).len() > 1
                    })
            })?;
        }
        Ok(())
    }

    fn rounds_needed(&mut self, sample: &Sample, rounds: f64) -> Result<f64> {
        let Request { epsilon, delta, .. } = *self.request;
        let (model, learned) = (
            IntervalModel::of(sample, delta),
            sample.model(self.smoothing),
        );
        let effort = Effort {
            work: sample.events,
            precision: FOR_ITERATION * epsilon,
        };
        let judge = |number: &Number| -> Result<(Interval, f64)> {
            let (values, bounds) = (number.values(&learned)?, model.bounds(number, effort)?);
            let (bounds, error) = filtered(number.filter, &values, &bounds);
            let factor = (error / epsilon).powi(2);
            within_reach(factor, sample.events, self.request)?;
            Ok((bounds, factor))
        };
        // The intervals hold for all properties at once, so one can be given up and the rest kept.
        let update = |(number, bounds): (&&Number, &mut Result<Interval>)| {
            let judged = bounds.clone().and_then(|_| judge(number));
            *bounds = judged.clone().map(|(bounds, _)| bounds);
            judged.map_or(0.0, |(_, factor)| factor)
        };
        let factors = self.numbers.par_iter().zip(&mut self.bounds).map(update);
        let factor = factors.reduce(|| 0.0, f64::max);
        if let [Err(error), others @ ..] = &self.bounds[..]
            && others.iter().all(Result::is_err)
        {
            return Err(error.clone());
        }
        self.steering = (learned.kind == ModelKind::Mdp)
            .then(|| curiosity::weights(sample, &learned.transitions));
        self.model = Some(model);
        Ok(rounds * factor)
    }
}

/// The steps of a path that a task looks at, if they are bounded.
fn steps_read(task: &Task) -> Option<u64> {
    let steps = |horizon: &Horizon| match horizon {
        Horizon::Steps(steps) => Some(*steps),
        Horizon::Time(_) => None,
    };
    match task {
        Task::Path(Plan {
            phases,
            rest: Rest::Now(_),
        }) => phases.iter().map(|phase| steps(&phase.horizon)).sum(),
        Task::Reward(_, Earned::Cumulative(horizon) | Earned::Instantaneous(horizon)) => {
            steps(horizon)
        }
        _ => None,
    }
}

/// Bounds on what a filter makes of several states, and how far they lie from the learned value.
/// With no `min` or `max`, both extremes are reported, so both count.
pub(super) fn filtered(
    filter: Option<FilterOp>,
    learned: &[f64],
    bounds: &[Interval],
) -> (Interval, f64) {
    let extreme = |pick: fn(f64, f64) -> f64| {
        let over = |of_state: &dyn Fn(usize) -> f64| {
            (1..bounds.len()).map(of_state).fold(of_state(0), pick)
        };
        let (low, high) = (over(&|at| bounds[at].low), over(&|at| bounds[at].high));
        let value = over(&|at| learned[at]);
        let distance = |end: f64| {
            if end == value {
                0.0
            } else {
                (end - value).abs()
            }
        };
        (Interval { low, high }, distance(low).max(distance(high)))
    };
    match (filter, extreme(f64::min), extreme(f64::max)) {
        (Some(FilterOp::Min), least, _) => least,
        (Some(FilterOp::Max), _, greatest) => greatest,
        (_, (Interval { low, .. }, below), (Interval { high, .. }, above)) => {
            (Interval { low, high }, below.max(above))
        }
    }
}
