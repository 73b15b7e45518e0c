//! What the plots show, in the data's units. The terminal and the page draw it.

mod axis;
mod density;
mod histogram;
mod normal;
mod span;
mod timeline;
mod trend;

use regscore_core::report::{Residuals, SetResult};
use regscore_core::wording::counted;

pub(super) use axis::Axis;
pub(super) use density::{DensityPlot, Panel, Square};
pub(super) use histogram::Histogram;
pub(super) use normal::NormalPlot;
pub(super) use timeline::Timeline;
pub(super) use trend::{Trend, TrendLine, TrendPoint};

use super::numbers::share;

/// One result's residuals. Series that are plotted together share their axes.
#[derive(Clone, Copy)]
pub(super) struct Series<'a> {
    pub rows: u64,
    pub residuals: &'a Residuals,
}

impl<'a> Series<'a> {
    pub fn of(result: &'a SetResult) -> Option<Self> {
        result.residuals.as_ref().map(|residuals| Self { rows: result.rows, residuals })
    }

    fn quantile(&self, share: f64) -> f64 {
        self.residuals.distribution.quantile(share)
    }

    /// A share of the distribution in words: as rows, unless it is a share of their weights.
    pub fn portion(&self, fraction: f64, weighted: bool) -> Option<String> {
        let rows = (fraction * self.rows as f64).round() as u64;
        if weighted {
            (fraction > 1e-12).then(|| format!("{} of the weight", share(fraction)))
        } else {
            some_rows(rows, self.rows)
        }
    }
}

/// `12 rows (0.3%)`, or nothing for no rows.
pub(super) fn some_rows(rows: u64, all: u64) -> Option<String> {
    (rows > 0).then(|| format!("{} ({})", counted(rows, "row"), share(rows as f64 / all as f64)))
}
