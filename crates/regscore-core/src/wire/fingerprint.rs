//! The fingerprint of an input. Saved states hold these, so how they are made must never change.

/// The wrapping sum of a hash of each row, so the same however the rows are cut into batches.
/// The columns are each prediction, then any weight, then each actual.
pub fn digest(columns: &[&[f64]]) -> u64 {
    let mut hashes = vec![0; columns[0].len()];
    for values in columns {
        for (hash, value) in hashes.iter_mut().zip(*values) {
            let product = u128::from(*hash ^ value.to_bits() ^ 0x243F_6A88_85A3_08D3) * 0x9E37_79B9_7F4A_7C15;
            *hash = product as u64 ^ (product >> 64) as u64;
        }
    }
    hashes.into_iter().fold(0, u64::wrapping_add)
}

/// An input's fingerprint once it has had more rows. The hash of its opening bytes tells apart files
/// that differ only in a column that is not scored, and the digest those that differ anywhere else.
pub fn extend(so_far: Option<u128>, opening_hash: u64, digest: u64) -> u128 {
    u128::from(opening_hash) << 64 | u128::from((so_far.unwrap_or(0) as u64).wrapping_add(digest))
}

/// The hash of a group or an id, from its word: twice an integer; or up to seven bytes of text, above
/// a byte with four times their number plus one; or a time's microseconds since 1970, above a byte of 33,
/// or 37 if it has a zone; or the XXH3-64 of any other text. No two words share one.
#[inline(always)]
pub fn key_hash(word: u64) -> u64 {
    let mixed = (word ^ word >> 32 ^ 0x243F_6A88_85A3_08D3).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let mixed = (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    mixed ^ mixed >> 32
}
