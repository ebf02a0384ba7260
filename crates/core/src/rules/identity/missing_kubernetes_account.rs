use crate::rules::prelude::*;
use iamgate_semantic::inventory::{Address, Near};

pub(super) const RULE: Rule = Rule {
    name: "missing-kubernetes-account",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_kubernetes_account.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for workload in cx
        .graph
        .workloads
        .iter()
        .filter(|it| it.account.is_none() && !cx.object(it.resource).is_of_remote_chart())
    {
        let Some(name) =
            workload.account_name.as_ref().filter(|name| name.known().is_some_and(|name| name != "default"))
        else {
            continue;
        };
        let object = cx.object(workload.resource);
        let address = Address { group: "", kind: "ServiceAccount", namespace: &workload.namespace, name };
        // Accounts without a Google identity are other tools' business.
        let has_identity = |near: &Near<'_>| {
            cx.graph.kubernetes_account(near.object().id).is_some_and(|account| account.annotation.is_some())
        };
        let near = cx.near_miss(object.id, address).filter(|near| cx.input.is_complete || has_identity(near));
        let google = cx.find(
            object.id,
            Address { group: cx.kinds.group("IAMServiceAccount"), kind: "IAMServiceAccount", ..address },
        );
        let unused = google.and_then(|google| {
            cx.graph.asking_for(&cx.graph.google_account(google.id)?.email, object.id).next()
        });
        let unused = unused.filter(|account| account.namespace.equals(&workload.namespace).is_possible());
        if near.is_none() && unused.is_none() && !cx.input.is_complete {
            continue;
        }
        let finding = out
            .report(
                object.id,
                name.span,
                format!(
                    "{object} runs as the ServiceAccount `{name}`, but the input has none in its namespace"
                ),
            )
            .severity(if cx.input.is_complete { Severity::Error } else { Severity::Warning })
            .missing_link(
                object.id,
                "runs as",
                End::KubernetesAccount(match workload.namespace.is_stated() {
                    true => format!("{}/{name}", workload.namespace),
                    false => name.to_string(),
                }),
            )
            .note("unless the cluster has it, no pod is created");
        match (near, unused) {
            (Some(Near::OtherCluster(found)), _) => finding
                .related(
                    found.id,
                    found.name.span,
                    format!("only {} has it", cx.places.other_cluster(found.id)),
                )
                .help("add it to this cluster too"),
            (Some(Near::Elsewhere(found)), _) => finding
                .related(found.id, found.namespace.span, format!("it is in {}", found.namespace))
                .help("pods can use only a ServiceAccount of their own namespace"),
            (Some(near), _) => finding
                .related(near.object().id, near.object().name.span, "a similar name")
                .suggest(name.text(), Some(near.object().name.text())),
            (None, Some(account)) => finding
                .label("this is the Google account's name")
                .related(account.resource, account.name.span, "this ServiceAccount acts as it")
                .suggest(name.text(), Some(account.name.text())),
            (None, None) => finding,
        };
    }
}
