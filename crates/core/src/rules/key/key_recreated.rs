use crate::rules::prelude::*;
use iamgate_semantic::KEY;
use iamgate_semantic::order::argo;

pub(super) const RULE: Rule = Rule {
    name: "key-recreated",
    family: Family::Key,
    severity: Severity::Warning,
    needs: Needs::Object,
    doc: include_str!("key_recreated.md"),
    check: Check::Manifests(check),
};

fn check(cx: &Manifests<'_>, out: &mut Findings<'_>) {
    for object in cx.of_kind(KEY) {
        let replaced = object
            .annotation(argo::OPTIONS)
            .filter(|_| cx.order.uses_argo(object.unit) && argo::has_option(object, "Replace=true"));
        let generated = object.node.at(&["metadata", "generateName"]).filter(|_| !object.name.is_stated());
        if let Some(cause) = argo::recreation(object).filter(|_| cx.order.uses_hooks(object.unit)) {
            out.report(
                object.id,
                cause.value.span,
                format!("{object} is deleted and created again on every sync"),
            )
            .note("each creation is a new key for its users, and another chance to leak one")
            .help(format!("remove `{}` from the key", cause.key));
        } else if let Some(options) = replaced {
            out.report(object.id, options.value.span, format!("Argo CD replaces {object} on every sync"))
                .note("a replace strips its finalizers, so the key can outlive the object, and a write during creation loses the key's id")
                .help("remove `Replace=true` from the key");
        } else if let Some(name) = generated {
            out.report(object.id, name.span, format!("each apply of {object} makes another key"))
                .help("give it a fixed `name`");
        }
    }
}
