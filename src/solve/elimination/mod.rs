//! Sparse state elimination without subtraction (Grassmann, Taksar and Heyman, 1985), in
//! Markowitz's order: least fill-in first.
//!
//! A pivot is the sum of what leaves a state, never 1 minus its loop, so each result has a small
//! relative error however ill-conditioned the chain is.

pub mod number;
pub mod scaled;

use std::borrow::Borrow;

use smallvec::SmallVec;

use self::number::{Number, Precision};
use crate::ids::StateId;
use crate::solve::queue::Queue;
use crate::solve::race::{Budget, Outcome, Stop};
use crate::sparse::Matrix;

/// The most entries that elimination adds to those it is given: about 500 MB.
const FILL_LIMIT: usize = 20_000_000;

/// The work of updating one entry, and of setting up one, in entries of a sweep.
const UPDATE_WORK: f64 = 2.0;
const SETUP_WORK: f64 = 16.0;

type States = SmallVec<[u32; 4]>;

const ABSENT: u32 = u32::MAX;

/// `(exit + Σ weight) x = gain + Σ weight · x[target]`. No target is the row's own state.
#[derive(Clone, Default)]
pub struct Row<N> {
    pub entries: SmallVec<[(u32, N); 2]>,
    pub exit: N,
    pub gain: N,
    /// A second right-hand side, for long-run averages.
    pub time: N,
}

impl<N: Number> Row<N> {
    /// The entries of a row of `matrix`, and nothing else.
    pub fn of(matrix: &Matrix, row: usize, precision: impl Precision<Real = N>) -> Self {
        Self {
            entries: lifted(matrix, row, precision).collect(),
            ..Self::default()
        }
    }

    /// The `x` that satisfies the row, given the `values` of its targets.
    pub fn value(&self, values: &[N]) -> N {
        self.value_with(
            self.entries
                .iter()
                .map(|(target, weight)| (*target, weight)),
            values,
        )
    }

    /// [`Self::value`] with other entries, which need not be stored.
    #[inline]
    pub fn value_with(
        &self,
        entries: impl Iterator<Item = (u32, impl Borrow<N>)>,
        values: &[N],
    ) -> N {
        let (mut sum, mut total) = (self.gain.clone(), self.exit.clone());
        for (target, weight) in entries {
            sum = sum.plus(&weight.borrow().times(&values[target as usize]));
            total = total.plus(weight.borrow());
        }
        sum.over(&total)
    }

    fn normalise(&mut self) -> Outcome<()> {
        let weights = self.entries.iter().map(|entry| &entry.1);
        let total = weights.fold(self.exit.clone(), |sum, weight| sum.plus(weight));
        if total == N::default() {
            return Err(Stop::OutOfPrecision);
        }
        let weights = self.entries.iter_mut().map(|entry| &mut entry.1);
        for number in weights.chain([&mut self.exit, &mut self.gain, &mut self.time]) {
            *number = moderate(number.over(&total))?;
        }
        Ok(())
    }
}

/// The entries of a row of `matrix`, in other numbers.
#[inline]
pub fn lifted<P: Precision>(
    matrix: &Matrix,
    row: usize,
    precision: P,
) -> impl Iterator<Item = (u32, P::Real)> {
    let lift = move |(target, weight): (StateId, f64)| (target.0, precision.lift(weight));
    matrix.entries(row).map(lift)
}

fn moderate<N: Number>(number: N) -> Outcome<N> {
    let fits = number.is_moderate();
    fits.then_some(number).ok_or(Stop::OutOfPrecision)
}

/// The solution of a system that every state can leave. `cost` is that of one operation.
pub fn solve<N: Number>(rows: Vec<Row<N>>, cost: f64, budget: &mut Budget) -> Outcome<Vec<N>> {
    solve_for(rows, cost, budget).map(|[solution]| solution)
}

/// As [`solve`], for the gains and, if two solutions are asked for, then for the times.
pub fn solve_for<N: Number, const SIDES: usize>(
    rows: Vec<Row<N>>,
    cost: f64,
    budget: &mut Budget,
) -> Outcome<[Vec<N>; SIDES]> {
    let mut elimination = Elimination::new(rows, cost, budget)?;
    let order = elimination.run(budget)?;
    let mut rows = elimination.rows;
    rows[order[order.len() - 1]].normalise()?;
    Ok(std::array::from_fn(|_| {
        let mut solution = vec![N::default(); rows.len()];
        for &state in order.iter().rev() {
            let row = &mut rows[state];
            solution[state] = row.value(&solution);
            std::mem::swap(&mut row.gain, &mut row.time);
        }
        solution
    }))
}

/// The gain per time in an irreducible chain without exits: that of a cycle through one state.
pub fn average<N: Number>(rows: Vec<Row<N>>, cost: f64, budget: &mut Budget) -> Outcome<N> {
    let mut elimination = Elimination::new(rows, cost, budget)?;
    let order = elimination.run(budget)?;
    let last = &elimination.rows[order[order.len() - 1]];
    Ok(last.gain.over(&last.time))
}

