//! From the options and the first file's columns to an immutable [`Plan`]. Every other file must have
//! those columns by name.

mod binding;
mod build;
mod catalog;
mod condition;
mod day_order;
mod expression;
mod features;
mod file_names;
mod functions;
mod groups;
mod guess;
mod inputs;
mod labels;
mod leaks;
mod models;
mod names;
mod program;
mod proposal;
mod quantile_names;
mod quantiles;
mod set_paths;
mod sets;
mod settled;

pub(crate) use binding::{Binding, selection};
pub(crate) use build::{ModelSource, Plan, Planned, plan};
pub(crate) use condition::conditions_on;
pub(crate) use features::SearchPlan;
pub(crate) use file_names::model_names;
pub(crate) use labels::LabelPlan;
pub(crate) use models::Target;

pub(crate) use inputs::{Part, parts};
pub(crate) use program::{
    ColumnId, Condition, KeyId, KeySource, NumberId, NumberSource, Program, Shown, Side, Test,
};
pub(crate) use set_paths::{PathSets, sets_in_paths};
pub use settled::Settled;
#[cfg(test)]
pub(crate) use {functions::Derivation, program::Column};
