//! Typed values that fit in 64 bits and are not plain integers: as text, and on the clock.

use arrow_array::timezone::Tz;
use arrow_schema::{DataType, TimeUnit};
use chrono::{DateTime, NaiveTime, Offset as _, TimeZone as _};
use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};

use super::durations::{NANOS_A_SECOND, duration_text};
use super::keys::Key;
use super::time_keys::word_of_micros;
use super::times::{MICROS_A_DAY, Time, date_of_day, micros_as_float};

/// What 64 bits stand for. Each count comes with the number of its ticks in a second.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Primitive {
    Float32,
    Float64,
    Days,
    /// A date, in milliseconds.
    DayMillis,
    Timestamp {
        ticks: i64,
        is_zoned: bool,
    },
    TimeOfDay {
        ticks: i64,
    },
    Duration {
        ticks: i64,
    },
}

pub(crate) fn ticks_a_second(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::Second => 1,
        TimeUnit::Millisecond => 1000,
        TimeUnit::Microsecond => 1_000_000,
        TimeUnit::Nanosecond => 1_000_000_000,
    }
}

/// A whole float is the integer that it equals, since pandas makes floats of ids once one is missing.
/// NaN is how it writes that one.
pub fn float_text(value: f64) -> Option<String> {
    match value {
        _ if value.is_nan() => None,
        _ if value.fract() == 0.0 => Some(format!("{:.0}", value + 0.0)),
        _ => Some(value.to_string()),
    }
}

impl Primitive {
    pub fn of(data_type: &DataType) -> Option<Self> {
        Some(match data_type {
            DataType::Float32 => Self::Float32,
            DataType::Float64 => Self::Float64,
            DataType::Date32 => Self::Days,
            DataType::Date64 => Self::DayMillis,
            DataType::Timestamp(unit, zone) => {
                Self::Timestamp { ticks: ticks_a_second(unit), is_zoned: zone.is_some() }
            }
            DataType::Time32(unit) | DataType::Time64(unit) => {
                Self::TimeOfDay { ticks: ticks_a_second(unit) }
            }
            DataType::Duration(unit) => Self::Duration { ticks: ticks_a_second(unit) },
            _ => return None,
        })
    }

    /// The key of its [`Self::text`], where that needs no text to be made.
    #[inline(always)]
    pub fn key(self, bits: i64) -> Option<Key> {
        let whole = |value: f64| Key::integer(Some(value as i64).filter(|&whole| whole as f64 == value)?);
        let (micros, is_zoned) = match self {
            Self::Float32 => return whole(f32::from_bits(bits as u32).into()),
            Self::Float64 => return whole(f64::from_bits(bits as u64)),
            Self::Timestamp { ticks: 1_000_000_000, is_zoned } => {
                ((bits % 1000 == 0).then_some(bits / 1000)?, is_zoned)
            }
            _ => self.tick().and_then(|(micros, is_zoned)| Some((bits.checked_mul(micros)?, is_zoned)))?,
        };
        word_of_micros(micros, is_zoned).map(Key)
    }

    /// For a time whose tick is whole microseconds: how many, and whether it has a zone.
    #[inline(always)]
    pub(super) fn tick(self) -> Option<(i64, bool)> {
        match self {
            Self::Days => Some((MICROS_A_DAY, false)),
            Self::Timestamp { ticks: ticks @ ..=1_000_000, is_zoned } => Some((1_000_000 / ticks, is_zoned)),
            _ => None,
        }
    }

    /// `None` for NaN. A time that no calendar reaches is written as its count.
    pub fn text(self, bits: i64) -> Option<String> {
        let seconds_and_nanos =
            |ticks: i64| (bits.div_euclid(ticks), (bits.rem_euclid(ticks) * (1_000_000_000 / ticks)) as u32);
        let text = match self {
            Self::Float32 => {
                let value = f32::from_bits(bits as u32);
                // Its own shortest digits, not those of the wider float that it equals.
                return if value.fract().abs() > 0.0 {
                    Some(value.to_string())
                } else {
                    float_text(value.into())
                };
            }
            Self::Float64 => return float_text(f64::from_bits(bits as u64)),
            Self::Days => date_of_day(bits).map(|date| date.to_string()),
            Self::DayMillis => date_of_day(bits.div_euclid(MICROS_A_DAY / 1000)).map(|date| date.to_string()),
            Self::Timestamp { ticks, is_zoned } => {
                let (seconds, nanos) = seconds_and_nanos(ticks);
                let time = DateTime::from_timestamp(seconds, nanos);
                time.map(|time| Time { wall_clock: time.naive_utc(), offset: is_zoned.then_some(0) }.text())
            }
            Self::TimeOfDay { ticks } => {
                let (seconds, nanos) = seconds_and_nanos(ticks);
                let time = u32::try_from(seconds)
                    .ok()
                    .and_then(|seconds| NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos));
                time.map(|time| time.to_string())
            }
            Self::Duration { ticks } => {
                Some(duration_text(i128::from(bits) * (NANOS_A_SECOND / i128::from(ticks))))
            }
        };
        Some(text.unwrap_or_else(|| bits.to_string()))
    }
}

/// Turns a date's or timestamp's count into microseconds since 1970.
#[derive(Clone)]
pub(crate) struct Clock {
    /// Microseconds in a tick; 0 for nanoseconds.
    micros: i64,
    /// The zone whose wall clock is wanted.
    zone: Option<TimeZone>,
    /// The quarter of an hour last looked up in the zone, and its offset in microseconds.
    known_offset: (i64, i64),
}

/// Arrow gives a zone by its name, or as an offset such as `+05:30`.
fn time_zone(name: &str) -> Option<TimeZone> {
    match name.parse::<Tz>() {
        Ok(fixed) if name.starts_with(['+', '-']) => {
            let seconds = fixed.offset_from_utc_datetime(&Default::default()).fix().local_minus_utc();
            Offset::from_seconds(seconds).ok().map(TimeZone::fixed)
        }
        _ => TimeZone::get(name).ok(),
    }
}

impl Clock {
    /// `None` for another type, and for a zone that nobody knows.
    pub fn of(data_type: &DataType, is_wall_clock: bool) -> Option<Self> {
        let (micros, zone) = match data_type {
            DataType::Date32 => (MICROS_A_DAY, None),
            DataType::Date64 => (1000, None),
            DataType::Timestamp(unit, Some(zone))
                if is_wall_clock && !matches!(&**zone, "UTC" | "+00:00") =>
            {
                (1_000_000 / ticks_a_second(unit), Some(time_zone(zone)?))
            }
            DataType::Timestamp(unit, _) => (1_000_000 / ticks_a_second(unit), None),
            _ => return None,
        };
        Some(Self { micros, zone, known_offset: (i64::MIN, 0) })
    }

    /// Whether a later count never gives an earlier time, as it does when clocks are put back.
    pub fn is_steady(&self) -> bool {
        self.zone.is_none()
    }

    #[inline(always)]
    pub fn micros(&mut self, count: i64) -> f64 {
        let mut micros =
            if self.micros == 0 { count.div_euclid(1000) } else { count.saturating_mul(self.micros) };
        if let Some(zone) = &self.zone {
            // Clocks change only on the quarter of an hour.
            let quarter = micros.div_euclid(900_000_000);
            if quarter != self.known_offset.0 {
                let instant = Timestamp::from_microsecond(micros).unwrap_or(Timestamp::MAX);
                self.known_offset = (quarter, 1_000_000 * i64::from(zone.to_offset(instant).seconds()));
            }
            micros = micros.saturating_add(self.known_offset.1);
        }
        micros_as_float(micros)
    }
}
