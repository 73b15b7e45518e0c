//! The ranges and sets of values, of one feature or of two, that are worth a trial.

use regscore_core::diagnostics::thresholds::{BIAS_SHARE, SLICE_EXCESS, SLICE_RATIO, SLICE_SETBACK};
use regscore_core::report::SliceKind;

use super::axis::Part;
use super::{Axis, Bins, Quad, Totals};

/// Where nearly all rows are weak, it is the rest that are strong.
const LARGEST_SHARE: f64 = 0.85;
const MOST_TEXTS: usize = 8;
const FEATURES_IN_PAIRS: usize = 6;
const MOST_TRIED: usize = 24;
/// Neighbouring edges give nearly the same slice, so a feature counts as having no more than this many.
const DISTINCT_EDGES: usize = 30;

pub(crate) struct Candidate {
    pub conditions: Vec<String>,
    /// By their places among all.
    pub features: Vec<usize>,
    pub is_regression: bool,
    /// As far as the bins give them.
    pub totals: Totals,
    /// The logarithm of how many others like it were searched.
    pub ln_choices: f64,
}

/// What a search looks for.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Squared,
    /// One wild row draws the search for squared error to itself, and not this one.
    Absolute,
    Bias,
    Regression,
}

/// The features of one result.
pub(crate) struct Field<'a> {
    /// Each by its place among all features; without those that can't be used.
    pub axes: Vec<(usize, Axis<'a>)>,
    pub all: Totals,
    pub has_baseline: bool,
    /// The weight of the smallest slice.
    pub least_weight: f64,
}

impl Totals {
    /// What kind of weakness these rows have, if it is large enough to matter.
    pub fn weakness(&self, all: &Self, is_regression: bool) -> Option<SliceKind> {
        let (rest, least) = (*all - *self, SLICE_EXCESS * all.squared);
        if self.weight > LARGEST_SHARE * all.weight {
            return None;
        }
        if is_regression {
            let is_large = self.squared >= SLICE_SETBACK * (self.squared - self.beyond_baseline);
            return (is_large && self.setback(all) > least).then_some(SliceKind::Regression);
        }
        let (excess, rmse) = (self.excess(all), self.mse().sqrt());
        if self.weight * (self.bias().powi(2) - all.bias().powi(2)) > excess / 2.0 {
            let apart = self.bias().abs().min((self.bias() - rest.bias()).abs());
            (excess > least && apart >= BIAS_SHARE * rmse).then_some(SliceKind::Bias)
        } else {
            (excess > least && self.mse() >= SLICE_RATIO.powi(2) * rest.mse()).then_some(SliceKind::Error)
        }
    }

    /// The squared error that mending these rows would remove.
    pub fn importance(&self, all: &Self, is_regression: bool) -> f64 {
        if is_regression { self.setback(all) } else { self.excess(all) }
    }
}

