//! The commands whose guards hold in a state, and the teams that can therefore move.

use std::ops::Range;

use super::System;
use crate::diagnostic::Result;

/// Working space that is kept from one state to the next.
#[derive(Clone, Debug, Default)]
pub(super) struct Enabled {
    /// In increasing order.
    pub commands: Vec<u32>,
    /// For each port: where its commands lie in `commands`.
    of_port: Vec<Range<u32>>,
    /// The ports that have any.
    ports: Vec<u32>,
    /// The teams that have a command in each port, in increasing order.
    pub teams: Vec<u32>,
}

impl Enabled {
    /// The enabled commands of a port.
    #[inline]
    pub fn of_port(&self, port: u32) -> &[u32] {
        let Range { start, end } = self.of_port[port as usize];
        &self.commands[start as usize..end as usize]
    }
}

impl System {
    #[inline]
    pub(super) fn find_enabled(&self, state: &[u64], out: &mut Enabled) -> Result<()> {
        let Enabled {
            commands,
            of_port,
            ports,
            teams,
        } = out;
        of_port.resize(self.ports.len(), 0..0);
        for port in ports.drain(..) {
            of_port[port as usize] = 0..0;
        }
        self.guards.holding(state, commands)?;
        commands.sort_unstable();
        for (position, &command) in (0..).zip(&*commands) {
            let port = self.commands[command as usize].port;
            let found = &mut of_port[port as usize];
            if found.end == 0 {
                found.start = position;
                ports.push(port);
            }
            found.end = position + 1;
        }
        teams.clear();
        for &port in &*ports {
            let led = self.team_starts[port as usize]..self.team_starts[port as usize + 1];
            for team in led {
                let ports = &self.teams[team as usize].ports;
                if ports.len() == 1 || ports.iter().all(|&port| of_port[port as usize].end > 0) {
                    teams.push(team);
                }
            }
        }
        Ok(())
    }
}
