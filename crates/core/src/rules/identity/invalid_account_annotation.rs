use iamgate_model::Cause;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-account-annotation",
    family: Family::Identity,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_account_annotation.md"),
    check: Check::Model(check),
};

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    for (account, link) in model.links() {
        let (Some((annotation, _)), Some(Cause::InvalidAddress(flaw))) = (&account.annotation, &link.cause)
        else {
            continue;
        };
        let id = account.resource;
        let bare = annotation.text()[annotation.masked().rfind([':', '/']).map_or(0, |at| at + 1)..].trim();
        let is_wrapped = bare != annotation.text() && bare.ends_with(".gserviceaccount.com");
        let declared = || model.accounts_with_id(bare.split('@').next()?, id).next()?.email.known();
        let meant = is_wrapped.then(|| bare.to_owned()).or_else(declared);
        out.report(
            id,
            annotation.span,
            format!("{} does not name a Google service account", model.describe(id)),
        )
        .against(LinkId::ActsAs(id))
        .label(&flaw.reason)
        .blame_piece(flaw.piece)
        .note("pods are refused when they ask for a token")
        .help("write it as `NAME@PROJECT.iam.gserviceaccount.com`")
        .suggest(annotation.text(), meant.filter(|meant| meant != annotation.text() && flaw.piece.is_none()));
    }
}
