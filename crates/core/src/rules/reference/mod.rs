//! References between Config Connector objects.

mod cross_namespace_reference;
mod invalid_external;
mod invalid_reference;
mod missing_referent;
mod missing_secret_entry;

use super::Rule;
use super::schema::names::Grammar;

pub(super) const RULES: &[Rule] = &[
    missing_referent::RULE,
    missing_secret_entry::RULE,
    invalid_reference::RULE,
    invalid_external::RULE,
    cross_namespace_reference::RULE,
];

fn is_object_name(name: &str) -> bool {
    Grammar::Subdomain.problem(name).is_none()
}
