//! Round numbers and dates to cut a feature at, and the conditions that say so.

use chrono::{DateTime, Datelike, NaiveDate};
use regscore_io::values::{MICROS_A_DAY, date_of_day, duration_text, float_text};

use super::FeatureKind;

/// A place between two runs of values. Any number over `above` and up to `upto` parts them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub above: f64,
    pub upto: f64,
}

impl Gap {
    pub fn roundest(self, kind: FeatureKind) -> f64 {
        let fits = |edge: &f64| self.above < *edge && *edge <= self.upto;
        let found = match kind {
            FeatureKind::Date => self.round_times().into_iter().find(fits),
            FeatureKind::Duration => {
                self.multiples([86_400.0, 3600.0, 60.0], 1.0).chain(self.round_numbers()).find(fits)
            }
            _ => self.round_numbers().find(fits),
        };
        found.unwrap_or(self.upto)
    }

    /// The highest multiple of each step, in units of which a value has `unit`.
    fn multiples<const N: usize>(self, steps: [f64; N], unit: f64) -> impl Iterator<Item = f64> {
        steps.into_iter().map(move |step| ((self.upto * unit).round() / step).floor() * step / unit)
    }

    /// The start of the month, and of the day, the hour, the minute and the second.
    fn round_times(self) -> Vec<f64> {
        let month = date_of_day(self.upto.floor() as i64).and_then(|date| date.with_day(1));
        let month = month.map(|first| (first - NaiveDate::default()).num_days() as f64);
        month.into_iter().chain(self.multiples([86_400e6, 3600e6, 60e6, 1e6], MICROS_A_DAY as f64)).collect()
    }

    /// With fewer digits first. Each is made as text, so that it is the very number that a condition reads.
    fn round_numbers(self) -> impl Iterator<Item = f64> {
        let top = self.above.abs().max(self.upto.abs()).log10().ceil() as i32;
        let steps = (top.saturating_sub(16)..=top).rev().flat_map(|power| [(5.0, power), (1.0, power)]);
        let multiple = move |(lead, power): (f64, i32)| {
            let count =
                (self.upto / (lead * 10f64.powi(power)) * (1.0 + 1e-15f64.copysign(self.upto))).floor();
            format!("{}e{power}", count * lead).parse().ok()
        };
        [0.0].into_iter().chain(steps.filter_map(multiple))
    }
}

/// A number of a feature, as a condition and a reader take it.
pub(crate) fn written(value: f64, kind: FeatureKind) -> String {
    match kind {
        FeatureKind::Date => {
            let time = DateTime::from_timestamp_micros((value * MICROS_A_DAY as f64).round() as i64)
                .unwrap_or_default();
            if value.fract() == 0.0 { time.date_naive().to_string() } else { time.naive_utc().to_string() }
        }
        FeatureKind::Duration => duration_text((value * 1e6).round() as i128 * 1000),
        _ => float_text(value).unwrap_or_default(),
    }
}

/// A text as a value of a condition.
pub(crate) fn quoted(text: Option<&str>) -> String {
    let Some(text) = text else { return "(null)".into() };
    let is_plain = |symbol: char| symbol.is_alphanumeric() || "_-./: ".contains(symbol);
    if !text.is_empty() && text.trim() == text && text.chars().all(is_plain) {
        text.into()
    } else {
        format!("\"{}\"", text.replace('"', "\"\""))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_roundest_edge_in_a_gap() {
        for (above, upto, wanted) in [
            (44.0, 45.0, 45.0),
            (28.9, 31.5, 30.0),
            (-3.0, 8.0, 0.0),
            (0.26, 0.3, 0.3),
            (-0.4375, -0.39, -0.4),
            (1e9 + 0.1, 1e9 + 0.7, 1e9 + 0.5),
        ] {
            assert_eq!(Gap { above, upto }.roundest(FeatureKind::Number), wanted);
        }
        let time = |above, upto| written(Gap { above, upto }.roundest(FeatureKind::Date), FeatureKind::Date);
        assert_eq!(
            [time(29.5, 33.0), time(32.5, 33.2), time(33.1, 33.26)],
            ["1970-02-01", "1970-02-03", "1970-02-03 06:00:00"]
        );
    }
}
