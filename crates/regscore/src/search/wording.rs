//! A slice as people read it.

use regscore_core::report::SliceKind;
use regscore_core::wording::{counted, percent, significant};

use super::Totals;

/// `baseline` is the name of the model that a regression is against.
pub(crate) fn describe(
    kind: SliceKind,
    conditions: &[String],
    [slice, all]: [&Totals; 2],
    is_expected: bool,
    baseline: &str,
) -> String {
    let (rest, amount) = (*all - *slice, |value: f64| significant(value, 3));
    let evidence = match kind {
        SliceKind::Error => format!(
            "the RMSE is {} against {} elsewhere",
            amount(slice.mse().sqrt()),
            amount(rest.mse().max(0.0).sqrt())
        ),
        SliceKind::Bias => {
            format!(
                "predictions are too {} by {} on average",
                if slice.error > 0.0 { "low" } else { "high" },
                amount(slice.bias().abs())
            )
        }
        SliceKind::Regression => {
            let before = ((slice.squared - slice.beyond_baseline) / slice.weight).max(0.0).sqrt();
            format!("the RMSE is {} against {} for {baseline}", amount(slice.mse().sqrt()), amount(before))
        }
    };
    format!(
        "Where {}, {evidence}. These {} ({}) make {} of the squared error{}.",
        conditions.join(" and "),
        counted(slice.rows() as u64, "row"),
        percent(slice.rows() / all.rows(), 2),
        percent(slice.squared / all.squared, 2),
        if is_expected { ", about what predictions of their size lead one to expect" } else { "" },
    )
}
