use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "stranded-grant",
    family: Family::Terraform,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("stranded_grant.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, (account, grants)) in input.in_plans(|plan| &plan.stranded) {
        let finding = out
            .report_place(
                account,
                format!(
                    "this plan replaces {}, and leaves {} as it is",
                    account.address,
                    super::first_of(grants.iter())
                ),
            )
            .unit(unit)
            .note("a new account has none of the old one's roles, though its email is the same")
            .help(
                "plan again with `-replace` for each grant, or give them `replace_triggered_by` the account",
            );
        grants.iter().take(super::SHOWN).for_each(|grant| {
            _ = finding.related_place(grant, "this names the account, and does not change")
        });
    }
}
