//! The custom resources that have an add-on's controller call Google.

use iamgate_model::Value;
use iamgate_syntax::Node;

use super::{Client, Login, Need, Reader, has_unseen_options, option};
use crate::adapters::variable;
use crate::inventory::Address;
use crate::object::Object;

fn name_at(node: &Node, path: &[&str]) -> Option<Value> {
    node.at(path).map(Value::of).filter(Value::is_stated)
}

pub(super) fn cert_manager<'a>(reader: &Reader<'_, 'a>, issuer: &'a Object<'a>, out: &mut Vec<Client>) {
    let is_global = issuer.kind == "ClusterIssuer";
    let solvers = issuer.node.items_at(&["spec", "acme", "solvers"]).iter();
    for solver in solvers.filter_map(|it| it.get("dns01")?.entry("cloudDNS")) {
        // A configuration file can set any flag.
        let controller = reader
            .controller(issuer)
            .filter(|(_, it)| option(it, "config").is_none() && !has_unseen_options(it));
        let login = match (name_at(&solver.value, &["serviceAccountSecretRef", "name"]), controller) {
            (Some(name), _) if !is_global => Login::Key { namespace: issuer.namespace.clone(), name },
            (Some(name), Some((controller, container))) => {
                let namespace = match option(container, "cluster-resource-namespace").unwrap_or("kube-system")
                {
                    "$(POD_NAMESPACE)" => controller.namespace.clone(),
                    stated => Value::derived(stated, controller.name.span),
                };
                Login::Key { namespace, name }
            }
            (None, Some((controller, container))) => {
                let forbidden = |remedy| Login::Forbidden { controller: controller.id, remedy };
                match option(
                    container,
                    if is_global {
                        "cluster-issuer-ambient-credentials"
                    } else {
                        "issuer-ambient-credentials"
                    },
                ) {
                    Some("false") if is_global => {
                        forbidden("remove `--cluster-issuer-ambient-credentials=false` from the controller")
                    }
                    None | Some("false") if !is_global => forbidden(
                        "make it a ClusterIssuer, or give the controller `--issuer-ambient-credentials`",
                    ),
                    _ => reader.ambient(issuer),
                }
            }
            _ => Login::Unknown,
        };
        out.push(reader.client(issuer, solver.key_span, login));
    }
}

/// A store logs in once by itself, and once for each ExternalSecret, whose namespace can matter.
pub(super) fn external_secrets<'a>(reader: &Reader<'_, 'a>, object: &'a Object<'a>, out: &mut Vec<Client>) {
    let provider = |store: &'a Object<'a>| store.node.at(&["spec", "provider"])?.entry("gcpsm");
    if let Some(own) = provider(object) {
        return out.push(reader.client(
            object,
            own.key_span,
            store_login(reader, object, &own.value, object),
        ));
    }
    let Some(name) =
        name_at(object.node, &["spec", "secretStoreRef", "name"]).filter(|_| object.kind == "ExternalSecret")
    else {
        return;
    };
    let kind = object.node.str_at(&["spec", "secretStoreRef", "kind"]).unwrap_or("SecretStore");
    let address = Address { group: object.group, kind, namespace: &object.namespace, name: &name };
    let store = reader.inventory.readings(object.id, address).filter(|it| it.count() == 1);
    let Some((store, provider)) =
        store.map(|it| reader.inventory.object(*it.shown)).and_then(|it| Some((it, provider(it)?)))
    else {
        return;
    };
    let sources = [("data", "remoteRef"), ("dataFrom", "extract")].into_iter().flat_map(|(list, field)| {
        let own = object.node.items_at(&["spec", list]).iter().filter(|it| it.get("sourceRef").is_none());
        own.filter_map(move |it| name_at(it, &[field, "key"]))
    });
    let need = |key: Value| {
        let project = name_at(&provider.value, &["projectID"])?;
        let on = format!("projects/{}/secrets/{}", project.known()?, key.known()?);
        Some(Need { permission: "secretmanager.versions.access", on, instance: None, span: key.span })
    };
    let login = match store_login(reader, store, &provider.value, object) {
        Login::Foreign(_) => Login::Unknown,
        login => login,
    };
    out.push(Client { needs: sources.filter_map(need).collect(), ..reader.client(object, name.span, login) });
}

