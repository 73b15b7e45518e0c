//! A report, and each of its formats as text.

use pyo3::prelude::*;
use regscore::core::report::{Note, NoteKind};
use regscore::{Outcome, output};

use crate::job::Job;
use crate::options::Options;
use crate::state::State;

#[pyclass(module = "regscore._native", frozen)]
pub struct Report(pub Outcome);

#[pymethods]
impl Report {
    #[new]
    #[pyo3(signature = (state, options, empty_file_notes = Vec::new()))]
    fn new(state: &Bound<'_, State>, options: Options<'_>, empty_file_notes: Vec<String>) -> PyResult<Self> {
        let (py, finish, state) = (state.py(), options.finish()?, state.borrow().state.clone());
        let mut outcome = Job::new().run(py, || finish.apply(state))?;
        let notes = empty_file_notes.into_iter().map(|message| Note { kind: NoteKind::EmptyFile, message });
        outcome.report.notes.extend(notes);
        Ok(Self(outcome))
    }

    fn state(&self) -> State {
        State { state: self.0.state.clone(), rows_read: self.0.rows_read }
    }

    /// All that the report knows and its state does not.
    fn empty_file_notes(&self) -> Vec<&str> {
        let notes = self.0.report.notes.iter().filter(|note| note.kind == NoteKind::EmptyFile);
        notes.map(|note| &*note.message).collect()
    }

    /// The model and set of each gate that failed, the gate, and what it found.
    fn failed_gates(&self) -> Vec<String> {
        let failed = self.0.report.gates.iter().filter(|gate| !gate.held);
        failed.map(ToString::to_string).collect()
    }

    fn has_plots(&self) -> bool {
        self.0.report.settings.residuals
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        self.draw(py, output::json)
    }

    fn table(&self, py: Python<'_>, colour: bool) -> PyResult<String> {
        let styled = self.draw(py, output::table)?;
        Ok(if colour { styled } else { anstream::adapter::strip_str(&styled).to_string() })
    }

    fn html(&self, py: Python<'_>) -> PyResult<String> {
        self.draw(py, output::html)
    }

    fn markdown(&self, py: Python<'_>) -> PyResult<String> {
        self.draw(py, output::markdown)
    }

    fn csv(&self, py: Python<'_>) -> PyResult<String> {
        self.draw(py, output::csv)
    }
}

impl Report {
    fn draw(&self, py: Python<'_>, format: fn(&regscore::Report) -> String) -> PyResult<String> {
        Job::new().run(py, || Ok(format(&self.0.report)))
    }
}
