//! The comment that says what the identifiers of an export stand for.

use std::io::{self, Write};

const TITLE: &str = "Written by tracemark, which reads this list of names back:";

/// What an identifier names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// A label that holds just where an output shows, and has its name.
    Symbol,
    /// A label that holds just where an output shows, whose name another label has.
    Output,
    /// Any other label that was renamed, or that holds nowhere, which DRN cannot say.
    Label,
    /// The label of the end of a trace.
    End,
    /// The label of the extra start state.
    Start,
    /// The constant that gives the mean time in the extra start state.
    Delay,
    /// An action.
    Input,
    /// A variable, constant or formula that was renamed.
    Name,
    /// A reward structure. All are listed, in order, and one with no name has the empty text.
    Rewards,
    /// A reward structure that is left out. The text says why its values are not known.
    Unknown,
}

const WORDS: [(Role, &str); 10] = [
    (Role::Symbol, "symbol"),
    (Role::Output, "output"),
    (Role::Label, "label"),
    (Role::End, "end"),
    (Role::Start, "start"),
    (Role::Delay, "delay"),
    (Role::Input, "input"),
    (Role::Name, "name"),
    (Role::Rewards, "rewards"),
    (Role::Unknown, "unknown"),
];

/// Identifiers with their roles and original texts.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Legend(Vec<(Role, String, String)>);

impl Legend {
    pub fn add(&mut self, role: Role, identifier: &str, text: &str) {
        self.0.push((role, identifier.to_owned(), text.to_owned()));
    }

    /// The `(identifier, text)` pairs of one role, in order.
    pub fn of(&self, role: Role) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.0.iter().filter(move |entry| entry.0 == role);
        entries.map(|(_, identifier, text)| (identifier.as_str(), text.as_str()))
    }

    /// Texts are JSON strings, so none can end its comment line.
    pub fn write(&self, comment: &str, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{comment} {TITLE}")?;
        for (role, word) in WORDS {
            for (identifier, text) in self.of(role) {
                write!(out, "{comment}   {word} {identifier}")?;
                if text != identifier {
                    write!(out, " = {}", json_on_one_line(text))?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    /// The legend in a file's comments, if it has one. Comments of other shapes are skipped.
    pub fn read(comment: &str, file: &str) -> Option<Self> {
        let mut lines = file
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !line.is_empty())
            .map(|line| line.strip_prefix(comment).map(str::trim));
        let opening = |line| str::split_whitespace(line).take(3);
        lines.find(|line| line.is_some_and(|line| opening(line).eq(opening(TITLE))))?;
        let entries = lines.map_while(|line| line).filter_map(|line| {
            let (word, rest) = line.split_once(char::is_whitespace)?;
            let (role, _) = WORDS.into_iter().find(|&(_, known)| known == word)?;
            let (identifier, text) = match rest.split_once('=') {
                Some((identifier, quoted)) => (identifier, serde_json::from_str(quoted).ok()?),
                None => (rest, rest.trim().to_owned()),
            };
            let identifier = identifier.trim();
            (!identifier.contains(' ')).then(|| (role, identifier.to_owned(), text))
        });
        Some(Self(entries.collect()))
    }
}

/// PRISM takes three more characters for the end of a comment than JSON escapes.
fn json_on_one_line(text: &str) -> String {
    let json = serde_json::Value::from(text).to_string();
    json.replace('\u{85}', r"\u0085")
        .replace('\u{2028}', r"\u2028")
        .replace('\u{2029}', r"\u2029")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_inside_its_comment_and_reads_back() {
        let mut legend = Legend::default();
        legend.add(Role::Symbol, "a", "a");
        legend.add(Role::Symbol, "b", " x\r\nlabel \"y\" = true; \\ ");
        legend.add(Role::Symbol, "c", "\u{85}\u{2028}\u{2029}");
        legend.add(Role::Rewards, "r", "");
        let mut written = Vec::new();
        legend.write("//", &mut written).unwrap();
        let written = String::from_utf8(written).unwrap();
        assert!(
            written
                .split(['\r', '\n', '\u{85}', '\u{2028}', '\u{2029}'])
                .rev()
                .skip(1)
                .all(|line| line.starts_with("//"))
        );

        let edited = format!("// Mine\n{written}// end of the list\ndtmc\n// symbol c\n");
        assert_eq!(Legend::read("//", &edited), Some(legend));
        assert_eq!(Legend::read("//", "// symbol a\ndtmc"), None);
    }
}
