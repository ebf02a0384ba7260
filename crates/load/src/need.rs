//! Whether a unit that does not itself bear on Google Cloud is still worth running Helm or kustomize for.

use iamgate_syntax::{Node, Str};
use rustc_hash::FxHashSet;

use crate::bearing;
use crate::group::{Group, Terraform};

/// Text that shows a deployer, what tells one its clusters, or a client of Google's that names no account.
const LEADS: [&str; 14] = [
    "kind: Application",
    "toolkit.fluxcd.io/v",
    "argocd.argoproj.io/secret-type",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "GoogleApplicationCredentials",
    "cloud-sql-proxy",
    "cloudsql-proxy",
    "gce-proxy",
    "cloudDNS",
    "gcpsm",
    "gcsfuse",
    "provider-gcp",
    "provider: gcp",
    "provider: gke",
];

/// Text that is a lead only if some file has the text beside it.
pub(crate) const LEADS_BESIDE: [(&str, &str); 5] = [
    ("kind: ConfigMap", "toolkit.fluxcd.io/v"),
    ("kind: Secret", "toolkit.fluxcd.io/v"),
    ("kind: ExternalSecret", "gcpsm"),
    ("cert-manager-controller", "cloudDNS"),
    ("external-secrets/external-secrets", "gcpsm"),
];

/// Whether a unit with this text may lead to something that bears on Google Cloud.
pub(crate) fn leads_on(text: &str) -> bool {
    LEADS.iter().any(|lead| memchr::memmem::find(text.as_bytes(), lead.as_bytes()).is_some())
}

/// Where the units that bear on Google Cloud have pods, or admit them. The graph reaches what lies there.
#[derive(Default)]
pub(crate) struct Reach {
    namespaces: FxHashSet<Str>,
    accounts: FxHashSet<Str>,
    /// Those of `accounts` whose namespace is not known.
    homeless: FxHashSet<Str>,
}

impl Reach {
    pub fn of<'g>(groups: impl IntoIterator<Item = &'g Group>) -> Self {
        let mut reach = Self::default();
        for group in groups.into_iter().filter(|group| group.bears) {
            let deployed =
                group.deployer.as_ref().and_then(|it| it.namespace.as_ref()).map(|it| it.0.as_str());
            for object in group.resources.iter().map(|it| &it.node).filter(|it| bearing::node_bears(it)) {
                let namespace =
                    object.str_at(&["metadata", "namespace"]).or(deployed).or(group.namespace.as_deref());
                let is_account = object.str_at(&["kind"]) == Some("ServiceAccount");
                reach.add(namespace, object.str_at(&["metadata", "name"]).filter(|_| is_account));
                reach.add_members(object);
            }
            if let Some(Terraform::Root(root, _) | Terraform::Plan(_, root)) = &group.terraform {
                let grants = root.resources.iter().filter(|it| it.kind.is_grant());
                grants.for_each(|grant| reach.add_members(&grant.arguments.to_node()));
            }
        }
        reach
    }

    fn add_members(&mut self, node: &Node) {
        node.visit(&mut |_, value| {
            for pool in value.as_str().unwrap_or_default().split(".id.goog").skip(1) {
                let parts = Vec::from_iter(pool.split(['[', '/', ']', '"']).take(6));
                match parts[..] {
                    ["", "subject", "ns", namespace, "sa", name] => self.add(Some(namespace), Some(name)),
                    ["", "namespace", namespace, ..] => self.add(Some(namespace), None),
                    ["", namespace, name, ..] => self.add(Some(namespace), Some(name)),
                    _ => {}
                }
            }
        });
    }

    fn add(&mut self, namespace: Option<&str>, account: Option<&str>) {
        let namespace = namespace.filter(|it| is_name(it));
        self.namespaces.extend(namespace.map(Str::from));
        // Nearly every template has the word `default`.
        let account = account.filter(|&it| it != "default").map(Str::from);
        self.homeless.extend(account.clone().filter(|_| namespace.is_none()));
        self.accounts.extend(account);
    }

    /// Whether it may reach a unit that is deployed to `namespace` and made from `texts`.
    pub fn may_cover<'t>(&self, namespace: Option<&str>, texts: impl IntoIterator<Item = &'t str>) -> bool {
        let namespace = namespace.filter(|it| is_name(it));
        let accounts = if namespace.is_some() { &self.homeless } else { &self.accounts };
        let names_one = |text: &str| text.split(|c| !is_in_name(c)).any(|word| accounts.contains(word));
        // A template may state a namespace of its own.
        let goes_there = |text: &str| {
            let stated = text.split("amespace: ").skip(1).map(|rest| rest.trim_start_matches(['"', '\'']));
            stated
                .filter_map(|rest| rest.split(|c| !is_in_name(c)).next())
                .any(|it| self.namespaces.contains(it))
        };
        namespace.is_some_and(|it| self.namespaces.contains(it))
            || texts.into_iter().any(|text| goes_there(text) || (!accounts.is_empty() && names_one(text)))
    }
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '-'
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| is_in_name(c) && !c.is_ascii_uppercase())
}
