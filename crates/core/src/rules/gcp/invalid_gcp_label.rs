use iamgate_catalog::Controller;
use iamgate_model::placeholder::{self, Forms};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "invalid-gcp-label",
    family: Family::Gcp,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("invalid_gcp_label.md"),
    check: Check::Manifests(check),
};

/// Config Connector adds `managed-by-cnrm` to Google's 64.
const MOST: usize = 63;

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in
        cx.objects.iter().filter(|object| object.managed().is_some_and(|facts| facts.mapping.labels))
    {
        if object.controller() == Some(Controller::Direct) && object.spec("labels").is_some() {
            continue;
        }
        let copied = || object.labels().iter().filter(|label| !label.key.contains('/'));
        for label in copied().filter(|label| !placeholder::any(&label.key, Forms::Marked)) {
            let value = label
                .value
                .as_str()
                .filter(|text| !label.value.templated && !placeholder::any(text, Forms::Marked));
            let (span, problem) = match (refused(&label.key), value.and_then(refused)) {
                (Some(c), _) => (label.key_span, format!("a key cannot hold `{c}`")),
                _ if !label.key.starts_with(char::is_alphabetic) => {
                    (label.key_span, "a key must start with a letter".into())
                }
                (_, Some(c)) => (label.value.span, format!("a value cannot hold `{c}`")),
                _ => continue,
            };
            out.report(object.id, span, format!("the label `{}` is copied to Google, which refuses it", label.key))
                .label(problem)
                .note(format!("{object} is admitted, and then fails with a bare 400"))
                .help("use lower-case letters, digits, `_` and `-`, or give the key a prefix such as `example.com/` to keep it in Kubernetes");
        }
        if let Some(extra) = copied().nth(MOST) {
            out.report(
                object.id,
                extra.key_span,
                format!("{object} has more than {MOST} labels that are copied to Google"),
            );
        }
    }
}

fn refused(text: &str) -> Option<char> {
    text.chars().find(|&c| c.is_uppercase() || !(c.is_alphanumeric() || c == '_' || c == '-'))
}
