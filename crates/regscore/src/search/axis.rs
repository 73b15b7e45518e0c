//! A feature cut into bins, with one result's totals in each.

use std::ops::Range;

use regscore_core::report::Profile;

use super::edges::{Gap, quoted, written};
use super::{Feature, FeatureKind, Histogram, Totals, Value};

/// How many of a feature's texts go into a table of pairs, or onto the page.
const FEW_TEXTS: usize = 12;

/// How values fall into bins. After those of either kind comes one more: for numbers that are
/// missing, or for all other texts.
#[derive(Clone, Debug)]
pub(crate) enum Bins {
    /// Each cut is the least value of the bin above it.
    Ranges(Vec<f64>),
    Texts(Vec<Option<String>>),
}

/// The bins of a slice.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Part {
    Range(Range<usize>),
    Missing,
    Texts(Vec<usize>),
}

pub(crate) struct Axis<'a> {
    pub feature: &'a Feature,
    pub bins: Bins,
    pub totals: Vec<Totals>,
    /// At each cut: where it may lie and part the same rows, and how far off that it may be rounded.
    gaps: Vec<(Gap, f64)>,
    /// For each range, its value if it has just one.
    only_values: Vec<Option<f64>>,
}

/// How finely a range of numbers is cut: into about `parts`, and in the tails down to `least` of the
/// weight, where each bin has `growth` times the weight that lies beyond it.
#[derive(Clone, Copy)]
struct Fineness {
    parts: f64,
    growth: f64,
    least: f64,
}

const FINE: Fineness = Fineness { parts: 96.0, growth: 0.2, least: 1e-5 };
const COARSE: Fineness = Fineness { parts: 8.0, growth: 1.0, least: 0.01 };

impl Bins {
    pub fn count(&self) -> usize {
        match self {
            Self::Ranges(cuts) => cuts.len() + 2,
            Self::Texts(texts) => texts.len() + 1,
        }
    }

    pub fn conditions(&self, feature: &Feature, part: &Part) -> Vec<String> {
        let Feature { name, kind } = feature;
        match (self, part) {
            (Self::Ranges(cuts), Part::Range(bins)) => range_conditions(
                feature,
                [bins.start.checked_sub(1).map(|cut| cuts[cut]), cuts.get(bins.end - 1).copied()],
            ),
            (Self::Texts(texts), Part::Texts(bins)) if *kind == FeatureKind::Text => {
                let mut values: Vec<_> = bins.iter().map(|&bin| quoted(texts[bin].as_deref())).collect();
                values.sort_unstable();
                vec![format!("{name}={}", values.join(","))]
            }
            _ => vec![format!("{name}={}", quoted(None))],
        }
    }
}

fn range_conditions(Feature { name, kind }: &Feature, ends: [Option<f64>; 2]) -> Vec<String> {
    let condition =
        |(operator, edge): (&str, Option<f64>)| Some(format!("{name}{operator}{}", written(edge?, *kind)));
    [">=", "<"].into_iter().zip(ends).filter_map(condition).collect()
}

/// Where the bins start that some weights are joined into.
fn starts(weights: &[f64], Fineness { parts, growth, least }: Fineness) -> Vec<usize> {
    let all: f64 = weights.iter().sum();
    let (mut starts, mut below, mut held) = (vec![0], 0.0, 0.0);
    for (index, weight) in weights.iter().enumerate() {
        let beyond = f64::min(below - held, all - below);
        // A value with many rows gets a bin of its own.
        if index > 0
            && held + weight / 2.0 >= (growth * beyond).clamp(least * all, all / parts)
            && all - below >= least * all / 2.0
        {
            starts.push(index);
            held = 0.0;
        }
        (below, held) = (below + weight, held + weight);
    }
    starts
}

