//! The roles and members in the arguments of an `_iam_member`, an `_iam_binding` or an `_iam_policy`.

use iamgate_model::{Member, Principal, RoleName, Value};

use crate::value::{Element, Val};

/// The list of its bindings, which may be unknown.
pub(crate) fn of(arguments: &Val) -> Val {
    let Some(written) = arguments.get("policy_data") else {
        return Val::list([arguments.clone()], arguments.span);
    };
    let data = written.decoded().unwrap_or_else(|| written.clone());
    data.get("bindings").cloned().unwrap_or(data)
}

/// The arguments of an `_iam_member` for each role and member that can be seen, but that an unknown may leave out.
pub(crate) fn doubtful_members(arguments: &Val) -> Vec<Val> {
    let mut all = Vec::new();
    for Element { value: binding, is_sure, .. } in of(arguments).elements() {
        let Some(role) = binding.get("role") else { continue };
        let stated = [arguments, &binding].into_iter().filter_map(Val::entries).flatten();
        let kept = stated.filter(|(name, _)| !matches!(name.as_str(), "members" | "policy_data"));
        let mut grant = |role: &Val, member: &Val| {
            let kept = kept.clone().map(|(name, value)| (name.as_str(), value.clone()));
            all.push(Val::object(
                kept.chain([("role", role.clone()), ("member", member.clone())]),
                arguments.span,
            ));
        };
        for member in members(&binding) {
            if !(member.is_sure && is_sure) {
                grant(role, &member.value);
            }
            // One unknown may choose both, so a role that may be is not paired with a member that may be.
            candidates(role, is_role).for_each(|role| grant(role, &member.value));
            candidates(&member.value, is_member).for_each(|member| grant(role, member));
        }
    }
    all
}

fn members(binding: &Val) -> Vec<Element> {
    let only = binding.get("member").cloned().map(Element::item);
    only.into_iter().chain(binding.get("members").into_iter().flat_map(Val::elements)).collect()
}

/// What an unknown string may be. One that is not even well formed is mostly a filler in a choice that is never used.
fn candidates(unknown: &Val, is_well_formed: fn(Value) -> bool) -> impl Iterator<Item = &Val> {
    unknown.seen().iter().map(|it| &it.value).filter(move |it| is_well_formed(it.value()))
}

fn is_role(role: Value) -> bool {
    role.text().starts_with("roles/") || RoleName::parse(&role).is_some()
}

fn is_member(member: Value) -> bool {
    !matches!(Member::parse(member).principal, Principal::Invalid(_) | Principal::Unknown)
}
