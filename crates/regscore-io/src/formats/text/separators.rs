//! Finds the separators of CSV, 64 bytes at a time, so that no field's parse waits for the last.
//! It reads quotes as `csv-core` does, and is tested against it.

use fearless_simd::{Level, dispatch, prelude::*, u8x64};
use regscore_core::prefetch;

use super::lines::count_lines;
use super::records::Dialect;
use crate::options::Quoting;

/// One bit for each of 64 bytes.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Marks {
    /// Delimiters and line ends that are outside quotes.
    pub separators: u64,
    /// Those of them that end a record. In `\r\n` that is the `\n`.
    pub ends: u64,
}

pub(super) struct Separators {
    pub marks: Vec<Marks>,
    /// Bytes that follow a closing quote within its field.
    pub after_quotes: Vec<usize>,
    /// The length of the whole records, and the line ends in them.
    pub whole: usize,
    pub lines: u64,
}

/// Each bit is the parity of the bits up to it.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ (bits << shift))
}

/// What one word passes to the next, about its last byte.
#[derive(Clone, Copy)]
struct Carry {
    /// All ones inside quotes.
    quoted: u64,
    /// 1 if a quote may open after it, and 1 if it closed one.
    may_open: u64,
    closed: u64,
    /// Not 0 once there has been a quote.
    seen: u64,
    /// 1 if it is a backslash that escapes what follows.
    escapes: u64,
}

impl Carry {
    /// The bytes that a backslash escapes.
    #[inline(always)]
    fn escaped(&mut self, backslashes: u64) -> u64 {
        let mut escaped = std::mem::take(&mut self.escapes);
        let mut escaping = backslashes & !escaped;
        while escaping != 0 {
            let first = 1 << escaping.trailing_zeros();
            (escaped, self.escapes) = (escaped | first << 1, first >> 63);
            escaping &= !(first | first << 1);
        }
        escaped
    }

    /// The word's marks, its line ends quoted or not, and its bytes that follow a closing quote.
    #[inline(always)]
    fn mark<S: Simd>(
        &mut self,
        bytes: u8x64<S>,
        Dialect { delimiter, quoting }: Dialect,
        next: impl Fn() -> Option<u8>,
    ) -> (Marks, u64, u64) {
        let (mut line_ends, mut returns) = (bytes.simd_eq(b'\n').to_bitmask(), 0);
        if bytes.simd_eq(b'\r').any_true() {
            returns = bytes.simd_eq(b'\r').to_bitmask();
            line_ends |= returns & !(line_ends >> 1 | u64::from(next() == Some(b'\n')) << 63);
        }
        let mut quotes = bytes.simd_eq(b'"').to_bitmask();
        if quoting != Quoting::Double {
            std::hint::cold_path();
            quotes &=
                if quoting == Quoting::None { 0 } else { !self.escaped(bytes.simd_eq(b'\\').to_bitmask()) };
        }
        let separators = bytes.simd_eq(delimiter).to_bitmask() | line_ends;
        // Only until the first quote: from then on, doing without costs less than guessing wrong.
        self.seen |= quotes;
        if self.seen == 0 {
            self.may_open = separators >> 63;
            return (Marks { separators, ends: line_ends }, line_ends, 0);
        }
        let (inside, closing) = loop {
            let inside = running_parity(quotes) ^ self.quoted;
            let closing = quotes & !inside;
            // A quote opens only at the start of a field, or as the second of a pair. Others are text.
            let stray = quotes & inside & !((separators | closing) << 1 | self.may_open);
            if stray == 0 {
                break (inside, closing);
            }
            std::hint::cold_path();
            quotes ^= 1 << stray.trailing_zeros();
        };
        let trailing = (closing << 1 | self.closed) & !(separators | quotes | returns);
        *self = Carry {
            quoted: (inside as i64 >> 63) as u64,
            may_open: (separators | closing) >> 63,
            closed: closing >> 63,
            ..*self
        };
        (Marks { separators: separators & !inside, ends: line_ends & !inside }, line_ends, trailing)
    }
}

