use super::span::Span;
use crate::output::numbers::{amount_within, trimmed};

/// A linear scale with round ticks.
#[derive(Clone, Copy)]
pub struct Axis {
    pub(super) span: Span,
}

pub struct Ticks {
    /// Positions from 0 to 1, with their labels.
    pub marks: Vec<(f64, String)>,
    /// What the labels leave out, to follow the axis's title: ` − 1,700,000,000`. Usually empty.
    pub offset: String,
}

impl Axis {
    /// With a margin, so that no mark sits on the frame.
    pub(super) fn around(span: Span) -> Self {
        let span = span.opened();
        Self { span: span.widened(span.width() * 0.04) }
    }

    pub fn between(low: f64, high: f64) -> Self {
        Self::around(Span::of([low, high]))
    }

    /// For shares, which start at zero.
    pub fn up_to(top: f64) -> Self {
        Self { span: Span::of([0.0, top]).opened() }
    }

    pub fn ends(&self) -> [f64; 2] {
        self.span.ends()
    }

    pub fn contains(&self, value: f64) -> bool {
        self.span.contains(value)
    }

    /// From 0 to 1 on the axis, and finite for any value.
    pub fn position(&self, value: f64) -> f64 {
        let position = (value - self.span.low) / self.span.width();
        if position.is_nan() { 0.0 } else { position.clamp(-10.0, 10.0) }
    }

    /// With the digits that this scale resolves.
    pub fn show(&self, value: f64) -> String {
        amount_within(value, self.span.width() / 10.0)
    }

    /// At most `most`, and at least two if `most` is five or more.
    pub fn ticks(&self, most: usize) -> Ticks {
        let Span { low, high } = self.span;
        let step = round_step((high - low) / most as f64);
        // Far from zero, whole labels would be long and differ only in their last digits.
        let offset = if low.abs().max(high.abs()) / step > 1e4 {
            let unit = 10f64.powf((high - low).log10().ceil());
            (low.midpoint(high) / unit).round() * unit
        } else {
            0.0
        };
        let [first, last] = [((low - offset) / step).ceil() as i64, ((high - offset) / step).floor() as i64];
        let largest = first.abs().max(last.abs()) as f64 * step;
        let mark = |index: i64| {
            let value = index as f64 * step;
            (self.position(offset + value), label(value, largest))
        };
        Ticks {
            marks: (first..=last).map(mark).collect(),
            offset: match offset {
                0.0 => String::new(),
                _ => format!(" {} {}", if offset > 0.0 { '−' } else { '+' }, trimmed(offset.abs(), 15)),
            },
        }
    }
}

/// The first of 1, 2 or 5 times a power of ten that reaches `least`.
pub(super) fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0].into_iter().map(|lead| lead * power).find(|&step| step >= least).unwrap_or(10.0 * power)
}

/// All labels of an axis take their suffix from the largest.
fn label(value: f64, largest: f64) -> String {
    let (unit, suffix) = match largest {
        _ if value == 0.0 => (1.0, ""),
        1e4..1e6 => (1e3, "k"),
        1e6..1e9 => (1e6, "M"),
        1e9..1e12 => (1e9, "B"),
        _ => (1.0, ""),
    };
    trimmed(value / unit, 6) + suffix
}
