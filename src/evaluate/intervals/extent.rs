//! How far ahead a property looks. That sets what it costs to check, and how much of what it asks
//! about could have gone unseen.

use super::tally::Tally;
use crate::check::{needs, state_values};
use crate::ids::ModelKind;
use crate::interval::Interval;
use crate::model::Model;
use crate::syntax::{
    Expr, ExprKind, FilterOp, Optimum, Property, Quantity, Query, RewardQuery, TemporalOp,
};

/// An event that never happened could be expected this often at most: ln(1 / 0.025).
const UNSEEN_EVENTS: f64 = 3.69;
/// A property without a bound counts as looking this far, where the traces are longer.
const USUAL_STEPS: f64 = 100.0;
/// Checking may visit this many transitions for each symbol learned, which takes about as long.
const VISITS_A_SYMBOL: f64 = 60.0;
/// It may always visit this many, which nobody notices.
const FREE_VISITS: f64 = 1e7;
/// Drawing a transition, or setting it up for one property, costs as much as this many visits.
const SET_UP_VISITS: f64 = 30.0;
/// Values that differ by no more than this share may differ by rounding alone.
const ROUNDING: f64 = 1e-9;

/// The scale on which a value's noise is about even.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Probability,
    Reward,
    Other,
}

impl Scale {
    pub(super) fn of(property: &Property) -> Self {
        match sole_query(property).map(|(_, query)| &query.quantity) {
            Some(Quantity::Reward(..)) => Self::Reward,
            Some(_) => Self::Probability,
            None => Self::Other,
        }
    }

    pub(super) fn forward(self, value: f64) -> f64 {
        match self {
            Self::Probability => value.clamp(0.0, 1.0).sqrt().asin(),
            Self::Reward => value.max(0.0).sqrt(),
            Self::Other => value,
        }
    }

    pub(super) fn back(self, scaled: f64) -> f64 {
        match self {
            Self::Probability => scaled.clamp(0.0, std::f64::consts::FRAC_PI_2).sin().powi(2),
            Self::Reward => scaled.max(0.0).powi(2),
            Self::Other => scaled,
        }
    }
}

/// What a property asks of the sample.
pub(super) struct Extent<'a> {
    model: &'a Model,
    property: &'a Property,
    pub scale: Scale,
    /// Whether it names something that held in no learned state, or in all.
    pub rests_on_the_unseen: bool,
    /// The steps that it looks ahead, which may be infinite.
    pub steps: f64,
    /// The least and the greatest bias that its optimum can have.
    pub bias: (f64, f64),
    /// How often something unseen could happen in a step, at most.
    unseen_rate: f64,
    /// The steps in which it is usually decided.
    usual_exposure: f64,
    /// The same if it is waiting for something that never happened.
    longest_exposure: f64,
    has_cut_traces: bool,
    /// The transitions that one check visits.
    visits: f64,
}

impl<'a> Extent<'a> {
    pub(super) fn new(tally: &Tally<'a>, property: &'a Property) -> Self {
        let model = tally.model;
        let steps = horizon(model, &property.expr, tally.mean_rate);
        let rests_on_the_unseen = names_a_constant(model, property);
        let mean_length = tally.steps / tally.traces;
        let longest = if tally.has_cut_traces {
            steps
        } else {
            steps.min(mean_length)
        };
        // A scheduler can pick the one input that the sample spread its tries over.
        let choices = model.transitions.row_count() as f64 / model.state_count() as f64;
        let events = UNSEEN_EVENTS * choices
            + if rests_on_the_unseen {
                tally.novelties
            } else {
                0.0
            };
        let unseen_rate = events / (tally.steps + tally.traces);
        let bias = match (model.kind, optimum(property)) {
            (ModelKind::Mdp, Some(Optimum::Max)) => (0.0, f64::INFINITY),
            (ModelKind::Mdp, Some(Optimum::Min)) => (f64::NEG_INFINITY, 0.0),
            (ModelKind::Mdp, None) => (f64::NEG_INFINITY, f64::INFINITY),
            _ => (0.0, 0.0),
        };

        let matrix = &model.transitions;
        let fastest = (0..matrix.row_count())
            .map(|row| matrix.row_sum(row))
            .fold(0.0, f64::max);
        let sweeps =
            Some(horizon(model, &property.expr, fastest)).filter(|steps| steps.is_finite());
        let visits =
            model.transition_count() as f64 * (sweeps.unwrap_or(USUAL_STEPS) + SET_UP_VISITS);
        Self {
            model,
            property,
            scale: Scale::of(property),
            rests_on_the_unseen,
            steps,
            bias,
            unseen_rate,
            usual_exposure: longest.min(mean_length).min(USUAL_STEPS) + 1.0,
            longest_exposure: longest + 1.0,
            has_cut_traces: tally.has_cut_traces,
            visits,
        }
    }

