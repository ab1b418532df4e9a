//! The times of events: numbers, dates, or times of day.

use super::date::{self, Day, Moment};
use crate::diagnostic::{Error, Result};
use crate::trace::reading::{Place, quoted};
use crate::trace::{DateOrder, Separator, TimeUnit, fields};

/// A time in two parts, so that nanoseconds since 1970 and tiny simulated delays both stay exact.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(super) struct Stamp {
    whole: i64,
    fraction: f64,
}

impl Stamp {
    pub fn since(self, earlier: Self) -> f64 {
        (i128::from(self.whole) - i128::from(earlier.whole)) as f64
            + (self.fraction - earlier.fraction)
    }

    /// Sorts as the stamp does, since the fraction is not negative.
    pub fn key(self) -> (i64, u64) {
        (self.whole, self.fraction.to_bits())
    }

    fn of_number(text: &[u8], separator: Separator) -> Option<Self> {
        let (whole, rest) =
            text.split_at(text.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let whole = str::from_utf8(whole)
            .ok()
            .and_then(|digits| digits.parse().ok());
        match (whole, rest) {
            (Some(whole), []) => {
                return Some(Self {
                    whole,
                    fraction: 0.0,
                });
            }
            (Some(whole), [b'.', digits @ ..]) if digits.iter().all(u8::is_ascii_digit) => {
                return Some(Self {
                    whole,
                    fraction: fields::number(rest, separator).unwrap_or(0.0),
                });
            }
            _ => {}
        }
        let number =
            fields::number(text, separator).filter(|number| number.abs() < i64::MAX as f64)?;
        Some(Self {
            whole: number.floor() as i64,
            fraction: (number - number.floor()).abs(),
        })
    }
}

/// The first time of a log decides which of these all of them are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Spelling {
    Number,
    Date,
    TimeOfDay,
}

/// Stands for the whole part of a stamp that is missing.
const NO_TIME: i64 = i64::MIN;

/// The stamps of all events.
pub(super) struct Clock {
    pub spelling: Option<Spelling>,
    /// The parts of the stamps, by event. Either ends early where the rest have none.
    wholes: Vec<i64>,
    fractions: Vec<f64>,
    added: usize,
    /// Dates such as 03/04/2020, by event. Their stamps lack the day until an order is applied.
    loose: Vec<(u32, [u16; 3])>,
    /// The orders in which all of those are dates.
    orders: Vec<DateOrder>,
    applied: Option<DateOrder>,
    has_dots: bool,
    /// The first date that the orders read differently.
    pub example: Option<(String, Place)>,
    /// Whether there are dates without a zone, and with one.
    zoned: [bool; 2],
    recent_day: Option<([u8; 10], i64)>,
}

impl Clock {
    pub fn new(order: Option<DateOrder>) -> Self {
        Self {
            spelling: None,
            wholes: Vec::new(),
            fractions: Vec::new(),
            added: 0,
            loose: Vec::new(),
            orders: order.map_or(
                vec![DateOrder::Dmy, DateOrder::Mdy, DateOrder::Ymd],
                |order| vec![order],
            ),
            applied: None,
            has_dots: false,
            example: None,
            zoned: [false; 2],
            recent_day: None,
        }
    }

    #[inline]
    pub fn get(&self, event: u32) -> Option<Stamp> {
        let whole = *self
            .wholes
            .get(event as usize)
            .filter(|&&whole| whole != NO_TIME)?;
        let fraction = self.fractions.get(event as usize).copied().unwrap_or(0.0);
        Some(Stamp { whole, fraction })
    }

    /// Adds the time of an event. `day` is empty unless it has a column of its own.
    #[inline]
    pub fn add(
        &mut self,
        event: usize,
        day: &[u8],
        time: &[u8],
        separator: Separator,
        place: Place,
    ) -> Result<()> {
        let usual = if day.is_empty() && self.spelling == Some(Spelling::Date) {
            date::parse_usual(time, &mut self.recent_day)
        } else {
            None
        };
        let stamp = match usual {
            Some(moment) => self.place_in_calendar(event, moment, time, place)?,
            None if day.is_empty() => self.stamp(event, time, separator, place)?,
            None => self.stamp(event, &join(day, time)?, separator, place)?,
        };
        if self.wholes.len() < event {
            self.wholes.resize(event, NO_TIME);
        }
        self.wholes.push(stamp.whole);
        if stamp.fraction > 0.0 {
            self.fractions.resize(event, 0.0);
            self.fractions.push(stamp.fraction);
        }
        self.added += 1;
        Ok(())
    }

