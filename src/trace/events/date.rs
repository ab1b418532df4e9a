//! Dates and times as logs spell them.
//!
//! One pass over the text takes the place of trying dozens of patterns on each of millions of
//! rows. The calendar is `jiff`'s.

use jiff::civil::Date;

use super::date_text::Text;
use crate::trace::DateOrder;

/// A date with a time, as written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Moment {
    pub day: Day,
    /// Seconds from the start of that day in UTC.
    pub seconds: i64,
    pub fraction: f64,
    /// Whether it names a zone. If not, it is taken as UTC.
    pub is_zoned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Day {
    /// The seconds from 1970 to its start.
    Known(i64),
    /// Three numbers that need a [`DateOrder`], and whether dots stand between them.
    Numbers([u16; 3], bool),
}

/// The seconds from 1970 to the day that the numbers give in this order, if there is such a day.
pub(super) fn day_start([a, b, c]: [u16; 3], order: DateOrder) -> Option<i64> {
    let (year, month, day) = match order {
        DateOrder::Dmy => (c, b, a),
        DateOrder::Mdy => (c, a, b),
        DateOrder::Ymd => (a, b, c),
    };
    // The rule of POSIX for years of two digits.
    let year = match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    };
    let date = Date::new(
        year.try_into().ok()?,
        month.try_into().ok()?,
        day.try_into().ok()?,
    )
    .ok()?;
    Some(date.duration_since(Date::constant(1970, 1, 1)).as_secs())
}

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const FILLERS: [&str; 5] = ["st", "nd", "rd", "th", "of"];

/// A date, with or without a time.
pub(super) fn parse(text: &[u8]) -> Option<Moment> {
    parse_usual(text, &mut None).or_else(|| parse_any(text))
}

/// A short cut for `2020-03-04 15:06:07`, whose digits have fixed places. Most rows have the day
/// of the row before, which is kept as `recent`.
#[inline(always)]
pub(super) fn parse_usual(text: &[u8], recent: &mut Option<([u8; 10], i64)>) -> Option<Moment> {
    let (fixed, rest) = text.split_first_chunk::<19>()?;
    let [b'-' | b'/', b'-' | b'/', b' ' | b'T', b':', b':'] =
        [fixed[4], fixed[7], fixed[10], fixed[13], fixed[16]]
    else {
        return None;
    };
    let pair = |at: usize| {
        let (tens, ones) = (
            fixed[at].wrapping_sub(b'0'),
            fixed[at + 1].wrapping_sub(b'0'),
        );
        (tens < 10 && ones < 10).then(|| u16::from(tens * 10 + ones))
    };
    let spelling = *fixed.first_chunk()?;
    let day = match *recent {
        Some((known, day)) if known == spelling => day,
        _ => {
            let numbers = [pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?];
            recent
                .insert((spelling, day_start(numbers, DateOrder::Ymd)?))
                .1
        }
    };
    let mut rest = Text(rest);
    let mut moment = rest.after_seconds(pair(11)?.into(), pair(14)?.into(), pair(17)?.into())?;
    if !rest.0.is_empty() {
        rest.zone(&mut moment)?;
    }
    rest.0.is_empty().then_some(Moment {
        day: Day::Known(day),
        ..moment
    })
}

fn parse_any(text: &[u8]) -> Option<Moment> {
    let mut text = Text(text);
    text.skip(b" [");
    let mut date = Parts::read(&mut text)?;
    text.take_word("日");
    text.skip(b" Tt,:_-.@");
    text.take_word("at ");
    let mut moment = match text.0.first() {
        Some(b'0'..=b'9') => text.time()?,
        _ => MIDNIGHT,
    };
    text.zone(&mut moment)?;
    if !date.is_complete() {
        date.push(text.digits(4).filter(|&(_, width)| width == 4)?.0, true);
    }
    text.skip(b" ]");
    moment.day = date.day()?;
    text.0.is_empty().then_some(moment)
}

