use iamgate_model::placeholder::Forms;

use crate::rules::prelude::*;
use iamgate_semantic::KEY;
use iamgate_semantic::schema::is_placeholder;

pub(super) const RULE: Rule = Rule {
    name: "invalid-key-type",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("invalid_key_type.md"),
    check: Check::Manifests(check),
};

/// The default comes first.
const FIELDS: [(&str, [&str; 3]); 3] = [
    ("publicKeyType", ["TYPE_X509_PEM_FILE", "TYPE_RAW_PUBLIC_KEY", "TYPE_NONE"]),
    ("privateKeyType", ["TYPE_GOOGLE_CREDENTIALS_FILE", "TYPE_PKCS12_FILE", "TYPE_UNSPECIFIED"]),
    ("keyAlgorithm", ["KEY_ALG_RSA_2048", "KEY_ALG_RSA_1024", "KEY_ALG_UNSPECIFIED"]),
];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.of_kind(KEY) {
        for (field, values) in FIELDS {
            let Some(node) = object.spec(field).filter(|node| !is_placeholder(node, Forms::Marked)) else {
                continue;
            };
            let Some(text) = node.as_str() else { continue };
            if !values.contains(&text) {
                let note = match field {
                    "publicKeyType" => {
                        "the key is created and the read that follows fails, so each retry leaks another key"
                    }
                    _ => "Google refuses to create the key",
                };
                let meant = closest(text, values).or(values
                    .into_iter()
                    .find(|value| text.len() > 3 && value.contains(&text.to_uppercase())));
                out.report(object.id, node.span, format!("`{field}` must be {}", list(values, "or")))
                    .note(note)
                    .suggest(text, meant.or(Some(values[0])))
                    .safe_if_new();
            } else if let Some(upload) = object.spec("publicKeyData").filter(|_| field != "publicKeyType") {
                out.report(object.id, node.span, format!("`{field}` does not apply to an uploaded key"))
                    .severity(Severity::Warning)
                    .related(object.id, upload.span.part(0..0), "the key is uploaded")
                    .help(format!("remove `{field}`"));
            }
        }
    }
}
