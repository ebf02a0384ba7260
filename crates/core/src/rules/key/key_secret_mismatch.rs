use iamgate_model::{Answer, SecretUse, Value, Workload};
use iamgate_syntax::Node;

use crate::rules::prelude::*;
use iamgate_semantic::inventory::{Address, Near};
use iamgate_semantic::{KEY, containers, pod_template};

pub(super) const RULE: Rule = Rule {
    name: "key-secret-mismatch",
    family: Family::Key,
    severity: Severity::Error,
    needs: Needs::Bundle,
    doc: include_str!("key_secret_mismatch.md"),
    check: Check::Manifests(check),
};

const ENTRY: &str = "key.json";

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    if cx.graph.keys.is_empty() {
        return;
    }
    for workload in &cx.graph.workloads {
        let object = cx.object(workload.resource);
        for used in &workload.secrets {
            let address =
                Address { group: "", kind: "Secret", namespace: &workload.namespace, name: &used.secret };
            match used.key {
                // Terraform lets its user name the entries.
                Some(key) if cx.as_object(key).is_none() => {}
                _ if cx.find(object.id, address).is_some() => {}
                Some(key) => generated(cx, out, object, used, cx.object(key)),
                None => near_miss(
                    cx,
                    out,
                    object,
                    used,
                    Address { group: cx.kinds.group(KEY), kind: KEY, ..address },
                ),
            }
        }
        mounts(cx, out, workload);
    }
}

fn generated(
    cx: &Manifests<'_>,
    out: &mut Findings<'_>,
    object: &Object<'_>,
    used: &SecretUse,
    key: &Object<'_>,
) {
    let certain = !used.optional && cx.same_namespace(object, key) == Answer::Yes;
    let note = if used.optional { "the pods start without the key" } else { "the pods never start" };
    if let Some((span, why)) = super::without_secret(key) {
        out.report(
            object.id,
            used.secret.span,
            format!("{object} reads the Secret of {key}, which makes none"),
        )
        .severity(if certain && cx.input.is_complete { Severity::Error } else { Severity::Warning })
        .against(LinkId::Naming(object.id, used.secret.span))
        .related(key.id, span, why)
        .note(format!("unless something else makes the Secret, {note}"));
    } else if let Some(entry) = used
        .entry
        .as_ref()
        .filter(|entry| entry.written().is_some_and(|text| text != ENTRY && !text.contains(['$', '{'])))
    {
        out.report(object.id, entry.span, format!("the Secret of {key} has no entry `{entry}`"))
            .severity(if certain { Severity::Error } else { Severity::Warning })
            .against(LinkId::Naming(object.id, entry.span))
            .related(key.id, key.name.span, format!("its Secret has only `{ENTRY}`"))
            .note(note)
            .suggest(entry.text(), Some(ENTRY));
    }
}

fn near_miss(
    cx: &Manifests<'_>,
    out: &mut Findings<'_>,
    object: &Object<'_>,
    used: &SecretUse,
    address: Address<'_>,
) {
    let account = cx.find(object.id, Address { kind: "IAMServiceAccount", ..address });
    let of_account =
        account.and_then(|account| cx.graph.keys.iter().find(|key| key.account.declared == Some(account.id)));
    let reads_key = used.entry.as_ref().is_none_or(|entry| entry.text() == ENTRY);
    let of_account = of_account.filter(|_| reads_key && (used.entry.is_some() || cx.input.is_complete));
    let near =
        cx.near_miss(object.id, address).or(of_account.map(|key| Near::ResourceId(cx.object(key.resource))));
    let Some(near) = near.filter(|near| super::without_secret(near.object()).is_none()) else { return };
    let key = near.object();
    let finding = out
        .report(
            object.id,
            used.secret.span,
            format!("{object} reads the Secret `{}`, but no key in its namespace has that name", used.secret),
        )
        .severity(if cx.input.is_complete && !used.optional { Severity::Error } else { Severity::Warning })
        .note("unless something else makes or copies the Secret, the pods never start");
    match near {
        Near::OtherCluster(_) => finding.related(
            key.id,
            key.name.span,
            format!("only {} has the key", cx.places.other_cluster(key.id)),
        ),
        Near::Elsewhere(_) => finding
            .related(key.id, key.namespace.span, format!("the key's Secret is made in {}", key.namespace))
            .help("move the key to the workload's namespace"),
        _ => finding
            .related(key.id, key.name.span, "the Secret is named after the key")
            .suggest(used.secret.text(), Some(key.name.text())),
    };
}

/// Checks that `subPath` and `GOOGLE_APPLICATION_CREDENTIALS` name the file that a key's volume holds.
fn mounts(cx: &Manifests<'_>, out: &mut Findings<'_>, workload: &Workload) {
    let object = cx.object(workload.resource);
    let Some(pod) = pod_template(object).and_then(|template| template.get("spec")) else { return };
    for volume in pod.items_at(&["volumes"]) {
        let Some(name) = volume.at(&["secret", "secretName"]).map(Value::of) else { continue };
        let key = workload
            .secrets
            .iter()
            .find(|used| used.secret.span == name.span)
            .and_then(|used| used.key)
            .filter(|&key| cx.as_object(key).is_some());
        let Some(key) = key.map(|key| cx.object(key)).filter(|key| super::without_secret(key).is_none())
        else {
            continue;
        };
        let mut files: Vec<&str> =
            volume.items_at(&["secret", "items"]).iter().filter_map(|item| item.str_at(&["path"])).collect();
        files.resize(files.len().max(1), ENTRY);

        for container in containers(pod) {
            let mounted = |mount: &&Node| mount.str_at(&["name"]) == volume.str_at(&["name"]);
            for mount in container.items_at(&["volumeMounts"]).iter().filter(mounted) {
                let Some(file) =
                    mount.get("subPath").map(Value::of).or_else(|| credentials_file(container, mount))
                else {
                    continue;
                };
                if file.known().is_some_and(|file| !file.is_empty() && !files.contains(&file)) {
                    out.report(
                        object.id,
                        file.span,
                        format!("the volume with the Secret of {key} has no file `{file}`"),
                    )
                    .related(object.id, name.span, format!("it holds {}", list(&files, "and")))
                    .note("the program finds no credentials")
                    .suggest(file.text(), files.first());
                }
            }
        }
    }
}

/// The part of `GOOGLE_APPLICATION_CREDENTIALS` that lies inside `mount`.
fn credentials_file(container: &Node, mount: &Node) -> Option<Value> {
    let variable = container
        .items_at(&["env"])
        .iter()
        .find(|env| env.str_at(&["name"]) == Some("GOOGLE_APPLICATION_CREDENTIALS"))?;
    let (path, folder) =
        (Value::of(variable.get("value")?), mount.str_at(&["mountPath"])?.trim_end_matches('/'));
    let file = path.text().strip_prefix(folder)?.strip_prefix('/').filter(|file| !file.contains('/'))?;
    Some(path.part(path.text().len() - file.len()..path.text().len()))
}
