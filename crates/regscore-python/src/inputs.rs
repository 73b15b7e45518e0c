//! What `regscore._sources` makes of the user's data, as the library's inputs.

use std::path::PathBuf;

use arrow_array::ArrayRef;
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
                    PythonSource::Path(path) => {
                        call.may_wait_for(&path);
                        Data::from(path)
                    }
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
        Ok(evaluation.interrupted_by(call.interrupt()))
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
        let is_one_pass = source.getattr_opt("is_one_pass")?.is_some();
        if is_one_pass {
            call.keep_calling_thread_free();
        }
        Input::from_frame(name, PythonFrame { frame: source.unbind(), is_one_pass, call })
    })
}

/// An instance of `regscore._frames.Frame`.
struct PythonFrame {
    frame: Py<PyAny>,
    is_one_pass: bool,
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

    fn can_be_read_again(&self) -> bool {
        !self.is_one_pass
    }

    fn read(&self, columns: &[usize]) -> regscore::Result<streams::Reader> {
        let (names, parts) = self.call.python(|py| {
            let all = self.names(py)?;
            let names: Vec<_> = columns.iter().map(|&column| all[column].clone()).collect();
            Ok((names, self.frame.bind(py).call_method1("read", (columns,))?.try_iter()?.unbind()))
        })?;
        let empty = |py: Python<'_>| {
            let named = |(&column, name): (_, &String)| {
                Ok(ChunkedColumn { name: name.clone(), ..self.specimen(py, column)? })
            };
            columns.iter().zip(&names).map(named).collect()
        };
        let names = names.clone();
        let next = self.call.on_calling_thread(move |py| {
            let Some(part) = parts.bind(py).clone().next() else { return Ok(None) };
            let named = names.iter().zip(part?.try_iter()?);
            named
                .map(|(name, values)| foreign::column(name.clone(), &values?))
                .collect::<PyResult<_>>()
                .map(Some)
        });
        streams::of_parts(next, || self.call.python(empty))
    }
}
