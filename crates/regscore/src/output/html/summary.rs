//! The page's opening sentences, for a reader who is no statistician.

use regscore_core::Report;
use regscore_core::diagnostics::{AgainstBest, Standing, VerdictKind};
use regscore_core::report::{SetResult, SliceKind};
use regscore_core::sets::POOLED;
use regscore_core::wording::{counted, level_percent, listed, percent, significant};

use crate::output::document::{Names, shown};
use crate::output::text::excerpt;

const LONGEST_SENTENCE: usize = 600;
/// A segment or a range of predictions is worth a sentence from this many times the usual MAE.
const NOTABLE_RATIO: f64 = 1.2;

struct Summary<'a> {
    report: &'a Report,
    names: &'a Names<'a>,
    result: &'a SetResult,
}

/// How far off the model is, how it compares, and where it is weakest.
pub(super) fn sentences(report: &Report, names: &Names) -> Vec<String> {
    let Some(result) = report.leading_result().filter(|result| result.estimates.mae.is_finite()) else {
        return Vec::new();
    };
    let summary = Summary { report, names, result };
    if !result.is_point() {
        return summary.coverage().map(|text| text.replacen("Its", "The model's", 1)).into_iter().collect();
    }
    let standing = summary
        .against_baseline()
        .or_else(|| summary.among_models())
        .or_else(|| summary.against_training())
        .or_else(|| summary.against_the_mean());
    let weakest = summary
        .weakest_slice()
        .or_else(|| summary.weakest_segment())
        .or_else(|| summary.weakest_predictions());
    [Some(summary.distance()), summary.coverage(), standing, weakest]
        .into_iter()
        .flatten()
        .map(|text| excerpt(&text, LONGEST_SENTENCE))
        .collect()
}

