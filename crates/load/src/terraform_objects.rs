//! The Kubernetes objects that Terraform's resources make.

use iamgate_syntax::{Node, Span};
use iamgate_terraform::{Kind, Resource, Val};

use crate::bearing::ACCOUNT_ANNOTATION;

/// The blocks that may come more than once, and Kubernetes' name for the list.
const LISTS: [(&str, &str); 17] = [
    ("container", "containers"),
    ("egress", "egress"),
    ("env", "env"),
    ("env_from", "envFrom"),
    ("init_container", "initContainers"),
    ("items", "items"),
    ("match_expressions", "matchExpressions"),
    ("node_pool", "nodePool"),
    ("node_selector_term", "nodeSelectorTerms"),
    ("port", "ports"),
    ("ports", "ports"),
    ("sources", "sources"),
    ("taint", "taint"),
    ("to", "to"),
    ("toleration", "tolerations"),
    ("volume", "volumes"),
    ("volume_mount", "volumeMounts"),
];

/// `None` if what it makes cannot be worked out.
pub(crate) fn made_by(resource: &Resource) -> Option<Vec<Node>> {
    match resource.kind {
        Kind::Manifest => manifests(&resource.arguments),
        _ => Some(Vec::from_iter(of_blocks(resource))),
    }
}

fn manifests(arguments: &Val) -> Option<Vec<Node>> {
    let documents = match arguments.get("manifest") {
        Some(manifest) => vec![manifest.clone()],
        None => arguments.get("yaml_body")?.documents()?,
    };
    let object = |document: &Val| {
        ["apiVersion", "kind"]
            .iter()
            .all(|field| document.get(field).is_some_and(|it| it.text().is_some()))
            .then_some(())?;
        let mut object = without_nulls(document.to_node());
        let metadata = object.get_mut("metadata").filter(|it| it.is_map())?;
        arguments.get("override_namespace").inspect(|it| metadata.set("namespace", it.span, it.to_node()));
        Some(object)
    };
    documents.iter().map(object).collect()
}

/// Terraform leaves out an attribute that is null.
fn without_nulls(mut node: Node) -> Node {
    node.visit_mut(&mut |inner| {
        let nulls =
            Vec::from_iter(inner.entries().iter().filter(|it| it.value.is_null()).map(|it| it.key.clone()));
        nulls.iter().for_each(|key| _ = inner.remove(key));
    });
    node
}

/// The object of a resource that is written in the provider's own blocks.
fn of_blocks(resource: &Resource) -> Option<Node> {
    let (arguments, span) = (&resource.arguments, resource.place.span);
    let block = arguments.block("metadata")?;
    let object = |api_version, kind, metadata| {
        map(
            [("apiVersion", text(api_version, span)), ("kind", text(kind, span)), ("metadata", metadata)],
            span,
        )
    };
    match resource.kind {
        Kind::KubernetesAccount => Some(object("v1", "ServiceAccount", metadata(resource, block, block)?)),
        Kind::Annotations if arguments.get("kind")?.text()? == "ServiceAccount" => {
            Some(object("v1", "ServiceAccount", metadata(resource, block, arguments)?))
        }
        Kind::Secret => {
            // Only the names of its entries are kept.
            let mut secret = object("v1", "Secret", metadata(resource, block, block)?);
            let entries = |name| arguments.get(name).map_or(Some(None), |it| it.entries().map(Some));
            let hidden = Node { templated: true, ..text("${secret}", span) };
            let data = entries("data").zip(entries("binary_data")).map(|(data, binary)| {
                map(
                    data.into_iter().chain(binary).flatten().map(|(key, _)| (key.as_str(), hidden.clone())),
                    span,
                )
            });
            secret.set("stringData", span, data.unwrap_or(hidden));
            Some(secret)
        }
        Kind::NetworkPolicy => {
            let mut policy =
                object("networking.k8s.io/v1", "NetworkPolicy", metadata(resource, block, block)?);
            policy.set("spec", span, as_fields(arguments.block("spec")?));
            Some(policy)
        }
        Kind::Workload => {
            let (api_version, kind, path) = workload_kind(&resource.resource_type);
            let mut workload = object(api_version, kind, metadata(resource, block, block)?);
            workload.set("spec", span, pod_spec(arguments, path, span).remove("spec")?);
            Some(workload)
        }
        _ => None,
    }
}

