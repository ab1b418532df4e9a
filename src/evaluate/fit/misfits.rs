//! Statistical tests of a model against traces.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use super::Misfit;
use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Counts, Follower, Model, Outputs, Translation};
use crate::trace::{Ending, Trace, Traces};

/// A test must be this significant: a false alarm in one sample of a million.
const SIGNIFICANCE: f64 = 1e-6;
/// The same, as a normal deviate.
const DEVIATE: f64 = 4.9;
/// The tests look at about this many steps, which is enough for any misfit that matters.
const TESTED_STEPS: usize = 150_000;
/// A chi-square cell needs this expected count. Smaller ones are pooled.
const LEAST_EXPECTED: f64 = 5.0;
/// Sojourn times are counted in this many bins, which are equally likely if they are exponential.
const BINS: usize = 10;
/// Fewer than this share of sojourn times in the wrong bin does no harm, however significant.
const HARMLESS_SHARE: f64 = 0.05;
/// The drift test forgets at this rate a step.
const FORGETTING: f64 = 0.98;
/// A row is tested if it has at most so many outcomes, and was tried so often.
const LONGEST_ROW: usize = 16;
const FEWEST_TRIES: u64 = 20;
/// Stands for the entry by which a trace came into its first state.
const NO_WAY_IN: u32 = u32::MAX;

/// None unless the model has outputs and counts, and traces can be followed through it.
pub(super) fn find(model: &Model, traces: &Traces) -> Option<Vec<Misfit>> {
    let mut tally = Tally::new(model, traces)?;
    let stride = traces.symbol_count().div_ceil(TESTED_STEPS).max(1);
    for number in (0..traces.len()).step_by(stride) {
        tally.follow(traces.get(number), number);
    }
    let outputs = tally.outputs;
    let symbol = |state: StateId| {
        outputs
            .names
            .name(outputs.of_state[state.index()])
            .to_owned()
    };
    let hidden = tally.dependence().map(|state| Misfit::HiddenState {
        symbol: symbol(state),
    });
    let drifts = tally.drift.abs() > DEVIATE * tally.drift_squares.sqrt();
    let memory = hidden.or(drifts.then_some(Misfit::LongMemory));
    let sojourn = tally.sojourn().map(|state| Misfit::Sojourn {
        symbol: symbol(state),
    });
    Some(memory.into_iter().chain(sojourn).collect())
}

/// What one pass over the traces gathers for the tests.
struct Tally<'a> {
    model: &'a Model,
    outputs: &'a Outputs,
    follower: Follower<'a>,
    translation: Translation,
    is_absorbing: Vec<bool>,
    row_sums: Vec<f64>,
    is_row_tested: Vec<bool>,
    /// For an entry into a state and a row of that state: where its counts start in `pair_counts`.
    pairs: FxHashMap<(u32, u32), usize>,
    pair_counts: Vec<u32>,
    /// For each output: its residuals so far, and the number of their trace.
    residuals: Vec<(f64, usize)>,
    /// The sum of each step's residual times the earlier residuals, and the sum of the squares.
    drift: f64,
    drift_squares: f64,
    sojourns: Vec<[u32; BINS]>,
}

fn is_tested(model: &Model, outputs: &Outputs, counts: &Counts, row: usize) -> bool {
    let (positions, targets) = (
        model.transitions.positions(row),
        model.transitions.row_targets(row),
    );
    // The end of a trace is not followed, so a row that can end one would seem to miss it.
    let end = outputs
        .end
        .as_ref()
        .filter(|_| model.kind != ModelKind::Ctmc);
    (2..=LONGEST_ROW).contains(&positions.len())
        && counts.of_entry[positions].iter().sum::<u64>() >= FEWEST_TRIES
        && end.is_none_or(|end| !targets.iter().any(|it| end.states.contains(it.index())))
}

impl<'a> Tally<'a> {
    fn new(model: &'a Model, traces: &Traces) -> Option<Self> {
        let (counts, outputs) = (model.counts.as_ref()?, model.outputs.as_ref()?);
        let (matrix, follower) = (&model.transitions, Follower::new(model).ok()?);
        let rows = 0..matrix.row_count();
        let timed_states = if model.kind == ModelKind::Ctmc {
            model.state_count()
        } else {
            0
        };
        Some(Self {
            model,
            outputs,
            translation: follower.translate(traces),
            follower,
            is_absorbing: matrix.states().map(|it| model.is_absorbing(it)).collect(),
            row_sums: rows.clone().map(|row| matrix.row_sum(row)).collect(),
            is_row_tested: rows
                .map(|row| is_tested(model, outputs, counts, row))
                .collect(),
            pairs: FxHashMap::default(),
            pair_counts: Vec::new(),
            residuals: vec![(0.0, usize::MAX); outputs.names.len()],
            drift: 0.0,
            drift_squares: 0.0,
            sojourns: vec![[0; BINS]; timed_states],
        })
    }