fn store_login(reader: &Reader<'_, '_>, store: &Object<'_>, provider: &Node, user: &Object<'_>) -> Login {
    let key = provider.at(&["auth", "secretRef", "secretAccessKeySecretRef"]);
    let Some(reference) = key.or(provider.at(&["auth", "workloadIdentity", "serviceAccountRef"])) else {
        let is_bare = provider.get("auth").is_none_or(|it| it.is_map() && it.entries().is_empty());
        return if is_bare { reader.ambient(store) } else { Login::Unknown };
    };
    let namespace = match name_at(reference, &["namespace"]) {
        Some(other) if store.kind == "SecretStore" && !other.equals(&store.namespace).is_possible() => {
            return Login::Foreign(other);
        }
        Some(stated) => stated,
        None if store.kind == "SecretStore" => store.namespace.clone(),
        None if user.kind == "ClusterSecretStore" => return Login::Unknown,
        None => user.namespace.clone(),
    };
    match name_at(reference, &["name"]) {
        Some(name) if key.is_some() => Login::Key { namespace, name },
        Some(name) => Login::Account { namespace, name },
        None => Login::Unknown,
    }
}

pub(super) fn keda<'a>(reader: &Reader<'_, 'a>, object: &'a Object<'a>, out: &mut Vec<Client>) {
    if !object.kind.ends_with("TriggerAuthentication") {
        return;
    }
    if let Some(provider) =
        object.node.at(&["spec", "podIdentity", "provider"]).filter(|it| it.as_str() == Some("gcp"))
    {
        return out.push(reader.client(object, provider.span, reader.ambient(object)));
    }
    let namespace = match object.kind {
        "TriggerAuthentication" => Some(object.namespace.clone()),
        _ => reader.controller(object).map(|(operator, container)| {
            variable(container, "KEDA_CLUSTER_OBJECT_NAMESPACE").map_or(operator.namespace.clone(), Value::of)
        }),
    };
    let references = object.node.items_at(&["spec", "secretTargetRef"]).iter();
    let key = references.filter(|it| it.str_at(&["parameter"]) == Some("GoogleApplicationCredentials"));
    let login =
        |(name, namespace): (Value, Value)| reader.client(object, name.span, Login::Key { namespace, name });
    out.extend(key.filter_map(|it| name_at(it, &["name"]).zip(namespace.clone())).map(login));
}

pub(super) fn crossplane<'a>(reader: &Reader<'_, 'a>, config: &'a Object<'a>, out: &mut Vec<Client>) {
    let is_config = config.kind.ends_with("ProviderConfig") && config.group.starts_with("gcp.");
    let Some(source) = config.node.at(&["spec", "credentials", "source"]).filter(|_| is_config) else {
        return;
    };
    let inventory = reader.inventory;
    match source.as_str() {
        Some("Secret") => {
            let field = |name| name_at(config.node, &["spec", "credentials", "secretRef", name]);
            let key = field("namespace").zip(field("name"));
            out.extend(
                key.map(|(namespace, name)| reader.client(config, name.span, Login::Key { namespace, name })),
            );
        }
        Some("InjectedIdentity" | "ImpersonateServiceAccount") => {
            let is_googles = |it: &&Object<'_>| {
                it.node.str_at(&["spec", "package"]).is_some_and(|it| it.contains("provider-gcp"))
                    && it.spec("controllerConfigRef").is_none()
                    && inventory.places.distance(config.id, it.id).is_together()
            };
            for provider in inventory.all("pkg.crossplane.io", "Provider").filter(is_googles) {
                out.push(reader.client(config, source.span, provider_login(reader, provider)));
            }
        }
        _ => {}
    }
}

fn provider_login(reader: &Reader<'_, '_>, provider: &Object<'_>) -> Login {
    let stated = name_at(provider.node, &["spec", "runtimeConfigRef", "name"]);
    let name = &stated.clone().unwrap_or(Value::derived("default", provider.name.span));
    let namespace = Value::unstated(name.span);
    let address =
        Address { group: provider.group, kind: "DeploymentRuntimeConfig", namespace: &namespace, name };
    let Some(runtime) = reader.inventory.find(provider.id, address) else {
        return if stated.is_some() { Login::Unknown } else { Login::Unnamed(provider.id) };
    };
    let account = runtime.node.at(&["spec", "serviceAccountTemplate", "metadata"]);
    if account.is_some_and(|it| it.at(&["annotations", iamgate_load::ACCOUNT_ANNOTATION]).is_some()) {
        return Login::Unknown;
    }
    let by_pod = name_at(
        runtime.node,
        &["spec", "deploymentTemplate", "spec", "template", "spec", "serviceAccountName"],
    );
    match by_pod.or_else(|| name_at(account?, &["name"])) {
        Some(name) => Login::Account { namespace, name },
        None => Login::Unnamed(provider.id),
    }
}
