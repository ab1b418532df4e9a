//! All of CTL at once, as Bazille et al. state it (result 2, and theorem 2 of `docs/pac.md`): every
//! entry within `epsilon Cond / m^2`, from runs that are reset when they see a state twice.
//!
//! Three things are added. Cond is that of the learned chain. Okamoto's bound gets a term that lets
//! it hold at every look. Several bottom components cost a factor that the slides do not need, as
//! their theorem is about reaching one state.

use super::Request;
use super::confidence::divergence_limit;
use super::rule::Rule;
use super::sampler::{Endless, Sample, Sampler, support_of};
use crate::diagnostic::Result;
use crate::graph::{all_states, bottom_components, complement, set_where};
use crate::ids::{Id, ModelKind, StateId};
use crate::model::Model;
use crate::solve::{Ask, Horizon, Solver, indicator};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// The slides' allowance for smoothing.
const SMOOTHED: f64 = 1.1;

pub(super) struct Conditioning {
    starts: Vec<StateId>,
    /// The rows with several successors. The others are known from the support.
    uncertain: Vec<usize>,
    /// How close each frequency must be, if Cond is 1.
    accuracy: f64,
    /// The chance that one entry is not.
    risk: f64,
    pub smoothing: f64,
    /// For each state, the last run that saw it.
    seen_in: Vec<u64>,
}

impl Conditioning {
    pub fn new(support: &Model, epsilon: f64, delta: f64) -> Self {
        let matrix = &support.transitions;
        let states = matrix.state_count() as f64;
        let risk = delta / (SMOOTHED * states * states);
        let for_bottoms = 1.0 + (bottom_components(matrix).len() as f64).ln() / 2.0;
        let rows = 0..matrix.row_count();
        Self {
            starts: support.initial.states(),
            uncertain: rows
                .filter(|&row| matrix.positions(row).len() > 1)
                .collect(),
            accuracy: epsilon / (SMOOTHED * states * states * for_bottoms),
            risk,
            smoothing: ((SMOOTHED - 1.0) * states * (2.0 / risk).ln() / (2.0 * epsilon)).min(1.0),
            seen_in: vec![0; matrix.state_count()],
        }
    }

    /// The least number of visits that brings a frequency within `accuracy`.
    fn visits_for(&self, accuracy: f64) -> f64 {
        let mut visits = 1.0;
        loop {
            let needed = visits * divergence_limit(visits, self.risk) / (2.0 * accuracy * accuracy);
            if needed <= visits {
                return visits;
            }
            visits = needed.ceil();
            if visits.is_infinite() {
                return visits;
            }
        }
    }
}

impl Rule for Conditioning {
    fn fewest_events(&self) -> f64 {
        self.uncertain.len() as f64 * self.visits_for(self.accuracy)
    }

    fn round(&mut self, sampler: &mut Sampler) -> Result<(), Endless> {
        for &start in &self.starts {
            let run = sampler.sample.runs + 1;
            sampler.run(start, |from, to| {
                self.seen_in[from.index()] = run;
                self.seen_in[to.index()] != run
            })?;
        }
        Ok(())
    }

    fn rounds_needed(&mut self, sample: &Sample, rounds: f64) -> Result<f64> {
        let Some(fewest) = self.uncertain.iter().map(|&row| sample.trials(row)).min() else {
            return Ok(0.0);
        };
        let cond = conditioning(&sample.model(self.smoothing).transitions)?;
        Ok(rounds * (self.visits_for(self.accuracy * cond) / fewest as f64))
    }
}

/// The events that this rule would need, with Cond and the shares of the visits as the first
/// `pilot` events show them.
pub(crate) fn stated_forecast(truth: &Model, request: &Request, pilot: u64) -> Result<f64> {
    let support = support_of(truth);
    let mut sampler = Sampler::new(truth, &support, request.seed, u64::MAX);
    let mut rule = Conditioning::new(&support, request.epsilon, request.delta);
    while sampler.sample.events < pilot && rule.round(&mut sampler).is_ok() {}
    Ok(rule.rounds_needed(&sampler.sample, 1.0)? * sampler.sample.events as f64)
}

/// Cond of the slides: the least chance to leave, within m steps, the other states that can reach
/// some state.
fn conditioning(chain: &Matrix) -> Result<f64> {
    let solver = Solver::new(chain, ModelKind::Dtmc);
    let (all, count) = (all_states(chain), chain.state_count());
    let ask = Ask {
        optimum: Optimum::Min,
        wanted: None,
    };
    let mut least: f64 = 1.0;
    for state in 0..count {
        let mut reaching = solver
            .graph()
            .can_reach(&all, &set_where(count, |other| other == state));
        reaching.remove(state);
        let away = complement(&reaching);
        let leaves = solver.bounded(
            &all,
            &away,
            &indicator(&away),
            Horizon::Steps(count as u64),
            ask,
        )?;
        least = leaves.into_iter().fold(least, f64::min);
    }
    Ok(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cond_of_the_slides_chain_is_the_chance_to_leave_its_loop_in_three_steps() {
        let tau = 0.01;
        let rows = [
            vec![(0, 1.0 - 2.0 * tau), (1, tau), (2, tau)],
            vec![(1, 1.0)],
            vec![(2, 1.0)],
        ];
        let cond = conditioning(&Matrix::from_rows(rows.map(|row| [row]))).unwrap();
        assert!((cond - (1.0 - 0.98f64.powi(3))).abs() < 1e-12, "{cond}");
    }
}
