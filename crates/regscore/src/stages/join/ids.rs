//! Ids as words of one width, so that finding a label never touches its text.

use regscore_io::values::{GOLDEN_RATIO, scramble};
use regscore_io::{Key, Keys};
use xxhash_rust::xxh3::xxh3_128;

/// Without a branch, since most columns have no long text at all.
pub(super) fn has_long_text(keys: &[Key]) -> bool {
    keys.iter().fold(0, |tags, key| tags | (key.0 & key.0 >> 1)) & 1 == 1
}

/// Adds one column of ids to each row's hash, and gives each id's word to `keep`. A long text's word is
/// half of a 128-bit hash, and the other half goes into the row's, so two texts must agree in both to meet.
#[inline(always)]
pub(super) fn hash_column(keys: &[Key], texts: &Keys, hashes: &mut [u64], mut keep: impl FnMut(usize, u64)) {
    for (row, (&key, hash)) in keys.iter().zip(hashes).enumerate() {
        let (word, mixed) = match key.long_text() {
            None => (key.0, key.0),
            Some(number) => {
                let wide = xxh3_128(texts.long_texts().get(number));
                (wide as u64 | 3, (wide >> 64) as u64)
            }
        };
        *hash = scramble(*hash ^ mixed).wrapping_mul(GOLDEN_RATIO);
        keep(row, word);
    }
}

pub(super) fn describe_id(parts: impl Iterator<Item = Option<String>>) -> String {
    parts.map(|part| format!("{:?}", part.unwrap_or_default())).collect::<Vec<_>>().join("/")
}
