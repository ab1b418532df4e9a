//! All of CTL at once, by expected visits (theorem 3 of `docs/pac.md`).
//!
//! The *load* of a state is the number of times that the learned chain can be expected to visit it
//! before an until formula is decided, over the number of times that the sample did. The rule stops
//! when no load is above `2 epsilon^2 / (m ln 4 + ln(1 / delta))`.

use super::rule::Rule;
use super::sampler::{Endless, Sample, Sampler};
use crate::diagnostic::{Error, Result};
use crate::graph::{Components, bottom_components, components};
use crate::ids::{Id, StateId};
use crate::model::Model;
use crate::sparse::Matrix;

/// The most states in one bottom component, whose hitting times take cubic time.
const LARGEST_COMPONENT: usize = 2000;
/// The share of epsilon that smoothing may use up.
const FOR_SMOOTHING: f64 = 0.01;

pub(super) struct Visits {
    starts: Vec<StateId>,
    bottoms: Components,
    allowed_load: f64,
    pub smoothing: f64,
    /// For each bottom component, the runs that ended in it.
    arrivals: Vec<u64>,
    /// For each state, the last run that left it.
    left_in: Vec<u64>,
}

impl Visits {
    pub fn new(support: &Model, epsilon: f64, delta: f64) -> Result<Self> {
        let matrix = &support.transitions;
        let bottoms = bottom_components(matrix);
        if let Some(large) = bottoms
            .iter()
            .find(|members| members.len() > LARGEST_COMPONENT)
        {
            let message = format!(
                "all of CTL is certified for bottom components of up to {LARGEST_COMPONENT} \
                 states, and this chain has one of {}",
                large.len()
            );
            return Err(Error::new(message).help("use --mode intervals"));
        }
        let starts = support.initial.states();
        let evidence = matrix.state_count() as f64 * 4f64.ln() + (starts.len() as f64 / delta).ln();
        let allowed_load = 2.0 * ((1.0 - FOR_SMOOTHING) * epsilon).powi(2) / evidence;
        let smoothing = FOR_SMOOTHING * epsilon / (allowed_load * matrix.entry_count() as f64);
        Ok(Self {
            starts,
            allowed_load,
            smoothing: smoothing.min(1.0),
            arrivals: vec![0; bottoms.len()],
            left_in: vec![0; matrix.state_count()],
            bottoms,
        })
    }

    /// Whether every run ends in an absorbing state, which fixes their number in advance.
    pub fn is_absorbing(&self) -> bool {
        self.bottoms.iter().all(|members| members.len() == 1)
    }

    /// The highest load, given the most visits to each member of a bottom component.
    fn load(&self, sample: &Sample, rounds: f64, visits: impl Fn(&[StateId]) -> Vec<f64>) -> f64 {
        // No run ends in a transient state, so each visits it as often as the learned chain does.
        let is_transient = |&start: &StateId| self.bottoms.of(start).is_none();
        let mut load = if self.starts.iter().any(is_transient) {
            rounds.recip()
        } else {
            0.0
        };
        for (members, &arrivals) in self.bottoms.iter().zip(&self.arrivals) {
            if members.len() > 1 && arrivals > 0 {
                let reached = (arrivals as f64 / rounds).min(1.0);
                for (member, visits) in members.iter().zip(visits(members)) {
                    load = load.max(reached * visits / sample.trials(member.index()) as f64);
                }
            }
        }
        load
    }
}

impl Rule for Visits {
    fn fewest_events(&self) -> f64 {
        let loaded = |&start: &StateId| match self.bottoms.of(start) {
            None => 1,
            Some(bottom) => self.bottoms.members(bottom).len() - 1,
        };
        self.starts.iter().map(loaded).max().unwrap_or(0) as f64 / self.allowed_load
    }

    /// A run ends in an absorbing state, or once it has left each state of its bottom component.
    /// The slides' reset would starve the states that lie behind many loops.
    fn round(&mut self, sampler: &mut Sampler) -> Result<(), Endless> {
        for &start in &self.starts {
            let (run, mut left) = (sampler.sample.runs + 1, 0);
            let last = sampler.run(start, |from, to| {
                let Some(bottom) = self.bottoms.of(to) else {
                    return true;
                };
                let is_new = std::mem::replace(&mut self.left_in[from.index()], run) != run;
                left += usize::from(is_new && self.bottoms.of(from).is_some());
                let size = self.bottoms.members(bottom).len();
                size > 1 && left < size
            })?;
            self.arrivals[self
                .bottoms
                .of(last)
                .expect("runs end in a bottom component")] += 1;
        }
        Ok(())
    }

