//! Which values a plot makes room for.

/// Far enough inside the floats that no sum or difference of two values overflows.
const LARGEST: f64 = 1e305;

/// Finite, and in order.
#[derive(Clone, Copy)]
pub struct Span {
    pub low: f64,
    pub high: f64,
}

impl Span {
    /// The least span that holds the values, passing over any that are not finite.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let finite = values.into_iter().filter(|value| value.is_finite());
        let points = finite.map(|value| value.clamp(-LARGEST, LARGEST)).map(|at| Self { low: at, high: at });
        let joined = points.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) });
        joined.unwrap_or(Self { low: 0.0, high: 0.0 })
    }

    /// The central 95% of a distribution, and as much of each tail as lies within `reach` times
    /// that width. So a wild value is left out, and an ordinary extreme is not.
    pub fn bulk(quantile: impl Fn(f64) -> f64, rows: u64, reach: f64) -> Self {
        let rows = rows as f64;
        // Among few rows one is more than 2.5%, and wide gaps are usual.
        let inner = (1.5 / rows).clamp(0.025, 0.5);
        let reach = reach.max(100.0 / rows);
        let end = |outward: &dyn Fn(f64) -> f64| {
            let edge = outward(inner);
            let width = (edge - outward(if rows < 10.0 { 1.0 } else { 1.0 - inner })).abs();
            let is_near = |share: f64| width == 0.0 || (outward(share) - edge).abs() <= reach * width;
            // Bisects for the thinnest tail that is still near.
            let (mut far, mut near) = (0.0, if is_near(0.0) { 0.0 } else { inner });
            while near - far > 1e-13 {
                let middle = f64::midpoint(far, near);
                if is_near(middle) { near = middle } else { far = middle }
            }
            outward(near)
        };
        Self::of([end(&quantile), end(&|share| quantile(1.0 - share))])
    }

    /// [`Self::bulk`] of values that each stand for some rows.
    pub fn bulk_of_counts(mut counts: Vec<(f64, u64)>, reach: f64) -> Self {
        counts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut rows = 0;
        for (_, count) in &mut counts {
            rows += *count;
            *count = rows;
        }
        let quantile = |share: f64| {
            let index = counts.partition_point(|&(_, up_to)| (up_to as f64) < share * rows as f64);
            counts.get(index).map_or(f64::NAN, |entry| entry.0)
        };
        Self::bulk(quantile, rows, reach)
    }

    pub fn ends(self) -> [f64; 2] {
        [self.low, self.high]
    }

    pub fn width(self) -> f64 {
        self.high - self.low
    }

    pub fn contains(self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }

    /// Longer by `margin` at each end.
    pub fn widened(self, margin: f64) -> Self {
        Self::of([self.low - margin, self.high + margin])
    }

    /// Wide enough to divide, even if it holds one value.
    pub fn opened(self) -> Self {
        match self.low.abs().max(self.high.abs()) {
            ..1e-290 => self.widened(1.0),
            size if self.width() < size * 1e-14 => self.widened(size / 10.0),
            _ => self,
        }
    }
}
