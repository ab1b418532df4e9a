//! What can be guaranteed of a property, judged by its form.

use super::failure::Race;
use crate::check::{problem, state_values};
use crate::diagnostic::{Error, Result, Span};
use crate::graph::{all_states, set_of, set_where};
use crate::ids::{ModelKind, StateSet};
use crate::model::Model;
use crate::solve::Solver;
use crate::syntax::{Expr, ExprKind, FilterOp, Property, Quantity, Query, Temporal, TemporalOp};

/// A property of which a sample can tell.
pub(super) enum Claim<'a> {
    /// The support alone decides it, like all of CTL with `E` and `A`.
    Exact,
    Number(Number<'a>),
}

/// One `P`, `R` or `S`, perhaps with a threshold, whose operands the support decides.
pub(super) struct Number<'a> {
    pub query: &'a Query,
    pub span: &'a Span,
    /// The states in which it is asked.
    pub states: StateSet,
    /// The `min`, `max`, `range` or `state` of a filter around it.
    pub filter: Option<FilterOp>,
}

impl<'a> Claim<'a> {
    pub fn of(property: &'a Property, support: &Model) -> Result<Self> {
        use FilterOp::{Max, Min, Range, State};
        if is_exact(&property.expr, support) {
            return Ok(Self::Exact);
        }
        let (expr, filter) = match &property.expr.kind {
            ExprKind::Filter(filter) if matches!(filter.op, Min | Max | Range | State) => {
                (&filter.value, Some(filter))
            }
            _ => (&property.expr, None),
        };
        let ExprKind::Query(query) = &expr.kind else {
            let error = Error::at(
                &expr.span,
                "there is no guarantee for a combination of values",
            );
            return Err(error.help("ask for each P, R or S as a property of its own"));
        };
        if support.kind == ModelKind::Ctmc && depends_on_rates(query) {
            let message = "there is no guarantee for a value that depends on the rates of a CTMC";
            return Err(Error::at(&expr.span, message)
                .help("pac certifies its jump chain, which decides P with no time bound"));
        }
        let condition = filter.and_then(|filter| filter.states.as_ref());
        if let Some(nested) = expr
            .children()
            .chain(condition)
            .find(|part| !is_exact(part, support))
        {
            let message = "there is no guarantee for nested PCTL: the smallest error can move a \
                           state across the inner threshold";
            return Err(Error::at(&nested.span, message)
                .help("E, A and thresholds of 0 or 1 can be nested"));
        }
        let states = match (filter, condition) {
            (_, Some(condition)) => holding(condition, support)?,
            (Some(_), None) => all_states(&support.transitions),
            (None, None) => set_of(&support.transitions, &support.initial.states()),
        };
        Ok(Self::Number(Number {
            query,
            span: &expr.span,
            states,
            filter: filter.map(|filter| filter.op),
        }))
    }
}

impl Number<'_> {
    /// Whether it is `P` of one unbounded operator on state formulas, in the initial states.
    pub fn is_ctl(&self) -> bool {
        self.path()
            .is_some_and(|path| !operands(path).any(Expr::is_path))
    }

    /// The property as a race, if it is `P` of `U`, `F`, `X U` or `X F` on plain conditions. An
    /// operand that looks ahead could differ in the frequency estimate, which lacks transitions.
    pub fn race(&self, support: &Model) -> Option<Race> {
        let outer = self.path()?;
        let after_a_step = outer.op == TemporalOp::Next;
        let until = if after_a_step {
            unbounded(&outer.right)?
        } else {
            outer
        };
        if !matches!(until.op, TemporalOp::Until | TemporalOp::Eventually)
            || operands(until).any(looks_ahead)
            || self.query.threshold.is_some()
        {
            return None;
        }
        Some(Race {
            after_a_step,
            stay: match &until.left {
                Some(left) => holding(left, support).ok()?,
                None => all_states(&support.transitions),
            },
            goal: holding(&until.right, support).ok()?,
        })
    }

    fn path(&self) -> Option<&Temporal> {
        match &self.query.quantity {
            Quantity::Probability(path) if self.filter.is_none() => unbounded(path),
            _ => None,
        }
    }

    /// Its value in each of its states.
    pub fn values(&self, model: &Model) -> Result<Vec<f64>> {
        let solver = Solver::new(&model.transitions, model.kind);
        let values = problem(model, self.query, &self.states)?.solve(&solver)?;
        Ok(self.states.ones().map(|state| values[state]).collect())
    }

    /// Whether its value may lie above 1.
    pub fn is_reward(&self) -> bool {
        matches!(self.query.quantity, Quantity::Reward(..))
    }
}

fn depends_on_rates(query: &Query) -> bool {
    match &query.quantity {
        Quantity::Probability(path) => path
            .descendants()
            .any(|part| matches!(part.kind, ExprKind::Temporal(_)) && unbounded(part).is_none()),
        _ => true,
    }
}

fn unbounded(path: &Expr) -> Option<&Temporal> {
    match &path.kind {
        ExprKind::Temporal(it) if it.lower.is_none() && it.upper.is_none() => Some(it),
        _ => None,
    }
}

fn operands(temporal: &Temporal) -> impl Iterator<Item = &Expr> {
    temporal.left.iter().chain([&temporal.right])
}

fn looks_ahead(expr: &Expr) -> bool {
    expr.descendants()
        .any(|part| matches!(part.kind, ExprKind::Query(_) | ExprKind::Temporal(_)))
}

/// Whether all models with this support agree on the expression.
fn is_exact(expr: &Expr, support: &Model) -> bool {
    let qualitative = |query: &Query| match query.quantity {
        Quantity::Exists(_) | Quantity::ForAll(_) => true,
        Quantity::Reward(..) => false,
        _ => matches!(threshold(query, support), Some(0.0 | 1.0)),
    };
    expr.descendants().all(|part| match &part.kind {
        ExprKind::Query(query) => qualitative(query),
        _ => true,
    })
}

/// The number that a query is compared with.
pub(super) fn threshold(query: &Query, support: &Model) -> Option<f64> {
    let value = &query.threshold.as_ref()?.value;
    support.valuations.scope().constant(value).ok()?.number()
}

fn holding(condition: &Expr, support: &Model) -> Result<StateSet> {
    let property = Property {
        name: None,
        expr: condition.clone(),
    };
    let values = state_values(support, &property)?;
    Ok(set_where(values.len(), |state| values[state] != 0.0))
}