    /// Counts the steps of a trace, as far as the model can follow it.
    fn follow(&mut self, trace: Trace<'_>, number: usize) -> Option<()> {
        let targets = self.model.transitions.targets();
        // A symbol may show in an absorbing state and in one that goes on.
        let stays = |step: usize| step + 1 == trace.outputs.len() && trace.ending != Ending::Cut;
        let starts = self
            .follower
            .starts(self.translation.output(trace.outputs[0])?);
        let (mut state, _) = starts.max_by_key(|it| self.is_absorbing[it.0.index()] == stays(0))?;
        let mut way_in = NO_WAY_IN;
        for (step, &output) in trace.outputs.iter().enumerate().skip(1).take(TESTED_STEPS) {
            let input = trace
                .inputs
                .get(step - 1)
                .and_then(|&it| self.translation.input(it));
            let row = self.follower.row(state, input)?;
            let entries = self.follower.entries(row, self.translation.output(output)?);
            let taken =
                entries.max_by_key(|&it| self.is_absorbing[targets[it].index()] == stays(step))?;
            if let Some(delay) = trace.delays.get(step - 1) {
                let bin = (-(-delay * self.row_sums[row]).exp_m1() * BINS as f64) as usize;
                self.sojourns[state.index()][bin.min(BINS - 1)] += 1;
            }
            if self.is_row_tested[row] {
                self.count_pair(way_in, row, taken);
                self.add_drift(row, taken, number);
            }
            (state, way_in) = (targets[taken], taken as u32);
        }
        Some(())
    }

    fn count_pair(&mut self, way_in: u32, row: usize, taken: usize) {
        let positions = self.model.transitions.positions(row);
        let start = *self.pairs.entry((way_in, row as u32)).or_insert_with(|| {
            let start = self.pair_counts.len();
            self.pair_counts.resize(start + positions.len(), 0);
            start
        });
        self.pair_counts[start + taken - positions.start] += 1;
    }

    fn add_drift(&mut self, row: usize, taken: usize, trace: usize) {
        let matrix = &self.model.transitions;
        let mut product = 0.0;
        for (entry, (target, weight)) in matrix.positions(row).zip(matrix.entries(row)) {
            let residual = f64::from(entry == taken) - weight / self.row_sums[row];
            let kept = &mut self.residuals[self.outputs.of_state[target.index()].index()];
            let earlier = if kept.1 == trace { kept.0 } else { 0.0 };
            product += residual * earlier;
            *kept = (FORGETTING * earlier + residual, trace);
        }
        self.drift += product;
        self.drift_squares += product * product;
    }

    /// The state whose next step depends most on the way into it, if that is significant.
    fn dependence(&self) -> Option<StateId> {
        let matrix = &self.model.transitions;
        let entered = self
            .pairs
            .iter()
            .filter(|((way_in, _), _)| *way_in != NO_WAY_IN)
            .sorted_unstable();
        worst_if_significant(entered.map(|(&(way_in, row), &start)| {
            let weights = &matrix.weights()[matrix.positions(row as usize)];
            (
                matrix.targets()[way_in as usize],
                pearson(&self.pair_counts[start..][..weights.len()], weights),
            )
        }))
    }

    /// The state whose sojourn times are least exponential, if that is significant and matters.
    fn sojourn(&self) -> Option<StateId> {
        let matters = |bins: &[u32; BINS]| {
            let total: f64 = bins.iter().copied().map(f64::from).sum();
            bins.iter()
                .map(|&count| (f64::from(count) - total / BINS as f64).max(0.0))
                .sum::<f64>()
                > HARMLESS_SHARE * total
        };
        let tests = self
            .sojourns
            .iter()
            .enumerate()
            .map(|(state, bins)| (StateId::new(state), pearson(bins, &[1.0; BINS])));
        worst_if_significant(tests).filter(|state| matters(&self.sojourns[state.index()]))
    }
}

/// Pearson's statistic and its degrees of freedom.
fn pearson(counts: &[u32], weights: &[f64]) -> (f64, f64) {
    let scale = counts.iter().copied().map(f64::from).sum::<f64>() / weights.iter().sum::<f64>();
    let cells = counts
        .iter()
        .zip(weights)
        .map(|(&count, weight)| (f64::from(count), weight * scale));
    let (mut kept, small): (Vec<_>, Vec<_>) =
        cells.partition(|&(_, expected)| expected >= LEAST_EXPECTED);
    let pooled = small
        .iter()
        .fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));
    kept.extend(Some(pooled).filter(|&(_, expected)| expected >= LEAST_EXPECTED));
    match kept.len() {
        ..2 => (0.0, 0.0),
        cells => (
            kept.iter()
                .map(|(seen, expected)| (seen - expected).powi(2) / expected)
                .sum(),
            cells as f64 - 1.0,
        ),
    }
}

/// Joins independent chi-square tests into one.
fn worst_if_significant(tests: impl Iterator<Item = (StateId, (f64, f64))>) -> Option<StateId> {
    let tests = tests.collect_vec();
    let (statistic, freedom) = tests.iter().fold((0.0, 0.0), |sum, (_, test)| {
        (sum.0 + test.0, sum.1 + test.1)
    });
    let is_significant = ChiSquared::new(freedom).is_ok_and(|chi| chi.sf(statistic) < SIGNIFICANCE);
    let excess = |(_, (statistic, freedom)): &(StateId, (f64, f64))| statistic - freedom;
    tests
        .into_iter()
        .max_by(|a, b| excess(a).total_cmp(&excess(b)))
        .filter(|_| is_significant)
        .map(|(state, _)| state)
}
