//! The controller that the remote chart of an add-on runs, as far as its values show it.

use iamgate_syntax::{Node, Span};

use crate::remote_pods;

/// A chart, the image of its controller, and the value that lists that container's variables.
const CONTROLLERS: [(&str, &str, &str); 4] = [
    ("cert-manager", "cert-manager-controller", "extraEnv"),
    ("external-dns", "external-dns", "env"),
    ("external-secrets", "external-secrets", "extraEnv"),
    ("keda", "keda", "env"),
];
/// The values that all of them hand to the pod as they are.
const POD_VALUES: [&str; 4] = ["affinity", "hostNetwork", "nodeSelector", "tolerations"];

/// A Deployment with only what decides its Google identity. `account` names its ServiceAccount.
pub(crate) fn deployment(
    chart: &str,
    values: &Node,
    account: Node,
    namespace: Option<&Node>,
    span: Span,
) -> Option<Node> {
    let &(_, image, variables) = CONTROLLERS.iter().find(|it| it.0 == chart)?;
    let text = |text: &str| Node::derived(text, span);
    let is_set = |node: &&Node| !node.entries().is_empty() || node.as_str().is_some_and(|it| !it.is_empty());
    let mut args = values.items_at(&["extraArgs"]).to_vec();
    match chart {
        "cert-manager" => {
            let namespace = values.get("clusterResourceNamespace").filter(is_set).and_then(Node::as_str);
            args.insert(
                0,
                text(&format!("--cluster-resource-namespace={}", namespace.unwrap_or("$(POD_NAMESPACE)"))),
            );
            args.extend(values.get("config").filter(is_set).map(|_| text("--config=values")));
        }
        "external-dns" => {
            // Bitnami's chart of the same name takes a key in these.
            let keys = [
                &["google", "serviceAccountSecret"][..],
                &["google", "serviceAccountKey"],
                &["extraEnvVars"],
            ];
            let has_key =
                keys.iter().filter_map(|it| values.at(it)).any(|it| is_set(&it) || !it.items().is_empty());
            let provider = values.str_at(&["provider", "name"]).or(values.str_at(&["provider"]));
            args.push(text(&format!("--provider={}", provider.filter(|it| *it == "google" && !has_key)?)));
        }
        _ => {}
    }
    let fields = [("image", text(image)), ("args", Node::list(args, span))].into_iter();
    let container = Node::map(fields.chain(values.get(variables).map(|it| ("env", it.clone()))), span);
    let given = POD_VALUES.iter().filter_map(|&name| Some((name, values.get(name)?.clone())));
    let own = [("serviceAccountName", account), ("containers", Node::list([container], span))];
    let labels = Node { templated: true, ..Node::empty_map(span) };
    let template =
        [("metadata", Node::map([("labels", labels)], span)), ("spec", Node::map(given.chain(own), span))];
    let spec = Node::map([("template", Node::map(template, span))], span);
    Some(remote_pods::workload(["apps/v1", "Deployment"], chart, namespace, spec))
}
