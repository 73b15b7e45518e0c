/// A stable counting sort of columns, with buffers that it keeps.
#[derive(Default)]
pub(super) struct Sorter {
    ends: Vec<u32>,
    /// For a caller that has no buffer of its own.
    pub sorted: Vec<u64>,
}

impl Sorter {
    /// Puts the columns end to end in `sorted`, each in the order of `ids`. Those are below `count`,
    /// and it overwrites them.
    pub fn sort<'a>(
        &mut self,
        ids: &mut [u32],
        count: usize,
        columns: impl ExactSizeIterator<Item = &'a [u64]>,
        sorted: &mut Vec<u64>,
    ) {
        self.ends.clear();
        self.ends.resize(count, 0);
        place(ids, &mut self.ends);
        sorted.resize(sorted.len().max(columns.len() * ids.len()), 0);
        for (index, column) in columns.enumerate() {
            scatter(ids, column, &mut sorted[index * ids.len()..]);
        }
    }

    /// Where each id's rows lie in the sorted columns.
    pub fn runs(&self) -> impl Iterator<Item = std::ops::Range<usize>> + Clone {
        self.ends.iter().scan(0, |start, &end| Some(std::mem::replace(start, end as usize)..end as usize))
    }
}

/// Turns each id into its row's place once sorted, and `ends`, from zeros, into the ends of the runs.
#[inline(never)]
fn place(ids: &mut [u32], ends: &mut [u32]) {
    ids.iter().for_each(|&id| ends[id as usize] += 1);
    ends.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for id in ids {
        let next = &mut ends[*id as usize];
        (*id, *next) = (*next, *next + 1);
    }
}

#[inline(never)]
fn scatter(places: &[u32], column: &[u64], sorted: &mut [u64]) {
    for (&place, &word) in places.iter().zip(column) {
        sorted[place as usize] = word;
    }
}
