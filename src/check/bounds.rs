//! The step and time bounds of operators.

use super::states::Checker;
use crate::diagnostic::{Error, Result, Span};
use crate::ids::ModelKind;
use crate::ltl::Window;
use crate::solve::Horizon;
use crate::syntax::{Expr, Temporal, TemporalOp};

impl Checker<'_> {
    /// How long it is until an operator's window opens, and then until it closes, if it does.
    pub(super) fn horizons(
        &self,
        temporal: &Temporal,
        span: &Span,
    ) -> Result<(Horizon, Option<Horizon>)> {
        if self.model.kind != ModelKind::Ctmc || temporal.op == TemporalOp::Next {
            let Window { first, last } = self.window(temporal, span)?;
            let within = last.map(|last| Horizon::Steps(last - first));
            return Ok((Horizon::Steps(first), within));
        }
        // As in PRISM, a strict time bound is the same as a weak one.
        let lower = temporal.lower.as_ref();
        let first = lower.map_or(Ok(0.0), |bound| self.time(&bound.value))?;
        let Some(upper) = &temporal.upper else {
            return Ok((Horizon::Time(first), None));
        };
        let last = self.time(&upper.value)?;
        if last < first || (upper.strict && last == 0.0) {
            return Err(Error::at(
                span,
                "the time bounds of this operator are empty",
            ));
        }
        Ok((Horizon::Time(first), Some(Horizon::Time(last - first))))
    }

    /// The steps at which an operator looks.
    pub(super) fn window(&self, temporal: &Temporal, span: &Span) -> Result<Window> {
        let bounded = temporal.lower.is_some() || temporal.upper.is_some();
        if temporal.op == TemporalOp::Next {
            if bounded {
                return Err(Error::at(span, "X takes no bound"));
            }
            return Ok(Window::exactly(1));
        }
        if bounded && self.model.kind == ModelKind::Ctmc {
            let message = "on a CTMC, a time bound cannot be part of an LTL formula";
            return Err(Error::at(span, message)
                .help("give the bounded operator a query of its own, as in P>0.9 [ F<=5 ... ]"));
        }
        let first = match &temporal.lower {
            Some(bound) => self.steps(&bound.value)? + u64::from(bound.strict),
            None => 0,
        };
        let Some(upper) = &temporal.upper else {
            return Ok(Window { first, last: None });
        };
        let last = self.steps(&upper.value)?.checked_sub(upper.strict.into());
        if last < Some(first) {
            return Err(Error::at(
                span,
                "the step bounds of this operator are empty",
            ));
        }
        Ok(Window { first, last })
    }

    pub(super) fn steps(&self, expr: &Expr) -> Result<u64> {
        self.constant_count(expr, "a bound in discrete time")
    }

    pub(super) fn time(&self, expr: &Expr) -> Result<f64> {
        let time = self.constant_number(expr)?;
        if !(0.0..f64::INFINITY).contains(&time) {
            let message =
                format!("a time bound must be finite and not negative, but this is {time}");
            return Err(Error::at(&expr.span, message));
        }
        Ok(time)
    }
}
