//! What an organization forbids or requires, and where each demand holds.

use std::collections::BTreeMap;

use iamgate_catalog::permissions::Permission;
use iamgate_model::{Graph, ResourceId};
use iamgate_syntax::words::matches_pattern;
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
    /// Access that no path may give.
    pub forbidden_access: Vec<ForbiddenAccess>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ForbiddenAccess {
    /// Members, emails, `namespace/name` or `Kind/name`. `allUsers` and `allAuthenticatedUsers` are always among them.
    pub who: Vec<String>,
    pub permissions: Vec<PermissionPattern>,
    /// These, and all that lies in them. By default, every resource.
    #[serde(default)]
    pub resources: Vec<String>,
    /// Principals that are allowed after all.
    #[serde(default)]
    pub except: Vec<String>,
    /// What findings say of why.
    pub reason: Option<String>,
}

/// A permission's name, or a pattern that fits at least one. A misspelt one would forbid nothing.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct PermissionPattern(String);

impl PermissionPattern {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for PermissionPattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.contains('*') {
            true if Permission::matching(&text, matches_pattern).is_empty() => {
                Err(format!("no permission fits `{text}`"))
            }
            true => Ok(Self(text)),
            false => crate::typed_names::permission(&text).map(|_| Self(text)),
        }
    }
}

impl Guardrails {
    pub(crate) fn forbid_anything(&self) -> bool {
        let Self {
            forbidden_roles,
            allowed_domains,
            allowed_projects,
            required_annotations,
            no_keys,
            forbidden_access,
        } = self;
        *no_keys
            || !forbidden_access.is_empty()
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
    /// Those of each override, with its test of a source's path.
    pub by_path: Vec<(Covers<'a>, &'a Guardrails)>,
}

pub(crate) type Covers<'a> = Box<dyn Fn(&str) -> bool + Sync + 'a>;

impl<'a> InForce<'a> {
    pub fn all(&self) -> impl Iterator<Item = &'a Guardrails> {
        self.everywhere
            .iter()
            .chain(self.by_cluster.values())
            .chain(self.by_path.iter().map(|(_, it)| it))
            .copied()
    }

    pub fn in_cluster(
        &self,
        name: Option<&str>,
    ) -> impl Iterator<Item = &'a Guardrails> + Clone + use<'_, 'a> {
        self.everywhere.iter().chain(name.and_then(|name| self.by_cluster.get(name))).copied()
    }

    /// Those of the overrides that cover any of `paths`.
    pub fn at<'s, const N: usize>(
        &'s self,
        paths: [&'s str; N],
    ) -> impl Iterator<Item = &'a Guardrails> + Clone + use<'s, 'a, N> {
        self.by_path
            .iter()
            .filter(move |(covers, _)| paths.iter().any(|path| covers(path)))
            .map(|(_, it)| *it)
    }

    pub fn on<'s>(
        &'s self,
        graph: &'s Graph<'_>,
        id: ResourceId,
    ) -> impl Iterator<Item = &'a Guardrails> + Clone + use<'s, 'a> {
        let paths = if self.by_path.is_empty() { [""; 2] } else { graph.paths(id) };
        self.in_cluster(graph.places.cluster_name(id)).chain(self.at(paths))
    }
}
