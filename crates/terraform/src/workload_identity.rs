//! A model of terraform-google-modules' `workload-identity` module, by release.

use iamgate_catalog::Version;
use iamgate_syntax::{Span, words};

use crate::ast::Block;
use crate::constraint::{Constraint, Dialect};
use crate::module::Module;
use crate::{Place, parse};

/// An input that the workload-identity module's release does not take.
#[derive(Clone, Debug)]
pub struct UnknownInput {
    pub place: Place,
    pub name: String,
    pub release: Version,
    pub since: Option<Version>,
    pub meant: Option<&'static str>,
}

/// Every release of terraform-google-kubernetes-engine that has the module.
const RELEASES: &str = "7.1.0 7.2.0 7.3.0 8.0.0 8.1.0 9.0.0 9.1.0 9.2.0 9.3.0 9.4.0 10.0.0 11.0.0 11.1.0 12.0.0 12.1.0 \
    12.2.0 12.3.0 12.4.0 13.0.0 13.1.0 14.0.0 14.0.1 14.1.0 14.2.0 14.3.0 15.0.0 15.0.1 15.0.2 16.0.0 16.0.1 16.1.0 \
    16.1.1 17.0.0 17.1.0 17.2.0 17.3.0 18.0.0 19.0.0 20.0.0 21.0.0 21.1.0 21.2.0 22.0.0 22.1.0 23.0.0 23.1.0 23.2.0 \
    23.3.0 24.0.0 24.1.0 25.0.0 26.0.0 26.1.0 26.1.1 27.0.0 28.0.0 29.0.0 30.0.0 30.1.0 30.2.0 30.3.0 31.0.0 31.1.0 \
    32.0.0 32.0.1 32.0.2 32.0.3 32.0.4 33.0.0 33.0.1 33.0.2 33.0.3 33.0.4 33.1.0 34.0.0 35.0.0 35.0.1 36.0.0 36.0.1 \
    36.0.2 36.1.0 36.2.0 36.3.0 37.0.0 37.1.0 38.0.0 38.0.1 38.1.0 39.0.0 40.0.0 41.0.0 41.0.1 41.0.2 42.0.0 43.0.0 \
    44.0.0 44.1.0 44.2.0";

type Series = (u32, u32);

/// Each variable, its first release, and its default.
const VARIABLES: [(&str, Series, &str); 21] = [
    ("name", (7, 1), "null"),
    ("project_id", (7, 1), "null"),
    ("namespace", (7, 1), "\"default\""),
    ("use_existing_k8s_sa", (7, 1), "false"),
    ("k8s_sa_name", (7, 2), "null"),
    ("cluster_name", (9, 4), "\"\""),
    ("location", (9, 4), "\"\""),
    ("automount_service_account_token", (9, 4), "false"),
    ("roles", (12, 0), "[]"),
    ("annotate_k8s_sa", (13, 0), "true"),
    ("impersonate_service_account", (15, 0), "\"\""),
    ("gcp_sa_name", (16, 0), "null"),
    ("use_existing_gcp_sa", (16, 0), "false"),
    ("k8s_sa_project_id", (22, 0), "null"),
    ("use_existing_context", (22, 0), "false"),
    ("module_depends_on", (23, 0), "[]"),
    ("additional_projects", (26, 0), "{}"),
    ("gcp_sa_display_name", (30, 0), "null"),
    ("gcp_sa_description", (30, 0), "null"),
    ("gcp_sa_create_ignore_already_exists", (34, 0), "null"),
    ("image_pull_secrets", (36, 1), "[]"),
];

/// Its constraints, each from a release on.
const GOOGLE: [(Series, &str); 6] = [
    ((17, 1), ">= 3.39.0, < 4.0.0"),
    ((19, 0), ">= 3.39.0, < 5.0"),
    ((29, 0), ">= 3.39.0, < 6"),
    ((33, 0), ">= 3.39.0, < 7"),
    ((35, 0), ">= 5.12.0, < 7"),
    ((38, 1), ">= 5.12.0, < 8"),
];
const KUBERNETES: [(Series, &str); 3] =
    [((17, 1), "~> 2.0"), ((26, 0), "~> 2.13"), ((43, 0), ">= 2.10, < 4")];
