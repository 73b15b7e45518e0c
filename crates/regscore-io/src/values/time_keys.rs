//! Dates and timestamps as keys. Their word holds the microseconds, so their text is made only for a report.

use chrono::{DateTime, NaiveDate};
use fearless_simd::{Level, dispatch};

use super::keys::Key;
use super::times::Time;

/// The low byte of the word. No short text has either, since its length is under eight.
const WALL_CLOCK: u8 = 8 << 2 | 1;
const INSTANT: u8 = 9 << 2 | 1;

/// `None` for one that is over 1,100 years from 1970, which is keyed by its text.
#[inline(always)]
pub(super) fn word_of_micros(micros: i64, is_zoned: bool) -> Option<u64> {
    Some(micros.checked_mul(1 << 8)? as u64 | u64::from(if is_zoned { INSTANT } else { WALL_CLOCK }))
}

/// As [`word_of_micros`] for each count of ticks, a vector at a time. Says whether all have a word.
pub(super) fn words_of_counts(
    counts: impl Iterator<Item = i64>,
    (tick, is_zoned): (i64, bool),
    out: &mut [Key],
) -> bool {
    let Some(zero) = word_of_micros(0, is_zoned) else { return false };
    let (step, mut are_near) = (tick << 8, true);
    let furthest = i64::MAX / step;
    dispatch!(Level::new(), _ => for (slot, count) in out.iter_mut().zip(counts) {
        are_near &= (-furthest <= count) & (count <= furthest);
        *slot = Key(count.wrapping_mul(step) as u64 | zero);
    });
    are_near
}

#[inline(always)]
pub(super) fn is_time(word: u64) -> bool {
    matches!(word as u8, WALL_CLOCK | INSTANT)
}

pub(super) fn text_of(word: u64) -> String {
    let time = DateTime::from_timestamp_micros(word as i64 >> 8).expect("the calendar reaches far further");
    Time { wall_clock: time.naive_utc(), offset: (word as u8 == INSTANT).then_some(0) }.text()
}

/// The word for which [`text_of`] gives exactly this text.
#[inline(always)]
pub(super) fn word_of_text(text: &[u8]) -> Option<u64> {
    matches!(text, [_, _, _, _, b'-', _, _, b'-', _, _, ..]).then(|| read(text))?
}

#[inline(never)]
fn read(text: &[u8]) -> Option<u64> {
    let (text, is_zoned) = text.strip_suffix(b"+00:00").map_or((text, false), |rest| (rest, true));
    let number = |digits: std::ops::Range<usize>| {
        let digit = |byte: &u8| char::from(*byte).to_digit(10);
        text.get(digits)?.iter().try_fold(0, |number, byte| Some(10 * number + digit(byte)?))
    };
    let date = NaiveDate::from_ymd_opt(number(0..4)? as i32, number(5..7)?, number(8..10)?)?;
    let time = match &text[10..] {
        [] if !is_zoned => date.into(),
        b" 00:00:00" if !is_zoned => return None,
        [b' ', _, _, b':', _, _, b':', _, _, fraction @ ..] => {
            let micros = match fraction {
                [] => 0,
                [b'.', _, _, _] => 1000 * number(20..23).filter(|&millis| millis != 0)?,
                [b'.', _, _, _, _, _, _] => number(20..26).filter(|micros| micros % 1000 != 0)?,
                _ => return None,
            };
            date.and_hms_micro_opt(number(11..13)?, number(14..16)?, number(17..19)?, micros)?
        }
        _ => return None,
    };
    word_of_micros(time.and_utc().timestamp_micros(), is_zoned)
}

#[cfg(test)]
mod tests {
    use crate::values::{Key, Keys, Primitive, RememberedKeys};

    #[test]
    fn a_typed_value_and_its_text_are_one_key_which_gives_that_text_back() {
        let (mut keys, mut random) = (Keys::default(), fastrand::Rng::with_seed(1));
        let mut types = vec![Primitive::Days, Primitive::DayMillis, Primitive::Float32, Primitive::Float64];
        for ticks in [1, 1000, 1_000_000, 1_000_000_000] {
            types.extend([false, true].map(|is_zoned| Primitive::Timestamp { ticks, is_zoned }));
        }
        let mut direct = 0;
        for _ in 0..3000 {
            let round = [1, 1000, 1_000_000, 86_400, 86_400_000_000][random.usize(..5)];
            let count = (random.i64(..) >> random.u32(..64)) / round * round;
            for &primitive in &types {
                let bits = match primitive {
                    Primitive::Float32 => (count as f32 / 2.0).to_bits().into(),
                    Primitive::Float64 => (count as f64 / 2.0).to_bits() as i64,
                    _ => count,
                };
                let text = primitive.text(bits).unwrap();
                let spelled = keys.of_spelled(text.as_bytes());
                assert_eq!(keys.text(spelled).unwrap(), text);
                let mut filled = [Key::NULL];
                RememberedKeys::default().fill(primitive, [bits].into_iter(), &mut keys, &mut filled);
                assert_eq!(filled, [spelled], "{text}");
                if let Some(key) = primitive.key(bits) {
                    assert_eq!(key, spelled, "{text}");
                    direct += 1;
                }
            }
        }
        assert!(direct > 15_000);
    }

    #[test]
    fn text_that_only_resembles_a_time_is_kept_as_it_is() {
        let mut keys = Keys::default();
        for text in [
            "2024-02-30",
            "2024-02-29+00:00",
            "2024-02-+00:00",
            "2024-02-29 00:00:00",
            "2024-02-29 24:00:00",
            "2024-02-29 23:59:60",
            "2024-02-29 01:00:00.000",
            "2024-02-29 01:00:00.123000",
            "2024-02-29 01:00:00+01:00",
            "2024-02-29 batch",
            "abcd-ef-gh",
        ] {
            let key = keys.of_spelled(text.as_bytes());
            assert_eq!(keys.text(key).unwrap(), text);
        }
    }
}
