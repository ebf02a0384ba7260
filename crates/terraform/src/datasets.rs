//! The entries of a BigQuery dataset's access list, as the grants that they are.

use crate::value::{Element, Val};

pub(crate) const GRANT_TYPE: &str = "google_bigquery_dataset_iam_member";

pub(crate) fn has_access(resource_type: &str) -> bool {
    matches!(resource_type, "google_bigquery_dataset" | "google_bigquery_dataset_access")
}

/// The arguments that a [`GRANT_TYPE`] would have for each entry. One for a view or a routine names no principal.
pub(crate) fn grants(resource_type: &str, arguments: &Val) -> Vec<Element> {
    let entries = match arguments.get("access") {
        _ if resource_type.ends_with("_access") => vec![Element::item(arguments.clone())],
        Some(all) if all.items().is_some() => all.elements(),
        Some(all) => all.seen().iter().cloned().chain([Element::item(all.clone())]).collect(),
        None => Vec::new(),
    };
    let grant = |entry: &Val| {
        let (role, member) = if entry.is_opaque() {
            (entry.clone(), entry.clone())
        } else {
            (role(entry.get("role")?), member(entry)?)
        };
        let dataset = ["dataset_id", "project"]
            .into_iter()
            .filter_map(|name| Some((name, arguments.get(name)?.clone())));
        let condition = entry.get("condition").map(|it| ("condition", it.clone()));
        Some(Val::object(dataset.chain(condition).chain([("role", role), ("member", member)]), entry.span))
    };
    entries.into_iter().filter_map(|it| Some(Element { value: grant(&it.value)?, ..it })).collect()
}

fn role(written: &Val) -> Val {
    let role = match written.text().as_deref() {
        Some("OWNER") => "roles/bigquery.dataOwner",
        Some("WRITER") => "roles/bigquery.dataEditor",
        Some("READER") => "roles/bigquery.dataViewer",
        _ => return written.clone(),
    };
    Val::of_text(role, written.span)
}

fn member(entry: &Val) -> Option<Val> {
    let fields = ["user_by_email", "group_by_email", "domain", "special_group", "iam_member"];
    let stated =
        |field| Some((field, entry.get(field).filter(|it| it.text().is_none_or(|text| !text.is_empty()))?));
    let (field, value) = fields.into_iter().find_map(stated)?;
    let prefix = match field {
        "user_by_email" if value.value().text().ends_with(".gserviceaccount.com") => "serviceAccount:",
        // An unknown address may be a person's or an account's.
        "user_by_email" if value.value().has_open_end() => {
            return Some(Val::derived("member", [value], value.span));
        }
        "user_by_email" => "user:",
        "group_by_email" => "group:",
        "domain" => "domain:",
        "iam_member" => "iamMember:",
        _ => "",
    };
    Some(Val::joined(&[Val::of_text(prefix, value.span), value.clone()], value.span))
}
