//! The scores of a model's predicted quantiles.

use serde::Serialize;

use super::{Segment, SegmentAverage, SetResult};
use crate::Settings;
use crate::accumulators::{QuantileSums, Term, intervals_of};
use crate::diagnostics::{Promise, ShareEstimate, Subject};
use crate::metrics::Unit;
use crate::wording::{level_percent, listed, move_point};

/// A value is NaN, and null in JSON, where there are no rows or a sum overflowed.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QuantileScores {
    /// From the lowest up.
    pub levels: Vec<LevelScores>,
    /// The narrowest first.
    pub intervals: Vec<IntervalScores>,
    pub mean_pinball: f64,
    /// Rows whose quantiles are out of order.
    pub crossed: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LevelScores {
    pub column: String,
    pub level: f64,
    pub pinball: f64,
    /// The share of the actuals at or under the quantile.
    pub below: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct IntervalScores {
    pub level: f64,
    pub coverage: f64,
    /// 95%. A segment has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coverage_interval: Option<[f64; 2]>,
    pub width: f64,
    pub winkler: f64,
}

/// One number among the scores. The first two have a quantile's level, and the next three an interval's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum QuantileMeasure {
    Pinball(f64),
    Below(f64),
    Coverage(f64),
    Width(f64),
    Winkler(f64),
    MeanPinball,
    Crossed,
}

/// Rounded, so that 0.9 less 0.1 is 0.8.
fn level_between(low: f64, high: f64) -> f64 {
    ((high - low) * 1e12).round() / 1e12
}

impl QuantileScores {
    /// `totals` are those of one group of rows, which have this weight.
    fn new(columns: impl Iterator<Item = (String, f64)>, totals: &[f64], weight: f64) -> Self {
        let (columns, levels): (Vec<_>, Vec<_>) = columns.unzip();
        let QuantileSums { levels, terms, .. } = QuantileSums::new(levels);
        let total =
            |term| terms.iter().position(|&known| known == term).map_or(f64::NAN, |place| totals[place]);
        let mean = |term| total(term) / weight;
        let share = |term| mean(term).clamp(0.0, 1.0);
        let of_level = |(at, column)| LevelScores {
            column,
            level: levels[at],
            pinball: mean(Term::Pinball(at)),
            below: share(Term::Below(at)),
        };
        let of_interval = |(low, high): (usize, usize)| IntervalScores {
            level: level_between(levels[low], levels[high]),
            coverage: share(Term::Covered(low, high)),
            coverage_interval: None,
            width: mean(Term::Width(low, high)),
            // The width, plus each miss over the lower level, comes to just this.
            winkler: (mean(Term::Pinball(low)) + mean(Term::Pinball(high))) / levels[low],
        };
        Self {
            levels: columns.into_iter().enumerate().map(of_level).collect(),
            intervals: intervals_of(&levels).into_iter().map(of_interval).collect(),
            mean_pinball: (0..levels.len()).map(|at| mean(Term::Pinball(at))).sum::<f64>()
                / levels.len() as f64,
            crossed: total(Term::Crossed) as u64,
        }
    }

    pub(super) fn of(subject: &Subject<'_>) -> Option<Self> {
        let (state, moments) = (subject.model().quantiles.as_ref()?, &subject.model().summary.moments);
        let columns =
            subject.settings.quantiles_of(subject.column).map(|known| (known.column.clone(), known.level));
        let mut scores = Self::new(columns, state.sums.of_group(0), moments.weight());
        if subject.estimates.has_enough_rows() {
            for (interval, share) in scores.intervals.iter_mut().zip(&state.shares) {
                interval.coverage_interval = ShareEstimate::new(share, subject, false).interval();
            }
        }
        Some(scores)
    }

    /// With `is_narrow`, as if the rows were independent.
    pub(super) fn promises(&self, subject: &Subject<'_>, is_narrow: bool) -> Vec<Promise> {
        let mut levels: Vec<_> = self.intervals.iter().map(|interval| (None, interval.level)).collect();
        if levels.is_empty() {
            levels.extend(self.levels.iter().map(|scores| (Some(scores.column.clone()), scores.level)));
        }
        let shares = subject.model().quantiles.iter().flat_map(|state| &state.shares);
        let promise = |((column, level), share)| Promise {
            column,
            level,
            share: ShareEstimate::new(share, subject, is_narrow),
        };
        levels.into_iter().zip(shares).map(promise).collect()
    }

    pub fn at(&self, level: f64) -> Option<&LevelScores> {
        self.levels.iter().find(|scores| scores.level == level)
    }

    /// Those of the intervals, and of all the quantiles together.
    pub fn measures(&self) -> Vec<QuantileMeasure> {
        use QuantileMeasure::*;
        let of_intervals =
            self.intervals.iter().flat_map(|scores| [Coverage, Width, Winkler].map(|of| of(scores.level)));
        of_intervals.chain([MeanPinball, Crossed]).collect()
    }
}

