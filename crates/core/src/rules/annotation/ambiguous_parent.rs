use iamgate_catalog::Parent;
use iamgate_syntax::Entry;

use crate::rules::prelude::*;

pub(super) const RULE: Rule = Rule {
    name: "ambiguous-parent",
    family: Family::Annotation,
    severity: Severity::Error,
    needs: Needs::Object,
    doc: include_str!("ambiguous_parent.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.objects {
        let Some(facts) = object.managed().filter(|facts| facts.inherits_parent) else {
            continue;
        };
        let (containers, parents) = (&facts.mapping.containers, &facts.mapping.parents);
        if containers.len().max(parents.len()) < 2
            || parents.iter().any(|parent| object.spec(parent.field()).is_some())
        {
            continue;
        }
        let own = stated(object, containers);
        let (holder, entries) = match cx.namespace_of(object) {
            Some(namespace) if own.is_empty() => {
                (namespace, stated(namespace, if parents.is_empty() { containers } else { parents }))
            }
            _ => (object, own),
        };
        if let [first, second, ..] = entries[..] {
            out.report(object.id, object.name.span, format!("{object} is given two parents"))
                .related(holder.id, first.key_span, "one is named here")
                .related(holder.id, second.key_span, "and another here")
                .note("Config Connector's webhook denies the object")
                .help("name exactly one on the object itself");
        }
    }
}

fn stated<'a>(holder: &Object<'a>, parents: &[Parent]) -> Vec<&'a Entry> {
    parents.iter().filter_map(|parent| holder.annotation(parent.annotation()?)).collect()
}
