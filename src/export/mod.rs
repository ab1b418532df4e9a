//! Models as files: the PRISM language, DOT, PRISM's explicit files, DRN and JSON.
//!
//! `docs/models.md` describes each format.

mod dialect;
mod dot;
mod drn;
mod explicit;
mod json;
mod legend;
mod names;
mod portable;
mod prism;
mod properties;
pub(crate) mod stored;

use std::fmt;
use std::path::{Path, PathBuf};

pub(crate) use dialect::{Dialect, simple};
pub(crate) use dot::START_NODE;
pub(crate) use explicit::{NEEDS_LABELS, beside, reward_ending};
pub use json::write_json;
pub(crate) use legend::{Legend, Role};
pub(crate) use portable::{DEADLOCK, shortest_sojourn};
pub(crate) use prism::PrismFile;
pub use prism::{Branch, write_prism, write_prism_with};
pub(crate) use properties::Timing;

use crate::diagnostic::{Error, Result};
use crate::files;
use crate::ids::ModelKind;
use crate::model::Model;
use crate::syntax::Property;

/// A format of model files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// The PRISM language: `.pm`, `.nm`, `.sm` or `.prism`.
    Prism,
    /// AALpy's dialect of DOT: `.dot` or `.gv`.
    Dot,
    /// PRISM's explicit files: `.tra`, with others beside it.
    Explicit,
    /// Storm's direct encoding: `.drn`.
    Drn,
    /// Our own, which keeps everything: `.json`.
    Json,
}

impl Format {
    /// The format that a file's extension names, under any `.gz` or `.zst`.
    pub fn of_path(path: &Path) -> Option<Self> {
        Some(match files::format_extension(path)?.as_str() {
            "pm" | "nm" | "sm" | "prism" => Self::Prism,
            "dot" | "gv" => Self::Dot,
            "tra" => Self::Explicit,
            "drn" => Self::Drn,
            "json" => Self::Json,
            _ => return None,
        })
    }

    /// The format in which [`write`] would write `path`. Standard output gets the PRISM language.
    pub fn for_output(path: &Path) -> Result<Self> {
        let standard = files::is_standard_stream(path).then_some(Self::Prism);
        standard.or_else(|| Self::of_path(path)).ok_or_else(|| {
            Error::new("the extension names no model format")
                .in_file(path)
                .help("use .pm, .nm, .sm, .prism, .dot, .tra, .drn or .json")
        })
    }
}

/// The extension that PRISM's own examples give to a kind of model.
pub(crate) fn prism_extension(kind: ModelKind) -> &'static str {
    match kind {
        ModelKind::Dtmc => "pm",
        ModelKind::Mdp => "nm",
        ModelKind::Ctmc => "sm",
    }
}

/// Writes a model in the format that the extension of `path` names.
pub fn write(model: &Model, path: &Path) -> Result<()> {
    let writer = match Format::for_output(path)? {
        Format::Prism => write_prism,
        Format::Dot => dot::write,
        Format::Explicit => return explicit::write(model, path),
        Format::Drn => drn::write,
        Format::Json => write_json,
    };
    files::write(path, |out| writer(model, out))
}

/// Writes a model in the PRISM language, and at `properties_path` its resolved `properties`, such
/// that PRISM, Storm and we give them the values that they have on `model`.
///
/// A property that the model cannot answer becomes a comment that says why.
pub fn write_with_properties(
    model: &Model,
    path: &Path,
    properties: &[Property],
    properties_path: &Path,
) -> Result<()> {
    let file = PrismFile::new(model, properties::longest_delay(model, properties))?;
    files::write(path, |out| {
        file.write(out)?;
        out.flush()?;
        files::write(properties_path, |out| {
            file.write_properties(properties, out)
        })
    })
}

/// Where a model's property file goes: `model.props` for `model.pm` and `model.pm.gz`. If a file
/// that we did not write has that name, it is `model.pm.props`, then `model.pm.2.props` and so on.
pub fn properties_path(model_path: &Path) -> PathBuf {
    let model_path = explicit::uncompressed(model_path);
    let is_ours = |path: &Path| {
        files::read_source(path).is_ok_and(|file| file.text.starts_with(properties::HEADER))
    };
    let mut path = model_path.with_extension("props");
    let mut attempt = 1;
    while path.exists() && !is_ours(&path) {
        let number = if attempt > 1 {
            format!("{attempt}.")
        } else {
            String::new()
        };
        path = model_path.with_added_extension(number + "props");
        attempt += 1;
    }
    path
}

/// A number with the fewest digits that read back as the same number.
struct Exact(f64);

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Large whole numbers need their point, or PRISM takes them for 32-bit integers.
        match self.0.fract() == 0.0 && self.0.abs() < 1e9 {
            true => write!(f, "{}", self.0),
            false => write!(f, "{:?}", self.0),
        }
    }
}
