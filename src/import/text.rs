//! Numbers and errors from pieces of a file.

use std::sync::Arc;

use crate::diagnostic::{Error, Result, Source, Span};
use crate::ids::{Id, ModelKind, StateId};

/// A file. Each `piece` that its methods take is a slice of its text, and locates their errors.
#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub &'a Arc<Source>);

impl<'a> Text<'a> {
    pub fn whole(self) -> &'a str {
        &self.0.text
    }

    /// Where a piece begins, if it is one of this text.
    fn start_of(self, piece: &str) -> Option<usize> {
        let start = piece
            .as_ptr()
            .addr()
            .checked_sub(self.whole().as_ptr().addr())?;
        (start + piece.len() <= self.whole().len()).then_some(start)
    }

    /// The number of spaces just before a piece.
    pub fn indent(self, piece: &str) -> usize {
        let before = &self.whole()[..self.start_of(piece).unwrap_or(0)];
        before.len() - before.trim_end_matches(' ').len()
    }

    pub fn error(self, piece: &str, message: impl Into<String>) -> Error {
        match self.start_of(piece) {
            Some(start) => Error::at(
                &Span::new(self.0, start as u32, (start + piece.len()) as u32),
                message,
            ),
            None => Error::new(message).in_file(&self.0.name),
        }
    }

    /// An error at the last line.
    pub fn ends_early(self, missing: &str) -> Error {
        let last = self
            .whole()
            .trim_end()
            .lines()
            .next_back()
            .unwrap_or_default();
        self.error(last, format!("the file ends before {missing}"))
    }

    /// The trimmed lines that are neither empty nor comments.
    pub fn lines(self, comment: &'a str) -> impl Iterator<Item = &'a str> + Clone {
        let lines = self.whole().split(['\n', '\r']).map(str::trim);
        lines.filter(move |line| !line.is_empty() && !line.starts_with(comment))
    }

    /// What follows `opening` in the comments at the top.
    pub fn remark(self, opening: &str) -> Option<&'a str> {
        let lines = self.whole().split(['\n', '\r']).map(str::trim);
        lines
            .take_while(|line| line.is_empty() || line.starts_with(['#', '/']))
            .find_map(|line| line.strip_prefix(opening))
    }

    /// A finite decimal number, or a fraction of two.
    pub fn number(self, piece: &str) -> Result<f64> {
        let parse = |text: &str| text.trim().parse::<f64>().ok();
        let value = parse(piece).or_else(|| {
            let (above, below) = piece.split_once('/')?;
            Some(parse(above)? / parse(below)?)
        });
        let value = value.filter(|value| value.is_finite());
        value.ok_or_else(|| self.error(piece, "expected a number, such as 0.25, 2e-04 or 1/3"))
    }

    pub fn count(self, piece: &str) -> Result<usize> {
        let count = piece.trim().parse();
        count.map_err(|_| self.error(piece, "expected a whole number, 0 or more"))
    }

    /// A declared number of states. Each takes some text, which keeps a typo from filling memory.
    pub fn state_count(self, piece: &str) -> Result<usize> {
        match self.count(piece)? {
            0 => Err(self.error(piece, "a model needs at least one state")),
            count if count > self.whole().len() => {
                Err(self.error(piece, "the file is too short to hold so many states"))
            }
            count => Ok(count),
        }
    }

    pub fn state(self, piece: &str, state_count: usize) -> Result<StateId> {
        let state = self.count(piece)?;
        let last = state_count.saturating_sub(1);
        match state < state_count {
            true => Ok(StateId::new(state)),
            false => Err(self.error(
                piece,
                format!("there is no state {state}: the last is {last}"),
            )),
        }
    }

    /// Checks a count against the one that `declared` gives.
    pub fn expect_count(self, declared: &str, found: usize, what: &str) -> Result<()> {
        match self.count(declared)? {
            count if count == found => Ok(()),
            count => Err(self.error(
                declared,
                format!("{count} {what} are declared, but the file has {found}"),
            )),
        }
    }

    pub fn kind(self, piece: &str) -> Result<ModelKind> {
        clap::ValueEnum::from_str(piece.trim(), true).map_err(|_| {
            self.error(
                piece,
                "expected a DTMC, MDP or CTMC: other models are not supported",
            )
        })
    }
}
