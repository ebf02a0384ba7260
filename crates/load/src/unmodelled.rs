//! Objects that make an identity in a way that iamgate does not follow.

use iamgate_model::ResourceId;
use iamgate_syntax::Node;
use rustc_hash::FxHashSet;

use crate::bearing;
use crate::deployments::Deployment;
use crate::gaps::{Cause, Gap};
use crate::input::Input;

/// Adds a gap for each of them.
pub(crate) fn add_gaps(input: &mut Input, deployments: &[Deployment]) {
    let followed: FxHashSet<&str> = deployments.iter().flat_map(|it| &it.names).map(String::as_str).collect();
    let mut gaps = Vec::new();
    for (manifest, id) in input.manifests.iter().zip((0..).map(ResourceId)) {
        let node = &manifest.node;
        let Some((cause, reason)) = why_unchecked(node) else { continue };
        let Some(name) = node.at(&["metadata", "name"]) else { continue };
        let kind = node.str_at(&["kind"]).unwrap_or_default();
        let subject = format!("{kind}/{}", name.as_str().unwrap_or_default());
        if !followed.contains(&*subject) {
            let gap = Gap::new(cause, &input.source(input.origin(name.span)).path, name.span, reason);
            gaps.push(Gap { subject, object: Some(id), ..gap });
        }
    }
    input.gaps.extend(gaps);
}

fn why_unchecked(object: &Node) -> Option<(Cause, &'static str)> {
    let (group, kind) = (object.str_at(&["apiVersion"])?.split_once('/')?.0, object.str_at(&["kind"])?);
    let reason = match (group, kind) {
        ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart") => {
            "its values name a Google identity, and its chart is not rendered with them"
        }
        ("argoproj.io", "ApplicationSet") => {
            "it names a Google identity, and its Applications are not generated"
        }
        ("argoproj.io", "Application") => {
            "it hands a Google identity to a source that is not rendered with it"
        }
        _ if group.contains("gcp.") && (kind.contains("IAM") || kind.starts_with("ServiceAccount")) => {
            let reason = "iamgate has no model of Crossplane's accounts and grants";
            return bearing::bears(group.as_bytes()).then_some((Cause::NoModel, reason));
        }
        _ => return None,
    };
    // What an Application ignores or reports, it does not deploy.
    let deploys = |field: &str| !matches!(field, "ignoreDifferences" | "info");
    let mut fields = object.entries_at(&["spec"]).iter().filter(|entry| deploys(&entry.key));
    fields.any(|entry| bearing::node_bears(&entry.value)).then_some((Cause::NotFollowed, reason))
}
