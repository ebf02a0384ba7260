//! What a pod's spec says about where it runs and how it logs in.

use base64::Engine;
use iamgate_model::gates::{Credentials, Labels, PodSetup, Requirement, Spot};
use iamgate_model::{Answer, Value};
use iamgate_syntax::{Node, path};

use super::kubernetes::{containers, pod_template};
use crate::inventory::{Address, Inventory};
use crate::object::Object;

const VARIABLE: &str = "GOOGLE_APPLICATION_CREDENTIALS";

/// Whether a placeholder stands for all of `node`.
pub(crate) fn is_unknown(node: &Node) -> bool {
    !node.is_map()
        && !node.is_list()
        && (node.templated || (node.as_str().is_some() && Value::of(node).is_opaque()))
}

/// A switch that is off by default.
pub(crate) fn flag(node: Option<&Node>) -> Answer {
    match node.map(|it| (is_unknown(it), it.scalar_text())) {
        Some((true, _)) => Answer::Unknown,
        Some((_, Some(text))) => (text == "true").into(),
        _ => Answer::No,
    }
}

pub(super) fn labels(map: Option<&Node>) -> Labels {
    let Some(map) = map else { return Some(Vec::new()) };
    let is_known =
        map.is_map() && !map.templated && !map.entries().iter().any(|it| it.key.contains(['$', '{']));
    is_known.then(|| map.entries().iter().map(|it| (it.key.clone(), Value::of(&it.value))).collect())
}

fn equalities(map: Option<&Node>) -> Option<Vec<Requirement>> {
    let requirement = |(key, value)| Requirement { key, operator: "In".into(), values: vec![value] };
    Some(labels(map)?.into_iter().map(requirement).collect())
}

fn expressions(holder: &Node) -> impl Iterator<Item = Requirement> {
    holder.items_at(&["matchExpressions"]).iter().map(|it| Requirement {
        key: it.str_at(&["key"]).unwrap_or("${key}").into(),
        operator: it.str_at(&["operator"]).unwrap_or_default().into(),
        values: it.items_at(&["values"]).iter().map(Value::of).collect(),
    })
}

/// A label selector. `None` if it is not known.
pub(super) fn selector(node: Option<&Node>) -> Option<Vec<Requirement>> {
    let Some(node) = node else { return Some(Vec::new()) };
    let is_known = !is_unknown(node) && !node.get("matchExpressions").is_some_and(is_unknown);
    Some(
        equalities(node.get("matchLabels"))
            .filter(|_| is_known)?
            .into_iter()
            .chain(expressions(node))
            .collect(),
    )
}

/// The value of a container's variable, or its entry if the value comes from elsewhere.
pub(crate) fn variable<'n>(container: &'n Node, name: &str) -> Option<&'n Node> {
    let entry = container.items_at(&["env"]).iter().rfind(|it| it.str_at(&["name"]) == Some(name))?;
    entry.get("value").filter(|it| it.as_str() != Some("")).or(entry.get("valueFrom"))
}

/// The last segment of a container's image, without its tag.
pub(crate) fn image(container: &Node) -> &str {
    let whole = container.str_at(&["image"]).unwrap_or_default();
    whole.rsplit('/').next().and_then(|it| it.split([':', '@']).next()).unwrap_or_default()
}

pub(crate) fn is_sql_proxy(container: &Node) -> bool {
    matches!(image(container), "cloud-sql-proxy" | "gce-proxy" | "cloudsql-proxy")
}

