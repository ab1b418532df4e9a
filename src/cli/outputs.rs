//! The files that a command writes.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::results::Results;
use crate::diagnostic::{Error, Result};
use crate::export::{self, Format};
use crate::files;
use crate::model::Model;
use crate::pipeline::{self, Destination};
use crate::syntax::Property;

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

/// Writes a model to each path. A PRISM file gets a file of the `properties` beside it.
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
        match Destination::of(path)? {
            Destination::Page => files::write(path, |out| results.write_page(title, model, out)),
            Destination::Model(Format::Prism) if !properties.is_empty() && !is_stdout => {
                let beside = export::properties_path(path);
                written.push(beside.clone());
                export::write_with_properties(model, path, properties, &beside)
            }
            _ => pipeline::write_model(model, path),
        }?;
    }
    Ok(written)
}

/// Names the files that were written in the summary.
pub(super) fn mention(written: &[PathBuf], results: &mut Results) {
    if !written.is_empty() {
        results.fact(
            "wrote",
            written
                .iter()
                .unique()
                .map(|path| path.display())
                .format(", "),
        );
    }
}

/// The name of a file without its folders, for titles.
pub(super) fn file_name(path: &Path) -> String {
    files::input_name(path.file_name().map_or(path, AsRef::as_ref))
}
