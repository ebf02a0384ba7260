use iamgate_catalog::annotations::{PROJECT_ID, STATE_INTO_SPEC};
use iamgate_model::Answer;
use iamgate_syntax::words::count;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "immutable-annotation-changed",
    family: Family::Change,
    severity: Severity::Error,
    needs: Needs::Base,
    doc: include_str!("immutable_annotation_changed.md"),
    check: Check::Change(check),
};

fn check<'a>(cx: &Manifests<'a>, diff: &Diff<'a>, out: &mut Findings<'_>) {
    for update in &diff.updates {
        for breach in update.obstacles().iter().filter(|breach| breach.is_annotation) {
            super::report_breach(out, update, breach).help(match &*breach.name {
                STATE_INTO_SPEC => "undo the edit; to switch, abandon the resource, delete the object, and acquire it with a new one",
                _ => "undo the edit; a resource in another parent is another resource, and needs a new object",
            });
        }
    }

    // The project was stamped on each object when it was created.
    let mut stranded = FxHashMap::<_, usize>::default();
    for old in
        diff.before.objects.iter().filter(|old| old.managed().is_some_and(|facts| facts.inherits_parent))
    {
        let Some(new) = diff.new_of(old.id).map(|new| cx.object(new)) else { continue };
        let inherits = [old, new]
            .iter()
            .all(|it| it.annotation(PROJECT_ID).is_none() && it.spec("projectRef").is_none());
        if inherits && diff.before.project(old).equals(&cx.project(new)) == Answer::No {
            cx.namespace_of(new)
                .into_iter()
                .for_each(|namespace| *stranded.entry(namespace.id).or_default() += 1);
        }
    }
    for (namespace, objects) in stranded {
        let Some(entry) = cx.object(namespace).annotation(PROJECT_ID) else { continue };
        let message = format!(
            "the new project of {} does not apply to {}",
            cx.object(namespace),
            count(objects, "existing object")
        );
        out.report(namespace, entry.value.span, message)
            .severity(Severity::Warning)
            .note("they stay in the old project, and only objects that are created later go to this one")
            .help("use another namespace for the new project");
    }
}
