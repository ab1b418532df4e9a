//! The successor function: applies the enabled commands, and combines those that synchronise.

use std::ops::Range;

use super::compose::Team;
use super::enabled::Enabled;
use super::input::Naming;
use super::successors::{Branches, Move};
use super::{Successors, System};
use crate::diagnostic::{Error, Result};
use crate::ids::ModelKind;

/// The most words that the targets of one state may take, which is 512 MB.
const MAX_TARGET_WORDS: usize = 1 << 26;

/// One port of the team at hand.
#[derive(Clone, Debug)]
struct Dial {
    /// Its enabled commands that have a branch, as positions in [`Scratch::outcomes`].
    options: Range<usize>,
    at: usize,
}

/// Working space that is kept from one call to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Scratch {
    enabled: Enabled,
    /// For each action: how many moves have it. All zero between calls.
    uses: Vec<u32>,
    dials: Vec<Dial>,
    /// Commands of the team at hand, each with its place in `factors`.
    outcomes: Vec<(u32, Range<usize>)>,
    factors: Branches,
}

impl System {
    /// Puts the choices of the packed `state` in `out`. A fault names its command and the state.
    pub fn successors(&self, state: &[u64], out: &mut Successors) -> Result<()> {
        out.words = state.len();
        out.branches.clear();
        out.moves.clear();
        let found = self
            .find_moves(state, out)
            .and_then(|()| self.check_rates(out));
        found.map_err(|fault| self.scope.blame(fault, state))?;
        out.is_choosing = self.kind == ModelKind::Mdp && !out.moves.is_empty();
        match (out.moves.len(), self.kind) {
            (0, _) => _ = out.branches.push(1.0, state),
            (_, ModelKind::Mdp) => out.name_by_actions(self.actions.len()),
            // Where guards overlap, a DTMC picks among the commands uniformly.
            (count @ 2.., ModelKind::Dtmc) => {
                out.branches
                    .weights
                    .iter_mut()
                    .for_each(|weight| *weight /= count as f64);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn check_rates(&self, out: &Successors) -> Result<()> {
        let rates = &out.branches.weights;
        if self.kind != ModelKind::Ctmc
            || rates.iter().sum::<f64>().is_finite() && !rates.contains(&0.0)
        {
            return Ok(());
        }
        Err(self.rates_overflow(&out.scratch.enabled))
    }

    /// Each rate is sound, but their products and their sum may not be.
    #[cold]
    pub(super) fn rates_overflow(&self, enabled: &Enabled) -> Error {
        Error::at(
            &self.commands[enabled.commands[0] as usize].span,
            "the rates of this and other commands combine to a number too large or too small for a double",
        )
    }

    #[inline]
    fn find_moves(&self, state: &[u64], out: &mut Successors) -> Result<()> {
        self.find_enabled(state, &mut out.scratch.enabled)?;
        for position in 0..out.scratch.enabled.teams.len() {
            self.add_moves(out.scratch.enabled.teams[position], state, out)?;
        }
        Ok(())
    }

    #[inline]
    fn add_moves(&self, number: u32, state: &[u64], out: &mut Successors) -> Result<()> {
        let team = &self.teams[number as usize];
        let [port] = team.ports[..] else {
            return self.add_joint_moves(number, state, out);
        };
        for &command in out.scratch.enabled.of_port(port) {
            let start = out.branches.weights.len();
            self.commands[command as usize].apply(
                self.kind,
                &self.scope,
                state,
                &mut out.branches,
            )?;
            let branches = start..out.branches.weights.len();
            if !branches.is_empty() {
                out.moves.push(Move {
                    action: team.action,
                    branches,
                    naming: self.naming(number, [command], 0),
                });
            }
        }
        Ok(())
    }

    /// Adds a move for each way to pick an enabled command from each port of a team.
    fn add_joint_moves(&self, number: u32, state: &[u64], out: &mut Successors) -> Result<()> {
        let team = &self.teams[number as usize];
        if !self.set_dials(team, state, out)? {
            return Ok(());
        }
        let Scratch {
            dials,
            outcomes,
            factors,
            ..
        } = &mut out.scratch;
        for rank in 0.. {
            let start = out.branches.weights.len();
            out.branches.push(1.0, state);
            for dial in &*dials {
                let factor = outcomes[dial.at].1.clone();
                out.branches.multiply(start, factors, factor, state);
            }
            let commands = dials.iter().map(|dial| outcomes[dial.at].0);
            let naming = self.naming(number, commands, rank);
            let branches = start..out.branches.weights.len();
            out.moves.push(Move {
                action: team.action,
                branches,
                naming,
            });

            let Some(turning) = dials
                .iter()
                .rposition(|dial| dial.at + 1 < dial.options.end)
            else {
                break;
            };
            dials[turning].at += 1;
            dials[turning + 1..]
                .iter_mut()
                .for_each(|dial| dial.at = dial.options.start);
        }
        Ok(())
    }

    /// Applies each enabled command of a team alone. False if some port has only rates of zero.
    fn set_dials(&self, team: &Team, state: &[u64], out: &mut Successors) -> Result<bool> {
        let Scratch {
            enabled,
            dials,
            outcomes,
            factors,
            ..
        } = &mut out.scratch;
        dials.clear();
        outcomes.clear();
        factors.clear();
        let mut size = state.len();
        for &port in &team.ports {
            let (at, first_branch) = (outcomes.len(), factors.weights.len());
            for &command in enabled.of_port(port) {
                let start = factors.weights.len();
                self.commands[command as usize].apply(self.kind, &self.scope, state, factors)?;
                if factors.weights.len() > start {
                    outcomes.push((command, start..factors.weights.len()));
                }
            }
            dials.push(Dial {
                options: at..outcomes.len(),
                at,
            });
            size = size.saturating_mul(factors.weights.len() - first_branch);
        }
        if size.saturating_add(out.branches.targets.len()) > MAX_TARGET_WORDS {
            let limit = MAX_TARGET_WORDS / state.len();
            let message =
                format!("this action leads to more than the limit of {limit} transitions");
            return Err(Error::at(
                &self.commands[outcomes[0].0 as usize].span,
                message,
            ));
        }
        Ok(size > 0)
    }
}

impl Successors {
    /// Names by its action each move that is alone in having it.
    fn name_by_actions(&mut self, action_count: usize) {
        let uses = &mut self.scratch.uses;
        uses.resize(action_count, 0);
        for action in self.moves.iter().filter_map(|it| it.action) {
            uses[action as usize] += 1;
        }
        for one in &mut self.moves {
            if let Some(action) = one.action
                && std::mem::take(&mut uses[action as usize]) == 1
            {
                one.naming = Naming::Action(action);
            }
        }
    }
}
