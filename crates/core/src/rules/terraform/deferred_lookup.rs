use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "deferred-lookup",
    family: Family::Terraform,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("deferred_lookup.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, deferral) in input.in_roots(|root| &root.deferrals) {
        let victims = super::first_of(deferral.victims.iter().map(|(place, _)| place));
        let finding = out
            .report_place(&deferral.cause, format!("any change to {} replaces {victims}", deferral.trigger)).unit(unit).values([&deferral.trigger])
            .note("Terraform deletes and remakes them though nothing differs; access is gone in between, and stays gone if the apply stops");
        match deferral.model {
            Some(release) => finding.label(format!("while that is pending, the workload-identity module {release} puts off looking up its account")),
            None => finding.label("while this is pending").related_place(&deferral.lookup, "this lookup is put off until apply"),
        };
        for (victim, argument) in deferral
            .victims
            .iter()
            .take(super::SHOWN)
            .filter(|(victim, _)| victim.span != deferral.lookup.span)
        {
            finding.related_place(victim, format!("so `{argument}` is unknown, which forces replacement"));
        }
        finding.help(match deferral.model {
            Some(release) if release.series() == iamgate_catalog::Version::new(16, 0, 0) => "use release 16.1.0 or later of the module",
            _ if deferral.through_module => "remove the module's `depends_on`, and pass in the values that it needs",
            _ => "use the resource's own attributes in place of the lookup, or build the value from names that are known",
        });
    }
}
