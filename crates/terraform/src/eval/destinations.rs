//! Where the Kubernetes, kubectl and Helm providers put what they make.

use std::collections::BTreeSet;

use iamgate_model::placeholder;
use iamgate_syntax::Span;

use super::{Evaluator, Names};
use crate::value::Val;

const ENDPOINT: &str = "endpoint of ";
const PROVIDERS: [&str; 3] = ["kubernetes", "kubectl", "helm"];

/// The cluster that a provider configuration is pointed at.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Destination {
    /// A GKE cluster, by gcloud's name for it.
    Named(String),
    /// Any other. The text is the same for two configurations of one root that certainly reach the same cluster.
    Unnamed(String),
}

impl Destination {
    /// `None` if the configuration with these `arguments` leaves it to the environment.
    fn of(arguments: &Val) -> Option<Self> {
        let settings = arguments.block("kubernetes").unwrap_or(arguments);
        let text = |name| settings.get(name).map(|it| it.value().text().to_owned());
        let (host, context) = (text("host"), text("config_context"));
        let by_context = context.clone().filter(|it| it.starts_with("gke_") && !it.contains("${"));
        let by_host = || {
            let host = placeholder::readable(host.as_ref()?);
            Some(host.split_once(ENDPOINT)?.1.split_once('}')?.0.to_owned())
        };
        by_context.or_else(by_host).map(Self::Named).or_else(|| {
            let other = host.or(context).or_else(|| text("config_path")).filter(|it| !it.is_empty())?;
            Some(Self::Unnamed(other.trim_start_matches("https://").into()))
        })
    }
}

impl Evaluator<'_> {
    /// The address of a GKE cluster, as a symbol that holds gcloud's name for the cluster.
    pub(super) fn endpoint(&mut self, id: usize, span: Span) -> Option<Val> {
        let (project, mut part) = (self.project(id).text()?, |name| self.attribute(id, name, span).text());
        let name = format!("gke_{project}_{}_{}", part("location")?, part("name")?);
        Some(Val::anchored(&format!("{ENDPOINT}{name}"), name, span))
    }

    /// gcloud's name for the cluster that all of the root's Kubernetes providers are pointed at.
    pub fn cluster_of_providers(&mut self) -> Option<String> {
        let providers = self.tree.nodes[0].module.all("provider");
        let mut names = BTreeSet::new();
        for provider in providers.filter(|it| PROVIDERS.contains(&it.label(0))) {
            let Destination::Named(name) = Destination::of(&self.body(provider, 0, &Names::new()))? else {
                return None;
            };
            names.insert(name);
        }
        names.pop_first().filter(|_| names.is_empty())
    }

    /// Where the instance `id` goes, which is a resource of `provider`.
    pub fn destination(&mut self, id: usize, provider: &str) -> Destination {
        let configuration = self.configuration(id, provider);
        let arguments = configuration.block.map(|(block, scope, names)| self.body(block, scope, &names));
        // With nothing else to go by, `helm.eu` and `kubernetes.eu` are taken for one cluster.
        let by_alias = || Destination::Unnamed(configuration.address.replace(&format!(".{provider}"), ""));
        arguments.as_ref().and_then(Destination::of).unwrap_or_else(by_alias)
    }
}
