use iamgate_model::{Cause, Grant, KubernetesAccount, LinkState, ResourceId, StrayPool};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-pool-mismatch",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("workload_pool_mismatch.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    // The grants that are the binding of some account, those that have a finding, and whom a stray pool fails.
    let serving = model.links().filter(|(_, link)| link.state != LinkState::Broken);
    let serving: FxHashSet<usize> = serving.filter_map(|(_, link)| link.binding).collect();
    let (mut reported, mut victims) = (FxHashSet::default(), FxHashMap::<usize, Vec<ResourceId>>::default());
    for (account, link) in model.links() {
        match link.cause {
            Some(Cause::OtherPool(at)) => {
                report_other_pool(model, out, account, &model.grants[at], serving.contains(&at));
                reported.insert(at);
            }
            Some(Cause::StrayPool(at)) => victims.entry(at).or_default().push(account.resource),
            _ => {}
        }
    }
    for (at, grant) in model.grants.iter().enumerate() {
        let victims = victims.get(&at).map_or(&[][..], Vec::as_slice);
        if !reported.contains(&at) || !victims.is_empty() {
            report_stray_pool(model, out, grant, victims);
        }
    }
}

/// `grant` would bind `account` if it admitted the pool of its cluster. If it `serves_another`, it must stay as it is.
fn report_other_pool(
    model: &Model<'_>,
    out: &mut Findings<'_>,
    account: &KubernetesAccount,
    grant: &Grant,
    serves_another: bool,
) {
    let (Some((annotation, email)), Some(pods), Some(own)) =
        (&account.annotation, grant.member.pods(), model.pool_of(account))
    else {
        return;
    };
    let (id, owner, pool) = (account.resource, model.owner(grant), &pods.pool);
    let cluster = model.places.other_cluster(id);
    let (message, admits) = (
        format!("{account} in {cluster} cannot act as {email}"),
        format!("the pool `{pool}`, but {cluster} uses `{own}`"),
    );
    let finding = match serves_another || !model.places.sees(owner, id) {
        true => out
            .report(id, annotation.span, message)
            .label(super::asks(account))
            .related(owner, pool.span, format!("the only binding admits {admits}"))
            .help(format!(
                "admit `serviceAccount:{own}[{account}]` too, or name this cluster's own Google account"
            )),
        false => out
            .report(owner, pool.span, message)
            .severity(super::severity_of_slip(model, account, email, grant))
            .label(format!("admits {admits}"))
            .related(id, annotation.span, super::asks(account))
            .suggest(pool.text(), Some(own)),
    };
    finding
        .grant(model, grant)
        .values([account])
        .against(LinkId::ActsAs(id))
        .involves(id)
        .note(super::REFUSED);
}

fn report_stray_pool(model: &Model<'_>, out: &mut Findings<'_>, grant: &Grant, victims: &[ResourceId]) {
    let (Some(pods), Some(stray)) = (grant.member.pods(), model.stray_pool(grant)) else { return };
    let pool = &pods.pool;
    let finding = match &stray {
        StrayPool::MisspeltProject(meant) => out
            .report_grant(
                model,
                grant,
                pool.span,
                format!("the pool `{pool}` is one slip from that of the project `{meant}`"),
            )
            .note("Google refuses a pool that does not exist")
            .suggest(pool.text(), Some(format!("{meant}.svc.id.goog"))),
        StrayPool::Misspelt(real) | StrayPool::OfTargetsProject(real) | StrayPool::Unlisted(real) => {
            let is_meant = matches!(stray, StrayPool::Misspelt(_)) || model.pool_count() == 1;
            let finding = out
                .report_grant(
                    model,
                    grant,
                    pool.span,
                    format!("no cluster in the input uses the pool `{pool}`"),
                )
                .note("the pool is named after the cluster's project, not the account's")
                .suggest(pool.text(), is_meant.then_some(real));
            match model.gke_cluster_with(real) {
                Some(it) => finding.related(
                    it.resource,
                    it.pool.span,
                    format!("{} uses `{real}`", model.describe(it.resource)),
                ),
                None => finding.label(format!("the settings have `{real}`")),
            }
        }
    };
    finding
        .severity(if model.is_likely_fault(&stray) { Severity::Warning } else { Severity::Note })
        .against_grant(model, grant);
    for &account in victims {
        finding.against(LinkId::ActsAs(account)).involves(account);
    }
}
