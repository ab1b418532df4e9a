//! Filters, which combine the values of a property over a set of states.

use super::answer::Answer;
use super::states::Checker;
use super::values::{Values, Wanted, extremes, typed};
use crate::diagnostic::{Error, Result, Span};
use crate::graph::{all_states, set_where};
use crate::ids::{Id, StateId, StateSet};
use crate::syntax::{Filter, FilterOp, Type, Value};

/// For `argmin` and `argmax`, doubles this close are equal: the solvers tell no more.
const RELATIVE_TIE: f64 = 1e-6;

impl Checker<'_> {
    /// The value of a filter other than `range`.
    pub(super) fn filter(&self, filter: &Filter, span: &Span, wanted: Wanted) -> Result<Values> {
        let state_count = self.model.state_count();
        let states = self.filtered_states(filter, span)?;
        let size = states.count_ones(..);
        let values = || self.evaluate(&filter.value, Wanted::In(&states));
        let holding = || values()?.bools(&filter.value.span);
        let numbers = || values()?.numbers(&filter.value.span);
        let value = match filter.op {
            FilterOp::Print | FilterOp::PrintAll => return self.evaluate(&filter.value, wanted),
            FilterOp::Range => {
                return Err(Error::at(span, "a range must be the whole property")
                    .help("use filter(min, ...) or filter(max, ...) here"));
            }
            FilterOp::ForAll => Value::Bool(states.is_subset(&holding()?)),
            FilterOp::Exists => Value::Bool(!states.is_disjoint(&holding()?)),
            FilterOp::Count => Value::Int(states.intersection_count(&holding()?) as i64),
            FilterOp::State if size > 1 => {
                let message = format!("this filter needs exactly one state, but has {size}");
                return Err(Error::at(span, message)
                    .help("filter(min, ...), filter(max, ...) and filter(avg, ...) take several"));
            }
            FilterOp::State | FilterOp::First => values()?.get(self.first_of(&states)),
            FilterOp::Sum | FilterOp::Average => {
                let (numbers, ty) = numbers()?;
                let sum = states.ones().map(|state| numbers[state]).sum();
                match filter.op {
                    FilterOp::Sum => typed(sum, ty),
                    _ => Value::Double(sum / size as f64),
                }
            }
            FilterOp::Min | FilterOp::Max | FilterOp::ArgMin | FilterOp::ArgMax => {
                let (numbers, ty) = numbers()?;
                let (low, high) = extremes(states.ones().map(|state| numbers[state]));
                let least = matches!(filter.op, FilterOp::Min | FilterOp::ArgMin);
                let best = if least { low } else { high };
                if matches!(filter.op, FilterOp::ArgMin | FilterOp::ArgMax) {
                    let attains = |state| states.contains(state) && ties(numbers[state], best, ty);
                    return Ok(Values::Bools(set_where(state_count, attains)));
                }
                typed(best, ty)
            }
        };
        Ok(Values::constant(value, state_count))
    }

    /// The value of `filter(range, ...)`.
    pub(super) fn range(&self, filter: &Filter, span: &Span) -> Result<Answer> {
        let states = self.filtered_states(filter, span)?;
        let values = self.evaluate(&filter.value, Wanted::In(&states))?;
        let (numbers, _) = values.numbers(&filter.value.span)?;
        let (low, high) = extremes(states.ones().map(|state| numbers[state]));
        Ok(Answer::Range(low, high))
    }

    fn filtered_states(&self, filter: &Filter, span: &Span) -> Result<StateSet> {
        let Some(condition) = &filter.states else {
            return Ok(all_states(&self.model.transitions));
        };
        let states = self.holding(condition, Wanted::Everywhere)?;
        if states.is_clear() {
            let error = Error::at(&condition.span, "no reachable state satisfies this filter");
            return Err(error.or_at(span));
        }
        Ok(states)
    }

    /// The first state as PRISM numbers them: by the values of the variables, in their order.
    fn first_of(&self, states: &StateSet) -> StateId {
        let valuations = &self.model.valuations;
        let values =
            |state| (0..valuations.variables().len()).map(move |at| valuations.value(state, at));
        let states = states.ones().map(StateId::new);
        let first = states.min_by(|&a, &b| values(a).cmp(values(b)));
        first.expect("a filter has a state")
    }
}

fn ties(value: f64, best: f64, ty: Type) -> bool {
    let inexact = ty == Type::Double && best.is_finite();
    value == best || inexact && (value - best).abs() <= RELATIVE_TIE * best.abs()
}
