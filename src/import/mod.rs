//! Models from files: everything that [`crate::export`] writes, and what AALpy, PRISM and Storm
//! write in the same formats.

mod dot;
mod dot_syntax;
mod drn;
mod explicit;
mod json;
mod neighbours;
mod prism;
mod restore;
mod rows;
mod text;

use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::Regex;

use crate::diagnostic::{Error, Result, Source};
use crate::export::Format;
use crate::files;
use crate::ids::ModelKind;
use crate::model::Model;
use crate::syntax::Program;

/// What a model file holds.
#[derive(Clone, Debug)]
#[allow(clippy::large_enum_variant)]
pub enum ModelFile {
    /// A program in the PRISM language, whose states are yet to be found.
    Program(Program),
    /// A list of states. One of our PRISM exports is one too, with its original symbols.
    Explicit(Model),
}

impl ModelFile {
    /// Which kind of model it holds.
    pub fn kind(&self) -> ModelKind {
        match self {
            Self::Program(program) => program.kind.unwrap_or(ModelKind::Mdp),
            Self::Explicit(model) => model.kind,
        }
    }
}

/// Reads a model in the format that its extension names or, failing that, that its text shows.
pub fn open_model(path: &Path) -> Result<ModelFile> {
    let bytes = files::read_bytes(path)?;
    let source = files::source(path, &bytes)?;
    let line_not_utf8 = str::from_utf8(&bytes)
        .err()
        .map(|fault| memchr::memchr_iter(b'\n', &bytes[..fault.valid_up_to()]).count() as u64 + 1);
    drop(bytes);
    if source.text.trim().is_empty() {
        return Err(Error::new("the file is empty").in_file(&source.name));
    }
    let file = read(&source, path).map_err(|error| error.in_file(&source.name))?;
    match (&file, line_not_utf8) {
        // Different names could have become one. In a program, only comments have such text.
        (ModelFile::Explicit(_), Some(line)) => Err(Error::new("the line is not UTF-8 text")
            .on_line(&source.name, line)
            .help("save the file as UTF-8, or convert it with iconv")),
        _ => Ok(file),
    }
}

fn read(source: &Arc<Source>, path: &Path) -> Result<ModelFile> {
    let model = match Format::of_path(path).unwrap_or_else(|| format_of(&source.text)) {
        Format::Prism => return prism::read(source),
        Format::Dot => dot::read(source),
        Format::Explicit => explicit::read(source, path),
        Format::Drn => drn::read(source),
        Format::Json => json::read(source),
    };
    model.map(ModelFile::Explicit)
}

/// Tells the format by the first words after any comments.
fn format_of(text: &str) -> Format {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        let comments = r"\A(?:\s|//.*\n|#.*\n|/\*(?s:.*?)\*/)*";
        let openings =
            r"(\{)|(@type)|((?i:(?:strict\s+)?digraph)\b)|((?:(?i:dtmc|ctmc|mdp)\s+)?\d+\s+\d)";
        Regex::new(&format!("{comments}(?:{openings})")).expect("the pattern is fixed")
    });
    let formats = [Format::Json, Format::Drn, Format::Dot, Format::Explicit];
    let found = OPENING.captures(text);
    let group = found.and_then(|found| found.iter().skip(1).position(|group| group.is_some()));
    group.map_or(Format::Prism, |group| formats[group])
}