pub(crate) fn pod_setup(inventory: &Inventory<'_>, object: &Object<'_>) -> Option<PodSetup> {
    let template = pod_template(object).filter(|_| !object.stands_for_unseen_pods())?;
    let pod = template.get("spec")?;
    let required =
        ["affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"];
    let always = equalities(pod.get("nodeSelector")).unwrap_or_default();
    let mut node_terms = Vec::from_iter(
        pod.items_at(&required).iter().map(|it| expressions(it).chain(always.clone()).collect()),
    );
    node_terms.extend(node_terms.is_empty().then_some(always));
    let tolerations = pod.items_at(&["tolerations"]).iter();
    let trades_token = |volume: &Node| {
        volume.str_at(&["csi", "driver"]).is_some_and(|it| it.starts_with("secrets-store"))
            || flag(volume.at(&["csi", "volumeAttributes", "hostNetworkPodKSA"])).is_possible()
            || volume.get("persistentVolumeClaim").is_some()
                && template.at(&["metadata", "annotations", "gke-gcsfuse/volumes"]).is_some()
    };
    // The variable acts on one container, and the identity may be there for a proxy beside it.
    let has_proxy = containers(pod).any(|it| is_sql_proxy(it) && variable(it, VARIABLE).is_none());
    let all_credentials = containers(pod).filter_map(|it| credentials(inventory, object, pod, it));
    let all_credentials = all_credentials.filter(|it| !has_proxy || it.lacking.is_some());
    Some(PodSetup {
        labels: labels(template.at(&["metadata", "labels"])),
        host_network: (flag(pod.get("hostNetwork")), pod.get("hostNetwork").map_or(pod.span, |it| it.span)),
        trades_token: pod.items_at(&["volumes"]).iter().any(trades_token),
        node_terms,
        tolerations: Option::from_iter(tolerations.map(|it| Some(Value::of(it.get("key")?).known()?.into())))
            .filter(|_| !pod.get("tolerations").is_some_and(is_unknown)),
        credentials: all_credentials.min_by_key(|it| (!it.is_key, it.lacking.is_none())),
    })
}

fn credentials(
    inventory: &Inventory<'_>,
    object: &Object<'_>,
    pod: &Node,
    container: &Node,
) -> Option<Credentials> {
    let node = variable(container, VARIABLE)?;
    let (value, found) =
        (Value::of(node), |is_key, lacking| Some(Credentials { span: node.span, is_key, lacking }));
    let Some(file) = value.known().filter(|it| it.starts_with('/') && !it.contains("$(")) else {
        return found(Answer::Unknown, None);
    };
    let mounts = container.items_at(&["volumeMounts"]).iter();
    let mounts = mounts
        .filter_map(|it| Some((it, path::below(it.str_at(&["mountPath"])?.trim_end_matches('/'), file)?)));
    let Some((mount, below)) = mounts.min_by_key(|(_, below)| below.len()) else {
        return found(Answer::Yes, None);
    };
    let volume = pod.items_at(&["volumes"]).iter().find(|it| it.str_at(&["name"]) == mount.str_at(&["name"]));
    // An `external_account` is no secret, and mostly comes from a ConfigMap or a projected volume.
    let Some(source) = volume.and_then(|it| it.get("secret")) else { return found(Answer::Unknown, None) };
    let name = source.get("secretName").map(Value::of)?;
    let address = Address { group: "", kind: "Secret", namespace: &object.namespace, name: &name };
    let Some(secret) = inventory.find(object.id, address) else { return found(Answer::Yes, None) };
    let maps = ["data", "stringData"].map(|it| secret.node.get(it));
    let entries = || maps.iter().flatten().flat_map(|it| it.entries());
    let is_external = |text: &str| {
        let decoded = base64::engine::general_purpose::STANDARD.decode(text).unwrap_or_default();
        text.contains("external_account") || String::from_utf8_lossy(&decoded).contains("external_account")
    };
    if entries().any(|it| it.value.as_str().is_some_and(is_external)) {
        return found(Answer::Unknown, None);
    }
    let is_remapped = source.get("items").is_some() || mount.get("subPath").is_some();
    let is_lacking = !is_remapped
        && !maps.iter().flatten().any(|it| is_unknown(it))
        && !entries().any(|it| it.key == below);
    let spot = || Spot { label: secret.to_string(), resource: Some(secret.id), span: secret.name.span };
    found(Answer::Yes, is_lacking.then(spot))
}
