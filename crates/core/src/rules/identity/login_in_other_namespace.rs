use iamgate_semantic::KEY;
use iamgate_semantic::add_ons::Login;
use iamgate_semantic::inventory::{Address, Near};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "login-in-other-namespace",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("login_in_other_namespace.md"),
    check: Check::Manifests(check),
};

/// Kinds that make a Secret, mostly of their own name, or that copy one.
const MAKERS: [&str; 4] = ["ExternalSecret", "ClusterExternalSecret", "SealedSecret", "SopsSecret"];

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for client in cx.clients() {
        let object = cx.object(client.resource);
        let (namespace, name) = match &client.login {
            Login::Key { namespace, name } if namespace.known().is_some() => (namespace, name),
            Login::Foreign(other) => {
                out.report(
                    object.id,
                    other.span,
                    format!("{object} names the namespace `{other}`, which is not its own"),
                )
                .severity(Severity::Error)
                .missing_link(object.id, "logs in from", End::Other(format!("Namespace/{other}")))
                .always_counts()
                .note("External Secrets refuses the store")
                .help("remove `namespace`, or make it a ClusterSecretStore");
                continue;
            }
            _ => continue,
        };
        let addresses = [("", "Secret"), (cx.kinds.group(KEY), KEY)].map(|(group, kind)| Address {
            group,
            kind,
            namespace,
            name,
        });
        if super::repeats_its_store(object, namespace)
            || addresses.iter().any(|&it| cx.find(object.id, it).is_some())
        {
            continue;
        }
        let elsewhere = addresses.iter().find_map(|&it| match cx.near_miss(object.id, it)? {
            Near::Elsewhere(found) => Some(found),
            _ => None,
        });
        let Some(found) = elsewhere else { continue };
        let is_copied = found.annotations.iter().any(|it| {
            ["reflect", "replicat", "kubed", "sync"]
                .iter()
                .any(|word| it.key.contains(word) && !it.key.contains("argo"))
        });
        let makes_it = |it: &Object<'_>| {
            MAKERS.contains(&it.kind)
                && it.namespace.equals(namespace).is_possible()
                && (it.name.text() == name.text()
                    || it.node.str_at(&["spec", "target", "name"]) == Some(name.text()))
        };
        if !is_copied && !cx.objects.iter().any(makes_it) {
            out.report(
                object.id,
                client.span,
                format!(
                    "{} looks for the key of {object} in `{namespace}`, and it is in `{}`",
                    client.add_on, found.namespace
                ),
            )
            .always_counts()
            .missing_link(object.id, "logs in with", End::Resource(found.id))
            .related(found.id, found.namespace.span, format!("{found} is here"))
            .note(format!("it reports that the secret `{name}` is not found"))
            .help(format!("move it to `{namespace}`, or use Workload Identity and no key"));
        }
    }
}
