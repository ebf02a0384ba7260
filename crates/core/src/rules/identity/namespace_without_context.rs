use rustc_hash::FxHashSet;

use crate::inventory::CONTEXT;
use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "namespace-without-context",
    family: Family::Identity,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("namespace_without_context.md"),
    check,
};

fn check(cx: &Context<'_>, out: &mut Findings) {
    let governed: FxHashSet<Option<&str>> =
        cx.of_kind(CONTEXT).map(|context| context.namespace.known()).collect();
    // A Context whose namespace is not known may be the one.
    if governed.contains(&None) {
        return;
    }
    let mut reported = FxHashSet::default();
    for object in cx.objects.iter().filter(|object| object.managed().is_some()) {
        let Some(name) = object.namespace.known().filter(|&name| !governed.contains(&Some(name))) else {
            continue;
        };
        if !cx.is_namespaced_mode(object) || !reported.insert(name) {
            continue;
        }
        let namespace = cx.namespace_of(object);
        let finding = out
            .report(
                object.id,
                object.namespace.span,
                format!("namespace {name} has no ConfigConnectorContext in the input"),
            )
            .note("in namespaced mode its Config Connector objects stay `Unmanaged`")
            .help("add a ConfigConnectorContext to the namespace");
        if let Some(namespace) = namespace {
            finding.related(namespace.id, namespace.name.span, "the Namespace");
        }
        // Where Namespaces and Contexts are both kept in the input, one that is missing stands out.
        if !cx.settings.complete && (namespace.is_none() || governed.is_empty()) {
            finding.severity(Severity::Note);
        }
    }
}
