//! The objects that deployers read: ConfigMaps, Secrets and Flux's sources, by the cluster that has them.

use iamgate_model::ClusterId;
use iamgate_syntax::{Node, Str};
use rustc_hash::FxHashMap;

use crate::values::entry_of;

const KINDS: [&str; 5] = ["ConfigMap", "Secret", "GitRepository", "OCIRepository", "HelmChart"];

/// An object, and the namespace that it is applied to.
struct Stored {
    object: Node,
    namespace: Option<Str>,
}

#[derive(Default)]
pub(super) struct Stores {
    /// By cluster, kind and name. Those that are only written, and may go to any cluster, have none.
    objects: FxHashMap<(Option<ClusterId>, Str, Str), Vec<Stored>>,
    cluster_secrets: Vec<(Option<ClusterId>, Node)>,
}

impl Stores {
    pub fn keeps(object: &Node) -> bool {
        object.str_at(&["kind"]).is_some_and(|kind| KINDS.contains(&kind))
    }

    /// `namespace` is for an object that states none.
    pub fn add(&mut self, cluster: Option<ClusterId>, object: &Node, namespace: Option<&str>) {
        let (Some(kind), Some(name)) = (object.str_at(&["kind"]), object.str_at(&["metadata", "name"]))
        else {
            return;
        };
        if object.str_at(&["metadata", "labels", "argocd.argoproj.io/secret-type"]) == Some("cluster") {
            self.cluster_secrets.push((cluster, object.clone()));
        }
        let namespace = object.str_at(&["metadata", "namespace"]).or(namespace).map(Into::into);
        self.objects
            .entry((cluster, kind.into(), name.into()))
            .or_default()
            .push(Stored { object: object.clone(), namespace });
    }

    /// The object that `cluster` has. A namespace that is not known matches any.
    pub fn find(
        &self,
        cluster: Option<ClusterId>,
        kind: &str,
        namespace: Option<&str>,
        name: &str,
    ) -> Option<&Node> {
        let all = self.objects.get(&(cluster, kind.into(), name.into()))?.iter();
        let mut fitting =
            all.filter(|it| it.namespace.as_deref().zip(namespace).is_none_or(|(own, asked)| own == asked));
        let first = &fitting.next()?.object;
        // Of those that may go anywhere, nothing says which is meant.
        (cluster.is_some() || fitting.all(|other| other.object.span == first.span)).then_some(first)
    }

    /// The cluster Secrets of the Argo CD in `cluster`, or else all that there are. One stands for each name.
    pub fn cluster_secrets(&self, cluster: Option<ClusterId>) -> Vec<Node> {
        let has_own = self.cluster_secrets.iter().any(|(own, _)| *own == cluster);
        let secrets = self.cluster_secrets.iter().filter(|(own, _)| !has_own || *own == cluster);
        let name = |secret: &Node| {
            entry_of(secret, "name").or(secret.at(&["metadata", "name"]).cloned())?.scalar_text()
        };
        let by_name: std::collections::BTreeMap<_, _> =
            secrets.map(|(_, it)| (name(it), it.clone())).collect();
        by_name.into_values().collect()
    }
}
