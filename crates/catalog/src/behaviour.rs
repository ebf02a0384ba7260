//! Facts that only upstream's code holds, from `data/behaviour.txt`.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::{Controller, Facts, GROUP_SUFFIX, Iam, Kind, Mapping, Parent, Version};

const TABLE: &str = include_str!("../data/behaviour.txt");

/// The words of the table's `[section]`.
pub(crate) fn section(name: &str) -> impl Iterator<Item = &'static str> {
    static SECTIONS: LazyLock<FxHashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let words = |body: &'static str| {
            body.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_whitespace).collect()
        };
        TABLE
            .split("\n[")
            .filter_map(|part| part.split_once("]\n"))
            .map(|(name, body)| (name, words(body)))
            .collect()
    });
    SECTIONS.get(name).into_iter().flatten().copied()
}

/// Whether a section lists `kind`, as `Kind` or as `Kind@first-release`.
fn lists(name: &str, kind: &str, release: Version) -> bool {
    section(name).filter_map(|word| word.strip_prefix(kind)).any(|rest| match rest.strip_prefix('@') {
        Some(since) => since.parse().is_ok_and(|since: Version| since <= release),
        None => rest.is_empty(),
    })
}

/// The group and IAM support of a kind that a policy can name only by `external`, and only at `v1beta1`.
/// That holds for BillingAccount even in the releases that have a CRD for it.
pub fn external_only(kind: &str) -> Option<(String, Iam)> {
    let (service, audit, format) = match kind {
        "Organization" => ("resourcemanager", true, "{organization_id}"),
        "BillingAccount" => ("billing", false, "{billing_account_id}"),
        _ => return None,
    };
    Some((format!("{service}{GROUP_SUFFIX}"), Iam { conditions: true, audit, formats: vec![format.into()] }))
}

impl<'a> Facts<'a> {
    pub(crate) fn new(kind: &'a Kind, release: Version) -> Option<Self> {
        let definition = kind.definition(release)?;
        let listed = |section| lists(section, &kind.name, release);
        let controller = match definition.controller {
            Controller::Direct if listed("no-controller") => Controller::None,
            Controller::Terraform if listed("direct-by-default") => Controller::Direct,
            labelled => labelled,
        };
        let mut mapping = kind.mapping(release).cloned().unwrap_or_default();
        // A kind that moved to a direct controller keeps the webhooks of its earlier one.
        let was_dcl = kind.definitions.iter().any(|revision| revision.value.controller == Controller::Dcl);
        let inherits_parent = was_dcl || kind.mapping(release).is_some();
        if definition.controller == Controller::Dcl || (was_dcl && kind.mapping(release).is_none()) {
            mapping = Mapping::default();
            let spec = definition.stored_schema()?.fields.get("spec");
            if !listed("dcl-without-parent-field") {
                mapping.parents = Parent::ALL.into();
                mapping
                    .parents
                    .retain(|parent| spec.is_some_and(|spec| spec.fields.contains_key(parent.field())));
            }
            mapping.generated_id = listed("dcl-generated-id");
            mapping.containers.extend(listed("dcl-project-annotation").then_some(Parent::Project));
        }
        mapping.labels |= listed("labels");
        if listed("iam") && mapping.iam.is_none() {
            mapping.iam = Some(Iam::default());
        }
        if let Some((_, iam)) = external_only(&kind.name).filter(|(group, _)| *group == definition.group) {
            mapping.iam = Some(iam);
        }
        Some(Self { kind, release, definition, controller, mapping, inherits_parent })
    }

    pub(crate) fn listed(&self, section: &str) -> bool {
        lists(section, &self.kind.name, self.release)
    }

    /// Whether `state-into-spec: merge` is allowed.
    pub fn allows_merge(&self) -> bool {
        self.release < Version::new(1, 114, 0) || self.listed("merge")
    }

    /// Whether an annotation can switch this kind to its direct controller.
    pub fn offers_direct(&self) -> bool {
        self.listed("direct-optional")
    }

    /// Whether a resource of this kind holds data that its manifest cannot bring back.
    pub fn holds_data(&self) -> bool {
        self.listed("holds-data")
    }

    /// Whether IAM calls for this kind go through the Terraform provider.
    pub fn has_terraform_iam(&self) -> bool {
        self.mapping.iam.is_some() && !self.listed("iam")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Catalog, newest};

    #[test]
    fn the_table_names_only_known_kinds() {
        let catalog = Catalog::default();
        let sections = TABLE.lines().filter_map(|line| line.strip_prefix('[')?.strip_suffix(']'));
        for name in sections.filter(|name| !name.starts_with("unmanaged")) {
            assert!(section(name).count() > 0, "{name}");
            for word in section(name) {
                assert!(catalog.kind(word.split('@').next().unwrap()).is_some(), "[{name}] {word}");
            }
        }
    }

    #[test]
    fn iam_support_follows_the_release() {
        let catalog = Catalog::default();
        let has_iam =
            |kind, release| catalog.kind(kind).unwrap().facts(release).unwrap().mapping.iam.is_some();
        assert!(has_iam("GKEHubScope", newest()));
        assert!(!has_iam("PrivateCACAPool", Version::new(1, 105, 0)));
        assert!(has_iam("CloudFunctionsFunction", Version::new(1, 105, 0)));
        assert!(!has_iam("BigQueryDataset", newest()));
    }
}
