//! Which states and transitions a picture shows, busiest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;

use crate::ids::{Id, StateId};
use crate::model::{Initial, Model};

/// The most states that a picture shows.
pub(super) const MAX_STATES: usize = 2500;
/// Past this many arrows, only those that lead to a new state are added.
const MAX_ARROWS: usize = 10_000;
/// With up to this many arrows, none counts as rare.
const FEW_ARROWS: usize = 48;
/// The share of all traffic that the common arrows carry, unless that takes too many.
const COMMON_SHARE: f64 = 0.95;
/// Up to this many common arrows get the better layout, so they stop there if they carry...
pub(super) const MAX_CORE: usize = 64;
/// ...this share of the traffic.
const CORE_SHARE: f64 = 0.6;
const MAX_COMMON: usize = 500;
/// A state's busiest way out ranks this much higher, so that few states look like dead ends.
const MAIN_EXIT_BOOST: f64 = 3.0;
/// Without counts, traffic is estimated in this many passes over the model...
const PASSES: usize = 6;
/// ...by runs that go on with this chance after each step.
const SURVIVAL: f64 = 0.98;

/// The node that stands before the first states. State `states[i]` is node `i + 1`.
pub(super) const START: usize = 0;

/// All the transitions from one node to another.
pub(super) struct Arrow {
    pub from: usize,
    pub to: usize,
    /// How often they are taken, as a share of the busiest arrow's figure.
    pub traffic: f64,
    /// Whether no earlier arrow leads to `to`.
    pub discovers: bool,
}

/// The part of a model that is drawn. Every prefix of `arrows` is connected to [`START`].
pub(super) struct Traffic {
    pub states: Vec<StateId>,
    pub arrows: Vec<Arrow>,
    /// The arrows from this position on are rare.
    pub common: usize,
    /// Whether arrows between the chosen states were left out.
    pub lacks_arrows: bool,
}

impl Traffic {
    /// Grows the picture from the start, always along the busiest arrow, as in Prim's algorithm.
    pub fn of(model: &Model) -> Self {
        let flow = Flow::of(model);
        let mut candidates: BinaryHeap<_> = ranked(START, &flow.initial).collect();
        let mut node_of = vec![None; model.state_count()];
        let (mut states, mut arrows, mut lacks_arrows) = (Vec::new(), Vec::new(), false);
        while let Some((_, Reverse((from, state)), bits)) = candidates.pop() {
            let (to, discovers) = match node_of[state.index()] {
                Some(node) if arrows.len() < MAX_ARROWS => (node, false),
                Some(_) => {
                    lacks_arrows = true;
                    continue;
                }
                None if states.len() == MAX_STATES => continue,
                None => {
                    states.push(state);
                    let node = states.len();
                    node_of[state.index()] = Some(node);
                    candidates.extend(ranked(node, &flow.leaving(model, state)));
                    (node, true)
                }
            };
            arrows.push(Arrow {
                from,
                to,
                traffic: f64::from_bits(bits),
                discovers,
            });
        }
        let busiest = arrows
            .iter()
            .map(|arrow| arrow.traffic)
            .fold(f64::MIN_POSITIVE, f64::max);
        arrows.iter_mut().for_each(|arrow| arrow.traffic /= busiest);
        Self {
            states,
            common: common_count(&arrows),
            arrows,
            lacks_arrows,
        }
    }

    /// The state of a node other than [`START`].
    pub fn state(&self, node: usize) -> StateId {
        self.states[node - 1]
    }
}

/// The arrows out of a node as priority, ends and traffic. Numbers that are not negative have the
/// order of their bits.
fn ranked(
    from: usize,
    exits: &[(StateId, f64)],
) -> impl Iterator<Item = (u64, Reverse<(usize, StateId)>, u64)> {
    let main_exit = exits.iter().position_max_by(|a, b| a.1.total_cmp(&b.1));
    exits.iter().enumerate().map(move |(at, &(to, traffic))| {
        let boost = if Some(at) == main_exit {
            MAIN_EXIT_BOOST
        } else {
            1.0
        };
        (
            (boost * traffic).to_bits(),
            Reverse((from, to)),
            traffic.to_bits(),
        )
    })
}

