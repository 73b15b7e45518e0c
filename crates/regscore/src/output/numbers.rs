//! Numbers whose digits depend on their neighbours. The rest come from the core's `wording`.

use regscore_core::metrics::Unit;
use regscore_core::wording::{percent, score, significant};

pub(super) const UNDEFINED: &str = "n/a";

/// In the target's units.
pub(super) fn amount(value: f64) -> String {
    if value.is_finite() { significant(value, 4) } else { UNDEFINED.into() }
}

/// A mean residual, which is 0 where it is no more than the rounding of the inputs would leave.
pub(super) fn without_noise(mean_residual: f64, rmse: f64) -> f64 {
    if mean_residual.abs() < 1e-6 * rmse { 0.0 } else { mean_residual }
}

/// With enough digits to show a change of a hundredth of `spread`, as 1e9 ± 1 needs.
pub(super) fn amount_within(value: f64, spread: f64) -> String {
    let digits = 3.0 + (value.abs() / spread.abs()).log10();
    if digits.is_finite() {
        significant(value, digits.round().clamp(4.0, 15.0) as usize)
    } else {
        amount(value)
    }
}

/// A part of a whole, which is never rounded to all or nothing.
pub(super) fn share(fraction: f64) -> String {
    match fraction {
        0.0 => "0%".into(),
        1.0 => "100%".into(),
        ..0.0001 => "<0.01%".into(),
        ..0.01 => percent(fraction, 1),
        0.9995..1.0 => ">99.9%".into(),
        _ => format!("{:.1}%", fraction * 100.0),
    }
}

/// `low to high`, with more digits where many rows have made the two alike.
pub(super) fn interval([low, high]: [f64; 2], unit: Unit) -> String {
    let show = if unit == Unit::Score { score } else { significant };
    let digits = (4..9).find(|&digits| show(low, digits) != show(high, digits)).unwrap_or(4);
    format!("{} to {}", show(low, digits), show(high, digits))
}

/// With its sign, also when that is a plus.
pub(super) fn signed(value: f64, show: impl Fn(f64) -> String) -> String {
    format!("{}{}", if value > 0.0 && value.is_finite() { "+" } else { "" }, show(value))
}

/// At most `digits` significant digits, without trailing zeros.
pub(super) fn trimmed(value: f64, digits: usize) -> String {
    let text = significant(value, digits);
    let (number, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let number =
        if number.contains('.') { number.trim_end_matches('0').trim_end_matches('.') } else { number };
    format!("{number}{exponent}")
}
