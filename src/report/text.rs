//! Users' text and numbers, made fit for a picture or a page.

/// Text with escapes for the characters that XML forbids, or that would reorder their neighbours.
pub(crate) fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        let hidden = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
        if hidden || c.is_control() {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// [`visible`] text of at most `limit` characters, the last an ellipsis if it was longer.
pub(super) fn shortened(text: &str, limit: usize) -> String {
    let shown = visible(&text.chars().take(limit + 1).collect::<String>());
    if shown.chars().count() <= limit {
        return shown;
    }
    shown.chars().take(limit - 1).chain(['…']).collect()
}

/// [`visible`] text on at most `lines` lines of `columns` characters, broken after separators.
pub(super) fn wrapped(text: &str, columns: usize, lines: usize) -> Vec<String> {
    let mut rest: Vec<char> = shortened(text, columns * lines + 1).chars().collect();
    let mut done = Vec::new();
    while rest.len() > columns && done.len() + 1 < lines {
        let after = |separators: &str| {
            let last = rest[..columns]
                .iter()
                .rposition(|&c| separators.contains(c));
            last.filter(|&at| at >= columns / 3).map(|at| at + 1)
        };
        let length = after(" ,;&|").or_else(|| after("/_.")).unwrap_or(columns);
        done.push(
            rest.drain(..length)
                .collect::<String>()
                .trim_end()
                .to_owned(),
        );
    }
    done.push(shortened(&String::from_iter(rest), columns));
    done
}

/// About how wide a line is in a sans-serif font. The viewer picks the font, so this errs high.
pub(super) fn width(line: &str, font_size: f64) -> f64 {
    let em = |c: char| match c {
        'i' | 'j' | 'l' | 't' | 'f' | 'r' | 'I' | ' ' | '.' | ',' | ':' | '/' | '(' | ')' => 0.34,
        'm' | 'w' | 'M' | 'W' | '@' | '%' => 0.92,
        'A'..='Z' | '&' => 0.72,
        '\u{2000}'.. => 1.05,
        _ => 0.58,
    };
    line.chars().map(em).sum::<f64>() * font_size
}

/// A number to so many significant digits, with an exponent if it is far from 1.
pub(super) fn number(value: f64, digits: usize) -> String {
    let short: f64 = format!("{value:.*e}", digits - 1).parse().unwrap_or(value);
    if short == 0.0 || !short.is_finite() || (1e-4..1e9).contains(&short.abs()) {
        short.to_string()
    } else {
        format!("{short:e}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_characters_become_escapes() {
        assert_eq!(visible("a\0\n\u{ffff}größe"), "a\\u{0}\\n\\u{ffff}größe");
    }

    #[test]
    fn long_text_breaks_at_separators_and_ends_in_an_ellipsis() {
        assert_eq!(wrapped("disk is full", 9, 3), ["disk is", "full"]);
        assert_eq!(wrapped(&"é".repeat(1000), 4, 2), ["éééé", "ééé…"]);
        assert_eq!(wrapped("", 4, 2), [""]);
    }
}
