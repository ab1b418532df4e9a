//! The names of an MDP's choices.

use super::System;
use super::compose::{Port, Team};

/// The name of a choice in an MDP, which [`System::input_name`] spells out.
///
/// It depends on the program and the choice alone. Equal inputs have equal names, and the choices
/// of one state have different ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Input(pub(super) Naming);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Naming {
    /// By an action that no other choice of the state has.
    Action(u32),
    /// By the command of each port of a team, as the digits of a number.
    Commands { team: u32, digits: u64 },
    /// By its rank in the state among the choices of a team with over 2^64 combinations.
    Rank { team: u32, rank: u64 },
}

impl System {
    /// The name of an input. It has no comma, slash or space.
    ///
    /// That is `send` where one choice has that action; otherwise `send:bus.2+station.5` for the
    /// second command of `bus` with the fifth of `station`, and `bus.3` where there is no action.
    pub fn input_name(&self, input: Input) -> String {
        match input.0 {
            Naming::Action(action) => self.actions[action as usize].clone(),
            Naming::Commands { team, digits } => {
                self.prefix(team) + &self.commands_of(team, digits)
            }
            Naming::Rank { team, rank } => {
                format!("{}{}.{}", self.prefix(team), team + 1, rank + 1)
            }
        }
    }

    /// The name of the move in which a team takes these commands, one of each port. `rank` is its
    /// place among the team's moves in this state.
    #[inline]
    pub(super) fn naming(
        &self,
        team: u32,
        commands: impl IntoIterator<Item = u32>,
        rank: u64,
    ) -> Naming {
        let Team { ports, .. } = &self.teams[team as usize];
        let digits = ports
            .iter()
            .zip(commands)
            .try_fold(0_u64, |digits, (&port, command)| {
                let all = &self.ports[port as usize].commands;
                digits
                    .checked_mul(all.len() as u64)?
                    .checked_add((command - all.start).into())
            });
        match digits {
            Some(digits) => Naming::Commands { team, digits },
            None => Naming::Rank { team, rank },
        }
    }

    fn prefix(&self, team: u32) -> String {
        let action = self.teams[team as usize].action;
        action.map_or_else(String::new, |action| {
            format!("{}:", self.actions[action as usize])
        })
    }

    fn commands_of(&self, team: u32, mut digits: u64) -> String {
        let mut parts = Vec::new();
        for &port in self.teams[team as usize].ports.iter().rev() {
            let Port {
                module, commands, ..
            } = &self.ports[port as usize];
            let count = commands.len() as u64;
            let command = &self.commands[commands.start as usize + (digits % count) as usize];
            parts.push(format!(
                "{}.{}",
                self.module_names[*module], command.position
            ));
            digits /= count;
        }
        parts.reverse();
        parts.join("+")
    }
}
