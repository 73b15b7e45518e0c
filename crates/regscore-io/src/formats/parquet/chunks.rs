//! Cuts a file into chunks of about one size, however its writer cut it: small row groups are
//! joined, and a large one is split.

use std::ops::Range;
use std::sync::Arc;

use super::column::PageSpan;
use super::file::ParquetFile;
use super::pages::{PagePlace, PageWalker, miscounted};
use super::sieves::rule_out;
use crate::error::Result;
use crate::layout::Layout;

/// Each piece of a page has to find its start there, and to decode any dictionary again.
const MOST_PIECES_A_PAGE: usize = 4;

/// Consecutive rows of one row group.
pub(super) struct GroupPiece {
    pub group: usize,
    /// Within its row group, and within the file.
    pub first_row: usize,
    pub rows_before: u64,
    pub rows: usize,
    pub pages: Coverage,
}

impl GroupPiece {
    /// Those that its table has not deleted.
    pub fn live_rows(&self, file: &ParquetFile) -> usize {
        self.rows - file.deleted_in(self.rows_before..self.rows_before + self.rows as u64).len()
    }

    pub fn byte_ranges(&self, file: &ParquetFile, layout: &Layout) -> Vec<Range<u64>> {
        let mut ranges = Vec::new();
        for (index, wanted) in layout.numbers.iter().chain(&layout.keys).enumerate() {
            match &self.pages {
                Coverage::None => {}
                Coverage::All => ranges.extend(file.byte_ranges(self.group, wanted.column)),
                Coverage::Some(spans) => {
                    let chunk = file.column_chunk(self.group, wanted.column);
                    let dictionary = chunk.byte_range().0..chunk.data_page_offset() as u64;
                    ranges.extend([dictionary, spans[index].bytes.clone()]);
                }
            }
        }
        ranges
    }
}

/// The pages of its row group that a piece needs.
pub(super) enum Coverage {
    /// A sieve has ruled out all of its rows.
    None,
    All,
    /// Those of each number column, and then of each key column.
    Some(Vec<PageSpan>),
}

pub(super) struct Cutter {
    file: Arc<ParquetFile>,
    layout: Arc<Layout>,
    chunk_rows: usize,
    group: usize,
    rows_before: u64,
    /// Within a row group that is being split: the next row, and each column's pages.
    split: Option<(usize, Vec<PageWalker>)>,
    /// Those of the last such group, which hold what they fetched until its last piece has its share.
    spent: Vec<PageWalker>,
}

impl Cutter {
    pub fn new(file: Arc<ParquetFile>, layout: Arc<Layout>, chunk_rows: usize) -> Self {
        Self { file, layout, chunk_rows, group: 0, rows_before: 0, split: None, spent: Vec::new() }
    }

    /// Empty at the end of the file.
    pub fn next_chunk(&mut self) -> Result<Vec<GroupPiece>> {
        self.spent.clear();
        let (mut pieces, mut rows) = (Vec::new(), 0);
        // A short file gets shorter chunks, so that it too has some for every thread.
        let (all_rows, groups) =
            (self.file.footer().file_metadata().num_rows(), self.file.footer().num_row_groups());
        let least = (all_rows as usize / 16)
            .clamp(self.chunk_rows.div_ceil(16), self.chunk_rows - self.chunk_rows / 4);
        while rows < least && self.group < groups {
            let piece = self.next_piece()?;
            self.rows_before += piece.rows as u64;
            if !matches!(piece.pages, Coverage::None) {
                rows += piece.rows;
            }
            if piece.rows > 0 {
                pieces.push(piece);
            }
        }
        Ok(pieces)
    }

    fn next_piece(&mut self) -> Result<GroupPiece> {
        let (file, group) = (&self.file, self.group);
        let rows_before = self.rows_before;
        let rows = file.footer().row_group(group).num_rows() as usize;
        let chunks = self
            .layout
            .numbers
            .iter()
            .chain(&self.layout.keys)
            .map(|wanted| file.column_chunk(group, wanted.column));
        if rows == 0 && chunks.clone().any(|chunk| chunk.num_values() != 0) {
            return Err(miscounted());
        }
        if self.split.is_none() && rule_out(file, group, &self.layout) {
            self.group += 1;
            return Ok(GroupPiece { group, first_row: 0, rows_before, rows, pages: Coverage::None });
        }
        // A list's pages don't say how many rows they hold.
        if rows <= 2 * self.chunk_rows || chunks.clone().any(|chunk| chunk.column_descr().max_rep_level() > 0)
        {
            self.group += 1;
            return Ok(GroupPiece { group, first_row: 0, rows_before, rows, pages: Coverage::All });
        }

        let (start, mut walkers) = match self.split.take() {
            Some(split) => split,
            None => (0, chunks.map(|chunk| PageWalker::new(&file.bytes, chunk)).collect::<Result<_>>()?),
        };
        let (end, spans) = self.cut(&mut walkers, start, rows)?;
        if end == rows {
            self.group += 1;
            self.spent = walkers;
        } else {
            self.split = Some((end, walkers));
        }
        Ok(GroupPiece {
            group,
            first_row: start,
            rows_before,
            rows: end - start,
            pages: Coverage::Some(spans),
        })
    }

    /// The end of the piece that starts at this row of a group of `rows`, and its pages.
    fn cut(&self, walkers: &mut [PageWalker], start: usize, rows: usize) -> Result<(usize, Vec<PageSpan>)> {
        let mut in_each = |step: &dyn Fn(&mut PageWalker) -> Result<PagePlace>| -> Result<Vec<_>> {
            let columns = walkers.iter_mut().zip(self.layout.numbers.iter().chain(&self.layout.keys));
            columns
                .map(|(walker, wanted)| step(walker).map_err(|error| error.in_column(&wanted.name)))
                .collect()
        };
        let firsts = in_each(&|walker| walker.start_piece(start))?;
        let is_flat = self.file.is_all_flat(self.group, &self.layout);
        let is_long = |page: &PagePlace| is_flat && page.rows.len() > 2 * self.chunk_rows;
        let long_pages = firsts.iter().filter(|page| is_long(page));
        let end = if let Some(longest) = long_pages.clone().map(|page| page.rows.len()).max() {
            let aim = rows.min(start + self.chunk_rows.max(longest.div_ceil(MOST_PIECES_A_PAGE)));
            long_pages.fold(aim, |end, page| end.min(page.rows.end))
        } else {
            // The Arrow reader skips to each piece from the group's start, so with it the pieces must be few.
            let aim = rows.min(start + self.chunk_rows.max(if is_flat { 0 } else { rows / 32 }));
            // To the end of the longest page that has been reached, so that no page is decoded many times.
            in_each(&|walker| walker.seek(aim - 1))?
                .iter()
                .fold(aim, |end, page| end.max(page.rows.end.min(rows)))
        };
        let lasts = in_each(&|walker| match walker.seek(end - 1)? {
            last if end == rows && (last.rows.end != rows || walker.seek(rows).is_ok()) => Err(miscounted()),
            last => Ok(last),
        })?;
        let span = |(first, last): (&PagePlace, PagePlace)| PageSpan {
            bytes: first.bytes.start..last.bytes.end,
            skipped_rows: start - first.rows.start,
            shared: is_long(first).then(|| first.shared.clone()),
        };
        Ok((end, firsts.iter().zip(lasts).map(span).collect()))
    }
}