/// A small number that grows with `degree`, in eight steps for each doubling.
fn grade(degree: u64) -> u16 {
    let shift = (degree | 8).ilog2() - 3;
    (8 * u64::from(shift) + (degree >> shift)) as u16
}

struct Elimination<N> {
    rows: Vec<Row<N>>,
    /// The rows with an entry for each state, among which some are eliminated already.
    sources: Vec<States>,
    source_counts: Vec<u32>,
    eliminated: Vec<bool>,
    /// Where the pivot's row has each state.
    positions: Vec<u32>,
    merged: Vec<bool>,
    fill: usize,
    cost: f64,
}

impl<N: Number> Elimination<N> {
    fn new(rows: Vec<Row<N>>, cost: f64, budget: &mut Budget) -> Outcome<Self> {
        let mut sources = vec![States::new(); rows.len()];
        for (state, row) in rows.iter().enumerate() {
            budget.spend((row.entries.len() + 1) as f64 * (SETUP_WORK + cost))?;
            for (target, _) in &row.entries {
                sources[*target as usize].push(state as u32);
            }
        }
        Ok(Self {
            source_counts: sources.iter().map(|list| list.len() as u32).collect(),
            sources,
            eliminated: vec![false; rows.len()],
            positions: vec![ABSENT; rows.len()],
            merged: Vec::new(),
            rows,
            fill: 0,
            cost,
        })
    }

    /// The most entries that eliminating `state` can add.
    fn degree(&self, state: usize) -> u64 {
        u64::from(self.source_counts[state]) * self.rows[state].entries.len() as u64
    }

    /// Eliminates all states but one. Returns them in order, with that one last.
    fn run(&mut self, budget: &mut Budget) -> Outcome<Vec<usize>> {
        let size = self.rows.len();
        let mut queue = Queue::new(size);
        (0..size).for_each(|state| queue.offer(state, grade(self.degree(state))));
        let mut order = Vec::with_capacity(size);
        while let Some((pivot, key)) = queue.pop() {
            // A degree that has risen is only noticed here, which saves most queue operations.
            let degree = self.degree(pivot);
            if grade(degree) > key {
                queue.offer(pivot, grade(degree));
                continue;
            }
            order.push(pivot);
            let remaining = size - order.len();
            if remaining == 0 {
                break;
            }
            // Even a dense matrix, whose degrees fall fastest, needs a third of this.
            budget.afford(degree as f64 * remaining as f64 / 3.0 * UPDATE_WORK * self.cost)?;
            let sources = self.eliminate(pivot, budget)?;
            let targets = self.rows[pivot].entries.iter().map(|entry| entry.0);
            for neighbour in targets.chain(sources).map(|state| state as usize) {
                queue.offer(neighbour, grade(self.degree(neighbour)));
            }
        }
        Ok(order)
    }

    /// Substitutes the row of `pivot` into all others, and returns those that it changed.
    fn eliminate(&mut self, pivot: usize, budget: &mut Budget) -> Outcome<States> {
        let mut row = std::mem::take(&mut self.rows[pivot]);
        row.normalise()?;
        self.eliminated[pivot] = true;
        for (position, (target, _)) in row.entries.iter().enumerate() {
            self.positions[*target as usize] = position as u32;
            self.source_counts[*target as usize] -= 1;
        }
        let mut sources = std::mem::take(&mut self.sources[pivot]);
        sources.retain(|source| !self.eliminated[*source as usize]);
        for &source in &sources {
            let scanned = self.rows[source as usize].entries.len() as f64;
            budget.spend(scanned + (row.entries.len() + 2) as f64 * UPDATE_WORK * self.cost)?;
            self.substitute(pivot as u32, &row, source)?;
        }
        for (target, _) in &row.entries {
            self.positions[*target as usize] = ABSENT;
        }
        self.rows[pivot] = row;
        if self.fill as f64 * self.cost.sqrt() > FILL_LIMIT as f64 {
            return Err(Stop::TooDense);
        }
        Ok(sources)
    }

    fn substitute(&mut self, pivot: u32, pivot_row: &Row<N>, source: u32) -> Outcome<()> {
        let row = &mut self.rows[source as usize];
        let at = row.entries.iter().position(|entry| entry.0 == pivot);
        let factor = moderate(row.entries.swap_remove(at.expect("it is a source")).1)?;
        row.exit = row.exit.plus(&factor.times(&pivot_row.exit));
        row.gain = row.gain.plus(&factor.times(&pivot_row.gain));
        row.time = row.time.plus(&factor.times(&pivot_row.time));

        self.merged.clear();
        self.merged.resize(pivot_row.entries.len(), false);
        for (target, weight) in &mut row.entries {
            let position = self.positions[*target as usize] as usize;
            if let Some((_, added)) = pivot_row.entries.get(position) {
                *weight = weight.plus(&factor.times(added));
                self.merged[position] = true;
            }
        }
        for ((target, weight), &merged) in pivot_row.entries.iter().zip(&self.merged) {
            if !merged && *target != source {
                row.entries.push((*target, factor.times(weight)));
                self.sources[*target as usize].push(source);
                self.source_counts[*target as usize] += 1;
                self.fill += 1;
            }
        }
        Ok(())
    }
}
