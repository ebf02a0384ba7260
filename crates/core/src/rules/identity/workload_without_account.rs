use iamgate_model::{Answer, KubernetesAccount};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::pod_template;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-without-account",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("workload_without_account.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let used: FxHashSet<_> = cx
        .graph
        .workloads
        .iter()
        .filter_map(|workload| Some(cx.places.site(workload.account?).original))
        .collect();
    let mut idle = FxHashMap::<&str, Vec<&KubernetesAccount>>::default();
    for account in cx
        .graph
        .kubernetes_accounts
        .iter()
        .filter(|account| !account.of_operator && account.name.text() != "default")
    {
        let has_identity = account.annotation.is_some()
            || cx.graph.grants_to(account).any(|grant| grant.admits(account) == Answer::Yes);
        if has_identity && !used.contains(&cx.places.site(account.resource).original) {
            idle.entry(account.namespace.text()).or_default().push(account);
        }
    }
    for workload in &cx.graph.workloads {
        let object = cx.object(workload.resource);
        let runs_as = workload.account.and_then(|account| cx.graph.kubernetes_account(account));
        let unnamed = workload.account_name.as_ref().is_none_or(|name| name.text() == "default");
        if runs_as.is_some_and(|account| account.annotation.is_some()) || (!unnamed && runs_as.is_none()) {
            continue;
        }
        let beside = |account: &&&KubernetesAccount| {
            cx.same_namespace(object, cx.object(account.resource)) == Answer::Yes
                && cx.places.sees(object.id, account.resource)
        };
        let namesake = |account: &KubernetesAccount| {
            account
                .name
                .text()
                .strip_prefix(object.name.text())
                .is_some_and(|rest| matches!(rest, "" | "-sa" | "-ksa"))
        };
        let candidates =
            idle.get(workload.namespace.text()).into_iter().flatten().filter(beside).take(RIVALS);
        let Some(account) = candidates
            .max_by_key(|account| (namesake(account), cx.places.closeness(object.id, account.resource)))
        else {
            continue;
        };
        if !unnamed && !namesake(account) {
            continue;
        }
        let name = workload.account_name.as_ref();
        let pod = pod_template(object).and_then(|template| template.get("spec"));
        let edit = pod.and_then(|pod| {
            iamgate_syntax::edit::set(
                cx.input.source(pod.span),
                pod,
                &["serviceAccountName"],
                account.name.text(),
            )
        });
        let likely = namesake(account) || cx.settings.complete;
        let message = format!(
            "{object} runs as `{}`, while nothing runs as {account}",
            name.map_or("default", |name| name.text())
        );
        out.report(object.id, name.map_or(object.name.span, |name| name.span), message)
            .severity(if likely { Severity::Warning } else { Severity::Note })
            .related(account.resource, account.name.span, "this ServiceAccount has the Google identity")
            .note("the pods get a 403 from Google's APIs")
            .help(format!("set `serviceAccountName: {}` in the pod's spec", account.name))
            .unsafe_fix(edit.filter(|_| likely));
    }
}
