//! References that share nothing with the product: dense powers, and trying every policy.

use itertools::Itertools;
use tracemark::ids::{Id, StateId, StateSet};
use tracemark::sparse::Matrix;
use tracemark::syntax::Optimum;

/// A chain, with a reward for each step from each state.
#[derive(Clone)]
pub struct Dense {
    pub chances: Vec<Vec<f64>>,
    pub rewards: Vec<f64>,
}

impl Dense {
    pub fn new(matrix: &Matrix, rows: &[usize], rewards: &[f64]) -> Self {
        let dense = |&row: &usize| {
            let mut dense = vec![0.0; rows.len()];
            matrix.entries(row).for_each(|(t, p)| dense[t.index()] = p);
            dense
        };
        Self {
            chances: rows.iter().map(dense).collect(),
            rewards: rows.iter().map(|&row| rewards[row]).collect(),
        }
    }

    /// Reads the weights as rates, and takes a step of so little time that it has one jump at most.
    pub fn euler_step(mut self, length: f64) -> Self {
        for (state, row) in self.chances.iter_mut().enumerate() {
            row[state] = 0.0;
            row.iter_mut().for_each(|rate| *rate *= length);
            row[state] = 1.0 - row.iter().sum::<f64>();
            self.rewards[state] *= length;
        }
        self
    }

    pub fn stopped_in(mut self, stops: impl Fn(usize) -> bool) -> Self {
        for state in (0..self.rewards.len()).filter(|&state| stops(state)) {
            self.chances[state].fill(0.0);
            self.chances[state][state] = 1.0;
            self.rewards[state] = 0.0;
        }
        self
    }

    pub fn expect(&self, values: &[f64]) -> Vec<f64> {
        let dot = |row: &Vec<f64>| row.iter().zip(values).map(|(p, x)| p * x).sum();
        self.chances.iter().map(dot).collect()
    }

    /// The chain whose one step is `2^times` of these.
    pub fn squared(mut self, times: u32) -> Self {
        let size = self.rewards.len();
        for _ in 0..times {
            let onwards = |row: &Vec<f64>| {
                let entry = |to| (0..size).map(|via| row[via] * self.chances[via][to]).sum();
                let row: Vec<f64> = (0..size).map(entry).collect();
                row.iter().map(|p| p / row.iter().sum::<f64>()).collect()
            };
            let later = self.expect(&self.rewards);
            self = Self {
                chances: self.chances.iter().map(onwards).collect(),
                rewards: later
                    .iter()
                    .zip(&self.rewards)
                    .map(|(a, b)| a + b)
                    .collect(),
            };
        }
        self
    }

    /// One step to the limit. It lingers, against periods, and the reward is that of the whole run.
    pub fn limit(self) -> Self {
        self.euler_step(1.0 / 64.0).squared(40)
    }
}

/// The best value of each state under any policy without memory.
pub fn over_policies(
    matrix: &Matrix,
    rewards: &[f64],
    optimum: Optimum,
    values: impl Fn(Dense) -> Vec<f64>,
) -> Vec<f64> {
    let policies = matrix.states().map(|state| matrix.rows(state));
    policies
        .multi_cartesian_product()
        .map(|rows| values(Dense::new(matrix, &rows, rewards)))
        .reduce(|a, b| {
            a.iter()
                .zip(b)
                .map(|(a, b)| better(optimum, *a, b))
                .collect()
        })
        .unwrap()
}

pub fn better(optimum: Optimum, a: f64, b: f64) -> f64 {
    match optimum {
        Optimum::Min => a.min(b),
        Optimum::Max => a.max(b),
    }
}

/// Plain value iteration, for a fixed number of steps.
pub fn iterate(
    matrix: &Matrix,
    rewards: &[f64],
    moving: &StateSet,
    optimum: Optimum,
    mut values: Vec<f64>,
    steps: u64,
) -> Vec<f64> {
    for _ in 0..steps {
        let before = values.clone();
        for state in moving.ones() {
            let rows = matrix.rows(StateId::new(state));
            let offers = rows.map(|row| rewards[row] + matrix.dot(row, &before));
            values[state] = offers.reduce(|a, b| better(optimum, a, b)).unwrap();
        }
    }
    values
}

/// The maximal end components, found by testing every subset.
pub fn end_components(matrix: &Matrix, states: &StateSet, rows: &StateSet) -> Vec<Vec<usize>> {
    let is_end_component = |members: &Vec<usize>| {
        let inside = |row: usize| {
            let targets = matrix.row_targets(row).iter().map(|target| target.index());
            let stays = rows.contains(row) && targets.clone().all(|t| members.contains(&t));
            targets.filter(move |_| stays)
        };
        let successors = |state: usize| matrix.rows(StateId::new(state)).flat_map(inside);
        members.iter().all(|&start| {
            let mut found: Vec<usize> = successors(start).collect();
            for _ in members {
                let next = found.iter().flat_map(|&state| successors(state));
                found = next.chain(found.clone()).unique().collect();
            }
            members.iter().all(|member| found.contains(member))
        })
    };
    let subsets = states.ones().powerset().skip(1);
    let all: Vec<Vec<usize>> = subsets.filter(is_end_component).collect();
    let is_maximal = |small: &&Vec<usize>| {
        !all.iter()
            .any(|large| large.len() > small.len() && large.contains(&small[0]))
    };
    all.iter().filter(is_maximal).cloned().sorted().collect()
}