/// Whether `text` is a date, and could not as well be a number, a version or an address.
pub(super) fn is_evident(text: &[u8]) -> bool {
    let has_year = text
        .split(|byte| !byte.is_ascii_digit())
        .any(|digits| digits.len() == 4);
    (has_year || text.contains(&b':')) && parse(text).is_some()
}

/// Whether `text` is a Unix time from 2001 to 2033, or has a time such as `09:30:15` in it.
pub(super) fn holds_stamp(text: &str) -> bool {
    let whole = text.split('.').next().unwrap_or_default();
    let is_unix = [10, 13, 16, 19].contains(&whole.len())
        && whole.starts_with('1')
        && whole.parse::<u64>().is_ok();
    let is_time = |part: &[u8]| part[2] == b':' && part[5] == b':' && time_of_day(part).is_some();
    is_unix || text.as_bytes().windows(8).any(is_time)
}

/// A time with no date, such as `9:30:15.5 PM`.
pub(super) fn time_of_day(text: &[u8]) -> Option<Moment> {
    text.iter().take(3).find(|&&byte| byte == b':')?;
    let mut text = Text(text);
    let mut moment = text.time()?;
    text.zone(&mut moment)?;
    text.0.is_empty().then_some(moment)
}

pub(super) const MIDNIGHT: Moment = Moment {
    day: Day::Known(0),
    seconds: 0,
    fraction: 0.0,
    is_zoned: false,
};

/// The numbers of a date in the order written, and its month if that has a name.
#[derive(Default)]
struct Parts {
    numbers: [u16; 3],
    count: usize,
    /// The position of a number with four digits.
    year: Option<usize>,
    month: Option<u16>,
    has_dots: bool,
}

impl Parts {
    /// Reads the day, the month and the year, unless the year comes after the time.
    fn read(text: &mut Text<'_>) -> Option<Self> {
        let mut date = Self::default();
        while !date.is_complete() {
            match *text.0 {
                // As in `Mon Jan 4 10:44:17 UTC 2027`.
                [b'0'..=b'9', b':', ..] | [b'0'..=b'9', b'0'..=b'9', b':', ..]
                    if date.month.is_some() && date.count == 1 =>
                {
                    return Some(date);
                }
                [b'0'..=b'9', ..] => match text.digits(8)? {
                    (value, width @ (1 | 2 | 4)) => date.push(value, width == 4),
                    // The time may follow with no mark between.
                    (value @ 19_000_000..21_000_000, 8)
                        if date.count == 0 && date.month.is_none() =>
                    {
                        date.push(value / 10_000, true);
                        date.push(value / 100 % 100, false);
                        date.push(value % 100, false);
                        return Some(date);
                    }
                    _ => return None,
                },
                [b'a'..=b'z' | b'A'..=b'Z', ..] => date.add_word(text.word())?,
                _ => {
                    date.has_dots |= text.0.starts_with(b".");
                    (text.take(b"-/., ") || text.take_word("年") || text.take_word("月"))
                        .then_some(())?;
                }
            }
        }
        (!text.0.first().is_some_and(u8::is_ascii_digit)).then_some(date)
    }

    /// Takes the name of the month, and passes over weekdays and fillers.
    fn add_word(&mut self, word: &[u8]) -> Option<()> {
        let is = |name: &[u8]| name.eq_ignore_ascii_case(word);
        let is_short_for =
            |name: &&str| word.len() >= 3 && name.as_bytes().get(..word.len()).is_some_and(is);
        let is_filler = FILLERS.iter().any(|filler| is(filler.as_bytes()));
        match MONTHS.iter().position(is_short_for) {
            Some(month) if self.month.is_none() => self.month = Some(month as u16 + 1),
            None if is_filler || WEEKDAYS.iter().any(is_short_for) => {}
            _ => return None,
        }
        Some(())
    }

    fn is_complete(&self) -> bool {
        self.count + usize::from(self.month.is_some()) == 3
    }

