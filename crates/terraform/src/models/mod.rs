//! Models of the Google modules that teams call most, for when they are not downloaded.
//!
//! A model is HCL that makes the same accounts, keys, roles and grants as its module, and has the outputs that name
//! them. It may use what [`crate::eval`] offers only to models: the functions of `collections::in_model`, a `for_each`
//! over any list beside `keyed_by`, `local.major`, the first number of the module's release, and `local.is_pinned`,
//! whether the call limits that. `unknown(…)` is no function, and so is unknown. An argument that it has no variable
//! for is not checked, and is reported if it looks like a grant.

use iamgate_catalog::Version;

use crate::ast::Block;
use crate::constraint::{Constraint, Dialect};
use crate::module::Module;
use crate::parse;

const OWNERS: [&str; 2] = ["terraform-google-modules", "googlecloudplatform"];

/// The modules that grant nothing unless they are handed a role or a member.
const INERT: [&str; 14] = [
    "address",
    "cloud-armor",
    "cloud-dns",
    "cloud-nat",
    "cloud-router",
    "lb",
    "lb-http",
    "lb-internal",
    "memorystore",
    "network",
    "org-policy",
    "sql-db",
    "vm",
    "vpn",
];

/// Their submodules that do grant.
const GRANTING: [&str; 3] = ["backup", "fabric-net-svpc-access", "restore"];

/// Each `*_iam` submodule: the variable that lists its targets, the resource type, and the arguments that name one.
const IAM: &str = include_str!("iam.tsv");

/// Each of Fabric's modules: the resource type, and the arguments that name its target.
const FABRIC: [(&str, &str, &str, &str); 10] = [
    (
        "artifact-registry",
        "artifact_registry_repository",
        "project = local.project\nlocation = var.location\nrepository = var.name",
        "",
    ),
    ("bigquery-dataset", "bigquery_dataset", "project = local.project\ndataset_id = var.id", ""),
    ("billing-account", "billing_account", "billing_account_id = var.id", ""),
    ("folder", "folder", "folder = local.id", include_str!("fabric/folder.hcl")),
    ("gcs", "storage_bucket", "bucket = local.id", include_str!("fabric/gcs.hcl")),
    (
        "iam-service-account",
        "service_account",
        "service_account_id = local.id",
        include_str!("fabric/account.hcl"),
    ),
    (
        "kms",
        "kms_key_ring",
        "key_ring_id = \"projects/${local.project}/locations/${var.keyring.location}/keyRings/${var.keyring.name}\"",
        "",
    ),
    (
        "organization",
        "organization",
        "org_id = trimprefix(var.organization_id, \"organizations/\")",
        include_str!("fabric/organization.hcl"),
    ),
    ("project", "project", "project = local.id", include_str!("fabric/project.hcl")),
    ("pubsub", "pubsub_topic", "project = local.project\ntopic = var.name", ""),
];

/// The model for a call of `source`, if there is one.
pub(crate) fn called(source: &str, call: &Block) -> Option<Module> {
    let (location, query) = source.split_once('?').unwrap_or((source, ""));
    let location = location.rsplit("://").next()?;
    let (repository, folder) = location.split_once("//").unwrap_or((location, ""));
    let repository = repository.trim_end_matches('/').trim_end_matches(".git").to_ascii_lowercase();
    let mut parts = repository.strip_suffix("/google").unwrap_or(&repository).rsplit(['/', ':']);
    let (name, owner) = (parts.next()?.trim_start_matches("terraform-google-"), parts.next()?);
    OWNERS.contains(&owner).then_some(())?;
    let text = text(name, folder.trim_matches('/').trim_start_matches("modules/"))?;
    let tag = query.split('&').find_map(|pair| pair.strip_prefix("ref=v"));
    let allowed = tag
        .or(call.get("version").and_then(|it| it.text()))
        .and_then(|it| Constraint::parse(it, Dialect::Core).ok());
    let major = (0..LATEST)
        .find(|&major| allowed.as_ref().is_some_and(|it| it.is_below(Version::new(major + 1, 0, 0))));
    let release = format!("major = {}\nis_pinned = {}", major.unwrap_or(LATEST), major.is_some());
    let mut module = Module::default();
    module.add(parse::model(&format!("{text}\nlocals {{\n{release}\n}}\n"), call.span), false);
    Some(module)
}

