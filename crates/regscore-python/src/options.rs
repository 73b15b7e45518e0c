//! Keywords, as the library's options. The package has checked their names.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use regscore::core::gates::Gate;
use regscore::io::ReadOptions;
use regscore::{Error, Finish, Input, Labels, ReportOptions, ScanOptions, Split};

use crate::job::{RegscoreError, exception};

#[derive(FromPyObject)]
pub struct Options<'py>(Bound<'py, PyDict>);

const COUNT: &str = "a whole number, 0 or more";

impl<'py> Options<'py> {
    pub fn scan(&self) -> PyResult<ScanOptions> {
        let split = match (self.text("split")?, self.switch("no_split")?) {
            (Some(_), true) => return Err(RegscoreError::new_err("give split= or no_split=True, not both")),
            (Some(column), false) => Split::Column(column),
            (None, true) => Split::Never,
            (None, false) => Split::Automatic,
        };
        let residuals = self.switch("residuals")?;
        let mut options = ScanOptions {
            actual: self.texts("actual")?,
            predicted: self.texts("predicted")?,
            weight: self.text("weight")?,
            split,
            train_value: self.text("train_value")?,
            skip_missing: self.switch("skip_missing")?,
            residuals,
            // The page may be asked for when the data is gone.
            density: residuals,
            worst: self.one("worst", COUNT)?.unwrap_or(0),
            show: self.texts("show")?,
            by: self.texts("by")?,
            threads: self.one::<NonZeroUsize>("threads", "a whole number, 1 or more")?,
            read: ReadOptions {
                delimiter: self.parsed("delimiter", ReadOptions::parse_delimiter)?,
                decimal: self.parsed("decimal", str::parse)?,
                row_names: self.switch("row_names")?,
                ..ReadOptions::default()
            },
            ..ScanOptions::default()
        };
        for name in
            [self.texts("metrics")?, self.texts("metric")?].concat().iter().flat_map(|names| names.split(','))
        {
            options.add_metric(name).map_err(|error| exception(self.0.py(), &error))?;
        }
        Ok(options)
    }

    pub fn labels(&self, inputs: Vec<Input>) -> PyResult<Option<Labels>> {
        let labels = Labels { inputs, on: self.texts("on")?, skip_unmatched: self.switch("skip_unmatched")? };
        if labels.inputs.is_empty() && (labels.skip_unmatched || !labels.on.is_empty()) {
            return Err(RegscoreError::new_err("on= and skip_unmatched= need labels="));
        }
        Ok(Some(labels).filter(|labels| !labels.inputs.is_empty()))
    }

    pub fn finish(&self) -> PyResult<Finish> {
        let usual = ReportOptions::default();
        let margin = self.given("margin")?.map(|margin| {
            ReportOptions::parse_margin(&margin.to_string()).map_err(|cause| self.refuse("margin", &cause))
        });
        let mut gates = Vec::new();
        for text in self.texts("require")? {
            gates.push(Gate::require(&text).map_err(|cause| self.refuse("require", &cause))?);
        }
        for kind in self.texts("fail_on")?.iter().flat_map(|kinds| kinds.split(',')) {
            gates.push(Gate::fail_on(kind).map_err(|cause| self.refuse("fail_on", &cause))?);
        }
        Ok(Finish {
            report: ReportOptions {
                features: self.several("features", COUNT)?,
                margin: margin.transpose()?.unwrap_or(usual.margin),
                min_rows: self.one("min_rows", COUNT)?.unwrap_or(usual.min_rows),
            },
            gates,
            html: self.one::<PathBuf>("html", "a path")?,
            save: self.one::<PathBuf>("save", "a path")?,
        })
    }

    pub fn switch(&self, keyword: &str) -> PyResult<bool> {
        Ok(self.one(keyword, "True or False")?.unwrap_or(false))
    }

    pub fn text(&self, keyword: &str) -> PyResult<Option<String>> {
        self.one(keyword, "a string")
    }

    fn texts(&self, keyword: &str) -> PyResult<Vec<String>> {
        self.several(keyword, "a string")
    }

    fn parsed<T>(&self, keyword: &str, parse: fn(&str) -> Result<T, String>) -> PyResult<Option<T>> {
        self.text(keyword)?.map(|text| parse(&text).map_err(|cause| self.refuse(keyword, &cause))).transpose()
    }

    fn one<T: FromPyObjectOwned<'py>>(&self, keyword: &str, expected: &str) -> PyResult<Option<T>> {
        self.given(keyword)?.map(|value| convert(keyword, &value, expected)).transpose()
    }

    fn several<T: FromPyObjectOwned<'py>>(&self, keyword: &str, expected: &str) -> PyResult<Vec<T>> {
        let Some(value) = self.given(keyword)? else { return Ok(Vec::new()) };
        let items = value.extract::<Vec<Bound<'py, PyAny>>>().unwrap_or_else(|_| vec![value.clone()]);
        items.iter().map(|item| convert(keyword, item, &format!("{expected}, or a list of such"))).collect()
    }

    /// `None` is as good as leaving a keyword out.
    fn given(&self, keyword: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        Ok(self.0.get_item(keyword)?.filter(|value| !value.is_none()))
    }

    fn refuse(&self, keyword: &str, cause: &str) -> PyErr {
        exception(self.0.py(), &Error::new(format!("{keyword}=: {cause}")))
    }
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
