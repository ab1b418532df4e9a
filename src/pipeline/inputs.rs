//! The model, the properties and the constants of one command, checked against each other.

use std::path::Path;

use super::Engine;
use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::ModelKind;
use crate::import::{ModelFile, open_model};
use crate::semantics::Constants;
use crate::syntax::{Expr, ExprKind, PropertyFile};

/// Opens a model for `engine`. If there is a `kind`, the file must have it or name none.
pub(crate) fn open_as(path: &Path, kind: Option<ModelKind>, engine: &Engine) -> Result<ModelFile> {
    let mut file =
        open_model(path).map_err(|error| match files::format_extension(path).as_deref() {
            Some("csv" | "tsv" | "xes" | "jsonl") if path.is_file() => {
                error.help("a model goes here; `tracemark learn` reads logs and traces")
            }
            _ => error,
        })?;
    let Some(kind) = kind.filter(|&kind| kind != file.kind()) else {
        return Ok(file);
    };
    let error = match (&mut file, engine) {
        (ModelFile::Program(program), Engine::Builtin) if program.kind.is_none() => {
            program.kind = Some(kind);
            return Ok(file);
        }
        (ModelFile::Program(program), _) if program.kind.is_none() => {
            Error::new("another checker reads this file itself, and would take it for an mdp")
                .help(format!("begin it with the line `{kind}`"))
        }
        (file, _) => Error::new(format!("this model's kind is {}, not {kind}", file.kind()))
            .help("leave out `--kind`, which is for a file that names none"),
    };
    Err(error.in_file(path))
}

/// Fails on a constant that none of the models and properties has, as after a typing error.
pub(crate) fn check_declared(
    constants: &Constants,
    models: &[&ModelFile],
    properties: &PropertyFile,
) -> Result<()> {
    let (mut declared, mut built_in) = (Vec::new(), Vec::new());
    for model in models {
        match model {
            ModelFile::Program(program) => declared.extend(&program.constants),
            // A learned model has the values of the true model's constants built in.
            ModelFile::Explicit(it) => built_in.extend(it.valuations.scope().constants()),
        }
    }
    declared.extend(&properties.constants);
    for (name, value) in constants.iter() {
        if built_in.iter().any(|&(known, _)| known == name) {
            continue;
        }
        let mut one = Constants::default();
        one.insert(name, value);
        one.check_declared(declared.iter().copied())
            .map_err(|error| {
                let mut used = properties.properties.iter().flat_map(|it| it.expr.names());
                match used.any(|used| used == name) {
                    true => error.help(format!(
                        "declare it before the property: `const {} {name}; ...`",
                        value.of_type()
                    )),
                    false => error,
                }
            })?;
    }
    Ok(())
}

/// Whether the properties have a `Pmin`, `Rmax` or the like, which hints at an MDP.
pub(crate) fn asks_about_choices(properties: &PropertyFile) -> bool {
    let optimises = |it: &Expr| matches!(&it.kind, ExprKind::Query(it) if it.optimum.is_some());
    let mut properties = properties.properties.iter();
    properties.any(|property| property.expr.descendants().any(optimises))
}
