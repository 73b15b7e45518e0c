use serde::{Deserialize, Serialize};

use crate::OptionalMetric;

/// A column of predictions and the column that it predicts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Model {
    pub actual: String,
    pub predicted: String,
}

/// What a state keeps. Only states with the same settings can merge.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub models: Vec<Model>,
    pub weight: Option<String>,
    pub metrics: Vec<OptionalMetric>,
    /// Bins over the prediction and a histogram of the residuals.
    pub residuals: bool,
    /// The grid behind the plot of predicted against actual.
    pub density: bool,
    /// How many of the largest errors to keep, and which other columns with them.
    pub worst: usize,
    pub show: Vec<String>,
    /// The columns whose values make a segment.
    pub by: Vec<String>,
}

impl Settings {
    /// (baseline, challenger): each model meets the first that has the same actual.
    pub fn pairs(&self) -> impl Iterator<Item = (usize, usize)> + '_ {
        self.models.iter().enumerate().filter_map(|(challenger, model)| {
            Some((
                self.models[..challenger].iter().position(|earlier| earlier.actual == model.actual)?,
                challenger,
            ))
        })
    }

    /// The first setting that differs: its name, its value here, and its value in `other`.
    pub fn difference(&self, other: &Self) -> Option<(&'static str, String, String)> {
        // Column names match as they do in files, whatever their case.
        let alike = |a: &str, b: &str| a.to_lowercase() == b.to_lowercase();
        let mut settings = self.describe().into_iter().zip(other.describe());
        settings
            .find(|(mine, theirs)| !alike(&mine.1, &theirs.1))
            .map(|(mine, theirs)| (mine.0, mine.1, theirs.1))
    }

    fn describe(&self) -> [(&'static str, String); 9] {
        fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
            let names: Vec<_> = names.map(|name| format!("{:?}", name.trim())).collect();
            if names.is_empty() { "none".into() } else { names.join(", ") }
        }
        let switch = |on: bool| String::from(if on { "on" } else { "off" });
        let mut metrics: Vec<&str> = self.metrics.iter().map(|optional| &*optional.metric.key).collect();
        metrics.sort_by_key(|key| key.to_lowercase());
        [
            ("the actual column (-y)", list(self.models.iter().map(|model| &*model.actual))),
            ("the predicted column (-p)", list(self.models.iter().map(|model| &*model.predicted))),
            ("the weight column (-w)", list(self.weight.as_deref().into_iter())),
            ("the optional metrics (-m)", list(metrics.into_iter())),
            ("--residuals", switch(self.residuals)),
            ("the density grid of --residuals", switch(self.density)),
            ("--worst", self.worst.to_string()),
            ("--show", list(self.show.iter().map(String::as_str))),
            ("the segments (--by)", list(self.by.iter().map(String::as_str))),
        ]
    }
}
