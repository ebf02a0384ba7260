//! What a review can cost, worked out from its JSON before anything is built from it.

/// The copies of the text: the request's, the reader's, the validator's and a message's.
const PER_BYTE: usize = 16;
/// A value's node, its copy for the validator, and the grant or the violations that it can become.
const PER_VALUE: usize = 2048;
/// How many copies of a name one value can cause.
const PER_NAME: usize = 3;

/// The fields whose text is repeated in each grant or finding of their object.
const NAMES: [&[u8]; 11] = [
    b"apiVersion",
    b"kind",
    b"name",
    b"generateName",
    b"namespace",
    b"resourceID",
    b"external",
    b"role",
    b"title",
    b"description",
    b"expression",
];
/// How the annotations start that rules read. Some are lists, with a finding for each item.
const ANNOTATIONS: [&[u8]; 5] =
    [b"cnrm.", b"argocd.", b"helm.sh/", b"config.kubernetes.io/depends-on", b"iamgate/"];

/// The most bytes of memory that checking the objects in `json` takes. The time is in proportion.
pub(super) fn of(json: &[u8]) -> usize {
    let (mut values, mut longest_name) = (1, 0);
    let (mut rest, mut key): (&[u8], &[u8]) = (json, b"");
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        if matches!(byte, b',' | b'[' | b'{') {
            values += 1;
            key = b"";
        } else if byte == b'"' {
            let text = take_string(&mut rest);
            let is_key = rest.trim_ascii_start().starts_with(b":");
            let is_annotation = ANNOTATIONS.iter().any(|start| key.starts_with(start));
            // An escape can spell any key.
            if is_annotation || key.contains(&b'\\') {
                values += text.iter().filter(|byte| b",;\\".contains(byte)).count();
            }
            if is_key || is_annotation || NAMES.contains(&key) || key.contains(&b'\\') {
                longest_name = longest_name.max(text.len());
            }
            key = if is_key { text } else { b"" };
        }
    }
    let per_value = longest_name.saturating_mul(PER_NAME).saturating_add(PER_VALUE);
    per_value.saturating_mul(values).saturating_add(json.len().saturating_mul(PER_BYTE))
}

/// Takes a string, as it is written, and its closing quote off the start of `rest`.
fn take_string<'a>(rest: &mut &'a [u8]) -> &'a [u8] {
    let mut end = 0;
    while end < rest.len() && rest[end] != b'"' {
        end += if rest[end] == b'\\' { 2 } else { 1 };
    }
    let text = &rest[..end.min(rest.len())];
    *rest = rest.get(end + 1..).unwrap_or_default();
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_counts_for_each_value_and_other_text_once() {
        let (long, items) = ("a,[\\\"".repeat(2000), ["0"; 1000].join(","));
        let cost = |key: &str| of(format!(r#"{{"{key}" : "{long}", "items": [{items}]}}"#).as_bytes());
        assert!(cost("schema") < 3 << 20);
        for key in ["role", "r\\u006fle", "cnrm.cloud.google.com/project-id", &long] {
            assert!(cost(key) > 1000 * long.len(), "{key:.40}");
        }
    }

    #[test]
    fn text_that_breaks_off_has_a_cost() {
        for json in ["\"", "{\"a\\", "{\"a\":"] {
            assert!(of(json.as_bytes()) >= PER_VALUE);
        }
    }
}
