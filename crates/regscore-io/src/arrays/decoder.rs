use arrow_array::{Array, ArrayRef};

use super::cells::cell_text;
use super::keys::KeyDecoder;
use super::numbers::decode_numbers;
use crate::batch::{BATCH_ROWS, Batch, Origin, Sink};
use crate::error::Result;
use crate::layout::Layout;

/// Decodes the selected columns of record batches, for one chunk.
pub(crate) struct ArrayDecoder<'a> {
    layout: &'a Layout,
    keys: Vec<KeyDecoder>,
}

/// The shown columns, and where the batch starts in them.
struct ShownArrays<'a>(&'a [(usize, ArrayRef)], usize);

impl Origin for ShownArrays<'_> {
    fn cell(&self, row: usize, column: usize) -> Option<String> {
        cell_text(&self.0.iter().find(|shown| shown.0 == column)?.1, self.1 + row)
    }
}

impl<'a> ArrayDecoder<'a> {
    pub fn new(layout: &'a Layout) -> Self {
        Self { layout, keys: layout.keys.iter().map(|_| KeyDecoder::default()).collect() }
    }

    /// `array(column)` gives that column of the same `rows` rows.
    pub fn emit(
        &mut self,
        rows: usize,
        mut array: impl FnMut(usize) -> Result<ArrayRef>,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<()> {
        let layout = self.layout;
        let numbers = layout.numbers.iter().map(|wanted| array(wanted.column)).collect::<Result<Vec<_>>>()?;
        let keys = layout.keys.iter().map(|wanted| array(wanted.column)).collect::<Result<Vec<_>>>()?;
        let shown =
            layout.own_shown().map(|column| Ok((column, array(column)?))).collect::<Result<Vec<_>>>()?;
        for start in (0..rows).step_by(BATCH_ROWS) {
            let count = BATCH_ROWS.min(rows - start);
            for (wanted, array) in layout.numbers.iter().zip(&numbers) {
                let bad = decode_numbers(
                    &array.slice(start, count),
                    layout.reading(wanted),
                    &mut batch.numbers[wanted.slot],
                );
                batch.note_numbers(wanted, bad);
            }
            for ((wanted, array), decoder) in layout.keys.iter().zip(&keys).zip(&mut self.keys) {
                decoder.decode(&array.slice(start, count), &mut batch.keys[wanted.slot]);
            }
            batch.emit(count, None, &ShownArrays(&shown, start), sink)?;
        }
        Ok(())
    }
}
