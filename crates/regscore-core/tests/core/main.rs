//! One binary, to keep link time down.

mod accuracy;
mod calibration;
mod comparisons;
mod dependence;
mod exact;
mod findings;
mod gates;
mod intervals;
mod merge_laws;
mod notes;
mod readings;
mod reference;
mod simd_levels;
mod simulation;
mod sketches;
mod support;
mod undefined;
mod verdicts;
