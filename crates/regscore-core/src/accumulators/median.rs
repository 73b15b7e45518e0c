use super::Accumulator;
use super::buckets::{Buckets, LeadingBits, bits, bounds};
use crate::Block;
use crate::sum::Sum;
use crate::value::{Undefined, Value, finite};

/// Up to this many, what needs every row has every row.
pub(super) const EXACT_ROWS: usize = 100_000;

/// Nine bits of the mantissa, however many buckets that takes: a midpoint is off by under 0.1%.
type Sketch = Buckets<LeadingBits<{ usize::MAX }, 43>, 1>;

/// The median absolute error: every error up to 100,000 rows, and a sketch beyond.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MedianError {
    /// (|e|, weight); empty once there is a sketch.
    pub(crate) errors: Vec<(f64, f64)>,
    pub(crate) sketch: Option<Sketch>,
}

impl Accumulator for MedianError {
    fn update(&mut self, block: Block<'_>) {
        if self.has_room(block.len()) {
            let errors = block.actual.iter().zip(block.predicted).map(|(y, p)| (y - p).abs());
            let weights = block.weights.unwrap_or_default().iter().copied().chain(std::iter::repeat(1.0));
            self.errors.extend(errors.zip(weights));
        } else {
            self.sketch().update(block, |y, p| bits((y - p).abs()), |_, _, w| [w]);
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.is_exact() && self.has_room(other.errors.len()) {
            return self.errors.extend_from_slice(&other.errors);
        }
        let sketch = self.sketch();
        other.errors.iter().for_each(|&(error, weight)| sketch.add(bits(error), [weight]));
        if let Some(other) = &other.sketch {
            sketch.merge(other);
        }
    }
}

impl MedianError {
    pub fn is_exact(&self) -> bool {
        self.sketch.is_none()
    }

    fn has_room(&self, rows: usize) -> bool {
        self.is_exact() && self.errors.len() + rows <= EXACT_ROWS
    }

    fn sketch(&mut self) -> &mut Sketch {
        let sketch = self.sketch.get_or_insert_default();
        std::mem::take(&mut self.errors)
            .into_iter()
            .for_each(|(error, weight)| sketch.add(bits(error), [weight]));
        sketch
    }

    /// Where the weight splits evenly between two errors, their mean.
    pub fn median(&self) -> Value {
        let mut errors = self.errors.clone();
        if let Some(sketch) = &self.sketch {
            errors.extend(sketch.by_key().into_iter().map(|(key, [weight])| {
                let (from, to) = bounds(key, sketch.level());
                (if key == 0 { 0.0 } else { from.midpoint(to) }, weight)
            }));
        }
        errors.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut total = Sum::default();
        errors.iter().for_each(|error| total.add(error.1));
        let half = finite(total.value())? / 2.0;
        let slack = half * 4.0 * f64::EPSILON;
        let mut below = Sum::default();
        for (index, &(error, weight)) in errors.iter().enumerate() {
            below.add(weight);
            if below.value() >= half - slack {
                let next = errors.get(index + 1).filter(|_| below.value() <= half + slack);
                return finite(next.map_or(error, |next| error.midpoint(next.0)));
            }
        }
        Err(Undefined::NoRows)
    }
}
