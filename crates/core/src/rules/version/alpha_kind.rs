use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "alpha-kind",
    family: Family::Version,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("alpha_kind.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in
        cx.objects.iter().filter(|object| object.version.contains("alpha") && object.schema.is_some())
    {
        let Some(facts) = object.managed() else { continue };
        let finding =
            out.report(object.id, object.span_of("apiVersion"), format!("{object} uses an alpha API"));
        match facts.definition.versions.iter().find(|served| !served.name.contains("alpha")) {
            Some(stable) => finding.help(format!("use `{}/{}`", object.group, stable.name)),
            None => finding
                .note("its CRD may have to be installed and upgraded by hand, and can change without notice"),
        };
    }
}
