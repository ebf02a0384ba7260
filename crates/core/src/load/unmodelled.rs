//! Objects that make an identity in a way that iamgate has no model of.

use iamgate_model::ResourceId;
use iamgate_syntax::Node;
use rustc_hash::FxHashSet;

use super::deployments::Deployment;
use super::gaps::{Cause, Gap};
use super::{Input, bearing};

/// Adds a gap for each of them.
pub(super) fn add_gaps(input: &mut Input, deployments: &[Deployment]) {
    let followed: FxHashSet<&str> =
        deployments.iter().flat_map(|deployment| &deployment.names).map(String::as_str).collect();
    let mut gaps = Vec::new();
    for (manifest, id) in input.manifests.iter().zip((0..).map(ResourceId)) {
        let node = &manifest.node;
        let Some((reason, part)) = unmodelled_part(node) else { continue };
        let Some(name) = node.at(&["metadata", "name"]) else { continue };
        let kind = node.str_at(&["kind"]).unwrap_or_default();
        let subject = format!("{kind}/{}", name.as_str().unwrap_or_default());
        if bearing::node_bears(part) && !followed.contains(&*subject) {
            let gap =
                Gap::new(Cause::NoModel, &input.source(input.origin(name.span)).path, name.span, reason);
            gaps.push(Gap { subject, object: Some(id), ..gap });
        }
    }
    input.gaps.extend(gaps);
}

/// Why `object` may not be checked in full, and the part of it that decides whether that matters.
fn unmodelled_part(object: &Node) -> Option<(&'static str, &Node)> {
    let (group, kind) = (object.str_at(&["apiVersion"])?.split_once('/')?.0, object.str_at(&["kind"])?);
    let reason = match (group, kind) {
        ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart") => {
            "its values name a Google identity, and its chart is not rendered with them"
        }
        ("argoproj.io", "ApplicationSet") => {
            "it names a Google identity, and its Applications are not generated"
        }
        ("argoproj.io", "Application") => {
            let spec = object.get("spec")?;
            let mut sources = spec.items_at(&["sources"]).iter().chain(spec.get("source"));
            let reason = "it hands a Google identity to a source that is not rendered with it";
            return Some((reason, sources.find(|source| bearing::node_bears(source))?));
        }
        _ if group.contains("gcp.") && (kind.contains("IAM") || kind.starts_with("ServiceAccount")) => {
            return Some((
                "iamgate has no model of Crossplane's accounts and grants",
                object.get("apiVersion")?,
            ));
        }
        _ => return None,
    };
    Some((reason, object.get("spec")?))
}
