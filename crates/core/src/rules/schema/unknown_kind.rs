use iamgate_catalog::GROUP_SUFFIX;
use iamgate_model::placeholder::{self, Forms};
use iamgate_syntax::words;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "unknown-kind",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unknown_kind.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects.iter().filter(|object| object.schema.is_none()) {
        let written = object.node.str_at(&["apiVersion"]).unwrap_or_default();
        if placeholder::any(written, Forms::Marked) || placeholder::any(object.kind, Forms::Marked) {
            continue;
        }
        let known = cx.kinds.catalog.kind(object.kind);
        let latest =
            object.facts.map(|facts| facts.definition).or_else(|| Some(&known?.definitions.last()?.value));
        let ours = object.is_config_connector()
            || written.contains("cnrm.")
            || latest.is_some_and(|latest| words::slip(object.group, &latest.group).is_some());
        let ahead = if object.release.is_ahead() && object.group.ends_with(GROUP_SUFFIX) {
            Severity::Warning
        } else {
            Severity::Error
        };
        let elsewhere = || {
            known.is_some_and(|kind| {
                !kind
                    .releases_where(|d| d.group == object.group && d.schema(object.version).is_some())
                    .is_empty()
            })
        };

        if let Some(latest) = latest.filter(|_| ours && (object.facts.is_some() || !elsewhere())) {
            // An apiVersion that another release serves is for the `version` rules.
            if !elsewhere() {
                out.report(
                    object.id,
                    object.span_of("apiVersion"),
                    format!("`{written}` has no kind {}", object.kind),
                )
                .severity(if object.group == latest.group { ahead } else { Severity::Error })
                .note("the apply fails with `no matches for kind`")
                .suggest(written, Some(latest.api_version()));
            }
        } else if ours && known.is_none() {
            let service = object.group.split('.').next().unwrap_or_default();
            let names = || cx.kinds.catalog.names();
            let prefixed =
                || names().find(|name| name.eq_ignore_ascii_case(&format!("{service}{}", object.kind)));
            out.report(
                object.id,
                object.span_of("kind"),
                format!("Config Connector has no kind {}", object.kind),
            )
            .severity(ahead)
            .note("the apply fails with `no matches for kind`")
            .suggest(object.kind, closest(object.kind, names()).or_else(prefixed));
        } else if object.kind == "ServiceAccount"
            && (!object.group.contains('.') || object.group.ends_with(".k8s.io"))
        {
            out.report(
                object.id,
                object.span_of("apiVersion"),
                format!("`{written}` has no kind ServiceAccount"),
            )
            .suggest(written, Some("v1"));
        } else if !object.kind.is_ascii() || !written.is_ascii() {
            let field = if written.is_ascii() { "kind" } else { "apiVersion" };
            out.report(
                object.id,
                object.span_of(field),
                format!("`{field}` has a character that is not ASCII, so it names no kind"),
            );
        } else if written == "v1" && closest(object.kind, ["ServiceAccount"]).is_some() {
            out.report(object.id, object.span_of("kind"), format!("`v1` has no kind {}", object.kind))
                .suggest(object.kind, Some("ServiceAccount"));
        }
    }
}
