//! Arrow streams and Python iterators of record batches, as readers.

use std::cell::OnceCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use regscore::io::ChunkedColumn;

use crate::call::Call;
use crate::foreign;

pub type Reader = Box<dyn RecordBatchReader + Send>;

/// Opened when the scan comes to it, since a DuckDB connection has one open result at a time.
pub struct DeferredStream {
    producer: Py<PyAny>,
    call: Call,
    reader: OnceCell<Reader>,
}

impl DeferredStream {
    pub fn new(producer: Py<PyAny>, call: Call) -> Self {
        Self { producer, call, reader: OnceCell::new() }
    }

    fn open(&self) -> &Reader {
        self.reader.get_or_init(|| {
            let opened = self.call.python(|py| {
                let stream = foreign::ArrowStream::new(self.producer.bind(py))?;
                from_structs(stream.data_type(), stream)
            });
            opened.unwrap_or_else(|error| {
                Box::new(RecordBatchIterator::new([Err(external(error))], Schema::empty().into()))
            })
        })
    }
}

impl Iterator for DeferredStream {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.open();
        self.reader.get_mut()?.next()
    }
}

impl RecordBatchReader for DeferredStream {
    fn schema(&self) -> SchemaRef {
        self.open().schema()
    }
}

/// A stream read to its end now, so that it is not open beside another.
pub fn drained(producer: &Bound<'_, PyAny>) -> PyResult<Reader> {
    let rows = foreign::column(String::new(), producer)?;
    from_structs(rows.data_type, rows.chunks.into_iter().map(Ok))
}

/// From an instance of `regscore._sources.Batches`.
pub fn iterated(source: &Bound<'_, PyAny>, call: Call) -> PyResult<Reader> {
    let (data_type, batches) = (foreign::schema(source)?, source.try_iter()?.unbind());
    call.keep_calling_thread_free();
    let next = call.on_calling_thread(move |py| {
        batches.bind(py).clone().next().map(|batch| foreign::array(&batch?)).transpose()
    });
    from_structs(data_type, std::iter::from_fn(move || next().map_err(external).transpose()))
}

/// From parts of a frame, each of which is some columns. `empty` stands in if there is no part.
pub fn of_parts(
    next: impl Fn() -> regscore::Result<Option<Vec<ChunkedColumn>>> + Send + 'static,
    empty: impl FnOnce() -> regscore::Result<Vec<ChunkedColumn>>,
) -> regscore::Result<Reader> {
    let first = ChunkedColumn::zip(next()?.map_or_else(empty, Ok)?)?;
    let (schema, mut current) = (first.schema(), Some(first));
    let declared = schema.clone();
    let batches = std::iter::from_fn(move || {
        loop {
            if let Some(batch) = current.as_mut()?.next() {
                return Some(batch);
            }
            // First, so that two parts are not held at once.
            current = None;
            let part = next()
                .transpose()?
                .and_then(|part| check_types(&declared, &part).and(ChunkedColumn::zip(part)));
            match part {
                Ok(part) => current = Some(part),
                Err(error) => return Some(Err(external(error))),
            }
        }
    });
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}

/// pandas gives each chunk of a file the types that its own values have, so plain ones may change.
fn check_types(first: &Schema, part: &[ChunkedColumn]) -> regscore::Result<()> {
    let is_plain = |data_type: &DataType| {
        data_type.is_numeric()
            || data_type.is_string()
            || matches!(data_type, DataType::Null | DataType::Boolean | DataType::Dictionary(..))
    };
    for (field, column) in first.fields().iter().zip(part) {
        let (before, now) = (field.data_type(), &column.data_type);
        let is_blank = !before.is_nested()
            && column.chunks.iter().all(|chunk| chunk.logical_null_count() == chunk.len());
        let are_times = matches!((before, now), (DataType::Timestamp(_, zone), DataType::Timestamp(_, other)) if zone == other);
        if !(before == now || is_blank || are_times || (is_plain(before) && is_plain(now))) {
            return Err(regscore::Error::new(format!(
                "the column {:?} held {before}, and now holds {now}",
                column.name
            )));
        }
    }
    Ok(())
}

fn external(error: regscore::Error) -> ArrowError {
    ArrowError::ExternalError(error.into())
}

fn from_structs(
    data_type: DataType,
    arrays: impl Iterator<Item = Result<ArrayRef, ArrowError>> + Send + 'static,
) -> PyResult<Reader> {
    let DataType::Struct(fields) = data_type else {
        return Err(PyTypeError::new_err(
            "this is one column, not a table; for columns use regscore.score(y_true, y_pred)",
        ));
    };
    let nullable = fields.iter().map(|field| Field::clone(field).with_nullable(true));
    let schema = Arc::new(Schema::new(nullable.collect::<Vec<_>>()));
    let declared = schema.clone();
    let names: Vec<_> = fields.iter().map(|field| field.name().clone()).collect();
    let batches = arrays.map(move |array| match array?.as_struct_opt() {
        Some(rows) if rows.null_count() > 0 => Err(ArrowError::SchemaError("a whole row is null".into())),
        Some(rows) if rows.column_names() == names => {
            RecordBatch::try_new(declared.clone(), rows.columns().to_vec())
        }
        _ => Err(ArrowError::SchemaError("a batch has other columns than the stream declared".into())),
    });
    Ok(Box::new(RecordBatchIterator::new(batches, schema)))
}
