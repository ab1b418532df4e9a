//! The values that options take, as clap's parsers.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use crate::diagnostic::{Error, Result};
use crate::files;
use crate::pipeline::Destination;
use crate::semantics::Constants;

/// The most cells that one command takes on.
pub(super) const MAX_CELLS: usize = 100_000;

/// Checks an `-o` before any work is done.
pub(super) fn model_path(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    match (
        Destination::of(&path),
        files::format_extension(&path).as_deref(),
    ) {
        (Ok(_), _) => Ok(path),
        (Err(error), Some("csv")) => Err(error.help("for results, use `--format csv > FILE`")),
        (Err(error), _) => Err(error),
    }
}

/// Checks an `--out` before any work is done.
pub(super) fn folder(text: &str) -> Result<PathBuf> {
    let path = PathBuf::from(text);
    match path.ancestors().find(|it| it.is_file()) {
        Some(file) => Err(Error::new(format!(
            "{} is a file, not a folder",
            file.display()
        ))),
        None => Ok(path),
    }
}

pub(super) fn constants(text: &str) -> Result<String> {
    Constants::sweep(&[text.to_owned()]).map(|_| text.to_owned())
}

/// One seed, or a range such as `1:8`.
pub(super) fn seeds(text: &str) -> Result<RangeInclusive<u64>, String> {
    let (first, last) = text.split_once(':').unwrap_or((text, text));
    match (first.trim().parse::<u64>(), last.trim().parse::<u64>()) {
        (Ok(first), Ok(last)) if first <= last && last - first < MAX_CELLS as u64 => {
            Ok(first..=last)
        }
        _ => Err(format!(
            "expected a whole number, or a rising range of at most {MAX_CELLS}, such as 1:8"
        )),
    }
}

/// A positive whole number, perhaps with `k`, `m` or `g` for thousands, millions or billions.
pub(super) fn count(text: &str) -> Result<u64, &'static str> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let suffixes = [('k', 1e3), ('m', 1e6), ('g', 1e9)];
    let scaled = suffixes
        .iter()
        .find_map(|&(suffix, scale)| Some((text.strip_suffix(suffix)?, scale)));
    let (digits, scale) = scaled.unwrap_or((&text, 1.0));
    let number = digits.parse::<f64>().map(|number| number * scale);
    match number {
        Ok(number) if (1.0..=1e15).contains(&number) && (number - number.round()).abs() < 1e-6 => {
            Ok(number.round() as u64)
        }
        _ => Err("expected a positive whole number, such as 5000, 200k or 1.5m"),
    }
}

pub(super) fn probability(text: &str) -> Result<f64, &'static str> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|number| (0.0..=1.0).contains(number));
    number.ok_or("expected a number from 0 to 1")
}

/// A [`count`] in a list. No count starts with a zero, but the parts of `100,000` do.
pub(super) fn sample_size(text: &str) -> Result<u64, &'static str> {
    match text.len() == 3 && text.starts_with('0') {
        true => Err("a comma separates the sizes of a study; write 100000 or 100k, not 100,000"),
        false => count(text),
    }
}

pub(super) fn above_zero(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().parse().ok();
    number
        .filter(|&number: &f64| number > 0.0 && number.is_finite())
        .ok_or("expected a number above 0")
}

pub(super) fn below_one(text: &str) -> Result<f64, &'static str> {
    above_zero(text)
        .ok()
        .filter(|&number| number < 1.0)
        .ok_or("expected a number above 0 and below 1")
}

#[cfg(test)]
mod tests {
    use super::count;

    #[test]
    fn counts_take_suffixes() {
        let counts = ["7", "200k", "1.1M", "1e6", "2_000"].map(|text| count(text).unwrap());
        assert_eq!(counts, [7, 200_000, 1_100_000, 1_000_000, 2000]);
        assert!(
            ["0", "-1", "1.5", "k", "nan", "inf", "1,000"]
                .iter()
                .all(|text| count(text).is_err())
        );
    }
}
