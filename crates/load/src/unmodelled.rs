//! Objects that make an identity in a way that iamgate does not follow.

use iamgate_model::ResourceId;
use iamgate_syntax::Node;
use rustc_hash::FxHashSet;

use crate::gaps::{Cause, Gap};
use crate::input::Input;
use crate::{bearing, parallel};

/// Adds a gap for each of them, but for the deployers that were `followed`.
pub(crate) fn add_gaps(input: &mut Input, followed: &FxHashSet<String>) {
    let mut gaps = Vec::new();
    let causes = parallel::map(&input.manifests, |it| why_unchecked(&it.node, it.made_by.is_some()));
    for ((manifest, cause), id) in input.manifests.iter().zip(causes).zip((0..).map(ResourceId)) {
        let (node, Some((cause, reason))) = (&manifest.node, cause) else { continue };
        let Some(name) = node.at(&["metadata", "name"]) else { continue };
        let kind = node.str_at(&["kind"]).unwrap_or_default();
        let subject = format!("{kind}/{}", name.as_str().unwrap_or_default());
        if !followed.contains(&*subject) {
            let gap = Gap::new(cause, input.path_of(name.span), name.span, reason);
            gaps.push(Gap { subject, object: Some(id), ..gap });
        }
    }
    input.gaps.extend(gaps);
}

fn why_unchecked(object: &Node, is_terraformed: bool) -> Option<(Cause, &'static str)> {
    let (group, kind) = (object.str_at(&["apiVersion"])?.split_once('/')?.0, object.str_at(&["kind"])?);
    let reason = match (group, kind) {
        ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart") => {
            "its values name a Google identity, and its chart is not rendered with them"
        }
        ("argoproj.io", "Application" | "ApplicationSet") if is_terraformed => {
            "it names a Google identity, and a deployer that Terraform makes is not followed"
        }
        ("apiextensions.crossplane.io", "Composition") | ("kro.run", "ResourceGraphDefinition") => {
            let reason = "it makes objects that bear on Google Cloud, and iamgate does not render it";
            return bearing::node_bears(object.get("spec")?).then_some((Cause::NoModel, reason));
        }
        _ if group.ends_with("gcp.crossplane.io")
            && (kind.contains("Policy") || kind.starts_with("ServiceAccount")) =>
        {
            return Some((Cause::NoModel, "iamgate has a model only of Upbound's provider for Crossplane"));
        }
        _ => return None,
    };
    bearing::node_bears(object.get("spec")?).then_some((Cause::NotFollowed, reason))
}
