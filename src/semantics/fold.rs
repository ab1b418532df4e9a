//! PRISM's typing rules, as constructors that also fold constants.

use std::sync::Arc;

use itertools::Itertools;

use super::condition::{choice, junction, mirrored, not, test};
use super::node::{Node, Operation, Run, real, word};
use super::packing::Field;
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{BinaryOp, Function, Type, UnaryOp, Value};

/// A node with its type, and the text that it came from.
#[derive(Clone, Debug)]
pub(super) struct Typed {
    pub node: Node,
    pub of_type: Type,
    pub span: Span,
}

impl From<Value> for Typed {
    fn from(value: Value) -> Self {
        let node = Node::Constant(match value {
            Value::Bool(value) => value.into(),
            Value::Int(value) => value,
            Value::Double(value) => word(value),
        });
        typed(node, value.of_type(), &Span::default())
    }
}

pub(super) fn typed(node: Node, of_type: Type, span: &Span) -> Typed {
    Typed {
        node,
        of_type,
        span: span.clone(),
    }
}

impl Typed {
    #[inline]
    pub fn value(&self, state: &[u64]) -> Result<Value> {
        let result = self.node.evaluate(state)?;
        Ok(match self.of_type {
            Type::Bool => Value::Bool(result != 0),
            Type::Int => Value::Int(result),
            Type::Double => Value::Double(real(result)),
        })
    }

    /// The node as a `wanted`. The only conversion is from `int` to `double`.
    pub fn into_node(self, wanted: Type) -> Result<Node> {
        match (self.of_type, wanted) {
            (found, _) if found == wanted => Ok(self.node),
            (Type::Int, Type::Double) => Ok(match self.node {
                Node::Constant(value) => Node::Constant(word(value as f64)),
                fault @ Node::Fault(_) => fault,
                node => Node::ToReal(Arc::new(node)),
            }),
            _ => Err(self.mismatch(wanted)),
        }
    }

    fn mismatch(&self, wanted: Type) -> Error {
        let found = self.of_type;
        let name = match wanted {
            Type::Bool => "a truth value",
            Type::Int => "an integer",
            Type::Double => "a number",
        };
        let error = Error::at(
            &self.span,
            format!("expected {name}, but this has type {found}"),
        );
        match (found, wanted) {
            (Type::Double, Type::Int) => {
                error.help("`/` always gives a double; `floor`, `ceil` and `round` give integers")
            }
            _ => error,
        }
    }
}

/// Whether its value is the same in all states.
fn is_fixed(node: &Node) -> bool {
    match node {
        Node::Constant(_) | Node::Fault(_) => true,
        // Runs that give no finite number are left unfolded, to be explained if they are used.
        Node::Reals(run) => run.is_fixed,
        _ => false,
    }
}

fn evaluated(node: &Node) -> Node {
    node.evaluate(&[]).map_or_else(Node::Fault, Node::Constant)
}

pub(super) fn unary(op: UnaryOp, operand: Typed, span: &Span) -> Result<Typed> {
    match op {
        UnaryOp::Not => Ok(typed(not(operand.into_node(Type::Bool)?), Type::Bool, span)),
        UnaryOp::Negate => {
            let by = (Operation::Infix(BinaryOp::Times), Value::Int(-1).into());
            arithmetic(operand, vec![by], span)
        }
    }
}

/// From each condition with its value, and last the value if none holds.
pub(super) fn conditional(mut operands: Vec<Typed>, span: &Span) -> Result<Typed> {
    let otherwise = operands.pop().expect("a conditional has a last value");
    let values = operands.iter().skip(1).step_by(2);
    let types = values.chain([&otherwise]).map(|value| value.of_type);
    let of_type = types.reduce(common_type).unwrap_or(otherwise.of_type);
    let cases = operands.into_iter().tuples();
    let cases =
        cases.map(|(test, then)| Ok((test.into_node(Type::Bool)?, then.into_node(of_type)?)));
    let node = choice(cases.collect::<Result<_>>()?, otherwise.into_node(of_type)?);
    Ok(typed(node, of_type, span))
}

