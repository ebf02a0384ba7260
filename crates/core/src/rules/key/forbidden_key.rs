use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "forbidden-key",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("forbidden_key.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    if cx.settings.all_guardrails().any(|guardrails| guardrails.no_keys) {
        for object in cx.of_kind(crate::graph::KEY).chain(cx.all("terraform", "google_service_account_key")) {
            let keys = &cx.graph.keys;
            let account = keys.binary_search_by_key(&object.id, |key| key.resource).ok();
            out.report(
                object.id,
                object.span_of("kind"),
                format!("{object} is a service account key, which the guardrails forbid"),
            )
            .values(account.map(|at| &keys[at].account))
            .help("use Workload Identity, or Workload Identity Federation outside GKE");
        }
    }
}
