//! A program in the part of the modelling language that Storm reads.

use rustc_hash::FxHashMap;

use crate::semantics::System;
use crate::syntax::{BinaryOp, Domain, Expr, ExprKind, ModuleBody, Program};

/// The text of `program`, whose compiled form is `system`.
///
/// Printing alone does away with the older spellings, and adds the parentheses that Storm needs.
pub(super) fn for_storm(mut program: Program, system: &System) -> String {
    program.kind = Some(system.kind());
    // Storm lets a constant use only earlier constants, and no formula.
    let values: FxHashMap<_, _> = system.scope().constants().collect();
    for constant in &mut program.constants {
        if let (Some(written), Some(&value)) =
            (&mut constant.value, values.get(&*constant.name.text))
        {
            *written = value.into();
        }
    }
    let mut pending = expressions(&mut program);
    while let Some(expr) = pending.pop() {
        if let ExprKind::Chain(_, rest) = &mut expr.kind {
            for (op, _) in rest.iter_mut().filter(|link| link.0 == BinaryOp::Iff) {
                *op = BinaryOp::Equal;
            }
        }
        pending.extend(expr.children_mut());
    }
    program.to_string()
}

/// The outermost expressions, but for those of constants.
fn expressions(program: &mut Program) -> Vec<&mut Expr> {
    let definitions = program.formulas.iter_mut().chain(&mut program.labels);
    let mut found = Vec::from_iter(definitions.map(|it| &mut it.body));
    found.extend(&mut program.initial);
    for item in program.rewards.iter_mut().flat_map(|it| &mut it.items) {
        found.extend([&mut item.guard, &mut item.value]);
    }
    let mut declarations = Vec::from_iter(&mut program.globals);
    for module in &mut program.modules {
        let ModuleBody::Written {
            variables,
            commands,
        } = &mut module.body
        else {
            continue;
        };
        declarations.extend(variables);
        for command in commands {
            found.push(&mut command.guard);
            for update in &mut command.updates {
                found.extend(&mut update.weight);
                found.extend(update.assignments.iter_mut().map(|it| &mut it.value));
            }
        }
    }
    for declaration in declarations {
        found.extend(&mut declaration.initial);
        if let Domain::Range(low, high) = &mut declaration.domain {
            found.extend([low, high]);
        }
    }
    found
}
