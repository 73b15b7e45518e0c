//! What a column holds, and what it is read as.

use super::durations::{NANOS_A_SECOND, parse_duration};
use super::numbers::{DecimalMark, NumberFormat, is_missing};
use super::text::excerpt;
use super::times::{DayOrder, Time};
use crate::error::{Error, Result};

/// A column's type, as far as it matters which.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    /// Of 32 bits or fewer, so it holds 0.1 as another number than a typed 0.1 is.
    NarrowFloat,
    /// Any other float, a decimal, or a list of one number.
    Number,
    Duration,
    /// A date or a timestamp.
    Time,
    Text,
    /// In a text file or on a path, where only the values can tell.
    Untyped,
    Other,
}

/// What a column's values are taken for. Each becomes a float, and a missing one NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// A typed duration is its seconds.
    Number,
    /// Seconds, also from text such as `14 days`.
    Duration,
    /// Microseconds since 1970. A time with no zone is taken for UTC.
    Instant(DayOrder),
    /// Microseconds from 1970 to what a clock in the value's own zone showed.
    WallClock(DayOrder),
}

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer | Self::NarrowFloat | Self::Number)
    }
}

impl Meaning {
    pub fn is_time(self) -> bool {
        matches!(self, Self::Instant(_) | Self::WallClock(_))
    }
}

/// The user's own spellings of missing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Missing {
    texts: Vec<String>,
    numbers: Vec<f64>,
}

impl Missing {
    pub fn new(spellings: &[String]) -> Self {
        let mut numbers = Vec::new();
        for text in spellings {
            let mut formats = [DecimalMark::Point, DecimalMark::Comma].into_iter().map(NumberFormat::Settled);
            if let Some(number) = formats.find_map(|format| format.parse_plain(text.trim().as_bytes())) {
                numbers.push(number);
                // As a column of 32-bit floats holds it.
                numbers.extend(Some(f64::from(number as f32)).filter(|narrow| narrow.is_normal()));
            }
        }
        numbers.dedup();
        Self { texts: spellings.iter().map(|text| text.trim().into()).collect(), numbers }
    }

    pub fn numbers(&self) -> &[f64] {
        &self.numbers
    }

    /// Whether the cell is one of these or of the usual spellings.
    pub fn has(&self, cell: &[u8]) -> bool {
        is_missing(cell)
            || self.texts.iter().any(|text| text.as_bytes().eq_ignore_ascii_case(cell.trim_ascii()))
    }
}

/// How one column's text becomes floats.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    pub meaning: Meaning,
    pub format: NumberFormat,
    pub missing: &'a Missing,
}

impl Reading<'_> {
    pub fn parse(&self, cell: &[u8]) -> Result<f64> {
        if self.meaning == Meaning::Number
            && let Some(number) = self.format.parse_plain(cell.trim_ascii())
        {
            return Ok(number);
        }
        match self.meaning {
            _ if self.missing.has(cell) => Ok(f64::NAN),
            Meaning::Number => self.format.parse(cell),
            _ if cell.trim_ascii() == b"NaT" => Ok(f64::NAN),
            Meaning::Instant(order) => Time::parse(cell, order).map(Time::instant_micros),
            Meaning::WallClock(order) => Time::parse(cell, order).map(Time::wall_clock_micros),
            Meaning::Duration => match parse_duration(cell) {
                Some(nanos) => Ok(nanos as f64 / NANOS_A_SECOND as f64),
                None => Err(Error::new(format!("{:?} is not a duration", excerpt(cell)))
                    .hint("Write one as 14 days or 36 hours.")),
            },
        }
    }
}
