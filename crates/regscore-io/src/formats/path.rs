//! An input that is not opened, as one row that has nothing but the keys on its path.

use std::sync::Arc;

use super::header::Header;
use crate::batch::NoOrigin;
use crate::error::Result;
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::source::{Chunk, Source};
use crate::values::Kind;

pub(crate) struct PathAlone;

impl Header for PathAlone {
    fn columns(&self) -> &[(String, Kind)] {
        &[]
    }

    fn opening(&self, _column: usize) -> Result<Vec<Option<String>>> {
        Ok(Vec::new())
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, _: &ReadOptions) -> Result<Source> {
        let mut row = Some(Chunk::new(0, |batch, sink| batch.emit(1, None, &NoOrigin, sink)));
        Ok(Source::new(layout, "a path".into(), move || Ok(row.take())))
    }
}
