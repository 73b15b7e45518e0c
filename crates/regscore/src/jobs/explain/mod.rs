//! Runs the rounds of the search for weak slices, and keeps the slices that hold.

use std::collections::HashMap;

use regscore_core::diagnostics::thresholds::EXPECTED_SHARE;
use regscore_core::report::{Explanation, SetResult, Slice, SliceKind, Weaknesses};
use regscore_core::sets::POOLED;
use regscore_core::wording::listed;
use regscore_core::{Report, SetKey};
use regscore_io::Result;

use crate::exec::Observer;
use crate::plan::SearchPlan;
use crate::request::{ScoreOptions, Split};
use crate::scan::Scan;
use crate::search::{
    Axis, Bins, Candidate, Evidence, Feature, FeatureKind, Field, Gathered, Harvest, Histogram, Place, Round,
    Totals, Trial, TrialPlan, describe, reap,
};

const MOST_SLICES: usize = 10;
const MOST_PROFILES: usize = 4;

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

/// A candidate that held.
struct Proven<'a> {
    candidate: &'a Candidate,
    kind: SliceKind,
    totals: Totals,
    is_expected: bool,
    /// Its place in the result's trial.
    tried_as: Option<usize>,
}

impl Proven<'_> {
    fn mostly_repeats(&self, better: &Self, shared_rows: f64, all: &Totals) -> bool {
        let (own, other) = (&self.totals, &better.totals);
        // One that is no surprise does not hide a smaller one within it that is.
        if better.is_expected && !self.is_expected {
            return shared_rows > 0.5 * other.rows();
        }
        // What these rows would stand out by if only the better slice were weak.
        let per_weight = |part: &Totals| part.importance(all, self.candidate.is_regression) / part.weight;
        let inside = shared_rows / own.rows();
        let borrowed = inside * per_weight(other) + (1.0 - inside) * per_weight(&(*all - *other));
        shared_rows > 0.5 * own.rows().min(other.rows()) || borrowed >= EXPECTED_SHARE * per_weight(own)
    }
}

pub(super) struct Search<'a> {
    options: ScoreOptions,
    observer: &'a dyn Observer,
    features: Vec<Feature>,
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
}

