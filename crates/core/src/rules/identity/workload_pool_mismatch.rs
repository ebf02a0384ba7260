use iamgate_model::{Answer, Value};
use iamgate_syntax::words;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-pool-mismatch",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("workload_pool_mismatch.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let pool_of = |cluster: &Object<'_>| match cluster.spec("workloadIdentityConfig") {
        Some(config) => config.get("workloadPool").or(config.get("identityNamespace")).map(Value::of),
        // Autopilot always has Workload Identity, in its own project's pool.
        None => cluster.spec("enableAutopilot").filter(|enabled| enabled.is_true()).map(|_| {
            let project = cx.project(cluster);
            project.respelt(format!("{project}.svc.id.goog"))
        }),
    };
    let mut pools: Vec<(&Object<'_>, Value)> =
        cx.of_kind("ContainerCluster").filter_map(|cluster| Some((cluster, pool_of(cluster)?))).collect();
    pools.sort_by(|a, b| a.1.text().cmp(b.1.text()));
    pools.dedup_by(|a, b| a.1.text() == b.1.text());

    for grant in &cx.graph.grants {
        let Some(pool) = grant.member.pods().map(|pods| &pods.pool) else { continue };
        let Some(project) = pool.known().and_then(|pool| pool.strip_suffix(".svc.id.goog")) else { continue };
        if pools.iter().any(|(_, real)| real.equals(pool) != Answer::No) {
            continue;
        }
        let target = &cx.graph.policy(grant).target.project;
        let typo = pools.iter().find(|(_, real)| words::is_typo(real.text(), pool.text()));
        let Some((cluster, real)) = typo.or(pools.first()) else {
            if let Some(meant) = target.known().filter(|meant| words::is_typo(meant, project)) {
                out.report_grant(
                    cx,
                    grant,
                    pool.span,
                    format!("the pool `{pool}` is one slip from that of the project `{meant}`"),
                )
                .note("Google refuses a pool that does not exist")
                .suggest(cx, pool.text(), Some(format!("{meant}.svc.id.goog")));
            }
            continue;
        };
        out.report_grant(cx, grant, pool.span, format!("no cluster in the input uses the pool `{pool}`"))
            .severity(if typo.is_some() || cx.settings.complete { Severity::Warning } else { Severity::Note })
            .related(cluster.id, real.span, format!("{cluster} uses `{real}`"))
            .note("the pool is named after the cluster's project, not the account's")
            .suggest(cx, pool.text(), Some(real.text()).filter(|_| typo.is_some() || pools.len() == 1));
    }
}
