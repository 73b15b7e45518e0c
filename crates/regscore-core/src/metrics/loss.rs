use serde::{Deserialize, Serialize};

use super::Tweedie;
use super::elementary::ln_ratio;
use crate::Block;
use crate::kernels::sum_terms;

/// A loss of one row. A new one is a variant and its arm here, and a name in `OPTIONAL_METRICS`.
/// Saved states hold the variant's position, so add at the end.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Loss {
    Smape,
    SquaredLog,
    Pinball { quantile: f64 },
    Huber { delta: f64 },
    Tweedie { power: f64 },
}

impl Loss {
    /// The weighted total over one piece of a block, or `None` if a row is outside the domain.
    pub(crate) fn total(self, piece: Block<'_>) -> Option<f64> {
        match self {
            Self::Smape => Some(sum_terms(piece, |y, p| {
                // Dividing by a sum that overflowed would read as no error.
                let shrink = if y.abs() + p.abs() > f64::MAX { 0.5 } else { 1.0 };
                let (y, p) = (y * shrink, p * shrink);
                let size = y.abs() + p.abs();
                if size == 0.0 { 0.0 } else { 2.0 * ((y - p).abs() / size) }
            })),
            Self::SquaredLog => all(piece, |y, p| (y > -1.0) & (p > -1.0)).then(|| {
                sum_terms(
                    piece,
                    #[inline(always)]
                    |y, p| ln_ratio(1.0 + y, 1.0 + p, y - p).powi(2),
                )
            }),
            Self::Pinball { quantile } => {
                Some(sum_terms(piece, |y, p| (y - p) * if y >= p { quantile } else { quantile - 1.0 }))
            }
            Self::Huber { delta } => Some(sum_terms(piece, |y, p| {
                let error = (y - p).abs();
                if error <= delta { error * error / 2.0 } else { delta * (error - delta / 2.0) }
            })),
            Self::Tweedie { power } => {
                let tweedie = Tweedie::new(power);
                all(piece, |y, p| tweedie.admits(y, p)).then(|| tweedie.total(piece))
            }
        }
    }
}

#[inline(always)]
fn all(piece: Block<'_>, admits: impl Fn(f64, f64) -> bool) -> bool {
    piece.actual.iter().zip(piece.predicted).fold(true, |all, (&y, &p)| all & admits(y, p))
}
