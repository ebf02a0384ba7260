//! What the API server asks, and what more we would like to know.

use iamgate_catalog::GROUP_SUFFIX;
use iamgate_syntax::Node;
use serde::Deserialize;
use serde_json::value::RawValue;

const IAM: &str = "iam.cnrm.cloud.google.com/v1beta1";

/// The parts of an `admission.k8s.io/v1` request that a verdict depends on. Read it with `serde_json`.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct AdmissionRequest {
    uid: Option<String>,
    operation: Option<String>,
    sub_resource: Option<String>,
    pub(super) namespace: Option<String>,
    user_info: Option<UserInfo>,
    object: Option<Box<RawValue>>,
    old_object: Option<Box<RawValue>>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct UserInfo {
    username: String,
}

/// All objects of a kind, in every namespace, or only the one with `name`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lookup {
    pub api_version: &'static str,
    pub kind: &'static str,
    pub name: Option<String>,
}

impl AdmissionRequest {
    pub fn uid(&self) -> Option<&str> {
        self.uid.as_deref()
    }

    /// Whether it has an object, as all but deletes and connects must.
    pub fn is_whole(&self) -> bool {
        self.object.is_some() || !self.is_write()
    }

    fn is_write(&self) -> bool {
        !matches!(self.operation.as_deref(), Some("DELETE" | "CONNECT"))
    }

    pub(super) fn old_object(&self) -> Option<&str> {
        self.old_object.as_deref().map(RawValue::get)
    }

    /// The object, unless the request is one that is always allowed.
    pub(super) fn checked_object(&self) -> Option<&str> {
        let object = self.object.as_deref()?.get();
        let exempt = !self.is_write()
            || self.sub_resource.as_ref().is_some_and(|name| !name.is_empty())
            || (self.is_update() && [object].into_iter().chain(self.old_object()).any(is_going))
            || self.is_from_controller();
        (!exempt).then_some(object)
    }

    fn is_update(&self) -> bool {
        self.operation.as_deref().map_or(self.old_object.is_some(), |operation| operation == "UPDATE")
    }

    /// A controller can run in any namespace. But so can a ServiceAccount that only borrows its name,
    /// so outside `cnrm-system` the trust goes no further than updates.
    fn is_from_controller(&self) -> bool {
        let account =
            self.user_info.as_ref().and_then(|user| user.username.strip_prefix("system:serviceaccount:"));
        account.and_then(|account| account.split_once(':')).is_some_and(|(namespace, name)| {
            name.starts_with("cnrm-controller-manager") && (namespace == "cnrm-system" || self.is_update())
        })
    }
}

fn is_going(object: &str) -> bool {
    #[derive(Deserialize)]
    struct Object {
        metadata: Metadata,
    }
    #[derive(Deserialize)]
    struct Metadata {
        #[serde(rename = "deletionTimestamp")]
        deleted: Option<String>,
    }
    object.contains("deletionTimestamp")
        && serde_json::from_str::<Object>(object).is_ok_and(|object| object.metadata.deleted.is_some())
}

/// The links of an identity can lie in any namespace, so all of them are wanted. Keys are not: the
/// right to list those is the right to read their private keys.
pub(super) fn lookups(object: &Node) -> Vec<Lookup> {
    const CHAIN: [(&str, &str); 5] = [
        ("v1", "ServiceAccount"),
        (IAM, "IAMServiceAccount"),
        (IAM, "IAMPolicy"),
        (IAM, "IAMPartialPolicy"),
        (IAM, "IAMPolicyMember"),
    ];
    let text = |field| object.str_at(&[field]).unwrap_or_default();
    let in_chain = !text("apiVersion").contains(GROUP_SUFFIX) || text("apiVersion") == IAM;
    let chain = CHAIN.iter().filter(|_| in_chain).map(|&(api_version, kind)| Lookup {
        api_version,
        kind,
        name: None,
    });
    let namespace = object.str_at(&["metadata", "namespace"]);
    chain
        .chain(namespace.map(|name| Lookup { api_version: "v1", kind: "Namespace", name: Some(name.into()) }))
        .collect()
}
