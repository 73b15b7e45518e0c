//! Finds a label by its id alone, where the ids rise and are spread evenly. That proves that none repeats,
//! and saves making a hash table, and one of the two cache misses that finding a label in it costs.

use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::Relaxed};

use regscore_core::prefetch;
use regscore_io::Result;

use super::page::{PAGE_BITS, PAGE_ROWS, Page, Shape, words_of};
use crate::exec::Workers;

/// On average, a bucket has from half this many labels up to this many.
const LABELS_A_BUCKET: usize = 12;
/// Where the average label shares its bucket with more than this, hashing is quicker.
const CROWDED: u64 = 64;
/// Labels that are looked at on the way from a guess, before its bucket is searched.
const STEPS: usize = 3;

/// The range of the ids, cut into buckets of one width.
pub(super) struct Directory {
    least: i64,
    shift: u32,
    /// For each bucket, the first label that is in it or a later one; and then the end of the labels.
    starts: Vec<AtomicU32>,
}

impl Directory {
    /// `None` where the ids don't suit one.
    pub fn new(pages: &[Page], shape: Shape, workers: &Workers) -> Result<Option<Self>> {
        if pages.is_empty() || shape.ids > 1 || pages.iter().any(Page::has_hashed_ids) {
            return Ok(None);
        }
        let width = shape.words();
        let ends: Vec<_> =
            pages.iter().map(|page| [id_in(page, 0, width), id_in(page, PAGE_ROWS, width)]).collect();
        if !ends.as_flattened().is_sorted() || !ends.is_sorted_by(|page, next| page[1] < next[0]) {
            return Ok(None);
        }
        let rows = pages.iter().map(|page| page.rows(shape)).sum::<usize>();
        let (least, span) = (ends[0][0], ends[ends.len() - 1][1].abs_diff(ends[0][0]));
        let shift =
            (span / (2 * rows / LABELS_A_BUCKET + 2) as u64).checked_ilog2().map_or(0, |bits| bits + 1);
        let directory = Self { least, shift, starts: bytemuck::zeroed_vec((span >> shift) as usize + 2) };
        let end = (pages.len() - 1) * PAGE_ROWS + pages[pages.len() - 1].rows(shape);
        directory.starts[directory.starts.len() - 1].store(end as u32, Relaxed);

        let (all_rise, crowding) = (AtomicBool::new(true), AtomicU64::new(0));
        workers.for_each(pages.len(), rows > 1 << 16, |number| {
            let first_bucket =
                number.checked_sub(1).map_or(0, |before| directory.bucket(ends[before][1]) + 1);
            match directory.enter(&pages[number], number, width, first_bucket) {
                Some(pairs) => _ = crowding.fetch_add(pairs, Relaxed),
                None => all_rise.store(false, Relaxed),
            }
        })?;
        let is_even = crowding.into_inner() <= CROWDED * rows as u64;
        Ok((all_rise.into_inner() && is_even).then_some(directory))
    }

    /// Fills in the buckets that start in a page. Gives the sum of the squares of its labels in each bucket,
    /// or `None` if its ids don't rise.
    fn enter(&self, page: &Page, number: usize, width: usize, mut next_bucket: usize) -> Option<u64> {
        let ids = page.words.iter().step_by(width).map(|&word| word as i64);
        if !ids.clone().is_sorted_by(|id, next| id < next) {
            return None;
        }
        let (mut squares, mut run) = (0, 0);
        for (label, id) in ((number * PAGE_ROWS) as u32..).zip(ids) {
            while next_bucket <= self.bucket(id) {
                self.starts[next_bucket].store(label, Relaxed);
                (next_bucket, run) = (next_bucket + 1, 0);
            }
            (squares, run) = (squares + 2 * run + 1, run + 1);
        }
        Some(squares)
    }

    /// An id outside the range gets the last one, where it is not found.
    #[inline(always)]
    fn bucket(&self, id: i64) -> usize {
        ((id.wrapping_sub(self.least) as u64 >> self.shift) as usize).min(self.starts.len() - 2)
    }

    #[inline(always)]
    fn labels_near(&self, id: i64) -> [u32; 2] {
        let bucket = self.bucket(id);
        [self.starts[bucket].load(Relaxed), self.starts[bucket + 1].load(Relaxed)]
    }

    #[inline(always)]
    pub fn prefetch(&self, id: i64) {
        prefetch(self.starts.as_ptr().wrapping_add(self.bucket(id)));
    }

    /// The label that would have this id if those of its bucket were evenly spaced. It also asks for the
    /// labels around that one.
    #[inline(always)]
    pub fn guess(&self, pages: &[Page], width: usize, id: i64) -> u32 {
        let [start, end] = self.labels_near(id);
        let fraction = (id.wrapping_sub(self.least) as u64) << (63 - self.shift) << 1 >> 32;
        let label = start + ((u64::from(end - start) * fraction) >> 32) as u32;
        let page = &pages[(label >> PAGE_BITS) as usize];
        let words = page.words.as_ptr().wrapping_add(label as usize % PAGE_ROWS * width);
        prefetch(words.wrapping_sub(width));
        prefetch(words.wrapping_add(2 * width - 1));
        label
    }

    /// The label that has this id, and its words.
    #[inline(always)]
    pub fn find<'a>(&self, pages: &'a [Page], width: usize, id: i64, guess: u32) -> Option<(u32, &'a [u64])> {
        let (page, mut row) = (&pages[(guess >> PAGE_BITS) as usize], guess as usize % PAGE_ROWS);
        // With no branch, since which way to go can't be predicted.
        for _ in 0..STEPS {
            row = row.saturating_add_signed(id.cmp(&id_in(page, row, width)) as isize);
        }
        match page.words.get(row * width..(row + 1) * width) {
            Some(words) if words[0] as i64 == id => {
                Some((guess >> PAGE_BITS << PAGE_BITS | row as u32, words))
            }
            _ => self.search(pages, width, id),
        }
    }

    #[inline(never)]
    fn search<'a>(&self, pages: &'a [Page], width: usize, id: i64) -> Option<(u32, &'a [u64])> {
        let [mut start, mut end] = self.labels_near(id);
        while start < end {
            let middle = start.midpoint(end);
            let (page, row) = (&pages[(middle >> PAGE_BITS) as usize], middle as usize % PAGE_ROWS);
            if id_in(page, row, width) < id { start = middle + 1 } else { end = middle }
        }
        words_of(pages, start, width).filter(|words| words[0] as i64 == id).map(|words| (start, words))
    }
}

/// Numbers past the end of a short page stand for its last label, so that ids never fall as numbers rise.
#[inline(always)]
fn id_in(page: &Page, row: usize, width: usize) -> i64 {
    page.words[(row * width).min(page.words.len() - width)] as i64
}
