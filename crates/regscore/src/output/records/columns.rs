//! The columns of the records. Which exist depends on what the run asked for, not on its numbers.

use std::collections::BTreeMap;

use regscore_core::accumulators::WorstRow;

use regscore_core::report::{NoteKind, QuantileMeasure, Segment, SetResult, Slice};
use regscore_core::{Metric, Report, Value};

use super::{Field, IntoField, Record, RecordKind as Kind};

pub(crate) struct Column<'a> {
    pub name: String,
    /// The records that have it.
    pub(in crate::output) kinds: &'static [Kind],
    /// For no record, it is empty.
    pub(in crate::output) field: Box<dyn Fn(Option<Record<'a>>) -> Field<'a> + 'a>,
}

const EVERY_KIND: &[Kind] = &[Kind::Result, Kind::Segment, Kind::Slice, Kind::Worst, Kind::Ranked];
const SCORED: &[Kind] = &[Kind::Result, Kind::Segment];
const SCORED_OR_SLICE: &[Kind] = &[Kind::Result, Kind::Segment, Kind::Slice];

struct Columns<'a> {
    report: &'a Report,
    list: Vec<Column<'a>>,
}

pub(crate) fn columns(report: &Report) -> Vec<Column<'_>> {
    let mut columns = Columns { report, list: Vec::new() };
    columns.identity();
    columns.metrics();
    columns.predicted_quantiles();
    columns.conclusions();
    columns.residual_quantiles();
    columns.ranking();
    columns.comparisons();
    columns.gates();
    columns.run();
    columns.slices();
    columns.worst_rows();
    columns.list
}

impl<'a> Columns<'a> {
    fn add<F: IntoField<'a>>(
        &mut self,
        name: &str,
        kinds: &'static [Kind],
        field: impl Fn(Record<'a>) -> F + 'a,
    ) {
        self.list.push(Column {
            name: name.into(),
            kinds,
            field: Box::new(move |record| F::field(record.map(&field))),
        });
    }

