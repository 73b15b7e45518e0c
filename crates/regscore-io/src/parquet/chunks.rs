//! Cuts a file into chunks of about one size, however its writer cut it: small row groups are
//! joined, and a large one is split between pages.

use std::sync::Arc;

use super::pages::{PageSpan, PageWalker};
use super::{Table, miscounted};
use crate::{Layout, Result};

/// Consecutive rows of one row group.
pub(super) struct Piece {
    pub group: usize,
    pub first_row: usize,
    pub rows: usize,
    /// For part of a row group, the pages of each number column and then each key column.
    pub spans: Vec<PageSpan>,
}

pub(super) struct Planner {
    table: Arc<Table>,
    layout: Arc<Layout>,
    chunk_rows: usize,
    group: usize,
    /// Within a row group that is being split: the next row, and each column's pages.
    split: Option<(usize, Vec<PageWalker>)>,
}

impl Planner {
    pub fn new(table: Arc<Table>, layout: Arc<Layout>, chunk_rows: usize) -> Self {
        Self { table, layout, chunk_rows, group: 0, split: None }
    }

    /// Empty at the end of the file.
    pub fn next_chunk(&mut self) -> Result<Vec<Piece>> {
        let (mut pieces, mut rows) = (Vec::new(), 0);
        // A short file gets shorter chunks, so that it too has some for every thread.
        let footer = self.table.metadata.metadata().clone();
        let least = (footer.file_metadata().num_rows() as usize / 16)
            .clamp(self.chunk_rows.div_ceil(16), self.chunk_rows - self.chunk_rows / 4);
        while rows < least && self.group < footer.num_row_groups() {
            let piece = self.next_piece()?;
            rows += piece.rows;
            pieces.extend(Some(piece).filter(|piece| piece.rows > 0));
        }
        Ok(pieces)
    }

    fn next_piece(&mut self) -> Result<Piece> {
        let (table, group) = (&self.table, self.group);
        let rows = table.metadata.metadata().row_group(group).num_rows() as usize;
        let chunks = self
            .layout
            .numbers
            .iter()
            .chain(&self.layout.keys)
            .map(|wanted| table.column_chunk(group, wanted.column));
        if rows == 0 && chunks.clone().any(|chunk| chunk.num_values() != 0) {
            return Err(miscounted());
        }
        // A list's pages don't say how many rows they hold.
        if rows <= 2 * self.chunk_rows || chunks.clone().any(|chunk| chunk.column_descr().max_rep_level() > 0)
        {
            self.group += 1;
            return Ok(Piece { group, first_row: 0, rows, spans: Vec::new() });
        }
        let (start, mut walkers) = match self.split.take() {
            Some(split) => split,
            None => (0, chunks.map(|chunk| PageWalker::new(&table.file, chunk)).collect::<Result<_>>()?),
        };
        let starts = walkers.iter_mut().map(|walker| walker.seek(start)).collect::<Result<Vec<_>>>()?;
        // The Arrow reader skips to each piece from the group's start, so with it the pieces must be few.
        let least = if table.is_all_flat(group, &self.layout) { 0 } else { rows / 32 };
        // To the end of the longest page that has been reached, so that no page is decoded many times.
        let aim = rows.min(start + self.chunk_rows.max(least));
        let end = walkers
            .iter_mut()
            .try_fold(aim, |end, walker| walker.seek(aim - 1).map(|page| end.max(page.rows.end)))?
            .min(rows);
        let mut spans = Vec::new();
        for (walker, first) in walkers.iter_mut().zip(starts) {
            let last = walker.seek(end - 1)?;
            if end == rows && (last.rows.end != rows || walker.seek(rows).is_ok()) {
                return Err(miscounted());
            }
            spans.push(PageSpan {
                start: first.bytes.start,
                end: last.bytes.end,
                skipped_rows: start - first.rows.start,
            });
        }
        if end == rows {
            self.group += 1;
        } else {
            self.split = Some((end, walkers));
        }
        Ok(Piece { group, first_row: start, rows: end - start, spans })
    }
}
