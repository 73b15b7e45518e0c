//! The column functions. Each gives a number for each row, and a way to write that number as a key.
//! A new one is a line of [`FUNCTIONS`].

use chrono::{Datelike, NaiveDate, Weekday};
use regscore_core::kernels::all_same;
use regscore_core::losses::elementary;
use regscore_core::wording::WEEKDAYS;
use regscore_io::values::{
    DayOrder, MICROS_A_DAY, Time, date_of_day, duration_text, float_text, parse_duration,
};

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    /// Whether its column holds dates rather than numbers.
    pub takes_dates: bool,
    /// NaN gives NaN. Any other value that gives no finite number is outside its domain.
    apply: fn(&[f64], &mut [f64]),
    /// Whether a larger value never gives a smaller one.
    pub never_falls: bool,
    pub naming: Naming,
}

/// How a number that was worked out is written, and read back from a condition.
#[derive(Clone, Debug)]
pub(crate) enum Naming {
    Number,
    /// Of seconds.
    Duration,
    /// Of a range's place among those that these edges make.
    Ranges(Vec<f64>),
    Calendar {
        example: &'static str,
        write: fn(i64) -> Option<String>,
        read: fn(&str) -> Option<i64>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Derivation {
    Call(&'static Function),
    Bins(Vec<f64>),
    /// The first less the second, over this unit.
    Difference {
        unit: f64,
    },
}

const fn of_numbers(name: &'static str, apply: fn(&[f64], &mut [f64])) -> Function {
    Function { name, takes_dates: false, apply, never_falls: true, naming: Naming::Number }
}

const fn of_dates(
    name: &'static str,
    apply: fn(&[f64], &mut [f64]),
    never_falls: bool,
    naming: Naming,
) -> Function {
    Function { name, takes_dates: true, apply, never_falls, naming }
}

#[rustfmt::skip]
pub(super) static FUNCTIONS: [Function; 12] = [
    of_numbers("exp", elementary::exp),
    of_numbers("expm1", elementary::expm1),
    of_numbers("exp10", |values, out| out.iter_mut().zip(values).for_each(|(slot, &value)| *slot = 10f64.powf(value))),
    of_numbers("log", elementary::ln),
    of_numbers("log1p", elementary::ln_1p),
    of_dates("year", |times, out| by_date(times, out, |date| date.year().into()), true, Naming::Number),
    of_dates("quarter", |times, out| by_date(times, out, |date| months(date).div_euclid(3)), true, QUARTERS),
    of_dates("month", |times, out| by_date(times, out, months), true, MONTHS),
    of_dates("week", |times, out| by_date(times, out, |date| days(date) - weekday(date)), true, WEEKS),
    of_dates("day", |times, out| by_date(times, out, days), true, DAYS),
    of_dates("weekday", |times, out| by_date(times, out, weekday), false, DAYS_OF_THE_WEEK),
    of_dates("hour", hours, false, Naming::Number),
];

const QUARTERS: Naming = Naming::Calendar {
    example: "2024-Q1",
    write: |quarters| Some(format!("{:04}-Q{}", quarters.div_euclid(4), quarters.rem_euclid(4) + 1)),
    read: |text| year_and(text, "-Q", 4).map(|(year, quarter)| 4 * year + quarter - 1),
};
const MONTHS: Naming = Naming::Calendar {
    example: "2024-02",
    write: |months| Some(format!("{:04}-{:02}", months.div_euclid(12), months.rem_euclid(12) + 1)),
    read: |text| year_and(text, "-", 12).map(|(year, month)| 12 * year + month - 1),
};
/// Each by the day that is its Monday.
const WEEKS: Naming = Naming::Calendar {
    example: "2024-W09",
    write: |monday| date_of_day(monday).map(|date| date.format("%G-W%V").to_string()),
    read: |text| {
        year_and(text, "-W", 53)
            .and_then(|(year, week)| NaiveDate::from_isoywd_opt(year as i32, week as u32, Weekday::Mon))
            .map(days)
    },
};
const DAYS: Naming = Naming::Calendar {
    example: "2024-02-29",
    write: |day| date_of_day(day).map(|date| date.to_string()),
    read: |text| {
        Time::parse(text.as_bytes(), DayOrder::Unsettled).ok().map(|time| days(time.wall_clock.date()))
    },
};
const DAYS_OF_THE_WEEK: Naming = Naming::Calendar {
    example: "Mon",
    write: |day| WEEKDAYS.get(day as usize).map(|name| name.to_string()),
    read: |text| text.parse::<Weekday>().ok().map(|day| day.num_days_from_monday().into()),
};

fn year_and(text: &str, between: &str, most: i64) -> Option<(i64, i64)> {
    let text = text.to_uppercase();
    let (year, part) = text.split_once(between)?;
    let (year, part) = (year.parse::<u16>().ok()?, part.parse().ok()?);
    (1..=most).contains(&part).then_some((year.into(), part))
}

fn months(date: NaiveDate) -> i64 {
    12 * i64::from(date.year()) + i64::from(date.month0())
}

fn days(date: NaiveDate) -> i64 {
    // The default date is 1970-01-01.
    (date - NaiveDate::default()).num_days()
}

fn weekday(date: NaiveDate) -> i64 {
    date.weekday().num_days_from_monday().into()
}

/// A table spans few days and has many rows for each, so each day is worked out once.
#[inline(always)]
fn by_date(times: &[f64], out: &mut [f64], of_date: impl Fn(NaiveDate) -> i64) {
    let of_time = |micros: f64| {
        date_of_day((micros as i64).div_euclid(MICROS_A_DAY)).map_or(f64::NAN, |date| of_date(date) as f64)
    };
    if let [first, ..] = times
        && all_same(times)
    {
        return out.fill(if first.is_nan() { f64::NAN } else { of_time(*first) });
    }
    let mut known = [(i64::MIN, 0.0); 512];
    for (slot, &micros) in out.iter_mut().zip(times) {
        let day = (micros as i64).div_euclid(MICROS_A_DAY);
        let entry = &mut known[day as usize % 512];
        if entry.0 != day {
            *entry = (day, of_time(micros));
        }
        *slot = if micros.is_nan() { f64::NAN } else { entry.1 };
    }
}

fn hours(times: &[f64], out: &mut [f64]) {
    for (slot, &micros) in out.iter_mut().zip(times) {
        *slot = if micros.is_nan() {
            f64::NAN
        } else {
            ((micros as i64).rem_euclid(MICROS_A_DAY) / 3_600_000_000) as f64
        };
    }
}

impl Derivation {
    pub fn apply(&self, arguments: &[&[f64]], out: &mut [f64]) {
        match self {
            Self::Call(function) => (function.apply)(arguments[0], out),
            Self::Difference { unit } => {
                for ((slot, a), b) in out.iter_mut().zip(arguments[0]).zip(arguments[1]) {
                    *slot = (a - b) / unit;
                }
            }
            Self::Bins(edges) => {
                out.iter_mut()
                    .zip(arguments[0])
                    .for_each(|(slot, value)| *slot = if value.is_nan() { f64::NAN } else { 0.0 });
                for edge in edges {
                    out.iter_mut()
                        .zip(arguments[0])
                        .for_each(|(slot, value)| *slot += f64::from(value >= edge));
                }
            }
        }
    }

    pub fn never_falls(&self) -> bool {
        match self {
            Self::Call(function) => function.never_falls,
            Self::Bins(_) => true,
            Self::Difference { .. } => false,
        }
    }
}

impl Naming {
    /// `None` for NaN.
    pub fn write(&self, value: f64) -> Option<String> {
        let edge = |edge: &f64| float_text(*edge).unwrap_or_default();
        match self {
            _ if value.is_nan() => None,
            Self::Number => float_text(value),
            // To the microsecond, as times are kept.
            Self::Duration => Some(duration_text((value * 1e6).round() as i128 * 1000)),
            Self::Calendar { write, .. } => write(value as i64),
            Self::Ranges(edges) => Some(match edges.split_at(value as usize) {
                ([.., from], [to, ..]) => format!("{} to {}", edge(from), edge(to)),
                ([.., from], []) => format!("from {}", edge(from)),
                ([], to) => format!("under {}", edge(&to[0])),
            }),
        }
    }

    pub fn read(&self, text: &str) -> Option<f64> {
        match self {
            Self::Number => text.parse().ok().filter(|number: &f64| !number.is_nan()),
            Self::Duration => parse_duration(text.as_bytes()).map(|nanos| nanos as f64 / 1e9),
            Self::Calendar { read, .. } => read(text).map(|value| value as f64),
            Self::Ranges(edges) => (0..=edges.len())
                .map(|place| place as f64)
                .find(|&place| self.write(place).as_deref() == Some(text)),
        }
    }

    pub fn example(&self) -> String {
        match self {
            Self::Number => "20 or 0.5".into(),
            Self::Duration => "14 days or 36 hours".into(),
            Self::Calendar { example, .. } => example.to_string(),
            Self::Ranges(_) => self.write(0.0).unwrap_or_default(),
        }
    }
}

impl PartialEq for Derivation {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Call(a), Self::Call(b)) => a.name == b.name,
            (Self::Bins(a), Self::Bins(b)) => a == b,
            (Self::Difference { unit: a }, Self::Difference { unit: b }) => a == b,
            _ => false,
        }
    }
}

impl PartialEq for Naming {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Ranges(a), Self::Ranges(b)) => a == b,
            _ => self.example() == other.example(),
        }
    }
}
