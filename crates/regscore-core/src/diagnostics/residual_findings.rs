//! Findings about how the error changes with the prediction.

use super::thresholds::*;
use super::{Estimates, Finding, FindingKind, root};
use crate::accumulators::Bin;
use crate::advice::Spelling;
use crate::wording::{percent, significant, times};
use crate::{Moments, Opt};

/// The residuals of one result: `bins` as kept, and `groups` of them of about equal weight.
struct Pattern<'a> {
    set: &'a Estimates,
    moments: &'a Moments,
    /// How much wider the rows' dependence makes the standard errors of a mean residual, and of an MAE.
    widening: [f64; 2],
    bins: &'a [Bin],
    groups: &'a [Bin],
    weight: f64,
    predicted_mean: f64,
    predicted_variance: f64,
    /// Of the least-squares line of the residual on the prediction.
    slope: f64,
}

pub(crate) fn residual_findings(
    moments: &Moments,
    [narrow, set]: [&Estimates; 2],
    bins: &[Bin],
    groups: &[Bin],
    spelling: &dyn Spelling,
) -> Vec<Finding> {
    let spread = moments.predicted_spread.value();
    let pattern = Pattern {
        set,
        moments,
        widening: [(set.bias_error, narrow.bias_error), (set.ln_mae_error, narrow.ln_mae_error)].map(
            |(wide, narrow)| {
                if wide.size > narrow.size { wide.reach(Z_CLEAR) / narrow.reach(Z_CLEAR) } else { 1.0 }
            },
        ),
        bins,
        groups,
        weight: moments.weight(),
        predicted_mean: moments.predicted_mean.value(),
        predicted_variance: spread / moments.weight(),
        slope: moments.joint_spread.value() / spread - 1.0,
    };
    // The slope is the difference of two sums, so errors below their rounding show no pattern.
    let resolved = set.mse > 1e-24 * pattern.predicted_variance;
    let rules = [
        (FindingKind::Scale, pattern.scale().filter(|_| resolved)),
        (FindingKind::Curve, pattern.curve().filter(|_| resolved)),
        (FindingKind::Funnel, pattern.funnel()),
        (FindingKind::Outliers, pattern.outliers(spelling)),
    ];
    rules.into_iter().filter_map(|(kind, message)| Some(Finding { kind, message: message? })).collect()
}