const TERRAFORM: [(Series, &str); 2] = [((13, 0), ">= 0.13.0"), ((35, 0), ">= 1.3")];

pub struct Release {
    pub version: Version,
    /// The call may get a later release than any that we know.
    open: bool,
}

impl Release {
    /// The release that `call` gets, if `source` is the module. A range means its newest.
    pub fn called(source: &str, call: &Block, downloaded: Option<Version>) -> Option<Self> {
        let (location, query) = source.split_once('?').unwrap_or((source, ""));
        let repository = location
            .trim_end_matches('/')
            .strip_suffix("//modules/workload-identity")?
            .trim_end_matches(".git");
        let allowed = if repository.ends_with("terraform-google-modules/kubernetes-engine/google") {
            call.get("version").map_or(Some(">= 0"), |version| version.text())?
        } else if repository.ends_with("terraform-google-modules/terraform-google-kubernetes-engine") {
            // A commit could be any release.
            match query.split('&').find_map(|pair| pair.strip_prefix("ref=")) {
                None | Some("main" | "master") => ">= 0",
                Some(tag) => Some(tag).filter(|tag| tag.contains('.'))?,
            }
        } else {
            return None;
        };
        let allowed = Constraint::parse(allowed, Dialect::Core).ok()?;
        let all: Vec<Version> =
            RELEASES.split_whitespace().filter_map(|release| release.parse().ok()).collect();
        let newest = *all.last()?;
        match downloaded.filter(|&version| allowed.allows(version)) {
            Some(version) => Some(Self { version: version.min(newest), open: version > newest }),
            None if allowed.reaches_past(newest) => Some(Self { version: newest, open: true }),
            None => all
                .into_iter()
                .rfind(|&version| allowed.allows(version))
                .map(|version| Self { version, open: false }),
        }
    }

    fn since(&self, (major, minor): Series) -> bool {
        self.version >= Version::new(major, minor, 0)
    }

    pub fn unknown_inputs(&self, call: &Block, address: &str) -> Vec<UnknownInput> {
        let given = call.attributes.iter().filter(|input| {
            !["source", "version", "count", "for_each", "depends_on", "providers"].contains(&&*input.name)
        });
        let unknown = |input: &crate::ast::Attribute| {
            let since = VARIABLES.iter().find(|variable| variable.0 == input.name).map(|variable| variable.1);
            let meant =
                words::closest(&input.name, VARIABLES.map(|variable| variable.0)).filter(|_| since.is_none());
            since.map_or(!self.open || meant.is_some(), |since| !self.since(since)).then(|| UnknownInput {
                place: Place { address: address.into(), span: input.name_span },
                name: input.name.to_string(),
                release: self.version,
                since: since.map(|(major, minor)| Version::new(major, minor, 0)),
                meant,
            })
        };
        given.filter_map(unknown).collect()
    }

    pub fn module(&self, span: Span) -> Module {
        let mut module = Module::default();
        module.add(parse::model(&self.text(), span), false);
        module
    }

