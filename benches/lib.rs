//! What the benchmarks share: the binary's allocator, and made-up predictions.

use regscore::core::{Block, Model, Settings};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

pub struct Sample {
    pub actual: Vec<f64>,
    pub predicted: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Sample {
    /// Skewed prices, predicted to within about 10%.
    pub fn new(rows: usize, seed: u64) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut bell = || (0..4).map(|_| random.f64() - 0.5).sum::<f64>();
        let actual: Vec<_> = (0..rows).map(|_| (12.0 + bell()).exp()).collect();
        let predicted = actual.iter().map(|y| y * (0.2 * bell()).exp()).collect();
        Self { actual, predicted, weights: (0..rows).map(|_| bell().exp()).collect() }
    }

    pub fn block(&self) -> Block<'_> {
        Block::new(&self.actual, &self.predicted)
    }
}

pub fn one_model() -> Settings {
    Settings {
        models: vec![Model { actual: "y_true".into(), predicted: "y_pred".into() }],
        ..Settings::default()
    }
}
