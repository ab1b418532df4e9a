//! Path formulas: one operator becomes a plan on the model, and LTL a plan on a product.

use super::accepting::accepting_states;
use super::plan::{Phase, Plan, Rest};
use super::product::{LtlPath, Product};
use super::states::Checker;
use super::values::Wanted;
use crate::diagnostic::{Error, Result, Span};
use crate::graph::{all_states, complement};
use crate::ids::StateSet;
use crate::ltl::{Formula, Formulas, Fragment, Window, too_large};
use crate::solve::{Ask, Horizon, Solver};
use crate::syntax::{BinaryOp, Expr, ExprKind, Optimum, Temporal, TemporalOp, UnaryOp};

impl Checker<'_> {
    /// Reduces a path formula, or its negation, to a plan on the solver's matrix or on a product.
    pub(super) fn reduce(
        &self,
        mut path: &Expr,
        mut negated: bool,
        solver: &Solver,
        ask: Ask,
    ) -> Result<(Plan, Option<Product>)> {
        while let ExprKind::Unary(UnaryOp::Not, operand) = &path.kind {
            (path, negated) = (operand, !negated);
        }
        Ok(match &path.kind {
            ExprKind::Temporal(temporal)
                if !temporal
                    .left
                    .iter()
                    .chain([&temporal.right])
                    .any(Expr::is_path) =>
            {
                let plan = self.single_operator(temporal, &path.span)?;
                (if negated { plan.negated() } else { plan }, None)
            }
            _ => {
                let (plan, product) = self.on_product(path, negated, solver, ask)?;
                (plan, Some(product))
            }
        })
    }

    fn single_operator(&self, temporal: &Temporal, span: &Span) -> Result<Plan> {
        let all = all_states(&self.model.transitions);
        let right = self.holding(&temporal.right, Wanted::Everywhere)?;
        let left = match &temporal.left {
            Some(left) => self.holding(left, Wanted::Everywhere)?,
            None => all.clone(),
        };
        // All operators are an until or its negation. Bounds make the choice of that until matter.
        let (stay, goal, negated) = match temporal.op {
            TemporalOp::Next | TemporalOp::Until | TemporalOp::Eventually => (left, right, false),
            TemporalOp::Always => (left, complement(&right), true),
            TemporalOp::Release => (complement(&left), complement(&right), true),
            TemporalOp::WeakUntil => {
                let stay = &left & &complement(&right);
                (stay, complement(&(&left | &right)), true)
            }
        };
        let (before, within) = self.horizons(temporal, span)?;
        let phase = |goal: &StateSet, horizon| Phase {
            stay: stay.clone(),
            goal: goal.clone(),
            horizon,
        };
        let mut phases = vec![phase(&complement(&all), before)];
        phases.extend(within.map(|horizon| phase(&goal, horizon)));
        phases.retain(|phase| !matches!(phase.horizon, Horizon::Steps(0) | Horizon::Time(0.0)));
        let rest = match within {
            Some(_) => Rest::Now(goal),
            None => Rest::Until { stay, goal },
        };
        let plan = Plan { phases, rest };
        Ok(if negated { plan.negated() } else { plan })
    }

    fn on_product(
        &self,
        path: &Expr,
        negated: bool,
        solver: &Solver,
        ask: Ask,
    ) -> Result<(Plan, Product)> {
        let mut ltl = self.translate(path, negated)?;
        // A scheduler can only steer towards accepting components, so a least probability is
        // that of avoiding those of the negation.
        let avoid = match ltl.fragment {
            Fragment::CoSafe => false,
            Fragment::Safe => true,
            Fragment::General => ask.optimum == Optimum::Min,
        };
        if avoid {
            ltl.formula = !ltl.formula;
        }
        let product = ltl.product(solver.graph().matrix(), ask.wanted)?;
        let goal = match ltl.fragment {
            Fragment::CoSafe | Fragment::Safe => product.accepted(),
            Fragment::General => accepting_states(&product, &mut ltl)?,
        };
        let stay = all_states(&product.matrix);
        let plan = Plan::from(Rest::Until { stay, goal });
        Ok((if avoid { plan.negated() } else { plan }, product))
    }

    /// A path formula, or its negation, as LTL over its maximal state formulas.
    pub(super) fn translate(&self, path: &Expr, negated: bool) -> Result<LtlPath> {
        let (mut formulas, mut atoms) = (Formulas::default(), Vec::new());
        let formula = self.formula(path, &mut formulas, &mut atoms)?;
        let formula = if negated { !formula } else { formula };
        let state_count = self.model.state_count();
        Ok(LtlPath::new(formulas, formula, &atoms, state_count))
    }

    fn formula(
        &self,
        path: &Expr,
        formulas: &mut Formulas,
        atoms: &mut Vec<StateSet>,
    ) -> Result<Formula> {
        if !path.is_path() {
            let holding = self.holding(path, Wanted::Everywhere)?;
            let number = atoms.iter().position(|atom| *atom == holding);
            return Ok(formulas.atom(number.unwrap_or_else(|| {
                atoms.push(holding);
                atoms.len() - 1
            })));
        }
        let mut operand = |expr| self.formula(expr, formulas, atoms);
        let formula = match &path.kind {
            ExprKind::Unary(UnaryOp::Not, negated) => Some(!operand(negated)?),
            ExprKind::Conditional(cases, otherwise) => {
                let otherwise = operand(otherwise)?;
                let cases = cases
                    .iter()
                    .map(|[test, then]| Ok((operand(test)?, operand(then)?)));
                let cases = cases.collect::<Result<Vec<_>>>()?;
                let choose = |later, &(test, then): &_| formulas.choose(test, then, later);
                Some(cases.iter().rfold(otherwise, choose))
            }
            ExprKind::Chain(first, rest) => {
                let first = operand(first)?;
                let rest = rest.iter().map(|(op, expr)| Ok((*op, operand(expr)?)));
                let rest = rest.collect::<Result<Vec<_>>>()?;
                connect(formulas, first, &rest)
            }
            ExprKind::Temporal(temporal) => {
                let left = temporal
                    .left
                    .as_ref()
                    .map_or(Ok(Formula::TRUE), &mut operand)?;
                let right = operand(&temporal.right)?;
                let window = self.window(temporal, &path.span)?;
                Some(apply(formulas, temporal.op, left, right, window))
            }
            _ => None,
        };
        let formula = formula.ok_or_else(|| {
            Error::at(
                &path.span,
                "path formulas take only Boolean and temporal operators",
            )
        })?;
        if formulas.depth(formula) > Formulas::MAX_DEPTH {
            let excess = format!("it is nested over {} deep", Formulas::MAX_DEPTH);
            return Err(too_large(&excess).or_at(&path.span));
        }
        Ok(formula)
    }
}

