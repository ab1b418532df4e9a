//! Where a model goes: to a model file, a picture or a page, as the extension says.

use std::path::Path;

use crate::diagnostic::{Error, Result};
use crate::export::{self, Format};
use crate::files;
use crate::model::Model;
use crate::report::{Page, Picture};

/// The kinds of file that a model can be written as.
pub(crate) enum Destination {
    Model(Format),
    Picture,
    Page,
}

impl Destination {
    pub fn of(path: &Path) -> Result<Self> {
        match files::format_extension(path).as_deref() {
            Some("svg") => Ok(Self::Picture),
            Some("html" | "htm") => Ok(Self::Page),
            _ => Format::for_output(path).map(Self::Model).map_err(|_| {
                Error::new(
                    "the extension must be .pm, .nm, .sm, .prism, .dot, .tra, .drn, .json, .svg or .html",
                )
            }),
        }
    }
}

/// Writes a model in the format of the extension, and replaces a file only when all is written.
///
/// | Extension | Format |
/// |---|---|
/// | `.pm`, `.nm`, `.sm`, `.prism` | the PRISM language |
/// | `.dot`, `.tra`, `.drn` | as AALpy, PRISM and Storm read them |
/// | `.json` | tracemark's own, which keeps the counts |
/// | `.svg`, `.html` | a picture, and a page to explore it in |
pub fn write_model(model: &Model, path: impl AsRef<Path>) -> Result<()> {
    let path = path.as_ref();
    match Destination::of(path).map_err(|error| error.in_file(path))? {
        Destination::Model(_) => export::write(model, path),
        Destination::Picture => files::write(path, |out| Picture::new(model).write_svg(out)),
        Destination::Page => {
            let title = path.file_stem().unwrap_or_default().to_string_lossy();
            files::write(path, |out| Page::new(&title).model(model).write_html(out))
        }
    }
}
