use iamgate_catalog::annotations::STATE_INTO_SPEC;

use crate::rules::prelude::*;
use iamgate_semantic::KEY;

pub(super) const RULE: Rule = Rule {
    name: "key-type-omitted",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("key_type_omitted.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.of_kind(KEY).filter(|object| cx.keeps_state_absent(object)) {
        let Some(spec) = object.node.entry("spec") else { continue };
        let omitted = |field| {
            spec.value.entry(field).is_none_or(|entry| entry.value.is_null() && !entry.value.templated)
        };
        let uploaded = !omitted("publicKeyData");
        // With no release stated, the cluster may be one that still merges.
        let certain =
            !uploaded && (object.release.installed.is_some() || object.annotation(STATE_INTO_SPEC).is_some());
        let mut report = |field, default, severity, note: &str| {
            out.report(
                object.id,
                spec.key_span,
                format!("{object} omits `{field}`, so it fails once the key is made"),
            )
            .severity(severity)
            .note(note)
            .help(format!("set `{field}: {default}`"))
            .unsafe_fix(cx.set(object, &["spec", field], default))
            .safe_if_new();
        };
        if omitted("publicKeyType") {
            let note = "with `state-into-spec: absent`, the default from 1.123, each later read sends an empty type and gets a 400; deletion fails too";
            report(
                "publicKeyType",
                "TYPE_X509_PEM_FILE",
                if certain { Severity::Error } else { Severity::Warning },
                note,
            );
        }
        if omitted("privateKeyType") && !uploaded {
            let note = "with `state-into-spec: absent`, the default from 1.123, the empty type is likely taken for a change to an immutable field";
            report("privateKeyType", "TYPE_GOOGLE_CREDENTIALS_FILE", Severity::Warning, note);
        }
    }
}
