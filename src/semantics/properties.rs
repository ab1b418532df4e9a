//! Makes each property stand alone, without the definitions of its file.

use rustc_hash::FxHashMap;

use super::compile::Extent;
use super::order::{circular, distinct, needed_first};
use super::scope::Meaning;
use super::system::check_labels;
use super::{Constants, Scope};
use crate::diagnostic::{Error, Result};
use crate::syntax::{Constant, Expr, ExprKind, Name, Property, PropertyFile};

/// The properties of `file`, with its constants, formulas, labels and references to named
/// properties put in place. The names of the model, whose `scope` this is, stay.
///
/// The outer error concerns the whole file, and an inner one just its property.
pub fn resolve_properties(
    file: &PropertyFile,
    given: &Constants,
    scope: &Scope,
) -> Result<Vec<Result<Property>>> {
    let resolver = Resolver::new(file, given, scope)?;
    let resolve = |property: &Property| {
        let mut resolved = property.clone();
        resolver.extent(&resolved.expr)?;
        resolver.inline(&mut resolved.expr);
        Ok(resolved)
    };
    Ok(file.properties.iter().map(resolve).collect())
}

/// How a definition is referred to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reference<'a> {
    Bare(&'a str),
    Quoted(&'a str),
}

fn reference(expr: &Expr) -> Option<Reference<'_>> {
    match &expr.kind {
        ExprKind::Name(name) => Some(Reference::Bare(name)),
        ExprKind::Label(name) => Some(Reference::Quoted(name)),
        _ => None,
    }
}

struct Resolver<'a> {
    positions: FxHashMap<Reference<'a>, usize>,
    bodies: Vec<Result<Expr>>,
    /// For each body: its extent once inlined, or why it cannot be.
    extents: Vec<Result<Extent>>,
}

impl<'a> Resolver<'a> {
    fn new(file: &'a PropertyFile, given: &Constants, model: &Scope) -> Result<Self> {
        check_labels(&file.labels)?;
        let constants = file.constants.iter().map(|it| &it.name);
        distinct(
            "the name",
            constants.chain(file.formulas.iter().map(|it| &it.name)),
        )?;
        let mut scope = model.clone();
        scope.define(&file.constants, &file.formulas, given)?;

        let mut definitions: Vec<(Reference<'a>, Name, Result<Expr>)> = Vec::new();
        for Constant { name, .. } in &file.constants {
            if let Some(Meaning::Constant(value)) = scope.meaning(&name.text) {
                // An export repeats the constants of its property file, which is no conflict.
                match (model.meaning(&name.text), value) {
                    (None | Some(Meaning::Constant(Err(_))), _) => {}
                    (Some(Meaning::Constant(Ok(theirs))), Ok(ours)) if theirs == ours => {}
                    _ => return Err(taken(name)),
                }
                definitions.push((
                    Reference::Bare(&name.text),
                    name.clone(),
                    value.clone().map(Expr::from),
                ));
            }
        }
        for formula in &file.formulas {
            if model.meaning(&formula.name.text).is_some() {
                return Err(taken(&formula.name));
            }
            definitions.push((
                Reference::Bare(&formula.name.text),
                formula.name.clone(),
                Ok(formula.body.clone()),
            ));
        }
        let quoted_from = definitions.len();
        for label in &file.labels {
            definitions.push((
                Reference::Quoted(&label.name.text),
                label.name.clone(),
                Ok(label.body.clone()),
            ));
        }
        for Property { name, expr } in &file.properties {
            let Some(text) = name else { continue };
            let name = Name {
                text: text.clone(),
                span: expr.span.clone(),
            };
            definitions.push((Reference::Quoted(text), name, Ok(expr.clone())));
        }
        distinct(
            "the name",
            definitions[quoted_from..].iter().map(|it| &it.1),
        )?;
        Self::ordered(definitions)
    }

    fn ordered(definitions: Vec<(Reference<'a>, Name, Result<Expr>)>) -> Result<Self> {
        let (references, names, bodies): (Vec<_>, Vec<_>, Vec<_>) =
            definitions.into_iter().collect();
        let mut resolver = Self {
            positions: references.into_iter().zip(0..).collect(),
            extents: vec![Ok(Extent::default()); bodies.len()],
            bodies,
        };
        let needs = |index: usize| {
            let parts = resolver.bodies[index].iter().flat_map(Expr::descendants);
            parts.filter_map(|part| resolver.position(part)).collect()
        };
        let order =
            needed_first(names.len(), needs).map_err(|cycle| circular(&cycle, |it| &names[it]))?;
        for index in order {
            resolver.extents[index] = match &resolver.bodies[index] {
                Ok(body) => resolver.extent(body),
                Err(error) => Err(error.clone()),
            };
        }
        Ok(resolver)
    }

    fn position(&self, expr: &Expr) -> Option<usize> {
        self.positions.get(&reference(expr)?).copied()
    }

    /// Finds out whether `expr` can be inlined, before any memory goes into that.
    fn extent(&self, expr: &Expr) -> Result<Extent> {
        if let ExprKind::Unsupported { feature, .. } = expr.kind {
            return Err(Error::at(
                &expr.span,
                format!("{feature} are not supported"),
            ));
        }
        let mut total = match self.position(expr) {
            Some(index) => self.extents[index].clone()?,
            None => Extent::default(),
        };
        for child in expr.children() {
            let extent = self.extent(child)?;
            total = Extent {
                depth: total.depth.max(extent.depth),
                size: total.size + extent.size,
            };
        }
        total = Extent {
            depth: total.depth + 1,
            size: total.size + 1,
        };
        total.check(&expr.span)?;
        Ok(total)
    }

    fn inline(&self, expr: &mut Expr) {
        while let Some(Ok(body)) = self.position(expr).map(|index| &self.bodies[index]) {
            expr.kind = body.kind.clone();
        }
        expr.children_mut().for_each(|child| self.inline(child));
    }
}

fn taken(name: &Name) -> Error {
    Error::at(&name.span, format!("the model defines `{name}` already"))
}
