//! Reduces `system ... endsystem`, or its absence, to the sets of commands that move together.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::declare::Instance;
use super::order::{circular, distinct, needed_first};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{Composition, Name, Program, SystemDefinition};

/// The most ways in which the modules of a `system` may synchronise on one action.
const MAX_TEAMS: usize = 1_000_000;

/// An action name, by its position in [`Actions`]. `None` is the lack of one.
pub(super) type Action = Option<u32>;

/// All action names, in order of first use.
pub(super) type Actions = IndexSet<String, FxBuildHasher>;

pub(super) fn intern(actions: &mut Actions, name: &str) -> u32 {
    actions
        .get_index_of(name)
        .unwrap_or_else(|| actions.insert_full(name.to_owned()).0) as u32
}

/// The commands of one module that have one action.
#[derive(Debug)]
pub(super) struct Port {
    pub module: usize,
    pub action: Action,
    /// Their numbers, which are consecutive.
    pub commands: Range<u32>,
}

/// Ports that move together, one command of each.
#[derive(Debug)]
pub(super) struct Team {
    /// The action that the whole system shows, after hiding and renaming.
    pub action: Action,
    pub ports: Box<[u32]>,
}

type Members = SmallVec<[u32; 4]>;

/// What a part of the system offers. An action with no teams is in its alphabet, but blocked.
type Offer = BTreeMap<Action, Vec<Members>>;

/// The teams of the whole system, in order of their first port.
pub(super) fn teams(
    program: &Program,
    modules: &[Instance<'_>],
    ports: &[Port],
    actions: &mut Actions,
) -> Result<Vec<Team>> {
    let mut offers = vec![Offer::new(); modules.len()];
    for (number, port) in (0..).zip(ports) {
        offers[port.module].insert(port.action, vec![Members::from_slice(&[number])]);
    }
    let whole = if program.systems.is_empty() {
        let mut offers = offers.into_iter();
        offers.try_fold(Offer::new(), |left, right| {
            join(left, right, Shared::Common, &program.span)
        })?
    } else {
        let names = modules.iter().map(|module| module.name.text.as_str());
        let modules = names.zip(offers.into_iter().map(Some)).collect();
        Composer {
            modules,
            systems: FxHashMap::default(),
            actions,
        }
        .all(&program.systems)?
    };
    let teams = whole.into_iter().flat_map(|(action, teams)| {
        teams
            .into_iter()
            .update(|ports| ports.sort_unstable())
            .map(move |ports| Team {
                action,
                ports: ports.into_boxed_slice(),
            })
    });
    Ok(teams.sorted_by_key(|team| team.ports[0]).collect())
}

/// The actions on which two sides synchronise.
#[derive(Clone, Copy)]
enum Shared<'a> {
    Common,
    Listed(&'a [u32]),
}

fn join(mut left: Offer, mut right: Offer, shared: Shared<'_>, span: &Span) -> Result<Offer> {
    if let Shared::Listed(listed) = shared {
        for &action in listed {
            if left.contains_key(&Some(action)) || right.contains_key(&Some(action)) {
                left.entry(Some(action)).or_default();
                right.entry(Some(action)).or_default();
            }
        }
    }
    for (action, theirs) in right {
        let synchronises = action.is_some_and(|number| match shared {
            Shared::Common => left.contains_key(&action),
            Shared::Listed(listed) => listed.contains(&number),
        });
        let ours = left.entry(action).or_default();
        if !synchronises {
            ours.extend(theirs);
        } else if ours.len().saturating_mul(theirs.len()) > MAX_TEAMS {
            let message =
                format!("the modules synchronise in more than the limit of {MAX_TEAMS} ways");
            return Err(Error::at(span, message));
        } else {
            let pairs = ours.iter().cartesian_product(&theirs);
            *ours = pairs
                .map(|(a, b)| a.iter().chain(b).copied().collect())
                .collect();
        }
    }
    Ok(left)
}

/// Each module and each named system can be taken once.
struct Composer<'a> {
    modules: indexmap::IndexMap<&'a str, Option<Offer>>,
    systems: FxHashMap<&'a str, Option<Offer>>,
    actions: &'a mut Actions,
}

