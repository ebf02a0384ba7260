//! What a source's `kustomize` options do to its kustomization.

use iamgate_syntax::Node;

/// Adds `items` to the list `field` of a map.
pub fn append(map: &mut Node, field: &str, items: &[Node]) {
    let all = [map.items_at(&[field]), items].concat();
    map.set(field, map.span, Node::list(all, map.span));
}

/// The kustomization as Argo CD and Flux edit it: their names replace its own, and the rest is added to it.
pub(crate) fn edited(mut kustomization: Node, options: &Node) -> Node {
    for field in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) =
            options.get(field).filter(|value| value.as_str().is_some_and(|it| !it.is_empty()))
        {
            let own = kustomization.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(field));
            kustomization.set(
                &own.map_or(field.into(), |entry| entry.key.clone()),
                value.span,
                value.clone(),
            );
        }
    }
    for field in ["patches", "components"].into_iter().filter(|field| options.get(field).is_some()) {
        append(&mut kustomization, field, options.items_at(&[field]));
    }
    for field in ["commonLabels", "commonAnnotations"] {
        if let Some(added) = options.get(field) {
            kustomization.merge(&Node::map([(field, added.clone())], added.span));
        }
    }
    kustomization
}