    fn rounds_needed(&mut self, sample: &Sample, rounds: f64) -> Result<f64> {
        // One visit each is a lower bound, which spares most looks the hitting times.
        let mut load = self.load(sample, rounds, |members| vec![1.0; members.len()]);
        if load <= self.allowed_load && !self.is_absorbing() {
            let chain = sample.model(0.0).transitions;
            let seen = components(&chain, &self.bottoms.states());
            load = self.load(sample, rounds, |members| {
                match seen
                    .of(members[0])
                    .map(|component| seen.members(component).len())
                {
                    Some(size) if size == members.len() => most_visits(&chain, members),
                    _ => vec![f64::INFINITY; members.len()],
                }
            });
        }
        Ok(rounds * (load / self.allowed_load))
    }
}

/// For each member `s` of a bottom component: the expected visits to `s`, from `s`, before the
/// member that takes longest. That is the long-run share of `s` times the time there and back.
fn most_visits(chain: &Matrix, members: &[StateId]) -> Vec<f64> {
    let size = members.len();
    let mut number = vec![0; chain.state_count()];
    for (at, member) in members.iter().enumerate() {
        number[member.index()] = at;
    }
    let steps = |from: usize| {
        let entries = chain.entries(members[from].index());
        entries.map(|(target, weight)| (number[target.index()], weight))
    };

    // `before_root[u][v]`: the expected visits to v, from u, before the root, which is member 0.
    let mut before_root = vec![vec![0.0; size]; size];
    for (from, row) in before_root.iter_mut().enumerate() {
        row[from] = 1.0;
        for (to, weight) in steps(from).filter(|&(to, _)| from != 0 && to != 0) {
            row[to] -= weight;
        }
    }
    invert(&mut before_root);
    before_root[0][0] = 0.0;

    // The visits between two visits to the root are the long-run shares, up to a factor.
    let share = |v: usize| match v {
        0 => 1.0,
        _ => steps(0).map(|(u, weight)| weight * before_root[u][v]).sum(),
    };
    let shares: Vec<f64> = (0..size).map(share).collect();
    let one_way = |u: usize, v: usize| (before_root[v][v] - before_root[u][v]) / shares[v];
    let furthest = |s| {
        (0..size)
            .map(|t| one_way(s, t) + one_way(t, s))
            .fold(0.0, f64::max)
    };
    (0..size).map(|s| shares[s] * furthest(s)).collect()
}

/// Gauss-Jordan elimination in place. `I - P` is diagonally dominant, and needs no pivoting.
fn invert(matrix: &mut [Vec<f64>]) {
    for pivot in 0..matrix.len() {
        let mut pivot_row = std::mem::take(&mut matrix[pivot]);
        let scale = std::mem::replace(&mut pivot_row[pivot], 1.0).recip();
        pivot_row.iter_mut().for_each(|entry| *entry *= scale);
        for row in matrix.iter_mut().filter(|row| !row.is_empty()) {
            let factor = std::mem::take(&mut row[pivot]);
            if factor != 0.0 {
                for (entry, subtracted) in row.iter_mut().zip(&pivot_row) {
                    *entry -= factor * subtracted;
                }
            }
        }
        matrix[pivot] = pivot_row;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn visits_are_those_of_a_naive_iteration() {
        let rows = [
            vec![(0, 0.5), (1, 0.3), (3, 0.2)],
            vec![(0, 0.9), (2, 0.1)],
            vec![(1, 0.2), (2, 0.7), (3, 0.1)],
            vec![(0, 1.0)],
        ];
        let chain = Matrix::from_rows(rows.clone().map(|row| [row]));
        let naive = |s: usize, t: usize| {
            let mut visits = [0.0; 4];
            for u in (0..4).cycle().take(40_000).filter(|&u| u != t) {
                let later: f64 = rows[u].iter().map(|&(v, weight)| weight * visits[v]).sum();
                visits[u] = f64::from(u == s) + later;
            }
            visits[s]
        };
        let members = [2, 0, 3, 1].map(StateId);
        for (member, visits) in members.iter().zip(most_visits(&chain, &members)) {
            let expected = (0..4).map(|t| naive(member.index(), t)).fold(0.0, f64::max);
            assert!((visits - expected).abs() < 1e-9, "{visits} for {expected}");
        }
    }
}