/// The type to which both convert, if there is one. Otherwise the second will not.
fn common_type(first: Type, second: Type) -> Type {
    match (first, second) {
        (Type::Bool, _) => Type::Bool,
        (Type::Int, Type::Int) => Type::Int,
        _ => Type::Double,
    }
}

/// `first op1 a op2 b ...`, from left to right.
pub(super) fn chain(first: Typed, rest: Vec<(BinaryOp, Typed)>, span: &Span) -> Result<Typed> {
    use BinaryOp::{And, Divide, Implies, Minus, Or, Plus, Power, Times};
    let is_arithmetic = |op| matches!(op, Plus | Minus | Times | Divide | Power);
    let mut left = first;
    let mut rest = rest.into_iter().peekable();
    while let Some((op, right)) = rest.next() {
        left = match op {
            And | Or => {
                let more = std::iter::from_fn(|| rest.next_if(|link| link.0 == op));
                let terms = [left, right].into_iter().chain(more.map(|link| link.1));
                let terms = terms.map(|term| term.into_node(Type::Bool));
                typed(
                    junction(op, terms.collect::<Result<_>>()?),
                    Type::Bool,
                    span,
                )
            }
            Implies => {
                let terms = vec![
                    not(left.into_node(Type::Bool)?),
                    right.into_node(Type::Bool)?,
                ];
                typed(junction(Or, terms), Type::Bool, span)
            }
            _ if is_arithmetic(op) => {
                let more = std::iter::from_fn(|| rest.next_if(|link| is_arithmetic(link.0)));
                let links = [(op, right)].into_iter().chain(more);
                let links = links.map(|(op, operand)| (Operation::Infix(op), operand));
                arithmetic(left, links.collect(), span)?
            }
            _ if op == BinaryOp::Iff || left.of_type == Type::Bool && is_equality(op) => {
                let more = std::iter::from_fn(|| rest.next_if(|link| is_equality(link.0)));
                let links = [(op, right)].into_iter().chain(more);
                let links = links.map(|(op, it)| Ok((op, it.into_node(Type::Bool)?)));
                let links = links.collect::<Result<_>>()?;
                typed(
                    equivalences(left.into_node(Type::Bool)?, links, span),
                    Type::Bool,
                    span,
                )
            }
            _ => typed(comparison(op, left, right, span)?, Type::Bool, span),
        };
    }
    Ok(left)
}

fn is_equality(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Equal | BinaryOp::NotEqual | BinaryOp::Iff)
}

fn equivalences(first: Node, rest: Vec<(BinaryOp, Node)>, span: &Span) -> Node {
    if let [(op, Node::Constant(value))] = rest[..] {
        return if (op == BinaryOp::NotEqual) == (value == 0) {
            first
        } else {
            not(first)
        };
    }
    let rest = rest
        .into_iter()
        .map(|(op, node)| (Operation::Infix(op), node));
    run(Type::Int, first, rest.collect(), span)
}

fn comparison(op: BinaryOp, left: Typed, right: Typed, span: &Span) -> Result<Node> {
    let of_type = number_type(left.of_type, right.of_type);
    let (left, right) = (left.into_node(of_type)?, right.into_node(of_type)?);
    Ok(match (&left, &right) {
        (Node::Read(field), &Node::Constant(value)) => test(field, op, value),
        (&Node::Constant(value), Node::Read(field)) => test(field, mirrored(op), value),
        _ => run(of_type, left, vec![(Operation::Infix(op), right)], span),
    })
}

fn number_type(first: Type, second: Type) -> Type {
    if (first, second) == (Type::Int, Type::Int) {
        Type::Int
    } else {
        Type::Double
    }
}

