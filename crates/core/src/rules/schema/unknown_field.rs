use iamgate_catalog::Schema;
use iamgate_syntax::words::slip;
use rustc_hash::FxHashMap;

use crate::rules::prelude::*;
use iamgate_semantic::schema::ViolationKind;

pub(super) const RULE: Rule = Rule {
    name: "unknown-field",
    family: Family::Schema,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("unknown_field.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let (mut homes, mut in_use) = (FxHashMap::default(), FxHashMap::default());
    for violation in &cx.verdicts.violations {
        let ViolationKind::UnknownField(entry) = violation.kind else { continue };
        let object = cx.object(violation.object);
        if object.release.installed.is_some() && violation.releases_with_field(object).is_some() {
            continue;
        }
        let finding = out
            .report(
                object.id,
                violation.span,
                format!("{} has no field `{}`", object.kind, violation.path.join(&entry.key)),
            )
            .severity(super::severity(cx, violation))
            .note("the apply is refused, or with lax validation the field is dropped without a word");

        // Whether a name is in use is asked last and once, since a map can be very large.
        let names = || violation.schema.fields.keys().map(String::as_str);
        let mut is_unused = |name| {
            let map = std::ptr::from_ref(violation.node);
            !*in_use.entry((map, name)).or_insert_with(|| violation.node.entry(name).is_some())
        };
        let similar = names().filter(|&name| slip(&entry.key, name).is_some() && is_unused(name));
        let meant = closest(&entry.key, similar);
        let as_reference =
            names().find(|&name| name.strip_suffix("Ref") == Some(&entry.key) && is_unused(name));
        let mut home = |schema| {
            let homes = homes.entry(Schema::identity(schema)).or_insert_with(|| Homes::new(schema));
            homes.of(&entry.key, violation.path.fields().count())
        };
        if let Some(meant) = meant {
            finding.suggest(&entry.key, Some(meant));
        } else if let Some(reference) = as_reference {
            finding.help(format!("use `{reference}`, with `name` or `external` under it"));
        } else if let Some(home) = object.schema.and_then(&mut home) {
            finding.help(format!("it belongs at `{home}`; check the indentation"));
        } else if object.facts.is_some() {
            let parent: String = violation.path.fields().map(|field| format!(".{field}")).collect();
            finding.help(format!("`iamgate describe {}{parent}` lists the fields", object.kind));
        }
    }
}

/// The dotted paths of a spec's fields, by the name of the field.
struct Homes<'a>(FxHashMap<&'a str, Vec<String>>);

impl<'a> Homes<'a> {
    fn new(root: &'a Schema) -> Self {
        let mut homes = Self(FxHashMap::default());
        if let Some(spec) = root.fields.get("spec") {
            homes.add(spec, "spec");
        }
        homes
    }

    fn add(&mut self, schema: &'a Schema, path: &str) {
        for (field, child) in &schema.element().fields {
            let path = format!("{path}.{field}");
            self.add(child, &path);
            self.0.entry(field).or_default().push(path);
        }
    }

    /// The one place, about `depth` fields deep, where the schema does have a field called `name`.
    fn of(&self, name: &str, depth: usize) -> Option<String> {
        let paths = self.0.get(name).into_iter().flatten();
        let mut near = paths.filter(|path| path.matches('.').count().abs_diff(depth) <= 1);
        match (near.next(), near.next()) {
            (Some(only), None) => Some(only.clone()),
            (None, _) if matches!(name, "annotations" | "labels" | "namespace") => {
                Some(format!("metadata.{name}"))
            }
            _ => None,
        }
    }
}
