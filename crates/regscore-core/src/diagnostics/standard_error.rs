//! How sure an estimate is, where rows may err alike.

use distrs::{Normal, StudentsT};

use super::thresholds::{BEYOND_GROUPS, Z_95, Z_CLEAR, Z_DEPENDENT};
use crate::accumulators::Clusters;
use crate::accumulators::clusters::WEIGHT;

/// A standard error, and how well that itself is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StandardError {
    pub size: f64,
    /// Of Student's t; infinite for the normal distribution.
    pub degrees: f64,
}

/// What is known of how the rows of one result hang together.
#[derive(Default)]
pub(crate) struct Dependence<'a> {
    /// Each of some columns, with its clusters.
    pub groups: Vec<(&'a str, &'a Clusters)>,
    /// Unless the order of the rows means nothing.
    pub stretches: Option<Clusters>,
}

impl StandardError {
    pub(crate) fn normal(size: f64) -> Self {
        Self { size, degrees: f64::INFINITY }
    }

    /// The distance that is as unlikely as `z` normal standard errors.
    pub fn reach(self, z: f64) -> f64 {
        if self.degrees < 1e5 {
            self.size * StudentsT::ppf(Normal::cdf(z, 0.0, 1.0), (self.degrees + 1e-6).floor().max(1.0))
        } else {
            self.size * z
        }
    }

    /// Whether an effect of this size, either way, is beyond chance.
    pub fn shows(self, effect: f64) -> bool {
        effect != 0.0 && effect.abs() >= self.reach(Z_CLEAR)
    }

    /// Of the difference from an estimate on other rows, by Welch's rule.
    pub(crate) fn apart_from(self, other: Self) -> Self {
        let size = self.size.hypot(other.size);
        let doubt = |part: Self| (part.size / size).powi(4) / part.degrees;
        Self { size, degrees: 1.0 / (doubt(self) + doubt(other)) }
    }

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { size: self.size * factor, ..self }
    }

    /// An undefined one stays so.
    pub fn or_wider(self, other: Self) -> Self {
        if other.reach(Z_95) > self.reach(Z_95) { other } else { self }
    }

    /// Of a weighted mean, from the total of its terms in each cluster.
    pub(crate) fn among(clusters: &Clusters, totals: &[f64]) -> Self {
        Self::of_deviations(&deviations(clusters, totals))
    }

    /// Of a mean, from how far each cluster moves it and that cluster's share of the weight.
    pub fn of_deviations(deviations: &[(f64, f64)]) -> Self {
        let (mut variance, mut squared_shares) = (0.0, 0.0);
        for (deviation, share) in deviations {
            // A large cluster draws the mean to itself, and so seems to stray less than it does.
            variance += deviation * deviation / (1.0 - share).max(1e-9);
            squared_shares += share * share;
        }
        Self { size: variance.sqrt(), degrees: (1.0 / squared_shares - 1.0).max(1.0) }
    }

    /// So few stretches give a rough figure, which is used only where it shows that rows depend.
    /// Beside groups, it must show far more than those do, such as a drift that all of them share.
    pub(crate) fn widened_by_stretches(self, stretches: &Clusters, totals: &[f64], has_groups: bool) -> Self {
        let among = Self::among(stretches, totals);
        if !among.exceeds(self) || (has_groups && among.size < BEYOND_GROUPS * self.size) {
            return self;
        }
        // A group or a slow swing lies across the cut between two stretches.
        let across: f64 = deviations(stretches, totals).windows(2).map(|pair| pair[0].0 * pair[1].0).sum();
        self.or_wider(Self { size: (among.size.powi(2) + 2.0 * across.max(0.0)).sqrt(), ..among })
    }

    /// Whether clusters that give this differ by more than independent rows would: χ², in
    /// Wilson and Hilferty's form.
    pub fn exceeds(self, independent: Self) -> bool {
        let spread = 2.0 / (9.0 * self.degrees);
        (self.size / independent.size).powi(2) > (1.0 - spread + Z_DEPENDENT * spread.sqrt()).powi(3)
    }
}

/// For each cluster with rows: how far it moves the mean, and its share of the weight.
fn deviations(clusters: &Clusters, totals: &[f64]) -> Vec<(f64, f64)> {
    let weights = clusters.each(WEIGHT);
    let (weight, total): (f64, f64) = (weights.iter().sum(), totals.iter().sum());
    let occupied = totals.iter().zip(weights).filter(|(_, part)| *part > 0.0);
    occupied
        .map(|(of_cluster, part)| ((of_cluster - part / weight * total) / weight, part / weight))
        .collect()
}

impl Dependence<'_> {
    /// `totals` gives the total of a mean's terms in each cluster, if that is kept.
    pub fn widen(
        &self,
        independent: StandardError,
        totals: impl Fn(&Clusters) -> Option<Vec<f64>>,
    ) -> StandardError {
        let among = |clusters| Some(StandardError::among(clusters, &totals(clusters)?));
        let in_groups = self
            .groups
            .iter()
            .filter_map(|(_, clusters)| among(clusters))
            .fold(independent, StandardError::or_wider);
        match self.stretches.as_ref().and_then(|stretches| Some((stretches, totals(stretches)?))) {
            Some((stretches, totals)) => {
                in_groups.widened_by_stretches(stretches, &totals, !self.groups.is_empty())
            }
            None => in_groups,
        }
    }
}