impl SetResult {
    /// The scores of its quantiles in one of its segments.
    pub fn quantiles_in(&self, segment: &Segment) -> Option<QuantileScores> {
        let columns =
            self.quantiles.as_ref()?.levels.iter().map(|scores| (scores.column.clone(), scores.level));
        Some(QuantileScores::new(columns, segment.quantile_totals(), segment.moments().weight()))
    }
}

impl QuantileMeasure {
    pub(crate) const NAMES: [&str; 7] =
        ["quantile_pinball", "below", "coverage", "width", "winkler", "mean_pinball", "crossed"];

    /// `None` if no measure has that name.
    pub(crate) fn find(typed: &str) -> Result<Option<Self>, String> {
        let typed = typed.to_lowercase();
        let (name, level) = typed.split_once(':').unwrap_or((&typed, ""));
        let of_level = match name {
            "mean_pinball" if level.is_empty() => return Ok(Some(Self::MeanPinball)),
            "crossed" if level.is_empty() => return Ok(Some(Self::Crossed)),
            "quantile_pinball" => Self::Pinball,
            "below" => Self::Below,
            "coverage" => Self::Coverage,
            "width" => Self::Width,
            "winkler" => Self::Winkler,
            _ => return Ok(None),
        };
        match level.trim().trim_end_matches('%').parse() {
            Ok(share @ 0.0..1.0) if !level.ends_with('%') => Ok(Some(of_level(share))),
            Ok(percent @ 0.0..100.0) => Ok(Some(of_level(move_point(percent, -2)))),
            _ => Err(format!("{name} needs a level, as in {name}:80")),
        }
    }

    /// As a gate names it.
    pub fn key(self) -> String {
        match self {
            Self::Pinball(level) => format!("quantile_pinball:{level}"),
            Self::Below(level) => format!("below:{level}"),
            Self::Coverage(level) => format!("coverage:{}", level_percent(level)),
            Self::Width(level) => format!("width:{}", level_percent(level)),
            Self::Winkler(level) => format!("winkler:{}", level_percent(level)),
            Self::MeanPinball => "mean_pinball".into(),
            Self::Crossed => "crossed".into(),
        }
    }

    pub(crate) fn unit(self) -> Option<Unit> {
        match self {
            Self::Coverage(_) | Self::Below(_) => Some(Unit::Fraction),
            Self::Crossed => None,
            _ => Some(Unit::Target),
        }
    }

    /// Why no model with these settings has it, if none does.
    pub(crate) fn lacking_in(self, settings: &Settings) -> Option<String> {
        if let Self::Pinball(wanted) | Self::Below(wanted) = self
            && settings.quantiles.iter().all(|known| known.level != wanted)
        {
            return Some(format!("there is no {wanted} quantile"));
        }
        let (Self::Coverage(wanted) | Self::Width(wanted) | Self::Winkler(wanted)) = self else {
            return None;
        };
        let mut known = Vec::new();
        for levels in (0..settings.models.len()).map(|model| settings.levels_of(model)) {
            known.extend(
                intervals_of(&levels).into_iter().map(|(low, high)| level_between(levels[low], levels[high])),
            );
        }
        known.sort_by(f64::total_cmp);
        known.dedup();
        let others = match &known[..] {
            [] => "An interval takes the levels α and 1 − α".into(),
            known => format!(
                "There is {}",
                listed(known.iter().map(|&level| format!("{}%", level_percent(level))), 8)
            ),
        };
        (!known.contains(&wanted))
            .then(|| format!("there is no {}% interval. {others}", level_percent(wanted)))
    }

    /// An error says why there is no value.
    pub fn read(self, scores: Option<&QuantileScores>) -> Result<f64, String> {
        let scores = scores.ok_or("the model has no quantiles")?;
        let at = |level| {
            scores
                .intervals
                .iter()
                .find(|scores| scores.level == level)
                .ok_or("the model has no such interval")
        };
        let one = |level| scores.at(level).ok_or("the model has no such quantile");
        let value = match self {
            Self::Pinball(level) => one(level)?.pinball,
            Self::Below(level) => one(level)?.below,
            Self::Coverage(level) => at(level)?.coverage,
            Self::Width(level) => at(level)?.width,
            Self::Winkler(level) => at(level)?.winkler,
            Self::MeanPinball => scores.mean_pinball,
            Self::Crossed => scores.crossed as f64,
        };
        crate::value::finite(value).map_err(|reason| reason.to_string())
    }

    pub fn average_over(self, result: &SetResult) -> SegmentAverage {
        SegmentAverage::of(
            result
                .segments
                .iter()
                .filter_map(|segment| self.read(result.quantiles_in(segment).as_ref()).ok()),
        )
    }
}
