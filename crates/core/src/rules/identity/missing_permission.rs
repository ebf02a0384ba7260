use std::cell::LazyCell;

use iamgate_model::Answer;
use iamgate_semantic::Permissions;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "missing-permission",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_permission.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let permissions = LazyCell::new(|| Permissions::new(cx));
    for client in cx.clients().iter().filter(|it| !it.needs.is_empty()) {
        let Some((Some(account), Answer::Yes)) = cx.account_of(client) else { continue };
        let object = cx.object(client.resource);
        let who = account.email().map_or_else(|| account.to_string(), ToString::to_string);
        for need in client.needs.iter().filter(|it| permissions.has(account, it) == Answer::No) {
            out.report(
                object.id,
                need.span,
                format!("{object} needs {} on {}, and nothing gives that to {who}", need.permission, need.on),
            )
            .always_counts()
            .missing_link(object.id, "uses", End::Other(need.on.clone()))
            .related(account.resource, account.name.span, format!("{} calls Google as this", client.add_on))
            .note("Google answers with a 403, unless it is granted outside these files")
            .help(need.remedy());
        }
    }
}
