use crate::rules::prelude::*;
use crate::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "field-not-in-release",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("field_not_in_release.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let Some(running) = cx.release.installed else { return };
    for violation in &cx.verdicts.violations {
        let ViolationKind::UnknownField(entry) = violation.kind else { continue };
        let object = cx.object(violation.object);
        let Some(releases) = violation.releases_with_field(object) else { continue };
        let what = format!("`{}` of {}", violation.path.join(&entry.key), object.kind);
        out.report(
            object.id,
            violation.span,
            super::not_in_release(&what, &releases, cx.release.version, running),
        )
        .severity(super::severity(cx, &releases))
        .note("the apply is refused, or with lax validation the field is dropped without a word")
        .help(format!("remove the field, or run a release that has it: {releases}"));
    }
}