/// Stands for the newest release.
const LATEST: u32 = 200;

fn text(name: &str, submodule: &str) -> Option<String> {
    let text = match (name, submodule) {
        ("iam", "member_iam") => include_str!("member_iam.hcl"),
        ("iam", "custom_role_iam") => include_str!("custom_role_iam.hcl"),
        ("iam", "audit_config") | ("kubernetes-engine", "auth") => "",
        ("iam", "secure_source_manager_iam") => {
            // It has two kinds of target, and each needs locals of its own.
            let of = |kind: &str| {
                let arguments =
                    format!("project = var.project\nlocation = var.location\n{kind}_id = each.value.target");
                let text =
                    for_target(include_str!("iam.hcl"), &format!("secure_source_manager_{kind}"), &arguments);
                text.replace(
                    "each_of(var.TARGETS)",
                    &format!("each_of(field(var.entity_ids, \"{kind}_ids\"))"),
                )
                .replace("own_", &format!("{kind}_"))
            };
            return Some((of("instance") + &of("repository")).replace("TARGETS", "entity_ids"));
        }
        ("iam", _) => {
            let mut rows = IAM.lines().map(|row| Vec::from_iter(row.split('\t')));
            let [_, targets, ty, arguments] = rows.find(|row| row[0] == submodule)?[..] else { return None };
            return Some(
                for_target(include_str!("iam.hcl"), ty, &arguments.replace("; ", "\n"))
                    .replace("TARGETS", targets),
            );
        }
        ("service-accounts", "") => include_str!("service_accounts.hcl"),
        ("service-accounts", "simple-sa") => include_str!("simple_sa.hcl"),
        ("project-factory", "") => include_str!("project_factory.hcl"),
        ("project-factory", "project_services" | "budget" | "quota_manager") => "",
        ("folders", "") => include_str!("folders.hcl"),
        ("cloud-storage", "") => include_str!("cloud_storage.hcl"),
        ("cloud-storage", "simple_bucket") => include_str!("simple_bucket.hcl"),
        ("kubernetes-engine", _)
            if submodule.is_empty()
                || (submodule.contains("-cluster")
                    && !submodule.starts_with("gke-")
                    && !submodule.starts_with("safer")) =>
        {
            return Some(
                include_str!("kubernetes_engine.hcl")
                    .replace("AUTOPILOT", &submodule.contains("autopilot").to_string()),
            );
        }
        ("github-actions-runners", "gh-oidc") => include_str!("gh_oidc.hcl"),
        ("cloud-foundation-fabric", _) if submodule.starts_with("net-") || submodule == "dns" => "",
        ("cloud-foundation-fabric", _) => {
            let (_, ty, arguments, own) = FABRIC.iter().find(|row| row.0 == submodule)?;
            return Some(for_target(include_str!("fabric/iam.hcl"), ty, arguments) + own);
        }
        _ if INERT.contains(&name) && !GRANTING.contains(&submodule) => "",
        _ => return None,
    };
    Some(text.into())
}

fn for_target(template: &str, resource_type: &str, arguments: &str) -> String {
    template.replace("TYPE", resource_type).replace("# TARGET", arguments)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_gives_a_model_with_grants_on_a_known_target() {
        let of_iam = IAM
            .lines()
            .filter_map(|row| row.split('\t').next())
            .map(|name| format!("terraform-google-modules/iam/google//modules/{name}"));
        let of_fabric = FABRIC
            .iter()
            .map(|row| format!("github.com/GoogleCloudPlatform/cloud-foundation-fabric//modules/{}", row.0));
        for source in of_iam.chain(of_fabric) {
            let model = called(&source, &Block::default()).unwrap();
            let mut grants = model.all("resource").filter(|it| it.label(0).ends_with("_iam_binding"));
            let grant = grants.next().unwrap();
            let target =
                iamgate_catalog::resources::granted_by(grant.label(0)).unwrap_or_else(|| panic!("{source}"));
            assert!(grant.get(target.parts().next_back().unwrap()).is_some(), "{source}");
        }
    }
}
