//! The roles and members in the arguments of an `_iam_member`, an `_iam_binding` or an `_iam_policy`.

use crate::value::Val;

/// The list of its bindings, which may be unknown.
pub(crate) fn of(arguments: &Val) -> Val {
    let Some(written) = arguments.get("policy_data") else {
        return Val::list([arguments.clone()], arguments.span);
    };
    let data = written.decoded().unwrap_or_else(|| written.clone());
    data.get("bindings").cloned().unwrap_or(data)
}

/// The arguments of an `_iam_member` for each member that can be seen, but that an unknown may leave out.
pub(crate) fn doubtful_members(arguments: &Val) -> Vec<Val> {
    let mut all = Vec::new();
    for binding in of(arguments).elements() {
        let members = binding.value.get("members").map(Val::elements).unwrap_or_default();
        for member in members.into_iter().filter(|it| !(it.is_sure && binding.is_sure)) {
            let stated = [arguments, &binding.value].into_iter().filter_map(Val::entries).flatten();
            let kept = stated.filter(|(name, _)| !matches!(name.as_str(), "members" | "policy_data"));
            let kept = kept.map(|(name, value)| (name.as_str(), value.clone()));
            all.push(Val::object(kept.chain([("member", member.value)]), arguments.span));
        }
    }
    all
}
