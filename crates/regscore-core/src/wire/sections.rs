//! The payload since version 2: tagged sections. Whatever a later release adds to a state is one
//! more entry of [`SECTIONS`], which states that lack it simply don't have.

use super::models::*;
use super::parts::{bytes, into_models, of_models, one_each};
use super::quantiles::*;
use super::{Saved, Unreadable, parse};
use crate::Moments;
use crate::accumulators::{Actuals, Worst};
use crate::{Filter, Filtered, InputRecord, Model, ModelValue, SetKey, SetState, Settings, State, Unmatched};
use crate::{ModelSums, SegmentKey, SegmentSums, Segments};

struct WireSection {
    tag: &'static str,
    /// `None` where the state has nothing for it.
    write: fn(&State) -> Option<Vec<u8>>,
    /// Adds to a state that has the sections before it. `None` if the bytes are not sound.
    read: fn(&mut State, &[u8]) -> Option<()>,
}

#[rustfmt::skip]
const SECTIONS: [WireSection; 18] = [
    WireSection { tag: "scores", write: write_scores, read: read_scores },

    
    WireSection { tag: "inputs", write: write_inputs, read: read_inputs },
    WireSection { tag: "choices", write: write_choices, read: read_choices },
    WireSection { tag: "unmatched", write: write_unmatched, read: read_unmatched },
    WireSection { tag: "filters", write: write_filters, read: read_filters },
    WireSection { tag: "metrics", write: write_metrics, read: read_metrics },
    WireSection { tag: "residuals", write: write_residuals, read: read_residuals },
    WireSection { tag: "density", write: write_density, read: read_density },
    WireSection { tag: "worst", write: write_worst, read: read_worst },
    WireSection { tag: "segments", write: write_segments, read: read_segments },
    WireSection { tag: "pairs", write: write_pairs, read: read_pairs },
    WireSection { tag: "stretches", write: write_stretches, read: read_stretches },
    WireSection { tag: "groups", write: write_groups, read: read_groups },
    WireSection { tag: "ids", write: write_ids, read: read_ids },
    WireSection { tag: "actuals", write: write_actuals, read: read_actuals },
    WireSection { tag: "model_values", write: write_model_values, read: read_model_values },
    WireSection { tag: "quantiles", write: write_quantiles, read: read_quantiles },
    WireSection { tag: "orders", write: write_orders, read: read_orders },
];

pub(super) fn write(state: &State, out: &mut Vec<u8>) {
    for section in &SECTIONS {
        if let Some(content) = (section.write)(state) {
            out.extend(bytes((section.tag, content.len())));
            out.extend(content);
        }
    }
}

pub(super) fn read(mut payload: &[u8]) -> Result<State, Unreadable> {
    let mut contents = [None; SECTIONS.len()];
    while !payload.is_empty() {
        let ((tag, content), rest): ((&str, &[u8]), _) =
            postcard::take_from_bytes(payload).map_err(|_| Unreadable::Damaged)?;
        let place = SECTIONS.iter().position(|section| section.tag == tag);
        let place = place.ok_or_else(|| Unreadable::NewerSection(tag.into()))?;
        if contents[place].replace(content).is_some() {
            return Err(Unreadable::Damaged);
        }
        payload = rest;
    }
    let mut state = State::new(Settings::default());
    for (section, content) in SECTIONS.iter().zip(contents) {
        if let Some(content) = content {
            (section.read)(&mut state, content).ok_or(Unreadable::Damaged)?;
        }
    }
    Ok(state)
}

fn write_scores(state: &State) -> Option<Vec<u8>> {
    let models: Vec<_> =
        state.settings.models.iter().map(|model| (&model.actual, &model.predicted)).collect();
    let sets: Vec<_> = state.sets.iter().map(|set| (&set.name, &set.model)).collect();
    let sums = of_models(state, |model| {
        (model.skipped, model.summary.moments.record(), model.summary.higher.record(), model.digests)
    });
    let Settings { model_column, weight, ranked_loss, .. } = &state.settings;
    Some(bytes((models, model_column, weight, ranked_loss.record(), sets, sums)))
}

