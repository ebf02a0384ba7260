//! Kinds, fields and annotations against the release in use.

mod account_creation_race;
mod alpha_kind;
mod annotation_not_in_release;
mod field_not_in_release;
mod kind_not_in_release;
mod kind_without_controller;
mod module_lacks_variable;
mod needs_older_release;
mod provider_floor_too_low;
mod provider_lacks_argument;
mod providers;
mod unsatisfiable_constraint;
mod upgrade_changes_behaviour;

use iamgate_catalog::{Releases, Version};

use super::prelude::*;

pub(super) const RULES: &[Rule] = &[
    kind_not_in_release::RULE,
    field_not_in_release::RULE,
    annotation_not_in_release::RULE,
    needs_older_release::RULE,
    upgrade_changes_behaviour::RULE,
    alpha_kind::RULE,
    kind_without_controller::RULE,
    provider_lacks_argument::RULE,
    provider_floor_too_low::RULE,
    unsatisfiable_constraint::RULE,
    module_lacks_variable::RULE,
    account_creation_race::RULE,
];

/// Objects whose kind and `apiVersion` only other releases serve, with those releases.
fn unserved<'a>(cx: &Manifests<'a>) -> impl Iterator<Item = (&'a Object<'a>, Releases)> {
    cx.objects.iter().filter(|object| object.schema.is_none() && object.is_config_connector()).filter_map(
        |object| {
            let kind = cx.kinds.catalog.kind(object.kind)?;
            let releases =
                kind.releases_where(|d| d.group == object.group && d.schema(object.version).is_some());
            (!releases.is_empty()).then_some((object, releases))
        },
    )
}

/// "X was added in 1.120.0, you run 1.118.1"
fn not_in_release(what: &str, releases: &Releases, used: Version, running: Version) -> String {
    match (releases.first_after(used), releases.last()) {
        (Some(added), _) => format!("{what} was added in {added}, you run {running}"),
        (None, Some(last)) => format!("{what} was removed after {last}, you run {running}"),
        (None, None) => format!("{what} is not in {running}"),
    }
}

/// What a later release adds is certainly not in an earlier one, even one outside the catalog.
fn severity(object: &Object<'_>, releases: &Releases) -> Severity {
    let removed = releases.first_after(object.release.version).is_none();
    if removed && object.release.is_ahead() { Severity::Warning } else { Severity::Error }
}
