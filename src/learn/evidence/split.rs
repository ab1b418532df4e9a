//! Moves that make new states: for some of the edges into a state, or along a path from one edge.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::{FxHashSet, FxHasher};

use super::fit::Fit;
use super::retarget::retarget;

/// A path that fewer steps take is not followed.
pub(super) const FEWEST: u32 = 4;

/// What the moves keep between attempts.
#[derive(Default)]
pub(super) struct Scratch {
    /// All zeros between uses.
    of_edge: Vec<u32>,
    /// Fingerprints of what was tried. Most states come out of a round as they went in.
    tried: FxHashSet<u64>,
}

impl Scratch {
    /// Whether a state with these counts was not yet tried, as a whole or for this edge into it.
    fn is_new(&mut self, fit: &Fit<'_>, state: u32, edge: Option<u32>) -> bool {
        let mut hasher = FxHasher::default();
        (
            fit.state(state).class,
            fit.state(state).steps,
            fit.degree(state),
        )
            .hash(&mut hasher);
        match edge.map(|edge| fit.edge(edge)) {
            Some(edge) => (edge.event, edge.count).hash(&mut hasher),
            None => fit
                .outgoing(state)
                .for_each(|edge| fit.edge(edge).count.hash(&mut hasher)),
        }
        self.tried.insert(hasher.finish())
    }
}

/// The steps out of some nodes that are all in one state.
#[derive(Clone, Default)]
struct Tally {
    /// Edges in increasing order, with their counts.
    counts: Vec<(u32, u32)>,
    steps: u32,
    mass: f64,
}

/// Counts for all edges and rows of one state.
struct Group {
    state: u32,
    first_edge: u32,
    first_row: u32,
    counts: Vec<u32>,
    totals: Vec<u32>,
    steps: u32,
    mass: f64,
}

impl Tally {
    fn new(fit: &Fit<'_>, nodes: &[u32], scratch: &mut Scratch) -> Self {
        let tree = &fit.sample.tree;
        let scratch = &mut scratch.of_edge;
        scratch.resize(fit.edges.len(), 0);
        let mut tally = Self::default();
        for (child, node) in nodes.iter().flat_map(|&node| tree.children(node)) {
            let edge = fit.edge_of[child as usize];
            if scratch[edge as usize] == 0 {
                tally.counts.push((edge, 0));
            }
            scratch[edge as usize] += node.count;
            tally.steps += node.count;
            tally.mass += tree.mass(child);
        }
        tally.counts.sort_unstable();
        for (edge, count) in &mut tally.counts {
            *count = std::mem::take(&mut scratch[*edge as usize]);
        }
        tally
    }

    /// Its log likelihood, given counts of edges, of rows, and of steps with their mass.
    fn given(
        &self,
        fit: &Fit<'_>,
        state: u32,
        count: impl Fn(u32, u32) -> u32,
        total: impl Fn(u32, u32) -> u32,
        stay: (u32, f64),
    ) -> f64 {
        let mut sum = fit
            .prior
            .stay(fit.state(state).class, stay, (self.steps, self.mass));
        for row in self
            .counts
            .chunk_by(|a, b| fit.edge(a.0).row == fit.edge(b.0).row)
        {
            let mut tries = 0;
            for &(edge, more) in row {
                sum += fit
                    .prior
                    .outcome(fit.edge(edge).event, count(edge, more), more);
                tries += more;
            }
            sum += fit.prior.row(total(fit.edge(row[0].0).row, tries), tries);
        }
        sum
    }

    fn alone(&self, fit: &Fit<'_>, state: u32) -> f64 {
        self.given(fit, state, |_, _| 0, |_, _| 0, (0, 0.0))
    }

    /// What the likelihood gains if these steps leave their state for one of their own.
    fn apart(&self, fit: &Fit<'_>, state: u32) -> f64 {
        let whole = fit.state(state);
        let rest = (whole.steps - self.steps, whole.mass - self.mass);
        let count = |edge, own| fit.edge(edge).count - own;
        let total = |row, own| fit.totals[row as usize] - own;
        self.alone(fit, state) - self.given(fit, state, count, total, rest)
    }
}

