//! The pods of a remote chart, of which its values show only the ServiceAccount that they run as.

use iamgate_syntax::{Node, Span};

/// The kind of the object that stands for them. No cluster has it.
pub const UNSEEN_PODS: &str = "Chart";

/// The keys, in lower case, under which charts take the name of an account that they may not make.
const NAMING_KEYS: [&str; 4] =
    ["serviceaccountname", "serviceaccount", "existingserviceaccount", "existingserviceaccountname"];

/// The account that the values in `map` tell pods to run as. With `is_made_elsewhere`, `map` is the block of an
/// account that the chart is told not to make.
pub(crate) fn account_named_in(map: &Node, is_made_elsewhere: bool) -> Option<&Node> {
    let is_name = |node: &&Node| {
        let is_in_name = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || matches!(c, '-' | '.');
        node.as_str()
            .is_some_and(|text| !text.is_empty() && text != "default" && text.chars().all(is_in_name))
    };
    let is_naming = |key: &str| {
        NAMING_KEYS.contains(&&*key.to_ascii_lowercase().replace('_', ""))
            || (is_made_elsewhere && key == "name")
    };
    map.entries().iter().filter(|entry| is_naming(&entry.key)).map(|entry| &entry.value).find(is_name)
}

/// An object that runs as `account`, and of which nothing else is known.
pub(crate) fn running_as(chart: &str, account: &Node, namespace: Option<&Node>, span: Span) -> Node {
    let spec = Node::map([("serviceAccountName", account.clone())], span);
    workload(["helm.sh/v2", UNSEEN_PODS], chart, namespace, spec)
}

/// An object of `chart` that runs pods. It goes by the chart's name, since its own is not known.
pub(crate) fn workload(
    [api_version, kind]: [&str; 2],
    chart: &str,
    namespace: Option<&Node>,
    spec: Node,
) -> Node {
    let span = spec.span;
    let text = |text: &str| Node::derived(text, span);
    let name = [("name", Node { templated: true, ..text(chart) })].into_iter();
    let metadata = Node::map(name.chain(namespace.map(|it| ("namespace", it.clone()))), span);
    Node::map(
        [("apiVersion", text(api_version)), ("kind", text(kind)), ("metadata", metadata), ("spec", spec)],
        span,
    )
}
