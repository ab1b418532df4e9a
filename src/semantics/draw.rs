//! One random successor of a state, without the cost of listing them all.
//!
//! It picks a team, then a command of each of its ports, then an update of each command. That gives
//! the distribution of [`System::successors`], with the choices of an MDP equally likely.

use rand::{Rng, RngExt};
use smallvec::SmallVec;

use super::System;
use super::command::{Command, Update};
use super::enabled::Enabled;
use super::input::{Input, Naming};
use crate::diagnostic::Result;
use crate::ids::ModelKind;

/// A step that was drawn. Reuse it: once it has grown, [`System::draw`] does not allocate.
#[derive(Debug, Default)]
pub(crate) struct Drawn {
    pub target: Vec<u64>,
    /// The choice that it took, in an MDP.
    pub input: Option<Input>,
    /// The exit rate of a CTMC's state, and otherwise the number of moves. It is 0 in a deadlock,
    /// whose target is the state itself.
    pub total_weight: f64,
    /// Whether no step leads anywhere else.
    pub is_absorbing: bool,
    enabled: Enabled,
    team_weights: Vec<f64>,
    commands: Vec<u32>,
    /// Those of the commands or updates to pick from.
    weights: Vec<f64>,
}

impl System {
    /// Draws a step from the packed `state`. It finds only the faults of what it evaluates.
    pub(crate) fn draw(&self, state: &[u64], rng: &mut impl Rng, out: &mut Drawn) -> Result<()> {
        out.target.clear();
        out.target.extend_from_slice(state);
        out.input = None;
        self.weigh_teams(state, out)
            .and_then(|()| self.move_a_team(state, rng, out))
            .and_then(|()| {
                out.is_absorbing = out.target.iter().eq(state) && !self.can_leave(state, out)?;
                Ok(())
            })
            .map_err(|fault| self.scope.blame(fault, state))
    }

    /// Whether any move changes the state. The commands of a team set different variables, so one
    /// cannot undo what another does.
    fn can_leave(&self, state: &[u64], drawn: &Drawn) -> Result<bool> {
        let teams = drawn.enabled.teams.iter().zip(&drawn.team_weights);
        let moving = teams.filter(|&(_, &weight)| weight > 0.0);
        let ports = moving.flat_map(|(&team, _)| &self.teams[team as usize].ports);
        let (mut target, mut leaves) = (SmallVec::<[u64; 4]>::from_slice(state), false);
        for &command in ports.flat_map(|&port| drawn.enabled.of_port(port)) {
            let command = &self.commands[command as usize];
            command.weigh(self.kind, state, |update, _| {
                command.updates[update].apply(&self.scope, state, &mut target)?;
                leaves |= !target.iter().eq(state);
                Ok(())
            })?;
            if leaves {
                break;
            }
        }
        Ok(leaves)
    }

    #[inline]
    fn weigh_teams(&self, state: &[u64], out: &mut Drawn) -> Result<()> {
        self.find_enabled(state, &mut out.enabled)?;
        out.team_weights.clear();
        let mut total = 0.0;
        for &team in &out.enabled.teams {
            let mut product = 1.0;
            for &port in &self.teams[team as usize].ports {
                let mut sum = 0.0;
                for &command in out.enabled.of_port(port) {
                    sum += self.weight(command, state)?;
                }
                product *= sum;
            }
            out.team_weights.push(product);
            total += product;
        }
        out.total_weight = total;
        match total.is_finite() {
            true => Ok(()),
            false => Err(self.rates_overflow(&out.enabled)),
        }
    }

    /// The probabilities of a command sum to 1, so only rates need a look.
    #[inline(always)]
    fn weight(&self, command: u32, state: &[u64]) -> Result<f64> {
        match self.kind {
            ModelKind::Ctmc => {
                self.commands[command as usize].weigh(self.kind, state, |_, _| Ok(()))
            }
            _ => Ok(1.0),
        }
    }

    #[inline]
    fn move_a_team(&self, state: &[u64], rng: &mut impl Rng, out: &mut Drawn) -> Result<()> {
        if out.total_weight == 0.0 {
            return Ok(());
        }
        let team = out.enabled.teams[pick(&out.team_weights, out.total_weight, rng)];
        let mut rank = 0_u64;
        out.commands.clear();
        for &port in &self.teams[team as usize].ports {
            let options = out.enabled.of_port(port);
            let position = self.pick_command(options, state, rng, &mut out.weights)?;
            rank = rank
                .wrapping_mul(options.len() as u64)
                .wrapping_add(position as u64);
            out.commands.push(options[position]);
            let command = &self.commands[options[position] as usize];
            let update = self.pick_update(command, state, rng, &mut out.weights)?;
            update.apply(&self.scope, state, &mut out.target)?;
        }
        if self.kind == ModelKind::Mdp {
            out.input = Some(Input(self.name_of_drawn(team, rank, out)));
        }
        Ok(())
    }