    fn of_results<F: IntoField<'a>>(&mut self, name: &str, field: impl Fn(&'a SetResult) -> F + 'a) {
        self.add(name, &[Kind::Result], move |record| {
            if let Record::Result(result) = record { Some(field(result)) } else { None }
        });
    }

    fn of_segments<F: IntoField<'a>>(&mut self, name: &str, field: impl Fn(&'a Segment) -> F + 'a) {
        self.add(name, &[Kind::Segment], move |record| {
            if let Record::Segment(_, part) = record { Some(field(part)) } else { None }
        });
    }

    fn of_worst<F: IntoField<'a>>(&mut self, name: &str, field: impl Fn(&'a WorstRow) -> F + 'a) {
        self.add(name, &[Kind::Worst], move |record| {
            if let Record::Worst(_, row) = record { Some(field(row)) } else { None }
        });
    }

    fn identity(&mut self) {
        self.add("set", EVERY_KIND, |record| &*record.result().set);
        self.add("actual", EVERY_KIND, |record| &*record.result().actual);
        self.add("predicted", EVERY_KIND, |record| &*record.result().predicted);
        for (index, name) in self.report.settings.by.iter().enumerate() {
            self.of_segments(&format!("by.{name}"), move |segment| segment.key().get(index));
        }
        self.add("rows", SCORED_OR_SLICE, |record| match record {
            Record::Result(result) => Some(result.rows),
            Record::Segment(_, segment) => Some(segment.moments().rows()),
            Record::Slice(_, slice) => Some(slice.rows),
            _ => None,
        });
        self.of_results("skipped", |result| result.skipped);
        self.add("zero_actuals", SCORED, |record| match record {
            Record::Result(result) => Some(result.zero_actuals),
            Record::Segment(_, segment) => Some(segment.moments().zero_actuals()),
            _ => None,
        });
    }

    fn metrics(&mut self) {
        let measurements = self.report.results.first().map_or(&[][..], |result| &result.measurements);
        for (index, measured) in measurements.iter().enumerate() {
            let is_of_slices = matches!(&*measured.metric.key, "mae" | "rmse" | "mean_residual");
            self.add(
                &measured.metric.key,
                if is_of_slices { SCORED_OR_SLICE } else { SCORED },
                move |record| match record {
                    Record::Result(result) => result.measurements[index].value.ok(),
                    Record::Segment(result, segment) => result.measurements[index].in_segment(segment).ok(),
                    Record::Slice(_, Slice { metrics, .. }) => match &*measured.metric.key {
                        "mae" => Some(metrics.mae),
                        "rmse" => Some(metrics.rmse),
                        "mean_residual" => Some(metrics.mean_residual),
                        _ => None,
                    },
                    _ => None,
                },
            );
        }
        if !self.report.settings.by.is_empty() || self.report.explanation.is_some() {
            self.add("error_share", &[Kind::Segment, Kind::Slice], |record| match record {
                Record::Segment(_, segment) => segment.error_share,
                Record::Slice(_, slice) => Some(slice.error_share),
                _ => None,
            });
        }
        for key in ["mae", "rmse", "r2"] {
            for (end, name) in ["low", "high"].into_iter().enumerate() {
                self.of_results(&format!("{key}_{name}"), move |result| {
                    Some(result.estimates.interval(key)?[end])
                });
            }
        }
        self.of_results("independent_rows", |result| result.uncertainty.independent_rows as u64);
        self.add("undefined", SCORED, |record| match record {
            Record::Result(result) => reasons(result.measurements.iter().map(|m| (&m.metric, m.value))),
            Record::Segment(result, segment) => {
                reasons(result.measurements.iter().map(|m| (&m.metric, m.in_segment(segment))))
            }
            _ => String::new(),
        });
        self.of_results("approximate", |result| {
            joined(result.measurements.iter().filter(|m| m.approximate).map(|m| &*m.metric.key))
        });
    }

    fn predicted_quantiles(&mut self) {
        let (mut levels, mut measures) = (Vec::new(), Vec::new());
        for scores in self.report.results.iter().filter_map(|result| result.quantiles.as_ref()) {
            levels.extend(scores.levels.iter().map(|scores| scores.level));
            let new: Vec<_> =
                scores.measures().into_iter().filter(|measure| !measures.contains(measure)).collect();
            measures.extend(new);
        }
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let scores = |record| match record {
            Record::Result(result) => result.quantiles.clone(),
            Record::Segment(result, segment) => result.quantiles_in(segment),
            _ => None,
        };
        for measure in measures {
            if measure == QuantileMeasure::Crossed {
                self.add(&measure.key(), SCORED, move |record| Some(scores(record)?.crossed));
            } else {
                self.add(&measure.key(), SCORED, move |record| measure.read(scores(record).as_ref()).ok());
            }
            let QuantileMeasure::Coverage(level) = measure else { continue };
            for (end, name) in ["low", "high"].into_iter().enumerate() {
                self.of_results(&format!("{}_{name}", measure.key()), move |result| {
                    Some(
                        result
                            .quantiles
                            .as_ref()?
                            .intervals
                            .iter()
                            .find(|scores| scores.level == level)?
                            .coverage_interval?[end],
                    )
                });
            }
        }
        for level in levels {
            let at = move |record| scores(record)?.levels.into_iter().find(|scores| scores.level == level);
            self.add(&format!("quantile_pinball:{level}"), SCORED, move |record| Some(at(record)?.pinball));
            self.add(&format!("below:{level}"), SCORED, move |record| Some(at(record)?.below));
        }
    }

    fn conclusions(&mut self) {
        let report = self.report;
        let verdict = move |result| report.verdict_on(result);
        self.of_results("verdict", move |result| Some(verdict(result)?.kind.key()));
        self.of_results("rmse_ratio", move |result| verdict(result)?.rmse_ratio);
        self.of_results("mae_ratio", move |result| verdict(result)?.mae_ratio);
        self.of_results("target_shift", move |result| Some(verdict(result)?.target_shift));
        self.of_results("findings", |result| {
            joined(result.findings.iter().map(|finding| finding.kind.key()))
        });
    }

    fn residual_quantiles(&mut self) {
        let Some(first) = self.report.results.iter().find_map(|result| result.residuals.as_ref()) else {
            return;
        };
        for (index, quantile) in first.quantiles.iter().enumerate() {
            let name = format!("residual_p{:02.0}", quantile.share * 100.0);
            self.of_results(&name, move |result| Some(result.residuals.as_ref()?.quantiles[index].residual));
        }
    }

    fn ranking(&mut self) {
        let ranked = |record| {
            if let Record::Ranked(_, ranking, place) = record { Some((ranking, place)) } else { None }
        };
        let model = move |record| ranked(record).map(|(ranking, place)| &ranking.models[place]);
        self.add("rank", &[Kind::Ranked], move |record| Some(ranked(record)?.1 as u64 + 1));
        self.add("metric", &[Kind::Ranked], move |record| Some(&*ranked(record)?.0.metric));
        self.add("value", &[Kind::Ranked], move |record| model(record)?.value);
        self.add("gap", &[Kind::Ranked], move |record| model(record)?.gap);
        self.add("against_best", &[Kind::Ranked], move |record| Some(model(record)?.against_best.key()));
        self.add("paired", &[Kind::Ranked], move |record| model(record)?.paired);

        let places = self.report.ranking.iter().flat_map(|ranking| ranking.models.iter().zip(1u64..));
        let places: BTreeMap<_, _> =
            places.map(|(model, place)| (model.result, (place, model.against_best))).collect();
        if !places.is_empty() {
            let standings = places.clone();
            self.of_results("rank", move |result| Some(places.get(&result.id)?.0));
            self.of_results("against_best", move |result| Some(standings.get(&result.id)?.1.key()));
        }
    }

    /// On the challenger's row.
    fn comparisons(&mut self) {
        let report = self.report;
        if report.comparisons.is_empty() {
            return;
        }
        let of = move |result| report.comparisons_of(result);
        self.of_results("baseline", move |result| Some(&*of(result).next()?.baseline));
        for key in of(report.result(report.comparisons[0].result)).map(|comparison| &*comparison.metric) {
            let on = move |result| of(result).find(|comparison| comparison.metric == key);
            self.of_results(&format!("{key}_outcome"), move |result| Some(on(result)?.outcome.key()));
            self.of_results(&format!("{key}_difference"), move |result| on(result)?.difference);
            for (end, name) in ["low", "high"].into_iter().enumerate() {
                self.of_results(&format!("{key}_difference_{name}"), move |result| {
                    Some(on(result)?.interval?[end])
                });
            }
        }
    }

    fn gates(&mut self) {
        let all = &self.report.gates;
        if all.is_empty() {
            return;
        }
        for (name, held) in [("gates_held", true), ("gates_failed", false)] {
            self.of_results(name, move |result| {
                let gates = all.iter().filter(|g| g.held == held && g.result == Some(result.id));
                joined(gates.map(|gate| format!("{} ({})", gate.gate, gate.message)))
            });
        }
    }

    /// What holds for the whole run, repeated on each result.
    fn run(&mut self) {
        let report = self.report;
        self.of_results("weight", |_| report.settings.weight.as_deref());
        self.of_results("files", |_| report.inputs.len() as u64);
        if !report.settings.filters.is_empty() {
            self.of_results("filters", |_| joined(report.settings.filters.iter().map(ToString::to_string)));
            self.of_results("filtered", |_| report.filtered.rows);
            self.of_results("filtered_files", |_| report.filtered.files);
        }
        if let Some(unmatched) = report.unmatched {
            self.of_results("unmatched_predictions", move |_| unmatched.predictions);
            self.of_results("unmatched_labels", move |_| unmatched.labels);
        }
        let noted = NoteKind::ALL.iter().filter(|&&kind| report.notes.iter().any(|note| note.kind == kind));
        let notes = joined(noted.map(|kind| kind.key()));
        self.of_results("notes", move |_| notes.clone());
    }

    fn slices(&mut self) {
        if self.report.explanation.is_none() {
            return;
        }
        let slice = |record| if let Record::Slice(_, slice) = record { Some(slice) } else { None };
        self.add("kind", &[Kind::Slice], move |record| Some(slice(record)?.kind.key()));
        self.add("where", &[Kind::Slice], move |record| Some(&slice(record)?.conditions[..]));
    }

    fn worst_rows(&mut self) {
        if self.report.settings.worst == 0 {
            return;
        }
        self.of_worst("file", |worst| &*worst.file);
        self.of_worst("row", |worst| worst.row);
        self.of_worst("actual_value", |worst| worst.actual);
        self.of_worst("predicted_value", |worst| worst.predicted);
        self.of_worst("residual", WorstRow::residual);
        for (index, name) in self.report.settings.show.iter().enumerate() {
            self.of_worst(&format!("show.{name}"), move |worst| worst.columns.get(index));
        }
    }
}

fn joined(items: impl Iterator<Item = impl std::borrow::Borrow<str>>) -> String {
    items.collect::<Vec<_>>().join("; ")
}

/// Each reason as the JSON report spells it.
fn reasons<'a>(values: impl Iterator<Item = (&'a Metric, Value)>) -> String {
    joined(values.filter_map(|(metric, value)| {
        Some(format!("{}: {}", metric.key, serde_json::to_value(value.err()?).ok()?.as_str()?))
    }))
}