    fn push(&mut self, value: i64, is_year: bool) {
        self.year = self.year.or(is_year.then_some(self.count));
        self.numbers[self.count] = value as u16;
        self.count += 1;
    }

    fn day(&self) -> Option<Day> {
        let [a, b, _] = self.numbers;
        let known = |numbers| day_start(numbers, DateOrder::Ymd).map(Day::Known);
        match (self.month, self.year) {
            (Some(month), Some(0)) => known([a, month, b]),
            (Some(month), _) => known([b, month, a]),
            (None, Some(0)) => known(self.numbers),
            (None, Some(1)) => None,
            (None, _) => [DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd]
                .iter()
                .any(|&order| day_start(self.numbers, order).is_some())
                .then_some(Day::Numbers(self.numbers, self.has_dots)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn instant(text: &str, order: DateOrder) -> Option<f64> {
        let moment = parse(text.as_bytes())?;
        let day = match moment.day {
            Day::Known(start) => start,
            Day::Numbers(numbers, _) => day_start(numbers, order)?,
        };
        Some((day + moment.seconds) as f64 + moment.fraction)
    }

    #[test]
    fn one_instant_in_many_spellings() {
        let expected = "2020-03-04T15:06:07Z"
            .parse::<jiff::Timestamp>()
            .unwrap()
            .as_second() as f64;
        for text in [
            "2020-03-04T15:06:07Z",
            "2020-03-04 15:06:07",
            "2020/03/04 15:06:07.000",
            "2020.3.4 15.06.07",
            "2020-03-04T20:36:07+05:30",
            "2020-03-04 10:06:07 -0500",
            "2020-03-04 16:06:07+01",
            "2020-03-04T16:06:07+01:00[Europe/Paris]",
            "2020-03-04 16:06:07 CET",
            "2020-03-04 15:06:07 +0000 UTC",
            "20200304T150607Z",
            "20200304150607",
            "2020-03-04_15-06-07",
            "04/03/2020 15:06:07",
            "4.3.20 15:06:07",
            "4 Mar 2020 15:06:07",
            "04-MAR-20 03.06.07.000000 PM",
            "March 4th, 2020 at 3:06:07 pm",
            "Wed, 04 Mar 2020 15:06:07 GMT",
            "Wed Mar  4 15:06:07 UTC 2020",
            "Wed Mar 4 15:06:07 +0000 2020",
            "[04/Mar/2020:08:06:07 -0700]",
            "Wed Mar 04 2020 16:06:07 GMT+0100 (Central European Time)",
            "2020年3月4日 15:06:07",
            "2020-Mar-04 3:06:07\u{202F}PM",
        ] {
            assert_eq!(instant(text, DateOrder::Dmy), Some(expected), "{text}");
            assert_eq!(parse(text.as_bytes()), parse_any(text.as_bytes()));
        }
        assert_eq!(
            instant("3/4/2020 3:06:07 PM", DateOrder::Mdy),
            Some(expected)
        );
        assert_eq!(
            instant("20/03/04 15:06:07,25", DateOrder::Ymd),
            Some(expected + 0.25)
        );
        assert_eq!(instant("1970-01-02", DateOrder::Dmy), Some(86_400.0));
        assert_eq!(instant("1/1/1970 12:30 AM", DateOrder::Dmy), Some(1_800.0));
    }

    #[test]
    fn what_is_no_date_is_refused() {
        for text in [
            "",
            "2020",
            "12.5",
            "2020-02-30",
            "2020-13-01",
            "31/31/2020",
            "2020-03-04 25:00",
            "2020-03-04 10:61",
            "2020-03-04 13:00 PM",
            "2020-03-04 10:00 XYZ",
            "Mar 4 10:00:00",
            "yesterday",
            "10:15:00",
            "1583334367",
            "2020-03-04 10:01.5",
        ] {
            assert_eq!(parse(text.as_bytes()), None, "{text}");
        }
    }
}
