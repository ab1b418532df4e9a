//! Resolves the names in an expression, expands its formulas, and has [`fold`] type each node.

use rustc_hash::FxHashMap;

use super::fold::{self, Typed, typed};
use super::node::{Node, real};
use super::scope::{Meaning, Scope};
use crate::diagnostic::{Error, Result, Span};
use crate::syntax::{Expr, ExprKind, Function, MAX_NESTING, Name, Type, Value, unsupported};

/// The most operators and operands that an expression may have once its formulas are expanded.
/// Sixty short formulas that each use the last one twice would otherwise take years to evaluate.
const MAX_EXPANDED_SIZE: usize = 5_000_000;

/// An expression that is ready to be evaluated on packed states.
#[derive(Clone, Debug)]
pub struct Compiled(pub(super) Typed);

impl Compiled {
    /// Its type.
    pub fn of_type(&self) -> Type {
        self.0.of_type
    }

    /// Its value in a state. [`Scope::blame`] adds that state to an error.
    #[inline]
    pub fn value(&self, state: &[u64]) -> Result<Value> {
        self.0.value(state)
    }

    /// Whether a condition holds in a state.
    #[inline]
    pub fn holds(&self, state: &[u64]) -> Result<bool> {
        self.0.node.holds(state)
    }

    /// Its value in a state, where `true` is 1 and `false` is 0.
    #[inline]
    pub fn number(&self, state: &[u64]) -> Result<f64> {
        let value = self.0.node.evaluate(state)?;
        Ok(if self.of_type() == Type::Double {
            real(value)
        } else {
            value as f64
        })
    }

    pub(super) fn converted(self, wanted: Type) -> Result<Self> {
        let span = self.0.span.clone();
        Ok(Self(typed(self.0.into_node(wanted)?, wanted, &span)))
    }
}

/// The new name for each old one, in a module that is a renamed copy.
pub(super) type Renaming<'a> = FxHashMap<&'a str, &'a Name>;

/// How large an expression is, with its formulas expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: usize,
    pub size: usize,
}

impl Extent {
    pub fn check(self, span: &Span) -> Result<()> {
        let problem = if self.depth > MAX_NESTING {
            format!("is nested deeper than the limit of {MAX_NESTING} levels")
        } else if self.size > MAX_EXPANDED_SIZE {
            format!("has more than the limit of {MAX_EXPANDED_SIZE} terms")
        } else {
            return Ok(());
        };
        Err(Error::at(
            span,
            format!("with its definitions expanded, this {problem}"),
        ))
    }
}

pub(super) struct Compiler<'a> {
    scope: &'a Scope,
    renaming: Option<&'a Renaming<'a>>,
    /// The formulas compiled so far, which is done once each.
    formulas: FxHashMap<&'a str, (Typed, Extent)>,
    /// The greatest depth and the size of the expression at hand, so far.
    extent: Extent,
    /// Whether a variable is an error here.
    wants_constant: bool,
}