    /// What the release does to identities, and what it asks of providers.
    fn text(&self) -> String {
        let by_release = |choices: &[(Series, &'static str)], otherwise| {
            choices.iter().rfind(|(from, _)| self.since(*from)).map_or(otherwise, |choice| choice.1)
        };
        let constraint = |choices| match by_release(choices, "") {
            "" => "null".to_owned(),
            // A later release may have raised its ceiling.
            text if self.open => format!("{:?}", text.split(',').next().unwrap_or(text)),
            text => format!("{text:?}"),
        };
        let (google, kubernetes, terraform) =
            (constraint(&GOOGLE), constraint(&KUBERNETES), constraint(&TERRAFORM));
        let variables: String = VARIABLES
            .iter()
            .map(|(name, _, default)| format!("variable \"{name}\" {{ default = {default} }}\n"))
            .collect();
        let cut = by_release(
            &[((12, 0), "substr(var.name, 0, 30)"), ((21, 1), "trimsuffix(substr(var.name, 0, 30), \"-\")")],
            "var.name",
        );
        let renames = by_release(&[((16, 1), "true")], "var.use_existing_k8s_sa");
        let looks_up = by_release(&[((16, 0), "true"), ((16, 1), "var.use_existing_gcp_sa")], "false");
        let looked_up = by_release(
            &[((16, 1), "var.name"), ((17, 0), "local.id")],
            "var.use_existing_gcp_sa ? local.id : google_service_account.made[0].account_id",
        );
        let adopts = by_release(
            &[((34, 0), "create_ignore_already_exists = var.gcp_sa_create_ignore_already_exists")],
            "",
        );
        format!(
            r#"{variables}
terraform {{
  required_version = {terraform}
  required_providers {{
    google     = {google}
    kubernetes = {kubernetes}
  }}
}}
locals {{
  id      = var.gcp_sa_name == null ? {cut} : var.gcp_sa_name
  account = {looks_up} ? data.google_service_account.found[0] : google_service_account.made[0]
  pods    = {renames} && var.k8s_sa_name != null ? var.k8s_sa_name : var.name
  pool    = var.k8s_sa_project_id == null ? var.project_id : var.k8s_sa_project_id
  member  = "serviceAccount:${{local.pool}}.svc.id.goog[${{var.namespace}}/${{local.pods}}]"
  grants  = [for project, roles in merge({{}}, var.additional_projects) : [for role in roles : [project, role]]]
}}
resource "google_service_account" "made" {{
  count      = var.use_existing_gcp_sa ? 0 : 1
  project    = var.project_id
  account_id = local.id
  {adopts}
}}
data "google_service_account" "found" {{
  count      = {looks_up} ? 1 : 0
  project    = var.project_id
  account_id = {looked_up}
}}
resource "kubernetes_service_account" "pods" {{
  count = var.use_existing_k8s_sa && !var.annotate_k8s_sa ? 0 : 1
  metadata {{
    namespace   = var.namespace
    name        = local.pods
    annotations = {{ "iam.gke.io/gcp-service-account" = local.account.email }}
  }}
}}
resource "google_service_account_iam_member" "binding" {{
  service_account_id = local.account.name
  role               = "roles/iam.workloadIdentityUser"
  member             = local.member
  depends_on         = [kubernetes_service_account.pods]
}}
resource "google_project_iam_member" "here" {{
  for_each = toset(var.roles)
  project  = var.project_id
  role     = each.key
  member   = "serviceAccount:${{local.account.email}}"
}}
resource "google_project_iam_member" "elsewhere" {{
  for_each = {{ for grant in concat([], local.grants...) : join(" ", grant) => grant... }}
  project  = each.value[0][0]
  role     = each.value[0][1]
  member   = "serviceAccount:${{local.account.email}}"
}}
output "gcp_service_account" {{ value = local.account }}
output "gcp_service_account_email" {{ value = local.account.email }}
output "gcp_service_account_fqn" {{ value = "serviceAccount:${{local.account.email}}" }}
output "gcp_service_account_name" {{ value = local.member }}
output "k8s_service_account_name" {{ value = local.pods }}
output "k8s_service_account_namespace" {{ value = var.namespace }}
"#
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_release_has_a_model() {
        for (release, open) in
            RELEASES.split_whitespace().flat_map(|release| [(release, false), (release, true)])
        {
            let module = Release { version: release.parse().unwrap(), open }.module(Span::default());
            assert!(module.get("google_service_account_iam_member.binding").is_some(), "{release}");
        }
    }
}
