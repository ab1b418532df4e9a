//! Errors that point at the text at fault.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use itertools::Itertools;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A text that was parsed, with the name to show for it.
#[derive(Debug)]
pub struct Source {
    /// A path, or a description such as `--property`.
    pub name: String,
    /// The whole text.
    pub text: String,
}

impl Source {
    /// Wraps a text so that spans can share it.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Arc<Self> {
        Arc::new(Self {
            name: name.into(),
            text: text.into(),
        })
    }
}

/// A stretch of a [`Source`]. The default span belongs to generated syntax and points nowhere.
///
/// All spans are equal, so that syntax trees compare by structure.
#[derive(Clone, Default)]
pub struct Span {
    source: Option<Arc<Source>>,
    start: u32,
    end: u32,
}

impl Span {
    /// The bytes `start..end` of `source`.
    pub fn new(source: &Arc<Source>, start: u32, end: u32) -> Self {
        Self {
            source: Some(Arc::clone(source)),
            start,
            end,
        }
    }

    /// From the start of this span to the end of a later one in the same source.
    pub fn to(&self, last: &Span) -> Span {
        Span {
            end: last.end.max(self.end),
            ..self.clone()
        }
    }

    /// The text covered.
    pub fn text(&self) -> &str {
        self.source
            .as_ref()
            .map_or("", |source| &source.text[self.range()])
    }

    /// The line on which the span starts, from 1.
    pub fn line(&self) -> Option<usize> {
        let before = &self.source.as_ref()?.text.as_bytes()[..self.start as usize];
        Some(memchr::memchr_iter(b'\n', before).count() + 1)
    }

    fn range(&self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl PartialEq for Span {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.range())
    }
}

#[derive(Clone, Debug)]
enum Place {
    Text(Span),
    File { name: String, line: Option<u64> },
}

#[derive(Clone, Debug)]
struct Details {
    message: String,
    place: Option<Place>,
    help: Option<String>,
    io_kind: Option<std::io::ErrorKind>,
    is_over_limit: bool,
}

/// What went wrong, where, and what to do about it.
///
/// `Display` gives one line; [`Error::render`] also quotes the source.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

impl Error {
    /// An error with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            message: message.into(),
            place: None,
            help: None,
            io_kind: None,
            is_over_limit: false,
        }))
    }

    /// A refusal to build something too large, which a caller may work around.
    #[doc(hidden)]
    pub fn over_limit(message: impl Into<String>) -> Self {
        let mut error = Self::new(message);
        error.0.is_over_limit = true;
        error
    }

    /// Whether it is a refusal to build something too large.
    pub fn is_over_limit(&self) -> bool {
        self.0.is_over_limit
    }

    /// An error in parsed text.
    #[doc(hidden)]
    pub fn at(span: &Span, message: impl Into<String>) -> Self {
        Self::new(message).or_at(span)
    }

    /// Points at `span`, unless the error has a place already.
    #[doc(hidden)]
    pub fn or_at(mut self, span: &Span) -> Self {
        if span.source.is_some() {
            self.0
                .place
                .get_or_insert_with(|| Place::Text(span.clone()));
        }
        self
    }

    /// Names the file, unless the error has a place already.
    #[doc(hidden)]
    pub fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        let name = path.as_ref().display().to_string();
        self.0.place.get_or_insert(Place::File { name, line: None });
        self
    }

    /// Names the file if this is a failure of input or output, such as a full disk.
    #[doc(hidden)]
    pub fn in_file_if_io(self, path: impl AsRef<Path>) -> Self {
        match self.0.io_kind {
            Some(_) => self.in_file(path),
            None => self,
        }
    }

    /// Names the file and line (from 1), unless the error has a place already.
    #[doc(hidden)]
    pub fn on_line(mut self, path: impl AsRef<Path>, line: u64) -> Self {
        let name = path.as_ref().display().to_string();
        self.0.place.get_or_insert(Place::File {
            name,
            line: Some(line),
        });
        self
    }

    /// Adds advice on how to put it right.
    #[doc(hidden)]
    pub fn help(mut self, advice: impl Into<String>) -> Self {
        self.0.help = Some(advice.into());
        self
    }

    /// Suggests up to three of the `known` names that are close to a misspelt one, if any is.
    #[doc(hidden)]
    pub fn suggest<'a>(self, misspelt: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let misspelt = misspelt.to_lowercase();
        let close: Vec<String> = known
            .into_iter()
            .map(|name| (strsim::jaro(&misspelt, &name.to_lowercase()), name))
            .filter(|&(likeness, _)| likeness > 0.7)
            .k_smallest_by(3, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)))
            .map(|(_, name)| format!("\"{name}\""))
            .collect();
        if close.is_empty() {
            return self;
        }
        self.help(format!("did you mean {}?", close.join(" or ")))
    }

    /// Extends the message, for example with the state in which a fault showed.
    #[doc(hidden)]
    pub fn append(mut self, text: impl AsRef<str>) -> Self {
        self.0.message.push_str(text.as_ref());
        self
    }

    /// The message alone, without place or advice.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the reader of our output went away, which is no fault worth reporting.
    #[doc(hidden)]
    pub fn is_closed_pipe(&self) -> bool {
        self.0.io_kind == Some(std::io::ErrorKind::BrokenPipe)
    }

    /// The error as a compiler would show it, with the text at fault underlined.
    pub fn render(&self, coloured: bool) -> String {
        let quoted = match &self.0.place {
            Some(Place::Text(span)) => span.source.as_ref().map(|source| {
                Snippet::source(source.text.as_str())
                    .path(source.name.as_str())
                    .annotation(AnnotationKind::Primary.span(span.range()))
            }),
            _ => None,
        };
        let renderer = if coloured {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        let advice = self.0.help.as_deref();
        if let Some(quoted) = quoted {
            let report = Level::ERROR.primary_title(self.message()).element(quoted);
            return renderer.render(&[report.elements(advice.map(|it| Level::HELP.message(it)))]);
        }
        // In one report, an empty margin would stand between the two lines.
        std::iter::once(Level::ERROR.primary_title(self.located_message()))
            .chain(advice.map(|advice| Level::HELP.primary_title(advice)))
            .map(|title| renderer.render(&[Group::with_title(title)]))
            .join("\n")
    }

    fn located_message(&self) -> String {
        let message = &self.0.message;
        match &self.0.place {
            Some(Place::Text(span)) => match (&span.source, span.line()) {
                (Some(source), Some(line)) => format!("{}:{line}: {message}", source.name),
                _ => message.clone(),
            },
            Some(Place::File {
                name,
                line: Some(line),
            }) => format!("{name}:{line}: {message}"),
            Some(Place::File { name, line: None }) => format!("{name}: {message}"),
            None => message.clone(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.located_message())?;
        self.0
            .help
            .iter()
            .try_for_each(|advice| write!(f, " ({advice})"))
    }
}

impl std::error::Error for Error {}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        let mut error = Self::new(cause.to_string());
        error.0.io_kind = Some(cause.kind());
        error
    }
}

/// `1 state` or `2,000 states`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        indicatif::HumanCount(count as u64),
        if count == 1 { "" } else { "s" }
    )
}
