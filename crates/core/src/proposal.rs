//! Proposes the clusters that settings could list.

use std::collections::{BTreeMap, BTreeSet};

use iamgate_load::{Host, Source};
use iamgate_syntax::path;

use crate::analysis::{Analysis, analyse};
use crate::examination::Examination;
use crate::request::Request;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ProposedCluster {
    pub name: String,
    /// A deployer names it. Otherwise it is a guess, from the pools that bindings admit.
    pub is_deployed_to: bool,
    /// For a guess, the folders whose ServiceAccounts are in its pool.
    pub paths: Vec<String>,
    /// The project of the one pool that its ServiceAccounts are bound in.
    pub project: Option<String>,
}

/// Checks `sources`, and proposes the clusters that deployers name, or else one for each workload pool.
pub fn check_and_propose(
    sources: Vec<Source>,
    request: &Request,
    host: &dyn Host,
) -> (Analysis, Vec<ProposedCluster>) {
    analyse(iamgate_load::load(sources, request, host), request, propose)
}

fn propose(cx: &Examination<'_, '_>) -> Vec<ProposedCluster> {
    let (mut by_cluster, mut by_folder) =
        (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::<_, BTreeSet<_>>::new());
    for account in &cx.graph.kubernetes_accounts {
        let pool = cx.binding_of(account).and_then(|grant| grant.member.pods()?.pool.known());
        let Some(project) = pool.and_then(|pool| pool.strip_suffix(".svc.id.goog")) else { continue };
        by_cluster.entry(cx.places.cluster_name(account.resource)).or_default().insert(project);
        by_folder.entry(&*cx.places.site(account.resource).folder).or_default().insert(project);
    }
    let only = |projects: &BTreeSet<&str>| {
        projects.first().filter(|_| projects.len() == 1).map(|it| (*it).to_owned())
    };
    let deployed = |name: String| {
        let project = by_cluster.get(&Some(&*name)).and_then(only);
        ProposedCluster { name, is_deployed_to: true, paths: Vec::new(), project }
    };
    let named: Vec<ProposedCluster> = cx.cluster_names().into_iter().map(deployed).collect();
    if !named.is_empty() {
        return named;
    }
    let mut by_project = BTreeMap::<String, Vec<String>>::new();
    for (folder, project) in by_folder.iter().filter_map(|(folder, projects)| Some((folder, only(projects)?)))
    {
        by_project.entry(project).or_default().push(path::shown(folder).into());
    }
    let guess = |(project, paths): (String, _)| ProposedCluster {
        name: project.clone(),
        is_deployed_to: false,
        paths,
        project: Some(project),
    };
    by_project.into_iter().map(guess).collect()
}
