//! A state between scans: what an accumulator holds, and what a Spark task returns.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use regscore::core::InputRecord;
use regscore::core::accumulators::WorstRow;
use regscore::scan::Scanned;
use regscore::{Error, state_file};

use crate::job::exception;

/// Its methods keep the GIL, so threads may share one.
#[pyclass(module = "regscore._native")]
#[derive(Clone)]
pub struct State {
    pub state: regscore::State,
    /// Scored or not.
    pub rows_read: u64,
}

impl From<Scanned> for State {
    fn from(scanned: Scanned) -> Self {
        Self { state: scanned.state, rows_read: scanned.rows_read }
    }
}

#[pymethods]
impl State {
    #[new]
    fn decode(py: Python<'_>, bytes: &[u8], rows_read: u64) -> PyResult<Self> {
        Ok(Self { state: state_file::decode(bytes).map_err(|error| exception(py, &error))?, rows_read })
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Bound<'py, PyBytes>, u64)) {
        (py.get_type::<Self>(), (PyBytes::new(py, &state_file::encode(&self.state)), self.rows_read))
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    /// Rows scored.
    #[getter]
    fn rows(&self) -> u64 {
        self.state.sets.iter().map(|set| set.rows()).sum()
    }

    /// Names the one input that it has.
    fn rename(&mut self, name: &str) {
        self.state.inputs.iter_mut().for_each(|input| input.name = name.into());
        self.worst_rows().for_each(|row| row.file = name.into());
    }

    /// Takes in the state of other inputs.
    fn merge(&mut self, py: Python<'_>, other: &Self) -> PyResult<()> {
        if let Some((setting, before, now)) = self.state.settings.difference(&other.state.settings) {
            let cause =
                format!("the settings differ: {setting} is {now} for these rows, and {before} so far");
            return Err(exception(py, &Error::new(cause)));
        }
        self.state.merge(&other.state);
        self.rows_read += other.rows_read;
        Ok(())
    }

    /// Takes in the state of the next rows of the same input, as if one scan had read them all.
    fn append(&mut self, py: Python<'_>, later: &Self) -> PyResult<()> {
        // Until its first row, an accumulator can't know whether there will be weights.
        if self.rows_read == 0 {
            self.state.settings.weight.clone_from(&later.state.settings.weight);
        }
        if later.rows_read == 0 {
            return Ok(());
        }
        let mut later = later.clone();
        later.worst_rows().for_each(|row| row.row += self.rows_read);
        let records = std::mem::take(&mut later.state.inputs);
        self.merge(py, &later)?;
        for (InputRecord { fingerprint, .. }, later) in self.state.inputs.iter_mut().zip(records) {
            // Of rows in memory it is a 64-bit sum over their values.
            let parts = fingerprint.iter().copied().chain(later.fingerprint);
            *fingerprint = parts.reduce(|sum, part| (sum as u64).wrapping_add(part as u64).into());
        }
        Ok(())
    }
}

impl State {
    fn worst_rows(&mut self) -> impl Iterator<Item = &mut WorstRow> {
        let models = self.state.sets.iter_mut().flat_map(|set| &mut set.models);
        models.flat_map(|model| model.worst.contenders())
    }
}
