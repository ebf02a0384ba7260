use iamgate_catalog::Parent;

use super::is_project_id;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-parent",
    family: Family::Annotation,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_parent.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects {
        let Some(facts) = object.managed() else { continue };
        if !facts.inherits_parent {
            direct(cx, out, object);
            continue;
        }
        let (containers, parents) = (&facts.mapping.containers, &facts.mapping.parents);
        let possible = if parents.is_empty() { containers } else { parents };
        let annotated = |holder: &Object<'_>, parents: &[Parent]| {
            parents
                .iter()
                .filter_map(|parent| parent.annotation())
                .any(|key| holder.annotation(key).is_some())
        };
        let namespace = cx.namespace_of(object);
        let is_ambiguous = namespace.is_none() && cx.namespaces_of(object).is_some();
        if possible.is_empty()
            || is_ambiguous
            || parents.iter().any(|parent| object.spec(parent.field()).is_some())
            || annotated(object, containers)
            || namespace.is_some_and(|namespace| annotated(namespace, possible))
        {
            continue;
        }
        if !possible.contains(&Parent::Project) {
            let fields = list(possible.iter().map(|parent| format!("spec.{}", parent.field())), "or");
            out.report(
                object.id,
                object.name.span,
                format!("{object} names no folder or organization to live in"),
            )
            .severity(if namespace.is_some() { Severity::Error } else { Severity::Warning })
            .note("unless its Namespace is annotated with one, Config Connector's webhook denies the object")
            .help(format!("set {fields}"));
        } else if let Some(name) = object.namespace.known().filter(|_| cx.default_project(object).is_none()) {
            let impossible = !is_project_id(name, 6) || name == "default";
            let finding = out
                .report(
                    object.id,
                    object.name.span,
                    format!("{object} names no project, so its namespace's name `{name}` is taken for one"),
                )
                .help("annotate the object or its Namespace with `cnrm.cloud.google.com/project-id`");
            match namespace {
                Some(namespace) if impossible => finding
                    .related(
                        namespace.id,
                        namespace.name.span,
                        "this has no `project-id` annotation, and cannot be a project's id",
                    )
                    .note("creation fails with a 403 for a project that does not exist"),
                Some(namespace) => finding.severity(Severity::Note).related(
                    namespace.id,
                    namespace.name.span,
                    "this has no `project-id` annotation",
                ),
                None => finding
                    .severity(Severity::Note)
                    .note("the Namespace is not in the input, and may have the annotation"),
            };
        }
    }
}

/// A direct controller looks at `projectRef` and the object's annotation, never at the Namespace.
fn direct(cx: &Manifests<'_>, out: &mut Findings<'_>, object: &Object<'_>) {
    let Some(spec) = object.spec_schema() else { return };
    let optional =
        spec.fields.contains_key("projectRef") && !spec.required.iter().any(|field| field == "projectRef");

    let is_top_level =
        |reference: &iamgate_semantic::references::Reference<'_>| object.spec(reference.field).is_some();
    let has_parent =
        cx.references.from(object.id).iter().any(is_top_level) || object.spec("parent").is_some();
    let choice = !spec.one_of.is_empty() || !spec.constraints.is_empty();
    if optional
        && !has_parent
        && !choice
        && object.annotation(iamgate_catalog::annotations::PROJECT_ID).is_none()
    {
        out.report(
            object.id,
            object.name.span,
            format!("{object} names no project, and its kind does not inherit one from the Namespace"),
        )
        .severity(Severity::Error)
        .note("the object fails with `cannot find project id`")
        .help("set `spec.projectRef`");
    }
}
