//! The pieces of a date: marks, words, numbers, the time and the zone.

use super::date::{MIDNIGHT, Moment};

/// Hours ahead of UTC.
const ZONES: [(&str, i64); 17] = [
    ("z", 0),
    ("utc", 0),
    ("gmt", 0),
    ("wet", 0),
    ("bst", 1),
    ("cet", 1),
    ("cest", 2),
    ("eet", 2),
    ("eest", 3),
    ("est", -5),
    ("edt", -4),
    ("cst", -6),
    ("cdt", -5),
    ("mst", -7),
    ("mdt", -6),
    ("pst", -8),
    ("pdt", -7),
];

/// What is left to read.
#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    #[inline]
    pub fn take(&mut self, any_of: &[u8]) -> bool {
        let found = self
            .0
            .first()
            .is_some_and(|next| any_of.iter().any(|byte| byte == next));
        self.0 = &self.0[usize::from(found)..];
        found
    }

    #[inline]
    pub fn skip(&mut self, any_of: &[u8]) {
        while self.take(any_of) {}
    }

    #[inline]
    pub fn take_word(&mut self, word: &str) -> bool {
        let found = self
            .0
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word.as_bytes()));
        self.0 = &self.0[if found { word.len() } else { 0 }..];
        found
    }

    pub fn word(&mut self) -> &'a [u8] {
        let size = self
            .0
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        self.0.split_off(..size).unwrap_or_default()
    }

    /// A number of at most so many digits, and how many it has.
    #[inline]
    pub fn digits(&mut self, most: usize) -> Option<(i64, usize)> {
        let (mut value, mut width) = (0, 0);
        while let Some(digit @ b'0'..=b'9') = self.0.get(width).filter(|_| width < most) {
            value = value * 10 + i64::from(digit - b'0');
            width += 1;
        }
        self.0 = &self.0[width..];
        (width > 0).then_some((value, width))
    }

    /// The next part of a time or zone, with or without a mark before it.
    #[inline]
    fn sixtieths(&mut self, marks: &[u8]) -> Option<i64> {
        let mut ahead = *self;
        ahead.take(marks);
        let (value, _) = ahead.digits(2)?;
        *self = ahead;
        Some(value)
    }

    #[inline]
    pub fn time(&mut self) -> Option<Moment> {
        let (hour, _) = self.digits(2)?;
        // A dash separates the parts only if it has from the start. Later it begins a zone.
        let mark = match self.0.first() {
            Some(b'-') => b"-",
            Some(b'.') => b".",
            _ => b":",
        };
        let minute = self.sixtieths(mark).unwrap_or(0);
        let second = match self.sixtieths(mark) {
            // `10:01.5` is what a spreadsheet leaves of a time: minutes and seconds, with no hour.
            None if matches!(self.0, [b'.' | b',', b'0'..=b'9', ..]) => return None,
            second => second.unwrap_or(0),
        };
        self.after_seconds(hour, minute, second)
    }

    #[inline(always)]
    pub fn after_seconds(&mut self, mut hour: i64, minute: i64, second: i64) -> Option<Moment> {
        let mut fraction = 0.0;
        if self.take(b".,:") {
            let (value, width) = self.digits(18)?;
            fraction = value as f64 / 10_i64.pow(width as u32) as f64;
        }
        // Newer locales put a narrow no-break space before AM and PM.
        while self.take(b" ") || self.take_word("\u{202F}") {}
        if matches!(self.0.first(), Some(b'a' | b'A' | b'p' | b'P')) {
            let is_late = self.take_word("pm") || self.take_word("p.m.");
            if is_late || self.take_word("am") || self.take_word("a.m.") {
                hour = Some(hour).filter(|&hour| hour <= 12)? % 12 + if is_late { 12 } else { 0 };
            }
        }
        let seconds = hour * 3_600 + minute * 60 + second;
        (minute < 60 && second <= 60 && seconds <= 86_400).then_some(Moment {
            seconds,
            fraction,
            ..MIDNIGHT
        })
    }

    /// Takes a zone by name, by offset or by both, if there is one.
    #[inline]
    pub fn zone(&mut self, moment: &mut Moment) -> Option<()> {
        self.skip(b" ");
        let mut offset = None;
        if self.0.first().is_some_and(u8::is_ascii_alphabetic) {
            let word = self.word();
            offset = Some(
                ZONES
                    .iter()
                    .find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(word))?
                    .1
                    * 3_600,
            );
        }
        if let Some(&sign @ (b'+' | b'-')) = self.0.first() {
            self.0 = &self.0[1..];
            let (hours, minutes) = (self.digits(2)?.0, self.sixtieths(b":").unwrap_or(0));
            (hours < 24 && minutes < 60).then_some(())?;
            offset = Some((hours * 3_600 + minutes * 60) * if sign == b'+' { 1 } else { -1 });
            // The offset settles it, whatever name follows: `[Europe/Paris]`, `(CET)` or `CET`.
            self.skip(b" ");
            if !self.0.first().is_some_and(u8::is_ascii_digit) {
                self.0 = &[];
            }
        }
        self.skip(b" ");
        moment.seconds -= offset.unwrap_or(0);
        moment.is_zoned = offset.is_some();
        Some(())
    }
}
