use iamgate_model::Principal;
use iamgate_syntax::edit::Edit;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-member",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_member.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for grant in &cx.graph.grants {
        let (owner, value) = (cx.graph.owner(grant), &grant.member.value);
        match &grant.member.principal {
            Principal::Other
                if value.text().starts_with("deleted:") && cx.object(owner).terraform.is_some() =>
            {
                out.report_grant(cx, grant, value.span, "the Google provider refuses a `deleted:` member")
                    .help("remove it");
            }
            Principal::Invalid(flaw) => {
                let finding = out
                    .report_grant(
                        cx,
                        grant,
                        value.span,
                        format!("{} has a member that Google refuses", cx.object(owner)),
                    )
                    .label(&flaw.reason)
                    .note(super::refused(cx.object(owner)))
                    .suggest(cx, value.text(), flaw.meant.as_ref());
                let written = cx.input.source(value.span).slice(value.span);
                if cx.object(owner).terraform.is_some()
                    && written.ends_with(".email")
                    && !written.contains('"')
                {
                    let text = format!("\"serviceAccount:${{{written}}}\"");
                    finding
                        .help("put `serviceAccount:` before the email")
                        .unsafe_fix(Some(Edit { span: value.span, text }));
                }
            }
            Principal::People(_) | Principal::Account(_) | Principal::Domain(_) | Principal::Pods(_) => {
                let Some((kind, rest)) = value.known().and_then(|text| text.rsplit_once(':')) else {
                    continue;
                };
                if rest.contains(char::is_uppercase) && !rest.starts_with("//") {
                    out.report_grant(cx, grant, value.span, format!("the member `{value}` has capitals"))
                        .severity(Severity::Note)
                        .note("Google may return it in lower case, and an IAMPartialPolicy then never removes it")
                        .suggest(cx, value.text(), Some(format!("{kind}:{}", rest.to_lowercase())));
                }
            }
            _ => {}
        }
    }
}