impl Pattern<'_> {
    fn scale(&self) -> Option<String> {
        let share = self.slope.powi(2) * self.predicted_variance / self.set.mse;
        // A score test on each bin's own errors, so that neither a funnel nor one wild prediction passes for a slope.
        let noise = self.bins.iter().map(|bin| {
            let squares = bin.variance() + (bin.mean_residual - self.set.bias).powi(2);
            ((bin.predicted - self.predicted_mean) * bin.weight / self.weight).powi(2) * squares
                / bin.effective_rows()
        });
        let z = (self.slope * self.predicted_variance).abs() / root(noise.sum()) / self.widening[0];
        (share >= PATTERN_SHARE && z >= Z_SCALE).then(|| {
            let intercept = self.set.bias - self.slope * self.predicted_mean;
            // Far from zero the two terms nearly cancel, and the line is useless when rounded.
            let digits = (3.0 + (intercept.abs() / self.set.rmse).log10()).clamp(4.0, 16.0) as usize;
            format!(
                "Predictions {}. Recalibrating them to {} × prediction {} {} would remove {} of the MSE; \
                 fit that line on validation rows.",
                match self.slope {
                    0.0.. => "vary too little",
                    -1.0.. => "vary too much",
                    _ => "move against the actuals",
                },
                significant(1.0 + self.slope, digits),
                if intercept < 0.0 { "−" } else { "+" },
                significant(intercept.abs(), digits),
                percent((share + self.set.bias.powi(2) / self.set.mse).min(1.0), 2),
            )
        })
    }

    fn curve(&self) -> Option<String> {
        let critical = CHI_SQUARED.get(self.groups.len().checked_sub(3)?)?;
        let off_line = |group: &Bin| {
            group.mean_residual - self.set.bias - self.slope * (group.predicted - self.predicted_mean)
        };
        let pooled = self.mean_over(self.groups, Bin::variance);
        // A small group's own variance is too unsteady to divide by.
        let noise = |group: &Bin| {
            let rows = group.effective_rows();
            (if rows < MIN_ROWS { group.variance().max(pooled) } else { group.variance() }) / rows
        };
        let share =
            self.mean_over(self.groups, |group| off_line(group).powi(2) - noise(group)) / self.set.mse;
        let chi_squared: f64 = self.groups.iter().map(|group| off_line(group).powi(2) / noise(group)).sum();
        let lowest = self.groups.iter().min_by(|a, b| a.mean_residual.total_cmp(&b.mean_residual))?;
        let highest = self.groups.iter().max_by(|a, b| a.mean_residual.total_cmp(&b.mean_residual))?;
        (share >= PATTERN_SHARE && chi_squared > critical * self.widening[0].powi(2)).then(|| {
            format!(
                "The mean residual is {} at predictions near {} and {} near {}, along a bend that holds {} of \
                 the MSE. A non-linear term is missing; add one, or transform the target.",
                significant(lowest.mean_residual, 3),
                self.place(lowest),
                significant(highest.mean_residual, 3),
                self.place(highest),
                percent(share.min(1.0), 2),
            )
        })
    }

    fn funnel(&self) -> Option<String> {
        let count = self.groups.len();
        let end = ((count as f64 * FUNNEL_END).round() as usize).max(1);
        let ends = [
            self.groups.get(..end)?,
            self.groups.get(count.checked_sub(end).filter(|&start| start >= end)?..)?,
        ];
        let [low, high] = ends.map(|groups| groups[1..].iter().fold(groups[0], |all, group| all.join(group)));
        let [low_sd, high_sd] = ends.map(|groups| self.mean_over(groups, Bin::variance).sqrt());
        let grows = high.mae > low.mae;
        let (mae_ratio, sd_ratio) = if grows {
            (high.mae / low.mae, high_sd / low_sd)
        } else {
            (low.mae / high.mae, low_sd / high_sd)
        };
        // Of the difference, not the log ratio, which one wild row can make as large as it likes.
        let noise = |end: &Bin| (end.rmse.powi(2) - end.mae.powi(2)) / end.effective_rows();
        let z = (high.mae - low.mae).abs() / root(noise(&low) + noise(&high)) / self.widening[1];
        let both_hold_rows = low.effective_rows().min(high.effective_rows()) >= FUNNEL_END * MIN_ROWS / 2.0;
        (both_hold_rows && mae_ratio >= FUNNEL_MAE_RATIO && z >= Z_CLEAR && sd_ratio >= FUNNEL_SD_RATIO).then(|| {
            format!(
                "Errors {} with the prediction: MAE is {} for the lowest predictions (near {}) and {} for the highest (near {}). {}",
                if grows { "grow" } else { "shrink" },
                significant(low.mae, 3),
                self.place(&low),
                significant(high.mae, 3),
                self.place(&high),
                self.funnel_advice(grows),
            )
        })
    }

    fn funnel_advice(&self, grows: bool) -> &'static str {
        let mean_size = self.moments.absolute_actual.value() / self.weight;
        let has_negatives = mean_size > self.set.actual_mean * (1.0 + 1e-9);
        if !grows || has_negatives {
            "Try transforming the target, or weighting the rows."
        } else if self.moments.zero_actuals > 0 {
            "Some actuals are zero, so fit and judge by a Poisson or Tweedie deviance."
        } else {
            "Model the logarithm of the target, or judge by a relative metric such as MAPE."
        }
    }

    /// RMSE far above MAE also follows from a funnel, so it must hold within the groups too.
    fn outliers(&self, spelling: &dyn Spelling) -> Option<String> {
        let ratio = self.set.rmse / self.set.mae;
        let within = self.mean_over(self.groups, |group| {
            if group.mae == 0.0 { 1.0 } else { (group.rmse / group.mae).powi(2) }
        });
        (ratio >= OUTLIER_RATIO && within.sqrt() >= OUTLIER_RATIO).then(|| {
            format!(
                "RMSE is {} MAE ({} against {}) where normal errors give 1.25×, so a few rows hold much of the error. \
                 See them with {}.",
                times(ratio),
                significant(self.set.rmse, 4),
                significant(self.set.mae, 4),
spelling.mention(&Opt::Worst.with_number(10)),
)
        })
    }

    fn mean_over(&self, groups: &[Bin], value: impl Fn(&Bin) -> f64) -> f64 {
        groups.iter().map(|group| group.weight * value(group)).sum::<f64>()
            / groups.iter().map(|group| group.weight).sum::<f64>()
    }

    /// A group's middle prediction, with the digits that tell it from its neighbours.
    fn place(&self, group: &Bin) -> String {
        let span = self.middle(&self.groups[self.groups.len() - 1]) - self.middle(&self.groups[0]);
        let middle = self.middle(group);
        significant(middle, (3.0 + (middle.abs() / span).log10()).clamp(3.0, 15.0) as usize)
    }

    /// The median bin's prediction: one stray can drag a group's mean to where no row is.
    fn middle(&self, group: &Bin) -> f64 {
        let mut below = 0.0;
        let median = self.bins.iter().skip_while(|bin| bin.from < group.from).find(|bin| {
            below += bin.weight;
            below >= group.weight / 2.0
        });
        median.unwrap_or(group).predicted
    }
}
