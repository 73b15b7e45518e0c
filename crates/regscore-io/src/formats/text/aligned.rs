//! Text whose columns are lined up with spaces. With each run of them made one, it is CSV.

use super::csv::Csv;
use super::seams::Parser;
use super::separators::Separators;
use crate::batch::{Batch, Sink};
use crate::error::Result;

pub(super) struct Aligned(pub Csv);

/// The same lines, with one space between fields and none around them. Quoted text is kept as it is.
pub(super) fn squeezed(text: &[u8]) -> Vec<u8> {
    let (mut out, mut length) = (vec![0; text.len() + 1], 0);
    let (mut is_quoted, mut is_owed, mut has_field) = (false, false, false);
    for &byte in text {
        let (is_end, is_blank) = (matches!(byte, b'\n' | b'\r'), matches!(byte, b' ' | b'\t') & !is_quoted);
        // With no branch, since the lengths of fields and runs follow no pattern.
        out[length] = b' ';
        length += usize::from(is_owed & !is_blank & !is_end);
        out[length] = byte;
        length += usize::from(!is_blank);
        is_quoted = (is_quoted ^ ((byte == b'"') & (is_quoted | is_owed | !has_field))) & !is_end;
        has_field = (has_field | !is_blank) & !is_end;
        is_owed = is_blank & has_field;
    }
    out.truncate(length);
    out
}

/// The place in the text of the line that starts here once it is squeezed.
pub(super) fn place_before_squeezing(text: &[u8], squeezed_start: &[u8]) -> usize {
    let ends = memchr::memchr2_iter(b'\n', b'\r', squeezed_start).count();
    match ends.checked_sub(1) {
        _ if squeezed_start.last().is_some_and(|last| !matches!(last, b'\n' | b'\r')) => text.len(),
        Some(last) => memchr::memchr2_iter(b'\n', b'\r', text).nth(last).map_or(text.len(), |end| end + 1),
        None => 0,
    }
}

/// Whether, in each of the first rows, the header's word ends just where a cell does that is not `field`.
pub(super) fn lies_over_other_cells(header: &[u8], rows: &[u8], word: usize, field: usize) -> bool {
    fn word_ends(line: &[u8]) -> Vec<usize> {
        let symbols: Vec<_> = String::from_utf8_lossy(line).chars().chain([' ']).collect();
        (1..symbols.len())
            .filter(|&end| symbols[end].is_whitespace() && !symbols[end - 1].is_whitespace())
            .collect()
    }
    let Some(&end) = word_ends(header).get(word).filter(|_| !header.starts_with(b"#")) else { return false };
    let mut rows =
        rows.split(|&byte| byte == b'\n').take(20).map(word_ends).filter(|ends| !ends.is_empty()).peekable();
    rows.peek().is_some() && rows.all(|ends| ends.binary_search(&end).is_ok_and(|under| under != field))
}

impl Parser for Aligned {
    type Index = (Vec<u8>, Separators);

    fn index(&self, text: &[u8], is_last: bool) -> (Self::Index, usize) {
        let whole =
            if is_last { text.len() } else { memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1) };
        let squeezed = squeezed(&text[..whole]);
        let (separators, read) = self.0.index(&squeezed, true);
        // A quote that is still open takes the rest with it, to the next block or to an error.
        let whole =
            if read < squeezed.len() { place_before_squeezing(text, &squeezed[..read]) } else { whole };
        ((squeezed, separators), whole)
    }

    fn parse(
        &self,
        _: &[u8],
        (text, separators): &Self::Index,
        batch: &mut Batch,
        sink: &mut Sink<'_>,
    ) -> Result<u64> {
        self.0.parse(&text[..separators.whole], separators, batch, sink)
    }
}
