//! Whether predicted quantiles hold the shares of the actuals that their levels promise.

use super::thresholds::{CALIBRATION_GAP, CALIBRATION_PART, Z_95, Z_CLEAR};
use super::{Dependence, Estimates, Finding, FindingKind, StandardError, Subject};
use crate::accumulators::{ShareOfRows, few_and_long};
use crate::wording::{level_percent, listed, percent};

/// A share of the rows, and how sure it is.
#[derive(Clone, Copy)]
pub(crate) struct ShareEstimate {
    value: f64,
    /// How many independent rows would be as sure.
    rows: f64,
    degrees: f64,
}

/// An interval's coverage or a quantile's share, beside its level.
pub(crate) struct Promise {
    /// The quantile's column; `None` for an interval.
    pub column: Option<String>,
    pub level: f64,
    pub share: ShareEstimate,
}

impl ShareEstimate {
    /// It allows for the groups and stretches that the subject's own intervals do, unless `is_narrow`.
    pub fn new(share: &ShareOfRows, subject: &Subject<'_>, is_narrow: bool) -> Self {
        let mut dependence = Dependence::default();
        if !is_narrow {
            let is_used = |column: &str| subject.dependence.groups.iter().any(|(used, _)| *used == column);
            let groups = subject.settings.groups.iter().map(|group| &*group.column).zip(&share.by_group);
            dependence.groups = groups.filter(|(column, _)| is_used(column)).collect();
            if subject.dependence.stretches.is_some() {
                dependence.stretches = Some(few_and_long(&share.stretches.clusters));
            }
        }
        let estimates = Estimates::new(&share.summary).allowing_for(&share.summary, &dependence);
        let (value, error) = (estimates.actual_mean.clamp(0.0, 1.0), estimates.actual_mean_error);
        // With every row in or out, only the errors show what the rows are worth.
        let rows = match error.size {
            0.0 if is_narrow => estimates.effective_rows,
            0.0 => subject.estimates.independent_rows(&subject.narrow_estimates),
            size => value * (1.0 - value) / (size * size),
        };
        Self { value, rows, degrees: error.degrees }
    }

    /// Wilson's interval, which stays between 0 and 1.
    fn within(self, z: f64) -> [f64; 2] {
        let room = StandardError { size: 1.0, degrees: self.degrees }.reach(z).powi(2) / self.rows;
        let reach = (room * (self.value * (1.0 - self.value) + room / 4.0)).sqrt();
        [-reach, reach].map(|reach| ((self.value + room / 2.0 + reach) / (1.0 + room)).clamp(0.0, 1.0))
    }

    /// 95%.
    pub fn interval(self) -> Option<[f64; 2]> {
        Some(self.within(Z_95)).filter(|ends| ends.iter().all(|end| end.is_finite()))
    }
}

impl Promise {
    fn is_broken(&self) -> bool {
        let [low, high] = self.share.within(Z_CLEAR);
        let least_gap = CALIBRATION_GAP.min(CALIBRATION_PART * self.level.min(1.0 - self.level));
        (self.level < low || self.level > high) && (self.share.value - self.level).abs() >= least_gap
    }
}

pub(crate) fn miscalibration(promises: &[Promise], are_swapped: bool) -> Option<Finding> {
    let broken: Vec<_> = promises.iter().filter(|promise| promise.is_broken()).collect();
    let evidence = broken.iter().map(|Promise { column, level, share }| {
        let (level, share) = (level_percent(*level), percent(share.value, 3));
        match column {
            None => format!("the {level}% interval holds {share} of the actuals"),
            Some(column) => format!("{share} of the actuals are at or under {column}, not {level}%"),
        }
    });
    let advice = match broken.first()? {
        _ if are_swapped => {
            "Most rows have their quantiles out of order, so check which column has which level"
        }
        Promise { column: Some(_), .. } => "Shift it on held-out rows",
        Promise { level, share, .. } if share.value < *level => {
            "Widen it on held-out rows, as conformal prediction does"
        }
        _ => "It is wider than it need be, unless many actuals lie on its ends. Narrow it on held-out rows",
    };
    let evidence = listed(evidence, 3);
    let message = format!("{}{}. {advice}.", evidence[..1].to_uppercase(), &evidence[1..]);
    Some(Finding { kind: FindingKind::Miscalibrated, message })
}
