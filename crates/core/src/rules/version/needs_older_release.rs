use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "needs-older-release",
    family: Family::Version,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("needs_older_release.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let newest = iamgate_catalog::newest();
    let mut report = |object: &Object<'_>, span, releases, label: String| {
        out.report(object.id, span, format!("{object} is accepted only by Config Connector {releases}"))
            .label(label)
            .help("update the object, or give the installed release with `--kcc-version`");
    };
    for (object, releases) in super::unserved(cx).filter(|(object, _)| object.release.installed.is_none()) {
        let field = if object.facts.is_some() { "apiVersion" } else { "kind" };
        report(object, object.span_of(field), releases, format!("{newest} does not serve this"));
    }
    for (violation, releases) in &cx.verdicts.outdated {
        let label = match &violation.kind {
            ViolationKind::UnknownField(_) => format!("{newest} has no such field"),
            ViolationKind::MissingField(name) => format!("{newest} requires `{}`", violation.path.join(name)),
            ViolationKind::WrongType => format!("in {newest} this is {}", violation.schema.ty.describe()),
            ViolationKind::NotAllowed => format!("{newest} does not allow this value"),
            ViolationKind::BadValue(problem) | ViolationKind::BadCombination(problem) => {
                format!("in {newest} this {problem}")
            }
        };
        report(cx.object(violation.object), violation.span, releases.clone(), label);
    }
}
