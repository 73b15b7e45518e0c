//! What a table's log says of one of its files.

use std::sync::Arc;

use crate::error::Result;

#[derive(Clone)]
pub(crate) struct TableFile {
    /// The table's, but for those that it is partitioned by. A file may have more, or fewer.
    pub columns: Arc<[TableColumn]>,
    /// Gives the rows that no longer count, from 0 and in order. There may be many, so they are read late.
    pub deleted: Option<Arc<dyn Fn() -> Result<Vec<u64>> + Send + Sync>>,
}

/// The names of a struct's fields are joined with points.
pub(crate) struct TableColumn {
    pub name: String,
    pub is_text: bool,
    pub name_in_files: String,
    /// Parquet's field id, where the table goes by those.
    pub id: Option<i64>,
}
