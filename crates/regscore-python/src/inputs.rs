//! What `regscore._sources` makes of the user's data, as the library's inputs.

use std::path::PathBuf;

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regscore::io::{ChunkedColumn, Frame};
use regscore::{Data, Evaluation, Input};

use crate::call::Call;
use crate::foreign;

use crate::streams::{self, DeferredStream};

/// A list of sources for each of `data`, `train`, `valid`, `test` and `labels` that was given.
#[derive(FromPyObject)]
pub struct Sources<'py>(Bound<'py, PyDict>);

#[derive(FromPyObject)]
enum PythonSource<'py> {
    Path(PathBuf),
    Named(String, Bound<'py, PyAny>),
}

impl Sources<'_> {
    pub fn add_to(&self, mut evaluation: Evaluation, call: &Call) -> PyResult<Evaluation> {
        for (role, sources) in &self.0 {
            let role: String = role.extract()?;
            for source in sources.extract::<Vec<PythonSource<'_>>>()? {
                let data = match source {
                    PythonSource::Path(path) => Data::from(path),
                    PythonSource::Named(name, source) => input(&role, name, source, call.clone())?.into(),
                };
                evaluation = match &*role {
                    "train" => evaluation.train(data),
                    "valid" => evaluation.valid(data),
                    "test" => evaluation.test(data),
                    "labels" => evaluation.labels(data),
                    _ => evaluation.input(data),
                };
            }
        }
        Ok(evaluation)
    }
}

fn input(role: &str, name: String, source: Bound<'_, PyAny>, call: Call) -> PyResult<Input> {
    let is_stream = source.hasattr("__arrow_c_stream__")?;
    Ok(if is_stream && role == "labels" {
        // The scan opens the labels and the predictions together.
        Input::from_batches(name, streams::drained(&source)?)
    } else if is_stream {
        Input::from_batches(name, DeferredStream::new(source.unbind(), call))
    } else if source.hasattr("__arrow_c_schema__")? {
        Input::from_batches(name, streams::iterated(&source, call)?)
    } else {
        Input::from_frame(name, PythonFrame { frame: source.unbind(), call })
    })
}

/// An instance of `regscore._frames.Frame`.
struct PythonFrame {
    frame: Py<PyAny>,
    call: Call,
}

impl PythonFrame {
    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.frame.getattr(py, "names")?.extract(py)
    }

    fn specimen(&self, py: Python<'_>, column: usize) -> PyResult<ChunkedColumn> {
        foreign::column(String::new(), &self.frame.bind(py).call_method1("specimen", (column,))?)
    }
}

impl Frame for PythonFrame {
    fn schema(&self) -> regscore::Result<Schema> {
        self.call.python(|py| {
            let field = |(column, name)| match self.specimen(py, column) {
                Ok(specimen) => Ok(Field::new(name, specimen.data_type, true)),
                // If the column is used after all, reading it says what is wrong.
                Err(error) if error.is_instance_of::<PyException>(py) => {
                    Ok(Field::new(name, DataType::Null, true))
                }
                Err(interrupt) => Err(interrupt),
            };
            self.names(py)?.into_iter().enumerate().map(field).collect::<PyResult<Vec<_>>>().map(Schema::new)
        })
    }

    fn opening(&self, column: usize, rows: usize) -> regscore::Result<Vec<ArrayRef>> {
        self.call.python(|py| {
            Ok(foreign::column(String::new(), &self.frame.bind(py).call_method1("opening", (column, rows))?)?
                .chunks)
        })
    }

    fn read(&self, columns: &[usize]) -> regscore::Result<Box<dyn RecordBatchReader + Send>> {
        ChunkedColumn::zip(self.call.python(|py| {
            let names = self.names(py)?;
            let read = self.frame.bind(py).call_method1("read", (columns,))?;
            let named = columns.iter().map(|&column| names[column].clone()).zip(read.try_iter()?);
            named.map(|(name, values)| foreign::column(name, &values?)).collect()
        })?)
    }
}
