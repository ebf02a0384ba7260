//! What there is to ask about.

use std::collections::BTreeSet;

use iamgate_load::{Host, Source};
use iamgate_model::placeholder::readable;
use serde::Serialize;

use crate::examination::examine;
use crate::request::Request;

/// Names as [`ask`](super::ask) and [`why`](crate::why) take them.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Names {
    pub resources: BTreeSet<String>,
    pub principals: BTreeSet<String>,
    /// Each workload, and each ServiceAccount that none runs as.
    pub workloads: BTreeSet<String>,
}

pub fn names(sources: Vec<Source>, request: &Request, host: &dyn Host) -> Names {
    examine(&iamgate_load::load(sources, request, host), request, |cx| {
        let (network, graph) = (cx.network(), &cx.graph);
        let used = BTreeSet::from_iter(graph.workloads.iter().filter_map(|it| it.account));
        let accounts = graph.kubernetes_accounts.iter().filter(|it| !it.of_operator).map(|it| it.resource);
        let subjects =
            graph.workloads.iter().map(|it| it.resource).chain(accounts.filter(|it| !used.contains(it)));
        let in_full = |id| match cx.object(id) {
            it if it.namespace.known().is_some() => format!("{}/{}/{}", it.namespace, it.kind, it.name),
            it => format!("{}/{}", it.kind, it.name),
        };
        let is_shown = |id| cx.covers(cx.unit_of(id));
        let actors =
            network.actors().map(|it| network.actor(it)).filter(|it| it.resource.is_none_or(is_shown));
        Names {
            resources: network.scopes().map(|it| readable(&network.scope(it).path).into()).collect(),
            principals: actors.map(|it| readable(&it.label).into()).collect(),
            workloads: subjects.filter(|&it| is_shown(it)).map(in_full).collect(),
        }
    })
}
