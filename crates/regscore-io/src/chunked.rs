//! Columns that are each in chunks of their own, as record batches.

use std::collections::VecDeque;
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema};

use crate::error::{Error, Result};

/// A column as data frame libraries keep it.
pub struct ChunkedColumn {
    pub name: String,
    pub data_type: DataType,
    pub chunks: Vec<ArrayRef>,
}

impl ChunkedColumn {
    pub fn rows(&self) -> usize {
        self.chunks.iter().map(|chunk| chunk.len()).sum()
    }

    /// The columns side by side, cut wherever any has a seam, so that nothing is copied.
    pub fn zip(columns: Vec<Self>) -> Result<Box<dyn RecordBatchReader + Send>> {
        if let Some([first, second]) = columns.windows(2).find(|pair| pair[0].rows() != pair[1].rows()) {
            let [first, second] =
                [first, second].map(|column| format!("{} has {}", column.name, column.rows()));
            return Err(Error::new(format!("the lengths differ: {first} rows, and {second}")));
        }
        let fields = columns.iter().map(|column| Field::new(&column.name, column.data_type.clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let mut queues: Vec<VecDeque<_>> = columns.into_iter().map(|column| column.chunks.into()).collect();
        let mut batches = Vec::new();
        let next_rows = |queue: &VecDeque<ArrayRef>| queue.front().map(|chunk| chunk.len());
        while let Some(rows) = queues.iter().map(next_rows).min().flatten() {
            let cut = |queue: &mut VecDeque<ArrayRef>| {
                let chunk = queue.pop_front()?;
                if rows < chunk.len() {
                    queue.push_front(chunk.slice(rows, chunk.len() - rows));
                }
                Some(chunk.slice(0, rows))
            };
            batches.push(RecordBatch::try_new(schema.clone(), queues.iter_mut().filter_map(cut).collect()));
        }
        Ok(Box::new(RecordBatchIterator::new(batches, schema)))
    }
}
