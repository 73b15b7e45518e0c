//! `regscore._native`: the library's entry points. The package beside it gives them their signatures.

mod call;
mod foreign;
mod inputs;
mod keywords;
mod options;
mod report;
mod state;
mod streams;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;

    use std::path::PathBuf;

    use pyo3::prelude::*;
    use regscore::core::Metric;
    use regscore::core::metrics::{DEFAULT_METRICS, Direction, NamedMetric};
    use regscore::io::ChunkedColumn;
    use regscore::{Input, Merge, Settled};

    use crate::call::{Call, RegscoreError, exception};
    use crate::foreign;
    use crate::inputs::Sources;
    use crate::options::Options;
    #[pymodule_export]
    use crate::{report::Report, state::State};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn evaluate(py: Python<'_>, sources: Sources<'_>, options: Options<'_>) -> PyResult<Report> {
        let call = Call::new();
        options.baseline().inspect(|path| call.may_wait_for(path));
        let evaluation = sources.add_to(options.evaluation()?, &call)?;
        call.run(py, || evaluation.run_observed(&call)).map(Report)
    }

    #[pyfunction]
    fn merge(py: Python<'_>, paths: Vec<PathBuf>, options: Options<'_>) -> PyResult<Report> {
        let call = Call::new();
        paths.iter().chain(&options.baseline()).for_each(|path| call.may_wait_for(path));
        let merge = paths.into_iter().fold(options.merge()?, Merge::state).interrupted_by(call.interrupt());
        call.run(py, || merge.run()).map(Report)
    }

    /// The fields of [`Settled`], in a form that Python can pickle.
    type Choices = (Vec<String>, Vec<String>, Option<String>, Vec<String>, Vec<String>);

    #[pyfunction]
    fn settle_columns(py: Python<'_>, sources: Sources<'_>, options: Options<'_>) -> PyResult<Choices> {
        let call = Call::new();
        let evaluation = sources.add_to(options.evaluation()?, &call)?;
        let Settled { actual, predicted, split, model_columns, groups } =
            call.run(py, || evaluation.settle())?;
        Ok((actual, predicted, split, model_columns, groups))
    }

    #[pyfunction]
    fn scan_part(
        py: Python<'_>,
        sources: Sources<'_>,
        options: Options<'_>,
        choices: Choices,
    ) -> PyResult<State> {
        let (call, (actual, predicted, split, model_columns, groups)) = (Call::new(), choices);
        let evaluation = sources.add_to(options.evaluation()?, &call)?;
        call.run(py, || {
            evaluation.scan_part(&Settled { actual, predicted, split, model_columns, groups }, &call)
        })
        .map(State::from)
    }

    /// `columns` are named. The actuals and the predictions of each of the `outputs` come first, and the
    /// options name the rest.
    #[pyfunction]
    fn scan_columns(
        py: Python<'_>,
        columns: Vec<(String, Bound<'_, PyAny>)>,
        outputs: usize,
        options: Options<'_>,
    ) -> PyResult<State> {
        /// Fewer are one chunk anyway, and counting the cores takes longer than scoring a small batch.
        const ROWS_TO_SHARE: usize = 1 << 18;
        let columns = columns.into_iter().map(|(name, values)| foreign::column(name, &values));
        let columns = columns.collect::<PyResult<Vec<_>>>()?;
        let mut names = columns.iter().map(|column| column.name.clone());
        let settled = Settled {
            actual: names.by_ref().take(outputs).collect(),
            predicted: names.take(outputs).collect(),
            ..Settled::default()
        };
        let mut evaluation = options.evaluation()?;

        if columns.iter().all(|column| column.rows() < ROWS_TO_SHARE) {
            evaluation = evaluation.threads(1);
        }
        let batches = ChunkedColumn::zip(columns).map_err(|error| exception(&error))?;
        let (call, evaluation) = (Call::new(), evaluation.input(Input::from_batches("arrays", batches)));
        call.run(py, || evaluation.scan_part(&settled, &call)).map(State::from)
    }

    /// The key of each metric, or of every default one, with 1 if more is better, −1 if less is, and else 0.
    #[pyfunction]
    fn metric_signs(names: Vec<String>) -> PyResult<Vec<(String, i8)>> {
        let signed = |metric: &Metric| {
            let sign = match metric.direction {
                // It needs the number of features.
                _ if metric.key == "adjusted_r2" => 0,
                Direction::Higher => 1,
                Direction::Lower => -1,
                Direction::NearZero | Direction::Neither => 0,
            };
            (metric.key.to_string(), sign)
        };
        if names.is_empty() {
            return Ok(DEFAULT_METRICS.iter().map(|default| signed(&default.metric)).collect());
        }
        names
            .iter()
            .map(|name| Ok(signed(name.parse::<NamedMetric>().map_err(RegscoreError::new_err)?.metric())))
            .collect()
    }

    /// For the `regscore` command alone, since it takes over the process.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| regscore::cli::run(arguments))
    }
}