impl<'a> Axis<'a> {
    pub fn new(feature: &'a Feature, histogram: &Histogram, baseline: Option<&Histogram>) -> Self {
        let baseline = baseline.filter(|baseline| baseline.level == histogram.level);
        let totals = |value: &Value, [errors, counts]: [_; 2]| {
            Totals::new(errors, counts, baseline.and_then(|baseline| Some(&baseline.bins.get(value)?[0])))
        };
        let (mut numbers, mut texts, mut missing) = (Vec::new(), Vec::new(), Totals::default());
        for (value, &sums) in &histogram.bins {
            match value {
                Value::Number(bits) => numbers.push((f64::from_bits(*bits), totals(value, sums))),
                Value::Text(text) => texts.push((Some(text.clone()), totals(value, sums))),
                Value::Missing if feature.kind == FeatureKind::Text => {
                    texts.push((None, totals(value, sums)))
                }
                Value::Missing => missing = totals(value, sums),
            }
        }
        if feature.kind == FeatureKind::Text {
            let (texts, mut totals): (_, Vec<_>) = texts.into_iter().unzip();
            totals.push(Totals::default());
            return Self {
                feature,
                bins: Bins::Texts(texts),
                totals,
                gaps: Vec::new(),
                only_values: Vec::new(),
            };
        }
        numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
        let starts = starts(&numbers.iter().map(|number| number.1.weight).collect::<Vec<_>>(), FINE);
        let ends = starts[1..].iter().copied().chain([numbers.len()]);
        let joined: Vec<_> = starts.iter().zip(ends).map(|(&start, end)| &numbers[start..end]).collect();
        let gaps: Vec<_> = starts[1..]
            .iter()
            .map(|&start| gap(numbers[start - 1].0, numbers[start].0, histogram.level))
            .collect();
        Self {
            feature,
            bins: Bins::Ranges(gaps.iter().map(|(gap, _)| gap.roundest(feature.kind)).collect()),
            totals: joined
                .iter()
                .map(|bin| bin.iter().map(|number| number.1).sum())
                .chain([missing])
                .collect(),
            gaps,
            only_values: joined
                .iter()
                .map(|bin| (bin.len() == 1 && histogram.level == 0).then(|| bin[0].0))
                .collect(),
        }
    }

    /// The edges of a range at the roundest values that keep nearly all of its gain.
    pub fn rounded_ends(&self, bins: &Range<usize>, gain: impl Fn(&Totals) -> f64) -> [Option<f64>; 2] {
        let gain_of = |bins: Range<usize>| gain(&self.totals[bins].iter().copied().sum());
        let (enough, last) = (0.98 * gain_of(bins.clone()), self.gaps.len() + 1);
        let edge = |at: usize, within: Range<usize>, keeps: &dyn Fn(usize) -> bool| {
            let lowest = (within.start..at).rev().take_while(|&cut| keeps(cut)).last().unwrap_or(at);
            let highest = (at + 1..within.end).take_while(|&cut| keeps(cut)).last().unwrap_or(at);
            let ((low, below), (high, beyond)) =
                (self.gaps.get(lowest.checked_sub(1)?)?, self.gaps.get(highest - 1)?);
            Some(Gap { above: low.above - below, upto: high.upto + beyond }.roundest(self.feature.kind))
        };
        [
            edge(bins.start, 0..bins.end, &|start| gain_of(start..bins.end) >= enough),
            edge(bins.end, bins.start + 1..last + 1, &|end| gain_of(bins.start..end) >= enough),
        ]
    }

    /// With `ends`, those in place of a range's own.
    pub fn conditions(&self, part: &Part, ends: Option<[Option<f64>; 2]>) -> Vec<String> {
        match (part, ends) {
            (Part::Range(bins), _)
                if bins.len() == 1
                    && self.only_values[bins.start].is_some_and(|value| value.fract() == 0.0) =>
            {
                let value = self.only_values[bins.start].unwrap_or_default();
                vec![format!("{}={}", self.feature.name, written(value, self.feature.kind))]
            }
            (_, Some(ends)) => range_conditions(self.feature, ends),
            _ => self.bins.conditions(self.feature, part),
        }
    }

