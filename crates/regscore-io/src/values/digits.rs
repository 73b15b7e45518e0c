//! A short cut for plain decimals such as `-1234.5678`, which nearly all cells are.
//!
//! A float parser spends most of its time walking the digits, with a mispredicted branch wherever
//! their count changes. This gathers them into an integer with no branch. Every other spelling
//! is left to the library, which this is tested against.

use fearless_simd::{Bytes, prelude::*, u8x32, u16x16, u32x8, u64x4};

use super::rounding::nearest_float;

const WIDTH: usize = 32;
const POWERS_OF_TEN: [f64; 12] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11];

/// A plain decimal, not yet rounded. Gathering and rounding are each a long chain of steps, so
/// callers do them in separate loops, where the processor can overlap several cells.
#[derive(Clone, Copy)]
pub(crate) struct Digits {
    /// Eight at a time, the highest first.
    eights: [u64; 4],
    places: u32,
    is_negative: bool,
}

/// The digits of `text[cell]`, if it has nothing else but perhaps a minus and a `mark`.
#[inline(always)]
pub(crate) fn gather<S: Simd>(
    simd: S,
    text: &[u8],
    cell: std::ops::Range<usize>,
    mark: u8,
) -> Option<Digits> {
    let is_negative = *text.get(cell.start)? == b'-';
    let length = cell.len().wrapping_sub(usize::from(is_negative));
    // The cell's end is the window's, so that each byte has a fixed power of ten.
    let window: &[u8; WIDTH + 1] =
        text.get(..cell.end)?.last_chunk().filter(|_| (1..WIDTH).contains(&length))?;
    let (bytes, shifted) = (u8x32::from_slice(simd, &window[1..]), u8x32::from_slice(simd, &window[..WIDTH]));
    let marks = bytes.simd_eq(mark).to_bitmask() as u32 & (u32::MAX << (WIDTH - length));
    // With no mark this is the whole width, and nothing moves.
    let after_mark = marks.leading_zeros();
    let (count, places) = (length - usize::from(marks != 0), after_mark % WIDTH as u32);

    let from_end = u8x32::from_fn(simd, |index| (WIDTH - 1 - index) as u8);
    let digits = from_end.simd_lt(after_mark as u8).select(bytes, shifted) - b'0';
    let digits = from_end.simd_lt(count as u8).select(digits, u8x32::splat(simd, 0));
    if count == 0 || digits.simd_gt(9).any_true() {
        return None;
    }
    let pairs: u16x16<S> = digits.bitcast();
    let fours: u32x8<S> = ((pairs * (10 << 8 | 1)) >> 8).bitcast();
    let eights: u64x4<S> = ((fours * (100 << 16 | 1)) >> 16).bitcast();
    Some(Digits { eights: ((eights & 0xFFFF) * 10_000 + (eights >> 32)).to_array(), places, is_negative })
}

/// The value of `text[cell]`, if that is up to 16 digits with no sign and no zeros in front.
#[inline(always)]
pub(crate) fn plain_integer<S: Simd>(simd: S, text: &[u8], cell: std::ops::Range<usize>) -> Option<i64> {
    if !matches!(text[cell.clone()], [b'1'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9']) {
        return None;
    }
    let Digits { eights: [0, 0, high, low], places: 0, .. } = gather(simd, text, cell, b'.')? else {
        return None;
    };
    Some((high * 100_000_000 + low) as i64)
}

impl Digits {
    /// `None` past 19 significant digits, and for the few that are too hard to round.
    #[inline(always)]
    pub fn value(&self) -> Option<f64> {
        let [0, high @ 0..1000, middle, low] = self.eights else { return None };
        let whole = (high * 100_000_000 + middle) * 100_000_000 + low;
        let size = match POWERS_OF_TEN.get(self.places as usize) {
            // Both are exact as floats, so the division is the only rounding. The bound is well under
            // 2⁵³, so that a column of full-precision floats seldom changes its way here.
            Some(power) if whole < 1 << 46 => whole as i64 as f64 / power,
            _ => nearest_float(whole, self.places)?,
        };
        Some(f64::from_bits(size.to_bits() | u64::from(self.is_negative) << 63))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn read(cell: &str) -> Option<u64> {
        let text = format!("{}{cell},", "9.".repeat(WIDTH));
        let found = [Level::new(), Level::baseline()].map(|level| {
            dispatch!(level, simd => gather(simd, text.as_bytes(), 2 * WIDTH..text.len() - 1, b'.'))
                .and_then(|digits| digits.value())
                .map(f64::to_bits)
        });
        assert_eq!(found[0], found[1], "{cell}");
        found[0]
    }

    #[test]
    fn agrees_with_the_library_to_the_bit() {
        let (mut rng, mut left_to_library) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..30_000 {
            let mut cell: String = (0..rng.usize(1..=19)).map(|_| rng.digit(10)).collect();
            cell.insert_str(0, &"0".repeat(rng.usize(..3) * rng.usize(..5)));
            if rng.u8(..8) > 0 {
                cell.insert(rng.usize(..=cell.len()), '.');
            }
            let cell = format!("{}{cell}", ["", "-"][rng.usize(..2)]);
            let wanted = fast_float2::parse::<f64, _>(&cell).unwrap().to_bits();
            assert_eq!(read(&cell).unwrap_or(wanted), wanted, "{cell}");
            left_to_library += usize::from(read(&cell).is_none());
        }
        assert!(left_to_library < 100, "{left_to_library}");
        // Halfway between two floats, and either side of that.
        for cell in
            ["9007199254740993", "9007199254740993.001", "9007199254740992.999", "4503599627370497.5", "-0.0"]
        {
            assert!(read(cell).is_none_or(|bits| bits == cell.parse::<f64>().unwrap().to_bits()), "{cell}");
        }
    }

    #[test]
    fn leaves_all_else_to_the_library() {
        for cell in [
            "",
            "-",
            ".",
            "-.",
            "1.2.3",
            "1e5",
            "+1",
            "--1",
            "1-",
            " 1",
            "1,5",
            "1/2",
            "1:2",
            "12345678901234567890",
        ] {
            assert_eq!(read(cell), None, "{cell}");
        }
        assert_eq!(read(&format!("1{}", "0".repeat(24))), None);
    }
}
