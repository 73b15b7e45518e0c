//! One page of a flat column, decompressed and taken apart.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Buf;
use parquet::basic::Encoding;
use parquet::column::page::Page;

use super::hybrid::decode_presence;
use super::pages::Pages;
use super::plain::PageParts;
use crate::error::{Error, Result};

#[derive(Clone)]
pub(super) struct OpenPage {
    /// Or the entries of a dictionary.
    pub rows: usize,
    /// `None` for a dictionary.
    pub encoding: Option<Encoding>,
    /// A bit for each row that has a value, unless all do.
    pub presence: Option<Arc<Vec<u64>>>,
    pub values: PageParts,
}

/// Some writers put all of a column in one page. The pieces that have its rows open it once between them.
#[derive(Default)]
pub(super) struct SharedPage {
    is_claimed: AtomicBool,
    opened: OnceLock<Result<Option<OpenPage>>>,
}

impl OpenPage {
    /// With `may_be_in_parts`, as suits values of one width.
    pub fn next_of(pages: &mut Pages, is_optional: bool, may_be_in_parts: bool) -> Result<Option<Self>> {
        let mut rest = VecDeque::new();
        let Some(page) = pages.next(may_be_in_parts.then_some(&mut rest))? else { return Ok(None) };
        let (rows, mut values) =
            (page.num_values() as usize, PageParts { current: page.buffer().clone(), rest });
        let level_bytes = match page {
            Page::DictionaryPage { .. } => {
                return Ok(Some(Self { rows, encoding: None, presence: None, values }));
            }
            Page::DataPage { .. } if !is_optional => 0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => values.take(4)?.get_u32_le(),
            Page::DataPage { def_level_encoding, .. } => return Err(unlisted(def_level_encoding)),
            Page::DataPageV2 { rep_levels_byte_len, def_levels_byte_len, .. } => {
                values.take(rep_levels_byte_len as usize)?;
                def_levels_byte_len
            }
        };
        let levels = values.take(level_bytes as usize)?;
        let presence = if is_optional { decode_presence(&levels, rows)?.map(Arc::new) } else { None };
        Ok(Some(Self { rows, encoding: Some(page.encoding()), presence, values }))
    }
}

impl SharedPage {
    /// Whether no other thread has set out to open it.
    pub fn claim(&self) -> bool {
        !self.is_claimed.swap(true, Relaxed)
    }

    pub fn get_or_open(&self, open: impl FnOnce() -> Result<Option<OpenPage>>) -> Result<Option<OpenPage>> {
        self.opened.get_or_init(open).clone()
    }
}

pub(super) fn unlisted(encoding: Encoding) -> Error {
    Error::damaged(format!("a page uses the encoding {encoding}, which the footer does not list"))
}
