//! The columns of the CSV. Which exist depends on what the run asked for, not on its numbers.

use std::collections::BTreeMap;

use regscore_core::accumulators::WorstRow;

use regscore_core::report::{NoteKind, Segment, SetResult, Slice};
use regscore_core::{Metric, Report, Value};

use super::{CsvRow, CsvValue};

pub(super) struct CsvColumn<'a> {
    pub name: String,
    pub field: Box<dyn Fn(CsvRow<'a>) -> CsvValue<'a> + 'a>,
}

struct CsvColumns<'a> {
    report: &'a Report,
    list: Vec<CsvColumn<'a>>,
}

pub(super) fn of(report: &Report) -> Vec<CsvColumn<'_>> {
    let mut columns = CsvColumns { report, list: Vec::new() };
    columns.identity();
    columns.metrics();
    columns.conclusions();
    columns.quantiles();
    columns.ranking();
    columns.comparisons();
    columns.gates();
    columns.run();
    columns.slices();
    columns.worst_rows();
    columns.list
}

impl<'a> CsvColumns<'a> {
    fn add<F: Into<CsvValue<'a>>>(&mut self, name: &str, field: impl Fn(CsvRow<'a>) -> F + 'a) {
        self.list.push(CsvColumn { name: name.into(), field: Box::new(move |record| field(record).into()) });
    }

    fn of_results<F: Into<CsvValue<'a>>>(&mut self, name: &str, field: impl Fn(&'a SetResult) -> F + 'a) {
        self.add(
            name,
            move |record| if let CsvRow::Result(result) = record { Some(field(result)) } else { None },
        );
    }

    fn of_segments<F: Into<CsvValue<'a>>>(&mut self, name: &str, field: impl Fn(&'a Segment) -> F + 'a) {
        self.add(
            name,
            move |record| if let CsvRow::Segment(_, part) = record { Some(field(part)) } else { None },
        );
    }

    fn of_worst<F: Into<CsvValue<'a>>>(&mut self, name: &str, field: impl Fn(&'a WorstRow) -> F + 'a) {
        self.add(
            name,
            move |record| if let CsvRow::Worst(_, row) = record { Some(field(row)) } else { None },
        );
    }

    fn identity(&mut self) {
        self.add("record", |record| match record {
            CsvRow::Result(..) => "result",
            CsvRow::Segment(..) => "segment",
            CsvRow::Slice(..) => "slice",
            CsvRow::Worst(..) => "worst",
        });
        self.add("set", |record| &*record.result().set);
        self.add("actual", |record| &*record.result().actual);
        self.add("predicted", |record| &*record.result().predicted);
        for (index, name) in self.report.settings.by.iter().enumerate() {
            self.of_segments(&format!("by.{name}"), move |segment| segment.key.get(index).map(or_null));
        }
        self.add("rows", |record| match record {
            CsvRow::Result(result) => Some(result.rows),
            CsvRow::Segment(_, segment) => Some(segment.moments.rows()),
            CsvRow::Slice(_, slice) => Some(slice.rows),
            CsvRow::Worst(..) => None,
        });
        self.of_results("skipped", |result| result.skipped);
        self.add("zero_actuals", |record| match record {
            CsvRow::Result(result) => Some(result.zero_actuals),
            CsvRow::Segment(_, segment) => Some(segment.moments.zero_actuals()),
            CsvRow::Slice(..) | CsvRow::Worst(..) => None,
        });
    }

    fn metrics(&mut self) {
        let measurements = self.report.results.first().map_or(&[][..], |result| &result.measurements);
        for (index, measured) in measurements.iter().enumerate() {
            self.add(&measured.metric.key, move |record| match record {
                CsvRow::Result(result) => result.measurements[index].value.ok(),
                CsvRow::Segment(result, segment) => result.measurements[index].in_segment(segment).ok(),
                CsvRow::Slice(_, Slice { metrics, .. }) => match &*measured.metric.key {
                    "mae" => Some(metrics.mae),
                    "rmse" => Some(metrics.rmse),
                    "mean_residual" => Some(metrics.mean_residual),
                    _ => None,
                },
                CsvRow::Worst(..) => None,
            });
        }
        if !self.report.settings.by.is_empty() || self.report.explanation.is_some() {
            self.add("error_share", |record| match record {
                CsvRow::Segment(_, segment) => segment.error_share,
                CsvRow::Slice(_, slice) => Some(slice.error_share),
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
        self.add("undefined", |record| match record {
            CsvRow::Result(result) => reasons(result.measurements.iter().map(|m| (&m.metric, m.value))),
            CsvRow::Segment(result, segment) => {
                reasons(result.measurements.iter().map(|m| (&m.metric, m.in_segment(segment))))
            }
            CsvRow::Slice(..) | CsvRow::Worst(..) => String::new(),
        });
        self.of_results("approximate", |result| {
            joined(result.measurements.iter().filter(|m| m.approximate).map(|m| &*m.metric.key))
        });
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

    fn quantiles(&mut self) {
        let Some(first) = self.report.results.iter().find_map(|result| result.residuals.as_ref()) else {
            return;
        };
        for (index, quantile) in first.quantiles.iter().enumerate() {
            let name = format!("residual_p{:02.0}", quantile.share * 100.0);
            self.of_results(&name, move |result| Some(result.residuals.as_ref()?.quantiles[index].residual));
        }
    }

    fn ranking(&mut self) {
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
        let slice = |record| if let CsvRow::Slice(_, slice) = record { Some(slice) } else { None };
        self.add("kind", move |record| Some(slice(record)?.kind.key()));
        self.add("where", move |record| Some(slice(record)?.conditions.join("; ")));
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
            self.of_worst(&format!("show.{name}"), move |worst| worst.columns.get(index).map(or_null));
        }
    }
}

fn or_null(value: &Option<String>) -> &str {
    value.as_deref().unwrap_or("(null)")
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