impl Field<'_> {
    fn aims(&self) -> impl Iterator<Item = Aim> + use<> {
        [Aim::Squared, Aim::Absolute, Aim::Bias]
            .into_iter()
            .chain(self.has_baseline.then_some(Aim::Regression))
    }

    fn gain(&self, aim: Aim, part: &Totals) -> f64 {
        let all = &self.all;
        match aim {
            Aim::Squared => part.excess(all),
            Aim::Absolute => part.absolute - part.weight * all.absolute / all.weight,
            Aim::Bias if part.bias().abs() > all.bias().abs() => {
                part.weight * (part.bias() - all.bias()).powi(2)
            }
            Aim::Bias => 0.0,
            Aim::Regression => part.setback(all),
        }
    }

    fn fits(&self, part: &Totals) -> bool {
        (self.least_weight..=LARGEST_SHARE * self.all.weight).contains(&part.weight)
    }

    /// Every range of these bins, with its totals; or for texts, each and the best few together.
    fn parts(&self, aim: Aim, bins: &Bins, totals: &[Totals], mut take: impl FnMut(Part, Totals)) {
        let (&last, totals) = totals.split_last().expect("there is always the last bin");
        if matches!(bins, Bins::Ranges(_)) {
            for start in 0..totals.len() {
                let mut sum = Totals::default();
                for (end, &bin) in (start + 1..).zip(&totals[start..]) {
                    sum = sum + bin;
                    take(Part::Range(start..end), sum);
                }
            }
            return take(Part::Missing, last);
        }
        let gains: Vec<_> = totals.iter().map(|bin| self.gain(aim, bin)).collect();
        let mut order: Vec<_> =
            (0..totals.len()).filter(|&bin| totals[bin].weight >= self.least_weight / 6.0).collect();
        order.sort_by(|&a, &b| gains[b].total_cmp(&gains[a]));
        order.iter().take(4 * MOST_TEXTS).for_each(|&bin| take(Part::Texts(vec![bin]), totals[bin]));
        let Some(&best) = order.first() else { return };
        // A value that adds little is more likely to be there by chance.
        order.retain(|&bin| {
            gains[bin] >= gains[best] / 5.0
                && (aim != Aim::Bias || totals[bin].bias() * totals[best].bias() > 0.0)
        });
        for count in 2..=order.len().min(MOST_TEXTS) {
            take(Part::Texts(order[..count].to_vec()), order[..count].iter().map(|&bin| totals[bin]).sum());
        }
    }

    /// The part that gains most, with its totals and gain.
    fn best(&self, aim: Aim, bins: &Bins, totals: &[Totals]) -> Option<(Part, Totals, f64)> {
        let mut best: Option<(Part, Totals, f64)> = None;
        self.parts(aim, bins, totals, |part, sum| {
            if self.fits(&sum) && self.gain(aim, &sum) > best.as_ref().map_or(0.0, |best| best.2) {
                best = Some((part, sum, self.gain(aim, &sum)));
            }
        });
        best
    }

    /// With `may_round`, the edges move to round values, and a trial must then give the figures.
    pub fn singles(&self, may_round: bool) -> Vec<Candidate> {
        let mut found = Vec::new();
        for ((feature, axis), aim) in
            self.axes.iter().flat_map(|axis| self.aims().map(move |aim| (axis, aim)))
        {
            let Some((part, totals, _)) = self.best(aim, &axis.bins, &axis.totals) else { continue };
            let ends = match &part {
                Part::Range(bins) if may_round => Some(axis.rounded_ends(bins, |part| self.gain(aim, part))),
                _ => None,
            };
            found.push(Candidate {
                conditions: axis.conditions(&part, ends),
                features: vec![*feature],
                is_regression: aim == Aim::Regression,
                totals,
                ln_choices: (self.axes.len() as f64).ln() + ln_parts(&axis.bins, &part),
            });
        }
        found
    }

    /// The features that gain most by themselves, each in few bins that have its best edges among theirs.
    pub fn grids(&self) -> Vec<(usize, Bins)> {
        let mut grids = Vec::new();
        for (feature, axis) in &self.axes {
            let best = self.aims().filter_map(|aim| Some((aim, self.best(aim, &axis.bins, &axis.totals)?)));
            let worth = |(aim, (_, totals, _)): &(Aim, (Part, Totals, f64))| {
                totals.importance(&self.all, *aim == Aim::Regression)
            };
            // Of these, since a single wild row would put its every feature first.
            let steady =
                best.filter(|(aim, _)| *aim != Aim::Squared).max_by(|a, b| worth(a).total_cmp(&worth(b)));
            // A pair that matters shows in each of its features, less the share that is spread over their other rows.
            let Some(best) = steady.filter(|best| worth(best) > SLICE_EXCESS / 5.0 * self.all.squared) else {
                continue;
            };
            let (aim, (part, ..)) = &best;
            let (mut bins, _) = axis.coarse(|part| self.gain(*aim, part));
            if let (Bins::Ranges(cuts), Part::Range(range)) = (&mut bins, part) {
                cuts.extend(axis.rounded_ends(range, |part| self.gain(*aim, part)).into_iter().flatten());
                cuts.sort_by(f64::total_cmp);
                cuts.dedup();
            }
            grids.push((worth(&best), *feature, bins));
        }
        grids.sort_by(|a, b| b.0.total_cmp(&a.0));
        grids.into_iter().take(FEATURES_IN_PAIRS).map(|(_, feature, bins)| (feature, bins)).collect()
    }

    /// `tables` are over the first of these grids and more, as are the baseline's.
    pub fn pairs(
        &self,
        grids: &[(usize, Bins)],
        tables: &[Vec<Quad>],
        baseline: Option<&[Vec<Quad>]>,
    ) -> Vec<Candidate> {
        let pairs = (0..grids.len())
            .flat_map(|later| (0..later).map(move |earlier| [&grids[later], &grids[earlier]]));
        let mut found = Vec::new();
        for (index, (both, table)) in pairs.zip(tables).enumerate() {
            let before = |cell: usize| baseline.map(|tables| &tables[index][cell]);
            let cells: Vec<_> = table
                .iter()
                .enumerate()
                .map(|(cell, &sums)| Totals::new(sums, Quad::default(), before(cell)))
                .collect();
            found.extend(self.aims().filter_map(|aim| self.best_pair(aim, both, &cells)));
        }
        found
    }

    /// `cells` has a row for each bin of the first.
    fn best_pair(&self, aim: Aim, both: [&(usize, Bins); 2], cells: &[Totals]) -> Option<Candidate> {
        let [(_, across), (_, along)] = both;
        let rows: Vec<_> = cells.chunks(along.count()).collect();
        let of_rows: Vec<Totals> = rows.iter().map(|row| row.iter().copied().sum()).collect();
        let of_columns = |bins: &[usize]| -> Vec<Totals> {
            (0..along.count()).map(|column| bins.iter().map(|&row| rows[row][column]).sum()).collect()
        };
        let mut best: Option<([Part; 2], Totals, f64)> = None;
        self.parts(aim, across, &of_rows, |first, _| {
            let bins = match &first {
                Part::Range(bins) => bins.clone().collect(),
                Part::Missing => vec![rows.len() - 1],
                Part::Texts(bins) => bins.clone(),
            };
            if let Some((second, totals, gain)) = self.best(aim, along, &of_columns(&bins))
                && best.as_ref().is_none_or(|best| gain > best.2)
            {
                best = Some(([first, second], totals, gain));
            }
        });
        let (parts, totals, gain) = best?;
        // A second condition must earn its place: by much more gain, or as much in far fewer rows.
        let alone = [
            self.best(aim, across, &of_rows),
            self.best(aim, along, &of_columns(&Vec::from_iter(0..rows.len()))),
        ];
        let beats = |(_, single, most): &(Part, Totals, f64)| {
            gain >= 1.15 * most || (gain >= *most && totals.weight <= 0.7 * single.weight)
        };
        let mut candidate = Candidate {
            conditions: Vec::new(),
            features: both.map(|grid| grid.0).into(),
            is_regression: aim == Aim::Regression,
            totals,
            ln_choices: 2.0 * (self.axes.len() as f64).ln(),
        };
        for ((feature, bins), part) in both.into_iter().zip(&parts).rev() {
            let axis = &self.axes.iter().find(|axis| axis.0 == *feature)?.1;
            candidate.conditions.extend(bins.conditions(axis.feature, part));
            candidate.ln_choices += ln_parts(&axis.bins, part);
        }
        // A bias by chance may lie within rows whose errors are large for one of the two alone.
        let is_as_aimed = aim != Aim::Bias || totals.weakness(&self.all, false) == Some(SliceKind::Bias);
        (is_as_aimed && alone.iter().flatten().all(beats)).then_some(candidate)
    }

    /// Those that would matter if they were real, each once and the most important first.
    pub fn shortlist(&self, mut found: Vec<Candidate>) -> Vec<Candidate> {
        found.retain(|candidate| {
            !candidate.conditions.is_empty()
                && candidate.totals.weakness(&self.all, candidate.is_regression).is_some()
        });
        let importance =
            |candidate: &Candidate| candidate.totals.importance(&self.all, candidate.is_regression);
        found.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        let mut kept: Vec<Candidate> = Vec::new();
        for candidate in found {
            let alike = kept.iter().filter(|other| other.is_regression == candidate.is_regression);
            let is_new = alike.clone().all(|other| other.conditions != candidate.conditions);
            // Room is left for single features, which are easier to prove.
            let pairs = alike.filter(|other| other.features.len() > 1).count();
            if is_new && (candidate.features.len() == 1 || pairs < MOST_TRIED / 3) && kept.len() < MOST_TRIED
            {
                kept.push(candidate);
            }
        }
        kept
    }
}

/// The logarithm of how many parts like this one the bins have.
fn ln_parts(bins: &Bins, part: &Part) -> f64 {
    match part {
        Part::Texts(chosen) => {
            let ways: f64 = (0..chosen.len())
                .map(|taken| ((bins.count() - 1 - taken) as f64 / (taken + 1) as f64).ln())
                .sum();
            ways + (chosen.len() as f64 + 1.0).ln()
        }
        _ => ((bins.count().min(DISTINCT_EDGES) as f64).powi(2) / 2.0).ln(),
    }
}
