//! Files as users have them: compressed or not, with a byte-order mark or not, or a standard stream.

mod input;
mod interrupt;
mod output;

use std::borrow::Cow;
use std::path::Path;

pub use input::read_source;
pub(crate) use input::{open, read_bytes, source};
pub use interrupt::clean_up_on_interrupt;
pub(crate) use interrupt::{InterruptGuard, create_guarded};
pub use output::write;

/// Whether `path` is `-`, which stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// What to call an input in messages.
pub(crate) fn input_name(path: &Path) -> String {
    if is_standard_stream(path) {
        "standard input".to_owned()
    } else {
        path.display().to_string()
    }
}

/// The extension that tells a file's format, in lower case: `csv` for `Log.CSV.gz`.
pub(crate) fn format_extension(path: &Path) -> Option<String> {
    match Compression::of_path(path) {
        Some(_) => extension(Path::new(path.file_stem()?)),
        None => extension(path),
    }
}

/// Whether the name ends in a suffix for compression.
pub(crate) fn is_compressed(path: &Path) -> bool {
    Compression::of_path(path).is_some()
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    fn of_path(path: &Path) -> Option<Self> {
        match extension(path)?.as_str() {
            "gz" | "gzip" => Some(Self::Gzip),
            "zst" | "zstd" => Some(Self::Zstd),
            _ => None,
        }
    }
}

/// Whether a spreadsheet would run `text`. Apostrophes in front are skipped, so that the guard
/// can be told from an apostrophe of the text's own.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = || bare.parse().is_ok_and(f64::is_finite);
    bare.starts_with(['=', '@', '\t', '\r']) || (bare.starts_with(['+', '-']) && !is_number())
}

/// `text` for a CSV cell: with an apostrophe in front if a spreadsheet would run it as a formula.
pub(crate) fn spreadsheet_text(text: &str) -> Cow<'_, str> {
    if is_formula(text) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}

/// The inverse of [`spreadsheet_text`].
pub(crate) fn from_spreadsheet_text(cell: &str) -> &str {
    cell.strip_prefix('\'')
        .filter(|text| is_formula(text))
        .unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_format_lies_under_the_compression_suffix() {
        let format = |path| format_extension(Path::new(path));
        assert_eq!(format("logs/Log.CSV.GZ").as_deref(), Some("csv"));
        assert_eq!(format("a.b.xes.zst").as_deref(), Some("xes"));
        assert_eq!(format("model.pm").as_deref(), Some("pm"));
        assert_eq!(format("traces.gz"), None);
        assert_eq!(format("-"), None);
    }

    #[test]
    fn formulas_are_guarded_reversibly() {
        for formula in ["=1+1", "@SUM(A1)", "+a", "-2+3", "\tx", "'=1", "-inf"] {
            assert_eq!(spreadsheet_text(formula), format!("'{formula}"));
            assert_eq!(from_spreadsheet_text(&spreadsheet_text(formula)), formula);
        }
        for plain in ["a=b", "-1.5", "'tis", ""] {
            assert_eq!(spreadsheet_text(plain), plain);
            assert_eq!(from_spreadsheet_text(plain), plain);
        }
    }
}
