//! Rules and kinds, for `rules`, `explain` and `describe`.

use iamgate_core::{Description, Field, Rule};
use iamgate_syntax::words::list;

/// One line for each rule.
pub fn rule_list() -> String {
    let width = iamgate_core::rules().map(|rule| rule.name.len()).max().unwrap_or(0);
    let line = |rule: &Rule| {
        format!("{:10}  {:7}  {:width$}  {}\n", rule.family, rule.severity, rule.name, rule.summary())
    };
    iamgate_core::rules().map(line).collect()
}

/// A rule's page, in Markdown.
pub fn rule_page(rule: &Rule) -> String {
    let (title, body) = rule.doc.split_once("\n\n").unwrap_or((rule.doc, ""));
    format!("{title}\n\nFamily: {}. Default severity: {}.\n\n{body}", rule.family, rule.severity)
}

pub fn description(description: &Description) -> String {
    let mut rows: Vec<(&str, String)> = Vec::new();
    let title = match &description.field {
        Some(field) => {
            rows.extend(field_rows(field));
            format!("{}.{}", description.kind, field.path)
        }
        None => {
            rows.push(("apiVersion", description.api_versions.join(", ")));
            rows.push(("controller", description.controller.into()));
            rows.push(("IAM", iam(description)));
            rows.extend(
                description
                    .iam
                    .iter()
                    .filter(|iam| !iam.external.is_empty())
                    .map(|iam| ("external", list(&iam.external, "or"))),
            );
            description.kind.clone()
        }
    };
    rows.push(("releases", description.releases.clone()));

    let absent = if description.in_release_in_use { "" } else { "; the release in use does not have it" };
    let mut out = format!("{title} (Config Connector {}{absent})\n\n", description.release);
    out.extend(rows.iter().map(|(name, value)| format!("  {name:11}{value}\n")));
    if !description.fields.is_empty() {
        let width = description.fields.iter().map(|field| field.path.len()).max().unwrap_or(0);
        out += "\n";
        out.extend(
            description.fields.iter().map(|field| format!("  {:width$}  {}\n", field.path, brief(field))),
        );
    }
    out
}

fn iam(description: &Description) -> String {
    let Some(iam) = &description.iam else { return "cannot be the target of a policy".into() };
    let with = |yes: bool| if yes { "with" } else { "without" };
    format!(
        "can be the target of a policy, {} conditions, {} audit settings",
        with(iam.conditions),
        with(iam.audit_configs)
    )
}

fn field_rows(field: &Field) -> impl Iterator<Item = (&'static str, String)> {
    let reference = field.reference.as_ref();
    let immutable = match (field.enforced_by, &field.only) {
        (None, _) => "no".into(),
        (Some(by), None) => format!("yes, enforced by {by}"),
        (Some(by), Some(only)) => format!("partly: {by} refuses only {only}"),
    };
    let rows = [
        ("type", Some(field.type_name.clone())),
        ("required", Some(if field.required { "yes" } else { "no" }.into())),
        ("immutable", Some(immutable)),
        ("values", (!field.values.is_empty()).then(|| field.values.join(", "))),
        ("pattern", field.pattern.clone()),
        ("default", field.default.as_ref().map(ToString::to_string)),
        (
            "refers to",
            reference.map(|reference| {
                reference
                    .kind
                    .clone()
                    .unwrap_or("the kind that it names, or one that upstream does not state".into())
            }),
        ),
        (
            "external",
            reference
                .filter(|reference| !reference.external.is_empty())
                .map(|reference| list(&reference.external, "or")),
        ),
    ];
    rows.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

fn brief(field: &Field) -> String {
    let target = field
        .reference
        .as_ref()
        .filter(|_| field.type_name.ends_with("reference"))
        .and_then(|reference| reference.kind.as_ref());
    let immutable = if field.only.is_some() { ", partly immutable" } else { ", immutable" };
    let flags = [(field.required, ", required"), (field.immutable, immutable)];
    let flags: String = flags.into_iter().filter_map(|(holds, word)| holds.then_some(word)).collect();
    format!("{}{}{flags}", field.type_name, target.map(|kind| format!(" to {kind}")).unwrap_or_default())
}
