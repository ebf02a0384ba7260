use iamgate_model::{Distance, ResourceId};
use iamgate_semantic::inventory::CONTEXT;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "namespace-without-context",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("namespace_without_context.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let mut contexts = FxHashMap::<Option<&str>, Vec<ResourceId>>::default();
    cx.of_kind(CONTEXT)
        .for_each(|context| contexts.entry(context.namespace.known()).or_default().push(context.id));
    contexts.values_mut().for_each(|all| cx.places.sort(all));

    let mut judged = FxHashSet::default();
    for object in cx.objects.iter().filter(|object| object.managed().is_some()) {
        let Some(name) = object.namespace.known() else { continue };
        if !judged.insert((cx.places.site(object.id).cluster, name)) {
            continue;
        }
        let nearest = |namespace| cx.places.nearest(object.id, contexts.get(&namespace)?);
        // A Context whose namespace is not known may be the one.
        let [named, vague] = [Some(name), None].map(nearest);
        if named.iter().chain(&vague).any(|readings| readings.distance != Distance::Apart) {
            continue;
        }
        let is_cluster_mode = cx.installation(object).is_some() && !cx.is_namespaced_mode(object);
        let elsewhere = named.map(|readings| cx.object(*readings.shown)).filter(|_| !is_cluster_mode);
        if elsewhere.is_none() && !cx.is_namespaced_mode(object) {
            judged.remove(&(cx.places.site(object.id).cluster, name));
            continue;
        }
        let namespace = cx.namespace_of(object);
        // Where Namespaces and Contexts are both kept in the input, one that is missing stands out.
        let stands_out = elsewhere.is_some() || (namespace.is_some() && !contexts.is_empty());
        let finding = out
            .report(
                object.id,
                object.namespace.span,
                format!("namespace {name} has no ConfigConnectorContext in the input"),
            )
            .severity(if stands_out || cx.input.is_complete { Severity::Warning } else { Severity::Note })
            .missing_link(object.id, "is managed by", super::controller(Some(name)))
            .note("in namespaced mode its Config Connector objects stay `Unmanaged`")
            .help("add a ConfigConnectorContext to the namespace");
        if let Some(context) = elsewhere {
            finding.related(
                context.id,
                context.span_of("kind"),
                format!("only {} has one", cx.places.other_cluster(context.id)),
            );
        }
        if let Some(namespace) = namespace {
            finding.related(namespace.id, namespace.name.span, "the Namespace");
        }
    }
}
