//! How well a learned model fits the traces that it came from.

use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::ids::{Id, ModelKind, StateId};
use crate::model::{Counts, Follower, Model, Outputs};
use crate::trace::{Ending, Traces};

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
/// The drift test forgets at this rate a step, and skips rows longer than [`LONGEST_ROW`].
const FORGETTING: f64 = 0.98;
const LONGEST_ROW: usize = 16;

/// Held-out likelihood, and the ways in which the traces contradict the model.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Fit {
    /// The mean natural logarithm of a step's probability, estimated from all the other steps.
    pub held_out_log_likelihood: Option<f64>,
    /// The share of steps that no other step foresees. The mean leaves them out.
    pub unforeseen_share: f64,
    /// Each is significant at one in a million.
    pub misfits: Vec<Misfit>,
}

/// A way in which traces contradict a model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Misfit {
    /// What follows a state depends on how it was reached.
    HiddenState {
        /// The symbol of the state that shows it most.
        symbol: String,
    },
    /// A trace that has shown a symbol more often than expected goes on doing so, or makes up for it.
    LongMemory,
    /// The time in a state is not exponential.
    Sojourn {
        /// The symbol of the state that shows it most.
        symbol: String,
    },
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the traces do not fit the model: ")?;
        match self {
            Self::HiddenState { symbol } => write!(f, "what follows `{symbol}` depends on more than the learned state (hidden nondeterminism, or too much merging)"),
            Self::LongMemory => f.write_str("steps depend on the distant past (hidden nondeterminism, such as a mode that no symbol shows)"),
            Self::Sojourn { symbol } => write!(f, "sojourn times are not exponential, least of all in `{symbol}`, so time-bounded values may be off"),
        }
    }
}

/// The fit of a model to the traces that it was learned from. None if it has no counts.
pub fn fit(model: &Model, traces: &Traces) -> Option<Fit> {
    let (counts, outputs) = (model.counts.as_ref()?, model.outputs.as_ref()?);
    let tally = Tally::new(model, outputs, &Follower::new(model).ok()?, traces);
    let symbol = |state: StateId| {
        outputs
            .names
            .name(outputs.of_state[state.index()])
            .to_owned()
    };
    let hidden = tally.dependence(model).map(|state| Misfit::HiddenState {
        symbol: symbol(state),
    });
    let drifts = tally.drift.abs() > DEVIATE * tally.drift_squares.sqrt();
    let sojourn = tally.sojourn().map(|state| Misfit::Sojourn {
        symbol: symbol(state),
    });
    let misfits = hidden
        .or(drifts.then_some(Misfit::LongMemory))
        .into_iter()
        .chain(sojourn)
        .collect();
    Some(Fit {
        misfits,
        ..leave_one_out(model, counts)
    })
}

/// Leaves each step out of the counts in turn. Delays and the choice of inputs are not scored.
fn leave_one_out(model: &Model, counts: &Counts) -> Fit {
    let matrix = &model.transitions;
    let going_on = matrix.states().filter(|&state| !model.is_absorbing(state));
    let rows = going_on
        .flat_map(|state| matrix.rows(state))
        .map(|row| &counts.of_entry[matrix.positions(row)]);
    let (mut sum, mut foreseen, mut unforeseen) = (0.0, 0.0, 0.0);
    for row in rows {
        let others = row.iter().sum::<u64>() as f64 - 1.0;
        for count in row.iter().map(|&count| count as f64) {
            if count > 1.0 {
                sum += count * ((count - 1.0) / others).ln();
                foreseen += count;
            } else {
                unforeseen += count;
            }
        }
    }
    Fit {
        held_out_log_likelihood: (foreseen > 0.0).then(|| sum / foreseen),
        unforeseen_share: unforeseen / f64::max(foreseen + unforeseen, 1.0),
        misfits: Vec::new(),
    }
}

/// What one pass over the traces gathers for the tests.
#[derive(Default)]
struct Tally {
    /// For an entry into a state and a row of that state: where its counts start in `pair_counts`.
    pairs: FxHashMap<(u32, u32), usize>,
    pair_counts: Vec<u32>,
    /// The sum of each step's residual times the earlier residuals, and the sum of the squares.
    drift: f64,
    drift_squares: f64,
    sojourns: Vec<[u32; BINS]>,
}