/// The shortest prefix that carries nearly all traffic, cut before it turns into a tangle.
fn common_count(arrows: &[Arrow]) -> usize {
    if arrows.len() <= FEW_ARROWS {
        return arrows.len();
    }
    let total: f64 = arrows.iter().map(|arrow| arrow.traffic).sum();
    let (mut carried, mut states) = (0.0, 0);
    for (position, arrow) in arrows.iter().enumerate().take(MAX_COMMON) {
        let is_enough = carried >= COMMON_SHARE * total || position > 2 * states;
        let is_core = position == MAX_CORE && carried >= CORE_SHARE * total;
        if is_core || (is_enough && position >= FEW_ARROWS * 2 / 3) {
            return position;
        }
        carried += arrow.traffic;
        states += usize::from(arrow.discovers);
    }
    arrows.len().min(MAX_COMMON)
}

/// Whether a state stands for the end of a trace.
pub(super) fn is_end(model: &Model, state: StateId) -> bool {
    let end = model
        .outputs
        .as_ref()
        .and_then(|outputs| outputs.end.as_ref());
    end.is_some_and(|end| end.states.contains(state.index()))
}

/// How much goes into each first state and along each entry of the matrix.
struct Flow {
    initial: Vec<(StateId, f64)>,
    of_entry: Vec<f64>,
}

impl Flow {
    fn of(model: &Model) -> Self {
        let as_numbers =
            |counts: &[u64]| counts.iter().map(|&count| count as f64).collect::<Vec<_>>();
        match &model.counts {
            Some(counts) => Self {
                initial: model
                    .initial
                    .states()
                    .into_iter()
                    .zip(as_numbers(&counts.initial))
                    .collect(),
                of_entry: as_numbers(&counts.of_entry),
            },
            None => Self::estimate(model),
        }
    }

    /// Follows runs that pick their inputs at random. Explored states are numbered breadth first,
    /// so one pass carries the runs all the way outwards.
    fn estimate(model: &Model) -> Self {
        let matrix = &model.transitions;
        let initial = match &model.initial {
            Initial::Distribution(weighted) => weighted.clone(),
            Initial::States(states) => states
                .iter()
                .map(|&state| (state, 1.0 / states.len() as f64))
                .collect(),
        };
        let mut waiting = vec![0.0; matrix.state_count()];
        for &(state, chance) in &initial {
            waiting[state.index()] = chance;
        }
        let mut of_entry = vec![0.0; matrix.entry_count()];
        for state in (0..PASSES).flat_map(|_| matrix.states()) {
            let rows = matrix.rows(state);
            let each_row =
                std::mem::take(&mut waiting[state.index()]) * SURVIVAL / rows.len() as f64;
            for positions in rows.map(|row| matrix.positions(row)) {
                let total: f64 = matrix.weights()[positions.clone()].iter().sum();
                for at in positions {
                    let moved = each_row * matrix.weights()[at] / total;
                    of_entry[at] += moved;
                    waiting[matrix.targets()[at].index()] += moved;
                }
            }
        }
        Self { initial, of_entry }
    }

    /// The traffic from a state to each of its successors. The loop at the end is no event.
    fn leaving(&self, model: &Model, state: StateId) -> Vec<(StateId, f64)> {
        if is_end(model, state) {
            return Vec::new();
        }
        let matrix = &model.transitions;
        let positions = matrix.rows(state).flat_map(|row| matrix.positions(row));
        let mut entries: Vec<_> = positions
            .map(|at| (matrix.targets()[at], self.of_entry[at]))
            .collect();
        entries.sort_by_key(|&(target, _)| target);
        let merged = |same: &[(StateId, f64)]| {
            let (target, first) = same[0];
            let repeats_one_count = model.counts.is_some() && is_end(model, target);
            (
                target,
                if repeats_one_count {
                    first
                } else {
                    same.iter().map(|entry| entry.1).sum()
                },
            )
        };
        entries.chunk_by(|a, b| a.0 == b.0).map(merged).collect()
    }
}
