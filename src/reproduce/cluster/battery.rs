//! Many time-bounded formulas on many CTMCs, by simulation.
//!
//! A state that was seen once has the rate 1/delay, so learned models are stiff, and the checker
//! takes milliseconds a formula (a tree: tenths of a second). One simulated path serves all
//! formulas at once.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::check::{Answer, check, state_values};
use crate::diagnostic::{Error, Result};
use crate::ids::{Id, StateId};
use crate::model::{Initial, Model};
use crate::progress::Silent;
use crate::syntax::{Expr, ExprKind, Property, Quantity, TemporalOp};

const BITS: usize = u64::BITS as usize;

/// Formulas, made ready for models whose states stand for those of one true model.
pub(super) struct Battery {
    /// Those that are simulated, by rising time bound.
    races: Vec<Race>,
    /// For each true state and each 64 races: which are won there, and which go on.
    fates: Vec<Vec<(u64, u64)>>,
    /// The others, with their positions. The checker answers them.
    others: Vec<(usize, Property)>,
}

/// `stay U<=time goal`, or its negation.
struct Race {
    position: usize,
    time: f64,
    is_negated: bool,
    stay: Vec<bool>,
    goal: Vec<bool>,
}

impl Race {
    /// If the property is `P=?` of `F`, `G` or `U` with an upper bound and nothing nested.
    fn new(position: usize, property: &Property, truth: &Model) -> Option<Self> {
        let ExprKind::Query(query) = &property.expr.kind else {
            return None;
        };
        let (Quantity::Probability(path), None) = (&query.quantity, &query.threshold) else {
            return None;
        };
        let ExprKind::Temporal(path) = &path.kind else {
            return None;
        };
        let is_negated = match path.op {
            TemporalOp::Eventually | TemporalOp::Until => false,
            TemporalOp::Always => true,
            _ => return None,
        };
        let bound = path
            .upper
            .as_ref()
            .filter(|it| !it.strict && path.lower.is_none())?;
        let holds = |expr: &Expr| {
            let is_nested = |it: &Expr| {
                matches!(
                    it.kind,
                    ExprKind::Query(_) | ExprKind::Temporal(_) | ExprKind::Filter(_)
                )
            };
            let expr = (!expr.descendants().any(is_nested)).then(|| expr.clone())?;
            let values = state_values(truth, &Property { name: None, expr }).ok()?;
            Some(
                values
                    .iter()
                    .map(|&it| (it > 0.0) != is_negated)
                    .collect_vec(),
            )
        };
        let time = truth
            .valuations
            .scope()
            .constant(&bound.value)
            .ok()?
            .number()?;
        Some(Self {
            position,
            time: Some(time).filter(|&time| time <= 1000.0)?,
            is_negated,
            stay: match &path.left {
                Some(left) => holds(left)?,
                None => vec![true; truth.state_count()],
            },
            goal: holds(&path.right)?,
        })
    }
}

impl Battery {
    pub fn new(truth: &Model, properties: &[Property]) -> Self {
        let (mut races, mut others) = (Vec::new(), Vec::new());
        for (position, property) in properties.iter().enumerate() {
            match Race::new(position, property, truth) {
                Some(race) => races.push(race),
                None => others.push((position, property.clone())),
            }
        }
        races.sort_by(|a, b| a.time.total_cmp(&b.time));
        let fate = |state: usize, races: &[Race]| {
            races.iter().rev().fold((0, 0), |(won, going), race| {
                let (goal, stay) = (race.goal[state], race.stay[state]);
                (
                    won << 1 | u64::from(goal),
                    going << 1 | u64::from(stay && !goal),
                )
            })
        };
        let fates = (0..truth.state_count())
            .map(|state| races.chunks(BITS).map(|it| fate(state, it)).collect())
            .collect();
        Self {
            races,
            fates,
            others,
        }
    }

    /// The value of each formula. State `s` of the model stands for the true state `shown[s]`.
    ///
    /// A simulated value has a standard error of at most `0.5 / sqrt(paths)`.
    pub fn values(
        &self,
        model: &Model,
        shown: &[StateId],
        paths: u32,
        seed: u64,
    ) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.races.len() + self.others.len()];
        for (race, wins) in self.races.iter().zip(self.wins(model, shown, paths, seed)) {
            let wins = if race.is_negated { paths - wins } else { wins };
            values[race.position] = f64::from(wins) / f64::from(paths);
        }
        let (positions, others): (Vec<usize>, Vec<_>) = self.others.iter().cloned().unzip();
        for (position, value) in positions.into_iter().zip(numbers(model, &others)?) {
            values[position] = value;
        }
        Ok(values)
    }

    fn wins(&self, model: &Model, shown: &[StateId], paths: u32, seed: u64) -> Vec<u32> {
        let matrix = &model.transitions;
        let mut sums = matrix.weights().to_vec();
        for state in matrix.states() {
            accumulate(&mut sums[matrix.state_positions(state)]);
        }
        let (starts, mut chances): (Vec<_>, Vec<_>) = match &model.initial {
            Initial::Distribution(weighted) => weighted.iter().copied().unzip(),
            Initial::States(states) => states.iter().map(|&state| (state, 1.0)).unzip(),
        };
        accumulate(&mut chances);
        let times = self.races.iter().map(|race| race.time).collect_vec();
        let deadlines = times.chunks(BITS).map(|it| it[it.len() - 1]).collect_vec();
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (mut wins, mut open) = (vec![0; times.len()], vec![0; deadlines.len()]);
        for _ in 0..paths {
            open.fill(u64::MAX);
            let (mut state, mut now, mut first) = (starts[pick(&chances, rng.random())], 0.0, 0);
            loop {
                first += deadlines[first..]
                    .iter()
                    .take_while(|&&it| it < now)
                    .count();
                let fates = &self.fates[shown[state.index()].index()];
                let mut undecided = 0;
                for (word, (open, &(won, going))) in
                    open.iter_mut().zip(fates).enumerate().skip(first)
                {
                    let mut won = *open & won;
                    while won != 0 {
                        let race = word * BITS + won.trailing_zeros() as usize;
                        wins[race] += u32::from(now <= times[race]);
                        won &= won - 1;
                    }
                    *open &= going;
                    undecided |= *open;
                }
                if undecided == 0 || model.is_absorbing(state) {
                    break;
                }
                let sums = &sums[matrix.state_positions(state)];
                now += rng.sample::<f64, _>(Exp1) / sums[sums.len() - 1];
                state = matrix.successors(state)[pick(sums, rng.random())];
            }
        }
        wins
    }
}

/// The checker's value of each property, which must be a number.
pub(super) fn numbers(model: &Model, properties: &[Property]) -> Result<Vec<f64>> {
    let answers = check(model, properties, &Silent)
        .into_iter()
        .zip(properties);
    let number = |(answer, property): (Result<Answer>, &Property)| {
        let ends = answer?.ends().map(|(low, _)| low);
        ends.ok_or_else(|| Error::at(&property.expr.span, "this is no number"))
    };
    answers.map(number).collect()
}

fn accumulate(weights: &mut [f64]) {
    (1..weights.len()).for_each(|index| weights[index] += weights[index - 1]);
}

/// The position in running sums that a uniform number in [0, 1) selects.
fn pick(sums: &[f64], uniform: f64) -> usize {
    let (total, before) = sums.split_last().expect("no row is empty");
    before.partition_point(|&sum| sum <= uniform * total)
}
