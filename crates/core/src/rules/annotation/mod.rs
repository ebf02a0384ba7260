//! Config Connector's annotations, and where a resource's parent comes from.

mod ambiguous_parent;
mod annotation_not_string;
mod annotation_placeholder;
mod invalid_annotation_value;
mod misplaced_annotation;
mod missing_parent;
mod misspelt_annotation;
mod required_annotation;

use iamgate_catalog::annotations::{Annotation, Scope};

use super::prelude::*;
use super::schema::names::Grammar;

pub(super) const RULES: &[Rule] = &[
    annotation_not_string::RULE,
    invalid_annotation_value::RULE,
    misspelt_annotation::RULE,
    misplaced_annotation::RULE,
    missing_parent::RULE,
    ambiguous_parent::RULE,
    annotation_placeholder::RULE,
    required_annotation::RULE,
];

/// Whether `annotation` has an effect on `object`.
fn applies(annotation: &Annotation, object: &Object<'_>) -> bool {
    match annotation.scope {
        Scope::ObjectOrNamespace if object.is_core("Namespace") => true,
        Scope::Object | Scope::ObjectOrNamespace => object.managed().is_some(),
        Scope::Kinds(kinds) => object.managed().is_some_and(|facts| {
            kinds.contains(&object.kind)
                || facts.mapping.directives.iter().any(|name| name == annotation.name())
        }),
    }
}

/// Whether `text` can be a project's id of at least `shortest` characters, perhaps scoped by a domain.
fn is_project_id(text: &str, shortest: usize) -> bool {
    let id = text.rsplit_once(':').map_or(text, |(_, id)| id);
    (shortest..=30).contains(&id.len()) && Grammar::Hostname.problem(id).is_none()
}