fn read_scores(state: &mut State, content: &[u8]) -> Option<()> {
    let (models, model_column, weight, ranked_loss, sets, sums): (
        Vec<(String, String)>,
        _,
        _,
        _,
        Vec<_>,
        Vec<_>,
    ) = parse(content)?;
    // Before anything is made for each pair of them.
    if sets.len().checked_mul(models.len())? != sums.len() {
        return None;
    }
    state.settings.models =
        models.into_iter().map(|(actual, predicted)| Model { actual, predicted }).collect();
    (state.settings.model_column, state.settings.weight) = (model_column, weight);
    state.settings.ranked_loss = Saved::restore(ranked_loss)?;
    state.sets =
        sets.into_iter().map(|(name, model)| SetState::of(SetKey { name, model }, &state.settings)).collect();
    into_models(state, sums, |model, (skipped, moments, higher, digests)| {
        model.digests = digests;
        model.skipped = u64::restore(skipped)?;
        model.summary.moments = Saved::restore(moments)?;
        model.summary.higher = Saved::restore(higher)?;
        Some(())
    })
}

fn write_inputs(state: &State) -> Option<Vec<u8>> {
    Some(bytes(state.inputs.iter().map(|input| (&input.name, input.fingerprint)).collect::<Vec<_>>()))
}

fn read_inputs(state: &mut State, content: &[u8]) -> Option<()> {
    for (name, fingerprint) in parse::<Vec<(String, Option<u128>)>>(content)? {
        state.inputs.push(InputRecord { fingerprint, ..InputRecord::new(name) });
    }
    Some(())
}

fn write_choices(state: &State) -> Option<Vec<u8>> {
    (state.train_value.is_some() || !state.features.is_empty() || state.is_independent)
        .then(|| bytes((&state.train_value, &state.features, state.is_independent)))
}

fn read_choices(state: &mut State, content: &[u8]) -> Option<()> {
    (state.train_value, state.features, state.is_independent) = parse(content)?;
    Some(())
}

fn write_unmatched(state: &State) -> Option<Vec<u8>> {
    state.unmatched.map(|unmatched| bytes((unmatched.predictions, unmatched.labels)))
}

fn read_unmatched(state: &mut State, content: &[u8]) -> Option<()> {
    let (predictions, labels) = parse(content)?;
    state.unmatched =
        Some(Unmatched { predictions: u64::restore(predictions)?, labels: u64::restore(labels)? });
    Some(())
}

fn write_filters(state: &State) -> Option<Vec<u8>> {
    let filters: Vec<_> =
        state.settings.filters.iter().map(|filter| (&filter.column, &filter.test)).collect();
    (!filters.is_empty()).then(|| bytes((filters, state.filtered.rows, state.filtered.files)))
}

fn read_filters(state: &mut State, content: &[u8]) -> Option<()> {
    let (filters, rows, files): (Vec<(String, String)>, _, _) = parse(content)?;
    state.settings.filters = filters.into_iter().map(|(column, test)| Filter { column, test }).collect();
    state.filtered = Filtered { rows: u64::restore(rows)?, files: u64::restore(files)? };
    Some(())
}

fn write_metrics(state: &State) -> Option<Vec<u8>> {
    let names: Vec<_> = state.settings.metrics.iter().map(|optional| &*optional.metric.key).collect();
    let sums = || {
        of_models(state, |model| {
            (model.losses.record(), model.null_deviances.record(), model.median.record())
        })
    };
    (!names.is_empty() || state.settings.ranked_loss.is_some()).then(|| bytes((names, sums())))
}

fn read_metrics(state: &mut State, content: &[u8]) -> Option<()> {
    let (names, sums): (Vec<String>, _) = parse(content)?;
    state.settings.metrics = names.iter().map(|name| name.parse().ok()).collect::<Option<_>>()?;
    into_models(state, sums, |model, (losses, null_deviances, median)| {
        model.losses = Saved::restore(losses)?;
        model.null_deviances = Saved::restore(null_deviances)?;
        model.median = Saved::restore(median)?;
        Some(())
    })
}

