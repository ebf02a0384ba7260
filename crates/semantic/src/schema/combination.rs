//! Puts a failed `oneOf` or `anyOf` into words.

use iamgate_catalog::Schema;
use iamgate_syntax::words::list;
use serde_json::{Map, Value};

/// The end of a sentence about a map that has `fields`.
pub(super) fn explain(schema: &Schema, fields: &Map<String, Value>) -> String {
    let has = |name: &str| fields.contains_key(name);
    if schema.fields.contains_key("external") && schema.fields.contains_key("name") {
        return reference(schema, &has);
    }
    let branches = if schema.one_of.is_empty() { &schema.any_of } else { &schema.one_of };
    let sets: Vec<&[String]> =
        branches.iter().map(|branch| &branch.required[..]).filter(|set| !set.is_empty()).collect();
    if sets.is_empty() {
        return "has a combination of fields that its schema does not allow".into();
    }
    if sets.iter().all(|set| set.len() == 1) {
        let names = || sets.iter().map(|set| set[0].as_str());
        return exactly_one(names(), &names().filter(|name| has(name)).collect::<Vec<_>>());
    }
    format!("needs either {}", sets.iter().map(|set| list(*set, "and")).collect::<Vec<_>>().join(", or "))
}

pub(super) fn exactly_one<'a>(names: impl Iterator<Item = &'a str>, set: &[&str]) -> String {
    match set {
        [] | [_] => format!("needs one of {}", list(names, "or")),
        _ => format!("sets {}, but only one is allowed", list(set, "and")),
    }
}

fn reference(schema: &Schema, has: &dyn Fn(&str) -> bool) -> String {
    let beside_external: Vec<&str> =
        ["name", "namespace", "kind"].into_iter().filter(|name| has(name)).collect();
    let needs_kind = schema.one_of.iter().any(|branch| branch.required.iter().any(|name| name == "kind"));
    match (has("external"), has("name")) {
        (true, true) => "sets `name` and `external`, but only one is allowed".into(),
        (true, false) if has("namespace") => {
            "sets `namespace` beside `external`; a namespace goes only with `name`".into()
        }
        (true, false) => {
            format!("sets {} beside `external`, which must stand alone", list(beside_external, "and"))
        }
        (false, true) if needs_kind => "needs a `kind` beside `name`".into(),
        (false, _) => {
            "needs `name`, for an object in the cluster, or `external`, for a resource made elsewhere".into()
        }
    }
}
