//! Which candidates hold on their exact figures, and say something new.

use std::collections::HashMap;

use regscore_core::Report;
use regscore_core::diagnostics::thresholds::EXPECTED_SHARE;
use regscore_core::report::{Slice, SliceKind, Weaknesses};

use super::{Case, Search};
use crate::search::{Candidate, Evidence, Gathered, Harvest, Place, Totals, Trial, TrialPlan, describe};

const MOST_SLICES: usize = 10;
const MOST_PROFILES: usize = 4;

pub(super) struct Trials {
    /// The conditions of every candidate, each once.
    pub slices: Vec<Vec<String>>,
    pub plans: HashMap<Place, TrialPlan>,
    /// Empty where the input can't be read again.
    pub harvest: Harvest,
}

impl Trials {
    pub fn plan(cases: &[Case<'_>]) -> Self {
        let plan = |case: &Case<'_>| TrialPlan {
            slices: Vec::new(),
            rows: case.result.rows,
            expected: case.expected.clone(),
            is_paired: false,
        };
        let mut plans: HashMap<_, _> =
            cases.iter().map(|case| (case.result.place.clone(), plan(case))).collect();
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
        Self { slices, plans, harvest: Harvest::new() }
    }

    /// A result's trial, and the candidate's place in it.
    fn of(&self, place: &Place, candidate: &Candidate) -> Option<(&Trial, usize)> {
        let Gathered::Trial(trial) = self.harvest.get(place)? else { return None };
        Some((
            trial,
            self.plans[place].slices.iter().position(|&slice| self.slices[slice] == candidate.conditions)?,
        ))
    }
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
        shared_rows > 0.5 * other.rows() || borrowed >= 0.5 * per_weight(own)
    }
}

impl Search<'_> {
    pub(super) fn conclude(&self, report: &Report, case: &Case<'_>, trials: &Trials) -> Weaknesses {
        let mut all = case.field.all;
        all.counts =
            [case.result.rows as f64, all.weight.powi(2) / case.result.estimates.effective_rows, 0.0, 0.0];
        let mut proven: Vec<_> = case
            .candidates
            .iter()
            .filter_map(|candidate| self.prove(report, case, (candidate, &all), trials))
            .collect();
        let importance = |slice: &Proven<'_>| slice.totals.importance(&all, slice.candidate.is_regression);
        proven.sort_by(|a, b| importance(b).total_cmp(&importance(a)));
        let mut kept: Vec<Proven<'_>> = Vec::new();
        for slice in proven {
            let repeats = |better: &Proven<'_>| match (
                slice.tried_as.zip(better.tried_as),
                trials.of(&case.result.place, slice.candidate),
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

    fn prove<'c>(
        &self,
        report: &Report,
        case: &Case<'_>,
        (candidate, all): (&'c Candidate, &Totals),
        trials: &Trials,
    ) -> Option<Proven<'c>> {
        let tallies = |place: &Place| {
            trials
                .of(place, candidate)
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
        // A quantile is meant to miss on one side.
        let kind =
            if kind == SliceKind::Bias && case.result.own_level.is_some() { SliceKind::Error } else { kind };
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
        let tried_as = trials.of(&case.result.place, candidate).map(|(_, slice)| slice);
        is_clear.then_some(Proven { candidate, kind, totals, is_expected, tried_as })
    }
}