/// A block of the provider's, with the field names that Kubernetes has for it.
pub fn as_fields(block: &Val) -> Node {
    let Some(entries) = block.entries() else { return block.to_node() };
    let mut fields = Node::empty_map(block.span);
    for (name, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
        let list = LISTS.iter().find(|(own, _)| own == name).map(|(_, field)| *field);
        let node = match (value.items(), list) {
            (Some(items), Some(_)) => Node::list(items.iter().map(as_fields), value.span),
            (Some([only]), None) if only.entries().is_some() => as_fields(only),
            _ => value.to_node(),
        };
        fields.set(&list.map_or_else(|| camel_case(name), String::from), value.span, node);
    }
    fields
}

fn camel_case(name: &str) -> String {
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    words
        .filter_map(|word| word.split_at_checked(1))
        .fold(first, |all, (initial, rest)| all + &initial.to_uppercase() + rest)
}

/// Terraform's name for a block, and Kubernetes' for the same field.
type Step = (&'static str, &'static str);

/// The `apiVersion` and the kind of a workload, and the way to its pods' template.
fn workload_kind(resource_type: &str) -> (&'static str, &'static str, &'static [Step]) {
    const SPEC: Step = ("spec", "spec");
    const TEMPLATE: Step = ("template", "template");
    match resource_type.trim_start_matches("kubernetes_").trim_end_matches("_v1") {
        "pod" => ("v1", "Pod", &[]),
        "cron_job" => ("batch/v1", "CronJob", &[SPEC, ("job_template", "jobTemplate"), SPEC, TEMPLATE]),
        "job" => ("batch/v1", "Job", &[SPEC, TEMPLATE]),
        "stateful_set" => ("apps/v1", "StatefulSet", &[SPEC, TEMPLATE]),
        "deployment" => ("apps/v1", "Deployment", &[SPEC, TEMPLATE]),
        _ => ("apps/v1", "DaemonSet", &[SPEC, TEMPLATE]),
    }
}

/// `holder`, cut down to the pod template at `path`.
fn pod_spec(holder: &Val, path: &[Step], span: Span) -> Node {
    // A block that is not known may name any account.
    let inside = |name| if holder.is_opaque() { Some(holder) } else { holder.block(name) };
    if let Some(((block, field), rest)) = path.split_first() {
        return map(inside(block).map(|inner| (*field, pod_spec(inner, rest, span))), span);
    }
    let mut pod = match inside("spec") {
        Some(pod) if pod.is_opaque() => map([("serviceAccountName", node(pod))], span),
        pod => pod.map_or_else(|| Node::empty_map(span), as_fields),
    };
    if pod.get("containers").is_none_or(|it| !it.is_list()) {
        pod.set("containers", span, Node::list([], span));
    }
    let stated =
        inside("metadata").and_then(|metadata| metadata.get("annotations")).filter(|it| !it.is_opaque());
    let labels = inside("metadata").and_then(|it| if it.is_opaque() { Some(it) } else { it.get("labels") });
    let metadata = labels.map(|it| ("labels", it.to_node())).into_iter();
    let metadata = map(metadata.chain([("annotations", annotations(stated, span))]), span);
    map([("metadata", metadata), ("spec", pod)], span)
}

/// `block` is the resource's `metadata`, and `annotated` is what holds its `annotations`.
fn metadata(resource: &Resource, block: &Val, annotated: &Val) -> Option<Node> {
    let span = resource.place.span;
    let name = block
        .get("name")
        .map(node)
        .or(resource.resource_type.contains("default").then(|| text("default", span)))?;
    let namespace = block.get("namespace").map_or_else(|| text("default", span), node);
    let stated = annotated
        .get("annotations")
        .filter(|it| matches!(resource.kind, Kind::KubernetesAccount | Kind::Annotations) || !it.is_opaque());
    Some(map([("name", name), ("namespace", namespace), ("annotations", annotations(stated, span))], span))
}

fn annotations(stated: Option<&Val>, span: Span) -> Node {
    match stated.map(|all| (all, all.entries())) {
        None => Node::empty_map(span),
        Some((_, Some(entries))) => map(
            entries.iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (key.as_str(), node(it))),
            span,
        ),
        // They may hold the one that matters.
        Some((unknown, None)) => {
            map([(ACCOUNT_ANNOTATION, node(unknown.sure_entry(ACCOUNT_ANNOTATION).unwrap_or(unknown)))], span)
        }
    }
}

fn node(value: &Val) -> Node {
    value.value().to_node()
}

fn text(text: &str, span: Span) -> Node {
    Node::derived(text, span)
}

fn map<'a>(entries: impl IntoIterator<Item = (&'a str, Node)>, span: Span) -> Node {
    let mut map = Node::empty_map(span);
    entries.into_iter().for_each(|(key, value)| map.set(key, value.span, value));
    map
}
