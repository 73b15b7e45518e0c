//! The order that numbers, dates and ranges have of their own. A saved state knows its keys only as
//! text, so the order is read from that.

use crate::SegmentKey;
use crate::wording::WEEKDAYS;

/// A key as a pattern and the numbers in it: `2024-W09` is `#-W#` with 2024 and 9.
struct KeyPattern {
    pattern: String,
    numbers: Vec<f64>,
}

/// Sorts the keys, nulls last, if every column has an order of its own. Otherwise it says so.
pub fn sort_keys(keys: &mut Vec<&SegmentKey>) -> bool {
    let mut readings = Vec::new();
    for key in keys.iter() {
        readings.push(key.iter().map(|value| value.as_deref().map(read)).collect::<Vec<_>>());
    }
    for column in 0..keys.first().map_or(0, |key| key.len()) {
        let mut values = readings.iter().filter_map(|key| key[column].as_ref());
        let Some(first) = values.next() else { continue };
        if first.numbers.is_empty() || values.any(|value| value.pattern != first.pattern) {
            return false;
        }
    }
    let numbers = |value: Option<KeyPattern>| value.map_or(vec![f64::INFINITY; 2], |value| value.numbers);
    let places = readings.into_iter().map(|key| key.into_iter().map(numbers).collect::<Vec<_>>());
    let mut placed: Vec<_> = places.zip(keys.drain(..)).collect();
    placed.sort_by(|a, b| a.partial_cmp(b).expect("no reading is NaN"));
    keys.extend(placed.into_iter().map(|(_, key)| key));
    true
}

fn read(text: &str) -> KeyPattern {
    let number = |text: &str| text.parse::<f64>().ok().filter(|number| !number.is_nan());
    let reading = |pattern: &str, numbers| KeyPattern { pattern: pattern.into(), numbers };
    let lower_end = match text.split(' ').collect::<Vec<_>>()[..] {
        [only] => number(only),
        ["under", end] => number(end).map(|_| f64::NEG_INFINITY),
        ["from", start] | [start, "to", _] => number(start),
        _ => None,
    };
    if let Some(lower_end) = lower_end {
        return reading("number", vec![lower_end]);
    }
    if let Some(day) = WEEKDAYS.iter().position(|day| *day == text) {
        return reading("weekday", vec![day as f64]);
    }
    let digits = text.split(|symbol: char| !symbol.is_ascii_digit());
    let mut numbers: Vec<_> = digits.filter_map(number).collect();
    if text.split(' ').nth(1) == Some("days") && !numbers.is_empty() {
        numbers[0] *= if text.starts_with('-') { -1.0 } else { 1.0 };
        return reading("duration", numbers);
    }
    // A timestamp at midnight is written as its date, and so must share its pattern.
    if matches!(text.as_bytes(), [b'0'..=b'9', _, _, _, b'-', b'0'..=b'9', _, b'-', ..]) {
        return reading("date", numbers);
    }
    // Of other text, only periods and numbered folds: `store 7` is a name, with no place before `store 8`.
    let pattern: String = text.chars().filter(|symbol| !symbol.is_ascii_digit()).collect();
    let letters = pattern.to_lowercase().replace(|symbol: char| !symbol.is_alphabetic(), "");
    let is_ordered = matches!(&*letters, "" | "q" | "w") || letters.contains("fold");
    reading(&pattern, if is_ordered { numbers } else { Vec::new() })
}
