//! The Kubernetes objects that Terraform's `kubernetes_*` resources make, as far as they have a part in an identity.

use iamgate_syntax::{Data, Node, Span};
use iamgate_terraform::{Kind, Resource, Val};

use crate::bearing::ACCOUNT_ANNOTATION;

pub(crate) fn made_by(resource: &Resource) -> Option<Node> {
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
        Kind::Workload => {
            let (api_version, kind, path) = workload_kind(&resource.resource_type);
            let mut workload = object(api_version, kind, metadata(resource, block, block)?);
            workload.set("spec", span, pod_spec(arguments, path, span).remove("spec")?);
            Some(workload)
        }
        _ => None,
    }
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

/// `holder`, cut down to the ServiceAccount of the pod template at `path`.
fn pod_spec(holder: &Val, path: &[Step], span: Span) -> Node {
    // A block that is not known may name any account.
    let inside = |name| if holder.is_opaque() { Some(holder) } else { holder.block(name) };
    if let Some(((block, field), rest)) = path.split_first() {
        return map(inside(block).map(|inner| (*field, pod_spec(inner, rest, span))), span);
    }
    let account = inside("spec")
        .and_then(|pod| if pod.is_opaque() { Some(pod) } else { pod.get("service_account_name") });
    let containers = ("containers", Node { data: Data::List(Default::default()), ..Node::empty_map(span) });
    let pod =
        map(account.map(|name| ("serviceAccountName", node(name))).into_iter().chain([containers]), span);
    let stated =
        inside("metadata").and_then(|metadata| metadata.get("annotations")).filter(|it| !it.is_opaque());
    map([("metadata", map([("annotations", annotations(stated, span))], span)), ("spec", pod)], span)
}

/// `block` is the resource's `metadata`, and `annotated` is what holds its `annotations`.
fn metadata(resource: &Resource, block: &Val, annotated: &Val) -> Option<Node> {
    let span = resource.place.span;
    let name = block
        .get("name")
        .map(node)
        .or(resource.resource_type.contains("default").then(|| text("default", span)))?;
    let namespace = block.get("namespace").map_or_else(|| text("default", span), node);
    let stated = annotated.get("annotations").filter(|it| resource.kind != Kind::Workload || !it.is_opaque());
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
        Some((unknown, None)) => map([(ACCOUNT_ANNOTATION, node(unknown))], span),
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