fn write_residuals(state: &State) -> Option<Vec<u8>> {
    state
        .settings
        .residuals
        .then(|| bytes(of_models(state, |model| (model.bins.record(), model.histogram.record()))))
}

fn read_residuals(state: &mut State, content: &[u8]) -> Option<()> {
    state.settings.residuals = true;
    into_models(state, parse(content)?, |model, (bins, histogram)| {
        model.bins = Saved::restore(bins)?;
        model.histogram = Saved::restore(histogram)?;
        Some(())
    })
}

fn write_density(state: &State) -> Option<Vec<u8>> {
    state.settings.density.then(|| bytes(of_models(state, |model| model.grid.record())))
}

fn read_density(state: &mut State, content: &[u8]) -> Option<()> {
    state.settings.density = true;
    into_models(state, parse(content)?, |model, grid| {
        model.grid = Saved::restore(grid)?;
        Some(())
    })
}

fn write_worst(state: &State) -> Option<Vec<u8>> {
    let Settings { worst, show, .. } = &state.settings;
    (*worst > 0).then(|| bytes((worst, show, of_models(state, |model| model.worst.rows().record()))))
}

fn read_worst(state: &mut State, content: &[u8]) -> Option<()> {
    let (limit, show, rows) = parse(content)?;
    (state.settings.worst, state.settings.show) = (limit, show);
    into_models(state, rows, |model, rows| {
        model.worst = Worst::of_rows(limit, Saved::restore(rows)?);
        Some(())
    })
}

fn write_segments(state: &State) -> Option<Vec<u8>> {
    if state.settings.by.is_empty() {
        return None;
    }
    let of_model =
        |sums: &ModelSums| (sums.moments.record().1, sums.losses.record(), sums.null_deviances.record());
    let mut sets = Vec::new();
    for Segments { keys, sums, .. } in state.sets.iter().map(|set| &*set.segments) {
        sets.push((keys, sums.0.iter().map(of_model).collect::<Vec<_>>()));
    }
    Some(bytes((&state.settings.by, sets)))
}

fn read_segments(state: &mut State, content: &[u8]) -> Option<()> {
    let (by, sets) = parse(content)?;
    state.settings.by = by;
    one_each(state.sets.iter_mut().collect(), sets, |set, (keys, models): (Vec<SegmentKey>, Vec<_>)| {
        let mut sums = SegmentSums::default();
        for (moments, losses, null_deviances) in models {
            let mut model = ModelSums::default();
            model.moments = Saved::restore((Moments::default().record(), moments))?;
            model.losses = Saved::restore(losses)?;
            model.null_deviances = Saved::restore(null_deviances)?;
            sums.0.push(model);
        }
        set.segments = Segments::from_parts(keys, sums).into();
        Some(())
    })
}

fn write_actuals(state: &State) -> Option<Vec<u8>> {
    let of_input = |input: &InputRecord| {
        input
            .actuals
            .iter()
            .map(|(set, actuals)| (set.name.clone(), set.model.clone(), actuals.record()))
            .collect()
    };
    let inputs: Vec<Vec<_>> = state.inputs.iter().map(of_input).collect();
    inputs.iter().any(|sets| !sets.is_empty()).then(|| bytes(inputs))
}

fn read_actuals(state: &mut State, content: &[u8]) -> Option<()> {
    one_each(state.inputs.iter_mut().collect(), parse(content)?, |input, sets: Vec<_>| {
        for (name, model, actuals) in sets {
            input.actuals.insert(SetKey { name, model }, Actuals::restore(actuals)?);
        }
        Some(())
    })
}

fn write_model_values(state: &State) -> Option<Vec<u8>> {
    let values = state.model_values.iter();
    let values: Vec<_> = values
        .map(|(of, actuals)| (&of.set.name, &of.set.model, &of.column, &of.value, actuals.record()))
        .collect();
    (!values.is_empty()).then(|| bytes(values))
}

fn read_model_values(state: &mut State, content: &[u8]) -> Option<()> {
    for (name, model, column, value, actuals) in parse::<Vec<_>>(content)? {
        let set = SetKey { name, model };
        state.model_values.insert(ModelValue { set, column, value }, Actuals::restore(actuals)?);
    }
    Some(())
}
