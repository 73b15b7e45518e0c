//! A report, and each of its formats as text.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use regscore::core::report::{Baseline, Explanation, Note, NoteKind};
use regscore::output::{FrameColumn, FrameValues, RecordKind};
use regscore::{Outcome, output};

use crate::call::{Call, RegscoreError};
use crate::options::Options;
use crate::state::State;

/// The notes on what a report knows of its inputs and its state does not.
const OF_INPUTS: [NoteKind; 4] =
    [NoteKind::QuantileColumns, NoteKind::EmptyFile, NoteKind::NotInEveryState, NoteKind::PooledModels];

#[pyclass(module = "regscore._native", frozen)]
pub struct Report(pub Outcome);

#[pymethods]
impl Report {
    #[new]
    #[pyo3(signature = (state, options, input_notes = Vec::new(), baseline = None, explanation = None))]
    fn new(
        state: &Bound<'_, State>,
        options: Options<'_>,
        input_notes: Vec<(String, String)>,
        baseline: Option<(String, PyRef<'_, State>)>,
        explanation: Option<&[u8]>,
    ) -> PyResult<Self> {
        let (py, mut merge, state) = (state.py(), options.merge()?, state.borrow().state.clone());
        if let Some((name, earlier)) = baseline {
            merge = merge.baseline_state(name, earlier.state.clone());
        }
        let mut outcome = Call::new().run(py, || merge.report(state))?;
        for (key, message) in input_notes {
            let kind = OF_INPUTS.into_iter().find(|kind| kind.key() == key);
            outcome.report.notes.extend(kind.map(|kind| Note::new(kind, message)));
        }
        if let Some(explanation) = explanation.and_then(Explanation::from_bytes) {
            outcome.report.explain(explanation);
        }
        Ok(Self(outcome))
    }

    fn state(&self) -> State {
        State { state: self.0.state.clone(), rows_read: self.0.rows_read }
    }

    /// If it is a state, whose file may since have been replaced.
    fn baseline(&self) -> Option<(&str, State)> {
        let Some(Baseline::Earlier(name, state)) = &self.0.report.options.baseline else { return None };
        Some((name, State { state: regscore::State::clone(state), rows_read: 0 }))
    }

    fn explanation(&self) -> Option<Vec<u8>> {
        self.0.report.explanation.as_ref().map(Explanation::to_bytes)
    }

    /// Each with its kind.
    fn input_notes(&self) -> Vec<(&str, &str)> {
        let notes = self.0.report.notes.iter().filter(|note| OF_INPUTS.contains(&note.kind));
        notes.map(|note| (note.kind.key(), &*note.message)).collect()
    }

    /// The model and set of each gate that failed, the gate, and what it found.
    fn failed_gates(&self) -> Vec<String> {
        let failed = self.0.report.gates.iter().filter(|gate| !gate.held);
        failed.map(ToString::to_string).collect()
    }

    fn has_plots(&self) -> bool {
        self.0.report.settings.residuals
    }

    /// The name, type and values of each column of the records of one kind.
    fn frame<'py>(
        &self,
        py: Python<'py>,
        kind: &str,
    ) -> PyResult<Vec<(String, &'static str, Bound<'py, PyAny>)>> {
        let kind = match kind {
            "results" => RecordKind::Result,
            "segments" => RecordKind::Segment,
            "slices" => RecordKind::Slice,
            "ranking" => RecordKind::Ranked,
            "worst" => RecordKind::Worst,
            _ => {
                return Err(RegscoreError::new_err(format!(
                    "there is no table of {kind:?}\nThe kinds are results, segments, slices, ranking and worst."
                )));
            }
        };
        let column = |FrameColumn { name, values }| {
            let (kind, values) = match values {
                FrameValues::Integers(values) => ("integer", values.into_bound_py_any(py)),
                FrameValues::Numbers(values) => ("number", values.into_bound_py_any(py)),
                FrameValues::Flags(values) => ("flag", values.into_bound_py_any(py)),
                FrameValues::Texts(values) => ("text", values.into_bound_py_any(py)),
                FrameValues::Lists(values) => ("list", values.into_bound_py_any(py)),
                FrameValues::Times(values) => ("time", values.into_bound_py_any(py)),
            };
            Ok((name, kind, values?))
        };
        Call::new().run(py, || Ok(output::frame(&self.0.report, kind)))?.into_iter().map(column).collect()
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
        Call::new().run(py, || Ok(format(&self.0.report)))
    }
}
