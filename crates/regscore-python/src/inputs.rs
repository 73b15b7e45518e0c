//! What `regscore._sources` makes of the user's data, as the library's inputs.

use std::path::PathBuf;

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regscore::io::{ChunkedColumn, Table};
use regscore::{Data, Input, ScanOptions, discover};

use crate::foreign;
use crate::job::Job;
use crate::options::Options;
use crate::streams::{self, DeferredStream};

/// A list of sources for each of `data`, `train`, `valid`, `test` and `labels` that was given.
#[derive(FromPyObject)]
pub struct Sources<'py>(Bound<'py, PyDict>);

#[derive(FromPyObject)]
enum Source<'py> {
    Paths(Vec<PathBuf>),
    Named(String, Bound<'py, PyAny>),
}

impl Sources<'_> {
    pub fn resolve(&self, options: &Options<'_>, job: &Job) -> PyResult<(Data, ScanOptions)> {
        let (scan, inputs) = (options.scan()?, |role| self.inputs(role, job));
        let data = if self.0.contains("data")? {
            Data::Inputs(inputs("data")?)
        } else {
            Data::Sets { train: inputs("train")?, valid: inputs("valid")?, test: inputs("test")? }
        };
        Ok((data, ScanOptions { labels: options.labels(inputs("labels")?)?, ..scan }))
    }

    fn inputs(&self, role: &str, job: &Job) -> PyResult<Vec<Input>> {
        let Some(sources) = self.0.get_item(role)? else { return Ok(Vec::new()) };
        let mut inputs = Vec::new();
        for source in sources.extract::<Vec<Source<'_>>>()? {
            match source {
                Source::Paths(paths) => inputs.extend(job.run(self.0.py(), || discover(&paths))?),
                Source::Named(name, source) => inputs.push(input(role, name, source, job.clone())?),
            }
        }
        Ok(inputs)
    }
}

fn input(role: &str, name: String, source: Bound<'_, PyAny>, job: Job) -> PyResult<Input> {
    let is_stream = source.hasattr("__arrow_c_stream__")?;
    Ok(if is_stream && role == "labels" {
        // The scan opens the labels and the predictions together.
        Input::from_batches(name, streams::drained(&source)?)
    } else if is_stream {
        Input::from_batches(name, DeferredStream::new(source.unbind(), job))
    } else if source.hasattr("__arrow_c_schema__")? {
        Input::from_batches(name, streams::iterated(&source, job)?)
    } else {
        Input::from_table(name, Frame { frame: source.unbind(), job })
    })
}

/// An instance of `regscore._frames.Frame`.
struct Frame {
    frame: Py<PyAny>,
    job: Job,
}

impl Frame {
    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.frame.getattr(py, "names")?.extract(py)
    }

    fn column(&self, py: Python<'_>, method: &str, column: usize) -> PyResult<ChunkedColumn> {
        foreign::column(String::new(), &self.frame.bind(py).call_method1(method, (column,))?)
    }
}

impl Table for Frame {
    fn schema(&self) -> regscore::Result<Schema> {
        self.job.call(|py| {
            let field = |(column, name)| match self.column(py, "specimen", column) {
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

    fn first_rows(&self, column: usize) -> regscore::Result<ArrayRef> {
        self.job.call(|py| self.column(py, "first_value", column).map(foreign::first_chunk))
    }

    fn read(&self, columns: &[usize]) -> regscore::Result<Box<dyn RecordBatchReader + Send>> {
        ChunkedColumn::zip(self.job.call(|py| {
            let names = self.names(py)?;
            let read = self.frame.bind(py).call_method1("read", (columns,))?;
            let named = columns.iter().map(|&column| names[column].clone()).zip(read.try_iter()?);
            named.map(|(name, values)| foreign::column(name, &values?)).collect()
        })?)
    }
}
