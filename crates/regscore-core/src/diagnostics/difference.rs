//! The difference in a mean loss between two models. Pairing removes the variation that they
//! share, which an unpaired test would take for noise.

use super::thresholds::Z_95;
use super::{StandardError, Subject};
use crate::accumulators::{Clusters, few_and_long};
use crate::losses::Loss;

pub(crate) struct Difference {
    /// The baseline's mean and the challenger's; NaN where undefined.
    pub means: [f64; 2],
    /// `None` under 30 rows, and where the sums for it were not kept.
    pub error: Option<StandardError>,
    /// What that would be on independent rows.
    pub narrow_error: Option<StandardError>,
    pub is_paired: bool,
}

struct Contest<'a> {
    baseline: &'a Subject<'a>,
    challenger: &'a Subject<'a>,
    loss: Loss,
}

impl Difference {
    pub fn new(baseline: &Subject<'_>, challenger: &Subject<'_>, loss: Loss) -> Self {
        let (both, contest) = ([baseline, challenger], Contest { baseline, challenger, loss });
        let paired = contest.paired();
        let errors = paired.or_else(|| contest.unpaired());
        let means = both.map(|subject| subject.model().mean_of(loss).unwrap_or(f64::NAN));
        // The MAPE is a mean over the rows whose actual is not zero.
        let moments = &baseline.model().summary.moments;
        let scale =
            if loss == Loss::Relative { moments.weight() / moments.nonzero_weight.value() } else { 1.0 };
        let has_enough_rows = both.iter().all(|subject| subject.estimates.has_enough_rows());
        let usable = |index: usize| {
            let error = errors?[index].times(scale);
            (has_enough_rows && (error.size + means[0] + means[1]).is_finite()).then_some(error)
        };
        Self { means, narrow_error: usable(0), error: usable(1), is_paired: paired.is_some() }
    }

    /// Challenger minus baseline.
    pub fn size(&self) -> f64 {
        self.means[1] - self.means[0]
    }

    pub fn interval(&self) -> Option<[f64; 2]> {
        let reach = self.error?.reach(Z_95);
        Some([self.size() - reach, self.size() + reach])
    }

    /// `margin` is a fraction of the baseline's mean.
    pub fn is_within(&self, margin: f64) -> bool {
        self.interval().is_some_and(|ends| ends.iter().all(|end| end.abs() <= margin * self.means[0]))
    }
}

impl Contest<'_> {
    /// The standard error on independent rows, and on these.
    fn paired(&self) -> Option<[StandardError; 2]> {
        let (old, new) = (self.baseline, self.challenger);
        let in_groups = self.in_groups();
        let by_row =
            self.by_row().or_else(|| self.among(old.model().by_id.as_ref()?, new.model().by_id.as_ref()?));
        // Values of one column are never paired by their order alone, which may be chance.
        let may_pair_by_order = by_row.is_some() || old.set.model.is_none() || new.set.model.is_none();
        let stretches = if may_pair_by_order && old.has_stretches() && new.has_stretches() {
            old.model().stretches.in_common(&new.model().stretches)
        } else {
            None
        };
        let by_order = stretches.as_ref().and_then(|[old, new]| self.among(old, new));
        let narrow = by_row.or(by_order).or(in_groups)?;
        let has_groups = |subject: &Subject<'_>| !subject.dependence.groups.is_empty();
        let mut honest = narrow.or_wider(in_groups.unwrap_or(narrow));
        if let Some([old_stretches, new_stretches]) = stretches.filter(|_| by_order.is_some())
            && old.dependence.stretches.is_some()
            && new.dependence.stretches.is_some()
        {
            let [before, after] = [&old_stretches, &new_stretches].map(few_and_long);
            honest = honest.widened_by_stretches(
                &before,
                &self.differences(&before, &after)?,
                in_groups.is_some(),
            );
        }
        // Where the two have other clusters, the difference is taken to depend as their own errors do.
        if in_groups.is_none() && (by_order.is_none() || has_groups(old) || has_groups(new)) {
            honest = [old, new]
                .map(|subject| self.inflated(narrow, subject))
                .into_iter()
                .fold(honest, StandardError::or_wider);
        }
        Some([narrow, honest])
    }

    fn by_row(&self) -> Option<StandardError> {
        let (set, summary) = (self.baseline.set, &self.baseline.model().summary);
        if !std::ptr::eq(set, self.challenger.set) {
            return None;
        }
        let models = [self.baseline.column, self.challenger.column];
        let mut pairs = set.pairs.iter().filter(|paired| paired.loss == self.loss);
        let size = pairs.find_map(|paired| {
            paired.standard_error(models, summary.moments.weight(), summary.higher.actual[0])
        })?;
        let degrees = if self.baseline.has_stretches() {
            self.baseline.estimates.effective_rows - 1.0
        } else {
            f64::INFINITY
        };
        Some(StandardError { size, degrees })
    }

    /// The widest, if both have the same groups.
    fn in_groups(&self) -> Option<StandardError> {
        let (old, new) = (&self.baseline.dependence.groups, &self.challenger.dependence.groups);
        let of_column = |&(_, new): &(&str, &Clusters)| old.iter().find_map(|(_, old)| self.among(old, new));
        new.iter().map(of_column).collect::<Option<Vec<_>>>()?.into_iter().reduce(StandardError::or_wider)
    }

    fn among(&self, old: &Clusters, new: &Clusters) -> Option<StandardError> {
        if old.occupied() < 2 || !old.matches(new) {
            return None;
        }
        Some(StandardError::among(old, &self.differences(old, new)?))
    }

    fn differences(&self, old: &Clusters, new: &Clusters) -> Option<Vec<f64>> {
        let (before, after) = (old.totals(self.loss)?, new.totals(self.loss)?);
        Some(before.iter().zip(after).map(|(before, after)| after - before).collect())
    }

    fn inflated(&self, narrow: StandardError, subject: &Subject<'_>) -> StandardError {
        let [own_narrow, own] = [subject.narrow_estimates, subject.estimates]
            .map(|of| if self.loss == Loss::Squared { of.ln_rmse_error } else { of.ln_mae_error });
        if own.size > own_narrow.size { own.times(narrow.size / own_narrow.size) } else { narrow }
    }

    fn unpaired(&self) -> Option<[StandardError; 2]> {
        let (old, new) = (self.own_errors(self.baseline)?, self.own_errors(self.challenger)?);
        Some([0, 1].map(|index| old[index].apart_from(new[index])))
    }

    fn own_errors(&self, subject: &Subject<'_>) -> Option<[StandardError; 2]> {
        let both = [subject.narrow_estimates, subject.estimates];
        match self.loss {
            Loss::Absolute => Some(both.map(|of| of.ln_mae_error.times(of.mae))),
            Loss::Squared => Some(both.map(|of| of.ln_rmse_error.times(2.0 * of.mse))),
            _ if !subject.has_stretches() => None,
            loss => {
                let short = &subject.model().stretches.clusters;
                let narrow = StandardError::among(short, &short.totals(loss)?);
                Some([narrow, subject.dependence.widen(narrow, |clusters| clusters.totals(loss))])
            }
        }
    }
}
