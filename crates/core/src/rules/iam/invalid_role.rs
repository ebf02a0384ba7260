use std::cell::LazyCell;

use iamgate_catalog::roles;
use iamgate_model::Value;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-role",
    family: Family::Iam,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_role.md"),
    check: Check::Model(check),
};

const PARENTS: [&str; 2] = ["projects", "organizations"];

fn check(model: &Model<'_>, out: &mut Findings<'_>) {
    let refused = LazyCell::new(|| model.refused_by_schemas());
    for grant in model.grants.iter().filter(|it| is_malformed(&it.role) && !refused.contains(&it.role.span)) {
        let role = &grant.role;
        // A module may put a parent before a name that it takes for a custom role's.
        let piece = role.text().rfind('/').and_then(|slash| role.piece_elsewhere(slash));
        out.report_grant(model, grant, role.span, format!("`{role}` is not the name of a role"))
            .against_grant(model, grant)
            .blame_piece(piece)
            .note(model.policy(grant).refusal())
            .help("write `roles/NAME`, `projects/ID/roles/NAME` or `organizations/NUMBER/roles/NAME`")
            .suggest(role.text(), meant(role).filter(|_| piece.is_none()));
    }
}

/// A placeholder may stand for several segments, so only those before the first are judged.
fn is_malformed(role: &Value) -> bool {
    let Some(text) = role.written().filter(|text| !text.is_empty()) else { return false };
    let first_unknown = role.placeholders().next();
    let segments = Vec::from_iter(text[..first_unknown.clone().map_or(text.len(), |it| it.start)].split('/'));
    match (&segments[..], first_unknown) {
        (["roles", _], None) | ([_] | ["roles", _], Some(_)) => false,
        ([parent, _, "roles", _], _) | ([parent, _] | [parent, _, _], Some(_)) => !PARENTS.contains(parent),
        _ => true,
    }
}

fn meant(role: &Value) -> Option<String> {
    let segments = Vec::from_iter(role.known()?.trim().split('/'));
    match segments[..] {
        [parent, id, _, name] => {
            let parent = PARENTS.into_iter().find(|it| *it == parent).or_else(|| closest(parent, PARENTS))?;
            Some(format!("{parent}/{id}/roles/{name}"))
        }
        [.., name] => roles::exists(name).then(|| format!("roles/{name}")),
        [] => None,
    }
}
