//! The search for weak slices. It takes up to three scans, each of which gives the next its [`Round`]:
//! sums by the values of each feature; sums over pairs of the best features; and then the exact
//! figures of the slices that those put forward, with how much their rows depend.
//!
//! This module works on those sums. The stages gather them, and `jobs::explain` runs the scans.

mod axis;
mod candidates;
mod edges;
mod evidence;
mod histogram;
mod sums;
mod wording;

use std::collections::{BTreeMap, HashMap};

use regscore_core::SetKey;

pub(crate) use axis::{Axis, Bins};
pub(crate) use candidates::{Candidate, Field};
pub(crate) use evidence::{Evidence, Tally, Trial};
pub(crate) use histogram::{Histogram, MOST_NUMBERS, MOST_TEXTS, Value, floor_to_level};
pub(crate) use sums::{Quad, Totals, add_to};
pub(crate) use wording::describe;

/// A set, and a model's place among that set's.
pub(crate) type Place = (SetKey, usize);

/// A column that may tell where the errors lie.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub name: String,
    pub kind: FeatureKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FeatureKind {
    Number,
    /// In days since 1970.
    Date,
    /// In seconds.
    Duration,
    Text,
}

/// What a scan gathers for the search.
#[derive(Clone)]
pub(crate) enum Round {
    /// Of the columns that these name, or else of all that are features.
    Survey(Vec<String>),
    /// For each result, some features by their place in the list, with their bins.
    Pairs(Vec<Feature>, HashMap<Place, Vec<(usize, Bins)>>),
    /// The conditions of each slice, and which of them each result is to be scored on.
    Trial(Vec<Vec<String>>, HashMap<Place, TrialPlan>),
}

#[derive(Clone)]
pub(crate) struct TrialPlan {
    pub slices: Vec<usize>,
    pub rows: u64,
    /// Cuts in the predictions, and the MSE between each two.
    pub expected: (Vec<f64>, Vec<f64>),
    pub is_paired: bool,
}

/// What a round gathered for one result.
pub(crate) enum Gathered {
    /// Of each feature, and then of the prediction.
    Survey(Vec<Histogram>),
    /// For each feature with each before it, a row of the earlier one's bins for each of its own.
    Pairs(Vec<Vec<Quad>>),
    Trial(Trial),
}

pub(crate) type Harvest = BTreeMap<Place, Gathered>;

impl Gathered {
    /// `later` is of the next rows.
    fn merge(&mut self, later: Self) {
        match (self, later) {
            (Self::Survey(all), Self::Survey(later)) => {
                all.iter_mut().zip(later).for_each(|(own, later)| own.merge(later))
            }
            (Self::Pairs(all), Self::Pairs(later)) => {
                all.iter_mut()
                    .flatten()
                    .zip(later.iter().flatten())
                    .for_each(|(own, later)| add_to(own, later));
            }
            (Self::Trial(all), Self::Trial(later)) => all.merge(later),
            _ => unreachable!("a scan has one round"),
        }
    }
}

/// Adds what the next rows gave.
pub(crate) fn reap(harvest: &mut Harvest, place: Place, later: Gathered) {
    let start = || match &later {
        Gathered::Survey(all) => Gathered::Survey(vec![Histogram::default(); all.len()]),
        Gathered::Pairs(all) => {
            Gathered::Pairs(all.iter().map(|table| vec![Quad::default(); table.len()]).collect())
        }
        Gathered::Trial(chunk) => Gathered::Trial(Trial::before(chunk)),
    };
    harvest.entry(place).or_insert_with(start).merge(later);
}