    fn stamp(
        &mut self,
        event: usize,
        text: &[u8],
        separator: Separator,
        place: Place,
    ) -> Result<Stamp> {
        let is_first = self.spelling.is_none();
        let spelling = *self.spelling.get_or_insert_with(|| match text {
            _ if date::parse(text).is_some() => Spelling::Date,
            _ if date::time_of_day(text).is_some() => Spelling::TimeOfDay,
            _ => Spelling::Number,
        });
        let unreadable = || {
            let expected = match spelling {
                _ if is_first => "a date or a plain number",
                Spelling::Number => "a plain number, as the first time is",
                Spelling::Date => "a date, as the first time is",
                Spelling::TimeOfDay => "a time of day, as the first time is",
            };
            Error::new(format!("the time {} is not {expected}", quoted(text))).help(
                "correct it, name another column with --time, or say --time none \
                 for the order of the file",
            )
        };
        let moment = match spelling {
            Spelling::Number => return Stamp::of_number(text, separator).ok_or_else(unreadable),
            Spelling::Date => date::parse(text),
            Spelling::TimeOfDay => date::time_of_day(text),
        };
        self.place_in_calendar(event, moment.ok_or_else(unreadable)?, text, place)
    }

    #[inline(always)]
    fn place_in_calendar(
        &mut self,
        event: usize,
        moment: Moment,
        text: &[u8],
        place: Place,
    ) -> Result<Stamp> {
        let Moment {
            day,
            seconds,
            fraction,
            is_zoned,
        } = moment;
        self.zoned[usize::from(is_zoned)] = true;
        let start = match day {
            Day::Known(start) => start,
            Day::Numbers(numbers, has_dots) => {
                self.narrow_orders(numbers, text, place)?;
                self.loose.push((event as u32, numbers));
                self.has_dots |= has_dots;
                0
            }
        };
        Ok(Stamp {
            whole: start + seconds,
            fraction,
        })
    }

    fn narrow_orders(&mut self, numbers: [u16; 3], text: &[u8], place: Place) -> Result<()> {
        let earlier = self.orders[0];
        self.orders
            .retain(|&order| date::day_start(numbers, order).is_some());
        if self.orders.is_empty() {
            return Err(Error::new(format!(
                "{} is no date in the order {earlier}",
                quoted(text)
            ))
            .help("all dates must have one order: that of the rows above, or of --date-order"));
        }
        if self.example.is_none() && self.orders.len() > 1 && numbers[0] != numbers[1] {
            self.example = Some((quoted(text), place));
        }
        Ok(())
    }

    /// The orders in which the dates can be read. None if no date needs one.
    pub fn possible_orders(&self) -> Vec<DateOrder> {
        match self.orders[..] {
            _ if self.loose.is_empty() => Vec::new(),
            // Those who write dots put the day first.
            [DateOrder::Dmy, ..] if self.has_dots => vec![DateOrder::Dmy],
            _ => self.orders.clone(),
        }
    }

    /// Reads the dates in one of the possible orders.
    pub fn apply(&mut self, order: DateOrder) {
        let start = |numbers, order: Option<DateOrder>| {
            order
                .and_then(|order| date::day_start(numbers, order))
                .unwrap_or(0)
        };
        for &(event, numbers) in &self.loose {
            self.wholes[event as usize] +=
                start(numbers, Some(order)) - start(numbers, self.applied);
        }
        self.applied = Some(order);
    }

    /// Whether all of so many events have a time, or none has.
    pub fn is_complete(&self, events: usize) -> bool {
        self.wholes.is_empty() || self.added == events
    }

    pub fn mixes_zones(&self) -> bool {
        self.zoned == [true; 2]
    }

    /// How many of the stamps' units make a second, and their name, if all are Unix times from
    /// 2001 to 2096.
    pub fn unix_unit(&self) -> Option<(f64, &'static str)> {
        let units = [
            (1.0, "seconds"),
            (1e3, "milliseconds"),
            (1e6, "microseconds"),
            (1e9, "nanoseconds"),
        ];
        units.into_iter().find(|&(per_second, _)| {
            let years = 1e9 * per_second..4e9 * per_second;
            self.wholes
                .iter()
                .all(|&whole| years.contains(&(whole as f64)))
        })
    }

    /// How many units of the stamps make one unit of the model, and that in words.
    pub fn scale(&self, unit: TimeUnit) -> (f64, String) {
        if self.spelling != Some(Spelling::Number) {
            return (unit.seconds(), format!("time is in {unit}"));
        }
        match self.unix_unit() {
            Some((per_second, tick)) => (
                per_second * unit.seconds(),
                format!("the stamps count {tick} since 1970; time is in {unit}"),
            ),
            None => (
                1.0,
                "the stamps are plain numbers, and time keeps their unit".to_owned(),
            ),
        }
    }
}

/// One text for a day and a time of day from two columns.
fn join(day: &[u8], time: &[u8]) -> Result<Vec<u8>> {
    // A spreadsheet makes 930 of 0930, and 15 of 0015.
    if time.iter().all(u8::is_ascii_digit) && !matches!(time.len(), 4 | 6) {
        return Err(Error::new(format!("{} is not a time of day", quoted(time)))
            .help("write it as 0930 or 09:30, or name the column of times with --time"));
    }
    Ok([day, b" ", time].concat())
}
