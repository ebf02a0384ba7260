//! The charts that Terraform's `helm_release` installs.

use iamgate_syntax::{Node, emit, path};
use iamgate_terraform::{Resource, Root, Val};

use crate::charts::{Charts, Release};
use crate::files::Files;
use crate::group::Group;
use crate::host::HelmRelease;
use crate::values;

/// What the release renders, and whether all its values are known.
pub(crate) fn render(
    files: &mut Files<'_>,
    charts: &mut Charts,
    root: &Root,
    resource: &Resource,
) -> (Option<Group>, bool) {
    let (arguments, span) = (&resource.arguments, resource.place.span);
    let chart = arguments.get("chart").map(|it| it.value().text().to_owned()).unwrap_or_default();
    let beside = arguments.get("repository").and_then(Val::text).unwrap_or_default();
    let local = root.resolve(&path::join(&beside, &chart)).find(|folder| charts.has(folder));
    let (layers, has_all_values) = layers(arguments);
    let helm = HelmRelease {
        chart: local.clone().unwrap_or(chart),
        values: (!layers.is_empty()).then(|| emit::yaml(&values::merged(&layers, span))),
        ..HelmRelease::default()
    };
    let mut release = Release {
        is_remote: local.is_none(),
        label: Some(resource.place.address.clone()),
        layers,
        has_all_values,
        namespace: None,
        ..Release::new(files, helm, span)
    };
    let namespace = arguments.get("namespace").map_or_else(|| Node::derived("default", span), Val::to_node);
    release.default_to(arguments.get("name").map(Val::to_node).as_ref(), Some(&namespace));
    local.inspect(|folder| charts.take(folder));
    charts.prepare(files, [&release]);
    let mut group = charts.render(files, &release);
    for object in group.iter_mut().flat_map(|group| &mut group.resources) {
        if let Some(metadata) =
            object.node.get_mut("metadata").filter(|it| it.get("namespace").is_none_or(Node::is_null))
        {
            metadata.set("namespace", namespace.span, namespace.clone());
        }
    }
    (group, has_all_values)
}

/// Each of `values`, then each `set`, and whether all of them could be read. Sensitive ones are left out.
fn layers(arguments: &Val) -> (Vec<Node>, bool) {
    let items = |name| arguments.get(name).map(Val::sure_items).unwrap_or_default();
    let mut layers = Vec::new();
    for text in items("values") {
        match text.documents() {
            Some(documents) => layers.extend(documents.iter().map(|it| it.entries().map(|_| it.to_node()))),
            None => layers.push(None),
        }
    }
    let layer = |set: Val| {
        let name = set.get("name").filter(|it| it.text().is_some())?;
        Some(values::at_path(&name.to_node(), &set.get("value")?.to_node()))
    };
    layers.extend(["set", "set_list"].into_iter().flat_map(items).map(layer));
    let is_whole = layers.iter().all(Option::is_some);
    (layers.into_iter().flatten().collect(), is_whole)
}
