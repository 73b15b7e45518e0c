//! Reports built from made-up rows.

use regscore_core::gates::Gate;
use regscore_core::{Block, Filter, InputRecord, Model, Report, Settings, State};

/// A run in which every optional part is on, and every name and cell from the data starts with `text`.
pub struct Run<'a> {
    pub sets: usize,
    pub models: usize,
    pub rows: usize,
    pub worst: usize,
    pub text: &'a str,
}

impl Run<'_> {
    pub fn report(&self) -> Report {
        let named = |suffix: &dyn std::fmt::Display| format!("{}{suffix}", self.text);
        let mut state = State::new(Settings {
            models: (0..self.models)
                .map(|index| Model { actual: named(&"y"), predicted: named(&index) })
                .collect(),
            weight: Some(named(&"w")),
            metrics: vec!["pinball:0.9".parse().unwrap()],
            residuals: true,
            density: true,
            worst: self.worst,
            show: vec![named(&"a"), named(&"b")],
            by: vec![named(&"key")],
            filters: vec![Filter { column: named(&"km"), test: format!("={}", self.text) }],
            ..Settings::default()
        });
        state.inputs = (0..3).map(|index| InputRecord::new(named(&index))).collect();
        state.train_value = Some(named(&0));
        for index in 0..self.sets {
            let actual: Vec<_> = (0..self.rows).map(|row| 500.0 + 300.0 * noise(row)).collect();
            let predict = |model: usize| {
                let size = 20.0 * (1 + index % 3) as f64 / (1 + model) as f64;
                actual.iter().enumerate().map(|(row, y)| y + size * noise(7 * row + 1)).collect()
            };
            let predicted: Vec<Vec<_>> = (0..self.models).map(predict).collect();
            let blocks: Vec<_> = predicted.iter().map(|column| Block::new(&actual, column)).collect();
            let set = state.set(&named(&index));
            set.update(&blocks);
            for (model, &block) in set.models.iter_mut().zip(&blocks) {
                model.worst.update(block, |row| (row as u64 + 1, vec![Some(named(&row)), None]));
                model.worst.contenders().iter_mut().for_each(|row| row.file = named(&"file"));
            }
            for row in 0..self.rows {
                let columns: Vec<_> =
                    [&actual].into_iter().chain(&predicted).map(|column| &column[row..=row]).collect();
                set.segments_mut().update(&vec![(row > 0).then(|| named(&(row % 12)))], &columns);
            }
        }
        let mut report = Report::new(&state, &Default::default());
        for gate in ["rmse<1", "rows>0"] {
            // With only a training set there is nothing for a gate to check.
            let results = Gate::require(gate).unwrap().apply(&report).unwrap_or_default();
            report.gates.extend(results);
        }
        report
    }
}

/// One model, with each set as (name, actual, predicted).
pub fn scored(sets: &[(&str, &[f64], &[f64])], plots: bool) -> Report {
    let models = vec![Model { actual: "price".into(), predicted: "guess".into() }];
    let mut state = State::new(Settings { models, residuals: plots, density: plots, ..Settings::default() });
    for (name, actual, predicted) in sets {
        state.set(name).update(&[Block::new(actual, predicted)]);
    }
    Report::new(&state, &Default::default())
}

/// Evenly spread from −1 to 1.
pub fn noise(index: usize) -> f64 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ (mixed >> 31)).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 11) as f64 / (1u64 << 52) as f64 - 1.0
}
