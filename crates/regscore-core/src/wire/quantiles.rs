//! The sections behind predicted quantiles, and behind the metrics that go by the order of the values.

use super::parts::{bytes, into_models, of_models, one_each};
use super::{Saved, parse};
use crate::accumulators::{QuantileState, QuantileSums};
use crate::metrics::Sketch;
use crate::{QuantileColumn, State};

pub(super) fn write_quantiles(state: &State) -> Option<Vec<u8>> {
    let columns: Vec<_> =
        state.settings.quantiles.iter().map(|known| (known.model, &known.column, known.level)).collect();
    if columns.is_empty() {
        return None;
    }
    let of_sets = of_models(state, |model| {
        model.quantiles.as_ref().map(|kept| (kept.sums.totals.clone(), kept.shares.record()))
    });
    let segments = state.sets.iter().flat_map(|set| &set.segments.sums.0);
    Some(bytes((columns, of_sets, segments.map(|model| &model.quantiles.totals).collect::<Vec<_>>())))
}

pub(super) fn read_quantiles(state: &mut State, content: &[u8]) -> Option<()> {
    let (columns, of_sets, of_segments) = parse(content)?;
    let columns: Vec<(usize, String, f64)> = columns;
    let models = state.settings.models.len();
    let is_sound = columns.is_sorted_by(|a, b| (a.0, a.2) < (b.0, b.2))
        && columns.iter().all(|&(model, _, level)| model < models && level > 0.0 && level < 1.0);
    if !is_sound {
        return None;
    }
    state.settings.quantiles =
        columns.into_iter().map(|(model, column, level)| QuantileColumn { model, column, level }).collect();
    let levels: Vec<_> = (0..models).map(|model| state.settings.levels_of(model)).collect();
    let (mut of_model, groups) = (levels.iter().cycle(), state.settings.groups.len());
    into_models(state, of_sets, |model, record: Option<(Vec<f64>, Vec<_>)>| {
        model.quantiles = QuantileState::new(of_model.next()?.clone(), groups);
        let (kept, (totals, shares)) = match (&mut model.quantiles, record) {
            (Some(kept), Some(record)) => (kept, record),
            (None, None) => return Some(()),
            _ => return None,
        };
        let fits = totals.len() == kept.sums.totals.len() && shares.len() == kept.shares.len();
        (kept.sums.totals, kept.shares) = (totals, Saved::restore(shares)?);
        (fits && kept.shares.iter().all(|share| share.by_group.len() == groups)).then_some(())
    })?;
    let segments = state.sets.iter_mut().flat_map(|set| set.segments_mut().sums.0.iter_mut().zip(&levels));
    one_each(segments.collect(), of_segments, |(model, levels), totals| {
        model.quantiles = QuantileSums { totals, ..QuantileSums::new(levels.clone()) };
        Some(())
    })
}

pub(super) fn write_orders(state: &State) -> Option<Vec<u8>> {
    let kept = state.settings.kept();
    (kept.has(Sketch::Actuals) || kept.has(Sketch::Pairs))
        .then(|| bytes(of_models(state, |model| (model.actual_spread.record(), model.ranked_pairs.record()))))
}

pub(super) fn read_orders(state: &mut State, content: &[u8]) -> Option<()> {
    into_models(state, parse(content)?, |model, (actual_spread, ranked_pairs)| {
        model.actual_spread = Saved::restore(actual_spread)?;
        model.ranked_pairs = Saved::restore(ranked_pairs)?;
        Some(())
    })
}
