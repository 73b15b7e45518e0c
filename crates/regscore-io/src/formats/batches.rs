//! Record batches that are in memory already, or that another library produces.

use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchReader};

use super::header::{Candidates, Header, only};
use crate::arrays::{ArrayDecoder, Fields, opening_cells};
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::{Chunk, Source};
use crate::values::Kind;

type Filled = Box<dyn Iterator<Item = Result<RecordBatch>> + Send>;

struct BatchStream {
    fields: Fields,
    /// No more than one is taken early, since the next may be long in coming.
    first: Option<RecordBatch>,
    rest: Filled,
}

pub(super) fn probe(reader: Box<dyn RecordBatchReader + Send>) -> Result<Candidates> {
    let (fields, mut rest) = (Fields::new(&reader.schema()), filled_batches(reader));
    Ok(only(BatchStream { fields, first: rest.next().transpose()?, rest }))
}

impl Header for BatchStream {
    fn columns(&self) -> &[(String, Kind)] {
        &self.fields.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        Ok(opening_cells(self.first.iter().filter_map(|batch| self.fields.array(batch, column).ok())))
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        chunks(self.fields, layout, Box::new(self.first.map(Ok).into_iter().chain(self.rest)), options)
    }
}

pub(super) fn filled_batches(reader: Box<dyn RecordBatchReader + Send>) -> Filled {
    let batches = reader
        .map(|batch| batch.map_err(|error| Error::new(format!("the stream of batches failed: {error}"))));
    Box::new(batches.filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0)).fuse())
}

pub(super) fn chunks(
    fields: Fields,
    layout: Arc<Layout>,
    mut batches: Filled,
    options: &ReadOptions,
) -> Result<Source> {
    fields.check(&layout)?;
    let (fields, mut waiting, most_rows) = (Arc::new(fields), None, options.chunk_rows.div_ceil(4));
    Ok(Source::new(layout.clone(), "rows in memory".into(), move || {
        let (mut pieces, mut rows, mut bytes) = (Vec::new(), 0, 0);
        // A chunk keeps its batches alive, whole, so wide ones must be few.
        while rows < most_rows && bytes < 1 << 24 {
            let Some(batch) = waiting.take().map(Ok).or_else(|| batches.next()).transpose()? else { break };
            let count = batch.num_rows().min(most_rows);
            if count < batch.num_rows() {
                waiting = Some(batch.slice(count, batch.num_rows() - count));
            }
            (rows, bytes) = (rows + count, bytes + 8 * count * batch.num_columns());
            pieces.push(batch.slice(0, count));
        }
        if rows == 0 {
            return Ok(None);
        }
        let (layout, fields) = (layout.clone(), fields.clone());
        Ok(Some(
            Chunk::new(bytes as u64, move |batch, sink| {
                let mut decoder = ArrayDecoder::new(&layout);
                for piece in &pieces {
                    decoder.emit(piece.num_rows(), |column| fields.array(piece, column), batch, sink)?;
                }
                Ok(())
            })
            .of_rows(rows),
        ))
    }))
}
