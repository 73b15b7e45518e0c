//! Whether a slice differs from the rest by more than chance, allowing for all that was searched.

use distrs::Normal;
use regscore_core::diagnostics::StandardError;
use regscore_core::diagnostics::thresholds::FALSE_SLICES;
use regscore_core::report::{SetResult, SliceKind};

use super::{Quad, Totals, add_to};

const STRETCHES: usize = 16;

/// One slice's sums, in each way of dealing the rows into clusters.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub counts: Quad,
    /// In a chunk, by each 64th of the set from the chunk's start; once merged, by the set's stretches.
    pub by_place: Vec<Quad>,
    /// By the hash of the id, or else of the row's number. Empty unless models are to be paired.
    pub by_row: Vec<Quad>,
    pub by_group: Vec<Vec<Quad>>,
}

/// One result on each slice of its plan, and last on all rows.
pub(crate) struct Trial {
    pub tallies: Vec<Tally>,
    /// For each slice, the rows that it shares with each before it.
    pub shared_rows: Vec<Vec<u64>>,
    /// Of the whole set.
    pub rows: u64,
}

impl Trial {
    pub const CLUSTERS: usize = 64;

    /// Of no rows yet, with room for those of `chunk`.
    pub fn before(chunk: &Self) -> Self {
        let zeros = |like: &Vec<Quad>| vec![Quad::default(); like.len()];
        let tally = |like: &Tally| Tally {
            counts: Quad::default(),
            by_place: vec![Quad::default(); STRETCHES],
            by_row: zeros(&like.by_row),
            by_group: like.by_group.iter().map(zeros).collect(),
        };
        Self {
            tallies: chunk.tallies.iter().map(tally).collect(),
            shared_rows: chunk.shared_rows.iter().map(|row| vec![0; row.len()]).collect(),
            rows: chunk.rows,
        }
    }

    /// Takes in the next chunk.
    pub fn merge(&mut self, chunk: Self) {
        let share_before = self.tallies[self.tallies.len() - 1].counts[0] / self.rows as f64;
        for (tally, later) in self.tallies.iter_mut().zip(&chunk.tallies) {
            add_to(&mut tally.counts, &later.counts);
            for (cell, sums) in later.by_place.iter().enumerate() {
                let place = (share_before + cell as f64 / Self::CLUSTERS as f64) * STRETCHES as f64;
                add_to(&mut tally.by_place[(place as usize).min(STRETCHES - 1)], sums);
            }
            let theirs = later.by_group.iter().flatten().chain(&later.by_row);
            tally
                .by_group
                .iter_mut()
                .flatten()
                .chain(&mut tally.by_row)
                .zip(theirs)
                .for_each(|(own, more)| add_to(own, more));
        }
        let theirs = chunk.shared_rows.iter().flatten();
        self.shared_rows.iter_mut().flatten().zip(theirs).for_each(|(own, more)| *own += more);
    }
}

impl Tally {
    pub fn totals(&self, baseline: Option<&Self>) -> Totals {
        Totals::new(self.errors(), self.counts, baseline.map(Self::errors).as_ref())
    }

    fn errors(&self) -> Quad {
        let mut errors = Quad::default();
        self.by_place.iter().for_each(|sums| add_to(&mut errors, sums));
        errors
    }

    fn without(&self, part: &Self) -> Self {
        let less = |all: &Quad, part: &Quad| std::array::from_fn(|index| all[index] - part[index]);
        let each = |all: &Vec<Quad>, part: &Vec<Quad>| {
            all.iter().zip(part).map(|(all, part)| less(all, part)).collect()
        };
        Self {
            counts: less(&self.counts, &part.counts),
            by_place: each(&self.by_place, &part.by_place),
            by_row: each(&self.by_row, &part.by_row),
            by_group: self.by_group.iter().zip(&part.by_group).map(|(all, part)| each(all, part)).collect(),
        }
    }
}

/// The mean of some term over some rows.
struct Mean {
    value: f64,
    /// Of one row's term.
    variance: f64,
    rows: f64,
    /// For each way in which rows may depend: how far each cluster moves the mean, and its share of the weight.
    deviations: Vec<Vec<(f64, f64)>>,
}

/// A slice and all rows, each with the same of the baseline where that is what it is held against.
pub(crate) struct Evidence<'a> {
    pub kind: SliceKind,
    pub result: &'a SetResult,
    /// The places of the groups that count for that result.
    pub groups: &'a [usize],
    /// The logarithm of how many slices could have been found in its place.
    pub ln_choices: f64,
}