impl<'a> Compiler<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self {
            scope,
            renaming: None,
            formulas: FxHashMap::default(),
            extent: Extent::default(),
            wants_constant: false,
        }
    }

    /// As in PRISM, the renaming applies after formulas are expanded.
    pub fn renamed(scope: &'a Scope, renaming: &'a Renaming<'a>) -> Self {
        Self {
            renaming: Some(renaming),
            ..Self::new(scope)
        }
    }

    pub fn compile(&mut self, expr: &'a Expr) -> Result<Typed> {
        self.extent = Extent::default();
        self.visit(expr, 1)
    }

    pub fn node(&mut self, expr: &'a Expr, wanted: Type) -> Result<Node> {
        self.compile(expr)?.into_node(wanted)
    }

    pub fn constant(mut self, expr: &'a Expr, wanted: Option<Type>) -> Result<Value> {
        self.wants_constant = true;
        let compiled = Compiled(self.compile(expr)?);
        let wanted = wanted.unwrap_or(compiled.of_type());
        compiled.converted(wanted)?.value(&[])
    }

    /// `name`, as the renaming has it.
    pub fn rename(&self, name: &'a str) -> &'a str {
        self.renaming
            .and_then(|renaming| renaming.get(name))
            .map_or(name, |new| &new.text)
    }

    fn visit(&mut self, expr: &'a Expr, depth: usize) -> Result<Typed> {
        self.grow(Extent { depth, size: 1 }, &expr.span)?;
        match &expr.kind {
            ExprKind::Name(name) => self.name(name, &expr.span, depth),
            ExprKind::Literal(value) => Ok(Typed {
                span: expr.span.clone(),
                ..(*value).into()
            }),
            ExprKind::Unary(..)
            | ExprKind::Chain(..)
            | ExprKind::Conditional(..)
            | ExprKind::Call(..) => {
                let children = expr.children();
                let mut operands = Vec::with_capacity(children.len());
                for child in children {
                    operands.push(self.visit(child, depth + 1)?);
                }
                self.operator(expr, operands)
            }
            ExprKind::Unsupported { feature, .. } => Err(unsupported(feature, &expr.span)),
            _ => Err(Error::at(
                &expr.span,
                "only variables, constants and formulas can stand here",
            )),
        }
    }

    #[inline(never)]
    fn operator(&self, expr: &Expr, operands: Vec<Typed>) -> Result<Typed> {
        let span = &expr.span;
        let mut operands = operands.into_iter();
        let mut next = || operands.next().expect("`children` gives every operand");
        match &expr.kind {
            ExprKind::Unary(op, _) => fold::unary(*op, next(), span),
            ExprKind::Chain(_, rest) => fold::chain(
                next(),
                rest.iter().map(|link| (link.0, next())).collect(),
                span,
            ),
            ExprKind::Call(function, _) => {
                let name = self.rename(function.spelling());
                let function = Function::spelled(name).unwrap_or(*function);
                fold::call(function, operands.collect(), span)
            }
            _ => fold::conditional(operands.collect(), span),
        }
    }

    fn grow(&mut self, by: Extent, span: &Span) -> Result<()> {
        self.extent.depth = self.extent.depth.max(by.depth);
        self.extent.size += by.size;
        self.extent.check(span)
    }

    #[inline(never)]
    fn name(&mut self, written: &'a str, span: &Span, depth: usize) -> Result<Typed> {
        let name = self.rename(written);
        let found = match self.scope.meaning(name) {
            Some(Meaning::Formula(body)) => self.formula(name, body, span, depth)?,
            Some(Meaning::Constant(value)) => value.clone()?.into(),
            Some(&Meaning::Variable(index)) if !self.wants_constant => self.variable(index),
            meaning => return Err(self.unusable(name, meaning.is_some(), span)),
        };
        Ok(Typed {
            span: span.clone(),
            ..found
        })
    }

    fn formula(
        &mut self,
        name: &'a str,
        body: &'a Expr,
        span: &Span,
        depth: usize,
    ) -> Result<Typed> {
        if !self.formulas.contains_key(name) {
            let outer = std::mem::replace(&mut self.extent, Extent { depth, size: 0 });
            let compiled = self.visit(body, depth + 1);
            let inner = std::mem::replace(&mut self.extent, outer);
            let compiled = compiled?;
            let extent = match compiled.node {
                Node::Constant(_) | Node::Read(_) | Node::Test(_) => Extent::default(),
                _ => Extent {
                    depth: inner.depth - depth,
                    ..inner
                },
            };
            self.formulas.insert(name, (compiled, extent));
        }
        let (compiled, extent) = self.formulas[name].clone();
        self.grow(
            Extent {
                depth: depth + extent.depth,
                ..extent
            },
            span,
        )?;
        Ok(compiled)
    }

    fn variable(&self, index: usize) -> Typed {
        let field = self.scope.fields()[index];
        let (node, of_type) = match self.scope.variables()[index].is_bool {
            true if field.low == field.high => (Node::Constant(field.low), Type::Bool),
            true => (Node::Test(field.within(1, 1)), Type::Bool),
            false => (Node::Read(field), Type::Int),
        };
        typed(node, of_type, &Span::default())
    }

    #[cold]
    fn unusable(&self, name: &str, is_variable: bool, span: &Span) -> Error {
        if is_variable {
            return Error::at(
                span,
                format!("this must be constant, but `{name}` is a variable"),
            );
        }
        Error::at(
            span,
            format!("there is no variable, constant or formula `{name}`"),
        )
        .suggest(name, self.scope.names())
    }
}
