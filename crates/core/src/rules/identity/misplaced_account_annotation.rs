use iamgate_load::{ACCOUNT_ANNOTATION, IdleAnnotation};
use iamgate_model::Email;
use iamgate_semantic::{pod_template, stray_annotation};
use iamgate_syntax::Entry;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "misplaced-account-annotation",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("misplaced_account_annotation.md"),
    check: Check::Manifests(check),
};

const IGNORED: &str =
    "GKE reads it only from a ServiceAccount's annotations, so the pods do not act as the Google account";

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.all("", "ServiceAccount") {
        let Some(entry) = stray_annotation(object) else { continue };
        let finding = out
            .report(object.id, entry.key_span, format!("`{}` has no effect here", entry.key))
            .missing_link(object.id, "acts as", asked_for(object, entry))
            .note(IGNORED);
        if let Some(own) = object.annotation(ACCOUNT_ANNOTATION) {
            finding
                .related(object.id, own.value.span, "the pods ask for this instead")
                .help(format!("write it as the annotation `{ACCOUNT_ANNOTATION}`, in place of the other"));
            continue;
        }
        let grants = cx.graph.kubernetes_account(object.id).into_iter().flat_map(|it| cx.graph.grants_to(it));
        for binding in grants
            .filter(|grant| grant.is_workload_identity() && cx.places.sees(cx.graph.owner(grant), object.id))
        {
            finding.against_grant(&cx.graph, binding);
        }
        match entry.key == ACCOUNT_ANNOTATION {
            true => finding.help("move it from `labels` to `annotations`"),
            false => finding.suggest(&entry.key, Some(ACCOUNT_ANNOTATION)),
        };
    }
    for workload in &cx.graph.workloads {
        let object = cx.object(workload.resource);
        let on_pods = pod_template(object)
            .and_then(|template| template.at(&["metadata", "annotations"])?.entry(ACCOUNT_ANNOTATION));
        let Some(entry) = on_pods.or(object.annotation(ACCOUNT_ANNOTATION)) else { continue };
        let account = workload.account.and_then(|account| cx.graph.kubernetes_account(account));
        let finding = out
            .report(object.id, entry.key_span, format!("`{ACCOUNT_ANNOTATION}` has no effect on {object}"))
            .missing_link(object.id, "acts as", asked_for(object, entry));
        match account {
            Some(account) if account.annotation.is_some() => {
                finding.severity(Severity::Note).help("remove it; the ServiceAccount has its own")
            }
            Some(account) => finding
                .note(IGNORED)
                .related(account.resource, account.name.span, "it belongs on this")
                .help("move it to the ServiceAccount"),
            // A named account that we cannot see may well have it too.
            None if workload.account_name.is_some() && !cx.input.is_complete => {
                finding.severity(Severity::Note).note(IGNORED)
            }
            None => finding
                .note(IGNORED)
                .help("put it on a ServiceAccount, and name that in `serviceAccountName`"),
        };
    }
    let asked = std::cell::LazyCell::new(|| {
        let annotations = cx.graph.kubernetes_accounts.iter().filter_map(|it| it.annotation.as_ref());
        rustc_hash::FxHashSet::from_iter(annotations.map(|(value, _)| value.text()))
    });
    for IdleAnnotation { entry, why } in &cx.input.idle_annotations {
        let is_needless =
            entry.value.as_str().is_none_or(|address| address.is_empty() || asked.contains(address));
        out.report_at(None, entry.key_span, format!("`{}` has no effect here", entry.key))
            .severity(if is_needless { Severity::Note } else { Severity::Warning })
            .values(entry.value.as_str())
            .missing_link(
                End::KubernetesAccount("no ServiceAccount".into()),
                "acts as",
                End::GoogleAccount(Email::parse(&iamgate_model::Value::of(&entry.value)), None),
            )
            .label(*why)
            .note(IGNORED)
            .help("put it in the map `annotations` of a ServiceAccount that the chart creates");
    }
    for object in cx.of_kind("IAMServiceAccount").chain(cx.all("", "Namespace")) {
        let Some(entry) = object.annotation(ACCOUNT_ANNOTATION) else { continue };
        let email = Email::parse(&object.value(&entry.value));
        if cx.graph.asking_for(&email, object.id).next().is_none() {
            out.report(
                object.id,
                entry.key_span,
                format!("`{ACCOUNT_ANNOTATION}` has no effect on {object}"),
            )
            .missing_link(object.id, "acts as", asked_for(object, entry))
            .note(IGNORED)
            .help("move it to the Kubernetes ServiceAccount");
        }
    }
}

fn asked_for(object: &Object<'_>, entry: &Entry) -> End {
    End::GoogleAccount(Email::parse(&object.value(&entry.value)), Some(object.id))
}