impl<'a> Composer<'a> {
    fn all(mut self, systems: &'a [SystemDefinition]) -> Result<Offer> {
        let mut unnamed = systems.iter().filter(|system| system.name.is_none());
        let main = unnamed.next().unwrap_or(&systems[0]);
        if let Some(second) = unnamed.next() {
            return Err(Error::at(
                &second.span,
                "only one `system` may go without a name",
            ));
        }
        let named: Vec<_> = systems
            .iter()
            .filter_map(|it| Some((it.name.as_ref()?, it)))
            .collect();
        distinct("the system name", named.iter().map(|it| it.0))?;

        // Node 0 is the main system, so the order starts with just what it needs.
        let position: FxHashMap<_, _> =
            named.iter().map(|it| it.0.text.as_str()).zip(1..).collect();
        let needs = |node: usize| {
            let system = node.checked_sub(1).map_or(main, |index| named[index].1);
            references(&system.body)
                .filter_map(|name| position.get(name).copied())
                .collect()
        };
        let order = needed_first(named.len() + 1, needs)
            .map_err(|cycle| circular(&cycle, |node| named[node - 1].0))?;
        for node in order.into_iter().take_while(|&node| node != 0) {
            let (name, system) = named[node - 1];
            let offer = self.offer(&system.body, &system.span)?;
            self.systems.insert(&name.text, Some(offer));
        }
        let whole = self.offer(&main.body, &main.span)?;
        match self.modules.iter().find(|(_, offer)| offer.is_some()) {
            Some((name, _)) => Err(Error::at(
                &main.span,
                format!("the module `{name}` is not in the system"),
            )),
            None => Ok(whole),
        }
    }

    fn offer(&mut self, composition: &Composition, span: &Span) -> Result<Offer> {
        match composition {
            Composition::Module(name) => take("module", name, self.modules.get_mut(&*name.text)),
            Composition::Reference(name) => take("system", name, self.systems.get_mut(&*name.text)),
            Composition::Parallel(parts) => self.joined(parts, Shared::Common, span),
            Composition::Interleaved(parts) => self.joined(parts, Shared::Listed(&[]), span),
            Composition::Restricted(sides, names) => {
                let (left, right) = (self.offer(&sides[0], span)?, self.offer(&sides[1], span)?);
                let listed: Vec<_> = names.iter().map(|name| self.action(name)).try_collect()?;
                join(left, right, Shared::Listed(&listed), span)
            }
            Composition::Hidden(inner, names) => {
                let inner = self.offer(inner, span)?;
                self.relabelled(inner, names.iter().map(|name| (name, None)).collect())
            }
            Composition::Renamed(inner, renames) => {
                let inner = self.offer(inner, span)?;
                self.relabelled(
                    inner,
                    renames.iter().map(|(old, new)| (old, Some(new))).collect(),
                )
            }
        }
    }

    fn joined(&mut self, parts: &[Composition], shared: Shared<'_>, span: &Span) -> Result<Offer> {
        let mut whole = self.offer(&parts[0], span)?;
        for part in &parts[1..] {
            whole = join(whole, self.offer(part, span)?, shared, span)?;
        }
        Ok(whole)
    }

    fn relabelled(
        &mut self,
        mut offer: Offer,
        changes: Vec<(&Name, Option<&Name>)>,
    ) -> Result<Offer> {
        distinct("the action", changes.iter().map(|change| change.0))?;
        let mut moved = Vec::new();
        for (old, new) in changes {
            let teams = offer.remove(&Some(self.action(old)?));
            let new = new.map(|new| intern(self.actions, &new.text));
            moved.extend(teams.map(|teams| (new, teams)));
        }
        for (action, teams) in moved {
            offer.entry(action).or_default().extend(teams);
        }
        Ok(offer)
    }

    fn action(&self, name: &Name) -> Result<u32> {
        let found = self
            .actions
            .get_index_of(&name.text)
            .map(|index| index as u32);
        found.ok_or_else(|| Error::at(&name.span, format!("no command has the action `{name}`")))
    }
}

fn take(what: &str, name: &Name, offer: Option<&mut Option<Offer>>) -> Result<Offer> {
    let fail = |message| Error::at(&name.span, message);
    let offer = offer.ok_or_else(|| fail(format!("there is no {what} `{name}`")))?;
    offer
        .take()
        .ok_or_else(|| fail(format!("the {what} `{name}` is in the system twice")))
}

fn references(composition: &Composition) -> impl Iterator<Item = &str> {
    let mut pending = vec![composition];
    std::iter::from_fn(move || {
        loop {
            match pending.pop()? {
                Composition::Reference(name) => return Some(name.text.as_str()),
                Composition::Module(_) => {}
                Composition::Parallel(parts) | Composition::Interleaved(parts) => {
                    pending.extend(parts)
                }
                Composition::Restricted(sides, _) => pending.extend(&**sides),
                Composition::Hidden(inner, _) | Composition::Renamed(inner, _) => {
                    pending.push(inner)
                }
            }
        }
    })
}
