//! The sections behind intervals and comparisons.

use super::parts::{bytes, into_models, of_models, one_each};
use super::{Saved, parse};
use crate::{Group, State};

pub(super) fn write_pairs(state: &State) -> Option<Vec<u8>> {
    let pairs = state.sets.iter().flat_map(|set| &set.pairs);
    let pairs: Vec<_> = pairs.map(|paired| (paired.differences.record(), &paired.products)).collect();
    (!pairs.is_empty()).then(|| bytes(pairs))
}

pub(super) fn read_pairs(state: &mut State, content: &[u8]) -> Option<()> {
    let pairs: Vec<_> = state.sets.iter_mut().flat_map(|set| &mut set.pairs).collect();
    one_each(pairs, parse(content)?, |paired, (differences, products): (Vec<_>, Vec<f64>)| {
        let fits = differences.len() == paired.differences.len()
            && [0, paired.products.len()].contains(&products.len());
        (paired.differences, paired.products) = (Saved::restore(differences)?, products);
        fits.then_some(())
    })
}

pub(super) fn write_stretches(state: &State) -> Option<Vec<u8>> {
    Some(bytes(of_models(state, |model| (model.stretches.record(), model.largest_relative.record()))))
}

pub(super) fn read_stretches(state: &mut State, content: &[u8]) -> Option<()> {
    into_models(state, parse(content)?, |model, (stretches, largest_relative)| {
        model.stretches = Saved::restore(stretches)?;
        model.largest_relative = Saved::restore(largest_relative)?;
        Some(())
    })
}

pub(super) fn write_groups(state: &State) -> Option<Vec<u8>> {
    if state.settings.groups.is_empty() {
        return None;
    }
    let groups: Vec<_> =
        state.settings.groups.iter().map(|group| (&group.column, group.keeps_keys)).collect();
    let keys: Vec<_> = state.group_keys.iter().map(|(set, keys)| (set, keys.record())).collect();
    Some(bytes((groups, of_models(state, |model| model.by_group.record()), keys)))
}

pub(super) fn read_groups(state: &mut State, content: &[u8]) -> Option<()> {
    let (groups, clusters, keys): (Vec<_>, _, Vec<_>) = parse(content)?;
    state.settings.groups =
        groups.into_iter().map(|(column, keeps_keys)| Group { column, keeps_keys }).collect();
    for (set, keys) in keys {
        state.group_keys.insert(set, Saved::restore(keys)?);
    }
    into_models(state, clusters, |model, clusters| {
        model.by_group = Saved::restore(clusters)?;
        Some(())
    })
}

pub(super) fn write_ids(state: &State) -> Option<Vec<u8>> {
    let ids = &state.settings.ids;
    (!ids.is_empty()).then(|| bytes((ids, of_models(state, |model| model.by_id.record()))))
}

pub(super) fn read_ids(state: &mut State, content: &[u8]) -> Option<()> {
    let clusters;
    (state.settings.ids, clusters) = parse(content)?;
    into_models(state, clusters, |model, clusters| {
        model.by_id = Saved::restore(clusters)?;
        Some(())
    })
}
