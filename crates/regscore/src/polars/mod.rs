//! A Polars `DataFrame` as input.

mod hand_over;

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::{DataType, Field, Schema};
use polars::prelude::{Column, CompatLevel, DataFrame};
use regscore_io::{ChunkedColumn, Error, Frame, Input, Result};

/// The frame's columns are shared, not copied. `name` stands for it in messages and worst rows.
///
/// ```
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let frame = polars::df!("actual" => [200, 300, 400, 500], "predicted" => [210, 280, 400, 470])?;
/// let report = regscore::Evaluation::new().input(regscore::polars::input("houses", &frame)).run()?.report;
/// assert_eq!(report.results[0].value("mae"), Some(Ok(15.0)));
/// # Ok(())
/// # }
/// ```
pub fn input(name: impl Into<String>, frame: &DataFrame) -> Input {
    Input::from_frame(name, PolarsColumns(frame.columns().to_vec()))
}

struct PolarsColumns(Vec<Column>);

impl Frame for PolarsColumns {
    fn schema(&self) -> Result<Schema> {
        let field = |column: &Column| {
            let data_type = arrow_type(column).unwrap_or(DataType::Null);
            Field::new(column.name().as_str(), data_type, true)
        };
        Ok(Schema::new(self.0.iter().map(field).collect::<Vec<_>>()))
    }

    fn opening(&self, column: usize, rows: usize) -> Result<Vec<ArrayRef>> {
        Ok(chunked(&self.0[column].slice(0, rows))?.chunks)
    }

    fn read(&self, columns: &[usize]) -> Result<Box<dyn RecordBatchReader + Send>> {
        ChunkedColumn::zip(columns.iter().map(|&column| chunked(&self.0[column])).collect::<Result<_>>()?)
    }
}

fn unreadable(column: &Column, cause: impl std::fmt::Display) -> Error {
    Error::new(format!("its type {} can't be read ({cause})", column.dtype()))
        .in_column(column.name())
        .hint("Cast it to a number or to text.")
}

fn arrow_type(column: &Column) -> Result<DataType> {
    let own =
        column.dtype().try_to_arrow(CompatLevel::newest()).map_err(|error| unreadable(column, error))?;
    hand_over::data_type(own).map_err(|error| unreadable(column, error))
}

fn chunked(column: &Column) -> Result<ChunkedColumn> {
    let (data_type, series) = (arrow_type(column)?, column.as_materialized_series());
    let chunks = (0..series.n_chunks())
        .map(|chunk| hand_over::array(series.to_arrow(chunk, CompatLevel::newest())))
        .collect::<Result<_, _>>()
        .map_err(|error| unreadable(column, error))?;
    Ok(ChunkedColumn { name: column.name().to_string(), data_type, chunks })
}
