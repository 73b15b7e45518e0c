//! Losses of single rows, and the functions that they are made of, a vector at a time.

pub mod elementary;
mod tweedie;

use elementary::ln_ratio;
use fearless_simd::prelude::*;
pub(crate) use tweedie::Tweedie;

use crate::Block;
use crate::terms::{LossTotal, like, total_loss};

/// A loss of one row. A new one is a variant and its arm here, a name in `OPTIONAL_METRICS`, and a
/// variant of its saved form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Loss {
    Absolute,
    Squared,
    /// |e/y|, and 0 where y is.
    Relative,
    Smape,
    SquaredLog,
    Pinball {
        quantile: f64,
    },
    Huber {
        delta: f64,
    },
    Tweedie {
        power: f64,
    },
    /// 1 where |e| is over `amount` plus `share` of |y|.
    Beyond {
        amount: f64,
        share: f64,
    },
}

impl Loss {
    /// Whether every run keeps its total, asked or not.
    pub(crate) fn is_default(self) -> bool {
        matches!(self, Self::Absolute | Self::Squared)
    }

    /// The weighted total over one piece of a block. If `each` is not empty, it gets each row's part.
    pub(crate) fn total(self, piece: Block<'_>, each: &mut [f64]) -> LossTotal {
        match self {
            Self::Absolute => total_loss!(piece, each, |y, p| (y - p).abs()),
            Self::Squared => total_loss!(piece, each, |y, p| (y - p) * (y - p)),
            Self::Relative => total_loss!(piece, each, |y, p| y.simd_eq(0.0).select(y, ((y - p) / y).abs())),
            Self::Smape => total_loss!(piece, each, |y, p| {
                // Dividing by a sum that overflowed would read as no error.
                let shrink = (y.abs() + p.abs()).is_infinite().select(like(y, 0.5), like(y, 1.0));
                let (y, p) = (y * shrink, p * shrink);
                let size = y.abs() + p.abs();
                size.simd_eq(0.0).select(size, (y - p).abs() / size * 2.0)
            }),
            Self::SquaredLog => total_loss!(
                piece,
                each,
                |y, p| {
                    let (_, ln) = ln_ratio(y + 1.0, p + 1.0, y - p);
                    ln * ln
                },
                if y.simd_gt(-1.0) & p.simd_gt(-1.0)
            ),
            Self::Pinball { quantile } => {
                total_loss!(piece, each, |y, p| ((y - p) * quantile).max((y - p) * (quantile - 1.0)))
            }
            Self::Huber { delta } => total_loss!(piece, each, |y, p| {
                let error = (y - p).abs();
                let within = error.min(delta);
                within * (error - within * 0.5)
            }),
            Self::Beyond { amount, share } => total_loss!(piece, each, |y, p| {
                (y - p).abs().simd_le(y.abs() * share + amount).select(like(y, 0.0), like(y, 1.0))
            }),
            Self::Tweedie { power } => Tweedie::new(power).total(piece, each),
        }
    }
}
