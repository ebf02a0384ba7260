//! The sync wave that an object has by its own kind and text.
//!
//! Argo CD prunes by the waves that the live objects carry, and an object that has left the bundle
//! keeps the wave that it last had. So these numbers must stay as they are from release to release.
//!
//! Argo CD waits for every wave but the last, so each kind listed here can hold back a release. The
//! list has what keys and grants hang on, and what that lives in. It leaves out kinds that have needs
//! which no reference shows, or that cannot be deleted while others refer to them, such as databases and networks.

use iamgate_model::ResourceId;
use rustc_hash::FxHashMap;

use super::ACCOUNT;
use super::needs::is_container;
use crate::inventory::{CONTEXT, INSTALLATION};
use crate::object::Object;
use crate::revision::Revision;
use iamgate_load::ACCOUNT_ANNOTATION;

/// The wave of a Workload Identity binding, and of the ServiceAccount that uses one.
const IDENTITY: i64 = -1;

pub(super) struct Ranks {
    /// For each object that makes grants, whether all of them are to pods.
    grants_to_pods: FxHashMap<ResourceId, bool>,
}

impl Ranks {
    pub fn new(cx: &Revision<'_>) -> Self {
        let mut grants_to_pods = FxHashMap::default();
        for grant in &cx.graph.grants {
            *grants_to_pods.entry(cx.graph.owner(grant)).or_insert(true) &= grant.member.pods().is_some();
        }
        Self { grants_to_pods }
    }

    pub fn wave(&self, cx: &Revision<'_>, object: &Object<'_>) -> i64 {
        if object.is_core("Namespace") {
            return -10;
        }
        if object.is_core("ServiceAccount") && object.annotation(ACCOUNT_ANNOTATION).is_some() {
            return IDENTITY;
        }
        if !object.is_config_connector() {
            return 0;
        }
        let references = cx.references.from(object.id);
        if self.is_binding(object) {
            let on_account = matches!(references, [on] if on.kind == Some(ACCOUNT) && on.name().is_some());
            return if on_account { IDENTITY } else { 0 };
        }
        // A resource that uses another, as a bucket does its KMS key, may need a grant on it first.
        let is_parent = |kind| is_container(kind) || kind == "KMSKeyRing";
        if !references.iter().all(|reference| reference.kind.is_some_and(is_parent)) {
            return 0;
        }
        match object.kind {
            INSTALLATION => -9,
            CONTEXT => -8,
            "Folder" if object.spec("folderRef").is_none() => -7,
            "Folder" => -6,
            "Project" => -5,
            "Service" => -4,
            "KMSKeyRing" => -3,
            ACCOUNT
            | "IAMCustomRole"
            | "ArtifactRegistryRepository"
            | "BigQueryDataset"
            | "KMSCryptoKey"
            | "PubSubTopic"
            | "SecretManagerSecret"
            | "StorageBucket" => -2,
            _ => 0,
        }
    }

    pub fn is_binding(&self, object: &Object<'_>) -> bool {
        self.grants_to_pods.get(&object.id) == Some(&true)
    }
}
