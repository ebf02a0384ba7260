use iamgate_model::Answer;
use iamgate_model::gates::ClusterSetup;
use rustc_hash::FxHashSet;

use super::gates::{place, relate};
use crate::report::Draft;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "cluster-without-workload-pool",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("cluster_without_workload_pool.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let (hosting, mut reported, mut pools) = (cx.hosting(), FxHashSet::default(), FxHashSet::default());
    if hosting.clusters.iter().all(|it| it.pool.is_some()) {
        return;
    }
    for cluster in hosting.clusters.iter().filter(|it| it.is_switched_off) {
        let mut own = hosting.node_pools.iter().filter(|it| it.is_in(cluster) == Answer::Yes);
        let is_beside = |it: &&iamgate_model::gates::NodePool| it.spot.span.file == cluster.spot.span.file;
        let Some(nodes) = own.find(|it| it.has_server == Answer::Yes && is_beside(it)) else { continue };
        reported.insert(std::ptr::from_ref(cluster));
        let finding = report(out, cluster, "has Workload Identity switched off, while its nodes need it");
        finding
            .severity(Severity::Error)
            .missing_link(End::Other("its nodes".into()), "get tokens in", end(cluster))
            .note("GKE refuses `GKE_METADATA` in a cluster with no workload pool");
        relate(finding, &nodes.spot, "these nodes are to run the GKE metadata server");
    }
    for (grant, pods) in cx.graph.grants.iter().filter_map(|it| Some((it, it.member.pods()?))) {
        if !pools.insert(pods.pool.text())
            || hosting.clusters_for(&pods.pool).any(|(it, _)| it.pool.is_some())
        {
            continue;
        }
        for (cluster, _) in hosting.clusters_for(&pods.pool).filter(|(_, is_there)| *is_there == Answer::Yes)
        {
            if reported.insert(std::ptr::from_ref(cluster)) {
                report(out, cluster, "has no workload pool, while a grant names that of its project")
                    .missing_link(End::KubernetesAccount(pods.to_string()), "gets tokens in", end(cluster))
                    .related(
                        cx.graph.owner(grant),
                        pods.pool.span,
                        format!("this is for pods in {}", pods.pool),
                    )
                    .note("the pods call Google as the node, and get a 403");
            }
        }
    }
}

fn end(cluster: &ClusterSetup) -> End {
    End::Other(cluster.spot.label.clone())
}

fn report<'o>(out: &'o mut Findings<'_>, cluster: &ClusterSetup, fault: &str) -> &'o mut Draft {
    let (spot, message) = (&cluster.spot, format!("{} {fault}", cluster.spot.label));
    let finding = match spot.resource {
        Some(resource) => out.report(resource, spot.span, message),
        None => out.report_place(&place(spot), message),
    };
    finding.help(cluster.remedy())
}
