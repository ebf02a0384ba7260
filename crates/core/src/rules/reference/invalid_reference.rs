use iamgate_catalog::{Controller, external_only};
use iamgate_model::{Value, placeholder};

use super::is_object_name;
use crate::rules::prelude::*;
use iamgate_semantic::references::Reference;

pub(super) const RULE: Rule = Rule {
    name: "invalid-reference",
    family: Family::Reference,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_reference.md"),
    check: Check::Manifests(check),
};

const NEVER_READY: &str = "the reference never resolves";

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for reference in cx.references.all() {
        let from = cx.object(reference.from);
        if let Some(name) = reference
            .name()
            .filter(|_| reference.node.get("name").is_some_and(|name| name.as_str().is_some()))
        {
            named(cx, out, from, reference, &name);
        }
        if reference.is_iam_target(from) {
            target(cx, out, from, reference);
        }
    }
}

fn named(
    cx: &Manifests<'_>,
    out: &mut Findings<'_>,
    from: &Object<'_>,
    reference: &Reference<'_>,
    name: &Value,
) {
    // A setter changes the parts of an address, not that it is one.
    let addressed =
        Some(name.text()).filter(|text| text.contains('@') && text.ends_with(".gserviceaccount.com"));
    let Some(text) = name.written().filter(|text| !text.is_empty()).or(addressed) else { return };
    // Only direct controllers look for the BillingAccount objects that later releases have.
    let finds = |kind| {
        from.controller() == Some(Controller::Direct)
            && !reference.is_iam_target(from)
            && cx.kinds_at(from.id).get(kind).is_some()
    };
    let no_objects = reference.kind.filter(|kind| external_only(kind).is_some() && !finds(kind));
    let message = match no_objects {
        Some(kind) => format!("`{}` cannot refer to {} by `name`", reference.field, article(kind)),
        None if !is_object_name(&placeholder::filled(text, "x")) => {
            format!("`{text}` cannot be the name of an object")
        }
        None => return,
    };
    let finding = out.report(from.id, name.span, message).note(NEVER_READY);
    if let Some(entry) = reference.node.entry("name").filter(|_| reference.takes_external) {
        let alone = reference.node.get("namespace").or(reference.node.get("external")).is_none();
        finding
            .help("use `external` for a resource's name in Google Cloud")
            .unsafe_fix(cx.rewrite(entry.key_span, "name", "external").filter(|_| alone));
    } else if reference.field == "serviceAccountRef" {
        finding.help(format!("use `member: serviceAccount:{text}` instead of `memberFrom`"));
    }
}

fn target(cx: &Manifests<'_>, out: &mut Findings<'_>, from: &Object<'_>, reference: &Reference<'_>) {
    let field = |name| {
        reference
            .node
            .get(name)
            .filter(|node| !iamgate_semantic::schema::is_placeholder(node, placeholder::Forms::Marked))
    };
    let Some((kind, span)) = field("kind").and_then(|node| Some((node.as_str()?, node.span))) else { return };
    let external = external_only(kind);
    let (group, versions): (&str, Vec<&str>) = match (cx.kinds_at(from.id).get(kind), &external) {
        (_, Some((group, _))) => (group, vec!["v1beta1"]),
        (Some(facts), None) => {
            (&facts.definition.group, facts.definition.versions.iter().map(|it| &*it.name).collect())
        }
        (None, None) => {
            let names = || cx.kinds.catalog.names().chain(["Organization", "BillingAccount"]);
            let by_ending = || {
                names().filter(|name| kind.len() > 3 && name.ends_with(kind)).min_by_key(|name| name.len())
            };
            let exists = cx.kinds.catalog.kind(kind).is_some();
            let release = if exists { format!(" {}", from.release.running()) } else { String::new() };
            out.report(from.id, span, format!("Config Connector{release} has no kind `{kind}`"))
                .severity(if from.release.is_ahead() { Severity::Warning } else { Severity::Error })
                .note("Config Connector's webhook denies the object")
                .suggest(kind, closest(kind, names()).or_else(by_ending).filter(|_| !exists));
            return;
        }
    };
    if let Some((written, span)) = field("apiVersion").and_then(|node| Some((node.as_str()?, node.span)))
        && written.split_once('/').is_none_or(|written| written.0 != group || !versions.contains(&written.1))
    {
        // With `external` nothing is fetched, and only the group is used.
        let same_group = Some(group) == written.split('/').next();
        let legacy_project = kind == "Project" && !written.contains('/');
        let harmless =
            reference.node.get("name").is_none() && (same_group || legacy_project) && external.is_none();
        let verb = if external.is_some() { "cannot be a target" } else { "is not served" };
        out.report(from.id, span, format!("{kind} {verb} at `{written}`"))
            .severity(if harmless { Severity::Note } else { Severity::Error })
            .note(if harmless {
                "it works only because the target is external"
            } else {
                "the grant never applies, and `resourceRef` cannot be edited afterwards"
            })
            .suggest(written, versions.first().map(|version| format!("{group}/{version}")));
    }
    let has_crd = cx.kinds_at(from.id).get(kind).is_some();
    if external.is_some() && has_crd && reference.node.get("apiVersion").is_none() {
        let meant = format!("{group}/v1beta1");
        out.report(from.id, span, format!("{} as a target needs an `apiVersion`", article(kind)))
            .severity(Severity::Warning)
            .note("from 1.135 the webhook fills in that of the kind's CRD, and then denies the object")
            .help(format!("set `apiVersion: {meant}`"))
            .unsafe_fix(cx.set(from, &["spec", "resourceRef", "apiVersion"], &meant));
    }
    if reference.node.entries().len() == 1 {
        out.report(from.id, span, format!("`resourceRef` of {from} names no resource"))
            .severity(if kind == "Project" { Severity::Warning } else { Severity::Error })
            .note("the webhook adds an `apiVersion`, and the schema then asks for `name` or `external`")
            .help("add `name` or `external`");
    }
}
