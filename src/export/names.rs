//! Identifiers that both PRISM and Storm accept, for texts that may be anything.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::is_identifier;

/// What is reserved besides PRISM's keywords: those of Storm 2.0, the built-in label, and DRN's
/// word for no action.
const RESERVED: [&str; 10] = [
    "ctmdp",
    "ma",
    "smg",
    "floor",
    "ceil",
    "atLeastOneOf",
    "atMostOneOf",
    "exactlyOneOf",
    "deadlock",
    "__NOLABEL__",
];

fn is_legal(text: &str) -> bool {
    is_identifier(text) && !RESERVED.contains(&text)
}

/// Hands out distinct identifiers.
#[derive(Default)]
pub(super) struct Namespace {
    taken: FxHashSet<String>,
    /// How many variants of each stem were tried, so that many like texts take linear time.
    tried: FxHashMap<String, usize>,
}

impl Namespace {
    /// An identifier for each of these distinct texts. Those that are legal stay as they are.
    pub fn assign<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Vec<String> {
        let kept: Vec<_> = texts
            .into_iter()
            .map(|text| (text, is_legal(text) && self.taken.insert(text.to_owned())))
            .collect();
        kept.into_iter()
            .map(|(text, kept)| match kept {
                true => text.to_owned(),
                false => self.fresh(text),
            })
            .collect()
    }

    /// An unused identifier that resembles `text`: `a_b`, `a_b_`, `a_b_2` and so on for `a b`.
    pub fn fresh(&mut self, text: &str) -> String {
        let mut stem = text.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        if stem.starts_with(|first: char| first.is_ascii_digit()) {
            stem.insert(0, '_');
        }
        let tried = self.tried.entry(stem.clone()).or_default();
        loop {
            let candidate = match *tried {
                0 => stem.clone(),
                1 => format!("{stem}_"),
                number => format!("{stem}_{number}"),
            };
            *tried += 1;
            if is_legal(&candidate) && self.taken.insert(candidate.clone()) {
                return candidate;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn legal_names_are_kept_and_the_others_stay_distinct() {
        let cases = [
            ("db.write", "db_write_"),
            ("db write", "db_write_2"),
            ("db_write", "db_write"),
            ("404", "_404"),
            ("ma", "ma_"),
            ("init", "init_2"),
            ("init_", "init_"),
            ("deadlock", "deadlock_"),
            ("F", "F_"),
            ("größe", "gr__e"),
            ("", "_"),
            ("end", "end"),
        ];
        let identifiers = Namespace::default().assign(cases.map(|(text, _)| text));
        assert_eq!(identifiers, cases.map(|(_, identifier)| identifier));
    }
}
