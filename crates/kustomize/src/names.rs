//! Makes references follow objects that were renamed or moved.
//!
//! kustomize knows the references of built-in kinds. It follows those of Config Connector only if
//! `configurations` names them.

use std::sync::LazyLock;

use iamgate_syntax::{Node, Str};
use rustc_hash::FxHashMap;

use crate::Resource;
use crate::fields::{Config, FieldSpec, POD_TEMPLATES};
use crate::resource::{retext, same_namespace};

/// The kind referred to, and the field of a pod's spec.
const IN_PODS: [(&str, &str); 9] = [
    ("ConfigMap", "volumes/configMap/name"),
    ("ConfigMap", "volumes/projected/sources/configMap/name"),
    ("Secret", "volumes/secret/secretName"),
    ("Secret", "volumes/projected/sources/secret/name"),
    ("Secret", "imagePullSecrets/name"),
    ("ServiceAccount", "serviceAccountName"),
    ("PersistentVolumeClaim", "volumes/persistentVolumeClaim/claimName"),
    ("PriorityClass", "priorityClassName"),
    ("Secret", "volumes/csi/nodePublishSecretRef/name"),
];
const IN_CONTAINERS: [(&str, &str); 4] = [
    ("ConfigMap", "env/valueFrom/configMapKeyRef/name"),
    ("ConfigMap", "envFrom/configMapRef/name"),
    ("Secret", "env/valueFrom/secretKeyRef/name"),
    ("Secret", "envFrom/secretRef/name"),
];
/// The kinds referred to, the kinds that refer, and the field.
const ELSEWHERE: [(&str, &str, &str); 17] = [
    ("ServiceAccount", "RoleBinding ClusterRoleBinding", "subjects"),
    ("Role ClusterRole", "RoleBinding ClusterRoleBinding", "roleRef/name"),
    ("ConfigMap Secret", "Role ClusterRole", "rules/resourceNames"),
    ("Deployment StatefulSet ReplicaSet", "HorizontalPodAutoscaler", "spec/scaleTargetRef/name"),
    ("Secret", "ServiceAccount", "imagePullSecrets/name"),
    ("Secret", "Ingress", "spec/tls/secretName"),
    ("Service", "Ingress", "spec/rules/http/paths/backend/service/name"),
    ("Service", "Ingress", "spec/rules/http/paths/backend/serviceName"),
    ("Service", "Ingress", "spec/defaultBackend/service/name"),
    ("Service", "Ingress", "spec/backend/serviceName"),
    ("Service", "StatefulSet", "spec/serviceName"),
    ("Service", "APIService", "spec/service/name"),
    (
        "Service",
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
        "webhooks/clientConfig/service",
    ),
    ("PersistentVolume", "PersistentVolumeClaim", "spec/volumeName"),
    ("StorageClass", "PersistentVolume PersistentVolumeClaim", "spec/storageClassName"),
    ("StorageClass", "StatefulSet", "spec/volumeClaimTemplates/spec/storageClassName"),
    ("ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding", "spec/policyName"),
];

/// By the kind that refers: the kind referred to, and the field.
static BUILT_IN: LazyLock<FxHashMap<&str, Vec<(String, FieldSpec)>>> = LazyLock::new(|| {
    let mut all = FxHashMap::<_, Vec<_>>::default();
    let mut add = |target: &str, kind, path: String| {
        all.entry(kind).or_default().push((target.to_owned(), FieldSpec::new(kind, &path, false)))
    };
    for (kind, template) in POD_TEMPLATES.into_iter().chain([("Pod", ""), ("PodTemplate", "template")]) {
        IN_PODS.iter().for_each(|(target, path)| add(target, kind, format!("{template}/spec/{path}")));
        for list in ["containers", "initContainers"] {
            IN_CONTAINERS
                .iter()
                .for_each(|(target, path)| add(target, kind, format!("{template}/spec/{list}/{path}")));
        }
    }
    for (targets, kinds, path) in ELSEWHERE {
        targets
            .split(' ')
            .for_each(|target| kinds.split(' ').for_each(|kind| add(target, kind, path.into())));
    }
    all
});

pub(crate) fn follow(resources: &mut [Resource], config: &Config) {
    let moved: Vec<Resource> =
        resources.iter().filter(|resource| !resource.earlier.is_empty()).cloned().collect();
    let mut by_old_name = FxHashMap::<(&str, &str), Vec<&Resource>>::default();
    for resource in &moved {
        for (_, name) in &resource.earlier {
            let namesakes = by_old_name.entry((resource.kind(), name)).or_default();
            namesakes.extend(
                namesakes.last().is_none_or(|last| !std::ptr::eq(*last, resource)).then_some(resource),
            );
        }
    }
    if moved.is_empty() {
        return;
    }
    for resource in resources {
        let referrer = Referrer {
            namespace: (!resource.is_cluster_scoped()).then(|| resource.namespace().into()),
            affixes: resource.affixes.clone(),
            role_kind: resource.node.str_at(&["roleRef", "kind"]).map(Str::from),
        };
        let built_in = BUILT_IN.get(resource.kind()).into_iter().flatten();
        for (kind, spec) in built_in.chain(config.references.iter().map(|reference| &**reference)) {
            if spec.path[0] != "roleRef" || referrer.role_kind.as_deref() == Some(kind) {
                let candidates =
                    |name: &str| by_old_name.get(&(kind.as_str(), name)).cloned().unwrap_or_default();
                spec.apply(resource, resource.node.span, &mut |field| {
                    referrer.update(field, kind, &candidates)
                });
            }
        }
    }
}

struct Referrer {
    namespace: Option<Str>,
    affixes: Vec<Str>,
    role_kind: Option<Str>,
}

impl Referrer {
    /// `field` is a name, a map with a name and perhaps a namespace, or a list of either.
    fn update<'r>(&self, field: &mut Node, kind: &str, candidates: &dyn Fn(&str) -> Vec<&'r Resource>) {
        field.items_mut().iter_mut().for_each(|item| self.update(item, kind, candidates));
        let Some(name) = field.as_str().or(field.str_at(&["name"])) else { return };
        if field.str_at(&["kind"]).is_some_and(|stated| stated != kind) {
            return;
        }
        let stated = field.str_at(&["namespace"]);
        let mut found = candidates(name);
        found.retain(|target| match stated {
            Some(stated) => target.identities().any(|had| same_namespace(had.0, stated)),
            None => {
                target.is_cluster_scoped()
                    || self.namespace.as_ref().is_none_or(|own| same_namespace(own, target.namespace()))
            }
        });
        // Of several copies of a base, the one that went through the same overlays is meant.
        if found.len() > 1 {
            found.retain(|target| {
                target.affixes.ends_with(&self.affixes) || self.affixes.ends_with(&target.affixes)
            });
        }
        let Some(target) = found.first() else { return };
        if !field.is_map() {
            return retext(field, target.name());
        }
        field.get_mut("name").into_iter().for_each(|name| retext(name, target.name()));
        if let Some(namespace) = target
            .node
            .at(&["metadata", "namespace"])
            .filter(|namespace| namespace.as_str() != field.str_at(&["namespace"]))
        {
            field.set("namespace", namespace.span, namespace.clone());
        }
    }
}
