//! Compiled expressions, and their evaluation on a packed state.

use std::sync::Arc;

use super::guard::Index;
use super::packing::{Field, Test};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{BinaryOp, Function};

/// Any value in 64 bits: an integer, 0 or 1, or the bits of a double. The compiler knows which.
pub(super) type Word = i64;

#[inline]
pub(super) fn real(word: Word) -> f64 {
    f64::from_bits(word as u64)
}

#[inline]
pub(super) fn word(real: f64) -> Word {
    real.to_bits() as Word
}

/// A well-typed expression. Copies share their operands, so a formula costs memory once.
#[derive(Clone, Debug)]
pub(super) enum Node {
    Constant(Word),
    /// A variable, or a variable plus a constant.
    Read(Field),
    /// A test on one field.
    Test(Test),
    Not(Arc<Node>),
    All(Arc<[Node]>),
    Any(Arc<[Node]>),
    /// A long disjunction, with an index of the terms worth trying in a state.
    AnyOfMany(Arc<[Node]>, Arc<Index>),
    Choose(Arc<Cases>),
    ToReal(Arc<Node>),
    /// `floor`, `ceil` or `round`.
    ToInt(Function, Arc<Node>, Span),
    /// Operations on integers and truth values, from left to right.
    Ints(Arc<Run>),
    /// Operations on doubles, from left to right. Only the last may be a comparison.
    Reals(Arc<Run>),
    /// A constant that has no value, which is a fault only if it is evaluated.
    Fault(Error),
}

#[derive(Debug)]
pub(super) struct Run {
    pub first: Node,
    pub rest: Vec<(Operation, Node)>,
    /// Whether no operand depends on the state.
    pub is_fixed: bool,
    pub span: Span,
}

#[derive(Debug)]
pub(super) struct Cases {
    pub conditions: Vec<Node>,
    /// One for each condition, and one for where none holds.
    pub values: Vec<Node>,
    /// Of the conditions, if they are many.
    pub index: Option<Index>,
}

impl Cases {
    #[inline]
    fn chosen(&self, state: &[u64]) -> Result<&Node> {
        let first = match &self.index {
            Some(index) => first_of_many(&self.conditions, index, state)?,
            None => first_that_is(true, &self.conditions, state)?,
        };
        Ok(&self.values[first.unwrap_or(self.conditions.len())])
    }
}

/// What takes two values and always evaluates both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Operation {
    Infix(BinaryOp),
    Min,
    Max,
    Mod,
    Log,
}

impl Node {
    /// Leaves are handled here, where they can be inlined.
    #[inline]
    pub fn evaluate(&self, state: &[u64]) -> Result<Word> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Read(field) => Ok(field.read(state)),
            Self::Test(test) => Ok(test.passes(state).into()),
            _ => self.evaluate_operator(state),
        }
    }

    #[inline]
    pub fn holds(&self, state: &[u64]) -> Result<bool> {
        Ok(self.evaluate(state)? != 0)
    }

    #[inline]
    pub fn real(&self, state: &[u64]) -> Result<f64> {
        self.evaluate(state).map(real)
    }

    fn evaluate_operator(&self, state: &[u64]) -> Result<Word> {
        Ok(match self {
            Self::Constant(_) | Self::Read(_) | Self::Test(_) => self.evaluate(state)?,
            Self::Not(operand) => operand.evaluate(state)? ^ 1,
            Self::All(terms) => first_that_is(false, terms, state)?.is_none().into(),
            Self::Any(terms) => first_that_is(true, terms, state)?.is_some().into(),
            Self::AnyOfMany(terms, index) => first_of_many(terms, index, state)?.is_some().into(),
            Self::Choose(cases) => cases.chosen(state)?.evaluate(state)?,
            Self::ToReal(operand) => word(operand.evaluate(state)? as f64),
            Self::ToInt(function, operand, span) => to_int(*function, operand, span, state)?,
            Self::Ints(run) => {
                let mut value = run.first.evaluate(state)?;
                for (operation, operand) in &run.rest {
                    let right = operand.evaluate(state)?;
                    value = on_ints(*operation, value, right)
                        .ok_or_else(|| int_fault(*operation, right, &run.span))?;
                }
                value
            }
            Self::Reals(run) => {
                let mut value = run.first.evaluate(state)?;
                for (operation, operand) in &run.rest {
                    value = on_reals(*operation, real(value), operand.real(state)?);
                }
                value
            }
            Self::Fault(error) => return Err(error.clone()),
        })
    }

    /// Says why this double is `value`, which is infinite or not a number.
    #[cold]
    pub fn why_not_finite(&self, value: f64, state: &[u64]) -> String {
        let cause = if self.divides_by_zero(state) {
            ", after a division by zero"
        } else {
            ""
        };
        let what = if value.is_nan() {
            "not a number"
        } else {
            "infinite"
        };
        format!("{what}{cause}")
    }

    fn divides_by_zero(&self, state: &[u64]) -> bool {
        match self {
            Self::Choose(cases) => (cases.chosen(state)).is_ok_and(|it| it.divides_by_zero(state)),
            Self::Reals(run) => {
                run.first.divides_by_zero(state)
                    || run.rest.iter().any(|(operation, operand)| {
                        let divides = *operation == Operation::Infix(BinaryOp::Divide);
                        divides && operand.real(state).is_ok_and(|divisor| divisor == 0.0)
                            || operand.divides_by_zero(state)
                    })
            }
            _ => false,
        }
    }
}