impl Group {
    fn new(fit: &Fit<'_>, state: u32) -> Self {
        let Range { start, end } = fit.outgoing(state);
        let (first_row, last_row) = (fit.edge(start).row, fit.edge(end - 1).row);
        Self {
            state,
            first_edge: start,
            first_row,
            counts: vec![0; (end - start) as usize],
            totals: vec![0; (last_row - first_row + 1) as usize],
            steps: 0,
            mass: 0.0,
        }
    }

    /// Adds a tally, or with a sign of -1 takes it out.
    fn add(&mut self, fit: &Fit<'_>, tally: &Tally, sign: i32) {
        let shift = |sum: &mut u32, count: u32| *sum = sum.wrapping_add_signed(sign * count as i32);
        for &(edge, count) in &tally.counts {
            shift(&mut self.counts[(edge - self.first_edge) as usize], count);
            shift(
                &mut self.totals[(fit.edge(edge).row - self.first_row) as usize],
                count,
            );
        }
        shift(&mut self.steps, tally.steps);
        self.mass += f64::from(sign) * tally.mass;
    }

    fn predict(&self, fit: &Fit<'_>, tally: &Tally) -> f64 {
        let count = |edge, _| self.counts[(edge - self.first_edge) as usize];
        let total = |row, _| self.totals[(row - self.first_row) as usize];
        tally.given(fit, self.state, count, total, (self.steps, self.mass))
    }
}

/// Divides the edges into a state in two by the steps that follow them, if that is better.
pub(super) fn split(fit: &mut Fit<'_>, state: u32, scratch: &mut Scratch) -> bool {
    if !fit.can_split(state) || !scratch.is_new(fit, state, None) {
        return false;
    }
    fit.file();
    let mut tallies: Vec<_> = fit
        .incoming(state)
        .iter()
        .map(|&edge| (edge, Tally::new(fit, fit.nodes(edge), scratch)))
        .collect();
    tallies.sort_by_key(|(edge, tally)| (std::cmp::Reverse(tally.steps), *edge));
    fit.work += tallies
        .iter()
        .map(|(edge, tally)| fit.nodes(*edge).len() + 20 * tally.counts.len())
        .sum::<usize>() as u64;
    let (leaving, evidence) = bisect(fit, state, &tallies);
    if evidence < 1.0 {
        return false;
    }
    let mark = fit.mark();
    let fresh = fit.fresh(fit.state(state).class);
    fit.redirect(&leaving, fresh);
    if fit.score <= mark.score {
        // The halves may yet pay for themselves by leading to different states.
        for edge in fit.outgoing(fresh).chain(fit.outgoing(state)) {
            retarget(fit, edge);
        }
    }
    fit.keep_if_better(mark)
}

