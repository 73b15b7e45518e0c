//! The labels, held in memory and indexed by id.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use regscore_core::prefetch;
use regscore_core::{Opt, say};
use regscore_io::{Error, Input, Keys, Result};

use super::directory::Directory;
use super::matched::Matched;
use super::page::{PAGE_BITS, PAGE_ROWS, Page, Shape, words_of};
use crate::exec::{Workers, lock};
use crate::stages::mask::RowMask;

/// Rows by which a prefetch runs ahead.
pub(super) const LEAD: usize = 24;

/// Reads the labels again, and gives a page that has each of these ids.
pub(crate) type ReadAgain<'a> = dyn Fn(&[&[u64]]) -> Result<Vec<Page>> + 'a;

pub(crate) struct LabelTable {
    pub(super) shape: Shape,
    pub(super) pages: Vec<Page>,
    pub(super) directory: Option<Directory>,
    /// Empty if there is a directory. Open-addressed: 0 is vacant; else a label's number plus one, under a few bits of its hash.
    slots: Vec<AtomicU32>,
    number_mask: u32,
    /// By model. Each is a thread's while it reads a chunk; bits that threads shared would bounce between them.
    matched: Mutex<HashMap<Option<String>, Vec<Matched>>>,
}

impl LabelTable {
    /// An error if two labels have one id.
    pub fn new(
        inputs: &[Input],
        shape: Shape,
        pages: Vec<Page>,
        workers: &Workers,
        read_again: &ReadAgain<'_>,
    ) -> Result<Self> {
        let rows = pages.iter().map(|page| page.rows(shape)).sum::<usize>();
        let directory = Directory::new(&pages, shape, workers)?;
        let table = Self {
            shape,
            slots: bytemuck::zeroed_vec(if directory.is_some() { 0 } else { 2 * rows + 1 }),
            directory,
            number_mask: ((pages.len() * PAGE_ROWS + 1).next_power_of_two() - 1) as u32,
            matched: Mutex::default(),
            pages,
        };
        if table.directory.is_some() {
            return Ok(table);
        }
        // The earliest, so that the message does not depend on which thread came first.
        let repeated = AtomicU32::new(u32::MAX);
        workers.for_each(table.pages.len(), rows > 1 << 16, |page| table.index(page, true, &repeated))?;
        let first = repeated.load(Relaxed);
        if first != u32::MAX {
            return Err(table.duplicate(inputs, first, &table.describe(&[first], read_again)?[0]));
        }
        // Those that the filters leave out come last and in order, so they never hide another.
        for page in (0..table.pages.len()).filter(|&page| table.pages[page].details.kept.is_some()) {
            table.index(page, false, &repeated);
        }
        Ok(table)
    }

    fn duplicate(&self, inputs: &[Input], first: u32, id: &str) -> Error {
        let again =
            self.kept_labels().find(|&label| label > first && self.same_id(first, label)).unwrap_or(first);
        let place = |label: u32| {
            let page = self.page_of(label);
            (
                inputs[page.details.input].name(),
                page.details.rows_before + u64::from(label) % PAGE_ROWS as u64 + 1,
            )
        };
        let ((file, row), (first_file, first_row)) = (place(again), place(first));
        let earlier = if first_file == file {
            format!("row {first_row}")
        } else {
            format!("{first_file}, row {first_row}")
        };
        Error::new(format!("duplicate id {id}, which {earlier} has too"))
            .hint(say!(
                "Each id may have one label. If it takes several columns to tell rows apart, give ",
                Opt::On,
                " for each."
            ))
            .at(row, None)
            .in_file(file)
    }

    fn page_of(&self, label: u32) -> &Page {
        &self.pages[(label >> PAGE_BITS) as usize]
    }

    /// Those of its keys.
    pub fn texts_of(&self, label: u32) -> &Keys {
        &self.page_of(label).details.texts[1]
    }

    #[inline(always)]
    fn home(&self, hash: u64) -> usize {
        ((u128::from(hash) * self.slots.len() as u128) >> 64) as usize
    }

    #[inline(always)]
    fn tag(&self, hash: u64) -> u32 {
        hash as u32 & !self.number_mask
    }

    #[inline(always)]
    pub fn prefetch_slot(&self, hash: u64) {
        prefetch(self.slots.as_ptr().wrapping_add(self.home(hash)));
    }

