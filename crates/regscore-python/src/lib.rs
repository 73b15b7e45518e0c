//! `regscore._native`: the library's entry points. The package beside it gives them their signatures.

mod foreign;
mod inputs;
mod job;
mod options;
mod report;
mod state;
mod streams;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _native {
    use std::ffi::OsString;
    use std::num::NonZeroUsize;
    use std::path::PathBuf;

    use pyo3::prelude::*;
    use regscore::io::ChunkedColumn;
    use regscore::scan::Scan;
    use regscore::{Data, Input, ScanOptions, Split};

    use crate::foreign;
    use crate::inputs::Sources;
    use crate::job::{Job, exception};
    use crate::options::Options;
    #[pymodule_export]
    use crate::{report::Report, state::State};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn evaluate(py: Python<'_>, sources: Sources<'_>, options: Options<'_>) -> PyResult<Report> {
        let (job, finish) = (Job::new(), options.finish()?);
        let (data, options) = sources.resolve(&options, &job)?;
        job.run(py, || regscore::evaluate(data, &options, &finish, &job)).map(Report)
    }

    #[pyfunction]
    fn merge(py: Python<'_>, paths: Vec<PathBuf>, options: Options<'_>) -> PyResult<Report> {
        let (allow_repeats, finish) = (options.switch("allow_repeats")?, options.finish()?);
        let train_value = options.text("train_value")?;
        Job::new()
            .run(py, || regscore::merge(&paths, allow_repeats, train_value.as_deref(), &finish))
            .map(Report)
    }

    /// The actual and predicted column of each model, and the split column.
    type Settled = (Vec<String>, Vec<String>, Option<String>);

    #[pyfunction]
    fn settle_columns(py: Python<'_>, sources: Sources<'_>, options: Options<'_>) -> PyResult<Settled> {
        let (job, finish) = (Job::new(), options.finish()?);
        let (data, options) = sources.resolve(&options, &job)?;
        job.run(py, || {
            let scan = Scan::plan(data, &finish.extend(&options))?;
            let models = scan.settings().models.iter().cloned();
            let (actual, predicted) = models.map(|model| (model.actual, model.predicted)).unzip();
            Ok((actual, predicted, scan.split_column().map(String::from)))
        })
    }

    #[pyfunction]
    fn scan(py: Python<'_>, sources: Sources<'_>, options: Options<'_>) -> PyResult<State> {
        let (job, finish) = (Job::new(), options.finish()?);
        let (data, options) = sources.resolve(&options, &job)?;
        job.run(py, || Scan::plan(data, &finish.extend(&options))?.run(&job)).map(State::from)
    }

    /// `columns` are named: the actuals, the predictions and perhaps the weights.
    #[pyfunction]
    fn scan_columns(
        py: Python<'_>,
        columns: Vec<(String, Bound<'_, PyAny>)>,
        options: Options<'_>,
    ) -> PyResult<State> {
        /// Fewer are one chunk anyway, and counting the cores takes longer than scoring a small batch.
        const ROWS_TO_SHARE: usize = 1 << 18;
        let columns = columns.into_iter().map(|(name, values)| foreign::column(name, &values));
        let columns = columns.collect::<PyResult<Vec<_>>>()?;
        let mut names = columns.iter().map(|column| column.name.clone());
        let mut options = ScanOptions {
            actual: names.next().into_iter().collect(),
            predicted: names.next().into_iter().collect(),
            weight: names.next(),
            split: Split::Never,
            ..options.scan()?
        };
        if columns.iter().all(|column| column.rows() < ROWS_TO_SHARE) {
            options.threads = Some(NonZeroUsize::MIN);
        }
        let batches = ChunkedColumn::zip(columns).map_err(|error| exception(py, &error))?;
        let (job, data) = (Job::new(), Data::Inputs(vec![Input::from_batches("arrays", batches)]));
        job.run(py, || Scan::plan(data, &options)?.run(&job)).map(State::from)
    }

    /// Without mapping, since a file that shrinks under a mapping would end the interpreter.
    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| regscore::cli::run(arguments, None))
    }
}
