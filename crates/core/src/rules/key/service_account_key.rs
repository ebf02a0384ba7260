use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "service-account-key",
    family: Family::Key,
    severity: Severity::Note,
    needs: Needs::Object,
    doc: include_str!("service_account_key.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for key in cx.graph.keys.iter().filter(|key| cx.object(key.resource).terraform.is_none()) {
        let object = cx.object(key.resource);
        out.report(object.id, object.span_of("kind"), format!("{object} can leak keys of {}", key.account)).values([&key.account])
            .note("Config Connector can lose track of a key while creating it, and then creates another; no release or apply order prevents that")
            .help("use Workload Identity, or Workload Identity Federation outside GKE");
    }
}
