//! The labels, held in memory and indexed by id.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use regscore_core::prefetch;
use regscore_io::{Batch, Columns, Interner, Key, KeyValue, Keys, Origin, Selection};

use super::key_ids::{LEAD, scramble};
use super::pipeline::{Job, Opened, Place, Run, lock};
use super::plan::{Binding, Plan, Side};
use super::row_rules::{Named, Scored};
use crate::{Error, Result};

/// A label's number is its page's, then its place in that page in this many bits.
const PAGE_BITS: u32 = 12;
const PAGE_ROWS: usize = 1 << PAGE_BITS;

/// Consecutive labels. A row's words lie together, so that one cache miss finds its id and its actual.
pub(super) struct Page {
    /// Each row's ids, then its numbers, then its keys.
    words: Box<[u64]>,
    /// The long texts of its ids, and of its keys.
    pub texts: Box<[Keys; 2]>,
    input: usize,
    rows_before: u64,
}

/// How many columns of each kind a label has.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub ids: usize,
    pub numbers: usize,
    /// Segment columns and the split column, and then the shown ones.
    pub keys: usize,
    pub shown: usize,
}

pub(super) struct LabelTable {
    pub shape: Shape,
    pages: Vec<Page>,
    /// Open-addressed. 0 is vacant; else a label's number plus one, under a few bits of its hash.
    slots: Vec<AtomicU32>,
    number_mask: u32,
    /// Each is a thread's while it reads a chunk; bits that threads shared would bounce between them.
    matched: Mutex<Vec<Matched>>,
}

/// A bit for each label that a prediction has met.
pub(super) struct Matched {
    bits: Vec<u64>,
    /// The earliest label that was met twice.
    pub repeated: Option<u32>,
}

impl Matched {
    #[inline(always)]
    pub fn prefetch(&self, label: u32) {
        prefetch(self.bits.as_ptr().wrapping_add(label as usize / 64));
    }

