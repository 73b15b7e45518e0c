//! The quantile that a column's name says it predicts.

use regscore_core::wording::move_point;

/// A name such as `q10`, `pred_p97.5`, `0.1`, `quantile_0.9`, `90%` or `ETS-lo-80`.
#[derive(Debug, PartialEq)]
pub(super) struct QuantileName {
    /// What comes before, in lower case: the model's name, or nothing.
    pub stem: String,
    pub level: f64,
    /// False for `q5` or `median`, which are as often something else, and count only beside others.
    pub is_sure: bool,
}

const SEPARATORS: [char; 7] = [' ', '_', '-', '.', ':', '=', '('];

impl QuantileName {
    pub fn of(name: &str) -> Option<Self> {
        let name = name.trim().to_lowercase();
        let (name, is_percent) = (name.trim_end_matches([')', '%']), name.ends_with('%'));
        let before = name.trim_end_matches(|symbol: char| symbol.is_ascii_digit() || symbol == '.');
        // R writes `q.10`.
        let digits = name[before.len()..].trim_start_matches('.');
        let (stem, marker) = last_word(before);
        if digits.is_empty() {
            return (marker == "median").then(|| Self { stem: stem.into(), level: 0.5, is_sure: false });
        }
        // A name can't always hold a point, so `q0_1` is written for 0.1.
        if let Some(marked) = before.strip_suffix("0_").filter(|marked| !marked.ends_with(char::is_numeric)) {
            return Self::of(&format!("{marked}0.{digits}"));
        }
        let number: f64 = digits.parse().ok()?;
        let is_marked = matches!(marker, "q" | "p" | "ql" | "quant" | "quantile" | "percentile" | "pctl");
        let stem = if is_marked || matches!(marker, "lo" | "hi" | "lower" | "upper") {
            stem
        } else {
            before.trim_end_matches(SEPARATORS)
        };
        let percent = if digits.starts_with("0.") && !is_percent { move_point(number, 2) } else { number };
        let level = match marker {
            "lo" | "lower" => (100.0 - percent) / 200.0,
            "hi" | "upper" => (100.0 + percent) / 200.0,
            // `q025` and `q975`.
            _ if is_marked && digits.len() == 3 && !digits.contains('.') && digits != "100" => {
                move_point(number, -3)
            }
            _ if is_marked || is_percent => move_point(percent, -2),
            // Beside other words, as in `ridge_0.1`, such a number is as likely a parameter.
            _ if digits.starts_with("0.")
                && (stem.is_empty()
                    || matches!(marker, "pred" | "prediction" | "forecast" | "yhat" | "tau")) =>
            {
                number
            }
            _ => return None,
        };
        let level = (level * 1e12).round() / 1e12;
        (percent > 0.0 && level > 0.0 && level < 1.0).then(|| Self {
            stem: stem.into(),
            level,
            is_sure: digits.len() > 1 || is_percent,
        })
    }
}

/// What comes before the last word, and that word.
fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(SEPARATORS);
    let before = text.trim_end_matches(char::is_alphabetic);
    (before.trim_end_matches(SEPARATORS), &text[before.len()..])
}

#[cfg(test)]
mod tests {
    use super::QuantileName;

    #[test]
    fn levels_and_stems() {
        for (name, stem, level) in [
            ("q10", "", 0.1),
            ("P90", "", 0.9),
            ("0.1", "", 0.1),
            ("quantile_0.9", "", 0.9),
            ("q0_05", "", 0.05),
            ("q025", "", 0.025),
            ("pred_p97.5", "pred", 0.975),
            ("2.5%", "", 0.025),
            ("AutoETS-lo-80", "autoets", 0.1),
            ("LGBM 2-hi-99.5", "lgbm 2", 0.9975),
            ("NHITS_ql0.9", "nhits", 0.9),
            ("NHITS-median", "nhits", 0.5),
            ("y_pred_0.9", "y_pred", 0.9),
        ] {
            let found = QuantileName::of(name).expect(name);
            assert_eq!((&*found.stem, found.level), (stem, level), "{name}");
        }
        for name in ["temp10", "ridge_0.1", "q100", "q00", "10", "yhat_lower", "hi_120", "p2024"] {
            assert_eq!(QuantileName::of(name), None, "{name}");
        }
    }
}
