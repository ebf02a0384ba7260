use crate::inventory::{Address, Near};
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-kubernetes-account",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_kubernetes_account.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for workload in cx.graph.workloads.iter().filter(|workload| workload.account.is_none()) {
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
        let near = cx.near_miss(object.id, address).filter(|near| cx.settings.complete || has_identity(near));
        let google = cx.find(
            object.id,
            Address { group: cx.kinds.group("IAMServiceAccount"), kind: "IAMServiceAccount", ..address },
        );
        let unused = google.and_then(|google| {
            cx.graph.asking_for(&cx.graph.google_account(google.id)?.email, object.id).next()
        });
        let unused = unused.filter(|account| account.namespace.equals(&workload.namespace).is_possible());
        if near.is_none() && unused.is_none() && !cx.settings.complete {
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
            .severity(if cx.settings.complete { Severity::Error } else { Severity::Warning })
            .note("unless the cluster has it, no pod is created");
        match (near, unused) {
            (Some(Near::Elsewhere(found)), _) => finding
                .related(found.id, found.namespace.span, format!("it is in {}", found.namespace))
                .help("pods can use only a ServiceAccount of their own namespace"),
            (Some(near), _) => finding
                .related(near.object().id, near.object().name.span, "a similar name")
                .suggest(cx, name.text(), Some(near.object().name.text())),
            (None, Some(account)) => finding
                .label("this is the Google account's name")
                .related(account.resource, account.name.span, "this ServiceAccount acts as it")
                .suggest(cx, name.text(), Some(account.name.text())),
            (None, None) => finding,
        };
    }
}
