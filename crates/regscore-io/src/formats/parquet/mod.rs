//! Parquet. Flat columns in the common encodings go from pages straight into a batch; the
//! library's Arrow reader takes all others.

mod chunks;
mod column;
mod data_page;
mod dictionary;
mod fallback;
mod file;
mod footer;
mod hybrid;
mod pages;
mod plain;
mod reader;
mod sieves;
mod snappy;
mod streams;
mod values;

use std::sync::Arc;

use chunks::Cutter;
use file::ParquetFile;
use regscore_core::wording::counted;

use super::header::{Candidates, Header, only};
use crate::error::Result;
use crate::layout::Layout;
use crate::options::ReadOptions;
use crate::panics::catch_damage;
use crate::source::{Chunk, Source};
use crate::store::{FileBytes, TableFile};
use crate::values::Kind;

pub(super) fn probe(
    bytes: Arc<FileBytes>,
    options: &ReadOptions,
    (is_part, table): (bool, Option<&TableFile>),
) -> Result<Option<Candidates>> {
    let file = ParquetFile::open(bytes, options.statistics, table)?;
    Ok((file.rows > 0 || !is_part).then(|| only(file)))
}

impl Header for ParquetFile {
    fn columns(&self) -> &[(String, Kind)] {
        &self.fields.columns
    }

    fn opening(&self, column: usize) -> Result<Vec<Option<String>>> {
        catch_damage(|| Ok(fallback::opening(self, column))).unwrap_or(Ok(Vec::new()))
    }

    /// A look at a column costs a page of it, which for long text may be a megabyte.
    fn may_hold_few_words(&self, column: usize) -> bool {
        let Some(group) = self.footer().row_groups().iter().position(|group| group.num_rows() > 0) else {
            return true;
        };
        let chunk = self.column_chunk(group, column);
        let dictionary_bytes =
            chunk.dictionary_page_offset().map_or(0, |start| chunk.data_page_offset().saturating_sub(start));
        dictionary_bytes < 1 << 14
            && chunk.uncompressed_size() < (1 << 14) + 32 * chunk.num_values().min(1 << 48)
    }

    fn open(self: Box<Self>, layout: Arc<Layout>, options: &ReadOptions) -> Result<Source> {
        let file = Arc::new(*self);
        file.fields.check(&layout)?;
        let description = format!("Parquet, {}", counted(file.footer().num_row_groups() as u64, "row group"));
        let mut cutter = Cutter::new(file.clone(), layout.clone(), options.chunk_rows);
        let (fetched_file, fetched_layout) = (file.clone(), layout.clone());
        let mut source = Source::new(layout.clone(), description, move || {
            let pieces = cutter.next_chunk()?;
            if pieces.is_empty() {
                return Ok(None);
            }
            let (file, layout) = (file.clone(), layout.clone());
            let share = pieces.iter().map(|piece| piece.rows).sum::<usize>() as f64 / file.rows as f64;
            let (bytes, rows) = (
                (share * file.bytes.len() as f64) as u64,
                pieces.iter().map(|piece| piece.live_rows(&file)).sum(),
            );
            let lease = file
                .bytes
                .lease(pieces.iter().flat_map(|piece| piece.byte_ranges(&file, &layout)).collect(), bytes);
            let chunk = Chunk::new(bytes, move |batch, sink| {
                pieces.iter().try_for_each(|piece| reader::read(&file, piece, &layout, batch, sink))
            });
            Ok(Some(chunk.of_rows(rows).needing(lease)))
        });
        source.fetch = Some(Box::new(move |rows| fallback::fetch(&fetched_file, &fetched_layout, rows)));
        Ok(source)
    }
}
