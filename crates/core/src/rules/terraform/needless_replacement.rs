use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "needless-replacement",
    family: Family::Terraform,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("needless_replacement.md"),
    check: Check::Input(check),
};

fn check(input: &Input, out: &mut Findings<'_>) {
    for (unit, chain) in input.in_plans(|plan| &plan.needless) {
        let (victims, lookups) =
            (super::first_of(chain.victims.iter()), super::first_of(chain.lookups.iter()));
        let trigger = if chain.triggers.is_empty() {
            "something that the lookup depends on".into()
        } else {
            super::first_of(chain.triggers.iter())
        };
        let through = chain
            .module
            .as_ref()
            .map(|module| format!(", through the `depends_on` of {module},"))
            .unwrap_or_default();
        let finding = out
            .report_place(&chain.victims[0], format!("this plan replaces {victims} only because a lookup is put off")).unit(unit)
            .label("deleted and made again")
            .note(format!(
                "the change to {trigger}{through} put off {lookups}, which made {} unknown, which replaces {}",
                list(&chain.arguments, "and"),
                iamgate_syntax::words::count(chain.victims.len(), "resource"),
            ))
            .help(match &chain.module {
                Some(module) => format!("remove `depends_on` from {module}, or use the resource's own attributes in place of the lookup; until then apply the change first, with `-target`"),
                None => "use the resource's own attributes in place of the lookup; until then apply the change first, with `-target`".into(),
            });
        chain
            .triggers
            .iter()
            .take(1)
            .for_each(|trigger| _ = finding.related_place(trigger, "this change is pending"));
        chain
            .lookups
            .iter()
            .take(1)
            .for_each(|lookup| _ = finding.related_place(lookup, "so this is read only during apply"));
        chain.victims[1..]
            .iter()
            .take(super::SHOWN - 1)
            .for_each(|victim| _ = finding.related_place(victim, "replaced too"));
    }
}
