use iamgate_catalog::Parent;
use iamgate_catalog::annotations::{self, Scope};
use iamgate_model::{Answer, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::applies;
use crate::rules::prelude::*;
use iamgate_semantic::inventory::reads_project_annotation;

pub(super) const RULE: Rule = Rule {
    name: "misplaced-annotation",
    family: Family::Annotation,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("misplaced_annotation.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let known = |object: &Object<'_>| -> smallvec::SmallVec<[_; 4]> {
        object
            .annotations
            .iter()
            .enumerate()
            .filter_map(|(at, entry)| Some((at, annotations::find(&entry.key)?)))
            .collect()
    };
    let is_astray =
        |object: &Object<'_>| known(object).iter().any(|(_, annotation)| !applies(annotation, object));
    let any_astray = cx.objects.iter().any(is_astray);
    // An annotation that a kustomization stamps on every object is meant for those that read it.
    let mut effective = FxHashSet::default();
    let mut residents = FxHashMap::<_, Vec<&Object<'_>>>::default();
    for object in cx.objects.iter().filter(|object| any_astray && object.managed().is_some()) {
        let read = known(object).into_iter().filter(|(_, annotation)| applies(annotation, object));
        effective.extend(read.map(|(at, _)| object.annotations[at].key_span));
        residents.entry(object.namespace.text()).or_default().push(object);
    }

    for object in cx.objects.iter().filter(|object| object.managed().is_some() || object.is_core("Namespace"))
    {
        for (at, annotation) in known(object) {
            let (entry, name) = (&object.annotations[at], annotation.name());
            if applies(annotation, object) || effective.contains(&entry.key_span) {
                continue;
            }
            if object.is_core("Namespace") {
                let lacks = |resident: &&&Object<'_>| {
                    applies(annotation, resident) && resident.annotation(annotation.key).is_none()
                };
                let exposed =
                    residents.get(object.name.text()).and_then(|residents| residents.iter().find(lacks));
                let finding = out.report(
                    object.id,
                    entry.key_span,
                    format!("objects do not inherit `{name}` from their Namespace"),
                );
                match exposed {
                    Some(exposed) => {
                        finding.related(exposed.id, exposed.name.span, format!("{exposed} does not have it"))
                    }
                    None => finding.severity(Severity::Note),
                }
                .help("put the annotation on each object");
            } else if let Scope::Kinds(kinds) = annotation.scope {
                out.report(
                    object.id,
                    entry.key_span,
                    format!("`{name}` has no effect on {}", article(object.kind)),
                )
                .help(format!("remove it; it works only on {}", list(kinds, "and")));
            }
        }
        for label in object.labels().iter().filter(|label| object.annotation(&label.key).is_none()) {
            if annotations::find(&label.key).is_some() {
                out.report(object.id, label.key_span, format!("`{}` has no effect as a label", label.key))
                    .help("move it to `metadata.annotations`");
            }
        }
        ignored_project(cx, out, object);
    }
}

/// Newer kinds take their project only from `projectRef` or the Namespace.
fn ignored_project(cx: &Manifests<'_>, out: &mut Findings<'_>, object: &Object<'_>) {
    let (Some(facts), Some(entry)) = (object.managed(), object.annotation(annotations::PROJECT_ID)) else {
        return;
    };
    let parents = &facts.mapping.parents;
    if reads_project_annotation(object)
        || !parents.contains(&Parent::Project)
        || parents.iter().any(|p| object.spec(p.field()).is_some())
    {
        return;
    }
    let severity = match cx.project(object).equals(&Value::of(&entry.value)) {
        Answer::Yes => return,
        Answer::Unknown => Severity::Note,
        Answer::No => Severity::Warning,
    };
    out.report(
        object.id,
        entry.key_span,
        format!("{} does not read the `project-id` annotation", article(object.kind)),
    )
    .severity(severity)
    .note("its project comes from the Namespace instead")
    .help("set `spec.projectRef`");
}
