//! What an organization forbids or requires, and where each demand holds.

use std::collections::BTreeMap;

use iamgate_model::{Places, ResourceId};
use schemars::JsonSchema;
use serde::Deserialize;

/// In the lists, `*` stands for any text.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Guardrails {
    /// Roles that must not be granted.
    pub forbidden_roles: Vec<String>,
    /// If given, the only domains of users, groups and `domain:` members. Public members are then forbidden.
    pub allowed_domains: Option<Vec<String>>,
    /// If given, the only projects whose service accounts and workload pools may be members.
    pub allowed_projects: Option<Vec<String>>,
    /// For each kind, the annotations that its objects must have, as `key` or `key=value`.
    /// The kind `*` is every Config Connector resource.
    pub required_annotations: BTreeMap<String, Vec<String>>,
    /// No IAMServiceAccountKey is allowed.
    pub no_keys: bool,
}

impl Guardrails {
    pub(crate) fn forbid_anything(&self) -> bool {
        let Self { forbidden_roles, allowed_domains, allowed_projects, required_annotations, no_keys } = self;
        *no_keys
            || allowed_domains.is_some()
            || allowed_projects.is_some()
            || !forbidden_roles.is_empty()
            || !required_annotations.is_empty()
    }
}

/// The guardrails of one run.
pub(crate) struct InForce<'a> {
    pub everywhere: Vec<&'a Guardrails>,
    /// Those of each cluster that the settings list, by its name.
    pub by_cluster: BTreeMap<&'a str, &'a Guardrails>,
}

impl<'a> InForce<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Guardrails> {
        self.everywhere.iter().chain(self.by_cluster.values()).copied()
    }

    pub fn in_cluster(
        &self,
        name: Option<&str>,
    ) -> impl Iterator<Item = &'a Guardrails> + Clone + use<'_, 'a> {
        self.everywhere.iter().chain(name.and_then(|name| self.by_cluster.get(name))).copied()
    }

    pub fn on(
        &self,
        places: &Places<'_>,
        id: ResourceId,
    ) -> impl Iterator<Item = &'a Guardrails> + Clone + use<'_, 'a> {
        self.in_cluster(places.cluster_name(id))
    }
}
