//! How far ahead a property looks. That sets what it costs to check, and how much of what it asks
//! about could have gone unseen.

use super::redraw::Redrawer;
use crate::check::{needs, state_values};
use crate::ids::ModelKind;
use crate::model::Model;
use crate::syntax::{Expr, ExprKind, Optimum, Property, Quantity, RewardQuery, TemporalOp};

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

/// The scale on which a value's noise is about even.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scale {
    Probability,
    Reward,
    Other,
}

impl Scale {
    pub(super) fn of(property: &Property) -> Self {
        let ExprKind::Query(query) = &property.expr.kind else {
            return Self::Other;
        };
        match query.quantity {
            Quantity::Reward(..) => Self::Reward,
            _ => Self::Probability,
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

pub(super) struct Extent {
    pub scale: Scale,
    /// Whether it names something that held in no learned state, or in all.
    pub rests_on_the_unseen: bool,
    /// The steps that it looks ahead, which may be infinite.
    pub steps: f64,
    /// The least and the greatest bias that its optimum can have.
    pub bias: (f64, f64),
    /// How often something unseen could happen in a step, at most.
    unseen_rate: f64,
    /// The steps in which it is decided: usually, and if it is waiting for the unseen.
    exposure: (f64, f64),
    visits: f64,
}

impl Extent {
    pub(super) fn new(data: &Redrawer<'_>, property: &Property) -> Self {
        let model = data.model;
        let steps = horizon(model, &property.expr, data.mean_rate);
        let rests_on_the_unseen = names_a_constant(model, property);
        let mean_length = data.steps / data.traces;
        let longest = if data.has_cut_traces {
            steps
        } else {
            steps.min(mean_length)
        };
        let exposure = (
            longest.min(mean_length).min(USUAL_STEPS) + 1.0,
            longest + 1.0,
        );
        // A scheduler can pick the one input that the sample spread its tries over.
        let choices = model.transitions.row_count() as f64 / model.state_count() as f64;
        let events = UNSEEN_EVENTS * choices
            + if rests_on_the_unseen {
                data.novelties
            } else {
                0.0
            };
        let unseen_rate = events / (data.steps + data.traces);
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
            scale: Scale::of(property),
            rests_on_the_unseen,
            steps,
            bias,
            unseen_rate,
            exposure,
            visits,
        }
    }

    /// Widens the interval of a value that is 0, 1 or infinite for all that the sample can tell.
    pub(super) fn allow_for_the_unseen(&self, value: f64, low: f64, high: f64) -> (f64, f64) {
        let is_waiting = self.rests_on_the_unseen && (value == 0.0 || value == 1.0);
        let steps = if is_waiting {
            self.exposure.1
        } else {
            self.exposure.0
        };
        let unseen = -(-self.unseen_rate * steps).exp_m1();
        match self.scale {
            Scale::Probability if self.rests_on_the_unseen => (
                low.min(value * (1.0 - unseen)),
                high.max(value + (1.0 - value) * unseen),
            ),
            Scale::Probability => (low.min(1.0 - unseen), high.max(unseen)),
            Scale::Reward if self.rests_on_the_unseen && value.is_infinite() => (0.0, high),
            _ => (low, high),
        }
    }
}

/// The `min` or `max` of a property that is one query.
pub(super) fn optimum(property: &Property) -> Option<Optimum> {
    match &property.expr.kind {
        ExprKind::Query(query) => query.optimum,
        _ => None,
    }
}

/// How often these properties can be checked in about the time that learning took.
pub(super) fn affordable_checks(data: &Redrawer<'_>, extents: &[Extent]) -> usize {
    let drawing = data.model.transition_count() as f64 * SET_UP_VISITS;
    let checking: f64 = extents.iter().map(|extent| extent.visits).sum();
    ((data.steps * VISITS_A_SYMBOL).max(FREE_VISITS) / (drawing + checking)) as usize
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
