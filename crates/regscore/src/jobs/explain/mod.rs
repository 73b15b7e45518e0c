//! Runs the rounds of the search for weak slices.

mod proof;

use std::collections::HashMap;

use regscore_core::report::{Explanation, SetResult, Weaknesses};
use regscore_core::sets::POOLED;
use regscore_core::wording::listed;
use regscore_core::{Report, SetKey};
use regscore_io::Result;

use proof::Trials;

use crate::exec::Observer;
use crate::plan::SearchPlan;
use crate::request::{ScoreOptions, Split};
use crate::scan::Scan;
use crate::search::{
    Axis, Bins, Candidate, Feature, FeatureKind, Field, Gathered, Harvest, Histogram, Place, Round, Totals,
    reap,
};

/// One result under search.
struct Case<'a> {
    result: &'a SetResult,
    /// If it is in these same rows or beside them.
    baseline: Option<&'a SetResult>,
    field: Field<'a>,
    /// Cuts in the predictions, and the MSE between each two.
    expected: (Vec<f64>, Vec<f64>),
    candidates: Vec<Candidate>,
}

pub(super) struct Search<'a> {
    options: ScoreOptions,
    observer: &'a dyn Observer,
    features: Vec<Feature>,
    left_out: Vec<String>,
    is_only_round: bool,
    survey: Harvest,
}

impl<'a> Search<'a> {
    pub fn new(options: &ScoreOptions, observer: &'a dyn Observer, plan: &SearchPlan) -> Self {
        let features = plan.features.iter().map(|(feature, _)| feature.clone()).collect();
        Self {
            options: options.clone(),
            observer,
            features,
            left_out: plan.left_out.clone(),
            is_only_round: plan.is_only_round,
            survey: Harvest::new(),
        }
    }

    /// With `was_pooled`, the sets that it was gathered by have turned out to be none.
    pub fn take_survey(&mut self, survey: Harvest, was_pooled: bool) {
        if !was_pooled {
            self.survey = survey;
            return;
        }
        self.options.split = Split::Never;
        for ((set, model), gathered) in survey {
            reap(&mut self.survey, (SetKey { name: POOLED.into(), ..set }, model), gathered);
        }
    }

    pub fn explain(&self, report: &Report) -> Result<Explanation> {
        let prediction = Feature { name: String::new(), kind: FeatureKind::Number };
        let mut cases: Vec<_> =
            report.results.iter().filter_map(|result| self.open_case(report, result, &prediction)).collect();
        let leaks = self.drop_leaks(&mut cases);
        if !self.is_only_round {
            self.add_pairs(&mut cases)?;
        }
        for case in &mut cases {
            case.candidates = case.field.shortlist(std::mem::take(&mut case.candidates));
        }
        let mut trials = Trials::plan(&cases);
        if !self.is_only_round && !trials.slices.is_empty() {
            trials.harvest = self.scan(Round::Trial(trials.slices.clone(), trials.plans.clone()))?;
        }
        let of_result = |result: &SetResult| {
            let case = cases.iter().find(|case| case.result.id == result.id);
            let is_training = report.training_set.as_ref() == Some(&result.set);
            (!is_training)
                .then(|| case.map_or(Weaknesses::default(), |case| self.conclude(report, case, &trials)))
        };
        let names = |is_wanted: &dyn Fn(usize) -> bool| -> Vec<String> {
            (0..self.features.len())
                .filter(|&index| is_wanted(index))
                .map(|index| self.features[index].name.clone())
                .collect()
        };
        Ok(Explanation {
            results: report.results.iter().map(of_result).collect(),
            features: names(&|index| {
                cases.iter().flat_map(|case| &case.field.axes).any(|axis| axis.0 == index)
            }),
            left_out: [self.left_out.clone(), names(&|index| leaks.contains(&index))].concat(),
            limits: self.limits(report),
        })
    }