    /// Widens the interval of a value that the sample may have shown no variation in.
    pub(super) fn allow_for_the_unseen(&self, value: f64, interval: Interval) -> Interval {
        let is_waiting = self.rests_on_the_unseen && (value == 0.0 || value == 1.0);
        let steps = match is_waiting {
            true => self.longest_exposure,
            false => self.usual_exposure,
        };
        // The chance that a run takes a step of a kind that the sample never showed.
        let unseen = -(-self.unseen_rate * steps).exp_m1();
        let is_a_point =
            interval.low == interval.high || interval.high - interval.low <= ROUNDING * value.abs();
        let (low, high) = match self.scale {
            Scale::Probability if self.rests_on_the_unseen => {
                (value * (1.0 - unseen), value + (1.0 - value) * unseen)
            }
            Scale::Probability => (1.0 - unseen, unseen),
            // Only traces that end by themselves show that a goal can be missed for ever.
            Scale::Reward if value.is_infinite() => {
                let is_doubtful = self.rests_on_the_unseen || self.has_cut_traces;
                (if is_doubtful { 0.0 } else { value }, value)
            }
            Scale::Reward if value == 0.0 => (0.0, unseen * self.most_earned()),
            Scale::Reward => (value * (1.0 - unseen), value * (1.0 + unseen)),
            // Nothing says how far arithmetic carries an unseen step.
            Scale::Other if is_a_point && self.has_query() => (f64::NEG_INFINITY, f64::INFINITY),
            Scale::Other => (value, value),
        };
        interval.reaching(low, high)
    }

    /// What a reward property could be worth after an unseen step: its greatest value in any state.
    /// If no state earns anything, the size of the reward is unknown too.
    fn most_earned(&self) -> f64 {
        let values = sole_query(self.property).and_then(|(expr, _)| {
            let expr = expr.clone();
            state_values(self.model, &Property { name: None, expr }).ok()
        });
        match values.into_iter().flatten().fold(0.0, f64::max) {
            0.0 if self.steps > 0.0 => f64::INFINITY,
            most => most,
        }
    }

    fn has_query(&self) -> bool {
        let mut parts = self.property.expr.descendants();
        parts.any(|part| matches!(part.kind, ExprKind::Query(_)))
    }
}

/// The `P`, `R` or `S` that a property is, perhaps under a filter that keeps its range.
fn sole_query(property: &Property) -> Option<(&Expr, &Query)> {
    use FilterOp::{Average, First, Max, Min, Range, State};
    let expr = match &property.expr.kind {
        ExprKind::Filter(it) if matches!(it.op, Min | Max | Average | First | Range | State) => {
            &it.value
        }
        _ => &property.expr,
    };
    match &expr.kind {
        ExprKind::Query(query) => Some((expr, query)),
        _ => None,
    }
}

/// The `min` or `max` of a property that is one query.
pub(super) fn optimum(property: &Property) -> Option<Optimum> {
    sole_query(property)?.1.optimum
}

/// How often these properties can be checked in about the time that learning took.
pub(super) fn affordable_checks<'a>(
    tally: &Tally<'_>,
    extents: impl IntoIterator<Item = &'a Extent<'a>>,
) -> usize {
    let drawing = tally.model.transition_count() as f64 * SET_UP_VISITS;
    let checking: f64 = extents.into_iter().map(|extent| extent.visits).sum();
    ((tally.steps * VISITS_A_SYMBOL).max(FREE_VISITS) / (drawing + checking)) as usize
}

/// The steps that an expression looks ahead, with `rate` of them in a CTMC's unit of time.
fn horizon(model: &Model, expr: &Expr, rate: f64) -> f64 {
    let bound = |expr: &Expr| {
        let number = model
            .valuations
            .scope()
            .constant(expr)
            .ok()
            .and_then(|value| value.number());
        number.unwrap_or(f64::INFINITY)
            * if model.kind == ModelKind::Ctmc {
                rate
            } else {
                1.0
            }
    };
    let own = match &expr.kind {
        ExprKind::Temporal(temporal) if temporal.op == TemporalOp::Next => 1.0,
        ExprKind::Temporal(temporal) => temporal
            .upper
            .as_ref()
            .map_or(f64::INFINITY, |upper| bound(&upper.value)),
        ExprKind::Query(query) => match &query.quantity {
            Quantity::Reward(
                _,
                RewardQuery::Cumulative(time) | RewardQuery::Instantaneous(time),
            ) => bound(time),
            Quantity::LongRun(_) | Quantity::Reward(_, RewardQuery::LongRun) => USUAL_STEPS,
            Quantity::Reward(_, RewardQuery::Total) => f64::INFINITY,
            _ => 0.0,
        },
        _ => 0.0,
    };
    own + expr
        .children()
        .map(|child| horizon(model, child, rate))
        .fold(0.0, f64::max)
}

/// Whether a label or an atom of the property has one value in all states.
fn names_a_constant(model: &Model, property: &Property) -> bool {
    let needs = needs(property);
    let scope = model.valuations.scope();
    let labels = needs
        .labels
        .into_iter()
        .filter(|name| name != "init")
        .map(|name| ExprKind::Label(name).into());
    let atoms = needs
        .atoms
        .into_iter()
        .filter(|atom| scope.constant(atom).is_err());
    labels.chain(atoms).any(|expr| {
        state_values(model, &Property { name: None, expr })
            .is_ok_and(|values| values.iter().all(|&value| value == values[0]))
    })
}
