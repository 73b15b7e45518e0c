//! An Arrow schema as a flat list of columns.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, Schema};

use crate::columns::Kind;
use crate::{Error, Layout, Result};

#[derive(Clone)]
pub(crate) struct Place {
    /// The field's index in the schema, then in each struct on the way down.
    pub path: Vec<usize>,
    pub data_type: DataType,
    /// Its primitive parts, as Parquet numbers them.
    pub leaves: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Fields {
    pub columns: Vec<(String, Kind)>,
    pub places: Vec<Place>,
    leaves: usize,
}

impl Fields {
    pub fn new(schema: &Schema) -> Self {
        let mut fields = Self::default();
        for (index, field) in schema.fields().iter().enumerate() {
            fields.add(schema, field.name().clone(), field, vec![index]);
        }
        fields
    }

    fn add(&mut self, schema: &Schema, name: String, field: &Field, path: Vec<usize>) {
        if let DataType::Struct(children) = field.data_type() {
            for (index, child) in children.iter().enumerate() {
                self.add(schema, format!("{name}.{}", child.name()), child, [&path[..], &[index]].concat());
            }
            return;
        }
        let leaves = self.leaves..self.leaves + count_leaves(field.data_type());
        self.leaves = leaves.end;
        // `a.b` reaches into a struct only if no column has that very name.
        if path.len() == 1 || schema.fields().find(&name).is_none() {
            self.columns.push((name, kind(field.data_type())));
            self.places.push(Place { path, data_type: field.data_type().clone(), leaves });
        }
    }

    /// An error if a scored column's type can't hold numbers.
    pub fn check(&self, layout: &Layout) -> Result<()> {
        let unfit = |column: usize| {
            self.columns[column].1 == Kind::Other && self.places[column].data_type != DataType::Null
        };
        layout.numbers.iter().find(|wanted| unfit(wanted.column)).map_or(Ok(()), |wanted| {
            Err(Error::new(format!("it holds {}, not numbers", self.places[wanted.column].data_type))
                .in_column(&wanted.name)
                .hint("Name another column, or cast this one to a number."))
        })
    }
}

fn kind(data_type: &DataType) -> Kind {
    use DataType::*;
    match data_type {
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => Kind::Text,
        Dictionary(_, values) => kind(values),
        RunEndEncoded(_, values) => kind(values.data_type()),
        List(item) | LargeList(item) | FixedSizeList(item, _) if kind(item.data_type()) == Kind::Number => {
            Kind::Number
        }
        numeric if numeric.is_numeric() => Kind::Number,
        _ => Kind::Other,
    }
}

fn count_leaves(data_type: &DataType) -> usize {
    use DataType::*;
    match data_type {
        Struct(children) => children.iter().map(|child| count_leaves(child.data_type())).sum(),
        List(item)
        | LargeList(item)
        | FixedSizeList(item, _)
        | ListView(item)
        | LargeListView(item)
        | Map(item, _) => count_leaves(item.data_type()),
        _ => 1,
    }
}

/// The field at the end of a path through structs. It is null wherever a struct above it is.
pub(crate) fn descend(array: &ArrayRef, path: impl IntoIterator<Item = usize>) -> Result<ArrayRef> {
    path.into_iter().try_fold(array.clone(), |parent, index| {
        let child = parent.as_struct().column(index);
        if parent.null_count() == 0 || *child.data_type() == DataType::Null {
            return Ok(child.clone());
        }
        let nulls = NullBuffer::union(parent.nulls(), child.nulls());
        Ok(make_array(child.to_data().into_builder().nulls(nulls).build()?))
    })
}
