//! Dates and times in text.

use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta};

use super::text::excerpt;
use crate::error::{Error, Result};

pub const MICROS_A_DAY: i64 = 86_400_000_000;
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

/// Which comes first in a date such as `03/04/2024`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DayOrder {
    /// Only a date that reads one way is taken.
    #[default]
    Unsettled,
    DayFirst,
    MonthFirst,
}

/// A date or a time of day on one, as it was written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    pub wall_clock: NaiveDateTime,
    /// Seconds east of UTC, if it says.
    pub offset: Option<i32>,
}

/// The date so many days after 1970-01-01.
pub fn date_of_day(day: i64) -> Option<NaiveDate> {
    Some(DateTime::from_timestamp(day.checked_mul(86_400)?, 0)?.date_naive())
}

/// Microseconds since 1970 as a float. Past the year 2255 not all of them fit, and rounding up could
/// cross into the next day.
#[inline]
pub(super) fn micros_as_float(micros: i64) -> f64 {
    let nearest = micros as f64;
    if nearest as i64 > micros { nearest.next_down() } else { nearest }
}

impl DayOrder {
    /// The order that this date has to be in. `None` if it is no such date, or reads both ways.
    pub fn shown_by(text: &[u8]) -> Option<Self> {
        match [Self::DayFirst, Self::MonthFirst].map(|order| Time::read(text, order)) {
            [Some(_), None] => Some(Self::DayFirst),
            [None, Some(_)] => Some(Self::MonthFirst),
            _ => None,
        }
    }

    /// Whether the text is a date that needs an order to be read, or that shows one.
    pub fn matters_to(text: &[u8]) -> bool {
        let starts_with_two_numbers = Cursor(text.trim_ascii()).day_and_month().is_some();
        starts_with_two_numbers && Time::looks_like(text)
    }
}

impl Time {
    pub fn parse(text: &[u8], order: DayOrder) -> Result<Self> {
        let (first, other) = match order {
            DayOrder::MonthFirst => (DayOrder::MonthFirst, DayOrder::DayFirst),
            _ => (DayOrder::DayFirst, DayOrder::MonthFirst),
        };
        let time = Self::read(text, first);
        if let Some(time) = time
            && (order != DayOrder::Unsettled
                || text.get(..4).is_some_and(|year| year.iter().all(u8::is_ascii_digit)))
        {
            return Ok(time);
        }
        let cause = match (time, Self::read(text, other), order) {
            (Some(one), Some(two), _) if one != two => {
                format!(
                    "may be {} or {}, and no other date settles which",
                    one.wall_clock.date(),
                    two.wall_clock.date()
                )
            }
            (Some(time), ..) | (_, Some(time), DayOrder::Unsettled) => return Ok(time),
            (None, Some(_), DayOrder::DayFirst) => {
                "has its month first, and others in this column their day".into()
            }
            (None, Some(_), DayOrder::MonthFirst) => {
                "has its day first, and others in this column their month".into()
            }
            (None, None, _) => "is not a date that reads one way only".into(),
        };
        Err(Error::new(format!("{:?} {cause}", excerpt(text.trim_ascii())))
            .hint("Write dates as 2024-02-29, and times as 2024-02-29 13:30:00."))
    }

    pub fn looks_like(text: &[u8]) -> bool {
        [DayOrder::DayFirst, DayOrder::MonthFirst].into_iter().any(|order| Self::read(text, order).is_some())
    }

    /// Microseconds from 1970 to what its clock showed.
    pub fn wall_clock_micros(self) -> f64 {
        micros_as_float(self.wall_clock.and_utc().timestamp_micros())
    }

    /// Microseconds since 1970. With no offset it is taken for UTC.
    pub fn instant_micros(self) -> f64 {
        micros_as_float(self.in_utc().and_utc().timestamp_micros())
    }

    fn in_utc(self) -> NaiveDateTime {
        self.wall_clock - TimeDelta::seconds(self.offset.unwrap_or(0).into())
    }

    /// As a key: with a zone it is in UTC, and without one, midnight is its date.
    pub fn text(self) -> String {
        match self.offset {
            Some(_) => format!("{}+00:00", self.in_utc()),
            None if self.wall_clock.time() == NaiveTime::MIN => self.wall_clock.date().to_string(),
            None => self.wall_clock.to_string(),
        }
    }

    pub(super) fn read(text: &[u8], order: DayOrder) -> Option<Self> {
        let mut cursor = Cursor(text.trim_ascii());
        let date = cursor.date(order)?;
        if cursor.0.is_empty() {
            return Some(Self { wall_clock: date.into(), offset: None });
        }
        cursor.symbol(b"T ,:")?;
        cursor.spaces();
        let wall_clock = date.and_time(cursor.time_of_day()?);
        cursor.spaces();
        let offset = if cursor.0.is_empty() { None } else { Some(cursor.offset()?) };
        cursor.0.is_empty().then_some(Self { wall_clock, offset })
    }
}