    /// The first label that may have this hash and that `accept` takes.
    #[inline(always)]
    pub fn find(&self, hash: u64, mut accept: impl FnMut(u32) -> bool) -> Option<u32> {
        let (mut index, tag) = (self.home(hash), self.tag(hash));
        loop {
            let slot = self.slots[index].load(Relaxed);
            let label = (slot & self.number_mask).checked_sub(1)?;
            if slot & !self.number_mask == tag && accept(label) {
                return Some(label);
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    /// Indexes the labels of a page that the filters keep, or else the others.
    fn index(&self, number: usize, are_kept: bool, repeated: &AtomicU32) {
        let page = &self.pages[number];
        let hashes = page.hashes(self.shape);
        for (row, &hash) in hashes.iter().enumerate() {
            hashes.get(row + LEAD).inspect(|&&later| self.prefetch_slot(later));
            let label = (number * PAGE_ROWS + row) as u32;
            if page.is_kept(row) == are_kept
                && let Some(earlier) = self.insert(hash, label)
            {
                repeated.fetch_min(earlier.min(label), Relaxed);
            }
        }
    }

    /// Gives the label that has this id already, if one has.
    #[inline(always)]
    fn insert(&self, hash: u64, label: u32) -> Option<u32> {
        let (mut index, tag) = (self.home(hash), self.tag(hash));
        loop {
            let slot = match self.slots[index].load(Relaxed) {
                0 => self.slots[index].compare_exchange(0, tag | (label + 1), Relaxed, Relaxed).err()?,
                taken => taken,
            };
            let other = (slot & self.number_mask) - 1;
            if slot & !self.number_mask == tag && self.same_id(label, other) {
                return Some(other);
            }
            index = if index + 1 == self.slots.len() { 0 } else { index + 1 };
        }
    }

    fn same_id(&self, label: u32, other: u32) -> bool {
        self.id_of(label) == self.id_of(other)
    }

    fn id_of(&self, label: u32) -> &[u64] {
        words_of(&self.pages, label, self.shape.words()).map_or(&[], |words| &words[..self.shape.ids])
    }

    pub(super) fn lend_matched(&self, model: &Option<String>) -> Matched {
        let spare = lock(&self.matched).get_mut(model).and_then(Vec::pop);
        spare.unwrap_or_else(|| Matched::none_of(self.pages.len() * PAGE_ROWS))
    }

    pub(super) fn return_matched(&self, model: Option<String>, matched: Matched) {
        lock(&self.matched).entry(model).or_default().push(matched);
    }

    /// Once every chunk has been read.
    pub(super) fn all_matched(&self, model: &Option<String>) -> Matched {
        let first = self.lend_matched(model);
        lock(&self.matched).remove(model).into_iter().flatten().fold(first, Matched::merge)
    }

    pub fn kept_labels(&self) -> impl Iterator<Item = u32> {
        self.pages.iter().enumerate().flat_map(|(number, page)| {
            (0..page.rows(self.shape))
                .filter(|&row| page.is_kept(row))
                .map(move |row| (number * PAGE_ROWS + row) as u32)
        })
    }

    /// How many of the labels that the filters keep no prediction has met.
    pub(super) fn count_unmet(&self, matched: &Matched) -> u64 {
        let of_page = |(number, page): (usize, &Page)| {
            let mut unmet = page.details.kept.clone().unwrap_or_else(|| RowMask::all(page.rows(self.shape)));
            unmet
                .0
                .iter_mut()
                .zip(number * PAGE_ROWS / 64..)
                .for_each(|(word, index)| *word &= !matched.word(index));
            unmet.count() as u64
        };
        self.pages.iter().enumerate().map(of_page).sum()
    }

    /// The id of each label, for a message.
    pub fn describe(&self, labels: &[u32], read_again: &ReadAgain<'_>) -> Result<Vec<String>> {
        let if_known = |&label: &u32| self.page_of(label).describe(self.shape, label as usize % PAGE_ROWS);
        if let Some(known) = labels.iter().map(if_known).collect() {
            return Ok(known);
        }
        let ids: Vec<_> = labels.iter().map(|&label| self.id_of(label)).collect();
        let pages = read_again(&ids)?;
        let describe =
            |id| pages.iter().find_map(|page| page.describe(self.shape, page.find(self.shape, id)?));
        ids.into_iter()
            .map(describe)
            .collect::<Option<_>>()
            .ok_or_else(|| Error::new("the labels changed during the run"))
    }
}
