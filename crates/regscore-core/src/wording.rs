//! Numbers and suggestions as people read them, for messages and tables alike.

use crate::value::Unit;

pub const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

/// `1234567` as `1,234,567`.
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 row`, `2,000 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// At least `digits` significant digits; an exponent only for the very large and very small.
///
/// ```
/// use regscore_core::wording::significant;
/// assert_eq!(significant(18.708, 4), "18.71");
/// assert_eq!(significant(-1234567.8, 4), "-1,234,568");
/// assert_eq!(significant(0.00000012346, 4), "1.235e-7");
/// ```
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 {
        return "0".into();
    }
    let scientific = format!("{value:.*e}", digits.saturating_sub(1));
    let Some(exponent @ -4..=11) = scientific.rsplit('e').next().and_then(|text| text.parse::<i32>().ok())
    else {
        return scientific;
    };
    let fixed = format!("{:.*}", (digits as i32 - 1 - exponent).max(0) as usize, value.abs());
    let (whole, fraction) = fixed.split_at(fixed.find('.').unwrap_or(fixed.len()));
    format!("{}{}{fraction}", if value < 0.0 { "-" } else { "" }, count(whole.parse().unwrap_or_default()))
}

/// A fraction as a percentage.
pub fn percent(fraction: f64, digits: usize) -> String {
    format!("{}%", significant(fraction * 100.0, digits))
}

/// R² and its like: `decimals` places, and more where that would round a flawed model up to 1.
pub fn score(value: f64, decimals: usize) -> String {
    if value.abs() >= 100.0 {
        return significant(value, 4);
    }
    let needed = if value < 1.0 { (-(1.0 - value).log10()).ceil() as usize } else { 0 };
    let text = format!("{value:.*}", decimals.max(needed.min(10)));
    text.strip_prefix('-')
        .filter(|size| size.trim_matches(['0', '.']).is_empty())
        .map_or(text.clone(), String::from)
}

/// A metric's value as tables show it.
pub fn in_unit(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Target | Unit::Derived => significant(value, 4),
        Unit::Fraction => percent(value, 3),
        Unit::Score => score(value, 4),
    }
}

/// `4.02×`.
pub fn times(ratio: f64) -> String {
    format!("{}×", significant(ratio, 3))
}

/// `a, b and c`, or `a, b and 7 more`.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().into()).collect();
    if let more @ 1.. = items.count() {
        shown.push(format!("{more} more"));
    }
    match shown.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => shown.concat(),
    }
}

/// ` Did you mean "price"?`, with its leading space, or nothing if no candidate is close.
pub fn did_you_mean<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    nearest(typed, candidates).map_or(String::new(), |name| format!(" Did you mean {name:?}?"))
}

/// The candidate that is most like what was typed, if any is close.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        strsim::normalized_damerau_levenshtein(&typed, &name) + strsim::jaro_winkler(&typed, &name)
    };
    let mut best = None;
    for name in candidates {
        let likeness = likeness(name);
        // In a short name, one slip is a large share of it.
        let is_one_slip = typed.len() >= 3 && strsim::osa_distance(&typed, &name.to_lowercase()) == 1;
        if (likeness >= 1.25 || is_one_slip) && best.is_none_or(|(most, _)| likeness > most) {
            best = Some((likeness, name));
        }
    }
    best.map(|(_, name)| name)
}

/// `number` times 10 to the power `places`. Doing it in text keeps 7% exactly equal to 0.07.
pub fn move_point(number: f64, places: i32) -> f64 {
    format!("{number}e{places}").parse().unwrap_or(number * 10f64.powi(places))
}

/// A quantile's or an interval's level as a percentage, with just the digits that it has: `2.5`, `80`.
pub fn level_percent(level: f64) -> f64 {
    move_point(level, 2)
}
