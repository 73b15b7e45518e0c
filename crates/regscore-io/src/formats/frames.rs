//! Another library's data frame.

use std::sync::Arc;

use super::batches::{chunks, filled_batches};
use super::header::{Candidates, Header, only};
use crate::arrays::{Fields, opening_cells};
use crate::error::{Error, Result};
use crate::frame::SharedFrame;
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::Source;
use crate::values::{Kind, OPENING_ROWS};

struct FrameHeader {
    frame: SharedFrame,
    fields: Fields,
}

pub(super) fn probe(frame: SharedFrame) -> Result<Candidates> {
    let fields = Fields::new(&frame.get().schema()?);
    Ok(only(FrameHeader { frame, fields }))
}

impl Header for FrameHeader {
    fn columns(&self) -> &[(String, Kind)] {
        &self.fields.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        let place = &self.fields.places[column];
        let chunks = self.frame.get().opening(place.path[0], OPENING_ROWS)?;
        Ok(opening_cells(chunks.iter().filter_map(|chunk| place.within(chunk).ok())))
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let mut fields = self.fields;
        let mut outermost: Vec<_> =
            layout.own_columns().map(|column| fields.places[column].path[0]).collect();
        outermost.sort_unstable();
        outermost.dedup();
        let reader = self.frame.get().read(&outermost)?;

        // The batches place the columns differently, and know their types better than the schema did.
        let read = Fields::new(&reader.schema());
        for column in layout.own_columns() {
            let name = &fields.columns[column].0;
            let found = read.columns.iter().position(|read| read.0 == *name);
            let found =
                found.ok_or_else(|| Error::new("its values are not all of one type").in_column(name))?;
            fields.columns[column] = read.columns[found].clone();
            fields.places[column] = read.places[found].clone();
        }
        chunks(fields, layout, filled_batches(reader), options)
    }
}
