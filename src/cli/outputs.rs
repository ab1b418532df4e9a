//! The files that a learned model goes to.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::results::Results;
use crate::diagnostic::{Error, Result};
use crate::export::{self, Format};
use crate::files;
use crate::model::Model;
use crate::report::Picture;
use crate::syntax::Property;

enum Kind {
    Model(Format),
    Picture,
    Page,
}

fn kind_of(path: &Path) -> Option<Kind> {
    match files::format_extension(path).as_deref() {
        Some("svg") => Some(Kind::Picture),
        Some("html" | "htm") => Some(Kind::Page),
        _ => Format::for_output(path).ok().map(Kind::Model),
    }
}

/// Checks an `-o` before any work is done.
pub(super) fn model_path(text: &str) -> Result<PathBuf, &'static str> {
    match kind_of(Path::new(text)) {
        Some(_) => Ok(text.into()),
        None => Err(
            "the extension must be .pm, .nm, .sm, .prism, .dot, .tra, .drn, .json, .svg or .html",
        ),
    }
}

/// Fails if a command would write over a file that it reads.
pub(super) fn protect<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: &[PathBuf],
) -> Result<()> {
    let inputs = inputs
        .into_iter()
        .filter(|path| path.is_file())
        .flat_map(Path::canonicalize)
        .collect_vec();
    match outputs
        .iter()
        .find(|path| path.canonicalize().is_ok_and(|path| inputs.contains(&path)))
    {
        Some(path) => {
            Err(Error::new("this file is an input, so it is not written over").in_file(path))
        }
        None => Ok(()),
    }
}

/// Writes a learned model to each path. A PRISM file gets a file of the `properties` beside it.
pub(super) fn write_model(
    paths: &[PathBuf],
    title: &str,
    model: &Model,
    properties: &[Property],
    results: &mut Results,
) -> Result<Vec<PathBuf>> {
    let mut written = Vec::new();
    for path in paths {
        let is_stdout = files::is_standard_stream(path);
        results.has_used_stdout |= is_stdout;
        written.extend((!is_stdout).then(|| path.clone()));
        match kind_of(path) {
            Some(Kind::Picture) => files::write(path, |out| Picture::new(model).write_svg(out)),
            Some(Kind::Page) => files::write(path, |out| results.write_page(title, model, out)),
            Some(Kind::Model(Format::Prism)) if !properties.is_empty() && !is_stdout => {
                let beside = export::properties_path(path);
                written.push(beside.clone());
                export::write_with_properties(model, path, properties, &beside)
            }
            _ => export::write(model, path),
        }?;
    }
    Ok(written)
}

/// Names the files that were written in the summary.
pub(super) fn mention(written: &[PathBuf], results: &mut Results) {
    if !written.is_empty() {
        results.fact(
            "wrote",
            written.iter().map(|path| path.display()).format(", "),
        );
    }
}
