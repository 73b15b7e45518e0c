//! Lengths of time in text. They are written as pandas writes them, so that they meet its CSV.

use chrono::Timelike;

use super::times::Cursor;

pub(super) const NANOS_A_SECOND: i128 = 1_000_000_000;
const NANOS_A_DAY: i128 = 86_400 * NANOS_A_SECOND;

/// `14 days`, `0 days 01:30:00`, or for an hour less than nothing, `-1 days +23:00:00`.
pub fn duration_text(nanos: i128) -> String {
    let (days, rest) = (nanos.div_euclid(NANOS_A_DAY), nanos.rem_euclid(NANOS_A_DAY));
    if rest == 0 {
        return format!("{days} days");
    }
    let (seconds, fraction) = (rest / NANOS_A_SECOND, rest % NANOS_A_SECOND);
    let fraction = match fraction {
        0 => String::new(),
        _ if fraction % 1000 == 0 => format!(".{:06}", fraction / 1000),
        _ => format!(".{fraction:09}"),
    };
    let sign = if days < 0 { "+" } else { "" };
    format!("{days} days {sign}{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

/// Nanoseconds, from what [`duration_text`] writes, from a count and a unit such as `36 hours`, or
/// from ISO 8601's `P14DT0H0M0S`.
pub fn parse_duration(text: &[u8]) -> Option<i128> {
    let mut cursor = Cursor(text.trim_ascii());
    let sign = if cursor.symbol(b"-").is_some() { -1 } else { 1 };
    if cursor.symbol(b"P").is_some() {
        return iso_parts(cursor).map(|nanos| sign * nanos);
    }
    let count = count(&mut cursor)?;
    cursor.spaces();
    let seconds = match cursor.word() {
        b"w" | b"week" | b"weeks" => 7 * 86_400,
        b"d" | b"day" | b"days" => 86_400,
        b"h" | b"hour" | b"hours" => 3600,
        b"min" | b"minute" | b"minutes" => 60,
        b"s" | b"second" | b"seconds" => 1,
        _ => return None,
    };
    let mut nanos = sign * count * seconds;
    cursor.symbol(b",");
    cursor.spaces();
    cursor.symbol(b"+");
    if !cursor.0.is_empty() {
        let time = cursor.time_of_day()?;
        nanos +=
            i128::from(time.num_seconds_from_midnight()) * NANOS_A_SECOND + i128::from(time.nanosecond());
    }
    cursor.0.is_empty().then_some(nanos)
}

/// In billionths.
fn count(cursor: &mut Cursor<'_>) -> Option<i128> {
    Some(i128::from(cursor.number(1..=9)?) * NANOS_A_SECOND + i128::from(cursor.fraction()?))
}

fn iso_parts(mut cursor: Cursor<'_>) -> Option<i128> {
    let (mut nanos, mut is_time) = (None, false);
    while !cursor.0.is_empty() {
        is_time |= cursor.symbol(b"T").is_some();
        let sign = if cursor.symbol(b"-").is_some() { -1 } else { 1 };
        let count = count(&mut cursor)?;
        let seconds = match cursor.symbol(if is_time { b"HMS" } else { b"D" })? {
            b'D' => 86_400,
            b'H' => 3600,
            b'M' => 60,
            _ => 1,
        };
        *nanos.get_or_insert(0) += sign * count * seconds;
    }
    nanos
}