impl Summary<'_> {
    fn amount(&self, value: f64) -> String {
        let number = significant(value.abs(), 3);
        let sign = if value < 0.0 { "-" } else { "" };
        match self.report.options.unit.as_deref().map(str::trim) {
            None | Some("") => format!("{sign}{number}"),
            Some(unit @ ("$" | "€" | "£" | "¥" | "₹")) => format!("{sign}{unit}{number}"),
            Some("%") => format!("{sign}{number}%"),
            Some(unit) => format!("{sign}{number} {}", Names::short(unit)),
        }
    }

    fn name(&self, result: &SetResult) -> String {
        self.names.model(&result.actual, &result.predicted)
    }

    fn distance(&self) -> String {
        let result = self.result;
        let rows = counted(
            result.rows,
            &if result.set == POOLED { "row".into() } else { format!("{} row", Names::short(&result.set)) },
        );
        let model = if self.names.several_models { self.name(result) } else { "the model".into() };
        let mut text =
            format!("On {rows}, {model} is off by {} on average", self.amount(result.estimates.mae));
        if let Some(residuals) =
            result.residuals.as_ref().filter(|_| result.rows >= 30 && self.report.settings.weight.is_none())
        {
            // The narrowest interval about zero that holds nine tenths is found by halving.
            let holds = |size: f64| {
                residuals.distribution.share_below(size) - residuals.distribution.share_below(-size) >= 0.9
            };
            let (mut small, mut large) = (0.0, 11.0 * result.estimates.mae);
            for _ in 0..40 {
                let middle = f64::midpoint(small, large);
                if holds(middle) { large = middle } else { small = middle }
            }
            if large > 1e-9 * result.estimates.mae {
                text += &format!(", and nine predictions in ten are within about {}", self.amount(large));
            }
        }
        text + "."
    }

    fn coverage(&self) -> Option<String> {
        let widest = self.result.quantiles.as_ref()?.intervals.last()?;
        Some(format!(
            "Its {}% interval is {} wide on average, and holds {} of the actual values.",
            level_percent(widest.level),
            self.amount(widest.width),
            percent(widest.coverage, 3)
        ))
    }

    fn against_baseline(&self) -> Option<String> {
        let name = Names::short(self.report.options.baseline.as_ref()?.name());
        let comparisons: Vec<_> = self.report.comparisons_of(self.result).collect();
        let comparison = comparisons.iter().find(|comparison| comparison.metric == "mae")?;
        let standing = match comparison.outcome {
            Standing::Better => "That is clearly better than",
            Standing::Worse => "That is clearly worse than",
            Standing::Equivalent => "That is as good as",
            Standing::Inconclusive => "These rows can't tell it apart from",
        };
        Some(format!("{standing} {name}, which is off by {}.", self.amount(comparison.baseline_value?)))
    }

    fn among_models(&self) -> Option<String> {
        let ranking =
            self.report.held_out_rankings().find(|ranking| ranking.models[0].result == self.result.id)?;
        let rivals = ranking.models[1..].iter().filter(|model| model.against_best != AgainstBest::Worse);
        let rivals = listed(rivals.map(|model| self.name(self.report.result(model.result))), 3);
        let field = format!(
            "of {} by {}",
            counted(ranking.models.len() as u64, "model"),
            self.report.options.rank.metric().label
        );
        let second = self.report.result(ranking.models.get(1)?.result);
        Some(if rivals.is_empty() {
            format!(
                "It is clearly the best {field}; the next, {}, is off by {}.",
                self.name(second),
                self.amount(second.estimates.mae)
            )
        } else {
            format!("It comes first {field}, but is not clearly ahead of {rivals}.")
        })
    }

    fn against_training(&self) -> Option<String> {
        let trained = self.amount(self.report.training_result(self.result)?.estimates.mae);
        Some(match self.report.verdict_on(self.result)?.kind {
            VerdictKind::Overfitting | VerdictKind::MildOverfitting | VerdictKind::Degraded => {
                format!(
                    "On the rows that it learned from it is off by only {trained}, so it does worse on new ones."
                )
            }
            VerdictKind::NoGap => format!(
                "It does about as well on the rows that it learned from, where it is off by {trained}."
            ),
            _ => return None,
        })
    }

    fn against_the_mean(&self) -> Option<String> {
        let ratio = Some(self.result.estimates.unexplained.sqrt()).filter(|ratio| ratio.is_finite())?;
        Some(match ratio {
            0.0 => return None,
            ..0.98 => format!(
                "Its errors are {} the size of those of always guessing the average.",
                percent(ratio, 2)
            ),
            ..1.02 => "Always guessing the average would do about as well.".into(),
            _ => "Always guessing the average would do better.".into(),
        })
    }

    fn weakest_slice(&self) -> Option<String> {
        let slice = self.report.weaknesses(self.result)?.slices.first()?;
        let features = &self.report.explanation.as_ref()?.features;
        let (place, metrics) = (in_words(self.report.own_conditions(slice), features), slice.metrics);
        let (rows, error) =
            (percent(slice.rows as f64 / self.result.rows as f64, 2), self.amount(metrics.mae));
        Some(match slice.kind {
            SliceKind::Error => {
                format!("It is weakest where {place} ({rows} of the rows), and is off by {error} there.")
            }
            SliceKind::Regression => format!(
                "It falls behind its baseline where {place} ({rows} of the rows), and is off by {error} there."
            ),
            SliceKind::Bias => {
                let side = if metrics.mean_residual > 0.0 { "low" } else { "high" };
                format!(
                    "It is weakest where {place} ({rows} of the rows), and runs {} too {side} there.",
                    self.amount(metrics.mean_residual.abs())
                )
            }
        })
    }

    fn notable(&self, mae: f64) -> Option<String> {
        (mae >= NOTABLE_RATIO * self.result.estimates.mae && mae > 0.0).then(|| self.amount(mae))
    }

    fn weakest_segment(&self) -> Option<String> {
        let least = self.report.options.min_rows;
        let (ranked, _) = self.result.ranked_segments(least, self.result.measurement("mae")?);
        let worst = ranked.first().filter(|worst| worst.moments().rows() >= least)?;
        let parts = self
            .report
            .settings
            .by
            .iter()
            .zip(worst.key())
            .map(|(column, value)| format!("{} is {}", Names::short(column), Names::short(shown(value))));
        Some(format!(
            "It is weakest where {}, and is off by {} there.",
            listed(parts, 4),
            self.notable(worst.moments().mae().ok()?)?
        ))
    }

    fn weakest_predictions(&self) -> Option<String> {
        let bins = self.result.residuals.as_ref()?.bins.iter().filter(|bin| bin.rows >= 100);
        let worst = bins.max_by(|a, b| a.mae.total_cmp(&b.mae))?;
        Some(format!(
            "It is weakest on predictions near {}, and is off by {} there.",
            self.amount(worst.predicted),
            self.notable(worst.mae)?
        ))
    }
}

/// `hour is at least 15 and under 21`.
fn in_words(conditions: &[String], features: &[String]) -> String {
    const OPERATORS: [(&str, &str); 4] =
        [(">=", "at least "), ("<", "under "), ("=(null)", "missing"), ("=", "")];
    let (mut phrases, mut last_feature) = (Vec::new(), None);
    for condition in conditions {
        let named = features.iter().filter(|name| condition.starts_with(*name));
        let Some(feature) = named.max_by_key(|name| name.len()) else { return conditions.join(" and ") };
        let test = &condition[feature.len()..];
        let said = OPERATORS
            .iter()
            .find_map(|(operator, words)| Some(format!("{words}{}", test.strip_prefix(operator)?)));
        let said = said.unwrap_or(test.into());
        // A comma within quotes is part of a value.
        let said = if said.contains('"') { said } else { said.replace(',', " or ") };
        phrases.push(if last_feature.replace(feature) == Some(feature) {
            said
        } else {
            format!("{feature} is {said}")
        });
    }
    phrases.join(" and ")
}
