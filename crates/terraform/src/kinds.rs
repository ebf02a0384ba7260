//! The resource types that have a part in an identity.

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
    KubernetesAccount,
    /// `kubernetes_annotations`, on an object that something else makes.
    Annotations,
    /// A workload identity pool, a provider of one, or a custom role.
    Named,
}

impl Kind {
    pub fn of(resource_type: &str) -> Option<Self> {
        let Some(name) = resource_type.strip_prefix("google_") else {
            return match resource_type.trim_end_matches("_v1") {
                "kubernetes_service_account" | "kubernetes_default_service_account" => {
                    Some(Self::KubernetesAccount)
                }
                "kubernetes_annotations" => Some(Self::Annotations),
                _ => None,
            };
        };
        match (name, name.rsplit_once("_iam_").map(|(_, last)| last)) {
            ("service_account", _) => Some(Self::Account),
            ("service_account_key", _) => Some(Self::Key),
            (_, Some("member")) => Some(Self::Member),
            (_, Some("binding")) => Some(Self::Binding),
            (_, Some("policy")) => Some(Self::Policy),
            ("iam_workload_identity_pool" | "iam_workload_identity_pool_provider", _)
            | (_, Some("custom_role")) => Some(Self::Named),
            _ => None,
        }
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
            Self::Named => argument == "project" || argument.ends_with("_id"),
            Self::KubernetesAccount | Self::Annotations => false,
        }
    }
}
