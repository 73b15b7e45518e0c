//! Another library's table, which is asked for the columns in use and no others.

use std::cell::OnceCell;

use arrow_array::{ArrayRef, RecordBatchReader};
use arrow_schema::Schema;

use super::batches::{chunks, filled_batches};
use super::{Fields, descend, first_value};
use crate::source::Request;
use crate::{Error, Result, Source};

/// For a data frame whose columns take time to convert or compute, or can't all be converted.
pub trait Table: Send {
    /// Every column. One that Arrow can't hold may be given the null type.
    fn schema(&self) -> Result<Schema>;

    /// A few rows of one column, with its first value that is not null among them. Seldom needed.
    fn first_rows(&self, column: usize) -> Result<ArrayRef>;

    /// Every row of these columns, which ascend, under their names in the schema.
    fn read(&self, columns: &[usize]) -> Result<Box<dyn RecordBatchReader + Send>>;
}

pub(crate) fn open_table(table: &dyn Table, mut request: Request<'_, '_>) -> Result<Source> {
    let mut fields = Fields::new(&table.schema()?);
    let first_values = vec![OnceCell::new(); fields.columns.len()];
    let layout = request.bind(&fields.columns, &|column| {
        let path = &fields.places[column].path;
        let look = || Ok(first_value(&descend(&table.first_rows(path[0])?, path[1..].iter().copied())?));
        first_values[column].get_or_init(look).clone().unwrap_or_default()
    });
    // A guess made without a value that it asked for can't be trusted.
    first_values
        .into_iter()
        .filter_map(OnceCell::into_inner)
        .try_for_each(|value: Result<_>| value.map(drop))?;
    let layout = layout?;

    let decoded = layout.numbers.iter().chain(&layout.keys).map(|wanted| wanted.column);
    let used: Vec<_> = decoded.chain(layout.own_shown()).collect();
    let mut outermost: Vec<_> = used.iter().map(|&column| fields.places[column].path[0]).collect();
    outermost.sort_unstable();
    outermost.dedup();
    let reader = table.read(&outermost)?;

    // The batches place the columns differently, and know their types better than the schema did.
    let read = Fields::new(&reader.schema());
    for column in used {
        let name = &fields.columns[column].0;
        let found = read.columns.iter().position(|read| read.0 == *name);
        let found = found.ok_or_else(|| Error::new("its values are not all of one type").in_column(name))?;
        fields.columns[column] = read.columns[found].clone();
        fields.places[column] = read.places[found].clone();
    }
    chunks(fields, layout, filled_batches(reader), request.options)
}
