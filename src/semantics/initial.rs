//! The initial states.
//!
//! Those of `init ... endinit` are found by halving the ranges of the variables, and dropping each
//! box of states in which interval arithmetic shows that the condition fails.

use super::Scope;
use super::compile::Compiler;
use super::declare::Declared;
use super::node::{Cases, Node, Operation, on_ints};
use super::packing::Test;
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{BinaryOp, Domain, Expr, Program, Type};

/// The most words that the initial states may take.
const MAX_WORDS: usize = 50_000_000;
/// The most nodes and variables looked at in the search, which takes a few seconds.
const MAX_EFFORT: usize = 500_000_000;

/// The packed initial states, one after another.
pub(super) fn states(
    program: &Program,
    variables: &[Declared<'_>],
    scope: &Scope,
) -> Result<Vec<u64>> {
    let Some(condition) = &program.initial else {
        return declared_state(variables, scope);
    };
    if let Some(value) = variables
        .iter()
        .find_map(|it| it.declaration.initial.as_ref())
    {
        let message =
            "a variable has no initial value of its own where there is `init ... endinit`";
        return Err(Error::at(&value.span, message));
    }
    let found = search(condition, scope)?;
    if found.is_empty() {
        return Err(Error::at(
            &condition.span,
            "no state satisfies this, so none is initial",
        ));
    }
    Ok(found)
}

fn declared_state(variables: &[Declared<'_>], scope: &Scope) -> Result<Vec<u64>> {
    let mut state = vec![0; scope.words()];
    for ((declared, variable), field) in variables.iter().zip(scope.variables()).zip(scope.fields())
    {
        let Some(expr) = &declared.declaration.initial else {
            if declared.declaration.domain == Domain::Unbounded {
                field.write(&mut state, 0);
            }
            continue;
        };
        let value = declared.evaluate(scope, expr, variable.of_type())?;
        if !field.holds(value) {
            let (name, low, high) = (&variable.name, variable.low, variable.high);
            let message = format!("`{name}` starts at {value}, out of its range {low}..{high}");
            return Err(Error::at(&expr.span, message));
        }
        field.write(&mut state, value);
    }
    Ok(state)
}

fn search(condition: &Expr, scope: &Scope) -> Result<Vec<u64>> {
    let node = Compiler::new(scope).node(condition, Type::Bool)?;
    let (words, fields) = (scope.words(), scope.fields());
    let mut found = Vec::new();
    // Each box is its least corner and then its greatest. The flag says that all of it qualifies.
    let mut corners = vec![0; 2 * words];
    fields
        .iter()
        .for_each(|field| field.write(&mut corners[words..], field.high));
    let mut pending = vec![(0, false)];
    let mut effort = 0;
    while let Some((first_open, mut qualifies)) = pending.pop() {
        let start = pending.len() * 2 * words;
        corners.truncate(start + 2 * words);
        let (least, greatest) = corners[start..].split_at(words);
        let range = |index: usize| (fields[index].read(least), fields[index].read(greatest));
        let width = |index| range(index).1.abs_diff(range(index).0);
        let Some(first_open) = (first_open..fields.len()).find(|&it| width(it) > 0) else {
            if qualifies
                || node
                    .holds(least)
                    .map_err(|fault| scope.blame(fault, least))?
            {
                found.extend_from_slice(least);
            }
            continue;
        };
        let mut open = first_open;
        if !qualifies {
            let mut region = Region {
                least,
                greatest,
                effort: &mut effort,
            };
            match region.truth(&node) {
                (_, 0) => continue,
                (lower, _) => qualifies = lower == 1,
            }
            let extent = |index| width(index) as f64 + 1.0;
            let sure = if qualifies {
                (open..fields.len()).map(extent).product()
            } else {
                0.0
            };
            check_limits(
                found.len() as f64 + sure * words as f64,
                effort,
                words,
                &condition.span,
            )?;
            // Halving the widest range first lets each variable narrow down the others.
            open = (first_open..fields.len())
                .rev()
                .max_by_key(|&it| width(it))
                .unwrap_or(open);
            effort += fields.len() - first_open;
        }
        let (low, high) = range(open);
        let middle = low.wrapping_add_unsigned(high.abs_diff(low) / 2);
        corners.extend_from_within(start..);
        fields[open].write(&mut corners[start..], middle + 1);
        fields[open].write(&mut corners[start + 3 * words..], middle);
        pending.extend([(first_open, qualifies); 2]);
    }
    Ok(found)
}

fn check_limits(size: f64, effort: usize, words: usize, span: &Span) -> Result<()> {
    if size > MAX_WORDS as f64 {
        let limit = MAX_WORDS / words;
        return Err(Error::at(
            span,
            format!("this gives more than the limit of {limit} initial states"),
        ));
    }
    if effort > MAX_EFFORT {
        return Err(Error::at(
            span,
            "the search for states that satisfy this went past its limit",
        )
        .help("bound the variables in it with comparisons such as `x<5`"));
    }
    Ok(())
}

/// The states between two corners.
struct Region<'a> {
    least: &'a [u64],
    greatest: &'a [u64],
    effort: &'a mut usize,
}

type Bounds = (i64, i64);

const UNKNOWN: Bounds = (i64::MIN, i64::MAX);

impl Region<'_> {
    /// Bounds on an integer or a truth value, over the region. A double is exact or unknown.
    fn bounds(&mut self, node: &Node) -> Bounds {
        *self.effort += 1;
        match node {
            Node::Constant(value) => (*value, *value),
            Node::Read(field) => (field.read(self.least), field.read(self.greatest)),
            Node::Test(test) => self.test(test),
            Node::Not(operand) => {
                let (low, high) = self.truth(operand);
                (1 - high, 1 - low)
            }
            Node::All(terms) => self.junction(terms, 0),
            Node::Any(terms) | Node::AnyOfMany(terms, _) => self.junction(terms, 1),
            Node::Choose(cases) => self.choice(cases),
            Node::Ints(run) => {
                run.rest
                    .iter()
                    .fold(self.bounds(&run.first), |left, (operation, right)| {
                        operate(*operation, left, self.bounds(right)).unwrap_or(UNKNOWN)
                    })
            }
            Node::ToReal(operand) | Node::ToInt(_, operand, _) => self.exact(node, [&**operand]),
            Node::Reals(run) => self.exact(
                node,
                run.rest.iter().map(|link| &link.1).chain([&run.first]),
            ),
            Node::Fault(_) => UNKNOWN,
        }
    }

    fn truth(&mut self, node: &Node) -> Bounds {
        let (low, high) = self.bounds(node);
        (low.clamp(0, 1), high.clamp(0, 1))
    }

    fn choice(&mut self, cases: &Cases) -> Bounds {
        let mut hull = (i64::MAX, i64::MIN);
        for (position, value) in cases.values.iter().enumerate() {
            let condition = cases.conditions.get(position);
            let (surely, maybe) = condition.map_or((1, 1), |it| self.truth(it));
            if maybe == 1 {
                let (low, high) = self.bounds(value);
                hull = (hull.0.min(low), hull.1.max(high));
            }
            if surely == 1 {
                break;
            }
        }
        hull
    }

    /// The value of `node` if each of its `operands` has just one.
    fn exact<'n>(&mut self, node: &Node, operands: impl IntoIterator<Item = &'n Node>) -> Bounds {
        let are_fixed = operands
            .into_iter()
            .map(|it| self.bounds(it))
            .all(|(low, high)| low == high);
        let value = are_fixed.then(|| node.evaluate(self.least).ok()).flatten();
        value.map_or(UNKNOWN, |value| (value, value))
    }

    fn junction(&mut self, terms: &[Node], decisive: i64) -> Bounds {
        let mut bounds = (1 - decisive, 1 - decisive);
        for term in terms {
            match self.truth(term) {
                (0, 1) => bounds = (0, 1),
                (value, _) if value == decisive => return (value, value),
                _ => {}
            }
        }
        bounds
    }

    fn test(&self, test: &Test) -> Bounds {
        let bits = |corner: &[u64]| corner[test.word as usize] & test.mask;
        let (low, high) = (bits(self.least), bits(self.greatest));
        // The outcome changes only where the interval of the test begins or has just ended.
        let edges = [
            test.least,
            test.least.wrapping_add(test.extent).wrapping_add(1),
        ];
        if edges.iter().any(|&edge| low < edge && edge <= high) {
            return (0, 1);
        }
        let passes = test.admits(low).into();
        (passes, passes)
    }
}

fn operate(operation: Operation, left: Bounds, right: Bounds) -> Option<Bounds> {
    use BinaryOp::{Equal, Iff, NotEqual, Power};
    let at = |left, right| on_ints(operation, left, right);
    match operation {
        _ if left.0 == left.1 && right.0 == right.1 => at(left.0, right.0).map(|it| (it, it)),
        Operation::Infix(op @ (Equal | Iff | NotEqual)) => {
            let are_apart = left.1 < right.0 || right.1 < left.0;
            let if_apart = (op == NotEqual).into();
            Some(if are_apart {
                (if_apart, if_apart)
            } else {
                (0, 1)
            })
        }
        Operation::Infix(Power) | Operation::Mod | Operation::Log => None,
        // The others are monotone in each operand, so they are extreme at the corners.
        _ => {
            let corners = [
                at(left.0, right.0)?,
                at(left.0, right.1)?,
                at(left.1, right.0)?,
                at(left.1, right.1)?,
            ];
            Some((*corners.iter().min()?, *corners.iter().max()?))
        }
    }
}
