//! What a source's `kustomize` options do to its kustomization.

use iamgate_syntax::{Data, Node, Span, Style};

/// Adds `items` to the list `field` of a map.
pub fn append(map: &mut Node, field: &str, items: &[Node]) {
    let all = [map.items_at(&[field]), items].concat();
    map.set(field, map.span, Node::new(Data::List(all.into()), map.span, Style::Derived));
}

/// The kustomization with those options that bring in files or rename objects. That is enough to
/// tell where each object of the real build is written.
pub(crate) fn edited(mut kustomization: Node, options: &Node) -> Node {
    let options = placed_at(options.clone(), kustomization.span.part(0..0));
    for field in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) =
            options.get(field).filter(|value| value.as_str().is_some_and(|it| !it.is_empty()))
        {
            kustomization.set(field, value.span, value.clone());
        }
    }
    let mut patches = options.items_at(&["patches"]).to_vec();
    patches.retain(|patch| patch.get("path").is_some());
    append(&mut kustomization, "patches", &patches);
    append(&mut kustomization, "components", options.items_at(&["components"]));
    kustomization
}

/// Gives all of `node`, which is written in no file, the place `span`.
pub(super) fn placed_at(mut node: Node, span: Span) -> Node {
    fn place(node: &mut Node, span: Span) {
        (node.span, node.style) = (span, Style::Derived);
        node.items_mut().iter_mut().for_each(|item| place(item, span));
        for entry in node.entries_mut() {
            entry.key_span = span;
            place(&mut entry.value, span);
        }
    }
    place(&mut node, span);
    node
}
