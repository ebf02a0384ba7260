use iamgate_catalog::Type;
use iamgate_syntax::edit;

use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "wrong-type",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("wrong_type.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for violation in
        cx.verdicts.violations.iter().filter(|violation| matches!(violation.kind, ViolationKind::WrongType))
    {
        let (node, wanted) = (violation.node, violation.schema.ty);
        let message =
            format!("`{}` must be {}, but it is {}", violation.path, wanted.describe(), node.describe());
        let finding = out.report(violation.object, violation.span, message);
        let quoted = edit::quote(cx.input.source(node.span), node);
        let is_boolean = matches!(node.as_str(), Some("true" | "false"));
        let is_copy = cx.input.copied.contains(&node.span)
            && !cx.object(violation.object).node.span.contains(node.span);
        match wanted {
            _ if is_copy && node.scalar_text().is_some() => finding.help(format!(
                "an overlay copies this value; a replacement keeps the type of the field that it overwrites, so write {} there first",
                wanted.describe()
            )),
            Type::String if quoted.is_some() => finding.help("put it in quotes").safe_fix(quoted),
            Type::Boolean | Type::Integer | Type::Number
                if edit::unquote(node).is_some() && is_boolean == (wanted == Type::Boolean) =>
            {
                finding.help("remove the quotes").safe_fix(edit::unquote(node))
            }
            Type::Object if violation.schema.reference.is_some() => {
                finding.help("put the value under `name` or `external`")
            }
            Type::Object if violation.schema.fields.contains_key("memberFrom") && node.as_str().is_some() => {
                finding.help("write `member:` before it; only IAMPolicy takes bare strings")
            }
            Type::Array if !node.is_null() => finding.help("start each item with `- `"),
            _ => finding,
        };
    }
}
