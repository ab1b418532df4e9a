//! Names that may be one and the same, typed in two ways.

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::reading::quoted;

/// A note on the first such pair among `names`, which are `what`.
pub(super) fn note<'a>(
    names: impl ExactSizeIterator<Item = &'a str>,
    what: &str,
) -> Option<String> {
    /// Nobody types more different names than these.
    const MOST_TYPED: usize = 10_000;
    if names.len() > MOST_TYPED {
        return None;
    }
    let mut first_with = FxHashMap::default();
    let mut pairs = names.filter_map(|name| {
        let plain: String = name
            .nfkc()
            .filter(|c| !c.is_whitespace())
            .flat_map(char::to_lowercase)
            .collect();
        let plain = plain
            .replace('’', "'")
            .replace('–', "-")
            .trim_end_matches('.')
            .to_owned();
        let first = *first_with.entry(plain).or_insert(name);
        // Single letters such as `a` and `A` are meant to differ.
        (first != name && first.len().max(name.len()) > 1).then_some((first, name))
    });
    let (first, second) = pairs.next()?;
    let others = match pairs.count() {
        0 => String::new(),
        count => format!(", as do {count} more"),
    };
    Some(format!(
        "{} and {} differ only in letter case, width, spaces or \
         punctuation{others}; they stay different {what}",
        quoted(first),
        quoted(second)
    ))
}
