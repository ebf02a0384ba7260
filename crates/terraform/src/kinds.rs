//! The resource types that have a part in an identity.

use iamgate_catalog::resources;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Account,
    Key,
    /// `*_iam_member`: one grant.
    Member,
    /// `*_iam_binding`: all the members of one role.
    Binding,
    /// `*_iam_policy`: the target's whole policy.
    Policy,
    /// Entries of the access control list of a bucket, or of its new objects.
    Acl,
    KubernetesAccount,
    /// `kubernetes_annotations`, on an object that something else makes.
    Annotations,
    /// A Deployment, or anything else that runs pods.
    Workload,
    Secret,
    NetworkPolicy,
    /// `kubernetes_manifest` or `kubectl_manifest`: any object.
    Manifest,
    /// `helm_release`.
    Release,
    CustomRole,
    /// A workload identity pool, or a provider of one.
    Pool,
    /// `google_iam_deny_policy`.
    Deny,
    SqlUser,
}

impl Kind {
    pub fn of(resource_type: &str) -> Option<Self> {
        let Some(name) = resource_type.strip_prefix("google_") else {
            return match resource_type.trim_end_matches("_v1") {
                "kubernetes_service_account" | "kubernetes_default_service_account" => {
                    Some(Self::KubernetesAccount)
                }
                "kubernetes_deployment"
                | "kubernetes_stateful_set"
                | "kubernetes_daemonset"
                | "kubernetes_daemon_set"
                | "kubernetes_job"
                | "kubernetes_cron_job"
                | "kubernetes_pod" => Some(Self::Workload),
                "kubernetes_annotations" => Some(Self::Annotations),
                "kubernetes_network_policy" => Some(Self::NetworkPolicy),
                "kubernetes_secret" => Some(Self::Secret),
                "kubernetes_manifest" | "kubectl_manifest" => Some(Self::Manifest),
                "helm_release" => Some(Self::Release),
                _ => None,
            };
        };
        match (name, name.rsplit_once("_iam_").map(|(_, last)| last)) {
            ("service_account", _) => Some(Self::Account),
            ("service_account_key", _) => Some(Self::Key),
            ("iam_deny_policy", _) => Some(Self::Deny),
            (
                "storage_bucket_access_control"
                | "storage_bucket_acl"
                | "storage_default_object_access_control"
                | "storage_default_object_acl",
                _,
            ) => Some(Self::Acl),
            ("sql_user", _) => Some(Self::SqlUser),
            (_, Some("member")) => Some(Self::Member),
            (_, Some("binding")) => Some(Self::Binding),
            (_, Some("policy")) => Some(Self::Policy),
            (_, Some("custom_role")) => Some(Self::CustomRole),
            ("iam_workload_identity_pool" | "iam_workload_identity_pool_provider", _) => Some(Self::Pool),
            _ => None,
        }
    }

    /// Whether it makes Kubernetes objects. The others are in Google Cloud.
    pub fn is_in_cluster(self) -> bool {
        self.carries_yaml()
            || matches!(
                self,
                Self::KubernetesAccount
                    | Self::Annotations
                    | Self::Workload
                    | Self::Secret
                    | Self::NetworkPolicy
            )
    }

    /// Whether it deploys objects that are written as they would be in YAML.
    pub fn carries_yaml(self) -> bool {
        matches!(self, Self::Manifest | Self::Release)
    }

    pub fn is_grant(self) -> bool {
        matches!(self, Self::Member | Self::Binding | Self::Policy)
    }

    /// Whether a change to `argument` replaces the resource. From `ForceNew` in the provider's source.
    pub fn is_replaced_for(self, argument: &str) -> bool {
        match self {
            Self::Account => matches!(argument, "account_id" | "project"),
            Self::Key => argument != "deletion_policy",
            Self::Member => true,
            Self::Binding => argument != "members",
            Self::Policy => argument != "policy_data",
            Self::CustomRole | Self::Pool => argument == "project" || argument.ends_with("_id"),
            _ => false,
        }
    }
}

/// The argument of a grant that says where its target lies. A target that the catalog lacks may lie anywhere.
pub(crate) fn location_argument(resource_type: &str) -> Option<&'static str> {
    Kind::of(resource_type).filter(|kind| kind.is_grant())?;
    match resources::granted_by(resource_type) {
        Some(target) => target.parts().find(|part| matches!(*part, "zone" | "region" | "location")),
        None => Some("location"),
    }
}
