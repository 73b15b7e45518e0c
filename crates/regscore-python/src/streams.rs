//! Arrow streams and Python iterators of record batches, as readers.

use std::cell::OnceCell;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::call::Call;
use crate::foreign;

type Reader = Box<dyn RecordBatchReader + Send>;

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
    let next = move || {
        call.python(|py| batches.bind(py).clone().next().map(|batch| foreign::array(&batch?)).transpose())
            .map_err(external)
            .transpose()
    };
    from_structs(data_type, std::iter::from_fn(next))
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
