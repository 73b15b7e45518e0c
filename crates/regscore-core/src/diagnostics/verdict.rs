//! A set against the training set.

use serde::Serialize;

use super::thresholds::*;
use super::{Estimates, keyed_enum};
use super::{ResultId, Subject};
use crate::Opt;
use crate::advice::Spelling;
use crate::wording::{counted, percent, score, significant, times};

keyed_enum! {
    VerdictKind {
        Overfitting = ("overfitting", "Overfitting"),
        MildOverfitting = ("mild_overfitting", "Mild overfitting"),
        Degraded = ("degraded", "Degraded"),
        Underfitting = ("underfitting", "Underfitting"),
        TestBetter = ("test_better", "Better than in training"),
        NoGap = ("no_gap", "No gap"),
        Inconclusive = ("inconclusive", "Inconclusive"),
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Verdict {
    #[serde(skip)]
    pub result: ResultId,
    pub set: String,
    pub actual: String,
    pub predicted: String,
    pub kind: VerdictKind,
    /// The other verdicts that its numbers would give if they were sure, or its rows independent.
    pub points_to: Vec<VerdictKind>,
    /// This set over the training set; `None` where the training error is zero.
    pub rmse_ratio: Option<f64>,
    pub mae_ratio: Option<f64>,
    /// Whether both ratios reach the threshold, however sure that is.
    pub gap: bool,
    pub target_shift: bool,
    /// The evidence and a next step. It follows the kind's title and does not repeat it.
    pub message: String,
}

struct Evidence<'a> {
    train: &'a Estimates,
    test: &'a Estimates,
    train_name: &'a str,
    test_name: &'a str,
    rmse_ratio: f64,
    mae_ratio: f64,
    /// Whether the MAE ratio is beyond chance. One outlier can swing that of the RMSE.
    is_clear: bool,
    /// How to ask for the worst rows.
    worst: String,
    /// Whether the set is one of many periods or regions, rather than rows that were held out.
    is_one_of_many: bool,
    /// A quantile is not meant to have a good R².
    is_point: bool,
}

pub(crate) fn judge(
    train: &Subject<'_>,
    test: &Subject<'_>,
    is_one_of_many: bool,
    spelling: &dyn Spelling,
) -> Verdict {
    let (before, after) = (&train.estimates, &test.estimates);
    let mae_ratio = after.mae / before.mae;
    let [evidence, narrow] =
        [(before, after), (&train.narrow_estimates, &test.narrow_estimates)].map(|(before, after)| {
            Evidence {
                train: before,
                test: after,
                train_name: &train.set.name,
                test_name: &test.set.name,
                rmse_ratio: after.rmse / before.rmse,
                mae_ratio,
                is_clear: before.ln_mae_error.apart_from(after.ln_mae_error).shows(mae_ratio.ln()),
                worst: spelling.mention(&Opt::Worst.with_number(10)),
                is_one_of_many,
                is_point: test.own_level().is_none_or(|level| level == 0.5),
            }
        });
    let fewer = if before.effective_rows < after.effective_rows { train } else { test };
    let (kind, message) = if before.has_enough_rows() && after.has_enough_rows() {
        evidence.decide()
    } else {
        (VerdictKind::Inconclusive, evidence.too_few(fewer))
    };
    let mut points_to = if kind == VerdictKind::Inconclusive { evidence.suspects() } else { Vec::new() };
    let if_independent = narrow.decide().0;
    if fewer.estimates.has_enough_rows()
        && ![kind, VerdictKind::Inconclusive].contains(&if_independent)
        && !points_to.contains(&if_independent)
    {
        points_to.push(if_independent);
    }
    Verdict {
        result: test.id,
        points_to,
        set: test.set.name.clone(),
        actual: test.names.actual.clone(),
        predicted: test.names.predicted.clone(),
        kind,
        rmse_ratio: Some(evidence.rmse_ratio).filter(|ratio| ratio.is_finite()),
        mae_ratio: Some(mae_ratio).filter(|ratio| ratio.is_finite()),
        gap: evidence.gap(),
        target_shift: evidence.target_shift().is_some(),
        message,
    }
}

impl Evidence<'_> {
    /// The first rule that fits wins.
    fn decide(&self) -> (VerdictKind, String) {
        use VerdictKind::*;
        let (train, test, ratio, worst) = (self.train_name, self.test_name, self.ratio(), &self.worst);
        if self.train.rmse.is_nan() || self.test.rmse.is_nan() {
            return (Inconclusive, format!("{ratio}."));
        }
        if self.gap() {
            return self.explain_gap();
        }
        if self.better() && self.is_clear {
            let causes = format!("Look for a leak into {test}, swapped files, or an easier set.");
            return (
                TestBetter,
                format!("{ratio}, though a model should do best on the rows it learned from. {causes}"),
            );
        }
        if self.better() {
            return (Inconclusive, format!("{ratio}, but with errors this uneven that may be chance."));
        }
        if self.weak() && self.train.r2_plus(2.0) < UNDERFIT_R2_BOUND {
            let [before, after] = [self.train, self.test].map(|set| score(set.r2(), 2));
            let step = "The model is too simple, or the target is mostly noise; try more features or a more flexible model.";
            return (
                Underfitting,
                format!("R² is only {before} on {train} and {after} on {test}, and {ratio}. {step}"),
            );
        }
        if self.rmse_ratio >= GAP_RATIO {
            let mae = times(self.mae_ratio);
            return (
                Inconclusive,
                format!(
                    "{ratio} but MAE only {mae}, so the gap may rest on a few large misses. See them with {worst}."
                ),
            );
        }
        if self.mae_ratio >= GAP_RATIO {
            let mae = times(self.mae_ratio);
            let cause = format!("A few large misses in {train} may hide a gap; see them with {worst}.");
            return (Inconclusive, format!("{ratio} but MAE is {mae}. {cause}"));
        }
        if self.train.mae == 0.0 && self.test.mae == 0.0 {
            return (
                NoGap,
                format!(
                    "{ratio}: the two columns are identical. Check that the predictions are not a copy of the actuals."
                ),
            );
        }
        (
            NoGap,
            format!(
                "{ratio}, so there is no sign of overfitting. Whether that error is small enough depends on its use."
            ),
        )
    }

    fn explain_gap(&self) -> (VerdictKind, String) {
        use VerdictKind::*;
        let ratio = self.ratio();
        if !self.is_clear {
            let doubt = "but with errors this uneven it may be chance. Score more rows.";
            return (Inconclusive, format!("{ratio}, which looks like overfitting, {doubt}"));
        }
        if let Some(change) = self.target_shift().or_else(|| self.new_bias()) {
            let step = "The data changed or the pipeline broke; compare how the two sets were made.";
            return (Degraded, format!("{ratio}, and {change}. {step}"));
        }
        if self.gap_is_costly() {
            let step = if self.test.ln_mae_error.size >= FEW_ROWS_ERROR {
                &format!(
                    "A few rows hold most of that error, so see them with {} before changing the model.",
                    self.worst
                )
            } else if self.is_one_of_many {
                "The error is higher there than in training; look at what sets those rows apart."
            } else {
                "The model has learned its training rows more than the pattern; simplify it, regularise it or add data."
            };
            return (Overfitting, format!("{ratio}. {step}"));
        }
        let cost = percent(self.cost(), 2);
        let remark = if self.is_one_of_many { "" } else { " That is usual for forests and boosted trees." };
        (MildOverfitting, format!("{ratio}, which costs only {cost} of the target's variance.{remark}"))
    }

    /// The same rules, by the size of each effect alone. A gap among few rows may have either cause.
    fn suspects(&self) -> Vec<VerdictKind> {
        use VerdictKind::*;
        let is_below_gap = self.rmse_ratio < GAP_RATIO && self.mae_ratio < GAP_RATIO;
        if self.gap() {
            let mut kinds = vec![if self.gap_is_costly() { Overfitting } else { MildOverfitting }];
            if self.mean_moved() || self.sd_moved() || self.bias_rose() {
                kinds.push(Degraded);
            }
            kinds
        } else if self.better() {
            vec![TestBetter]
        } else if self.weak() {
            vec![Underfitting]
        } else if is_below_gap {
            vec![NoGap]
        } else {
            Vec::new()
        }
    }

    /// The rise in MSE, as a share of the target's variance.
    fn cost(&self) -> f64 {
        (self.test.mse - self.train.mse) / self.test.actual_sd.powi(2)
    }

    fn gap_is_costly(&self) -> bool {
        self.cost() >= OVERFIT_R2_COST || self.rmse_ratio >= OVERFIT_RATIO
    }

    fn mean_moved(&self) -> bool {
        (self.test.actual_mean - self.train.actual_mean).abs() >= SHIFT_OF_MEAN * self.train.actual_sd
    }

    fn sd_moved(&self) -> bool {
        (self.test.actual_sd / self.train.actual_sd).ln().abs() >= SHIFT_OF_SD.ln()
    }

    fn bias_rose(&self) -> bool {
        self.test.bias.powi(2) - self.train.bias.powi(2) >= NEW_BIAS_SHARE * (self.test.mse - self.train.mse)
    }

    fn too_few(&self, fewer: &Subject<'_>) -> String {
        let looks = match () {
            () if self.gap() => ", which looks like overfitting",
            () if self.better() => ", which is better than in training",
            () if self.weak() => ", and the low R² on both looks like underfitting",
            () if self.rmse_ratio < GAP_RATIO => ", which shows no gap",
            () => "",
        };
        let rows = match fewer.estimates.effective_rows.round() as u64 {
            effective if effective < fewer.model().rows() => {
                format!("{} (allowing for the weights)", counted(effective, "row"))
            }
            _ => counted(fewer.model().rows(), "row"),
        };
        format!("{}{looks}, but {} has only {rows}: too few to be sure.", self.ratio(), fewer.set.name)
    }

    fn ratio(&self) -> String {
        let (train, test) = (self.train_name, self.test_name);
        let [before, after] = [self.train.rmse, self.test.rmse].map(|rmse| significant(rmse, 4));
        match (self.train.rmse, self.test.rmse) {
            (a, b) if a.is_nan() || b.is_nan() => "RMSE is undefined, so the sets can't be compared".into(),
            (0.0, 0.0) => format!("RMSE is 0 on both {train} and {test}"),
            (0.0, _) => format!("{test} RMSE is {after} while {train} is fitted exactly"),
            _ => format!("{test} RMSE is {} {train} ({after} against {before})", times(self.rmse_ratio)),
        }
    }

    fn gap(&self) -> bool {
        self.rmse_ratio >= GAP_RATIO && self.mae_ratio >= GAP_RATIO
    }

    fn better(&self) -> bool {
        self.rmse_ratio <= BETTER_RATIO && self.mae_ratio <= BETTER_RATIO
    }

    fn weak(&self) -> bool {
        self.is_point && self.train.r2() < UNDERFIT_R2 && self.test.r2() < UNDERFIT_R2
    }

    fn target_shift(&self) -> Option<String> {
        let (train, test) = (self.train, self.test);
        let moved = (test.actual_mean - train.actual_mean).abs();
        let stretched = (test.actual_sd / train.actual_sd).ln().abs();
        let (what, from, to) = if !(train.has_enough_rows() && test.has_enough_rows()) {
            return None;
        } else if self.mean_moved() && train.actual_mean_error.apart_from(test.actual_mean_error).shows(moved)
        {
            ("mean", train.actual_mean, test.actual_mean)
        } else if self.sd_moved()
            && train.ln_actual_sd_error.apart_from(test.ln_actual_sd_error).shows(stretched)
        {
            ("SD", train.actual_sd, test.actual_sd)
        } else {
            return None;
        };
        // Enough digits to tell the two apart, also at a large offset.
        let digits = (3.0 + (from.abs().max(to.abs()) / (to - from).abs()).log10()).clamp(4.0, 15.0) as usize;
        Some(format!(
            "the target's {what} moved from {} to {}",
            significant(from, digits),
            significant(to, digits)
        ))
    }

    fn new_bias(&self) -> Option<String> {
        (self.test.has_clear_bias() && self.bias_rose())
            .then(|| format!("its predictions are {}", super::findings::describe_bias(self.test.bias)))
    }
}
