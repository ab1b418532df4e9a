//! The parsers: one nom pass cuts the text into tokens, and a second builds the tree.

mod composition;
mod conditional;
mod expression;
mod input;
mod lexer;
mod program;
mod property;

use std::sync::Arc;

use nom::{Finish, Parser, sequence::terminated};

pub use lexer::{is_identifier, is_keyword};

use self::input::{Parsed, Tokens, end};
use super::{Expr, Program, PropertyFile};
use crate::diagnostic::{Result, Source};

/// The most levels that an expression may have, also once its formulas are expanded.
/// A run such as `a | b | c` or `a ? b : c ? d : e` is one level, however long it is.
pub const MAX_NESTING: usize = 500;

/// Parses a model file.
pub fn parse_program(source: &Arc<Source>) -> Result<Program> {
    parse(source, program::program)
}

/// Parses a property file, or properties given on the command line.
pub fn parse_properties(source: &Arc<Source>) -> Result<PropertyFile> {
    parse(source, property::property_file)
}

/// Parses one expression. It may use labels and the operators of properties.
pub fn parse_expression(source: &Arc<Source>) -> Result<Expr> {
    parse(source, |input| {
        expression::whole(input, expression::Context::State)
    })
}

fn parse<T>(source: &Arc<Source>, parser: impl Fn(Tokens<'_>) -> Parsed<'_, T>) -> Result<T> {
    let tokens = lexer::tokenize(source)?;
    let input = Tokens::new(source, &tokens);
    match terminated(parser, end).parse(input).finish() {
        Ok((_, tree)) => Ok(tree),
        Err(problem) => Err(problem.explain(input)),
    }
}
