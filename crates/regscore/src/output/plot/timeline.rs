//! The error over time, where a column of the segments holds dates.

use std::collections::BTreeMap;

use regscore_core::report::SetResult;
use regscore_core::{Accumulator, Moments, Report};
use regscore_io::values::{DayOrder, MICROS_A_DAY, Time};

/// Fewer read better as a table.
const FEWEST_DATES: usize = 5;
const DAYS_A_YEAR: f64 = 365.25;

pub struct Timeline<'a> {
    pub column: &'a str,
    /// The time from the first date to the last is cut into this many.
    pub steps: usize,
    /// For each result, the steps in which it has rows.
    pub lines: Vec<Vec<TimePoint<'a>>>,
}

pub struct TimePoint<'a> {
    pub step: usize,
    /// Of its dates.
    pub first: &'a str,
    pub last: &'a str,
    pub rows: u64,
    pub mae: f64,
}

impl<'a> Timeline<'a> {
    pub fn new(report: &'a Report, results: &[&'a SetResult], most_steps: usize) -> Option<Self> {
        let by = report.settings.by.iter().enumerate();
        let dated =
            |place| results.iter().map(|result| dated_segments(result, place)).collect::<Option<Vec<_>>>();
        let (column, all) = by.filter_map(|(place, column)| Some((column, dated(place)?))).next()?;
        let mut days: Vec<_> = all.iter().flatten().map(|(day, ..)| *day).collect();
        days.sort_by(f64::total_cmp);
        days.dedup();
        if days.len() < FEWEST_DATES {
            return None;
        }
        // Months differ in length, so a step is their mean.
        let mut gaps: Vec<_> = days.windows(2).map(|pair| pair[1] - pair[0]).collect();
        gaps.sort_by(f64::total_cmp);
        let (start, length) = (days[0], days[days.len() - 1] - days[0]);
        let periods = (length / gaps[gaps.len() / 2]).round().clamp(1.0, 1e15);
        let periods_a_step = ((periods + 1.0) / most_steps as f64).ceil();
        let step_of = |day: f64| (((day - start) / length * periods).round() / periods_a_step) as usize;
        let line = |segments: Vec<(f64, &'a str, &Moments)>| {
            let mut steps = BTreeMap::<_, (&str, &str, Moments)>::new();
            for (day, date, moments) in segments {
                let (_, last, pooled) = steps.entry(step_of(day)).or_insert((date, date, Moments::default()));
                *last = date;
                pooled.merge(moments);
            }
            let point = |(step, (first, last, pooled)): (_, (_, _, Moments))| {
                Some(TimePoint { step, first, last, rows: pooled.rows(), mae: pooled.mae().ok()? })
            };
            steps.into_iter().filter_map(point).collect()
        };
        Some(Self { column, steps: step_of(start + length) + 1, lines: all.into_iter().map(line).collect() })
    }
}

/// In order of time, without those that have no date. `None` if any key there is something else.
fn dated_segments(result: &SetResult, place: usize) -> Option<Vec<(f64, &str, &Moments)>> {
    let mut dated = Vec::new();
    for segment in &result.segments {
        if let Some(date) = segment.key()[place].as_deref() {
            dated.push((day_of(date)?, date, segment.moments()));
        }
    }
    dated.sort_by(|a, b| a.0.total_cmp(&b.0));
    Some(dated)
}

/// About how many days after 1970 a date, a month, a quarter or a week begins.
fn day_of(key: &str) -> Option<f64> {
    let year: u16 = key.get(..4)?.parse().ok()?;
    let within = &key[4..];
    let periods = [("-Q", 4.0), ("Q", 4.0), ("-W", DAYS_A_YEAR / 7.0), ("-", 12.0)];
    let share = |&(mark, count): &(&str, f64)| {
        Some((f64::from(within.strip_prefix(mark)?.parse::<u8>().ok()?) - 1.0) / count)
    };
    match periods.iter().find_map(share).filter(|share| (0.0..1.0).contains(share)) {
        Some(share) => Some((f64::from(year) - 1970.0 + share) * DAYS_A_YEAR),
        None if within.starts_with('-') => {
            // pandas writes a week as its first day and its last.
            let time = Time::parse(key.split('/').next()?.as_bytes(), DayOrder::Unsettled).ok()?;
            Some(time.instant_micros() / MICROS_A_DAY as f64)
        }
        None => None,
    }
}
