use rustc_hash::FxHashSet;

use super::is_object_name;
use crate::rules::prelude::*;
use iamgate_semantic::inventory::{Address, Near};

pub(super) const RULE: Rule = Rule {
    name: "missing-referent",
    family: Family::Reference,
    severity: Severity::Warning,
    needs: Needs::Bundle,
    doc: include_str!("missing_referent.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    let made_secrets = std::cell::LazyCell::new(|| secrets_made_by_others(cx));
    for reference in cx.references.all().iter().filter(|reference| reference.target.is_none()) {
        let from = cx.object(reference.from);
        let (Some(kind), Some(name)) = (reference.kind, reference.name()) else { continue };
        let namespace = reference.namespace(from);
        let address = Address { group: cx.kinds.group(kind), kind, namespace: &namespace, name: &name };
        let findable = cx.kinds_at(from.id).get(kind).is_some()
            || (kind == "Secret" && !made_secrets.contains(name.text()));
        if !findable || !name.known().is_some_and(is_object_name) {
            continue;
        }
        let near = cx.near_miss(from.id, address);
        let severity = match &near {
            _ if cx.input.is_complete => Severity::Error,
            Some(_) => Severity::Warning,
            None if cx.may_hide(address) => continue,
            None => Severity::Note,
        };
        let place = if namespace.is_stated() { format!(" in namespace {namespace}") } else { String::new() };
        let finding = out
            .report(
                from.id,
                name.span,
                format!("{from} refers to {kind}/{name}, but the input has none{place}"),
            )
            .severity(severity)
            .against(LinkId::Naming(from.id, name.span))
            .note("unless the cluster has it, the object waits in `DependencyNotFound` for ever");
        match near {
            Some(Near::OtherCluster(found)) => finding
                .related(found.id, found.name.span, format!("only {} has it", cx.places.other_cluster(found.id)))
                .help("add it to this cluster too, or name the Google resource with `external`"),
            Some(Near::Elsewhere(found)) => {
                let edit = iamgate_syntax::edit::set(
                    cx.input.source(reference.node.span),
                    reference.node,
                    &["namespace"],
                    found.namespace.text(),
                );
                finding
                    .related(found.id, found.namespace.span, format!("it is in {}", found.namespace))
                    .help(format!("set `namespace: {}` in the reference", found.namespace))
                    .unsafe_fix(edit)
            }
            Some(Near::ResourceId(found)) => finding
                .related(
                    found.id,
                    found.resource_id().span,
                    format!("this is the id of {found}, but `name` takes the object's name"),
                )
                .suggest(name.text(), Some(found.name.text())),
            Some(Near::Renamed(found)) => finding
                .related(found.id, found.name.span, format!("the overlay renames this to `{}`", found.name))
                .help("kustomize follows only the references that it knows: add this field to a `nameReference` under `configurations`"),
            Some(Near::Typo(found)) => finding.related(found.id, found.name.span, "a similar name").suggest(name.text(),
                Some(found.name.text()),
            ),
            None if kind == "Secret" || reference.node.get("external").is_some() => finding,
            None if reference.takes_external => {
                finding.help("for a resource that no object manages, use `external` instead of `name`")
            }
            None => finding,
        };
    }
}

/// The names of Secrets that a controller makes: for a key, a certificate, or a sealed or external secret.
fn secrets_made_by_others<'a>(cx: &Manifests<'a>) -> FxHashSet<&'a str> {
    let names = |object: &'a Object<'a>| {
        let makes_one =
            object.is(iamgate_semantic::KEY) || (object.kind.ends_with("Secret") && !object.group.is_empty());
        [
            makes_one.then(|| object.name.text()),
            object.node.str_at(&["spec", "secretName"]),
            object.node.str_at(&["spec", "target", "name"]),
        ]
    };
    cx.objects.iter().flat_map(names).flatten().collect()
}
