//! The long-run average reward of an irreducible chain.

use crate::diagnostic::Result;
use crate::solve::elimination::number::{Precision, widening};
use crate::solve::elimination::{self, Row};
use crate::solve::extrapolation::Extrapolation;
use crate::solve::race::{Budget, Effort, Outcome, Stop, pass_work, race};
use crate::solve::{TINY, TOLERANCE, add_row, best, relative_gap, rounding};
use crate::sparse::Matrix;
use crate::syntax::Optimum;

/// The gain of an irreducible chain, from its jumps and the reward and time of a visit to each state.
pub(super) fn solve(jumps: &Matrix, visits: &[[f64; 2]], effort: Effort) -> Result<f64> {
    let mut ratios = None;
    let mut iterate = |budget: &mut Budget| {
        ratios
            .get_or_insert_with(|| Ratios::new(jumps, visits))
            .run(budget)
    };
    race(jumps, effort, [&mut iterate], |budget| {
        widening!(|precision| eliminate(jumps, visits, precision, budget))
    })
}

fn eliminate<P: Precision>(
    jumps: &Matrix,
    visits: &[[f64; 2]],
    precision: P,
    budget: &mut Budget,
) -> Outcome<f64> {
    let rows = visits.iter().enumerate().map(|(row, &[gain, time])| Row {
        gain: precision.lift(gain),
        time: precision.lift(time),
        ..Row::of(jumps, row, precision)
    });
    let gain = elimination::average(rows.collect(), precision.cost(), budget)?;
    Ok(P::lower(&gain))
}

/// Gauss-Seidel iteration that brackets the gain, without subtraction.
///
/// Split the jumps into `L + U`, to earlier and later states, and let `v` be their stationary
/// vector. A sweep applies the stochastic matrix `(I - L)⁻¹ U`, which keeps the product with
/// `m = v U = v (I - L)`, and so does any affine combination. We start from `(I - L)⁻¹` times the
/// rewards and the times, whose products with `m` have the gain as their ratio. So the gain always
/// lies between the least and the greatest ratio in a state, and sweeps even those out.
struct Ratios<'a> {
    jumps: &'a Matrix,
    pairs: Vec<[f64; 2]>,
    previous: Vec<f64>,
    extrapolation: Extrapolation,
}

impl<'a> Ratios<'a> {
    fn new(jumps: &'a Matrix, visits: &[[f64; 2]]) -> Self {
        let mut pairs = vec![[0.0; 2]; visits.len()];
        for (state, &visit) in visits.iter().enumerate() {
            pairs[state] = add_row(visit, jumps, state, &pairs);
        }
        Self {
            jumps,
            pairs,
            previous: Vec::new(),
            extrapolation: Extrapolation::new(),
        }
    }

    fn run(&mut self, budget: &mut Budget) -> Outcome<f64> {
        let jumps = self.jumps;
        let rounding = rounding(jumps);
        let sweep = |values: &mut [f64]| {
            let pairs = values.as_chunks_mut().0;
            for state in 0..pairs.len() {
                pairs[state] = add_row([0.0; 2], jumps, state, pairs);
            }
        };
        loop {
            budget.spend(pass_work(jumps) * self.extrapolation.block_length() as f64)?;
            let values = self.pairs.as_flattened_mut();
            self.extrapolation.advance(values, |values, sweeps| {
                (1..sweeps).for_each(|_| sweep(values));
                // The mean of two sweeps converges even where they are periodic.
                self.previous.clear();
                self.previous.extend_from_slice(values);
                sweep(values);
                for (value, previous) in values.iter_mut().zip(&self.previous) {
                    *value = 0.5 * (*value + previous);
                }
            });
            if self.extrapolation.amplified_sweeps * rounding > TOLERANCE {
                return Err(Stop::OutOfPrecision);
            }
            let ratios = || self.pairs.iter().map(|[reward, time]| reward / time);
            let (low, high) = (best(Optimum::Min, ratios()), best(Optimum::Max, ratios()));
            budget.note_error(relative_gap(low, high));
            if high - low <= 2.0 * TOLERANCE * low + TINY {
                return Ok(low.midpoint(high));
            }
        }
    }
}
