//! The ServiceAccounts that operators make from a `serviceAccountTemplate`.

use iamgate_kustomize::Resource;
use iamgate_syntax::Node;

use crate::group::Group;
use crate::{bearing, parallel};

/// Adds each one that is given a Google identity.
pub(crate) fn add_accounts(group: &mut Group) {
    let made = parallel::gather(&group.resources, |owner, made| made.extend(account_of(&owner.node)));
    group.resources.extend(made.into_iter().map(Resource::new));
}

fn account_of(owner: &Node) -> Option<Node> {
    let template = owner.at(&["spec", "serviceAccountTemplate", "metadata"])?;
    let annotations =
        template.get("annotations").filter(|it| it.entries().iter().any(bearing::is_meant_as_annotation))?;
    let span = annotations.span;
    let unknown = |what: &str| Node { templated: true, ..Node::derived(format!("${{{what}}}"), span) };
    let own = |field| owner.at(&["metadata", field]).cloned();
    let (name, namespace) = match owner.str_at(&["apiVersion"])?.split_once('/')?.0 {
        "postgresql.cnpg.io" => (own("name")?, own("namespace")),
        "pkg.crossplane.io" => (
            template.get("name").cloned().unwrap_or_else(|| unknown("the provider's revision")),
            Some(unknown("Crossplane's namespace")),
        ),
        _ => return None,
    };
    let fields = [("name", name), ("annotations", annotations.clone())].into_iter();
    let metadata = Node::map(fields.chain(namespace.map(|it| ("namespace", it))), span);
    let text = |text: &str| Node::derived(text, span);
    Some(Node::map(
        [("apiVersion", text("v1")), ("kind", text("ServiceAccount")), ("metadata", metadata)],
        span,
    ))
}
