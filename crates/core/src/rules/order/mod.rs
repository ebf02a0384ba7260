//! Waves, hooks, `depends-on` and cycles.

mod binding_before_pool;
mod dependency_cycle;
mod depends_on_inversion;
mod invalid_depends_on;
mod invalid_sync_annotation;
mod resource_recreated;
mod wave_inversion;

use super::Rule;

pub(super) const RULES: &[Rule] = &[
    dependency_cycle::RULE,
    wave_inversion::RULE,
    invalid_sync_annotation::RULE,
    resource_recreated::RULE,
    invalid_depends_on::RULE,
    depends_on_inversion::RULE,
    binding_before_pool::RULE,
];