impl Tally {
    fn new(model: &Model, outputs: &Outputs, follower: &Follower<'_>, traces: &Traces) -> Self {
        let (matrix, translation) = (&model.transitions, follower.translate(traces));
        let mut tally = Self::default();
        if model.kind == ModelKind::Ctmc {
            tally.sojourns = vec![[0; BINS]; model.state_count()];
        }
        let goes_on = matrix
            .states()
            .map(|state| !model.is_absorbing(state))
            .collect_vec();
        let sums = (0..matrix.row_count())
            .map(|row| matrix.row_sum(row))
            .collect_vec();
        let tries = |row| {
            model
                .counts
                .iter()
                .flat_map(|counts| &counts.of_entry[matrix.positions(row)])
                .sum::<u64>()
        };
        // The end of a trace is not followed, so a row that can end one would seem to miss it.
        let can_end = |row| {
            outputs.end.as_ref().is_some_and(|end| {
                matrix
                    .row_targets(row)
                    .iter()
                    .any(|it| end.states.contains(it.index()))
            })
        };
        let is_tested = (0..matrix.row_count())
            .map(|row| {
                (2..=LONGEST_ROW).contains(&matrix.positions(row).len())
                    && tries(row) >= 20
                    && (model.kind == ModelKind::Ctmc || !can_end(row))
            })
            .collect_vec();
        // For each output: its residuals so far, and the number of their trace.
        let mut residuals = vec![(0.0, usize::MAX); outputs.names.len()];
        let stride = traces.symbol_count().div_ceil(TESTED_STEPS).max(1);
        for (number, trace) in traces.iter().enumerate().step_by(stride) {
            let pick = |step: usize, state: StateId| {
                goes_on[state.index()]
                    != (step + 1 == trace.outputs.len() && trace.ending != Ending::Cut)
            };
            let first = translation.output(trace.outputs[0]).and_then(|output| {
                follower
                    .starts(output)
                    .max_by_key(|&(state, _)| pick(0, state))
            });
            let Some((mut state, _)) = first else {
                continue;
            };
            let mut way_in = u32::MAX;
            for (step, &next) in trace.outputs.iter().enumerate().skip(1).take(TESTED_STEPS) {
                let row = follower.row(
                    state,
                    trace
                        .inputs
                        .get(step - 1)
                        .and_then(|&input| translation.input(input)),
                );
                let Some((row, next)) = row.zip(translation.output(next)) else {
                    break;
                };
                let Some(taken) = follower
                    .entries(row, next)
                    .max_by_key(|&entry| pick(step, matrix.targets()[entry]))
                else {
                    break;
                };
                if let Some(delay) = trace.delays.get(step - 1) {
                    let bin = (-(-delay * sums[row]).exp_m1() * BINS as f64) as usize;
                    tally.sojourns[state.index()][bin.min(BINS - 1)] += 1;
                }
                if is_tested[row] {
                    let positions = matrix.positions(row);
                    let start = *tally
                        .pairs
                        .entry((way_in, row as u32))
                        .or_insert(tally.pair_counts.len());
                    tally
                        .pair_counts
                        .resize(tally.pair_counts.len().max(start + positions.len()), 0);
                    tally.pair_counts[start + taken - positions.start] += 1;
                    let mut product = 0.0;
                    for (entry, (target, weight)) in positions.zip(matrix.entries(row)) {
                        let residual = f64::from(entry == taken) - weight / sums[row];
                        let kept = &mut residuals[outputs.of_state[target.index()].index()];
                        let earlier = if kept.1 == number { kept.0 } else { 0.0 };
                        product += residual * earlier;
                        *kept = (FORGETTING * earlier + residual, number);
                    }
                    tally.drift += product;
                    tally.drift_squares += product * product;
                }
                (state, way_in) = (matrix.targets()[taken], taken as u32);
            }
        }
        tally
    }

    /// The state whose next step depends most on the way into it, if that is significant.
    fn dependence(&self, model: &Model) -> Option<StateId> {
        let matrix = &model.transitions;
        let entered = self
            .pairs
            .iter()
            .filter(|((way_in, _), _)| *way_in != u32::MAX)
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
