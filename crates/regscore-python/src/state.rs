//! A state between scans: what an accumulator holds, and what a Spark task returns.

use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyType};
use regscore::core::accumulators::WorstRow;
use regscore::core::wire::fingerprint;
use regscore::core::{Accumulator, Conflict, Settings, say};
use regscore::{Error, Scanned, state_file};

use crate::call::exception;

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
    fn decode(bytes: &[u8], rows_read: u64) -> PyResult<Self> {
        Ok(Self { state: state_file::decode(bytes).map_err(|error| exception(&error))?, rows_read })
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

    /// Those that have had a row, scored or not.
    #[getter]
    fn sets(&self) -> Vec<&str> {
        self.state.sets.iter().map(|set| &*set.name).collect()
    }

    /// Names the one input that it has.
    fn rename(&mut self, name: &str) {
        self.state.inputs.iter_mut().for_each(|input| input.name = name.into());
        self.worst_rows().for_each(|row| row.file = name.into());
    }

    /// Takes in the state of other inputs.
    fn merge(&mut self, other: &Self) -> PyResult<()> {
        if self.state.settings != other.state.settings {
            // Saved states drop what only one of them has. Here that would be a slip.
            let empty = |of: &Self| regscore::State::new(of.state.settings.clone());
            if let Some(extra) = empty(self).merge(empty(other)).map_err(differing)?.pop() {
                return Err(exception(&Error::new(say!(
                    "the settings differ: only some of the rows have ",
                    extra
                ))));
            }
        }
        self.state.merge(other.state.clone()).map_err(differing)?;
        self.rows_read += other.rows_read;
        Ok(())
    }

    /// Takes in the state of the next rows of the same input, as if one scan had read them all.
    fn append(&mut self, later: &Self) -> PyResult<()> {
        // Until its first row, an accumulator can't know whether there will be weights, or several outputs.
        if self.rows_read == 0 && later.rows_read > 0 {
            let Settings { weight, models, .. } = later.state.settings.clone();
            self.state.settings = Settings { weight, models, ..self.state.settings.clone() };
            self.state.sets.clear();
        }
        if later.rows_read == 0 {
            return Ok(());
        }
        let mut later = later.clone();
        later.worst_rows().for_each(|row| row.row += self.rows_read);
        let records = std::mem::take(&mut later.state.inputs);
        self.merge(&later)?;
        for (record, later) in self.state.inputs.iter_mut().zip(records) {
            // Rows in memory have no opening bytes.
            if let Some(digest) = later.fingerprint {
                record.fingerprint = Some(fingerprint::extend(record.fingerprint, 0, digest as u64));
            }
            for (set, actuals) in later.actuals {
                record.actuals.entry(set).or_default().merge(&actuals);
            }
        }
        Ok(())
    }
}

fn differing(Conflict { setting, earlier, later }: Conflict) -> PyErr {
    exception(&Error::new(say!(
        "the settings differ: ",
        setting,
        format!(" is {later} for these rows, and {earlier} so far")
    )))
}

impl State {
    fn worst_rows(&mut self) -> impl Iterator<Item = &mut WorstRow> {
        let models = self.state.sets.iter_mut().flat_map(|set| &mut set.models);
        models.flat_map(|model| model.worst.contenders())
    }
}
