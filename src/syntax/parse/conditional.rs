//! Conditionals and leading parentheses, without recursion.
//!
//! Generated models write `a ? b : (c ? d : (...))` and `((a | b) | c) | ...` with thousands of
//! parentheses. Both become one flat node.

use std::mem::replace;

use super::expression::{Context, chains, check_depth, operand};
use super::input::{Parsed, Problem, Tokens, token};
use crate::syntax::expression::Precedence;
use crate::syntax::{BinaryOp, Expr, ExprKind, Value};

/// The whole expression, or the inside of a parenthesis that is still open.
struct Group<'a> {
    start: Tokens<'a>,
    /// Where the condition or the last value at hand starts.
    part_start: Tokens<'a>,
    /// The position of its first case among those of all groups.
    first_case: usize,
}

type Step<T> = Result<T, nom::Err<Problem>>;

struct Reader<'a> {
    rest: Tokens<'a>,
    context: Context,
    group: Group<'a>,
    enclosing: Vec<Group<'a>>,
    cases: Vec<[Expr; 2]>,
}

/// An expression with any operators but the temporal ones.
pub(super) fn conditional(outer: Tokens<'_>, context: Context) -> Parsed<'_, Expr> {
    let rest = outer.deeper()?;
    let mut reader = Reader {
        rest,
        context,
        group: Group::at(rest, 0),
        enclosing: Vec::new(),
        cases: Vec::new(),
    };
    reader.read().map(|expr| (reader.rest.back_in(outer), expr))
}

impl<'a> Group<'a> {
    fn at(start: Tokens<'a>, first_case: usize) -> Self {
        Self {
            start,
            part_start: start,
            first_case,
        }
    }
}

impl<'a> Reader<'a> {
    fn read(&mut self) -> Step<Expr> {
        loop {
            self.open_groups();
            let mut part =
                self.advance(operand(self.rest, self.context, Precedence::Conditional))?;
            self.extend(&mut part)?;
            if self.rest.peek() != "?" {
                self.close(&mut part);
                return Ok(part);
            }
            self.case(part)?;
        }
    }

    fn advance<T>(&mut self, parsed: Parsed<'a, T>) -> Step<T> {
        let (rest, value) = parsed?;
        self.rest = rest;
        Ok(value)
    }

    fn open_groups(&mut self) {
        // The parentheses of a path formula may hold temporal operators, so they must recurse.
        while self.context != Context::Path && self.rest.peek() == "(" {
            self.rest = self.rest.skip(1);
            let inner = Group::at(self.rest, self.cases.len());
            self.enclosing.push(replace(&mut self.group, inner));
        }
    }

    /// Extends an operand, out through closing parentheses, up to a `?` or the end.
    #[inline(never)]
    fn extend(&mut self, expr: &mut Expr) -> Step<()> {
        loop {
            let (start, loosest) = (self.group.part_start, Precedence::Conditional);
            *expr = self.advance(chains(start, take(expr), self.rest, self.context, loosest))?;
            if !self.leave_group(expr)? {
                return Ok(());
            }
        }
    }

    /// Reads the parenthesis that closes the group at hand, unless it has none or goes on.
    #[inline(never)]
    fn leave_group(&mut self, last: &mut Expr) -> Step<bool> {
        let Some(enclosing) = self.enclosing.pop_if(|_| self.rest.peek() != "?") else {
            return Ok(false);
        };
        let (after, ()) = token(")")(self.rest)?;
        // Where no operator follows, the cases of this group continue those around it.
        if after.peek() == "?" || BinaryOp::spelled(after.peek()).is_some() {
            self.close(last);
        }
        (self.group, self.rest) = (enclosing, after);
        Ok(true)
    }

    /// Reads the `? value :` after a condition.
    #[inline(never)]
    fn case(&mut self, condition: Expr) -> Step<()> {
        check_depth(&condition, self.group.part_start, self.rest)?;
        let then = self.advance(conditional(self.rest.skip(1), self.context))?;
        self.cases.push([condition, then]);
        self.group.part_start = self.rest.skip(1);
        self.advance(token(":")(self.rest))
    }

    /// Makes the `last` part of the group at hand into all of it.
    #[inline(never)]
    fn close(&mut self, last: &mut Expr) {
        if self.cases.len() > self.group.first_case {
            let cases = self.cases.drain(self.group.first_case..).collect();
            *last = Expr {
                kind: ExprKind::Conditional(cases, Box::new(take(last))),
                span: self.group.start.span_to(self.rest),
            };
        }
    }
}

fn take(expr: &mut Expr) -> Expr {
    replace(expr, Value::Bool(true).into())
}