/// Two-means over tallies, heaviest first. Gives the edges of the lighter side and the gain in likelihood.
fn bisect(fit: &Fit<'_>, state: u32, tallies: &[(u32, Tally)]) -> (Vec<u32>, f64) {
    let greatest = |value: &dyn Fn(usize) -> f64| {
        (0..tallies.len())
            .map(|at| (value(at), at))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .map_or(0, |(_, at)| at)
    };
    let mut groups = [Group::new(fit, state), Group::new(fit, state)];
    let mut sides = vec![None; tallies.len()];
    let first = greatest(&|at| tallies[at].1.apart(fit, state));
    groups[0].add(fit, &tallies[first].1, 1);
    let second = greatest(&|at| {
        let tally = &tallies[at].1;
        if at == first {
            f64::MIN
        } else {
            tally.alone(fit, state) - groups[0].predict(fit, tally)
        }
    });
    groups[1].add(fit, &tallies[second].1, 1);
    (sides[first], sides[second]) = (Some(0), Some(1));
    let mut sizes = [1.0_f64; 2];
    for _ in 0..3 {
        for (side, (_, tally)) in sides.iter_mut().zip(tallies) {
            if let Some(side) = *side {
                if sizes[side] == 1.0 {
                    continue;
                }
                groups[side].add(fit, tally, -1);
                sizes[side] -= 1.0;
            }
            let appeal = |side: usize| groups[side].predict(fit, tally) + sizes[side].ln();
            let best = usize::from(appeal(1) > appeal(0));
            groups[best].add(fit, tally, 1);
            sizes[best] += 1.0;
            *side = Some(best);
        }
    }
    let lighter = usize::from(groups[1].steps < groups[0].steps);
    let group = &groups[lighter];
    let counts = (group.first_edge..)
        .zip(group.counts.iter().copied())
        .filter(|&(_, count)| count > 0);
    let tally = Tally {
        counts: counts.collect(),
        steps: group.steps,
        mass: group.mass,
    };
    let edges = tallies
        .iter()
        .zip(sides)
        .filter(|&(_, side)| side == Some(lighter));
    (
        edges.map(|((edge, _), _)| *edge).collect(),
        tally.apart(fit, state),
    )
}

/// Gives an edge a path of new states, if the steps that follow it show a difference only later.
pub(super) fn unfold(fit: &mut Fit<'_>, edge: u32, scratch: &mut Scratch) -> bool {
    const DEPTH: usize = 8;
    const THINNEST: u32 = 64;
    let target = fit.edge(edge).target;
    if fit.edge(edge).count < FEWEST
        || !fit.can_split(target)
        || !scratch.is_new(fit, target, Some(edge))
    {
        return false;
    }
    fit.file();
    let tree = &fit.sample.tree;
    let fewest = FEWEST.max(fit.edge(edge).count / THINNEST);
    let mut best = (0.0, Vec::new());
    let mut pending = vec![(vec![edge], fit.nodes(edge).to_vec(), 0.0)];
    while let Some((path, nodes, before)) = pending.pop() {
        let state = fit.edge(path[path.len() - 1]).target;
        let tally = Tally::new(fit, &nodes, scratch);
        fit.work += (2 * nodes.len() + 8 * tally.counts.len()) as u64;
        let rivals = fit.rivals(state).count() as f64;
        // Only a part of what the new edges will cost, as redirecting them may gain more.
        let price = (tally.counts.len() + 1) as f64 * (rivals + 2.0).ln() * 0.2;
        let gain = before + tally.apart(fit, state) - price;
        let mut followed = Vec::new();
        if path.len() < DEPTH {
            for &(next, _) in tally.counts.iter().filter(|&&(_, count)| count >= fewest) {
                followed.push(([&path[..], &[next]].concat(), Vec::new(), gain));
                scratch.of_edge[next as usize] = followed.len() as u32;
            }
        }
        if !followed.is_empty() {
            for (child, _) in nodes.iter().flat_map(|&node| tree.children(node)) {
                if let Some(at) =
                    scratch.of_edge[fit.edge_of[child as usize] as usize].checked_sub(1)
                {
                    followed[at as usize].1.push(child);
                }
            }
            tally
                .counts
                .iter()
                .for_each(|&(next, _)| scratch.of_edge[next as usize] = 0);
        }
        pending.append(&mut followed);
        if gain > best.0 {
            best = (gain, path);
        }
    }
    let mark = fit.mark();
    let mut source = fit.edge(edge).source;
    let mut made = Vec::new();
    for step in best.1 {
        let step = fit.edge_for(source, fit.edge(step).event);
        if fit.edge(step).count == 0 {
            break;
        }
        source = fit.fresh(fit.state(fit.edge(step).target).class);
        fit.redirect(&[step], source);
        made.push(source);
    }
    if fit.score <= mark.score {
        for state in made {
            for edge in fit.outgoing(state) {
                retarget(fit, edge);
            }
        }
    }
    fit.keep_if_better(mark)
}
