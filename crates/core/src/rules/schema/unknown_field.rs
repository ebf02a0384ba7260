use iamgate_catalog::Schema;
use iamgate_syntax::words::slip;

use crate::rules::prelude::*;
use crate::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "unknown-field",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unknown_field.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    for violation in &cx.verdicts.violations {
        let ViolationKind::UnknownField(entry) = violation.kind else { continue };
        let object = cx.object(violation.object);
        if cx.release.installed.is_some() && violation.releases_with_field(object).is_some() {
            continue;
        }
        let finding = out
            .report(
                object.id,
                violation.span,
                format!("{} has no field `{}`", object.kind, violation.path.join(&entry.key)),
            )
            .severity(violation.severity(cx))
            .note("the apply is refused, or with lax validation the field is dropped without a word");

        // Whether a name is in use is asked last, since a map can be very large.
        let names = || violation.schema.fields.keys().map(String::as_str);
        let is_unused = |name: &&str| violation.node.entry(name).is_none();
        let similar = names().filter(|name| slip(&entry.key, name).is_some()).filter(is_unused);
        let as_reference =
            || names().filter(|name| name.strip_suffix("Ref") == Some(&entry.key)).find(is_unused);
        if let Some(meant) = closest(&entry.key, similar) {
            finding.suggest(cx, &entry.key, Some(meant));
        } else if let Some(reference) = as_reference() {
            finding.help(format!("use `{reference}`, with `name` or `external` under it"));
        } else if let Some(home) =
            object.schema.and_then(|schema| home(schema, &entry.key, violation.path.fields().count()))
        {
            finding.help(format!("it belongs at `{home}`; check the indentation"));
        } else if object.facts.is_some() {
            let parent: String = violation.path.fields().map(|field| format!(".{field}")).collect();
            finding.help(format!("`iamgate describe {}{parent}` lists the fields", object.kind));
        }
    }
}

/// The one place, about `depth` fields deep, where the schema does have a field called `name`.
fn home(root: &Schema, name: &str, depth: usize) -> Option<String> {
    fn search(schema: &Schema, path: &str, name: &str, found: &mut Vec<String>) {
        for (field, child) in &schema.element().fields {
            let path = format!("{path}.{field}");
            search(child, &path, name, found);
            found.extend((field == name).then_some(path));
        }
    }
    let mut found = Vec::new();
    if let Some(spec) = root.fields.get("spec") {
        search(spec, "spec", name, &mut found);
        found.retain(|path| path.matches('.').count().abs_diff(depth) <= 1);
    }
    if found.is_empty() && matches!(name, "annotations" | "labels" | "namespace") {
        found.push(format!("metadata.{name}"));
    }
    found.pop().filter(|_| found.is_empty())
}
