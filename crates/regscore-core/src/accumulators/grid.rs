use super::Accumulator;
use super::buckets::{Buckets, MIX, Scheme, bits};
use crate::Block;

/// Rows counted on a sparse grid of squares over (predicted, actual), for a density plot.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid(pub(crate) Buckets<Squares, 1>);

#[derive(Clone, Debug, PartialEq)]
pub struct Density {
    /// The side of every cell: a power of two, vanishingly small while each cell is one point.
    pub side: f64,
    pub cells: Vec<DensityCell>,
}

/// A square, by its lowest corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DensityCell {
    pub predicted: f64,
    pub actual: f64,
    pub rows: u64,
}

/// Squares of equal size suit a plot's linear axes, where leading bits would crowd around zero.
/// The level is the exponent field of the side.
#[derive(Clone, Debug)]
pub(crate) struct Squares;

#[inline(always)]
fn side(level: u32) -> f64 {
    f64::from_bits(u64::from(level) << 52)
}

impl Scheme for Squares {
    type Key = (u64, u64);
    const LEVELS: std::ops::RangeInclusive<u32> = 512..=2045;
    const MOST_BUCKETS: usize = 16_384;

    #[inline(always)]
    fn bucket((predicted, actual): Self::Key, level: u32) -> Self::Key {
        let corner = |value: u64| {
            let corner = (f64::from_bits(value) * side(2046 - level)).floor() * side(level);
            // A value too large to divide by the side is a multiple of it already.
            if corner.is_finite() { bits(corner) } else { value }
        };
        (corner(predicted), corner(actual))
    }

    fn is_of_values((predicted, actual): Self::Key) -> bool {
        f64::from_bits(predicted).is_finite() && f64::from_bits(actual).is_finite()
    }

    #[inline(always)]
    fn hash((predicted, actual): Self::Key) -> u64 {
        let mix = |word: u64| (word ^ word >> 32).wrapping_mul(MIX);
        mix(mix(predicted) ^ actual)
    }

    #[inline(always)]
    fn home(bucket: Self::Key, _level: u32, _slots: usize) -> usize {
        (Self::hash(bucket) >> 40) as usize
    }
}

impl Accumulator for Grid {
    fn update(&mut self, block: Block<'_>) {
        self.0.update(block, |y, p| (bits(p), bits(y)), |_, _, _| [1.0]);
    }

    fn merge(&mut self, other: &Self) {
        self.0.merge(&other.0);
    }
}

impl Grid {
    pub fn density(&self) -> Density {
        let cell = |((predicted, actual), [rows]): ((u64, u64), [f64; 1])| DensityCell {
            predicted: f64::from_bits(predicted),
            actual: f64::from_bits(actual),
            rows: rows as u64,
        };
        Density { side: side(self.0.level()), cells: self.0.by_key().into_iter().map(cell).collect() }
    }
}
