//! Adds the labels' columns to the rows of one batch of predictions after another.

use bytemuck::cast_slice;
use regscore_core::prefetch;

use super::directory::Directory;
use super::ids::hash_column;
use super::joined::Joined;
use super::page::words_of;
use super::table::{LEAD, LabelTable};
use crate::plan::Program;
use crate::stages::rows::Rows;

pub(super) const NO_LABEL: u32 = u32::MAX;

pub(crate) struct Lookup<'p> {
    table: &'p LabelTable,
    joined: Joined,
    hashes: Vec<u64>,
    /// The words of each row's id, and of its label.
    ids: Vec<u64>,
    words: Vec<u64>,
    labels: Vec<u32>,
}

impl<'p> Lookup<'p> {
    pub fn new(table: &'p LabelTable) -> Self {
        let (hashes, ids, words, labels) = Default::default();
        Self { table, joined: Joined::new(table.shape), hashes, ids, words, labels }
    }

    pub fn apply<'a>(&'a mut self, program: &Program, rows: &mut Rows<'a>) {
        let (table, shape) = (self.table, self.table.shape);
        self.labels.resize(rows.len, NO_LABEL);
        self.words.resize(rows.len * shape.words(), 0);
        let unlabelled = match shape.words() {
            2 => self.fetch(program, rows, 2),
            3 => self.fetch(program, rows, 3),
            width => self.fetch(program, rows, width),
        };

        self.joined.make_room(rows.len);
        self.joined.give(0..rows.len, &self.words, |row| table.texts_of(self.labels[row]));
        unlabelled.into_iter().for_each(|row| self.joined.give_none(row));
        self.joined.lend(program, rows);
        rows.labels = &self.labels;
    }

    /// Each row's label and its words. Gives the rows that have none.
    #[inline(always)]
    fn fetch(&mut self, program: &Program, rows: &Rows<'_>, width: usize) -> Vec<usize> {
        if let Some(directory) = &self.table.directory {
            return self.fetch_by_directory(directory, cast_slice(rows.words(program.ids[0])), width);
        }
        self.hash_ids(program, rows);
        self.fetch_likely(width);
        self.confirm()
    }

    #[inline(never)]
    fn hash_ids(&mut self, program: &Program, rows: &Rows<'_>) {
        let columns = program.ids.len();
        self.hashes.clear();
        self.hashes.resize(rows.len, 0);
        self.ids.resize(rows.len * columns, 0);
        for (column, &id) in program.ids.iter().enumerate() {
            let keep = |row, word| self.ids[row * columns + column] = word;
            hash_column(rows.words(id), rows.keys(id), &mut self.hashes, keep);
        }
    }

    /// The word of a long text is no label's there, so it needs no hash.
    #[inline(always)]
    fn fetch_by_directory(&mut self, directory: &Directory, ids: &[i64], width: usize) -> Vec<usize> {
        let (pages, labels) = (&self.table.pages[..], &mut self.labels[..ids.len()]);
        let (mut outs, mut unlabelled) = (self.words.chunks_exact_mut(width), Vec::new());
        for ahead in 0..ids.len() + LEAD {
            ids.get(ahead + LEAD).inspect(|&&later| directory.prefetch(later));
            if let Some(&id) = ids.get(ahead) {
                labels[ahead] = directory.guess(pages, width, id);
            }
            let Some(row) = ahead.checked_sub(LEAD) else { continue };
            let out = outs.next().expect("there are words for each row");
            if let Some((label, words)) = directory.find(pages, width, ids[row], labels[row]) {
                labels[row] = label;
                out.copy_from_slice(words);
            } else {
                labels[row] = NO_LABEL;
                out.fill(0);
                unlabelled.push(row);
            }
        }
        unlabelled
    }

    /// Each row's first label with the right bits of the hash, and its words. A row's slot is asked for some
    /// rows before it is read, and so is its label.
    #[inline(always)]
    fn fetch_likely(&mut self, width: usize) {
        let (table, hashes, labels) = (self.table, &self.hashes[..], &mut self.labels[..]);
        let mut outs = self.words.chunks_exact_mut(width);
        for row in 0..hashes.len() + LEAD {
            hashes.get(row + LEAD).inspect(|&&later| table.prefetch_slot(later));
            if let Some(&hash) = hashes.get(row) {
                labels[row] = table.find(hash, |_| true).unwrap_or(NO_LABEL);
                words_of(&table.pages, labels[row], width).inspect(|words| prefetch(words.as_ptr()));
            }
            if row >= LEAD
                && let Some(out) = outs.next()
                && let Some(words) = words_of(&table.pages, labels[row - LEAD], width)
            {
                out.copy_from_slice(words);
            }
        }
    }

    /// Compares the ids themselves, and gives the rows that have no label.
    #[inline(never)]
    fn confirm(&mut self) -> Vec<usize> {
        let (table, width, mut unlabelled) = (self.table, self.table.shape.words(), Vec::new());
        let rows = self.ids.chunks_exact(table.shape.ids).zip(self.words.chunks_exact_mut(width));
        for (row, ((id, out), label)) in rows.zip(&mut self.labels).enumerate() {
            let is_own = |words: &[u64]| id.iter().zip(words).all(|(own, other)| own == other);
            if *label != NO_LABEL && is_own(out) {
                continue;
            }
            let found = table
                .find(self.hashes[row], |label| words_of(&table.pages, label, width).is_some_and(is_own));
            *label = found.unwrap_or(NO_LABEL);
            match words_of(&table.pages, *label, width) {
                Some(words) => out.copy_from_slice(words),
                None => {
                    out.fill(0);
                    unlabelled.push(row);
                }
            }
        }
        unlabelled
    }
}
