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

/// The targets of grants that lie in a zone, those that lie in a region, and those that take no such
/// argument. From the provider's schema.
const ZONAL: &str = "\
    compute_disk compute_instance compute_instant_snapshot compute_storage_pool iap_tunnel_instance";
const REGIONAL: &str = "\
    cloudfunctions_function compute_region_disk compute_region_instant_snapshot compute_subnetwork \
    data_catalog_entry_group data_catalog_tag_template data_catalog_taxonomy data_fusion_instance \
    dataproc_cluster dataproc_job iap_tunnel_dest_group iap_web_region_backend_service \
    iap_web_region_forwarding_rule_service vertex_ai_reasoning_engine";
const GLOBAL: &str = "\
    access_context_manager_access_policy apigee_environment beyondcorp_security_gateway_application \
    biglake_iceberg_catalog biglake_iceberg_namespace biglake_iceberg_table bigquery_dataset \
    bigquery_table bigtable_instance bigtable_table billing_account binary_authorization_attestor \
    compute_image compute_instance_template compute_snapshot container_analysis_note \
    data_catalog_policy_tag dns_managed_zone endpoints_service_consumers endpoints_service folder \
    gke_hub_scope healthcare_consent_store healthcare_dataset healthcare_dicom_store \
    healthcare_fhir_store healthcare_hl7_v2_store iam_workload_identity_pool iap_app_engine_service \
    iap_app_engine_version iap_tunnel iap_web_backend_service iap_web_forwarding_rule_service iap_web \
    iap_web_type_app_engine iap_web_type_compute kms_crypto_key kms_key_ring network_connectivity_hub \
    organization project pubsub_schema pubsub_subscription pubsub_topic scc_source \
    scc_v2_organization_source secret_manager_secret service_account service_directory_namespace \
    service_directory_service sourcerepo_repository spanner_database spanner_instance storage_bucket \
    storage_managed_folder tags_tag_key tags_tag_value";

/// The argument of a grant that says where its target lies. A target that we do not know may lie anywhere.
pub(crate) fn location_argument(resource_type: &str) -> Option<&'static str> {
    Kind::of(resource_type).filter(|kind| kind.is_grant())?;
    let (target, _) = resource_type.strip_prefix("google_")?.rsplit_once("_iam_")?;
    let is_in = |targets: &str| targets.split(' ').any(|listed| listed == target);
    if is_in(GLOBAL) {
        None
    } else if is_in(ZONAL) {
        Some("zone")
    } else if is_in(REGIONAL) {
        Some("region")
    } else {
        Some("location")
    }
}