impl Evidence<'_> {
    /// Large errors are tested by their absolute size, which one wild row moves less than their squares.
    fn lane(&self) -> usize {
        if self.kind == SliceKind::Bias { 1 } else { 2 }
    }

    fn z(&self) -> f64 {
        -Normal::ppf((FALSE_SLICES.ln() - self.ln_choices).exp().max(1e-300), 0.0, 1.0)
    }

    fn plain_mean(&self, totals: &Totals) -> Mean {
        let value =
            if self.kind == SliceKind::Bias { totals.bias() } else { totals.absolute / totals.weight };
        Mean {
            value,
            variance: (totals.mse() - value * value).max(0.0),
            rows: totals.effective_rows(),
            deviations: Vec::new(),
        }
    }

    fn deviations(&self, clusters: &[Quad]) -> Vec<(f64, f64)> {
        let [weight, total] =
            [0, self.lane()].map(|lane| clusters.iter().map(|sums| sums[lane]).sum::<f64>());
        clusters
            .iter()
            .map(|sums| ((sums[self.lane()] - sums[0] / weight * total) / weight, sums[0] / weight))
            .collect()
    }

    fn mean(&self, tally: &Tally, baseline: Option<&Tally>) -> Mean {
        let of = |tally: &Tally| {
            let by_place = self.result.uncertainty.order_matters.then_some(&tally.by_place);
            let ways = self.groups.iter().map(|&group| &tally.by_group[group]).chain(by_place);
            Mean {
                deviations: ways.map(|clusters| self.deviations(clusters)).collect(),
                ..self.plain_mean(&tally.totals(None))
            }
        };
        let own = of(tally);
        let Some((before, baseline)) = baseline.map(|baseline| (of(baseline), baseline)) else { return own };
        let by_row = less(&self.deviations(&tally.by_row), &self.deviations(&baseline.by_row));
        Mean {
            value: own.value - before.value,
            variance: StandardError::of_deviations(&by_row).size.powi(2) * own.rows,
            rows: own.rows,
            deviations: own
                .deviations
                .iter()
                .zip(&before.deviations)
                .map(|(own, before)| less(own, before))
                .collect(),
        }
    }

    /// How far the slice lies from the rest, and the standard error of that on independent rows.
    fn contrast(&self, slice: &Mean, rest: &Mean) -> (f64, StandardError) {
        let effect = match self.kind {
            SliceKind::Error => slice.value - rest.value,
            SliceKind::Bias => (slice.value - rest.value).abs(),
            SliceKind::Regression => slice.value - rest.value.max(0.0),
        };
        let size = (slice.variance.max(rest.variance) / slice.rows + rest.variance / rest.rows).sqrt();
        let most = if self.kind == SliceKind::Regression { Trial::CLUSTERS as f64 } else { f64::INFINITY };
        (effect, StandardError { size, degrees: slice.rows.min(most) - 1.0 })
    }

    pub fn is_clear(&self, [slice, all]: [&Tally; 2], baseline: Option<[&Tally; 2]>) -> bool {
        let before = baseline.map(|[slice, all]| (slice, all.without(slice)));
        let rest = self.mean(&all.without(slice), before.as_ref().map(|before| &before.1));
        let slice = self.mean(slice, before.as_ref().map(|before| before.0));
        let (effect, independent) = self.contrast(&slice, &rest);
        let shows = |error: StandardError| effect > error.reach(self.z());
        // A slice that many clusters have shows its own spread among them. For one that lies in a few,
        // such as a period, the rest must show how much clusters differ by chance.
        let holds = |(inside, outside): (&Vec<_>, &Vec<_>)| {
            let own = StandardError::of_deviations(&less(inside, outside));
            let (among_rest, alone) =
                (StandardError::of_deviations(outside), (rest.variance / rest.rows).sqrt());
            let crowding = |mean: &Mean, clusters: &[(f64, f64)]| {
                mean.rows * clusters.iter().map(|(_, share)| share * share).sum::<f64>()
            };
            let excess = ((among_rest.size / alone).powi(2) - 1.0).max(0.0);
            let inflation = 1.0 + excess * (crowding(&slice, inside) / crowding(&rest, outside)).max(1.0);
            let is_dependent = among_rest.exceeds(StandardError { size: alone, ..independent });
            let degrees = if is_dependent { among_rest.degrees } else { independent.degrees };
            shows(own) || shows(StandardError { size: independent.size * inflation.sqrt(), degrees })
        };
        shows(independent) && slice.deviations.iter().zip(&rest.deviations).all(holds)
    }

    /// Without a trial, a slice's rows are taken to depend as much as the set's do, and models are not paired.
    pub fn is_clear_from(&self, slice: &Totals, all: &Totals) -> bool {
        let [mut inside, mut outside] = [*slice, *all - *slice].map(|totals| self.plain_mean(&totals));
        if self.kind == SliceKind::Regression {
            for (mean, totals) in [(&mut inside, *slice), (&mut outside, *all - *slice)] {
                // The baseline's MAE, taken to have the same share of its RMSE.
                let before = mean.value * ((totals.squared - totals.beyond_baseline) / totals.squared).sqrt();
                (mean.value, mean.variance) = (mean.value - before, 2.0 * mean.variance);
            }
        }
        let (effect, independent) = self.contrast(&inside, &outside);
        let (estimates, whole) = (&self.result.estimates, self.plain_mean(all));
        let of_set = if self.kind == SliceKind::Bias { estimates.bias_error } else { estimates.ln_mae_error };
        let size = if self.kind == SliceKind::Bias { of_set.size } else { of_set.size * estimates.mae };
        let inflation = (size / (whole.variance / whole.rows).sqrt()).max(1.0);
        effect
            > StandardError {
                size: independent.size * inflation,
                degrees: independent.degrees.min(of_set.degrees),
            }
            .reach(self.z())
    }
}

/// The deviations of a difference of two means, with the shares of the first.
fn less(first: &[(f64, f64)], second: &[(f64, f64)]) -> Vec<(f64, f64)> {
    first.iter().zip(second).map(|((deviation, share), (other, _))| (deviation - other, *share)).collect()
}
