//! Marks the rows that meet every condition. They are not moved, so a row keeps its number.

use bytemuck::cast_slice;
use fearless_simd::{Level, dispatch, prelude::*};
use regscore_io::{Key, KeyValue, Keys};

use super::mask::{RowMask, number_bits, word_bits};
use super::rows::Rows;
use crate::plan::{ColumnId, Condition, Program, Side, Test};

/// Up to this many values, a pass for each is quicker than a search for each row.
const FEW_VALUES: usize = 24;

#[derive(Default)]
pub(super) struct Sift {
    kept: RowMask,
    passed: RowMask,
    nulls: RowMask,
}

impl Sift {
    pub fn apply<'a>(&'a mut self, program: &Program, rows: &mut Rows<'a>) {
        if program.conditions.is_empty() {
            return;
        }
        self.kept.fill(rows.len, true);
        for condition in &program.conditions {
            self.test(condition, rows);
            self.let_through_doubtful(program, condition.test.column(), rows);
            self.kept.keep(&self.passed);
        }
        if self.kept.count() < rows.len {
            rows.kept = Some(&self.kept);
        }
    }

    /// The rows that meet these conditions; none if there are no conditions.
    pub fn meeting(&mut self, conditions: &[Condition], rows: &Rows<'_>) -> &RowMask {
        self.kept.fill(rows.len, !conditions.is_empty());
        for condition in conditions {
            self.test(condition, rows);
            self.kept.keep(&self.passed);
        }
        &self.kept
    }

    fn test(&mut self, condition: &Condition, rows: &Rows<'_>) {
        let Self { passed, nulls, .. } = self;
        passed.fill(rows.len, false);
        nulls.fill(rows.len, false);
        let needs_nulls = condition.is_negated || condition.takes_null;
        match &condition.test {
            Test::Within(id, ranges) => {
                ranges.iter().for_each(|&range| add_within(passed, rows.numbers(*id), range));
                if needs_nulls {
                    add_within(nulls, rows.numbers(*id), [f64::NEG_INFINITY, f64::INFINITY]);
                    nulls.invert();
                }
            }
            Test::WithinIntegers(id, range) => {
                let (keys, words) = (rows.keys(*id), rows.words(*id));
                *passed = RowMask::of(rows.len, |row| {
                    integer_of(keys, words[row]).is_some_and(|value| range.contains(&value))
                });
            }
            Test::Among(id, texts) => {
                let wanted = texts.iter().filter_map(|text| rows.keys(*id).find(text.as_bytes()));
                add_among(passed, rows.words(*id), wanted.collect());
                if needs_nulls {
                    add_among(nulls, rows.words(*id), vec![Key::NULL]);
                }
            }
        }
        if needs_nulls {
            passed.add_all(nulls);
        }
        if condition.is_negated {
            passed.invert();
        }
    }

    /// A row whose value is not known goes on, to be reported by the stage that knows why.
    fn let_through_doubtful(&mut self, program: &Program, column: ColumnId, rows: &Rows<'_>) {
        let is_behind = |other: ColumnId| match (column, other) {
            (ColumnId::Number(id), ColumnId::Number(other)) => program.reads_behind(id).contains(&other),
            _ => column == other,
        };
        for &(row, ..) in rows.unreadable.iter().filter(|(_, other, _)| is_behind(*other)) {
            self.passed.add(row);
        }
        for (_, outside) in rows.outside_domain.iter().filter(|(id, _)| ColumnId::Number(*id) == column) {
            self.passed.add_all(outside);
        }
        if let Some(unlabelled) = rows.unlabelled
            && program.side(column) == Side::Joined
        {
            self.passed.add_all(unlabelled);
        }
    }
}

/// A fraction is far from any integer that needs this, so it may be cut off.
fn integer_of(keys: &Keys, key: Key) -> Option<i128> {
    if let KeyValue::Integer(value) = keys.value(key) {
        return Some(value.into());
    }
    let text = keys.text(key)?;
    text.parse()
        .ok()
        .or_else(|| text.parse::<f64>().ok().filter(|value| !value.is_nan()).map(|value| value as i128))
}

fn add_within(mask: &mut RowMask, values: &[f64], [low, high]: [f64; 2]) {
    dispatch!(Level::new(), simd => {
        for (word, values) in mask.0.iter_mut().zip(values.chunks(64)) {
            *word |= number_bits(simd, values, #[inline(always)] |value| value.simd_ge(low) & value.simd_le(high));
        }
    });
}

fn add_among(mask: &mut RowMask, keys: &[Key], mut wanted: Vec<Key>) {
    wanted.sort_unstable_by_key(|key| key.0);
    wanted.dedup();
    if wanted.len() > FEW_VALUES {
        return mask.add_all(&RowMask::of(keys.len(), |row| {
            wanted.binary_search_by_key(&keys[row].0, |key| key.0).is_ok()
        }));
    }
    dispatch!(Level::new(), simd => {
        for key in &wanted {
            for (word, keys) in mask.0.iter_mut().zip(keys.chunks(64)) {
                *word |= word_bits(simd, cast_slice(keys), key.0);
            }
        }
    });
}
