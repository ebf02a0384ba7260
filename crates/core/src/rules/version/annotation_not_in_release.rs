use iamgate_catalog::annotations::{self, Scope};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "annotation-not-in-release",
    family: Family::Version,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("annotation_not_in_release.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects.iter().filter(|object| object.managed().is_some()) {
        let Some(running) = object.release.installed else { continue };
        for entry in object.annotations {
            let Some(annotation) = annotations::find(&entry.key) else { continue };
            let applies = !matches!(annotation.scope, Scope::Kinds(kinds) if !kinds.contains(&object.kind));
            if applies && !annotation.is_read(object.kind, running) {
                let (what, releases) =
                    (format!("the annotation `{}`", annotation.name()), annotation.releases(object.kind));
                out.report(
                    object.id,
                    entry.key_span,
                    super::not_in_release(&what, &releases, object.release.version, running),
                )
                .note("it is ignored without a word")
                .help(format!("it works in {releases}"));
            }
        }
    }
}
