//! The labels' columns, for the rows of one batch of predictions.

use std::ops::Range;

use regscore_io::{Key, Keys};

use super::page::Shape;
use crate::plan::{Program, Side};
use crate::stages::mask::RowMask;
use crate::stages::rows::Rows;

pub(super) struct Joined {
    shape: Shape,
    numbers: Vec<Vec<f64>>,
    keys: Vec<Keys>,
    unlabelled: RowMask,
}

impl Joined {
    pub fn new(shape: Shape) -> Self {
        let (numbers, keys) = (vec![Vec::new(); shape.numbers], vec![Keys::new(false); shape.keys]);
        Self { shape, numbers, keys, unlabelled: RowMask::default() }
    }

    /// Each of the rows must then be given a label, or none.
    pub fn make_room(&mut self, rows: usize) {
        self.numbers.iter_mut().for_each(|numbers| numbers.resize(rows, f64::NAN));
        self.keys.iter_mut().for_each(|keys| keys.rows.resize(rows, Key::NULL));
        self.unlabelled.fill(rows, false);
    }

    pub fn give_none(&mut self, row: usize) {
        self.numbers.iter_mut().for_each(|numbers| numbers[row] = f64::NAN);
        self.keys.iter_mut().for_each(|keys| keys.rows[row] = Key::NULL);
        self.unlabelled.add(row);
    }

    /// `words` are those of a label for each row, and `texts` gives the long texts of a row's keys.
    #[inline(always)]
    pub fn give<'a>(&mut self, rows: Range<usize>, words: &[u64], texts: impl Fn(usize) -> &'a Keys) {
        let (shape, labels) = (self.shape, words.chunks_exact(self.shape.words()));
        for (numbers, column) in self.numbers.iter_mut().zip(shape.ids..) {
            for (number, label) in numbers[rows.clone()].iter_mut().zip(labels.clone()) {
                *number = f64::from_bits(label[column]);
            }
        }
        for (keys, column) in self.keys.iter_mut().zip(shape.ids + shape.numbers..) {
            for (row, label) in rows.clone().zip(labels.clone()) {
                let key = Key(label[column]);
                keys.rows[row] = if key.long_text().is_some() { keys.adopt(key, texts(row)) } else { key };
            }
        }
    }

    pub fn lend<'a>(&'a self, program: &Program, rows: &mut Rows<'a>) {
        for ((id, _), numbers) in program.number_reads(Side::Joined).zip(&self.numbers) {
            rows.numbers[id.0] = numbers;
        }
        for (id, keys) in program.key_reads(Side::Joined).zip(&self.keys) {
            rows.keys[id.0] = Some(keys);
        }
        rows.unlabelled = (self.unlabelled.count() > 0).then_some(&self.unlabelled);
    }
}