impl Separators {
    /// `last` is what follows the whole words, padded.
    #[inline(always)]
    fn mark<S: Simd>(simd: S, words: &[[u8; 64]], last: &[u8; 64], text: &[u8], dialect: Dialect) -> Self {
        let (mut marks, mut after_quotes, mut lines) =
            (bytemuck::zeroed_vec::<Marks>(words.len() + 1), Vec::new(), 0);
        let mut carry = Carry { quoted: 0, may_open: 1, closed: 0, seen: 0, escapes: 0 };
        for (number, slot) in marks.iter_mut().enumerate() {
            let word = words.get(number).unwrap_or(last);
            prefetch(word.as_ptr().wrapping_add(2048));
            let next = || text.get(64 * (number + 1)).copied();
            let (found, line_ends, mut trailing) = carry.mark(u8x64::from_slice(simd, word), dialect, next);
            (*slot, lines) = (found, lines + u64::from(line_ends.count_ones()));
            while trailing != 0 {
                std::hint::cold_path();
                after_quotes.push(64 * number + trailing.trailing_zeros() as usize);
                trailing &= trailing - 1;
            }
        }
        Self { marks, after_quotes, whole: 0, lines }
    }

    /// If `is_last`, the end of the text ends a record too.
    pub fn find(text: &[u8], dialect: Dialect, is_last: bool) -> Self {
        let (words, rest) = text.as_chunks::<64>();
        let mut last = [0; 64];
        last[..rest.len()].copy_from_slice(rest);
        if is_last && text.last().is_some_and(|byte| !matches!(byte, b'\n' | b'\r')) {
            last[rest.len()] = b'\n';
        }
        let mut found = dispatch!(Level::new(), simd => Self::mark(simd, words, &last, text, dialect));
        found.whole = found
            .last_before(64 * found.marks.len(), |marks| marks.ends)
            .map_or(0, |end| text.len().min(end + 1));
        found.lines -= count_lines(&text[found.whole..]);
        found
    }

    /// The last marked byte before `end`.
    pub fn last_before(&self, end: usize, bits: impl Fn(&Marks) -> u64) -> Option<usize> {
        let words = self.marks[..end.div_ceil(64)].iter().enumerate().rev();
        let mut masked = words.map(|(number, marks)| {
            (number, bits(marks) & (u64::MAX >> (64 * number + 64).saturating_sub(end)))
        });
        masked.find(|(_, bits)| *bits != 0).map(|(number, bits)| 64 * number + bits.ilog2() as usize)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::records::{Records, unquote};
    use super::*;

    const COMMAS: Dialect = Dialect { delimiter: b',', quoting: Quoting::Double };

    /// The records that the marks give, as the library would: no empty lines, and quotes undone.
    fn split(text: &[u8], found: &Separators, dialect: Dialect) -> Vec<Vec<Vec<u8>>> {
        let (mut records, mut fields, mut start) = (Vec::new(), Vec::new(), 0);
        for at in (0..=text.len()).filter(|at| found.marks[at / 64].separators >> (at % 64) & 1 == 1) {
            let is_end = found.marks[at / 64].ends >> (at % 64) & 1 == 1;
            let field = &text[start..at];
            let field = if is_end { field.strip_suffix(b"\r").unwrap_or(field) } else { field };
            if !(is_end && fields.is_empty() && field.is_empty()) {
                fields.push(unquote(field, dialect).into_owned());
            }
            if is_end && !fields.is_empty() {
                records.push(std::mem::take(&mut fields));
            }
            start = at + 1;
        }
        records
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn agrees_with_the_library(text in prop::collection::vec(prop::sample::select(b"aab ,,\"\"\n\r".to_vec()), 0..300)) {
            let found = Separators::find(&text, COMMAS, true);
            let wanted: Vec<_> = Records::new(&text[..found.whole], COMMAS).map(|record| record.fields).collect();
            prop_assert_eq!(split(&text, &found, COMMAS), wanted);
            // What is left over is one record, whose quote is open.
            prop_assert_eq!(Records::new(&text[found.whole..], COMMAS).count(), usize::from(found.whole < text.len()));
        }

        #[test]
        fn other_styles_give_back_what_was_written(cells in prop::collection::vec(prop::collection::vec(prop::sample::select(br#"ab,"\"#.to_vec()), 1..9), 1..60)) {
            let backslashed = |cell: &Vec<u8>| format!("{:?}", String::from_utf8_lossy(cell)).into_bytes();
            for (delimiter, quoting, written) in [(b',', Quoting::Backslash, cells.iter().map(backslashed).collect()), (b'\t', Quoting::None, cells.clone())] {
                let (text, dialect) = (written.join(&delimiter), Dialect { delimiter, quoting });
                prop_assert_eq!(split(&text, &Separators::find(&text, dialect, true), dialect), std::slice::from_ref(&cells));
            }
        }
    }
}
