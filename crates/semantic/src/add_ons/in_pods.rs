//! The containers and volumes that call Google as the pod that they are in.

use iamgate_model::Value;
use iamgate_syntax::{Node, Span};

use super::{Client, Login, Need, arguments, as_pods, has_unseen_options, option};
use crate::adapters::{containers, image, is_sql_proxy, pod_template};
use crate::inventory::{Address, Inventory};
use crate::object::Object;

const FUSE: &str = "gcsfuse.csi.storage.gke.io";
const PROXY_LOGINS: [&str; 7] =
    ["credentials-file", "c", "credential_file", "json-credentials", "j", "token", "t"];

pub(super) fn read(inventory: &Inventory<'_>, object: &Object<'_>, out: &mut Vec<Client>) {
    let Some(pod) = pod_template(object).and_then(|it| it.get("spec")) else { return };
    let mut add =
        |add_on, span, login, needs| out.push(Client { resource: object.id, span, add_on, login, needs });
    for container in containers(pod) {
        let span = container.get("image").map_or(container.span, |it| it.span);
        if is_sql_proxy(container) {
            let (login, needs) = proxy(object, container);
            add("the Cloud SQL Auth Proxy", span, login, needs);
        } else if image(container) == "external-dns" && option(container, "provider") == Some("google") {
            add("external-dns", span, as_pods(object, container), Vec::new());
        }
    }
    for volume in pod.items_at(&["volumes"]) {
        let Some(csi) = volume.get("csi").or_else(|| claimed(inventory, object, volume)) else { continue };
        let Some(driver) = csi.get("driver") else { continue };
        if driver.as_str() == Some(FUSE) {
            let bucket =
                csi.at(&["volumeAttributes", "bucketName"]).or(csi.get("volumeHandle")).map(Value::of);
            let need = |it: Value| {
                Some(need("storage.objects.get", format!("gs://{}", it.known()?.split(':').next()?), it.span))
            };
            let needs = Vec::from_iter(bucket.and_then(need).map(|it| Need { span: volume.span, ..it }));
            add("the Cloud Storage FUSE driver", volume.span, Login::Pods(object.id), needs);
        } else if let Some((login, needs)) = mounted_secrets(inventory, object, csi) {
            add("the Secret Manager driver", driver.span, login, needs);
        }
    }
}

fn need(permission: &'static str, on: String, span: Span) -> Need {
    Need { permission, on, instance: None, span }
}

/// The `csi` of the PersistentVolume that a volume claims by name.
fn claimed<'a>(inventory: &Inventory<'a>, object: &Object<'_>, volume: &Node) -> Option<&'a Node> {
    let find = |kind, name: &Node| {
        inventory.find(
            object.id,
            Address { group: "", kind, namespace: &object.namespace, name: &Value::of(name) },
        )
    };
    let claim = find("PersistentVolumeClaim", volume.at(&["persistentVolumeClaim", "claimName"])?)?;
    find("PersistentVolume", claim.spec("volumeName")?)?.spec("csi")
}

fn proxy(object: &Object<'_>, container: &Node) -> (Login, Vec<Need>) {
    let is_login = |name: &str| {
        name.starts_with("CSQL_PROXY_") && ["CREDENTIALS", "TOKEN"].iter().any(|it| name.contains(it))
    };
    let mentions =
        |text: &str| arguments(container).any(|it| it.as_str().is_some_and(|it| it.contains(text)));
    let has_own = PROXY_LOGINS.iter().any(|it| option(container, it).is_some())
        || mentions("credential")
        || container.items_at(&["env"]).iter().any(|it| it.str_at(&["name"]).is_some_and(is_login))
        || container.get("envFrom").is_some()
        || has_unseen_options(container);
    let instances = |argument: &Node| {
        let (value, span) = (Value::of(argument), argument.span);
        let words = value.known().unwrap_or_default().split([' ', ',', '=', '?']);
        let instance = |word: &str| match word.split(':').collect::<Vec<_>>()[..] {
            [project, _, name] if project != "tcp" => {
                let need = need("cloudsql.instances.connect", format!("projects/{project}"), span);
                Some(Need { instance: Some(name.into()), ..need })
            }
            _ => None,
        };
        Vec::from_iter(words.filter_map(instance))
    };
    // The account that it impersonates is then the one that connects.
    let needs = arguments(container).filter(|_| !mentions("impersonate")).flat_map(instances).collect();
    (if has_own { Login::Unknown } else { as_pods(object, container) }, needs)
}

fn mounted_secrets(inventory: &Inventory<'_>, object: &Object<'_>, csi: &Node) -> Option<(Login, Vec<Need>)> {
    let (name, namespace) =
        (&Value::of(csi.at(&["volumeAttributes", "secretProviderClass"])?), &object.namespace);
    let address =
        Address { group: "secrets-store.csi.x-k8s.io", kind: "SecretProviderClass", namespace, name };
    let class = inventory
        .find(object.id, address)
        .filter(|it| matches!(it.node.str_at(&["spec", "provider"]), Some("gcp" | "gke")))?;
    let login = match csi.at(&["nodePublishSecretRef", "name"]) {
        Some(name) => Login::Key { namespace: namespace.clone(), name: Value::of(name) },
        None if class.node.str_at(&["spec", "parameters", "auth"]) == Some("provider-adc") => Login::Unknown,
        None => Login::Pods(object.id),
    };
    let words = class
        .node
        .str_at(&["spec", "parameters", "secrets"])
        .unwrap_or_default()
        .split([' ', '\n', '"', '\'']);
    let secrets =
        words.filter(|it| it.starts_with("projects/")).filter_map(|it| Some(it.split_once("/versions/")?.0));
    Some((login, secrets.map(|it| need("secretmanager.versions.access", it.into(), name.span)).collect()))
}
