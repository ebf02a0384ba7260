//! Config Connector's annotations, from `pkg/k8s/constants.go` and the controllers that read them.

use crate::behaviour::section;
use crate::{Releases, Version};

pub const PREFIX: &str = "cnrm.cloud.google.com/";
pub const PROJECT_ID: &str = "cnrm.cloud.google.com/project-id";
pub const DELETION_POLICY: &str = "cnrm.cloud.google.com/deletion-policy";
pub const STATE_INTO_SPEC: &str = "cnrm.cloud.google.com/state-into-spec";
pub const CONFLICT_POLICY: &str = "cnrm.cloud.google.com/management-conflict-prevention-policy";
pub const RECONCILE_INTERVAL: &str = "cnrm.cloud.google.com/reconcile-interval-in-seconds";
pub const CREATE_KEY_SECRET: &str = "cnrm.cloud.google.com/create-gsa-key-secret";
pub const UNMANAGED: &str = "cnrm.cloud.google.com/unmanaged";
pub const RECONCILER: &str = "alpha.cnrm.cloud.google.com/reconciler";

/// An annotation that users set.
#[derive(Debug)]
pub struct Annotation {
    pub key: &'static str,
    pub values: Values,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Values {
    OneOf(&'static [&'static str]),
    /// Whatever Go's `ParseBool` takes.
    Boolean,
    Seconds,
    ProjectId,
    /// A folder's or an organization's number.
    Number,
    /// A comma list from [`unmanaged_fields`].
    Fields,
}

/// Where an annotation has an effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Object,
    ObjectOrNamespace,
    Kinds(&'static [&'static str]),
}

const fn annotation(key: &'static str, values: Values, scope: Scope) -> Annotation {
    Annotation { key, values, scope }
}

/// A switch that the Terraform provider reads.
const fn directive(key: &'static str, kinds: &'static [&'static str]) -> Annotation {
    annotation(key, Values::Boolean, Scope::Kinds(kinds))
}

const DATAFLOW: &[&str] = &["DataflowJob", "DataflowFlexTemplateJob"];

pub const ALL: &[Annotation] = &[
    annotation(PROJECT_ID, Values::ProjectId, Scope::ObjectOrNamespace),
    annotation("cnrm.cloud.google.com/folder-id", Values::Number, Scope::ObjectOrNamespace),
    annotation("cnrm.cloud.google.com/organization-id", Values::Number, Scope::ObjectOrNamespace),
    annotation(DELETION_POLICY, Values::OneOf(&["abandon", "delete"]), Scope::Object),
    annotation(STATE_INTO_SPEC, Values::OneOf(&["absent", "merge"]), Scope::Object),
    annotation(CONFLICT_POLICY, Values::OneOf(&["none", "resource"]), Scope::ObjectOrNamespace),
    annotation(RECONCILE_INTERVAL, Values::Seconds, Scope::Object),
    annotation(CREATE_KEY_SECRET, Values::OneOf(&["true", "false"]), Scope::Kinds(&["IAMServiceAccountKey"])),
    annotation(UNMANAGED, Values::Fields, Scope::Kinds(&["BigQueryTable", "SQLInstance"])),
    annotation(RECONCILER, Values::OneOf(&["direct"]), Scope::Object),
    annotation(
        "cnrm.cloud.google.com/on-delete",
        Values::OneOf(&["drain", "cancel"]),
        Scope::Kinds(DATAFLOW),
    ),
    directive("cnrm.cloud.google.com/skip-wait-on-job-termination", DATAFLOW),
    directive("cnrm.cloud.google.com/force-destroy", &["StorageBucket", "DNSManagedZone", "SpannerInstance"]),
    directive("cnrm.cloud.google.com/disable-on-destroy", &["Service"]),
    directive("cnrm.cloud.google.com/disable-dependent-services", &["Service"]),
    directive("cnrm.cloud.google.com/auto-create-network", &["Project"]),
    directive("cnrm.cloud.google.com/delete-contents-on-destroy", &["BigQueryDataset"]),
    directive("cnrm.cloud.google.com/ignore-warnings", &["BigtableAppProfile"]),
    directive("cnrm.cloud.google.com/allow-stopping-for-update", &["ComputeInstance"]),
    directive("cnrm.cloud.google.com/remove-default-node-pool", &["ContainerCluster"]),
    directive("cnrm.cloud.google.com/remove-default-node-pool-allow-node-config", &["ContainerCluster"]),
];

/// Keys that documents or comments name and no controller reads, with what works instead.
pub const UNREAD: &[(&str, Option<&str>)] = &[
    ("cnrm.cloud.google.com/disable-secret-creation", Some(CREATE_KEY_SECRET)),
    ("cnrm.cloud.google.com/reconciler", Some(RECONCILER)),
    ("cnrm.cloud.google.com/default-to-gcp-fields", None),
    ("cnrm.cloud.google.com/ignore-unspecified-fields", None),
];

pub fn find(key: &str) -> Option<&'static Annotation> {
    ALL.iter().find(|annotation| annotation.key == key)
}

impl Annotation {
    /// The key without its prefix.
    pub fn name(&self) -> &'static str {
        self.key.rsplit('/').next().unwrap_or(self.key)
    }

    /// Whether `release` reads this annotation on `kind`.
    pub fn is_read(&self, kind: &str, release: Version) -> bool {
        let since = |minor| release >= Version::new(1, minor, 0);
        match self.name() {
            "reconcile-interval-in-seconds" => since(102),
            "reconciler" => since(122),
            "unmanaged" if kind == "SQLInstance" => {
                since(139) || (release >= Version::new(1, 134, 3) && !since(135))
            }
            "unmanaged" => since(132),
            "remove-default-node-pool-allow-node-config" => since(152),
            _ => true,
        }
    }

    pub fn releases(&self, kind: &str) -> Releases {
        Releases::matching(|release| self.is_read(kind, release))
    }
}

/// The fields that [`UNMANAGED`] can name on `kind`.
pub fn unmanaged_fields(kind: &str) -> Vec<&'static str> {
    section(&format!("unmanaged {kind}")).collect()
}