#[inline]
fn first_that_is(wanted: bool, terms: &[Node], state: &[u64]) -> Result<Option<usize>> {
    for (position, term) in terms.iter().enumerate() {
        if term.holds(state)? == wanted {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

/// The position of the first term that holds.
#[inline(never)]
fn first_of_many(terms: &[Node], index: &Index, state: &[u64]) -> Result<Option<usize>> {
    // The terms are tried in the order written, where an earlier one may shield a later fault.
    let mut candidates = smallvec::SmallVec::<[u32; 16]>::new();
    index.candidates(state, &mut |some| candidates.extend_from_slice(some));
    candidates.sort_unstable();
    for position in candidates {
        if terms[position as usize].holds(state)? {
            return Ok(Some(position as usize));
        }
    }
    Ok(None)
}

#[inline(never)]
fn to_int(function: Function, operand: &Node, span: &Span, state: &[u64]) -> Result<Word> {
    let value = operand.real(state)?;
    let floor = value.floor();
    let whole = match function {
        Function::Ceil => value.ceil(),
        // Halves go up, also below zero.
        Function::Round if value - floor >= 0.5 => floor + 1.0,
        _ => floor,
    };
    if whole.abs() < i64::MAX as f64 {
        return Ok(whole as Word);
    }
    let problem = match value.is_finite() {
        true => format!("{value:e}, which overflows an integer"),
        false => operand.why_not_finite(value, state),
    };
    Err(Error::at(
        span,
        format!("the argument of `{function}` is {problem}"),
    ))
}

#[inline]
fn compare<T: PartialOrd>(op: BinaryOp, left: T, right: T) -> Word {
    Word::from(match op {
        BinaryOp::Less => left < right,
        BinaryOp::LessOrEqual => left <= right,
        BinaryOp::Greater => left > right,
        BinaryOp::GreaterOrEqual => left >= right,
        BinaryOp::NotEqual => left != right,
        _ => left == right,
    })
}

/// `None` is a fault. Division and logarithms never get here, as they take doubles.
#[inline]
pub(super) fn on_ints(operation: Operation, left: i64, right: i64) -> Option<Word> {
    match operation {
        Operation::Infix(BinaryOp::Plus) => left.checked_add(right),
        Operation::Infix(BinaryOp::Minus) => left.checked_sub(right),
        Operation::Infix(BinaryOp::Times) => left.checked_mul(right),
        Operation::Infix(BinaryOp::Power) => left.checked_pow(right.try_into().ok()?),
        Operation::Infix(op) => Some(compare(op, left, right)),
        Operation::Min => Some(left.min(right)),
        Operation::Max => Some(left.max(right)),
        Operation::Mod | Operation::Log => (right > 0).then(|| left.rem_euclid(right)),
    }
}

#[cold]
fn int_fault(operation: Operation, right: i64, span: &Span) -> Error {
    let message = match operation {
        Operation::Mod if right == 0 => "division by zero in `mod`".to_owned(),
        Operation::Mod => format!("the divisor of `mod` is {right}, which is not positive"),
        Operation::Infix(BinaryOp::Power) if right < 0 => {
            format!("an integer is raised to the negative power {right}")
        }
        _ => "this overflows a 64-bit integer".to_owned(),
    };
    Error::at(span, message)
}

/// `mod` never gets here, as it takes integers.
#[inline]
fn on_reals(operation: Operation, left: f64, right: f64) -> Word {
    word(match operation {
        Operation::Infix(BinaryOp::Plus) => left + right,
        Operation::Infix(BinaryOp::Minus) => left - right,
        Operation::Infix(BinaryOp::Times) => left * right,
        Operation::Infix(BinaryOp::Divide) => left / right,
        Operation::Infix(BinaryOp::Power) => left.powf(right),
        Operation::Infix(op) => return compare(op, left, right),
        Operation::Min | Operation::Max if left.is_nan() || right.is_nan() => f64::NAN,
        Operation::Min => left.min(right),
        Operation::Max => left.max(right),
        Operation::Log | Operation::Mod if right <= 0.0 || right == 1.0 || right.is_infinite() => {
            f64::NAN
        }
        Operation::Log | Operation::Mod => left.ln() / right.ln(),
    })
}
