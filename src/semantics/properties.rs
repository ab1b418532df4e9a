//! Makes each property stand alone, without the definitions of its file.

use rustc_hash::{FxHashMap, FxHashSet};

use super::compile::Extent;
use super::order::{circular, distinct, needed_first};
use super::scope::Meaning;
use super::system::check_labels;
use super::{Constants, Scope};
use crate::diagnostic::{Error, Result};
use crate::syntax::{Definition, Expr, ExprKind, Name, Property, PropertyFile, unsupported};

/// The properties of `file`, with its constants, formulas, labels and references to named
/// properties put in place. The names of the model, whose `scope` this is, stay.
///
/// The outer error concerns the whole file, and an inner one just its property.
pub fn resolve_properties(
    file: &PropertyFile,
    given: &Constants,
    scope: &Scope,
) -> Result<Vec<Result<Property>>> {
    let mut definitions = bare(file, given, scope)?;
    definitions.extend(quoted(file, scope)?);
    let resolver = Resolver::new(definitions)?;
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

/// A definition of the property file.
type Entry<'a> = (Reference<'a>, Name, Result<Expr>);

/// The constants and formulas of `file`. They may repeat those of the model, as an export does.
fn bare<'a>(file: &'a PropertyFile, given: &Constants, model: &Scope) -> Result<Vec<Entry<'a>>> {
    let constants = file.constants.iter().map(|it| &it.name);
    let names = constants.chain(file.formulas.iter().map(|it| &it.name));
    distinct("the name", names.clone())?;
    let mut scope = model.clone();
    scope.define(&file.constants, &file.formulas, given)?;

    let mut entries = Vec::new();
    for name in names {
        let body = match (scope.meaning(&name.text), model.meaning(&name.text)) {
            (Some(Meaning::Constant(ours)), None | Some(Meaning::Constant(Err(_)))) => {
                ours.clone().map(Expr::from)
            }
            (Some(Meaning::Formula(ours)), None) => Ok(ours.clone()),
            (Some(Meaning::Constant(Ok(ours))), Some(Meaning::Constant(Ok(theirs))))
                if ours == theirs =>
            {
                continue;
            }
            (Some(Meaning::Formula(ours)), Some(Meaning::Formula(theirs))) if ours == theirs => {
                continue;
            }
            _ => return Err(taken(name)),
        };
        entries.push((Reference::Bare(&name.text), name.clone(), body));
    }
    Ok(entries)
}

/// The labels and named properties of `file`.
fn quoted<'a>(file: &'a PropertyFile, model: &Scope) -> Result<Vec<Entry<'a>>> {
    check_labels(&file.labels)?;
    let mut entries = Vec::new();
    for Definition { name, body } in &file.labels {
        match model.labels.get(&name.text) {
            None => entries.push((
                Reference::Quoted(&name.text),
                name.clone(),
                Ok(body.clone()),
            )),
            Some(theirs) if theirs == body => {}
            Some(_) => return Err(taken(name)),
        }
    }
    let labels: FxHashSet<&str> = file.labels.iter().map(|label| &*label.name.text).collect();
    for Property { name, expr } in &file.properties {
        let Some(text) = name.as_deref() else {
            continue;
        };
        // In `"goal": P=? [ F "goal" ]`, and elsewhere in that file, "goal" means the label.
        let is_label = matches!(text, "init" | "deadlock")
            || labels.contains(text)
            || model.labels.contains_key(text)
            || expr
                .descendants()
                .any(|part| reference(part) == Some(Reference::Quoted(text)));
        if !is_label {
            let name = Name {
                text: text.to_owned(),
                span: expr.span.clone(),
            };
            entries.push((Reference::Quoted(text), name, Ok(expr.clone())));
        }
    }
    distinct("the property name", entries.iter().map(|entry| &entry.1))?;
    Ok(entries)
}

impl<'a> Resolver<'a> {
    fn new(definitions: Vec<Entry<'a>>) -> Result<Self> {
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
            return Err(unsupported(feature, &expr.span));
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