    #[inline(always)]
    pub fn has(&self, label: u32) -> bool {
        self.bits[label as usize / 64] >> (label % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn add(&mut self, label: u32) {
        if self.has(label) {
            self.repeated = self.repeated.into_iter().chain([label]).min();
        }
        self.bits[label as usize / 64] |= 1 << (label % 64);
    }

    pub fn count(&self) -> u64 {
        self.bits.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    fn merge(mut self, other: Self) -> Self {
        let shared = self.bits.iter().zip(&other.bits).map(|(mine, theirs)| mine & theirs);
        let first = shared
            .enumerate()
            .find(|(_, both)| *both != 0)
            .map(|(word, both)| 64 * word as u32 + both.trailing_zeros());
        self.repeated = [self.repeated, other.repeated, first].into_iter().flatten().min();
        self.bits.iter_mut().zip(other.bits).for_each(|(mine, theirs)| *mine |= theirs);
        self
    }
}

impl Shape {
    fn words(self) -> usize {
        self.ids + self.numbers + self.keys + self.shown
    }
}

/// The hash of an id so far, with one more of its columns.
#[inline(always)]
pub(super) fn hash_on(hash: u64, key: Key, texts: &Keys) -> u64 {
    let word = match key.long_text().map(|_| texts.value(key)) {
        Some(KeyValue::Long(text)) => Interner::hash(text),
        _ => key.0,
    };
    scramble(hash ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

#[inline(always)]
pub(super) fn same_value(key: Key, texts: &Keys, other: Key, other_texts: &Keys) -> bool {
    match key.long_text() {
        None => key == other,
        Some(_) => {
            matches!((texts.value(key), other_texts.value(other)), (KeyValue::Long(a), KeyValue::Long(b)) if a == b)
        }
    }
}

pub(super) fn describe_id(parts: impl Iterator<Item = Option<String>>) -> String {
    parts.map(|part| format!("{:?}", part.unwrap_or_default())).collect::<Vec<_>>().join("/")
}

/// The first row of the batch that lacks part of its id.
pub(super) fn missing_id(plan: &Plan, batch: &Batch) -> Option<(usize, Error)> {
    let columns = batch.ids().iter().zip(&plan.on).filter(|(ids, _)| ids.rows.contains(&Key::NULL));
    let (row, name) = columns
        .filter_map(|(ids, name)| Some((ids.rows.iter().position(|&id| id == Key::NULL)?, name)))
        .min()?;
    Some((
        row,
        Error::new("the id is missing").in_column(name).hint("Every row needs an id to be matched by."),
    ))
}

struct Load<'a> {
    plan: &'a Plan,
    shape: Shape,
}

impl Job for Load<'_> {
    type Binding = Binding;
    type Fold = Vec<Page>;
    type Partial = Vec<Page>;
    type Total = Vec<Page>;

    fn bind(&self, input: usize, columns: &Columns<'_>) -> Result<(Selection, Binding)> {
        self.plan.bind(Side::Labels, input, columns)
    }

    fn start(&self, _: &Binding) -> Vec<Page> {
        Vec::new()
    }

    fn take(&self, pages: &mut Vec<Page>, batch: &Batch, origin: &dyn Origin) -> Result<()> {
        let (plan, shape) = (self.plan, self.shape);
        // Here, where the message can name the labels' file and row.
        let named = |column: usize| {
            Some(&plan.numbers[column])
                .filter(|column| column.side == Side::Labels)
                .map(|column| Named { name: &column.name, values: batch.numbers(column.slot) })
        };
        let faults = plan.targets.iter().filter_map(|target| {
            let scored = Scored {
                actual: named(target.actual)?,
                weight: plan.weight.and_then(named),
                predictions: Vec::new(),
                skip_missing: plan.skip_missing,
            };
            scored.mark_usable(&mut Vec::new()).err()
        });
        if let Some((row, error)) =
            missing_id(plan, batch).into_iter().chain(faults).min_by_key(|fault| fault.0)
        {
            return Err(batch.locate(origin, row, error));
        }
        for start in (0..batch.len()).step_by(PAGE_ROWS) {
            let rows = start..batch.len().min(start + PAGE_ROWS);
            let mut words = vec![0; rows.len() * shape.words()].into_boxed_slice();
            let mut texts = Box::new([Keys::new(true), Keys::new(false)]);
            let ids = batch.ids().iter().enumerate().map(|(column, ids)| (column, ids, 0));
            let keys = (0..shape.keys + shape.shown)
                .map(|slot| (shape.ids + shape.numbers + slot, batch.keys(slot), 1));
            for (column, keys, kind) in ids.chain(keys) {
                let cells = words.chunks_exact_mut(shape.words()).zip(&keys.rows[rows.clone()]);
                cells.for_each(|(row, &key)| row[column] = texts[kind].adopt(key, keys).0);
            }
            for slot in 0..shape.numbers {
                let cells = words.chunks_exact_mut(shape.words()).zip(&batch.numbers(slot)[rows.clone()]);
                cells.for_each(|(row, value)| row[shape.ids + slot] = value.to_bits());
            }
            pages.push(Page { words, texts, input: 0, rows_before: batch.rows_before() + start as u64 });
        }
        Ok(())
    }

    fn finish(&self, pages: Vec<Page>, _: &Batch) -> Result<Vec<Page>> {
        Ok(pages)
    }

    fn commit(&self, total: &mut Vec<Page>, pages: Vec<Page>, place: &Place) -> Result<()> {
        total.extend(pages.into_iter().map(|page| Page {
            input: place.input,
            rows_before: place.rows_before + page.rows_before,
            ..page
        }));
        if total.len() >= 1 << (32 - PAGE_BITS) {
            return Err(Error::new("there are too many labels to index")
                .hint("Score the data in parts with --save, and merge the states."));
        }
        Ok(())
    }
}

pub(super) fn load(plan: &Plan, run: &Run<'_>, first: Opened<Binding>) -> Result<LabelTable> {
    let count =
        |columns: &[super::plan::Column]| columns.iter().filter(|column| column.side == Side::Labels).count();
    let has_split = matches!(plan.sets.column, Some((Side::Labels, _)));
    let shape = Shape {
        ids: plan.on.len(),
        numbers: count(&plan.numbers),
        keys: count(&plan.by) + usize::from(has_split),
        shown: count(&plan.shown),
    };
    let pages = run.drive(&Load { plan, shape }, &plan.label_inputs, first, Vec::new())?;
    let rows = pages.iter().map(|page| page.words.len() / shape.words()).sum::<usize>();
    let table = LabelTable {
        shape,
        slots: bytemuck::zeroed_vec(2 * rows + 1),
        number_mask: ((pages.len() * PAGE_ROWS + 1).next_power_of_two() - 1) as u32,
        matched: Mutex::default(),
        pages,
    };
    // The earliest, so that the message does not depend on which thread came first.
    let repeated = AtomicU32::new(u32::MAX);
    run.workers.for_each(table.pages.len(), rows > 1 << 16, |page| table.index(page, &repeated))?;
    match repeated.into_inner() {
        u32::MAX => Ok(table),
        first => {
            let again = table
                .labels()
                .filter(|&label| label > first)
                .find(|&label| table.same_id(first, label))
                .unwrap_or(first);
            let ((file, row), (first_file, first_row)) = (table.place(plan, again), table.place(plan, first));
            let earlier = if first_file == file {
                format!("row {first_row}")
            } else {
                format!("{first_file}, row {first_row}")
            };
            Err(Error::new(format!("duplicate id {}, which {earlier} has too", table.describe(first)))
                .hint("Each id may have one label. If it takes several columns to tell rows apart, give --on for each.")
                .at(row, None)
                .in_file(file))
        }
    }
}

impl LabelTable {
    #[inline(always)]
    pub fn row(&self, label: u32) -> (&[u64], &Page) {
        let (page, width) = (&self.pages[(label >> PAGE_BITS) as usize], self.shape.words());
        (&page.words[label as usize % PAGE_ROWS * width..][..width], page)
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

    #[inline(always)]
    pub fn prefetch_label(&self, label: u32) {
        if let Some(page) = self.pages.get((label >> PAGE_BITS) as usize) {
            prefetch(page.words.as_ptr().wrapping_add(label as usize % PAGE_ROWS * self.shape.words()));
        }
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

    fn index(&self, number: usize, repeated: &AtomicU32) {
        let (page, width) = (&self.pages[number], self.shape.words());
        let hash = |row: &[u64]| {
            row[..self.shape.ids].iter().fold(0, |hash, &id| hash_on(hash, Key(id), &page.texts[0]))
        };
        let hashes: Vec<_> = page.words.chunks_exact(width).map(hash).collect();
        for (row, &hash) in hashes.iter().enumerate() {
            hashes.get(row + LEAD).inspect(|&&later| self.prefetch_slot(later));
            let label = (number * PAGE_ROWS + row) as u32;
            if let Some(earlier) = self.insert(hash, label) {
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
        let ((row, page), (other_row, other_page)) = (self.row(label), self.row(other));
        (0..self.shape.ids).all(|column| {
            same_value(Key(row[column]), &page.texts[0], Key(other_row[column]), &other_page.texts[0])
        })
    }

    pub fn lend_matched(&self) -> Matched {
        let spare = lock(&self.matched).pop();
        spare.unwrap_or_else(|| Matched { bits: vec![0; self.pages.len() * PAGE_ROWS / 64], repeated: None })
    }

    pub fn return_matched(&self, matched: Matched) {
        lock(&self.matched).push(matched);
    }

    /// Once every chunk has been read.
    pub fn all_matched(&self) -> Matched {
        let first = self.lend_matched();
        lock(&self.matched).drain(..).fold(first, Matched::merge)
    }

    pub fn labels(&self) -> impl Iterator<Item = u32> {
        self.pages.iter().enumerate().flat_map(|(number, page)| {
            (number * PAGE_ROWS) as u32..(number * PAGE_ROWS + page.words.len() / self.shape.words()) as u32
        })
    }

    pub fn count(&self) -> u64 {
        self.pages.iter().map(|page| (page.words.len() / self.shape.words()) as u64).sum()
    }

    pub fn describe(&self, label: u32) -> String {
        let (row, page) = self.row(label);
        describe_id(row[..self.shape.ids].iter().map(|&id| page.texts[0].text(Key(id))))
    }

    fn place<'a>(&self, plan: &'a Plan, label: u32) -> (&'a str, u64) {
        let page = self.row(label).1;
        (plan.label_inputs[page.input].name(), page.rows_before + u64::from(label) % PAGE_ROWS as u64 + 1)
    }
}