impl Search<'_> {
    pub fn explain(&self, report: &Report) -> Result<Explanation> {
        let prediction = Feature { name: String::new(), kind: FeatureKind::Number };
        let mut cases: Vec<_> =
            report.results.iter().filter_map(|result| self.open_case(report, result, &prediction)).collect();
        if !self.is_only_round {
            self.add_pairs(&mut cases)?;
        }
        for case in &mut cases {
            case.candidates = case.field.shortlist(std::mem::take(&mut case.candidates));
        }
        let (slices, plans) = plan_trials(&cases);
        let trials = if self.is_only_round || slices.is_empty() {
            Harvest::new()
        } else {
            self.scan(Round::Trial(slices.clone(), plans.clone()))?
        };
        let tried = |place: &Place, candidate: &Candidate| {
            let Gathered::Trial(trial) = trials.get(place)? else { return None };
            Some((
                trial,
                plans[place].slices.iter().position(|&slice| slices[slice] == candidate.conditions)?,
            ))
        };
        let of_result = |result: &SetResult| {
            let case = cases.iter().find(|case| case.result.id == result.id);
            let is_training = report.training_set.as_ref() == Some(&result.set);
            (!is_training)
                .then(|| case.map_or(Weaknesses::default(), |case| self.conclude(report, case, &tried)))
        };
        Ok(Explanation {
            results: report.results.iter().map(of_result).collect(),
            features: self.features.iter().map(|feature| feature.name.clone()).collect(),
            limits: self.limits(report),
        })
    }

    fn histograms(&self, place: &Place) -> Option<&[Histogram]> {
        if let Gathered::Survey(histograms) = self.survey.get(place)? { Some(histograms) } else { None }
    }

    fn is_usable(&self, histogram: &Histogram) -> bool {
        !histogram.is_spoiled && !(histogram.is_partial && self.is_only_round)
    }

    fn open_case<'a>(
        &'a self,
        report: &'a Report,
        result: &'a SetResult,
        prediction: &Feature,
    ) -> Option<Case<'a>> {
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
        // A model and its baseline must share their bins, so the models of a set take those of the last one's.
        let mut grids: HashMap<Place, Vec<(usize, Bins)>> =
            cases.iter().map(|case| (case.result.place.clone(), case.field.grids())).collect();
        let mut is_paired = Vec::new();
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
            is_paired.push(only);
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
        for (case, baseline) in cases.iter_mut().zip(is_paired) {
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

    /// `tried` gives the trial of a result that has the candidate, and its place there.
    fn conclude<'a>(
        &self,
        report: &Report,
        case: &Case<'_>,
        tried: &dyn Fn(&Place, &Candidate) -> Option<(&'a Trial, usize)>,
    ) -> Weaknesses {
        let mut all = case.field.all;
        all.counts =
            [case.result.rows as f64, all.weight.powi(2) / case.result.estimates.effective_rows, 0.0, 0.0];
        let mut proven: Vec<_> = case
            .candidates
            .iter()
            .filter_map(|candidate| self.prove(report, case, (candidate, &all), tried))
            .collect();
        let importance = |slice: &Proven<'_>| slice.totals.importance(&all, slice.candidate.is_regression);
        proven.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        let mut kept: Vec<Proven<'_>> = Vec::new();
        for slice in proven {
            let repeats = |better: &Proven<'_>| match (
                slice.tried_as.zip(better.tried_as),
                tried(&case.result.place, slice.candidate),
            ) {
                _ if slice.candidate.is_regression != better.candidate.is_regression => false,
                (Some((own, other)), Some((trial, _))) if own != other => slice.mostly_repeats(
                    better,
                    trial.shared_rows[own.max(other)][own.min(other)] as f64,
                    &all,
                ),
                _ => slice.candidate.features == better.candidate.features,
            };
            if !kept.iter().any(repeats) {
                kept.push(slice);
            }
        }
        kept.sort_by_key(|slice| slice.is_expected);
        kept.truncate(MOST_SLICES);

        let mut features = Vec::new();
        for feature in kept.iter().flat_map(|slice| &slice.candidate.features) {
            if !features.contains(feature) && features.len() < MOST_PROFILES {
                features.push(*feature);
            }
        }
        let axis = |feature: &usize| case.field.axes.iter().find(|axis| axis.0 == *feature);
        let slice = |Proven { candidate, kind, totals, is_expected, .. }: &Proven<'_>| Slice {
            kind: *kind,
            conditions: [&self.options.conditions[..], &candidate.conditions].concat(),
            rows: totals.rows() as u64,
            metrics: totals.metrics(),
            error_share: totals.squared / all.squared,
            expected_from_size: *is_expected,
            message: describe(
                *kind,
                &candidate.conditions,
                [totals, &all],
                *is_expected,
                case.baseline.map_or("", |baseline| &baseline.predicted),
            ),
        };
        Weaknesses {
            slices: kept.iter().map(slice).collect(),
            profiles: features.iter().filter_map(axis).map(|(_, axis)| axis.profile(&all)).collect(),
        }
    }

    fn prove<'a, 'c>(
        &self,
        report: &Report,
        case: &Case<'_>,
        (candidate, all): (&'c Candidate, &Totals),
        tried: &dyn Fn(&Place, &Candidate) -> Option<(&'a Trial, usize)>,
    ) -> Option<Proven<'c>> {
        let tallies = |place: &Place| {
            tried(place, candidate)
                .map(|(trial, slice)| [&trial.tallies[slice], &trial.tallies[trial.tallies.len() - 1]])
        };
        let own = tallies(&case.result.place);
        let before = if candidate.is_regression {
            case.baseline.and_then(|baseline| tallies(&baseline.place))
        } else {
            None
        };
        let totals = own.map_or(candidate.totals, |own| own[0].totals(before.map(|before| before[0])));
        let kind = totals
            .weakness(all, candidate.is_regression)
            .filter(|_| totals.rows() >= report.options.min_rows as f64)?;
        let groups = report.settings.groups.iter().enumerate();
        let groups: Vec<_> = groups
            .filter(|(_, group)| case.result.uncertainty.groups.contains(&group.column))
            .map(|(place, _)| place)
            .collect();
        // Each result is searched for each kind, among single features and among pairs.
        let searches = report.held_out().flatten().count() * 2 * (3 + usize::from(case.baseline.is_some()));
        let evidence = Evidence {
            kind,
            result: case.result,
            groups: &groups,
            ln_choices: candidate.ln_choices + (searches as f64).ln(),
        };
        let is_clear =
            own.map_or_else(|| evidence.is_clear_from(&totals, all), |own| evidence.is_clear(own, before));
        let usual_excess = totals.counts[2] - totals.weight * all.mse();
        let is_expected =
            kind == SliceKind::Error && own.is_some() && usual_excess >= EXPECTED_SHARE * totals.excess(all);
        let tried_as = tried(&case.result.place, candidate).map(|(_, slice)| slice);
        is_clear.then_some(Proven { candidate, kind, totals, is_expected, tried_as })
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
            limits.push("The input can be read only once, so the search took each feature by itself. From a file it finds pairs too.".into());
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

/// The conditions of every candidate, each once, and what each result is to be tried on.
fn plan_trials(cases: &[Case<'_>]) -> (Vec<Vec<String>>, HashMap<Place, TrialPlan>) {
    let plan = |case: &Case<'_>| TrialPlan {
        slices: Vec::new(),
        rows: case.result.rows,
        expected: case.expected.clone(),
        is_paired: false,
    };
    let mut plans: HashMap<_, _> = cases.iter().map(|case| (case.result.place.clone(), plan(case))).collect();
    let (mut slices, mut numbers) = (Vec::new(), HashMap::new());
    for (case, candidate) in
        cases.iter().flat_map(|case| case.candidates.iter().map(move |candidate| (case, candidate)))
    {
        let slice = *numbers.entry(&candidate.conditions).or_insert_with(|| {
            slices.push(candidate.conditions.clone());
            slices.len() - 1
        });
        for result in [case.result].into_iter().chain(case.baseline.filter(|_| candidate.is_regression)) {
            let plan = plans.get_mut(&result.place).expect("a baseline is of the same set");
            plan.is_paired |= candidate.is_regression;
            if !plan.slices.contains(&slice) {
                plan.slices.push(slice);
            }
        }
    }
    plans.retain(|_, plan| !plan.slices.is_empty());
    (slices, plans)
}

/// A later scan of the same input can be stopped, and has nothing new to tell.
struct Again<'a>(&'a dyn Observer);

impl Observer for Again<'_> {
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
