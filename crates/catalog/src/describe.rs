//! Facts that upstream states only in a field's description.

use crate::Reference;

/// The values that a description lists, where the generator that wrote it lists all of them.
pub(crate) fn listed_values(description: &str) -> Vec<String> {
    let Some((_, list)) = description.rsplit_once("Possible values: ") else { return Vec::new() };
    let list = list.trim().trim_end_matches('.');
    // The Terraform provider writes a JSON array. The DCL's bare lists are not used: some are those
    // of another field with the same name.
    let values: Vec<String> = serde_json::from_str(list).unwrap_or_default();
    values.into_iter().filter(|value| !value.is_empty()).collect()
}

/// What the descriptions of a reference's `external` and `name` say about it.
pub(crate) fn reference(external: &str, name: &str, is_kind: &dyn Fn(&str) -> bool) -> Reference {
    // The generated sentence comes last; what precedes it is the API's own text.
    let external = external.rsplit_once("Allowed value").map_or(external, |(_, generated)| generated);
    let kind = if external.starts_with("s:") {
        None
    } else {
        kind(name, is_kind).or_else(|| kind(external, is_kind))
    };
    let formats = formats(external);
    let field = external.split_once("` field of a").and_then(|(before, _)| before.rsplit('`').next());
    Reference { kind, field: field.filter(|_| formats.is_empty()).map(String::from), formats, parent: false }
}

/// The kind named just after "of a" or "managed", or just before "selfLink".
fn kind(description: &str, is_kind: &dyn Fn(&str) -> bool) -> Option<String> {
    let words: Vec<&str> =
        description.split(|c: char| !c.is_ascii_alphanumeric()).filter(|w| !w.is_empty()).collect();
    words.windows(3).find_map(|window| match *window {
        ["of", "a" | "an" | "the", kind] | ["externally", "managed", kind] if is_kind(kind) => {
            Some(kind.into())
        }
        [_, kind, "selfLink" | "selflink"] if is_kind(kind) => Some(kind.into()),
        _ => None,
    })
}

fn formats(description: &str) -> Vec<String> {
    let quoted = description.split(['`', '"']).skip(1).step_by(2);
    let is_format =
        |text: &&str| text.contains('/') && text.contains(['{', '[', '*', '<']) && !text.contains(' ');
    quoted.filter(is_format).map(normalise_format).collect()
}

/// Rewrites `{{name}}`, `[name]`, `<name>` and `*` as `{name}`.
pub fn normalise_format(format: &str) -> String {
    let braces = format.replace(['[', '<'], "{").replace([']', '>'], "}");
    braces
        .replace("{{", "{")
        .replace("}}", "}")
        .replace("?}", "}")
        .replace("{value}", "{name}")
        .replace('*', "{id}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_are_taken_only_when_whole() {
        assert_eq!(listed_values(r#"Mode. Possible values: ["A", "B", ""]."#), ["A", "B"]);

        assert!(listed_values("Possible values: ONE, TWO, or any other text").is_empty());
    }

    #[test]
    fn a_reference_yields_its_kind_and_format() {
        let text = "Points at an externally managed Widget, written `projects/{{p}}/widgets/[id]`.";
        let found = reference(text, "", &|kind| kind == "Widget");
        assert_eq!(found.kind.as_deref(), Some("Widget"));
        assert_eq!(found.formats, ["projects/{p}/widgets/{id}"]);
    }
}
