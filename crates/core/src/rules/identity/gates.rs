//! The rules that each report one gate between a pod and its token.

use iamgate_model::LinkState;
use iamgate_model::gates::{GateKind, Spot};
use iamgate_terraform::Place;

use crate::report::Draft;
use crate::rules::prelude::*;

const fn rule(name: &'static str, doc: &'static str, check: fn(&Manifests<'_>, &mut Findings<'_>)) -> Rule {
    let (family, severity) = (Family::Identity, Severity::Warning);
    Rule { name, family, severity, needs: Needs::Bundle, doc, check: Check::Manifests(check) }
}

const AS_NODE: &str = "the pods call Google as the node, and get a 403";

pub(super) const NODE: Rule =
    rule("node-without-metadata-server", include_str!("node_without_metadata_server.md"), |cx, out| {
        report(cx, out, GateKind::Node, AS_NODE)
    });

pub(super) const HOST_NETWORK: Rule =
    rule("pod-on-host-network", include_str!("pod_on_host_network.md"), |cx, out| {
        report(cx, out, GateKind::HostNetwork, AS_NODE)
    });

pub(super) const EGRESS: Rule =
    rule("metadata-server-blocked", include_str!("metadata_server_blocked.md"), |cx, out| {
        report(
            cx,
            out,
            GateKind::Egress,
            "requests for a token time out, and libraries find no default credentials",
        )
    });

pub(super) const CREDENTIALS: Rule =
    rule("credentials-variable-overrides", include_str!("credentials_variable_overrides.md"), |cx, out| {
        report(
            cx,
            out,
            GateKind::Credentials,
            "Google's libraries use that file, and fail if it is missing or no key",
        )
    });

fn report(cx: &Manifests<'_>, out: &mut Findings<'_>, kind: GateKind, consequence: &str) {
    for (id, gates) in cx.all_gates() {
        let Some(gate) = gates.iter().find(|it| it.kind == kind && it.state == LinkState::Broken) else {
            continue;
        };
        let object = cx.object(*id);
        let message = format!("{object} cannot use Workload Identity: {}", gate.reason);
        let finding = out
            .report(*id, gate.span.unwrap_or(object.name.span), message)
            .against(LinkId::RunsAs(*id))
            .note(consequence);
        gate.remedy.iter().for_each(|remedy| _ = finding.help(remedy));
        gate.spot.iter().for_each(|spot| relate(finding, spot, &spot.label));
        if let Some(account) = cx.graph.workload(*id).and_then(|it| cx.graph.kubernetes_account(it.account?))
        {
            finding.related(account.resource, account.name.span, "this ServiceAccount has a Google identity");
        }
    }
}

pub(super) fn place(spot: &Spot) -> Place {
    Place { address: spot.label.clone(), span: spot.span }
}

pub(super) fn relate(finding: &mut Draft, spot: &Spot, label: &str) {
    match spot.resource {
        Some(resource) => finding.related(resource, spot.span, label),
        None => finding.related_place(&place(spot), label),
    };
}
