//! The shape of the JSON report.

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Report, Segment, SetResult, TargetMean};

use crate::accumulators::WorstRow;
use crate::metrics::{Metric, Value};

const SCHEMA: u32 = 1;

/// Pairs as an object, and items as a list, without collecting either.
struct JsonObject<I>(I);
struct List<I>(I);

impl<K: Serialize, V: Serialize, I: Iterator<Item = (K, V)> + Clone> Serialize for JsonObject<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.clone())
    }
}

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}

/// A part of the report, with what it takes to name its columns.
struct Within<T, C>(T, C);

impl Report {
    /// The JSON report, with whatever `list` makes of a result's segments in their place.
    pub fn json_with<'a, L: Serialize>(&'a self, list: impl Fn(&'a SetResult) -> L + Copy) -> impl Serialize {
        Within(self, list)
    }

    pub fn json_of<'a>(&'a self, result: &'a SetResult, segment: &'a Segment) -> impl Serialize {
        Within(segment, (&self.settings.by[..], result))
    }
}

impl Serialize for Report {
    fn serialize<'a, S: Serializer>(&'a self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json_with(|result: &'a SetResult| {
            List(result.segments.iter().map(move |segment| self.json_of(result, segment)))
        })
        .serialize(serializer)
    }
}

impl<'a, L: Serialize, F: Fn(&'a SetResult) -> L + Copy> Serialize for Within<&'a Report, F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Within(report, list) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("schema", &SCHEMA)?;
        map.serialize_entry("files", &report.inputs.len())?;
        map.serialize_entry("weight", &report.settings.weight)?;
        map.serialize_entry("filters", &List(report.settings.filters.iter().map(ToString::to_string)))?;
        map.serialize_entry("filtered", &report.filtered.rows)?;
        map.serialize_entry("filtered_files", &report.filtered.files)?;
        map.serialize_entry(
            "results",
            &List(report.results.iter().map(|result| Within(result, (report, list(result))))),
        )?;
        let means = report.target_means();
        if !means.is_empty() {
            map.serialize_entry("target_mean", &means)?;
        }
        map.serialize_entry("verdicts", &report.verdicts)?;
        map.serialize_entry("ranking", &report.ranking)?;
        map.serialize_entry("comparisons", &report.comparisons)?;
        if let Some(unmatched) = &report.unmatched {
            map.serialize_entry("unmatched", unmatched)?;
        }
        if let Some(explanation) = &report.explanation {
            map.serialize_entry("searched", &explanation.features)?;
            map.serialize_entry("not_features", &explanation.left_out)?;
        }
        map.serialize_entry("gates", &report.gates)?;
        map.serialize_entry("notes", &report.notes)?;
        map.end()
    }
}

fn metric_entries<'a, M: SerializeMap>(
    map: &mut M,
    values: impl Iterator<Item = (&'a Metric, Value)> + Clone,
) -> Result<(), M::Error> {
    map.serialize_entry(
        "metrics",
        &JsonObject(values.clone().map(|(metric, value)| (&metric.key, value.ok()))),
    )?;
    map.serialize_entry(
        "undefined",
        &JsonObject(values.filter_map(|(metric, value)| Some((&metric.key, value.err()?)))),
    )
}

impl Serialize for TargetMean {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("set", &self.set)?;
        map.serialize_entry("predicted", &self.predicted)?;
        metric_entries(&mut map, self.metrics.iter().map(|(metric, value)| (metric, *value)))?;
        map.end()
    }
}

impl<L: Serialize> Serialize for Within<&SetResult, (&Report, L)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Within(result, (report, ref segments)) = *self;
        let settings = &report.settings;
        let measured = result.measurements.iter();
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("set", &result.set)?;
        map.serialize_entry("actual", &result.actual)?;
        map.serialize_entry("predicted", &result.predicted)?;
        map.serialize_entry("rows", &result.rows)?;
        map.serialize_entry("skipped", &result.skipped)?;
        map.serialize_entry("zero_actuals", &result.zero_actuals)?;
        metric_entries(&mut map, measured.clone().map(|m| (&m.metric, m.value)))?;
        map.serialize_entry(
            "approximate",
            &List(measured.clone().filter(|m| m.approximate).map(|m| &m.metric.key)),
        )?;
        map.serialize_entry(
            "intervals",
            &JsonObject(measured.clone().filter_map(|m| Some((&m.metric.key, m.interval?)))),
        )?;
        if let Some(quantiles) = &result.quantiles {
            map.serialize_entry("quantiles", quantiles)?;
        }
        map.serialize_entry("uncertainty", &result.uncertainty)?;
        map.serialize_entry("findings", &result.findings)?;
        if !result.overlap.is_empty() {
            map.serialize_entry("overlap", &result.overlap)?;
        }
        if let Some(weaknesses) = report.weaknesses(result) {
            map.serialize_entry("slices", &weaknesses.slices)?;
        }
        if let Some(residuals) = &result.residuals {
            map.serialize_entry("residuals", residuals)?;
        }
        if settings.worst > 0 {
            map.serialize_entry(
                "worst",
                &List(result.worst.iter().map(|row| Within(row, &settings.show[..]))),
            )?;
        }
        if !settings.by.is_empty() {
            let averages = measured.map(|m| (&m.metric.key, m.segment_average));
            map.serialize_entry("segment_average", &JsonObject(averages))?;
            map.serialize_entry("segments", segments)?;
        }
        map.end()
    }
}

impl Serialize for Within<&WorstRow, &[String]> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Within(row, shown) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("file", &row.file)?;
        map.serialize_entry("row", &row.row)?;
        map.serialize_entry("actual", &row.actual)?;
        map.serialize_entry("predicted", &row.predicted)?;
        map.serialize_entry("residual", &row.residual())?;
        map.serialize_entry("columns", &JsonObject(shown.iter().zip(&row.columns)))?;
        map.end()
    }
}

impl Serialize for Within<&Segment, (&[String], &SetResult)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Within(segment, (by, result)) = *self;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("by", &JsonObject(by.iter().zip(segment.key())))?;
        map.serialize_entry("rows", &segment.moments().rows())?;
        map.serialize_entry("zero_actuals", &segment.moments().zero_actuals())?;
        map.serialize_entry("error_share", &segment.error_share)?;
        let values: Vec<_> = result.measurements.iter().map(|m| (&m.metric, m.in_segment(segment))).collect();
        metric_entries(&mut map, values.iter().copied())?;
        if let Some(quantiles) = result.quantiles_in(segment) {
            map.serialize_entry("quantiles", &quantiles)?;
        }
        map.end()
    }
}
