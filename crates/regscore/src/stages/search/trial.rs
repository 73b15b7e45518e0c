//! The last round: the exact sums of each slice, by the very filter that its conditions make.

use regscore_core::wire::fingerprint::key_hash;

use super::{Sample, Scratch, find_bins};
use crate::plan::SearchPlan;
use crate::search::{Quad, Tally, Trial, TrialPlan, add_to};
use crate::stages::filter::Sift;
use crate::stages::mask::RowMask;

pub(in crate::stages) struct Trials<'p> {
    plan: &'p TrialPlan,
    sift: Sift,
    listed: Vec<u32>,
    pub trial: Trial,
}

impl<'p> Trials<'p> {
    pub fn new(plan: &'p TrialPlan, groups: usize) -> Self {
        let clusters = || vec![Quad::default(); Trial::CLUSTERS];
        let tally = Tally {
            counts: Quad::default(),
            by_place: clusters(),
            by_row: if plan.is_paired { clusters() } else { Vec::new() },
            by_group: vec![clusters(); groups],
        };
        let shared_rows = (0..plan.slices.len()).map(|earlier| vec![0; earlier]).collect();
        let trial = Trial { tallies: vec![tally; plan.slices.len() + 1], shared_rows, rows: plan.rows };
        Self { plan, sift: Sift::default(), listed: Vec::new(), trial }
    }

    pub fn take(&mut self, search: &SearchPlan, sample: &Sample<'_>, scratch: &mut Scratch) {
        let (rows, (cuts, usual)) = (sample.rows, &self.plan.expected);
        sample.find_terms(scratch, false, true);
        find_bins(rows.numbers(sample.predicted), cuts, &mut scratch.ids);
        for ((counts, [weight, ..]), &bin) in scratch.counts.iter_mut().zip(&scratch.errors).zip(&scratch.ids)
        {
            counts[2] = weight * usual.get(bin as usize).unwrap_or(&0.0);
        }
        let all = sample.share.picked.cloned().unwrap_or_else(|| RowMask::all(rows.len));
        let mut masks = Vec::new();
        for &slice in &self.plan.slices {
            let mut mask = all.clone();
            mask.keep(self.sift.meeting(&search.slices[slice], rows));
            masks.push(mask);
        }
        for (shared, mask) in self.trial.shared_rows.iter_mut().zip(&masks) {
            shared
                .iter_mut()
                .zip(&masks)
                .for_each(|(shared, earlier)| *shared += mask.count_shared(earlier) as u64);
        }
        masks.push(all);

        let before = self.trial.tallies[masks.len() - 1].counts[0];
        // The picked rows are taken to lie evenly over the batch.
        let [start, step] = [before, sample.share.count as f64 / rows.len as f64]
            .map(|rows| rows * Trial::CLUSTERS as f64 / self.plan.rows as f64);
        let cluster = |hash: u64| (hash >> 58) as usize;
        let (errors, counts) = (&scratch.errors[..], &scratch.counts[..]);
        for (tally, mask) in self.trial.tallies.iter_mut().zip(&masks) {
            let listed = mask.list(mask.count(), &mut self.listed);
            let place = |row: u32| ((start + step * f64::from(row)) as usize).min(Trial::CLUSTERS - 1);
            add_to(&mut tally.counts, &sum(counts, listed));
            let mut rest = listed;
            while let Some(&first) = rest.first() {
                let together;
                (together, rest) = rest.split_at(rest.partition_point(|&row| place(row) == place(first)));
                add_to(&mut tally.by_place[place(first)], &sum(errors, together));
            }
            let each = || listed.iter().map(|&row| (row as usize, &errors[row as usize]));
            for (clusters, hashes) in tally.by_group.iter_mut().zip(&sample.hashes.groups) {
                each().for_each(|(row, terms)| add_to(&mut clusters[cluster(hashes[row])], terms));
            }
            if self.plan.is_paired {
                let hash = |row: usize| {
                    sample
                        .hashes
                        .ids
                        .as_ref()
                        .map_or_else(|| key_hash(before as u64 + row as u64), |ids| ids[row])
                };
                each().for_each(|(row, terms)| add_to(&mut tally.by_row[cluster(hash(row))], terms));
            }
        }
    }
}

fn sum(terms: &[Quad], rows: &[u32]) -> Quad {
    // Two sums, so that no step waits for the one before.
    let (mut sums, (pairs, odd)) = ([Quad::default(); 2], rows.as_chunks::<2>());
    for &[first, second] in pairs {
        add_to(&mut sums[0], &terms[first as usize]);
        add_to(&mut sums[1], &terms[second as usize]);
    }
    let [mut sum, other] = sums;
    odd.iter().map(|&row| &terms[row as usize]).chain([&other]).for_each(|terms| add_to(&mut sum, terms));
    sum
}
