//! The float nearest to a decimal of up to 19 digits, by one multiplication.

const MOST_PLACES: usize = 27;

/// For each number of places p: 2^shift / 5^p, rounded down to 64 bits, and that shift.
const RECIPROCALS: [(u64, u32); MOST_PLACES + 1] = {
    let mut table = [(0, 0); MOST_PLACES + 1];
    let mut places = 0;
    while places <= MOST_PLACES {
        let power = 5u128.pow(places as u32);
        let shift = 63 + power.next_power_of_two().ilog2();
        table[places] = (((1 << shift) / power) as u64, shift);
        places += 1;
    }
    table
};

/// `digits` / 10^`places`. `None` for about one value in a thousand, which lies too near the middle
/// of two floats for this to tell, and where there are too many places.
#[inline(always)]
pub(super) fn nearest_float(digits: u64, places: u32) -> Option<f64> {
    let &(reciprocal, shift) = RECIPROCALS.get(places as usize)?;
    if digits == 0 {
        return Some(0.0);
    }
    let zeros = digits.leading_zeros();
    // Two roundings down, so the exact product is at least this and under this plus 2.
    let product = ((u128::from(digits << zeros) * u128::from(reciprocal)) >> 64) as u64;
    let spare_bits = 10 + (product >> 63) as u32;
    let (spare, half) = (product & ((1 << spare_bits) - 1), 1 << (spare_bits - 1));
    if half - 1 <= spare && spare <= half {
        return None;
    }
    let mantissa = (product >> spare_bits) + u64::from(spare > half);
    // The value is mantissa · 2^exponent. Its leading bit adds the last 1 to the biased exponent.
    let exponent = (64 + spare_bits) as i32 - (shift + places + zeros) as i32;
    Some(f64::from_bits((((exponent + 52 + 1022) as u64) << 52) + mantissa))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_the_standard_library_to_the_bit() {
        let (mut rng, mut undecided) = (fastrand::Rng::with_seed(1), 0);
        for round in 0..200_000 {
            let places = rng.u32(..=MOST_PLACES as u32);
            // Any digits; and a float, or the middle of two, give or take one in the last place.
            let digits = match (round % 2, 10u64.checked_pow(places % 4)) {
                (0, Some(scale)) => ((rng.u64(1 << 53..1 << 54) * scale) >> rng.u32(..3)) + rng.u64(..3) - 1,
                _ => rng.u64(..) >> rng.u32(..64),
            };
            let places = if round % 2 == 0 { places % 4 } else { places };
            match nearest_float(digits, places) {
                Some(found) => {
                    assert_eq!(Ok(found), format!("{digits}e-{places}").parse(), "{digits}e-{places}")
                }
                None => undecided += round % 2,
            }
        }
        assert!(undecided < 500, "{undecided}");
    }
}
