//! The second round: sums over each two of a few features.

use super::{Sample, Scratch, find_bins, scatter};
use crate::plan::{ColumnId, SearchPlan};
use crate::search::{Bins, Quad};

pub(in crate::stages) struct Pairs<'p> {
    grids: &'p [(usize, Bins)],
    /// Each picked row's bin in each of those.
    bins: Vec<Vec<u32>>,
    pub tables: Vec<Vec<Quad>>,
}

/// Each feature with each before it.
fn each_pair(count: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..count).flat_map(|later| (0..later).map(move |earlier| (later, earlier)))
}

impl<'p> Pairs<'p> {
    pub fn new(grids: &'p [(usize, Bins)]) -> Self {
        let table = |(later, earlier): (usize, usize)| {
            vec![Quad::default(); grids[later].1.count() * grids[earlier].1.count()]
        };
        Self {
            grids,
            bins: vec![Vec::new(); grids.len()],
            tables: each_pair(grids.len()).map(table).collect(),
        }
    }

    pub fn take(&mut self, plan: &SearchPlan, sample: &Sample<'_>, scratch: &mut Scratch) {
        sample.find_terms(scratch, true, false);
        for ((feature, grid), bins) in self.grids.iter().zip(&mut self.bins) {
            let feature = &plan.features[*feature];
            match (grid, feature.1) {
                (Bins::Ranges(cuts), _) => find_bins(
                    &sample.numbers(feature, &mut scratch.numbers[0]).unwrap_or_default(),
                    cuts,
                    bins,
                ),
                (Bins::Texts(texts), ColumnId::Key(id)) => {
                    let keys = sample.share.pick(sample.rows.words(id), &mut scratch.keys);
                    let key = |text: &Option<String>| {
                        text.as_ref().map_or(Some(regscore_io::Key::NULL), |text| {
                            sample.rows.keys(id).find(text.as_bytes())
                        })
                    };
                    bins.clear();
                    bins.resize(keys.len(), texts.len() as u32);
                    for (bin, wanted) in (0..).zip(texts).filter_map(|(bin, text)| Some((bin, key(text)?))) {
                        fearless_simd::dispatch!(fearless_simd::Level::new(), _ => {
                            bins.iter_mut().zip(keys).for_each(|(slot, &key)| *slot = if key == wanted { bin } else { *slot });
                        });
                    }
                }
                (Bins::Texts(_), ColumnId::Number(_)) => {
                    unreachable!("a feature has one kind in every round")
                }
            }
        }
        for ((later, earlier), table) in each_pair(self.grids.len()).zip(&mut self.tables) {
            let width = self.grids[earlier].1.count();
            let cells = self.bins[later]
                .iter()
                .zip(&self.bins[earlier])
                .map(|(&row, &column)| row as usize * width + column as usize);
            scatter(table, cells, &scratch.errors);
        }
    }
}
