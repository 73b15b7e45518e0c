//! An Arrow schema as a flat list of columns.

use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch, make_array};
use arrow_buffer::NullBuffer;
use arrow_schema::{DataType, Field, Schema};

use super::recode::Recode;
use crate::error::{Error, Result};
use crate::layout::Layout;
use crate::values::{Clock, Kind, Meaning};

#[derive(Clone)]
pub(crate) struct FieldPlace {
    /// The field's index in the schema, then in each struct on the way down.
    pub path: Vec<usize>,
    data_type: DataType,
    recode: Option<Recode>,
    /// Its primitive parts, as Parquet numbers them.
    pub leaves: Range<usize>,
}

#[derive(Default)]
pub(crate) struct Fields {
    pub columns: Vec<(String, Kind)>,
    pub places: Vec<FieldPlace>,
    leaves: usize,
}

impl Fields {
    pub fn new(schema: &Schema) -> Self {
        let mut fields = Self::default();
        let outermost: HashSet<_> = schema.fields().iter().map(|field| &**field.name()).collect();
        for (index, field) in schema.fields().iter().enumerate() {
            fields.add(&outermost, field.name().clone(), field, vec![index]);
        }
        fields
    }

    fn add(&mut self, outermost: &HashSet<&str>, name: String, field: &Field, path: Vec<usize>) {
        if let DataType::Struct(children) = field.data_type() {
            for (index, child) in children.iter().enumerate() {
                self.add(
                    outermost,
                    format!("{name}.{}", child.name()),
                    child,
                    [&path[..], &[index]].concat(),
                );
            }
            return;
        }
        let leaves = self.leaves..self.leaves + count_leaves(field.data_type());
        self.leaves = leaves.end;
        // `a.b` reaches into a struct only if no column has that very name.
        if path.len() == 1 || !outermost.contains(&*name) {
            let recode = Recode::of(field);
            let data_type = recode.map_or_else(|| field.data_type().clone(), Recode::data_type);
            self.columns.push((name, kind(&data_type)));
            self.places.push(FieldPlace { path, data_type, recode, leaves });
        }
    }

    pub fn array(&self, batch: &RecordBatch, column: usize) -> Result<ArrayRef> {
        let place = &self.places[column];
        place.within(batch.column(place.path[0]))
    }

    /// An error if a column's type can't hold what it is read as.
    pub fn check(&self, layout: &Layout) -> Result<()> {
        for wanted in &layout.numbers {
            let (kind, data_type) = (self.columns[wanted.column].1, &self.places[wanted.column].data_type);
            let (is_fit, what) = match wanted.meaning {
                Meaning::Number => (kind.is_number() || kind == Kind::Duration, "numbers"),
                Meaning::Duration => (kind == Kind::Duration, "durations"),
                // An integer may be a date such as 20240229.
                Meaning::Instant(_) | Meaning::WallClock(_) => {
                    (matches!(kind, Kind::Time | Kind::Integer), "dates")
                }
            };
            let error = if !is_fit && kind != Kind::Text && *data_type != DataType::Null {
                Error::new(format!("it holds {data_type}, not {what}"))
                    .hint("Name another column, or cast this one.")
            } else if let (DataType::Timestamp(_, Some(zone)), Meaning::WallClock(_)) =
                (data_type, wanted.meaning)
                && Clock::of(data_type, true).is_none()
            {
                Error::new(format!("its time zone {zone:?} is not known"))
                    .hint("Convert it to a zone such as UTC or Europe/Paris.")
            } else {
                continue;
            };
            return Err(error.in_column(&wanted.name));
        }
        Ok(())
    }
}

impl FieldPlace {
    /// Its type, if it is in no struct and its stored values mean what that type says.
    pub fn plain_type(&self) -> Option<&DataType> {
        (self.path.len() == 1 && self.recode.is_none()).then_some(&self.data_type)
    }

    /// Its values, from the array of the outermost field. They are null wherever a struct above them is.
    pub fn within(&self, outermost: &ArrayRef) -> Result<ArrayRef> {
        let mut array = outermost.clone();
        for &index in &self.path[1..] {
            let child = array.as_struct().column(index);
            array = if array.null_count() == 0 || *child.data_type() == DataType::Null {
                child.clone()
            } else {
                let nulls = NullBuffer::union(array.nulls(), child.nulls());
                make_array(child.to_data().into_builder().nulls(nulls).build()?)
            };
        }
        Ok(self.recode.map_or(array.clone(), |recode| recode.apply(&array)))
    }
}

fn kind(data_type: &DataType) -> Kind {
    use DataType::*;
    match data_type {
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView => Kind::Text,
        Dictionary(_, values) => kind(values),
        RunEndEncoded(_, values) => kind(values.data_type()),
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item)
            if kind(item.data_type()).is_number() =>
        {
            Kind::Number
        }
        Date32 | Date64 | Timestamp(..) => Kind::Time,
        Duration(_) | Interval(_) => Kind::Duration,
        Float16 | Float32 => Kind::NarrowFloat,
        integer if integer.is_integer() => Kind::Integer,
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
