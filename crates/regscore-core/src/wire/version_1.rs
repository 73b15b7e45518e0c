//! The payload of version 1: one record, with no tags.

use serde::Deserialize;

use super::{Saved, parse};
use crate::accumulators::{
    Differences, Grid, HigherMoments, MeanLoss, MedianError, NullDeviance, PredictionBins, ResidualHistogram,
    Worst, WorstRow,
};
use crate::losses::Loss;
use crate::{InputRecord, Model, ModelState, Moments, SetState, Settings, State, Summary, Unmatched};
use crate::{ModelSums, SegmentKey, SegmentSums, Segments};

type RecordOf<T> = <T as Saved>::Record;

#[derive(Deserialize)]
struct StateRecord {
    settings: SettingsRecord,
    sets: Vec<SetRecord>,
    inputs: Vec<(String, Option<u128>)>,
    train_value: Option<String>,
    features: Vec<u64>,
    unmatched: Option<(u64, u64)>,
}

#[derive(Deserialize)]
struct SettingsRecord {
    models: Vec<(String, String)>,
    weight: Option<String>,
    metrics: Vec<String>,
    residuals: bool,
    density: bool,
    worst: usize,
    show: Vec<String>,
    by: Vec<String>,
}

#[derive(Deserialize)]
struct SetRecord {
    name: String,
    models: Vec<ModelRecord>,
    /// The baseline, the challenger, and their differences in absolute and in squared error.
    pairs: Vec<(usize, usize, [RecordOf<Differences>; 2])>,
    segments: Vec<(SegmentKey, RecordOf<Vec<Moments>>)>,
}

#[derive(Deserialize)]
struct ModelRecord {
    skipped: u64,
    moments: RecordOf<Moments>,
    higher: RecordOf<HigherMoments>,
    losses: RecordOf<Vec<MeanLoss>>,
    null_deviances: RecordOf<Vec<NullDeviance>>,
    median: RecordOf<Option<MedianError>>,
    bins: RecordOf<Option<PredictionBins>>,
    histogram: RecordOf<Option<ResidualHistogram>>,
    grid: RecordOf<Option<Grid>>,
    /// The limit, the rows, and a bar that follows from those.
    worst: (usize, RecordOf<Vec<WorstRow>>, Option<f64>),
}

pub(super) fn read(payload: &[u8], respell: impl Fn(&str) -> Option<String>) -> Option<State> {
    let StateRecord { settings, sets, inputs, train_value, features, unmatched } = parse(payload)?;
    let SettingsRecord { models, weight, metrics, residuals, density, worst, show, by } = settings;
    let mut state = State::new(Settings {
        models: models.into_iter().map(|(actual, predicted)| Model { actual, predicted }).collect(),
        metrics: metrics.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?,
        weight,
        residuals,
        density,
        worst,
        show,
        by,
        ..Settings::default()
    });
    // A set from a column is named by a key, in lower case.
    let set_name = |name: String| respell(&name).map_or(name, |name| name.to_lowercase());
    let key = |key: &SegmentKey| {
        key.iter().map(|value| value.as_ref().map(|text| respell(text).unwrap_or(text.clone()))).collect()
    };
    for record in sets {
        let mut set = restore_set(record, &state.settings)?;
        set.name = set_name(set.name);
        set.segments = set.segments.rekeyed(key).into();
        for row in set.models.iter_mut().flat_map(|model| model.worst.contenders()) {
            row.columns = key(&row.columns);
        }
        if !set.is_consistent(&state.settings) {
            return None;
        }
        state.add_set(set);
    }
    for (name, fingerprint) in inputs {
        state.inputs.push(InputRecord { fingerprint, ..InputRecord::new(name) });
    }
    (state.train_value, state.features) = (train_value.map(set_name), features);
    if let Some((predictions, labels)) = unmatched {
        state.unmatched =
            Some(Unmatched { predictions: u64::restore(predictions)?, labels: u64::restore(labels)? });
    }
    Some(state)
}

fn restore_set(record: SetRecord, settings: &Settings) -> Option<SetState> {
    // Before anything is made for each of them.
    if record.models.len() != settings.models.len() {
        return None;
    }
    let mut set = SetState::new(&record.name, settings);
    set.models =
        record.models.into_iter().map(|model| restore_model(model, settings)).collect::<Option<_>>()?;
    // Each model was paired with the first alone.
    set.pairs.iter_mut().for_each(|paired| paired.products.clear());
    for (baseline, challenger, differences) in record.pairs {
        for (loss, differences) in [Loss::Absolute, Loss::Squared].into_iter().zip(differences) {
            let paired =
                set.pairs.iter_mut().find(|paired| paired.loss == loss && paired.models[0] == baseline)?;
            let place = paired.models[1..].iter().position(|&model| model == challenger)?;
            paired.differences[place] = Differences::restore(differences)?;
        }
    }
    // These segments have the default metrics alone.
    let mut sums = vec![ModelSums::default(); if settings.by.is_empty() { 0 } else { settings.models.len() }];
    let mut keys = Vec::new();
    for (key, moments) in record.segments {
        if moments.len() != sums.len() {
            return None;
        }
        keys.push(key);
        for (sums, moments) in sums.iter_mut().zip(moments) {
            sums.moments.push(Moments::restore(moments)?);
        }
    }
    Some(SetState { segments: Segments::from_parts(keys, SegmentSums(sums)).into(), ..set })
}

fn restore_model(record: ModelRecord, settings: &Settings) -> Option<ModelState> {
    Some(ModelState {
        skipped: u64::restore(record.skipped)?,
        summary: Summary { moments: Saved::restore(record.moments)?, higher: Saved::restore(record.higher)? },
        losses: Saved::restore(record.losses)?,
        null_deviances: Saved::restore(record.null_deviances)?,
        median: Saved::restore(record.median)?,
        bins: Saved::restore(record.bins)?,
        histogram: Saved::restore(record.histogram)?,
        grid: Saved::restore(record.grid)?,
        worst: Worst::of_rows(record.worst.0, Saved::restore(record.worst.1)?),
        ..ModelState::new(settings, 0)
    })
}