    #[inline]
    fn pick_command(
        &self,
        options: &[u32],
        state: &[u64],
        rng: &mut impl Rng,
        weights: &mut Vec<f64>,
    ) -> Result<usize> {
        if options.len() == 1 {
            return Ok(0);
        }
        weights.clear();
        for &command in options {
            weights.push(self.weight(command, state)?);
        }
        Ok(pick(weights, weights.iter().sum(), rng))
    }

    #[inline]
    fn pick_update<'a>(
        &self,
        command: &'a Command,
        state: &[u64],
        rng: &mut impl Rng,
        weights: &mut Vec<f64>,
    ) -> Result<&'a Update> {
        weights.clear();
        weights.resize(command.updates.len(), 0.0);
        let total = command.weigh(self.kind, state, |position, weight| {
            weights[position] = weight;
            Ok(())
        })?;
        Ok(&command.updates[pick(weights, total, rng)])
    }

    fn name_of_drawn(&self, team: u32, rank: u64, drawn: &Drawn) -> Naming {
        let action = |team: u32| self.teams[team as usize].action;
        let teams = drawn.enabled.teams.iter().zip(&drawn.team_weights);
        let alike = teams.filter(|&(&other, _)| action(other) == action(team));
        match action(team) {
            Some(action) if alike.map(|(_, moves)| moves).sum::<f64>() == 1.0 => {
                Naming::Action(action)
            }
            _ => self.naming(team, drawn.commands.iter().copied(), rank),
        }
    }
}

/// The position of one of some weights, each with its share of their positive `total` as its chance.
#[inline]
fn pick(weights: &[f64], total: f64, rng: &mut impl Rng) -> usize {
    let mut rest = rng.random::<f64>() * total;
    let found = weights.iter().position(|weight| {
        rest -= weight;
        rest < 0.0
    });
    // The last takes whatever rounding leaves over.
    let last = || weights.iter().rposition(|&weight| weight > 0.0);
    found.or_else(last).expect("some weight is positive")
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use rand::SeedableRng;
    use rand_xoshiro::Xoshiro256PlusPlus;
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::diagnostic::Source;
    use crate::semantics::{Constants, Successors};
    use crate::syntax::parse_program;

    /// Overlapping guards, two ways to synchronise, a weight of zero, a global, loops and deadlocks.
    const MODULES: &str = "
        global g : [0..2];
        module a x : [0..2];
            [] x=0 -> 0.3 : (x'=1) + 0.7 : (g'=1);
            [go] x<2 -> x/2 : (x'=0) + 1-x/2 : (x'=x+1);
            [go] x=1 -> (x'=2);
            [solo] x=1 & g=1 -> 0.5 : (g'=2) + 0.5 : true;
        endmodule
        module b y : [0..2];
            [go] y<2 -> 0.2 : (y'=y+1) + 0.8 : true;
            [go] y=0 & x=1 -> (y'=2);
            [] y=1 -> RATE : (y'=0);
            [] y=2 & g=2 -> true;
        endmodule";

    #[test]
    fn draws_have_the_distribution_of_the_listed_successors() {
        const DRAWS: usize = 20_000;
        for (kind, rate) in [("dtmc", "1"), ("mdp", "1"), ("ctmc", "3*x")] {
            let text = kind.to_owned() + &MODULES.replace("RATE", rate);
            let program = parse_program(&Source::new("model", text)).unwrap();
            let system = System::new(&program, &Constants::default()).unwrap();
            let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
            let (mut listed, mut drawn) = (Successors::default(), Drawn::default());
            let mut states = system.initial_states().map(<[u64]>::to_vec).collect_vec();
            let mut next = 0;
            while let Some(state) = states.get(next).cloned() {
                system.successors(&state, &mut listed).unwrap();
                let total: f64 = listed.all_branches().0.iter().sum();
                let mut gaps = FxHashMap::<_, f64>::default();
                for choice in 0..listed.choice_count() {
                    for (weight, target) in listed.branches(choice) {
                        *gaps
                            .entry((listed.input(choice), target.to_vec()))
                            .or_default() += weight / total;
                        if !states.iter().any(|known| known == target) {
                            states.push(target.to_vec());
                        }
                    }
                }
                for _ in 0..DRAWS {
                    system.draw(&state, &mut rng, &mut drawn).unwrap();
                    assert_eq!(drawn.is_absorbing, listed.is_absorbing(&state));
                    let gap = gaps.get_mut(&(drawn.input, drawn.target.clone()));
                    *gap.expect("a listed branch") -= 1.0 / DRAWS as f64;
                }
                assert!(
                    gaps.values().all(|gap| gap.abs() < 0.015),
                    "{kind} {gaps:?}"
                );
                assert_eq!(drawn.total_weight == 0.0, listed.is_deadlock());
                if kind == "ctmc" && !listed.is_deadlock() {
                    assert!((drawn.total_weight - total).abs() < 1e-12);
                }
                next += 1;
            }
            assert!(states.len() > 15);
        }
    }
}
