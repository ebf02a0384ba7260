use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "field-not-in-release",
    family: Family::Version,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("field_not_in_release.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for violation in &cx.verdicts.violations {
        let ViolationKind::UnknownField(entry) = violation.kind else { continue };
        let object = cx.object(violation.object);
        let Some(running) = object.release.installed else { continue };
        let Some(releases) = violation.releases_with_field(object) else { continue };
        let what = format!("`{}` of {}", violation.path.join(&entry.key), object.kind);
        out.report(
            object.id,
            violation.span,
            super::not_in_release(&what, &releases, object.release.version, running),
        )
        .severity(super::severity(object, &releases))
        .note("the apply is refused, or with lax validation the field is dropped without a word")
        .help(format!("remove the field, or run a release that has it: {releases}"));
    }
}