/// The text that is still to be read. A method that gives `None` may have read some.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    fn run(&mut self, belongs: fn(&u8) -> bool) -> &'a [u8] {
        let run;
        (run, self.0) = self.0.split_at(self.0.iter().take_while(|byte| belongs(byte)).count());
        run
    }

    /// A run of so many digits.
    pub fn number(&mut self, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
        let run = self.run(u8::is_ascii_digit);
        digits
            .contains(&run.len())
            .then(|| run.iter().fold(0, |number, digit| 10 * number + u32::from(digit - b'0')))
    }

    /// Reads nothing unless it is one of these.
    pub fn symbol(&mut self, any_of: &[u8]) -> Option<u8> {
        let (&first, rest) = self.0.split_first().filter(|(first, _)| any_of.contains(first))?;
        self.0 = rest;
        Some(first)
    }

    pub fn spaces(&mut self) {
        self.run(|byte| *byte == b' ');
    }

    pub fn word(&mut self) -> &'a [u8] {
        self.run(u8::is_ascii_alphabetic)
    }

    /// The nanoseconds after a point, if there is one.
    pub fn fraction(&mut self) -> Option<u32> {
        if self.symbol(b".,").is_none() {
            return Some(0);
        }
        let before = self.0.len();
        let digits = self.number(1..=9)?;
        Some(digits * 10u32.pow(9 - (before - self.0.len()) as u32))
    }

    fn date(&mut self, order: DayOrder) -> Option<NaiveDate> {
        let start = *self;
        let (year, month, day) = match self.run(u8::is_ascii_digit).len() {
            4 => {
                *self = start;
                let (year, between) = (self.number(4..=4)?, self.symbol(b"-/.")?);
                let month = self.number(1..=2)?;
                let is_whole_month = self.0.is_empty() && between == b'-';
                (
                    year,
                    month,
                    if is_whole_month {
                        1
                    } else {
                        self.symbol(&[between]).and_then(|_| self.number(1..=2))?
                    },
                )
            }
            8 => {
                *self = start;
                let digits = self.number(8..=8)?;
                (digits / 10_000, digits / 100 % 100, digits % 100)
            }
            0 => {
                let month = self.month_name()?;
                let day = self.after_gap(1..=2)?;
                (self.after_gap(4..=4)?, month, day)
            }
            _ => {
                *self = start;
                self.date_with_year_last(order)?
            }
        };
        NaiveDate::from_ymd_opt(year as i32, month, day)
    }

    fn date_with_year_last(&mut self, order: DayOrder) -> Option<(u32, u32, u32)> {
        let start = *self;
        if let Some((first, second)) = self.day_and_month() {
            let year = self.number(4..=4)?;
            return Some(if order == DayOrder::MonthFirst {
                (year, first, second)
            } else {
                (year, second, first)
            });
        }
        *self = start;
        let day = self.number(1..=2)?;
        self.gap();
        let month = self.month_name()?;
        Some((self.after_gap(4..=4)?, month, day))
    }

    /// Two short numbers in either order, each with the same symbol after it.
    fn day_and_month(&mut self) -> Option<(u32, u32)> {
        let (first, between, second) = (self.number(1..=2)?, self.symbol(b"-/.")?, self.number(1..=2)?);
        self.symbol(&[between]).map(|_| (first, second))
    }

    fn gap(&mut self) {
        self.run(|byte| b" ,.-/".contains(byte));
    }

    fn after_gap(&mut self, digits: std::ops::RangeInclusive<usize>) -> Option<u32> {
        self.gap();
        self.number(digits)
    }

    /// In English, whole or cut to three letters or more.
    fn month_name(&mut self) -> Option<u32> {
        let word = self.word();
        let starts = |name: &&str| {
            word.len() >= 3
                && name.as_bytes().get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        Some(MONTHS.iter().position(starts)? as u32 + 1)
    }

    pub fn time_of_day(&mut self) -> Option<NaiveTime> {
        let (mut hour, _, minute) = (self.number(1..=2)?, self.symbol(b":")?, self.number(2..=2)?);
        let (second, nanos) =
            if self.symbol(b":").is_some() { (self.number(2..=2)?, self.fraction()?) } else { (0, 0) };
        let mut ahead = *self;
        ahead.spaces();
        if let [half @ (b'A' | b'P' | b'a' | b'p'), b'M' | b'm'] = ahead.word()
            && (1..=12).contains(&hour)
        {
            hour = hour % 12 + if half.eq_ignore_ascii_case(&b'P') { 12 } else { 0 };
            *self = ahead;
        }
        NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
    }

    fn offset(&mut self) -> Option<i32> {
        let Some(sign) = self.symbol(b"+-") else {
            return matches!(self.word(), b"Z" | b"z" | b"UTC" | b"GMT").then_some(0);
        };
        let before = self.0.len();
        let digits = self.number(2..=4)?;
        let (hours, minutes) = match before - self.0.len() {
            4 => (digits / 100, digits % 100),
            2 if self.symbol(b":").is_some() => (digits, self.number(2..=2)?),
            2 => (digits, 0),
            _ => return None,
        };
        let seconds = (hours < 24 && minutes < 60).then_some(3600 * hours as i32 + 60 * minutes as i32)?;
        Some(if sign == b'-' { -seconds } else { seconds })
    }
}