    /// With labels, the opening rows have no residuals to hold a column against, so the sums must tell.
    fn drop_leaks(&self, cases: &mut [Case<'_>]) -> Vec<usize> {
        let is_unasked = matches!(&self.options.search, Some(Round::Survey(named)) if named.is_empty());
        let mut leaks = Vec::new();
        for Case { field, result, .. } in
            cases.iter().filter(|_| is_unasked && !self.options.labels.is_empty())
        {
            leaks.extend(
                field
                    .axes
                    .iter()
                    .filter(|(_, axis)| result.rows >= 500 && axis.gives_errors_away(&field.all))
                    .map(|axis| axis.0),
            );
        }
        for case in cases {
            case.field.axes.retain(|axis| !leaks.contains(&axis.0));
            case.candidates.retain(|candidate| !leaks.contains(&candidate.features[0]));
        }
        leaks
    }

    fn histograms(&self, place: &Place) -> Option<&[Histogram]> {
        if let Gathered::Survey(histograms) = self.survey.get(place)? { Some(histograms) } else { None }
    }

    fn is_usable(&self, histogram: &Histogram) -> bool {
        !(histogram.is_spoiled || (histogram.is_partial && self.is_only_round))
    }

    fn open_case<'c>(
        &'c self,
        report: &'c Report,
        result: &'c SetResult,
        prediction: &Feature,
    ) -> Option<Case<'c>> {
        let own =
            self.histograms(&result.place).filter(|_| report.training_set.as_ref() != Some(&result.set))?;
        let baseline =
            report.baseline_of(result).filter(|_| report.earlier.is_none()).map(|(_, baseline)| baseline);
        let before = baseline.and_then(|baseline| self.histograms(&baseline.place));
        let by_prediction = Axis::new(prediction, own.last()?, None);
        let mut all: Totals = by_prediction.totals.iter().copied().sum();
        if let Some(baseline) = baseline {
            all.beyond_baseline = all.squared - all.weight * baseline.estimates.mse;
        }
        let (Bins::Ranges(cuts), usual) = by_prediction.coarse(|_| 0.0) else { return None };
        let usable = self.features.iter().enumerate().filter(|(index, _)| self.is_usable(&own[*index]));
        let field = Field {
            axes: usable
                .map(|(index, feature)| {
                    (index, Axis::new(feature, &own[index], before.map(|before| &before[index])))
                })
                .collect(),
            all,
            has_baseline: before.is_some(),
            least_weight: all.weight / result.rows as f64 * (report.options.min_rows.max(2) as f64 - 0.5),
        };
        let expected =
            (cuts, usual.iter().map(|bin| if bin.weight > 0.0 { bin.mse() } else { all.mse() }).collect());
        Some(Case {
            result,
            baseline: before.and(baseline),
            candidates: field.singles(!self.is_only_round),
            field,
            expected,
        })
    }

    fn scan(&self, round: Round) -> Result<Harvest> {
        Ok(Scan::plan(&self.options.for_round(round), &())?.run(&Again(self.observer))?.harvest)
    }

    fn add_pairs(&self, cases: &mut [Case<'_>]) -> Result<()> {
        // A model and its baseline must share their bins, so a baseline with one challenger takes that one's.
        let mut grids: HashMap<Place, Vec<(usize, Bins)>> =
            cases.iter().map(|case| (case.result.place.clone(), case.field.grids())).collect();
        let mut paired_baselines = Vec::new();
        for case in cases.iter() {
            let challengers = |baseline: &&SetResult| {
                cases
                    .iter()
                    .filter(|other| other.baseline.is_some_and(|known| known.id == baseline.id))
                    .count()
            };
            let only = case.baseline.filter(|baseline| challengers(baseline) == 1);
            if let Some(baseline) = only {
                grids.insert(baseline.place.clone(), grids[&case.result.place].clone());
            }
            paired_baselines.push(only);
        }
        grids.retain(|_, grids| grids.len() > 1);
        // Only these are read, each under its place among them.
        let mut read: Vec<_> = grids.values().flatten().map(|(feature, _)| *feature).collect();
        read.sort_unstable();
        read.dedup();
        if read.is_empty() {
            return Ok(());
        }
        let renumbered = |grids: &Vec<(usize, Bins)>| {
            grids
                .iter()
                .map(|(feature, bins)| (read.partition_point(|other| other < feature), bins.clone()))
                .collect()
        };
        let harvest = self.scan(Round::Pairs(
            read.iter().map(|&feature| self.features[feature].clone()).collect(),
            grids.iter().map(|(place, grids)| (place.clone(), renumbered(grids))).collect(),
        ))?;
        let tables = |place: &Place| {
            if let Gathered::Pairs(tables) = harvest.get(place)? { Some(&tables[..]) } else { None }
        };
        for (case, baseline) in cases.iter_mut().zip(paired_baselines) {
            if let Some((grids, own)) = grids.get(&case.result.place).zip(tables(&case.result.place)) {
                case.candidates.extend(case.field.pairs(
                    grids,
                    own,
                    baseline.and_then(|baseline| tables(&baseline.place)),
                ));
            }
        }
        Ok(())
    }

    fn limits(&self, report: &Report) -> Vec<String> {
        let histograms = || report.results.iter().filter_map(|result| self.histograms(&result.place));
        let those = |is_so: &dyn Fn(&Histogram) -> bool| {
            let features = self
                .features
                .iter()
                .enumerate()
                .filter(|(index, _)| histograms().any(|all| is_so(&all[*index])));
            Some(listed(features.map(|(_, feature)| &feature.name), 6)).filter(|names| !names.is_empty())
        };
        let mut limits = Vec::new();
        if self.features.is_empty() {
            limits.push("There is no feature to search: every column is scored, follows from one that is, or is an id.".into());
        } else if report.sets().count() == 1 && report.training_set.is_some() {
            limits.push("Training rows are not searched for weak slices.".into());
        } else if self.is_only_round {
            limits.push("The input can be read only once, so the search took each feature by itself. From a file it also finds pairs, and tells which errors go with large predictions.".into());
        }
        limits
            .extend(those(&|histogram| histogram.is_spoiled).map(|names| {
                format!("Not searched, since some cells are not like the first ones: {names}.")
            }));
        let has_too_many = |histogram: &Histogram| histogram.is_partial && self.is_only_round;
        limits.extend(
            those(&has_too_many)
                .map(|names| format!("Not searched, since one pass can't hold so many values: {names}.")),
        );
        if report.earlier.is_some() {
            limits.push(
                "A state has no rows, so the search can't tell where the model is worse than that baseline."
                    .into(),
            );
        }
        limits
    }
}

/// A later scan of the same input can be stopped, and has nothing new to tell.
struct Again<'a>(&'a dyn Observer);

impl Observer for Again<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
