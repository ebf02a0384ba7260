use iamgate_model::placeholder::Forms;
use iamgate_syntax::Span;

use crate::report::Draft;
use crate::rules::prelude::*;
use iamgate_semantic::inventory::{CONTEXT, INSTALLATION};
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "invalid-operator-config",
    family: Family::Identity,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_operator_config.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.of_kind(INSTALLATION).chain(cx.of_kind(CONTEXT)) {
        let only = format!("{}.core.cnrm.cloud.google.com", object.kind.to_lowercase());
        if object.name.known().is_some_and(|name| name != only) {
            report(out, object, object.name.span, format!("a {} must be named `{only}`", object.kind))
                .note("the object is admitted, and the operator then marks it unhealthy and ignores it")
                .suggest(object.name.text(), Some(only));
        }
    }
    cx.of_kind(INSTALLATION).for_each(|object| installation(out, object));
    cx.of_kind(CONTEXT).for_each(|object| context(cx, out, object));
}

fn installation(out: &mut Findings<'_>, object: &Object<'_>) {
    let credentials: Vec<_> = object
        .node
        .entries_at(&["spec"])
        .iter()
        .filter(|entry| {
            matches!(entry.key.as_str(), "googleServiceAccount" | "credentialSecretName")
                && (!entry.value.is_null() || entry.value.templated)
        })
        .collect();
    let mode = object.spec("mode");
    match (mode.map(|mode| (mode.as_str(), mode.span)), &credentials[..]) {
        (Some((Some("cluster"), span)), []) => {
            report(out, object, span, "cluster mode needs `googleServiceAccount` or `credentialSecretName`");
        }
        (Some((Some("cluster"), _)), [first, second]) => {
            report(out, object, second.key_span, "cluster mode takes only one identity").related(
                object.id,
                first.key_span,
                "this is another",
            );
        }
        (Some((Some("namespaced"), _)) | None, [first, ..]) => {
            report(out, object, first.key_span, format!("`{}` has no place in namespaced mode", first.key))
                .label(if mode.is_some() {
                    "only for cluster mode"
                } else {
                    "only for cluster mode, and the default is namespaced"
                })
                .help("set `mode: cluster`, or give each namespace a ConfigConnectorContext");
        }
        _ => {}
    }
}

fn context(cx: &Manifests<'_>, out: &mut Findings<'_>, object: &Object<'_>) {
    if let Some((installation, mode)) =
        cx.installation(object).and_then(|found| Some((found, found.spec("mode")?)))
        && mode.as_str() == Some("cluster")
    {
        report(out, object, object.span_of("kind"), "a ConfigConnectorContext does not work in cluster mode")
            .severity(if cx.applied_together(installation, object) {
                Severity::Error
            } else {
                Severity::Note
            })
            .related(installation.id, mode.span, "the mode is set here")
            .note("the operator marks it unhealthy, and the namespace uses the cluster's identity")
            .help("remove it, or switch to namespaced mode");
    }
    let policy = object.spec("requestProjectPolicy");
    let billed = policy.filter(|policy| policy.as_str() == Some("BILLING_PROJECT"));
    match (billed, object.spec("billingProject").filter(|project| project.as_str() != Some(""))) {
        (Some(policy), None) => {
            _ = report(out, object, policy.span, "`BILLING_PROJECT` needs `spec.billingProject`")
        }
        (None, Some(project)) if !policy.is_some_and(|policy| is_placeholder(policy, Forms::Marked)) => {
            report(
                out,
                object,
                project.span,
                "`billingProject` needs `requestProjectPolicy: BILLING_PROJECT`",
            );
        }
        _ => {}
    }
}

fn report<'f>(
    out: &'f mut Findings<'_>,
    object: &Object<'_>,
    span: Span,
    message: impl Into<String>,
) -> &'f mut Draft {
    let controller = super::controller(object.namespace.known().filter(|_| object.is(CONTEXT)));
    out.report(object.id, span, message).missing_link(object.id, "sets up", controller)
}
