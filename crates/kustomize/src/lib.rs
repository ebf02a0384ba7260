//! Evaluates kustomizations as kustomize 5 does, keeping for each value the place that set it.
//!
//! A build always gives objects. What went wrong, and what could not be evaluated, come with them.

mod build;
mod fields;
mod fragments;
mod generators;
mod json_patch;
mod kustomization;
mod merge;
mod names;
mod patches;
mod replacements;
mod resource;
mod run;
mod scalars;
mod select;
mod transform;
mod vars;

pub use build::{Build, Builder, Gap, Loader, Problem, ProblemKind};
pub use kustomization::{FILE_NAMES, is_remote};
pub use resource::{Resource, is_cluster_scoped};
