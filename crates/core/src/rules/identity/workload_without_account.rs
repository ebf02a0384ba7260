use iamgate_model::{Answer, KubernetesAccount, ResourceId};
use iamgate_semantic::add_ons::Login;
use iamgate_semantic::pod_template;
use iamgate_syntax::path;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "workload-without-account",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("workload_without_account.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let idle = std::cell::LazyCell::new(|| idle_accounts(cx));
    for workload in &cx.graph.workloads {
        let (object, name) = (cx.object(workload.resource), workload.account_name.as_ref());
        let runs_as = workload.account.and_then(|account| cx.graph.kubernetes_account(account));
        let is_unnamed = name.is_none_or(|name| name.text() == "default");
        if workload.is_ambiguous
            || object.is_of_remote_chart()
            || runs_as.map_or(!is_unnamed, |account| account.annotation.is_some())
        {
            continue;
        }
        let nearest = |workload_name| {
            let id =
                *cx.places.in_reach(object.id, idle.get(&(workload.namespace.text(), workload_name))?)?.shown;
            let is_beside =
                cx.same_namespace(object, cx.object(id)) == Answer::Yes && cx.places.sees(object.id, id);
            cx.graph.kubernetes_account(id).filter(|_| is_beside)
        };
        let namesake = nearest(Some(object.name.text()));
        let Some(account) = namesake.or_else(|| nearest(None).filter(|_| is_unnamed)) else { continue };

        let is_likely = namesake.is_some() || cx.input.is_complete;
        let pod = pod_template(object).and_then(|template| template.get("spec")).filter(|_| is_likely);
        let message = format!(
            "{object} runs as `{}`, while nothing runs as {account}",
            name.map_or("default", |it| it.text())
        );
        out.report(object.id, name.map_or(object.name.span, |name| name.span), message)
            .severity(if is_likely { Severity::Warning } else { Severity::Note })
            .missing_link(object.id, "runs as", End::Resource(account.resource))
            .related(account.resource, account.name.span, "this ServiceAccount has the Google identity")
            .note("the pods get a 403 from Google's APIs")
            .help(format!("set `serviceAccountName: {}` in the pod's spec", account.name))
            .unsafe_fix(
                pod.and_then(|pod| cx.set_in(object, pod, &["serviceAccountName"], account.name.text())),
            );
    }
}

/// The ServiceAccounts with a Google identity that nothing runs as. Each is listed by its namespace alone, and by that
/// and the name of the workload that it seems to be named after.
fn idle_accounts<'c>(cx: &'c Manifests<'_>) -> FxHashMap<(&'c str, Option<&'c str>), Vec<ResourceId>> {
    let first_copy = |id| cx.places.site(id).first_copy;
    let (mut used, mut maybe_used) = (FxHashSet::default(), FxHashSet::default());
    for (workload, account) in cx.graph.workloads.iter().filter_map(|it| Some((it, it.account?))) {
        _ = if workload.is_ambiguous { maybe_used.insert(first_copy(account)) } else { used.insert(account) };
    }
    // An add-on can log in as an account that no pod runs as.
    let logins = cx.clients().iter().filter(|it| matches!(it.login, Login::Account { .. }));
    maybe_used.extend(logins.filter_map(|it| Some(first_copy(cx.account_of(it)?.0?.resource))));
    // A remote chart's pods may run as an account that lies beside its release, though no value names it.
    let remote = cx.input.units.iter().filter(|unit| unit.remote_chart.is_some());
    let beside_charts = FxHashSet::from_iter(remote.map(|unit| path::parent(&unit.path)));
    let is_idle = |account: &&KubernetesAccount| {
        let is_granted = || cx.graph.grants_to(account).any(|grant| grant.admits(account) == Answer::Yes);
        !account.of_operator
            && account.name.text() != "default"
            // Most of a remote chart's workloads are not known.
            && !cx.object(account.resource).is_of_remote_chart()
            && !beside_charts.contains(path::parent(cx.file_of(account.resource)))
            && !used.contains(&account.resource)
            && !maybe_used.contains(&first_copy(account.resource))
            && (account.annotation.is_some() || is_granted())
    };
    let mut idle = FxHashMap::<_, Vec<ResourceId>>::default();
    for account in cx.graph.kubernetes_accounts.iter().filter(is_idle) {
        let stems =
            ["", "-sa", "-ksa"].into_iter().filter_map(|suffix| account.name.text().strip_suffix(suffix));
        for stem in stems.map(Some).chain([None]) {
            idle.entry((account.namespace.text(), stem)).or_default().push(account.resource);
        }
    }
    idle.values_mut().for_each(|all| cx.places.sort(all));
    idle
}