    /// In few bins at round edges, with the totals as near as the fine bins give them. Texts go by `gain`.
    pub fn coarse(&self, gain: impl Fn(&Totals) -> f64) -> (Bins, Vec<Totals>) {
        let (&last, totals) = self.totals.split_last().expect("there is always the last bin");
        if let Bins::Texts(texts) = &self.bins {
            let mut order: Vec<_> = (0..texts.len()).collect();
            order.sort_by(|&a, &b| gain(&totals[b]).total_cmp(&gain(&totals[a])));
            // Half for their errors, and half for their size.
            order[(FEW_TEXTS / 2).min(texts.len())..]
                .sort_by(|&a, &b| totals[b].weight.total_cmp(&totals[a].weight));
            let (few, others) = order.split_at(FEW_TEXTS.min(order.len()));
            let sums =
                few.iter().map(|&bin| totals[bin]).chain([others.iter().map(|&bin| totals[bin]).sum()]);
            return (Bins::Texts(few.iter().map(|&bin| texts[bin].clone()).collect()), sums.collect());
        }
        let mut starts = starts(&totals.iter().map(|bin| bin.weight).collect::<Vec<_>>(), COARSE);
        starts.push(totals.len());
        let cut = |around: &[usize]| {
            let [before, at, after] = [around[0], around[1], around[2]];
            let ((low, below), (high, beyond)) =
                (self.gaps[at - 1 - (at - before) / 4], self.gaps[at - 1 + (after - at) / 4]);
            Gap { above: low.above - below, upto: high.upto + beyond }.roundest(self.feature.kind)
        };
        let mut cuts: Vec<_> = starts.windows(3).map(cut).collect();
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let mut sums = vec![Totals::default(); cuts.len() + 1];
        for (bin, &of_bin) in totals.iter().enumerate() {
            let place = bin.checked_sub(1).map_or(0, |before| {
                cuts.partition_point(|&cut| cut <= self.gaps[before].0.upto + self.gaps[before].1)
            });
            sums[place] = sums[place] + of_bin;
        }
        sums.push(last);
        (Bins::Ranges(cuts), sums)
    }

    /// Whether its value all but gives the size of each row's error, as only a column that holds that error does.
    pub fn gives_errors_away(&self, all: &Totals) -> bool {
        let spread = |part: &Totals| {
            if part.weight > 0.0 { part.squared - part.absolute.powi(2) / part.weight } else { 0.0 }
        };
        self.gaps.len() >= 20 && self.totals.iter().map(spread).sum::<f64>() < 0.05 * spread(all)
    }

    pub fn profile(&self, all: &Totals) -> Profile {
        let (bins, totals) = self.coarse(|part| part.excess(all));
        let edge = |edge: &f64| written(*edge, self.feature.kind);
        let label = |bin: usize| match &bins {
            Bins::Texts(texts) => {
                texts.get(bin).map_or("(others)".into(), |text| text.clone().unwrap_or(quoted(None)))
            }
            Bins::Ranges(cuts) if bin > cuts.len() => quoted(None),
            Bins::Ranges(cuts) => match cuts.split_at(bin) {
                ([.., from], [to, ..]) => format!("{} to {}", edge(from), edge(to)),
                ([.., from], []) => format!("from {}", edge(from)),
                ([], to) => to.first().map_or("any value".into(), |to| format!("under {}", edge(to))),
            },
        };
        let occupied = totals.iter().enumerate().filter(|(_, part)| part.weight > 0.0);
        let mut parts: Vec<_> = occupied.map(|(bin, part)| (label(bin), part.metrics())).collect();
        if matches!(bins, Bins::Texts(_)) {
            parts.sort_by(|a, b| b.1.mae.total_cmp(&a.1.mae));
        }
        Profile { column: self.feature.name.clone(), parts }
    }
}

/// Between two neighbouring buckets, each by its least value.
fn gap(lower: f64, upper: f64, level: u32) -> (Gap, f64) {
    // Any edge parts an infinity from the rest, and a near one reads best.
    let upper = if upper > 1e299 { upper.min(2.0 * lower.abs() + 1.0) } else { upper };
    if level == 0 {
        // A condition takes 0.7 for the 32-bit float just under it, so the edge must be clear of that.
        let clear = f64::from((lower as f32).next_up()).next_down();
        return (Gap { above: if clear < upper { clear.max(lower) } else { lower }, upto: upper }, 0.0);
    }
    let end = f64::from_bits(if lower < 0.0 {
        lower.to_bits() - (1 << level)
    } else {
        lower.to_bits() + (1 << level)
    });
    (Gap { above: end.next_down(), upto: upper }, (end - lower) / 2.0)
}
