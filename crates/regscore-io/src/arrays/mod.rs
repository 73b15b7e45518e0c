//! Arrow arrays, wherever they come from, into the slots of a batch.

mod batches;
mod cells;
mod chunked;
mod fields;
mod keys;
mod numbers;
mod table;

use arrow_array::{Array, ArrayRef};

pub(crate) use batches::open_batches;
pub(crate) use cells::{cell_text, first_value};
pub use chunked::ChunkedColumn;
pub(crate) use fields::{Fields, descend};
pub(crate) use keys::KeyDecoder;
pub(crate) use numbers::{Scale, decode_numbers};
pub use table::Table;
pub(crate) use table::open_table;

use crate::batch::{BATCH_ROWS, FirstFault};
use crate::text::NumberFormat;
use crate::{Batch, Layout, Origin, Result, Sink};

/// Decodes the selected columns of record batches, for one chunk.
pub(crate) struct ArrayDecoder<'a> {
    layout: &'a Layout,
    format: NumberFormat,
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
    pub fn new(layout: &'a Layout, format: NumberFormat) -> Self {
        Self { layout, format, keys: layout.keys.iter().map(|_| KeyDecoder::default()).collect() }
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
            let mut fault = FirstFault::default();
            for (wanted, array) in layout.numbers.iter().zip(&numbers) {
                fault.note(
                    decode_numbers(&array.slice(start, count), self.format, &mut batch.numbers[wanted.slot]),
                    Some(&wanted.name),
                );
            }
            for ((wanted, array), decoder) in layout.keys.iter().zip(&keys).zip(&mut self.keys) {
                decoder.decode(&array.slice(start, count), &mut batch.keys[wanted.slot]);
            }
            batch.emit(count, fault, &ShownArrays(&shown, start), sink)?;
        }
        Ok(())
    }
}
