use super::summarise;
use super::{Accumulator, Moments};
use crate::Block;
use crate::kernels::Level;

/// The moments behind the metrics, and the higher ones behind their standard errors.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    pub moments: Moments,
    pub higher: HigherMoments,
}

/// Sums to fourth order, weighted by w² as a sandwich estimate needs. With c = y − `centre`:
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HigherMoments {
    pub(crate) centre: f64,
    /// c⁰ to c⁴.
    pub(crate) actual: [f64; 5],
    /// e²c⁰ to e²c².
    pub(crate) squared_by_actual: [f64; 3],
    /// e, |e| and e⁴.
    pub(crate) error: f64,
    pub(crate) absolute: f64,
    pub(crate) fourth: f64,
}

impl HigherMoments {
    /// The same sums about `centre + correction`.
    pub(crate) fn about(mut self, centre: f64, correction: f64) -> Self {
        let shift = (self.centre - centre) - correction;
        shift_powers(&mut self.actual, shift);
        shift_powers(&mut self.squared_by_actual, shift);
        Self { centre, ..self }
    }

    fn add(&mut self, other: &HigherMoments) {
        self.actual.iter_mut().zip(other.actual).for_each(|(sum, other)| *sum += other);
        self.squared_by_actual.iter_mut().zip(other.squared_by_actual).for_each(|(sum, other)| *sum += other);
        self.error += other.error;
        self.absolute += other.absolute;
        self.fourth += other.fourth;
    }
}

/// Turns sums of cᵏ into sums of (c + shift)ᵏ: Pébay's update, by Pascal's triangle.
#[inline]
fn shift_powers<const N: usize>(sums: &mut [f64; N], shift: f64) {
    for lowest in 1..N {
        for power in (lowest..N).rev() {
            sums[power] += shift * sums[power - 1];
        }
    }
}

impl Summary {
    pub fn of(block: Block<'_>) -> Self {
        let mut summary = Self::default();
        summary.update(block);
        summary
    }
}

impl Accumulator for Summary {
    fn update(&mut self, block: Block<'_>) {
        for piece in block.pieces() {
            let (moments, higher) = summarise::<true>(Level::new(), piece);
            self.merge(&Summary { moments, higher });
        }
    }

    fn merge(&mut self, other: &Self) {
        if other.moments.rows == 0 {
            return;
        }
        if self.moments.rows == 0 {
            return self.clone_from(other);
        }
        self.moments.merge(&other.moments);
        let centre = self.moments.actual_mean.pivot;
        self.higher = self.higher.about(centre, 0.0);
        self.higher.add(&other.higher.about(centre, 0.0));
    }
}
