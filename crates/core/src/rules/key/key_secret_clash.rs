use iamgate_model::Answer;

use crate::rules::prelude::*;
use iamgate_semantic::KEY;
use iamgate_semantic::inventory::Address;

pub(super) const RULE: Rule = Rule {
    name: "key-secret-clash",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("key_secret_clash.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for key in cx.of_kind(KEY).filter(|key| super::without_secret(key).is_none()) {
        let address = Address { group: "", kind: "Secret", namespace: &key.namespace, name: &key.name };
        let Some(secret) =
            cx.find(key.id, address).filter(|secret| cx.same_namespace(key, secret) == Answer::Yes)
        else {
            continue;
        };
        out.report(key.id, key.name.span, format!("the Secret generated for {key} overwrites {secret}"))
            .related(secret.id, secret.name.span, "a Secret with the key's name")
            .note("Config Connector and the deployer keep overwriting each other's content")
            .help("rename one, or annotate the key with `cnrm.cloud.google.com/create-gsa-key-secret: \"false\"`");
    }
}
