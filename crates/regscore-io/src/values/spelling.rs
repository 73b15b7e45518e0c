//! One value, one key. Text that stands for a time, a whole float or a boolean is respelled as the
//! typed value reads, so that a CSV's keys meet a Parquet file's. Each gives `None` where the text
//! is right as it is.

use super::durations::{duration_text, parse_duration};
use super::primitive::float_text;
use super::times::{DayOrder, Time};

/// For any text. JSON has no other way to hold a timestamp or a duration.
#[inline]
pub fn respell_text(text: &[u8]) -> Option<String> {
    // What most text lacks comes first: whether an id starts with a digit can't be predicted.
    let has_colon = |place: usize| text.get(place) == Some(&b':');
    if !(has_colon(2) | has_colon(13) | has_colon(text.len().wrapping_sub(3)) | text.ends_with(b"S")) {
        return None;
    }
    match text {
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', ..] => timestamp(text),
        [b'0'..=b'2', _, b':', _, _, b':', _, _, b'.', .., b'0'] => time_of_day(text),
        // Not `PT5M` and the like, which may as well be someone's code.
        [b'0'..=b'9' | b'-', .., b' ' | b'+', _, _, b':', _, _, b':', _, _] => duration(text, b" day"),
        [b'P', b'T', b'0'..=b'9', .., b'S'] if text.len() >= 8 => duration(text, b"PT"),
        [b'P', .., b'S'] => duration(text, b"DT"),
        _ => None,
    }
}

/// For text that has no type: an unquoted cell of a CSV, or a Hive key.
#[inline]
pub fn respell_untyped(text: &[u8]) -> Option<String> {
    match text {
        b"True" | b"TRUE" => Some("true".into()),
        b"False" | b"FALSE" => Some("false".into()),
        [b'0'..=b'9' | b'-', ..] => number(text).or_else(|| respell_text(text)),
        _ => respell_text(text),
    }
}

/// For a key that a state of version 1 holds. It wrote durations as `PT1209600S`.
pub fn respell_saved(text: &str) -> Option<String> {
    let is_duration =
        text == "P0D" || (text.trim_start_matches('-').starts_with("PT") && text.ends_with('S'));
    match parse_duration(text.as_bytes()) {
        Some(nanos) if is_duration => Some(duration_text(nanos)),
        _ => respell_untyped(text.as_bytes()),
    }
}

fn timestamp(text: &[u8]) -> Option<String> {
    // As most programs write it, and so not worth parsing.
    if let [.., b' ', _, _, b':', _, _, b':', _, _] = text
        && !text.ends_with(b"00:00:00")
    {
        return None;
    }
    Some(Time::read(text, DayOrder::Unsettled)?.text())
}

/// With as many groups of three digits as its fraction needs. Polars always writes nine.
fn time_of_day(text: &[u8]) -> Option<String> {
    Some(chrono::NaiveTime::parse_from_str(str::from_utf8(text).ok()?, "%H:%M:%S%.f").ok()?.to_string())
}

fn duration(text: &[u8], sign: &[u8]) -> Option<String> {
    memchr::memmem::find(text, sign)?;
    parse_duration(text).map(duration_text)
}

/// A float as programs write one where it is whole or has an exponent: `7.0`, `1e+05`. Others stay,
/// since `1.10` and `1.1` may be two versions, and `007` is not 7.
fn number(text: &[u8]) -> Option<String> {
    let size = text.strip_prefix(b"-").unwrap_or(text);
    let (whole, rest) = size.split_at(size.iter().take_while(|byte| byte.is_ascii_digit()).count());
    match (whole, rest) {
        ([] | [b'0', _, ..], _) => None,
        (_, [b'.', zeros @ ..]) if !zeros.is_empty() && zeros.iter().all(|&digit| digit == b'0') => {
            let integer = if whole == b"0" { whole } else { &text[..text.len() - rest.len()] };
            String::from_utf8(integer.into()).ok()
        }
        ([_], [.., b'e', b'+' | b'-', _, _] | [.., b'e', b'-', _]) => {
            float_text(fast_float2::parse(text).ok()?)
        }
        _ => None,
    }
}
