use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "invalid-value",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_value.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for violation in &cx.verdicts.violations {
        let (path, written) = (&violation.path, violation.node.as_str().unwrap_or_default());
        let (problem, meant) = match &violation.kind {
            ViolationKind::NotAllowed => {
                let allowed = &violation.schema.allowed;
                let words = allowed
                    .iter()
                    .map(|value| value.as_str().map_or_else(|| value.to_string(), String::from));
                let meant = closest(written, allowed.iter().filter_map(|value| value.as_str()));
                (format!("must be {}", list(words, "or")), meant.map(String::from))
            }
            ViolationKind::BadValue(_)
                if violation.schema.pattern.as_ref().is_some_and(|pattern| pattern.contains("roles/")) =>
            {
                let name = written.trim().rsplit('/').next().unwrap_or_default();
                let forms = "`roles/NAME`, `projects/ID/roles/NAME` or `organizations/ID/roles/NAME`";
                let meant = iamgate_catalog::roles::exists(name).then(|| format!("roles/{name}"));
                (format!("must be {forms}, with only letters, digits, `_` and `.` in NAME"), meant)
            }
            ViolationKind::BadValue(problem) => (problem.clone(), None),
            _ => continue,
        };
        out.report(violation.object, violation.span, format!("`{path}` {problem}"))
            .severity(super::severity(cx, violation))
            .suggest(written, meant);
    }
}
