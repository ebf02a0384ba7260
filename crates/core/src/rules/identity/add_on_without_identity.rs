use iamgate_model::{Answer, KubernetesAccount, Value};
use iamgate_semantic::add_ons::Login;
use rustc_hash::FxHashSet;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "add-on-without-identity",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("add_on_without_identity.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    if cx.clients().is_empty() || !cx.uses_workload_identity() || cx.has_vague_grants() {
        return;
    }
    // Where grants to pods are made in another repository, a direct one cannot be seen.
    let sees_grants = cx.input.is_complete || cx.graph.grants.iter().any(|it| it.member.pods().is_some());
    let mut reported = FxHashSet::default();
    for client in cx.clients() {
        let object = cx.object(client.resource);
        let (key, namespace, name) = match &client.login {
            Login::Unnamed(provider) if reported.insert(*provider) => {
                let provider = cx.object(*provider);
                out.report(
                    object.id,
                    client.span,
                    format!("{object} needs an identity that {provider} cannot keep"),
                )
                .missing_link(object.id, "calls Google as", End::Resource(provider.id))
                .related(provider.id, provider.name.span, "its ServiceAccount is named after its revision")
                .note("a binding to that name stops working at the next upgrade")
                .help(
                    "name and annotate the account in a DeploymentRuntimeConfig's `serviceAccountTemplate`",
                );
                continue;
            }
            Login::Account { namespace, name } => (object.id, namespace, name.clone()),
            Login::Pods(id) => {
                let Some(workload) = cx.graph.workload(*id) else { continue };
                let default = || Value::derived("default", cx.object(*id).name.span);
                (*id, &workload.namespace, workload.account_name.clone().unwrap_or_else(default))
            }
            _ => continue,
        };
        let Some((account, Answer::No)) = cx.account_of(client) else { continue };
        // One finding for each account, but for each pod that names the wrong one.
        let is_own_pod = key == object.id && matches!(client.login, Login::Pods(_));
        if !reported.insert(account.filter(|_| !is_own_pod).map_or(key, |it| it.resource)) {
            continue;
        }
        let end =
            account.map_or_else(|| End::KubernetesAccount(name.to_string()), |it| End::Resource(it.resource));
        let message = format!(
            "{object} has {} call Google as the ServiceAccount `{name}`, to which the input gives no Google identity",
            client.add_on
        );
        let finding = out
            .report(object.id, client.span, message)
            .severity(if sees_grants { Severity::Warning } else { Severity::Note })
            .always_counts()
            .missing_link(object.id, "calls Google as", end)
            .note("Google answers with a 403, unless a role is granted to it outside these files")
            .help(format!("annotate `{name}` and bind it to a Google account, or grant it a role directly"));
        if let Some(account) = account {
            finding.related(account.resource, account.name.span, "no annotation, and no grant names it");
        }
        if key != object.id {
            finding.related(key, cx.object(key).name.span, "the controller that makes the call");
        }
        let is_neighbour = |it: &&KubernetesAccount| {
            [namespace, &object.namespace].iter().any(|own| it.namespace.text() == own.text())
                && cx.places.distance(object.id, it.resource).is_together()
                && !it.of_operator
                && cx.has_identity(it) == Answer::Yes
        };
        let is_used =
            |it: &KubernetesAccount| cx.graph.workloads.iter().any(|used| used.account == Some(it.resource));
        if let Some(other) =
            cx.graph.kubernetes_accounts.iter().filter(is_neighbour).take(8).min_by_key(|it| is_used(it))
        {
            finding.related(
                other.resource,
                other.name.span,
                format!("`{}` has one, but does not make this call", other.name),
            );
            if is_own_pod && !is_used(other) {
                finding
                    .severity(Severity::Warning)
                    .help(format!("set `serviceAccountName: {}` in the pod's spec", other.name));
            }
        }
    }
}
