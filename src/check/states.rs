//! State formulas: labels, Boolean operators, and arithmetic on the results of queries.

use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::answer::Answer;
use super::values::{Values, Wanted, extremes, mean, not_a_number};
use crate::diagnostic::{Error, Result, Span};
use crate::graph::{complement, set_of};
use crate::ids::StateSet;
use crate::model::{Initial, Label, Model};
use crate::solve::Solver;
use crate::syntax::{BinaryOp, Expr, ExprKind, FilterOp, Type, UnaryOp, Value};

/// How many labels the error for an unknown one lists.
const LABELS_SHOWN: usize = 8;

/// A model, and the work that its properties share.
pub(super) struct Checker<'a> {
    pub model: &'a Model,
    pub solver: Solver<'a>,
    initial: StateSet,
    conditions: Mutex<FxHashMap<&'a str, StateSet>>,
}

impl<'a> Checker<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self {
            model,
            solver: Solver::new(&model.transitions, model.kind).with_layout(&model.valuations),
            initial: set_of(&model.transitions, &model.initial.states()),
            conditions: Mutex::default(),
        }
    }

    /// The value of a whole property.
    pub fn answer(&self, expr: &Expr) -> Result<Answer> {
        if let ExprKind::Filter(filter) = &expr.kind
            && filter.op == FilterOp::Range
        {
            return self.range(filter, &expr.span);
        }
        let wanted = match &self.model.initial {
            Initial::States(_) => Wanted::In(&self.initial),
            Initial::Distribution(distribution) => Wanted::Mean(&self.initial, distribution),
        };
        Ok(match (self.evaluate(expr, wanted)?, wanted) {
            (Values::Bools(holding), _) => Answer::Bool(self.initial.is_subset(&holding)),
            (Values::Numbers(numbers, _), Wanted::Mean(_, distribution)) => {
                Answer::Number(mean(&numbers, distribution))
            }
            (Values::Numbers(numbers, _), _) => {
                match extremes(self.initial.ones().map(|state| numbers[state])) {
                    (low, high) if low < high => Answer::Range(low, high),
                    (value, _) => Answer::Number(value),
                }
            }
        })
    }

    /// The value of a state formula in the wanted states.
    pub fn evaluate(&self, expr: &Expr, wanted: Wanted) -> Result<Values> {
        let values = match &expr.kind {
            ExprKind::Label(name) => self.label(name, &expr.span).map(Values::Bools),
            ExprKind::Query(query) => self.query(query, wanted),
            ExprKind::Filter(filter) => self.filter(filter, &expr.span, wanted),
            ExprKind::Temporal(_) => Err(Error::new("a path formula has no value in a state")
                .help("put it inside P, E or A, as in P=? [ ... ]")),
            _ if expr.is_plain() => self.plain(expr).map_err(|it| self.hint_at_quotes(expr, it)),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                Ok(Values::Bools(complement(&self.holding(operand, wanted)?)))
            }
            ExprKind::Chain(first, rest) if rest.iter().all(|&(op, _)| op.is_logical()) => {
                self.connect(first, rest, wanted).map(Values::Bools)
            }
            _ => self.compute(expr, wanted),
        };
        values.map_err(|error| error.or_at(&expr.span))
    }

    /// The wanted states in which a Boolean state formula holds.
    pub fn holding(&self, expr: &Expr, wanted: Wanted) -> Result<StateSet> {
        self.evaluate(expr, wanted)?.bools(&expr.span)
    }

    /// The value of a constant expression, such as a threshold.
    pub fn constant_number(&self, expr: &Expr) -> Result<f64> {
        let value = self.model.valuations.scope().constant(expr)?;
        value.number().ok_or_else(|| not_a_number(&expr.span))
    }

    /// The value of a constant expression that counts `what`.
    pub fn constant_count(&self, expr: &Expr, what: &str) -> Result<u64> {
        let value = self.model.valuations.scope().constant(expr)?;
        match value {
            Value::Int(count @ 0..) => Ok(count.unsigned_abs()),
            _ => Err(Error::at(
                &expr.span,
                format!("{what} must be a whole number from 0 up, but this is {value}"),
            )),
        }
    }

    fn label(&self, name: &str, span: &Span) -> Result<StateSet> {
        let model = self.model;
        let known = || {
            self.conditions
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
        };
        match model.labels.get_key_value(name) {
            Some((_, Label::States(states))) => Ok(set_of(&model.transitions, states)),
            Some((name, Label::Condition(condition))) => {
                if let Some(holding) = known().get(name.as_str()) {
                    return Ok(holding.clone());
                }
                let holding = model.valuations.satisfying(condition)?;
                known().insert(name, holding.clone());
                Ok(holding)
            }
            None if name == "init" => Ok(self.initial.clone()),
            None if name == "deadlock" => Ok(set_of(&model.transitions, &[])),
            None => {
                let names = model.labels.keys().map(String::as_str);
                let error = Error::at(span, format!("the model has no label \"{name}\""));
                let names = names.chain(["init"]);
                let some = names.clone().take(LABELS_SHOWN).join("\", \"");
                let error = error.help(format!("its labels include \"{some}\""));
                Err(error.suggest(name, names))
            }
        }
    }

    fn plain(&self, expr: &Expr) -> Result<Values> {
        let valuations = &self.model.valuations;
        if valuations.variables().is_empty() || expr.names().next().is_none() {
            let value = valuations.scope().constant(expr)?;
            return Ok(Values::constant(value, self.model.state_count()));
        }
        Ok(match valuations.scope().compile(expr)?.of_type() {
            Type::Bool => Values::Bools(valuations.satisfying(expr)?),
            ty => Values::Numbers(valuations.numbers(expr)?, ty),
        })
    }

    /// A shell strips the quotes of a label unless they are quoted themselves.
    fn hint_at_quotes(&self, expr: &Expr, error: Error) -> Error {
        let scope = self.model.valuations.scope();
        let is_unknown = |name| scope.compile(&Expr::name(name)).is_err();
        let mut labels = expr
            .names()
            .filter(|&it| self.model.labels.contains_key(it));
        match labels.find(|&name| is_unknown(name)) {
            Some(name) => error.help(format!("a label goes in double quotes: \"{name}\"")),
            None => error,
        }
    }

    fn connect(&self, first: &Expr, rest: &[(BinaryOp, Expr)], wanted: Wanted) -> Result<StateSet> {
        let mut holding = self.holding(first, wanted)?;
        for (op, operand) in rest {
            if matches!(op, BinaryOp::Implies | BinaryOp::Iff) {
                holding.toggle_range(..);
            }
            let operand = self.holding(operand, wanted)?;
            match op {
                BinaryOp::And => holding &= operand,
                BinaryOp::Iff => holding ^= operand,
                _ => holding |= operand,
            }
        }
        Ok(holding)
    }

    /// Arithmetic on results. In each state the results become literals, and the expression
    /// goes to the evaluator of the modelling language, so that both have the same rules.
    fn compute(&self, expr: &Expr, wanted: Wanted) -> Result<Values> {
        let (valuations, state_count) = (&self.model.valuations, self.model.state_count());
        let scope = valuations.scope();
        let results = results_in(&mut expr.clone())
            .into_iter()
            .map(|result| self.evaluate(result, wanted))
            .collect::<Result<Vec<_>>>()?;
        let mut computed = None;
        for state in wanted.list(state_count) {
            let mut filled = expr.clone();
            for (place, values) in results_in(&mut filled).into_iter().zip(&results) {
                place.kind = ExprKind::Literal(values.get(state));
            }
            let value = match valuations.variables() {
                [] => scope.constant(&filled)?,
                _ => scope.compile(&filled)?.value(valuations.packed(state))?,
            };
            computed
                .get_or_insert_with(|| Values::constant(value, state_count))
                .set(state, value);
        }
        computed.ok_or_else(|| Error::new("the model has no initial state"))
    }
}

/// The outermost labels, queries, filters and paths of an expression.
fn results_in(expr: &mut Expr) -> Vec<&mut Expr> {
    if expr.is_result() {
        return vec![expr];
    }
    expr.children_mut().flat_map(results_in).collect()
}
