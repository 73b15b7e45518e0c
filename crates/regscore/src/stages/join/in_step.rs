//! Gives each prediction the label in its own place. That needs no table: if there are ids, each
//! must be its label's, and ids that rise prove that none repeats.

use std::ops::Range;

use regscore_io::{Error, Key, KeyValue, Keys, Result};

use super::joined::Joined;
use super::page::{Page, Shape};
use crate::plan::Program;
use crate::stages::rows::Rows;

/// Labels by their position, of which each is asked for once.
pub(crate) trait LabelStream: Sync {
    fn shape(&self) -> Shape;
    /// Visits these labels in order, a page's words at a time, up to the last that there is.
    fn visit(&self, labels: Range<u64>, visit: &mut dyn FnMut(&[u64], &Page)) -> Result<()>;
    /// The error that stops a scan whose ids turn out to need a table.
    fn fall_out_of_step(&self) -> Error;
}

/// Where a value comes in the order that ids must rise in: integers, times, then texts by length and bytes.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Rank<Text> {
    Integer(i64),
    Time(i64),
    Short(usize, [u8; 8]),
    Long(usize, Text),
}

/// An id that outlives its batch.
type Id = Vec<Option<Rank<Vec<u8>>>>;

/// The first and last ids of some rows whose ids rise.
#[derive(Default)]
pub(crate) struct Rise(Option<(Id, Id)>);

pub(crate) struct InStep<'p> {
    labels: &'p dyn LabelStream,
    next: u64,
    joined: Joined,
    pub rise: Rise,
}

impl Rise {
    /// Adds the rows that follow, and says whether the ids rise on into them.
    pub fn extend(&mut self, later: Rise) -> bool {
        let Some((first, last)) = later.0 else { return true };
        match &mut self.0 {
            Some((_, end)) => std::mem::replace(end, last) < first,
            none => {
                *none = Some((first, last));
                true
            }
        }
    }
}

impl<'p> InStep<'p> {
    /// `position` is that of the first row to come.
    pub fn new(labels: &'p dyn LabelStream, position: u64) -> Self {
        Self { labels, next: position, joined: Joined::new(labels.shape()), rise: Rise::default() }
    }

    pub fn apply<'a>(&'a mut self, program: &Program, rows: &mut Rows<'a>) -> Result<()> {
        let ids: Vec<_> = program.ids.iter().map(|&id| rows.keys(id)).collect();
        let (width, wanted) = (self.labels.shape().words(), self.next..self.next + rows.len as u64);
        self.next = wanted.end;
        self.joined.make_room(rows.len);
        let (mut given, mut are_same) = (0, true);
        self.labels.visit(wanted, &mut |words, page| {
            let span = given..given + words.len() / width;
            for (column, ids) in ids.iter().enumerate() {
                let labels = words.chunks_exact(width).map(|label| Key(label[column]));
                are_same &= are_same_ids(&ids.rows[span.clone()], ids, labels, &page.details.texts[0]);
            }
            given = span.end;
            self.joined.give(span, words, |_| &page.details.texts[1]);
        })?;
        (given..rows.len).for_each(|row| self.joined.give_none(row));
        if !ids.is_empty() && rows.len > 0 {
            let rise = Rise(Some((id_at(&ids, 0), id_at(&ids, rows.len - 1))));
            if !(are_same && given == rows.len && do_rise(&ids, rows.len) && self.rise.extend(rise)) {
                return Err(self.labels.fall_out_of_step());
            }
        }
        self.joined.lend(program, rows);
        Ok(())
    }
}

/// Without a branch, since integers are the usual ids.
fn are_integers(keys: &[Key]) -> bool {
    keys.iter().fold(0, |tags, key| tags | key.0) & 1 == 0
}

fn are_same_ids(own: &[Key], texts: &Keys, labels: impl Iterator<Item = Key>, label_texts: &Keys) -> bool {
    let mut pairs = own.iter().copied().zip(labels);
    if are_integers(own) {
        return pairs.fold(true, |same, (own, label)| same & (own == label));
    }
    pairs.all(|(own, label)| match (own.long_text(), label.long_text()) {
        (Some(own), Some(label)) => texts.long_texts().get(own) == label_texts.long_texts().get(label),
        _ => own == label && own != Key::NULL,
    })
}

fn do_rise(ids: &[&Keys], rows: usize) -> bool {
    match ids {
        [only] if are_integers(&only.rows[..rows]) => {
            let pairs = only.rows[..rows].iter().zip(&only.rows[1..rows]);
            pairs.fold(true, |rises, (earlier, later)| rises & ((earlier.0 as i64) < later.0 as i64))
        }
        [only] => (0..rows).map(|row| rank(only, row)).is_sorted_by(|earlier, later| earlier < later),
        _ => (1..rows)
            .all(|row| ids.iter().map(|ids| rank(ids, row - 1)).lt(ids.iter().map(|ids| rank(ids, row)))),
    }
}

#[inline(always)]
fn rank(ids: &Keys, row: usize) -> Option<Rank<&[u8]>> {
    match ids.value(ids.rows[row]) {
        KeyValue::Null => None,
        KeyValue::Integer(value) => Some(Rank::Integer(value)),
        KeyValue::Time(word) => Some(Rank::Time(word)),
        KeyValue::Short(bytes, length) => Some(Rank::Short(length, bytes)),
        KeyValue::Long(text) => Some(Rank::Long(text.len(), text)),
    }
}

fn id_at(ids: &[&Keys], row: usize) -> Id {
    let owned = |rank: Rank<&[u8]>| match rank {
        Rank::Integer(value) => Rank::Integer(value),
        Rank::Time(word) => Rank::Time(word),
        Rank::Short(length, bytes) => Rank::Short(length, bytes),
        Rank::Long(length, text) => Rank::Long(length, text.to_vec()),
    };
    ids.iter().map(|ids| rank(ids, row).map(owned)).collect()
}
