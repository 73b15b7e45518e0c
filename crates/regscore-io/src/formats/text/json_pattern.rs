//! The lines of one file nearly always have the same keys in the same order. So what lies between a line's
//! values is compared with an earlier line's, which is quicker than parsing the keys again.

use std::ops::Range;

use fearless_simd::{prelude::*, u8x32};
use jiter::Jiter;

use super::json::raw_value;

/// The bytes that are looked at at once.
const WINDOW: usize = 32;

pub(super) struct LinePattern<'a> {
    /// What comes before each value, and the value's place if it is in use.
    steps: Vec<(Between<'a>, Option<usize>)>,
    end: Between<'a>,
}

/// Bytes that lie between values, and the first of them as a window.
struct Between<'a>(&'a [u8], [u8; WINDOW]);

impl<'a> LinePattern<'a> {
    /// Of a valid line. `place_of` gives `None` for a key whose value must be looked into.
    pub fn of(line: &'a [u8], place_of: impl Fn(&str) -> Option<Option<usize>>) -> Option<Self> {
        let (mut json, mut steps, mut done) = (Jiter::new(line).with_allow_inf_nan(), Vec::new(), 0);
        let mut next = json.next_object().ok()?.map(&place_of);
        while let Some(place) = next {
            let peek = json.peek().ok()?;
            steps.push((Between::new(&line[done..json.current_index()]), place?));
            json.known_skip(peek).ok()?;
            done = json.current_index();
            next = json.next_key().ok()?.map(&place_of);
        }
        Some(Self { steps, end: Between::new(&line[done..]) })
    }

    /// Notes the values in use. `None` if the line is of another pattern, or is not valid.
    #[inline(always)]
    pub fn read<S: Simd>(
        &self,
        simd: S,
        text: &'a [u8],
        line: Range<usize>,
        values: &mut [&'a [u8]],
    ) -> Option<()> {
        let mut at = line.start;
        for (before, place) in &self.steps {
            let start = at + before.length_in(simd, text.get(at..)?)?;
            at = start
                + plain_length(simd, &text[start..]).or_else(|| any_length(text.get(start..line.end)?))?;
            if let Some(place) = *place {
                values[place] = &text[start..at];
            }
        }
        (at + self.end.length_in(simd, &text[at..])? == line.end).then_some(())
    }
}

impl<'a> Between<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self(bytes, std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0)))
    }

    /// `None` unless the text starts with these bytes.
    #[inline(always)]
    fn length_in<S: Simd>(&self, simd: S, text: &[u8]) -> Option<usize> {
        let is_there = match text.first_chunk::<WINDOW>() {
            Some(window) if self.0.len() <= WINDOW => {
                let same = u8x32::from_slice(simd, window).simd_eq(u8x32::from_slice(simd, &self.1));
                same.to_bitmask().trailing_ones() as usize >= self.0.len()
            }
            _ => text.starts_with(self.0),
        };
        is_there.then_some(self.0.len())
    }
}

/// Of the value that the text starts with, if that is a short number with no exponent or a short ASCII
/// string with no escape.
#[inline(always)]
fn plain_length<S: Simd>(simd: S, text: &[u8]) -> Option<usize> {
    let first = *text.first()?;
    let opening = usize::from(matches!(first, b'"' | b'-'));
    let rest = text[opening..].first_chunk::<WINDOW>()?;
    let bytes = u8x32::from_slice(simd, rest);
    if first == b'"' {
        let special = bytes.simd_eq(b'"') | bytes.simd_eq(b'\\') | (bytes - b' ').simd_gt(b'~' - b' ');
        let length = special.to_bitmask().trailing_zeros() as usize;
        return (*rest.get(length)? == b'"').then_some(length + 2);
    }
    let others = (bytes - b'0').simd_gt(9).to_bitmask();
    let whole = others.trailing_zeros() as usize;
    let has_point = *rest.get(whole)? == b'.';
    let length = if has_point { (others & (others - 1)).trailing_zeros() as usize } else { whole };
    let is_valid = whole > 0 && (whole == 1 || rest[0] != b'0') && length != whole + 1;
    (is_valid && !matches!(rest.get(length)?, b'e' | b'E')).then_some(opening + length)
}

#[inline(never)]
fn any_length(text: &[u8]) -> Option<usize> {
    let mut json = Jiter::new(text).with_allow_inf_nan();
    let value = json.peek().and_then(|peek| raw_value(&mut json, peek)).ok()?;
    // Space before it is no part of the pattern.
    (value.len() == json.current_index()).then_some(value.len())
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::{any_length, plain_length};

    #[test]
    fn a_plain_value_ends_where_the_library_says() {
        let (mut random, mut plain) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..50_000 {
            let symbols: &[u8] =
                if random.bool() { b"0011234567899..-eE," } else { b"\"\"\"abc 7\\\n\x7f\xc3" };
            let mut text: Vec<_> =
                (0..random.usize(1..40)).map(|_| symbols[random.usize(..symbols.len())]).collect();
            text.extend([b'}'; 40]);
            if let Some(length) = dispatch!(Level::new(), simd => plain_length(simd, &text)) {
                assert_eq!(any_length(&text), Some(length), "{}", text.escape_ascii());
                plain += 1;
            }
        }
        assert!(plain > 10_000);
    }
}
