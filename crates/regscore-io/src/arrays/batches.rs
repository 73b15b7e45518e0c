//! Record batches that are in memory already, or that another library produces.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchReader};

use super::{ArrayDecoder, Fields, descend, first_value};
use crate::source::Request;
use crate::text::NumberFormat;
use crate::{Chunk, Error, Layout, ReadOptions, Result, Source};

impl Fields {
    fn array(&self, batch: &RecordBatch, column: usize) -> Result<ArrayRef> {
        let path = &self.places[column].path;
        descend(batch.column(path[0]), path[1..].iter().copied())
    }
}

pub(crate) fn open_batches(
    reader: Box<dyn RecordBatchReader + Send>,
    mut request: Request<'_, '_>,
) -> Result<Source> {
    let fields = Fields::new(&reader.schema());
    let mut batches = filled_batches(reader);
    let first = batches.next().transpose()?;
    let layout =
        request.bind(&fields.columns, &|column| first_value(&fields.array(first.as_ref()?, column).ok()?))?;
    chunks(fields, layout, first.map(Ok).into_iter().chain(batches), request.options)
}

pub(super) fn filled_batches(
    reader: Box<dyn RecordBatchReader + Send>,
) -> impl Iterator<Item = Result<RecordBatch>> + Send {
    reader
        .map(|batch| batch.map_err(|error| Error::new(format!("the stream of batches failed: {error}"))))
        .filter(|batch| !batch.as_ref().is_ok_and(|batch| batch.num_rows() == 0))
        .fuse()
}

pub(super) fn chunks(
    fields: Fields,
    layout: Arc<Layout>,
    mut batches: impl Iterator<Item = Result<RecordBatch>> + Send + 'static,
    options: &ReadOptions,
) -> Result<Source> {
    fields.check(&layout)?;
    let (fields, mut waiting) = (Arc::new(fields), None);
    let (most_rows, format) = (options.chunk_rows.div_ceil(4), NumberFormat::given(options.decimal));
    Ok(Source::new(layout.clone(), move || {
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
        let (layout, fields) = (layout.clone(), fields.clone());
        Ok((rows > 0).then(|| {
            Chunk::new(bytes as u64, move |batch, sink| {
                let mut decoder = ArrayDecoder::new(&layout, format);
                pieces.iter().try_for_each(|piece| {
                    decoder.emit(piece.num_rows(), |column| fields.array(piece, column), batch, sink)
                })
            })
        }))
    }))
}