fn connect(
    formulas: &mut Formulas,
    first: Formula,
    rest: &[(BinaryOp, Formula)],
) -> Option<Formula> {
    let mut left = first;
    for run in rest.chunk_by(|a, b| a.0 == b.0) {
        let operands = run.iter().map(|&(_, operand)| operand);
        left = match run[0].0 {
            BinaryOp::And => formulas.all(operands.chain([left])),
            BinaryOp::Or => formulas.any(operands.chain([left])),
            BinaryOp::Implies => operands.fold(left, |a, b| formulas.any([!a, b])),
            BinaryOp::Iff | BinaryOp::Equal => {
                operands.fold(left, |a, b| formulas.choose(a, b, !b))
            }
            BinaryOp::NotEqual => operands.fold(left, |a, b| formulas.choose(a, !b, b)),
            _ => return None,
        };
    }
    Some(left)
}

/// An operator in terms of until, as in [`Checker::single_operator`]. `left` is true if absent.
fn apply(
    formulas: &mut Formulas,
    op: TemporalOp,
    left: Formula,
    right: Formula,
    window: Window,
) -> Formula {
    match op {
        TemporalOp::Next | TemporalOp::Until | TemporalOp::Eventually => {
            formulas.until(left, right, window)
        }
        TemporalOp::Always => !formulas.until(left, !right, window),
        TemporalOp::Release => !formulas.until(!left, !right, window),
        TemporalOp::WeakUntil => {
            let stay = formulas.all([left, !right]);
            let neither = formulas.all([!left, !right]);
            !formulas.until(stay, neither, window)
        }
    }
}