/// A run stays in integers until it meets a double or a division.
fn arithmetic(first: Typed, mut rest: Vec<(Operation, Typed)>, span: &Span) -> Result<Typed> {
    let stays_whole = |(operation, operand): &&(Operation, Typed)| {
        number_type(first.of_type, operand.of_type) == Type::Int
            && !matches!(
                operation,
                Operation::Infix(BinaryOp::Divide) | Operation::Log
            )
    };
    let reals = rest.split_off(rest.iter().take_while(stays_whole).count());
    let mut left = first;
    for (of_type, links) in [(Type::Int, rest), (Type::Double, reals)] {
        if !links.is_empty() {
            let first = left.into_node(of_type)?;
            let links = links
                .into_iter()
                .map(|(op, it)| Ok((op, it.into_node(of_type)?)));
            left = typed(
                run(of_type, first, links.collect::<Result<_>>()?, span),
                of_type,
                span,
            );
        }
    }
    Ok(left)
}

fn run(of_type: Type, first: Node, rest: Vec<(Operation, Node)>, span: &Span) -> Node {
    if let Some(field) = shifted(&first, &rest) {
        return Node::Read(field);
    }
    let fixed = is_fixed(&first) && rest.iter().all(|(_, operand)| is_fixed(operand));
    let run = Arc::new(Run {
        first,
        rest,
        is_fixed: fixed,
        span: span.clone(),
    });
    let node = if of_type == Type::Int {
        Node::Ints(run)
    } else {
        Node::Reals(run)
    };
    match fixed.then(|| evaluated(&node)) {
        Some(Node::Constant(value)) if of_type == Type::Double && !real(value).is_finite() => node,
        Some(folded) => folded,
        None => node,
    }
}

/// `x+1` as a field with another origin.
fn shifted(first: &Node, rest: &[(Operation, Node)]) -> Option<Field> {
    let (Node::Read(field), &[(Operation::Infix(op), Node::Constant(by))]) = (first, rest) else {
        return None;
    };
    let by = match op {
        BinaryOp::Plus => by,
        BinaryOp::Minus => by.checked_neg()?,
        _ => return None,
    };
    Some(Field {
        low: field.low.checked_add(by)?,
        high: field.high.checked_add(by)?,
        ..*field
    })
}

pub(super) fn call(function: Function, mut arguments: Vec<Typed>, span: &Span) -> Result<Typed> {
    let (operation, allowed, wanted) = match function {
        Function::Min => (
            Some(Operation::Min),
            1..=usize::MAX,
            "at least one argument",
        ),
        Function::Max => (
            Some(Operation::Max),
            1..=usize::MAX,
            "at least one argument",
        ),
        Function::Pow => (
            Some(Operation::Infix(BinaryOp::Power)),
            2..=2,
            "two arguments",
        ),
        Function::Mod => (Some(Operation::Mod), 2..=2, "two arguments"),
        Function::Log => (
            Some(Operation::Log),
            2..=2,
            "two arguments, the second its base",
        ),
        Function::Floor | Function::Ceil | Function::Round => (None, 1..=1, "one argument"),
    };
    if !allowed.contains(&arguments.len()) {
        return Err(Error::at(span, format!("`{function}` takes {wanted}")));
    }
    let widest = if function == Function::Mod {
        Type::Int
    } else {
        Type::Double
    };
    if let Some(odd) = arguments
        .iter()
        .find(|it| it.of_type != Type::Int && it.of_type != widest)
    {
        return Err(odd.mismatch(widest));
    }
    let first = arguments.remove(0);
    match operation {
        Some(operation) => arithmetic(
            first,
            arguments.into_iter().map(|it| (operation, it)).collect(),
            span,
        ),
        None if first.of_type == Type::Int => Ok(first),
        None => {
            let fixed = is_fixed(&first.node);
            let node = Node::ToInt(function, Arc::new(first.node), span.clone());
            Ok(typed(
                if fixed { evaluated(&node) } else { node },
                Type::Int,
                span,
            ))
        }
    }
}
