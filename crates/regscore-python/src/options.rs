//! Keywords, as the library's options. The package has checked their names.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict};
use regscore::core::options::{Job, Takes};
use regscore::{Evaluation, Merge, Opt};

use crate::call::RegscoreError;
use crate::keywords::{Keywords, keyword};

#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

impl Options<'_> {
    /// It has no data yet. The page may be asked for when that is gone, so it keeps the plots.
    pub fn evaluation(&self) -> PyResult<Evaluation> {
        let evaluation = Evaluation::new().spelling(&Keywords).keep_plots();
        Ok(self
            .of(Job::Score)?
            .into_iter()
            .fold(evaluation, |evaluation, (option, value)| evaluation.option(option, value)))
    }

    pub fn merge(&self) -> PyResult<Merge> {
        Ok(self
            .of(Job::Merge)?
            .into_iter()
            .fold(Merge::new().spelling(&Keywords), |merge, (option, value)| merge.option(option, value)))
    }

    pub fn baseline(&self) -> Option<PathBuf> {
        self.0.get_item("baseline").ok()??.extract().ok()
    }

    /// Each option once for each of its values. `None` is as good as leaving a keyword out.
    fn of(&self, job: Job) -> PyResult<Vec<(Opt, OsString)>> {
        let mut given = Vec::new();
        for (name, value) in self.0.iter().filter(|(_, value)| !value.is_none()) {
            let name: String = name.extract()?;
            let Some(option) = Opt::of(job).find(|&option| name == keyword(option) || name == option.name())
            else {
                continue;
            };
            let takes = option.declaration().takes;
            let is_switch = option.stands_alone() && value.is_instance_of::<PyBool>();
            match if is_switch { Takes::Nothing } else { takes } {
                Takes::Nothing => given.extend(
                    convert::<bool>(&name, &value, "True or False")?.then(|| (option, OsString::new())),
                ),
                Takes::One(kind) => given.push((option, text_of(&name, kind, &value, "")?)),
                Takes::Many(_) if option == Opt::Quantile && value.is_instance_of::<PyDict>() => {
                    let levels = value.cast::<PyDict>()?.iter();
                    given.extend(levels.map(|(column, level)| (option, format!("{column}={level}").into())));
                }
                Takes::Many(kind) | Takes::List(kind) | Takes::Optional(kind) => {
                    for item in
                        value.extract::<Vec<Bound<'_, PyAny>>>().unwrap_or_else(|_| vec![value.clone()])
                    {
                        given.push((option, text_of(&name, kind, &item, ", or a list of such")?));
                    }
                }
            }
        }
        Ok(given)
    }
}

/// `kind` is what the command line's help calls the value.
fn text_of(keyword: &str, kind: &str, value: &Bound<'_, PyAny>, or_list: &str) -> PyResult<OsString> {
    Ok(match kind {
        "N" => {
            convert::<u64>(keyword, value, &format!("a whole number, 0 or more{or_list}"))?.to_string().into()
        }
        "PATH" => convert::<PathBuf>(keyword, value, "a path")?.into(),
        "MODEL|STATE" => convert::<PathBuf>(keyword, value, "a model's name or a path")?.into(),
        "PERCENT" | "TEXT" if value.extract::<f64>().is_ok() => value.to_string().into(),
        _ => convert::<String>(keyword, value, &format!("a string{or_list}"))?.into(),
    })
}

fn convert<'py, T: FromPyObjectOwned<'py>>(
    keyword: &str,
    value: &Bound<'py, PyAny>,
    expected: &str,
) -> PyResult<T> {
    value.extract::<T>().map_err(|error| {
        let error: PyErr = error.into();
        match value.get_type().name() {
            Ok(given) if error.is_instance_of::<PyTypeError>(value.py()) => {
                PyTypeError::new_err(format!("{keyword}= takes {expected}, not {given}"))
            }
            _ => RegscoreError::new_err(format!("{keyword}= takes {expected}, not {value}")),
        }
    })
}
