//! Counts of a part of a state's steps, and what they say about dividing it.

use std::ops::Range;

use super::fit::Fit;
use super::scratch::Scratch;

/// The steps out of some nodes that are all in one state.
#[derive(Clone, Default)]
pub(super) struct Tally {
    /// Edges in increasing order, with their counts.
    pub counts: Vec<(u32, u32)>,
    pub steps: u32,
    mass: f64,
}

/// Counts for all edges and rows of one state.
pub(super) struct Group {
    state: u32,
    first_edge: u32,
    first_row: u32,
    counts: Vec<u32>,
    totals: Vec<u32>,
    pub steps: u32,
    mass: f64,
}

impl Tally {
    pub fn new(fit: &Fit<'_>, nodes: &[u32], scratch: &mut Scratch) -> Self {
        let tree = &fit.sample.tree;
        let scratch = &mut scratch.of_edge;
        scratch.resize(fit.edges.len(), 0);
        let mut tally = Self::default();
        fit.each_child(nodes, |child, node, edge| {
            if scratch[edge as usize] == 0 {
                tally.counts.push((edge, 0));
            }
            scratch[edge as usize] += node.count;
            tally.steps += node.count;
            tally.mass += tree.mass(child);
        });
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

    /// Its log likelihood as a state of its own.
    pub fn alone(&self, fit: &Fit<'_>, state: u32) -> f64 {
        self.given(fit, state, |_, _| 0, |_, _| 0, (0, 0.0))
    }

    /// What the likelihood gains if these steps leave their state for one of their own.
    pub fn apart(&self, fit: &Fit<'_>, state: u32) -> f64 {
        let whole = fit.state(state);
        let rest = (whole.steps - self.steps, whole.mass - self.mass);
        let count = |edge, own| fit.edge(edge).count - own;
        let total = |row, own| fit.totals[row as usize] - own;
        self.alone(fit, state) - self.given(fit, state, count, total, rest)
    }
}

impl Group {
    pub fn new(fit: &Fit<'_>, state: u32) -> Self {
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
    pub fn add(&mut self, fit: &Fit<'_>, tally: &Tally, sign: i32) {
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

    /// The log likelihood of a tally, given these counts.
    pub fn predict(&self, fit: &Fit<'_>, tally: &Tally) -> f64 {
        let count = |edge, _| self.counts[(edge - self.first_edge) as usize];
        let total = |row, _| self.totals[(row - self.first_row) as usize];
        tally.given(fit, self.state, count, total, (self.steps, self.mass))
    }

    pub fn tally(&self) -> Tally {
        let counts = (self.first_edge..).zip(self.counts.iter().copied());
        Tally {
            counts: counts.filter(|&(_, count)| count > 0).collect(),
            steps: self.steps,
            mass: self.mass,
        }
    }
}
